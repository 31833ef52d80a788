/**
 * Random programs that do little but access a few overlapping places, through pointers that move, in branches and loops.
 * Their variables are stack slots, so promoting those gives phis of pointers and of indices.
 */

import { Dice } from "../../../../api/testing/dice.ts";
import { fc } from "../../../deps.ts";

const OBJECT_BYTES = 96;
const OBJECTS = ["%buffer", "%near", "%hidden", "%shared", "@f.global"];

const HELPERS = `
@f.global = global i${8 * OBJECT_BYTES} 0, align 16
@f.kept = global ptr @f.global
define void @f.keep(ptr %p) nounwind willreturn {
  store ptr %p, ptr @f.kept
  ret void
}
define void @f.poke(ptr nocapture %p) nounwind willreturn memory(argmem: readwrite) {
  %old = load i64, ptr %p, align 1
  %new = add i64 %old, 72340172838076673
  store i64 %new, ptr %p, align 1
  ret void
}
define void @f.pokeKept() nounwind {
  %p = load ptr, ptr @f.kept
  call void @f.poke(ptr %p)
  ret void
}
define i64 @f.take(ptr byval(i64) align 1 %p) {
  call void @f.poke(ptr %p)
  %value = load i64, ptr %p, align 1
  ret i64 %value
}
define i64 @f.peek(ptr nocapture %p) nounwind willreturn memory(argmem: read) {
  %value = load i64, ptr %p, align 1
  ret i64 %value
}
`;

class Writer {
  lines = [];
  slots = [];
  prologue = [];
  #names = 0;
  /** The counters of the loops around, which stay below 4. */
  #counters = [];

  constructor(readonly dice) {
    // Few places make many overlaps.
    this.objects = [dice.pick(OBJECTS), dice.pick(OBJECTS), dice.pick(OBJECTS)];
    this.types = [dice.pick(["i32", "i64"]), "i32", "i32", dice.pick(["i8", "i16", "i32", "<2 x i32>"])];
  }

  let(text) {
    this.lines.push(`%v${++this.#names} = ${text}`);
    return `%v${this.#names}`;
  }

  label() {
    return `b${++this.#names}`;
  }

  /** It lies less than 32 bytes into an object. */
  start() {
    const { dice } = this;
    return this.let(`getelementptr inbounds i8, ptr ${dice.pick(this.objects)}, i32 ${dice.pick([0, 0, 4, 8])}`);
  }

  address() {
    const { dice } = this;
    let base = dice.oneIn(4)
      ? this.let(`load ptr, ptr ${dice.pick(["%p", "%p", "@f.kept"])}`)
      : dice.pick(this.objects);
    if (dice.oneIn(4)) {
      const index = this.let(`load i32, ptr ${dice.pick(["%i", ...this.#counters])}`);
      const moved = dice.oneIn(2) ? index : this.let(`add nuw nsw i32 ${index}, 1`);
      const wide = dice.oneIn(2) ? `i32 ${moved}` : `i64 ${this.let(`zext i32 ${moved} to i64`)}`;
      base = this.let(`getelementptr inbounds [${dice.pick([4, 4, 8])} x i8], ptr ${base}, ${wide}`);
    }
    return this.let(
      `getelementptr ${dice.pick(["inbounds", ""])} i8, ptr ${base}, i32 ${dice.pick([0, 0, 0, 4, 4, 8, 2])}`,
    );
  }

  absorb(type, value) {
    const wide = type === "i64" ? value : this.let(`${type[0] === "<" ? "bitcast" : "zext"} ${type} ${value} to i64`);
    const product = this.let(`mul i64 ${this.let("load i64, ptr %sum")}, 6364136223846793005`);
    this.lines.push(`store i64 ${this.let(`add i64 ${product}, ${wide}`)}, ptr %sum`);
  }

  value(type) {
    if (this.dice.oneIn(4)) return type[0] === "<" ? "zeroinitializer" : this.dice.below(2);
    const sum = this.let(`add i64 ${this.let("load i64, ptr %sum")}, ${this.#names}`);
    return type === "i64" ? sum : this.let(`${type[0] === "<" ? "bitcast" : "trunc"} i64 ${sum} to ${type}`);
  }

  condition() {
    const bit = this.let(`and i64 ${this.value("i64")}, ${1 << this.dice.below(12)}`);
    return this.let(`icmp eq i64 ${bit}, 0`);
  }

  access() {
    const { dice, lines } = this;
    const type = dice.pick(this.types);
    const load = (address) => this.let(`load ${type}, ptr ${address}, align 1`);
    const store = (value, address) => lines.push(`store ${type} ${value}, ptr ${address}, align 1`);
    const choice = dice.below(8);
    const address = this.address();
    if (choice < 4) this.absorb(type, load(address));
    else if (choice < 6) store(this.value(type), address);
    else if (choice < 7) store(this.let(`add ${type} ${load(address)}, ${this.value(type)}`), address);
    else store(load(this.address()), address);
  }

  other() {
    const { dice, lines } = this;
    const length = dice.pick([4, 8, 16]);
    lines.push(
      dice.pick([
        () => `store ptr ${this.start()}, ptr %p`,
        () =>
          `store ptr ${this.let(`select i1 ${this.condition()}, ptr ${this.start()}, ptr ${this.start()}`)}, ptr %p`,
        () => `store i32 ${this.let(`and i32 ${this.value("i32")}, 3`)}, ptr %i`,
        () => `store i32 ${dice.below(3)}, ptr %i`,
        () => `call void @llvm.memset.p0.i32(ptr ${this.address()}, i8 ${dice.pick([0, 165])}, i32 ${length}, i1 0)`,
        () => `call void @llvm.memmove.p0.p0.i32(ptr ${this.address()}, ptr ${this.address()}, i32 ${length}, i1 0)`,
        () =>
          `call void @llvm.memcpy.p0.p0.i32(ptr %hidden, ptr ${dice.pick(["%shared", "%near"])}, i32 ${length}, i1 0)`,
        () =>
          `call void @llvm.memcpy.p0.p0.i32(ptr ${
            dice.pick(["%shared", "%buffer"])
          }, ptr %hidden, i32 ${length}, i1 0)`,
        () => this.throughTemporary(length),
        () => this.throughTemporary(length),
        () => `call void @f.poke(ptr ${this.address()})`,
        () => `call void @f.keep(ptr ${dice.pick(["%shared", "%buffer"])})`,
        () => `store ptr ${dice.pick(["%shared", "%near"])}, ptr @f.kept`,
        () => "call void @f.pokeKept()",
        () => this.absorb("i64", this.let(`call i64 @f.peek(ptr ${this.address()})`)) ?? "",
      ])(),
    );
  }

  /** Copies by way of stack slots of their own, with accesses to those in between. It gives the last line. */
  throughTemporary(length) {
    const { dice, lines } = this;
    const [first, second] = [0, 1].map((i) => `%t${this.slots.push(`alloca [16 x i8], align ${8 << i}`) - 1}`);
    const meddle = (...slots) => {
      if (dice.oneIn(3)) this.access();
      if (dice.oneIn(4)) lines.push(`call void @f.poke(ptr ${dice.pick(slots)})`);
      if (dice.oneIn(3)) this.absorb("i64", this.let(`load i64, ptr ${dice.pick(slots)}`));
    };
    (dice.oneIn(3) ? this.prologue : lines).push(
      `call void @llvm.memcpy.p0.p0.i32(ptr ${first}, ptr %buffer, i32 16, i1 0)`,
    );
    if (dice.oneIn(2)) {
      lines.push(`call void @llvm.memcpy.p0.p0.i32(ptr ${first}, ptr ${this.address()}, i32 ${length}, i1 0)`);
    }
    meddle(first);
    const join = dice.oneIn(3) ? this.label() : undefined;
    if (join) lines.push(`br i1 ${this.condition()}, label %${join}.copy, label %${join}`, `${join}.copy:`);
    lines.push(`call void @llvm.memcpy.p0.p0.i32(ptr ${second}, ptr ${first}, i32 16, i1 0)`);
    meddle(first, second, second);
    this.absorb("i64", this.let(`call i64 @f.take(ptr byval(i64) align 1 ${second})`));
    lines.push(
      `call void @llvm.memcpy.p0.p0.i32(ptr ${this.address()}, ptr ${
        this.let(`getelementptr i8, ptr ${second}, i32 ${dice.pick([0, 4])}`)
      }, i32 8, i1 0)`,
    );
    if (join) lines.push(`br label %${join}`, `${join}:`);
    meddle(first);
    return "";
  }

  branch(depth, way) {
    const [yes, no, join] = [this.label(), this.label(), this.label()];
    const hasElse = this.dice.oneIn(2);
    this.lines.push(`br i1 ${this.condition()}, label %${yes}, label %${hasElse ? no : join}`, `${yes}:`);
    this.statements(depth, way);
    this.lines.push(`br label %${way && this.dice.oneIn(3) ? way : join}`);
    if (hasElse) {
      this.lines.push(`${no}:`);
      this.statements(depth, way);
      this.lines.push(`br label %${join}`);
    }
    this.lines.push(`${join}:`);
  }

  loop(depth, way) {
    const { dice, lines } = this;
    const [head, body, exit] = [this.label(), this.label(), this.label()];
    const counter = `%c${this.#counters.length}`;
    const goesOn = () => this.let(`icmp ult i32 ${this.let(`load i32, ptr ${counter}`)}, ${dice.below(4)}`);
    const testsFirst = dice.oneIn(3);
    lines.push(`store i32 0, ptr ${counter}`, `br label %${head}`, `${head}:`);
    if (testsFirst) lines.push(`br i1 ${goesOn()}, label %${body}, label %${exit}`, `${body}:`);
    this.#counters.push(counter);
    this.statements(depth, way && dice.oneIn(3) ? way : exit);
    this.#counters.pop();
    lines.push(`store i32 ${this.let(`add nuw nsw i32 ${this.let(`load i32, ptr ${counter}`)}, 1`)}, ptr ${counter}`);
    lines.push(testsFirst ? `br label %${head}` : `br i1 ${goesOn()}, label %${head}, label %${exit}`, `${exit}:`);
  }

  /** `way` is where a `break` leads. */
  statements(depth, way) {
    const { dice } = this;
    for (let count = 1 + dice.below(depth === 3 ? 8 : 3); count > 0; count--) {
      const choice = dice.below(depth > 0 ? 12 : 8);
      if (choice < 6) this.access();
      else if (choice < 8) this.other();
      else if (choice < 10) this.branch(depth - 1, way);
      else this.loop(depth - 1, way);
    }
  }
}

function program(seed) {
  const dice = new Dice(seed);
  const w = new Writer(dice);
  w.statements(3, undefined);
  for (const object of ["%hidden", "%shared", "@f.global"]) {
    for (const offset of dice.oneIn(2) ? [0, 8, 16] : []) {
      w.absorb("i64", w.let(`load i64, ptr ${w.let(`getelementptr i8, ptr ${object}, i32 ${offset}`)}, align 1`));
    }
  }
  const definition = `define void @f(ptr %buffer) {
    ${
    ["sum", "p", "i", "c0", "c1", "c2"].map((name) => `%${name} = alloca ${{ sum: "i64", p: "ptr" }[name] ?? "i32"}`)
      .join("\n")
  }
    %hidden = alloca [${OBJECT_BYTES} x i8], align 16
    %shared = alloca [${OBJECT_BYTES} x i8], align 16
    ${w.slots.map((slot, i) => `%t${i} = ${slot}`).concat(w.prologue).join("\n")}
    call void @llvm.memcpy.p0.p0.i32(ptr %hidden, ptr %buffer, i32 ${OBJECT_BYTES}, i1 0)
    call void @llvm.memset.p0.i32(ptr %shared, i8 7, i32 ${OBJECT_BYTES}, i1 0)
    %seed = load i64, ptr %buffer
    %apart = and i64 %seed, 4
    %near = getelementptr i8, ptr %buffer, i64 %apart
    store i64 %seed, ptr %sum
    store ptr %buffer, ptr %p
    store i32 0, ptr %i
    ${w.lines.join("\n")}
    %last = load i64, ptr %sum
    %result = getelementptr i8, ptr %buffer, i32 ${OBJECT_BYTES + 8}
    store i64 %last, ptr %result
    ret void
  }${HELPERS}`;
  const declarations = [
    "declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)",
    "declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)",
    "declare void @llvm.memmove.p0.p0.i32(ptr, ptr, i32, i1)",
  ];
  return { definition, declarations, buffer: Array.from({ length: OBJECT_BYTES + 16 }, () => dice.below(256)) };
}

export const memoryPrograms = fc.noBias(fc.noShrink(fc.nat(1 << 30))).map(program);
