/** Random functions that do nothing but move bytes between locals and a buffer, along branches and loops. */

import { Dice } from "../../api/testing/dice.ts";
import { loweringFor } from "../../api/testing/meaning.ts";
import type { Dag } from "../../core/dag/dag.ts";
import { dumpDag } from "../../core/dag/dump.ts";
import { i8, vector } from "../../core/dag/value_type.ts";
import { verifyDag } from "../../core/dag/verify.ts";
import { interpretDag } from "../../core/interpret/dag.ts";
import { lanesOf } from "../../core/interpret/value.ts";
import { World } from "../../core/interpret/world.ts";
import { verifyBody } from "../../core/ir/verify.ts";
import type { Lowering } from "../../core/target/target.ts";
import { buildDag } from "../../passes/lower/build/build.ts";
import { simplifierFor } from "../../passes/optimize/combine/combine.ts";
import { targetFor } from "../../targets/registry.ts";
import { assert } from "../deps.ts";

const BYTES = 32, LOCALS = ["%a", "%b", "%c"], BUFFER = vector(BYTES * 4, i8);
// deno-fmt-ignore
const TYPES: [string, number][] = [
  ["i8", 1], ["i8", 1], ["i16", 2], ["i24", 3], ["i32", 4], ["i32", 4], ["i64", 8], ["i64", 8], ["i128", 16],
  ["float", 4], ["double", 8], ["<4 x i32>", 16], ["<2 x i16>", 4],
];

class Writer {
  lines: string[] = [];
  count = 0;
  block = "entry";

  constructor(readonly dice: Dice, readonly objects: string[]) {}

  let(instruction: string) {
    this.lines.push(`%v${this.count} = ${instruction}`);
    return `%v${this.count++}`;
  }

  enter(label: string, terminator: string) {
    this.lines.push(terminator, `${this.block = label}:`);
  }

  at = (object: string, offset: number) => this.let(`getelementptr i8, ptr ${object}, i64 ${offset}`);

  address(bytes: number) {
    const { dice } = this, offset = dice.below(dice.pick([8, BYTES])) & dice.pick([-1, -4, -8]);
    return this.at(dice.pick(this.objects), Math.min(offset, BYTES - bytes));
  }

  load = (type: string, from: string) => this.let(`load ${type}, ptr ${from}, align 1`);
  store = (type: string, value: string, to: string) => this.lines.push(`store ${type} ${value}, ptr ${to}, align 1`);
  condition = () => this.let(`icmp slt i8 ${this.load("i8", this.address(1))}, 0`);

  copy(to: string, from: string, bytes: number) {
    this.lines.push(`call void @llvm.memmove.p0.p0.i64(ptr ${to}, ptr ${from}, i64 ${bytes}, i1 false)`);
  }

  /** Neighbouring stores: of constants, of neighbouring loads, or of the parts of one value. */
  run() {
    const { dice } = this, step = dice.pick([1, 1, 2, 4]), count = dice.pick([2, 2, 3, 4, 8]), type = `i${step * 8}`;
    const to = this.address(step * count), from = this.address(step * count), kind = dice.below(4);
    const whole = this.load("i64", this.address(8)), order = Array.from({ length: count }, (_, i) => i);
    if (dice.below(2)) order.reverse();
    const early = kind === 1 ? order.map((i) => this.load(type, this.at(from, i * step))) : [];
    order.forEach((i, k) => {
      const value = kind === 0
        ? `${dice.pick([0, 0, -1, dice.below(100)])}`
        : kind === 1
        ? early[k]
        : kind === 2
        ? this.load(type, this.at(from, i * step))
        : this.let(`trunc i64 ${this.let(`lshr i64 ${whole}, ${k * step * 8 % 64}`)} to ${type}`);
      this.store(type, value, this.at(to, i * step));
      if (dice.below(8) === 0) this.statement(9);
    });
  }

  /** A word put together from its bytes. */
  gather() {
    const { dice } = this, count = dice.pick([2, 3, 4, 8]), from = this.address(count), isBig = dice.below(2);
    let sum = "0";
    for (let i = 0; i < count; i++) {
      const byte = this.load("i8", this.at(from, dice.below(20) ? i : 0));
      const wide = this.let(`${dice.below(20) ? "zext" : "sext"} i8 ${byte} to i64`);
      sum = this.let(`or i64 ${sum}, ${this.let(`shl i64 ${wide}, ${8 * (isBig ? count - 1 - i : i)}`)}`);
      if (dice.below(20) === 0) this.statement(9);
    }
    this.store("i64", sum, this.address(8));
  }

  branch(depth: number) {
    const [second, test, yes, no, join] = [0, 1, 2, 3, 4].map(() => `b${this.count++}`), first = this.block;
    this.enter(second, `br i1 ${this.condition()}, label %${second}, label %${test}`);
    const other = this.condition();
    this.enter(test, `br label %${test}`);
    const both = this.let(`phi i1 [${this.dice.pick(["true", "false"])}, %${first}], [${other}, %${second}]`);
    this.enter(yes, `br i1 ${both}, label %${yes}, label %${no}`);
    this.statements(depth + 1);
    this.enter(no, `br label %${join}`);
    this.statements(depth + 1);
    this.enter(join, `br label %${join}`);
  }

  loop(depth: number) {
    const [head, exit] = [0, 1].map(() => `b${this.count++}`), counter = `%counter${depth}`;
    this.store("i32", "3", counter);
    this.enter(head, `br label %${head}`);
    this.statements(depth + 1);
    const left = this.let(`add i32 ${this.load("i32", counter)}, -1`);
    this.store("i32", left, counter);
    this.enter(exit, `br i1 ${this.let(`icmp ne i32 ${left}, 0`)}, label %${head}, label %${exit}`);
  }

  statement(depth: number) {
    const { dice } = this, [type, bytes] = dice.pick(TYPES), size = 1 + dice.below(BYTES);
    const kind = dice.below(depth > 1 ? 7 : 13);
    if (kind < 4) {
      const value = this.load(type, this.address(bytes));
      if (type[0] === "i") this.store(type, this.let(`add ${type} ${value}, 77`), this.address(bytes));
      if (type[0] !== "i" || kind === 0) this.store(type, value, this.address(bytes));
      if (kind === 1) this.store(type, value, this.address(bytes));
    } else if (kind === 4) this.copy(this.address(size), this.address(size), size);
    else if (kind === 5) {
      const byte = dice.pick(["0", "-3", this.load("i8", this.address(1))]);
      this.lines.push(`call void @llvm.memset.p0.i64(ptr ${this.address(size)}, i8 ${byte}, i64 ${size}, i1 false)`);
    } else if (kind === 6) {
      this.lines.push(`call void @bump(ptr ${dice.below(5) ? this.at("%p", 4) : this.address(1)})`);
    } else if (kind < 9) this.run();
    else if (kind === 9) this.gather();
    else if (kind < 12) this.branch(depth);
    else this.loop(depth);
  }

  statements(depth: number) {
    for (let left = this.dice.below(depth ? 4 : 9); left > 0; left--) this.statement(depth);
  }
}

/** `%q` may overlap `%p`. */
function randomSource(dice: Dice, order: string, objects: string[]) {
  const writer = new Writer(dice, objects);
  LOCALS.forEach((local, i) => writer.copy(local, writer.at("%p", BYTES * (i + 1)), BYTES));
  writer.statements(0);
  LOCALS.forEach((local, i) => writer.copy(writer.at("%p", BYTES * (i + 1)), local, BYTES));
  return `target datalayout = "${order}-i64:64"
    define void @f(ptr %p, ptr %q) {
    entry:
      ${LOCALS.map((local) => `${local} = alloca [${BYTES} x i8]`).join("\n")}
      %counter0 = alloca i32
      %counter1 = alloca i32
      ${writer.lines.join("\n")}
      ret void
    }
    declare void @bump(ptr)
    declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
    declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)`;
}

export function build(source: string): [Dag, Lowering] {
  const lowering = loweringFor(source, targetFor("x86_64", 0)), body = lowering.function.readBody!();
  return [buildDag(body, verifyBody(lowering.function, body), lowering, simplifierFor(lowering, "early")), lowering];
}

/** What `%p` points to, and how far into it `%q` does. */
function inputsOf(seed: number) {
  const dice = new Dice(seed);
  return { buffer: lanesOf(BUFFER, () => dice.bits(8)), overlap: dice.pick([0, 1, 4, 40]) };
}

function bufferAfter(dag: Dag, seed: number, order: string) {
  const world: World = new World(order === "e", {
    bump: (at) => (world.store(lanesOf(i8, () => world.load(i8, at).lanes[0] + 1n), at), []),
  });
  const { buffer, overlap } = inputsOf(seed), base = world.allocate(BYTES * 4, 16);
  world.store(buffer, base);
  interpretDag(dag, [base, base + BigInt(overlap)], world);
  return world.load(BUFFER, base).lanes;
}

function buildPlainly(source: string): [Dag, Lowering] {
  const lowering = loweringFor(source, targetFor("x86_64", 0)), body = lowering.function.readBody!();
  return [buildDag(body, verifyBody(lowering.function, body), lowering), lowering];
}

/** A little-endian program, with its buffer before and after. `@bump` adds one to a byte. */
export function memoryProgram(seed: number) {
  const source = randomSource(new Dice(seed), "e", [...LOCALS, "%p", "%q"]), { buffer, overlap } = inputsOf(seed);
  const [before, after] = [buffer.lanes, bufferAfter(buildPlainly(source)[0], seed, "e")];
  return { source, overlap, before: Uint8Array.from(before, Number), after: Uint8Array.from(after, Number) };
}

/** The property of every pass, in both byte orders. */
export function checkPass(name: string, pass: (dag: Dag, lowering: Lowering) => Dag, objects: string[]) {
  const first = Number(Deno.env.get("SEED") ?? 1), runs = Number(Deno.env.get("RUNS") ?? 60);
  for (const order of ["e", "E"]) {
    Deno.test(`${name} keeps memory the same in ${order === "e" ? "little" : "big"}-endian order`, () => {
      for (let seed = first; seed < first + runs; seed++) {
        const [before, lowering] = buildPlainly(randomSource(new Dice(seed), order, objects));
        const picture = dumpDag(before), after = pass(before, lowering);
        assert.equal(dumpDag(before), picture);
        assert.deepEqual(verifyDag(after), [], `seed ${seed}`);
        assert.deepEqual(bufferAfter(after, seed, order), bufferAfter(before, seed, order), `seed ${seed}`);
      }
    });
  }
}
