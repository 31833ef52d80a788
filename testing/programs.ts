/**
 * Random programs without undefined behaviour. Each is one function `void @f(ptr)`, which reads its
 * inputs from a buffer, computes through branches, loops, switches and calls to `@mix`, and writes
 * its results back.
 *
 * @module
 */

import { fc } from "./deps.ts";

export const BUFFER_BYTES = 192;

/** An index adds up to 28 bytes to an address, and the widest access takes 64. */
const MOST_OFFSET = BUFFER_BYTES - 92;

/** A function, and the bytes that it works on. */
export interface RandomProgram {
  /** The function's definition, named `@f`. */
  readonly definition: string;
  /** A line for each function that it calls. */
  readonly declarations: readonly string[];
  /** What its one parameter points to. */
  readonly buffer: readonly number[];
}

const INTEGERS = ["i1", "i8", "i16", "i32", "i32", "i64", "i64", "i7", "i24", "i33", "i128"];
const FLOATS = ["float", "double"];
const VECTORS = ["<4 x i32>", "<2 x i64>", "<8 x i16>", "<16 x i8>", "<4 x i8>", "<3 x i32>", "<8 x i32>"];
const CONDITIONS = "eq ne ult ule ugt uge slt sle sgt sge".split(" ");
const FLOAT_CONDITIONS = "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno".split(" ");

const elementOf = (type: string): string => /i\d+/.exec(type)![0];
const bitsOf = (type: string): number => Number(elementOf(type).slice(1));
const lanesOf = (type: string): number => Number(/<(\d+)/.exec(type)?.[1] ?? 0);
const reshaped = (type: string, element: string): string => lanesOf(type) ? `<${lanesOf(type)} x ${element}>` : element;
const suffixOf = (type: string): string => (lanesOf(type) ? `v${lanesOf(type)}` : "") + elementOf(type);

/** Writes a function, taking each choice from a tape, so that a shorter tape is a smaller program. */
class Writer {
  lines: string[] = [];
  declarations = new Set(["declare i64 @mix(i64, i32 zeroext)"]);
  pool: { type: string; name: string }[] = [];
  block = "entry";
  count = 0;
  read = 0;

  constructor(readonly tape: number[]) {}

  below = (limit: number): number => (this.tape[this.read++] ?? 0) % limit;
  pick = <T>(choices: readonly T[]): T => choices[this.below(choices.length)];
  label = (): string => `b${this.count++}`;

  let(instruction: string): string {
    const name = `%v${this.count++}`;
    this.lines.push(`  ${name} = ${instruction}`);
    return name;
  }

  enter(label: string, terminator: string): void {
    this.lines.push(`  ${terminator}`, `${this.block = label}:`);
  }

  intrinsic(result: string, name: string, ...operands: [string, string][]): string {
    this.declarations.add(`declare ${result} @llvm.${name}(${operands.map(([type]) => type).join(", ")})`);
    return this.let(`call ${result} @llvm.${name}(${operands.map((operand) => operand.join(" ")).join(", ")})`);
  }

  literal(type: string, value: bigint | number): string {
    const lane = BigInt.asUintN(bitsOf(type), BigInt(value));
    return lanesOf(type) ? `splat (${elementOf(type)} ${lane})` : `${lane}`;
  }

  address(): string {
    const base = this.let(`getelementptr i8, ptr %buffer, i64 ${this.below(MOST_OFFSET)}`);
    return this.below(4) < 3
      ? base
      : this.let(`getelementptr i32, ptr ${base}, i32 ${this.let(`and i32 ${this.value("i32")}, 7`)}`);
  }

  /** Values are stored in whole bytes, since the bits left over are not defined. */
  storage = (type: string): string =>
    FLOATS.includes(type) || lanesOf(type) ? type : `i${Math.ceil(bitsOf(type) / 8) * 8}`;

  value(type: string): string {
    const known = this.pool.filter((each) => each.type === type).slice(-6);
    if (known.length && this.below(5)) return this.pick(known).name;
    const loaded = this.let(`load ${this.storage(type)}, ptr ${this.address()}, align 1`);
    return this.storage(type) === type ? loaded : this.let(`trunc ${this.storage(type)} ${loaded} to ${type}`);
  }

  operand(type: string): string {
    if (this.below(3)) return this.value(type);
    const bit = 1n << BigInt(this.below(bitsOf(type)));
    return this.literal(type, this.pick([0, 1, -1, 3, 7, 10, 255, bit, bit - 1n, -bit, this.below(1 << 16)]));
  }

  condition(type = this.pick([...INTEGERS, ...FLOATS])): string {
    if (FLOATS.includes(type)) {
      return this.let(`fcmp ${this.pick(FLOAT_CONDITIONS)} ${type} ${this.value(type)}, ${this.value(type)}`);
    }
    return this.let(`icmp ${this.pick(CONDITIONS)} ${type} ${this.value(type)}, ${this.operand(type)}`);
  }

  integer(type: string): string {
    const a = this.value(type), b = this.operand(type), bits = bitsOf(type), suffix = suffixOf(type);
    const plain = (): string => this.let(`${this.pick(["add", "sub", "mul", "and", "or", "xor"])} ${type} ${a}, ${b}`);
    const chosen = (): string =>
      this.let(
        `select ${reshaped(type, "i1")} ${
          this.condition(lanesOf(type) ? type : undefined)
        }, ${type} ${a}, ${type} ${b}`,
      );
    const converted = (): string => {
      const from = reshaped(type, this.pick(lanesOf(type) ? ["i8", "i16", "i32"] : INTEGERS));
      if (bitsOf(from) === bits) return plain();
      return this.let(
        `${bitsOf(from) > bits ? "trunc" : this.pick(["zext", "sext"])} ${from} ${this.value(from)} to ${type}`,
      );
    };
    if (bits === 1) return this.pick([plain, chosen, converted, () => this.condition()])();
    return this.pick([
      plain,
      plain,
      plain,
      chosen,
      converted,
      converted,
      () => {
        const count = this.let(`urem ${type} ${b}, ${this.literal(type, bits)}`);
        return this.let(`${this.pick(["shl", "lshr", "ashr"])} ${type} ${a}, ${count}`);
      },
      () => {
        const positive = this.let(
          `or ${type} ${this.let(`lshr ${type} ${b}, ${this.literal(type, 1)}`)}, ${this.literal(type, 2)}`,
        );
        return this.let(`${this.pick(["udiv", "sdiv", "urem", "srem"])} ${type} ${a}, ${positive}`);
      },
      () => {
        const name = this.pick(["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"]);
        return this.intrinsic(type, `${name}.${suffix}`, [type, a], [type, b]);
      },
      () => {
        const name = this.pick(["ctpop", "bitreverse", "ctlz", "cttz", "abs"]);
        return this.intrinsic(
          type,
          `${name}.${suffix}`,
          [type, a],
          ...name.length < 5 ? [["i1", "false"] as [string, string]] : [],
        );
      },
      () =>
        this.intrinsic(type, `${this.pick(["fshl", "fshr"])}.${suffix}`, [type, a], [type, this.value(type)], [
          type,
          b,
        ]),
      () => {
        const flag = reshaped(type, "i1"),
          pair = `{${type}, ${flag}}`,
          name = this.pick(["sadd", "uadd", "ssub", "usub", "smul", "umul"]);
        const both = this.intrinsic(pair, `${name}.with.overflow.${suffix}`, [type, a], [type, b]);
        const [value, overflows] = [0, 1].map((index) => this.let(`extractvalue ${pair} ${both}, ${index}`));
        return this.let(`select ${flag} ${overflows}, ${type} ${a}, ${type} ${value}`);
      },
      () => {
        const lanes = lanesOf(type), element = elementOf(type);
        if (!lanes) return plain();
        if (this.below(2)) {
          return this.let(`insertelement ${type} ${a}, ${element} ${this.value(element)}, i32 ${this.below(lanes)}`);
        }
        const mask = Array.from({ length: lanes }, () => `i32 ${this.below(2 * lanes)}`).join(", ");
        return this.let(`shufflevector ${type} ${a}, ${type} ${b}, <${lanes} x i32> <${mask}>`);
      },
    ])();
  }

  expression(type: string): string {
    if (!FLOATS.includes(type)) return this.integer(type);
    if (this.below(3)) {
      return this.let(
        `${this.pick(["fadd", "fsub", "fmul", "fdiv"])} ${type} ${this.value(type)}, ${this.value(type)}`,
      );
    }
    const from = this.pick(["i8", "i32", "i64"]);
    return this.let(`${this.pick(["sitofp", "uitofp"])} ${from} ${this.value(from)} to ${type}`);
  }

  store({ type, name }: { type: string; name: string }): void {
    // A NaN's sign and payload are not defined.
    if (FLOATS.includes(type)) {
      name = this.let(`select i1 ${this.let(`fcmp uno ${type} ${name}, ${name}`)}, ${type} 7.0, ${type} ${name}`);
    }
    if (this.storage(type) !== type) name = this.let(`zext ${type} ${name} to ${this.storage(type)}`);
    this.lines.push(`  store ${this.storage(type)} ${name}, ptr ${this.address()}, align 1`);
  }

  /** Fills the arms that `terminator` leads to, and joins them with a phi. */
  fork(type: string, count: number, terminator: (arms: string[]) => string, depth: number): string {
    const arms = Array.from({ length: count }, this.label), join = this.label(), scope = this.pool.length;
    let ending = terminator(arms);
    const incoming = arms.map((arm) => {
      this.enter(arm, ending);
      this.statements(this.below(3), depth + 1);
      const value = FLOATS.includes(type) ? this.value(type) : this.operand(type);
      this.pool.length = scope;
      ending = `br label %${join}`;
      return `[${value}, %${this.block}]`;
    });
    this.enter(join, ending);
    return this.let(`phi ${type} ${incoming.join(", ")}`);
  }

  loop(type: string, depth: number): string {
    const initial = this.value(type), [header, exit] = [this.label(), this.label()], before = this.block;
    this.enter(header, `br label %${header}`);
    const phis = this.lines.push("") - 1;
    this.pool.push({ type: "i32", name: `%${header}.i` }, { type, name: `%${header}.carried` });
    this.statements(1 + this.below(4), depth + 1);
    const carried = this.expression(type), next = this.let(`add i32 %${header}.i, 1`);
    this.lines[phis] = `  %${header}.i = phi i32 [0, %${before}], [${next}, %${this.block}]
  %${header}.carried = phi ${type} [${initial}, %${before}], [${carried}, %${this.block}]`;
    this.enter(
      exit,
      `br i1 ${this.let(`icmp ult i32 ${next}, ${1 + this.below(4)}`)}, label %${header}, label %${exit}`,
    );
    return carried;
  }

  switchOn(arms: string[]): string {
    const step = this.pick([1, 1, 3, 40]),
      value = this.let(`mul i32 ${this.let(`and i32 ${this.value("i32")}, 15`)}, ${step}`);
    const cases = Array.from(
      { length: arms.length + this.below(10) },
      (_, i) => `i32 ${i * step}, label %${arms[i] ?? this.pick(arms)}`,
    );
    return `switch i32 ${value}, label %${arms[0]} [${cases.join(" ")}]`;
  }

  statements(count: number, depth: number): void {
    for (let i = 0; i < count && this.read < this.tape.length; i++) {
      let type = this.pick(this.pick([INTEGERS, INTEGERS, INTEGERS, INTEGERS, FLOATS, VECTORS]));
      const name = this.pick([
        ...Array<() => string>(8).fill(() => this.expression(type)),
        () => this.let(`call ${type = "i64"} @mix(i64 ${this.operand("i64")}, i32 ${this.operand("i32")})`),
        ...depth > 1 ? [] : [
          () => this.fork(type, 2, ([yes, no]) => `br i1 ${this.condition()}, label %${yes}, label %${no}`, depth),
          () => this.fork(type, 2 + this.below(4), (arms) => this.switchOn(arms), depth),
          () => this.loop(type, depth),
        ],
      ])();
      this.pool.push({ type, name });
      if (this.below(4) === 0) this.store({ type, name });
    }
  }
}

const integers = (length: number, max: number, minLength = length): fc.Arbitrary<number[]> =>
  fc.array(fc.noBias(fc.nat(max)), { minLength, maxLength: length, size: "max" });

/** @internal fast-check's own type. */
export type Programs = fc.Arbitrary<RandomProgram>;

/** For fast-check. They shrink to smaller programs. */
export const programs: Programs = fc.tuple(integers(600, 0xffffff, 8), integers(BUFFER_BYTES, 400))
  .map(
    ([tape, bytes]): RandomProgram => {
      const writer = new Writer(tape);
      writer.statements(Infinity, 0);
      // Storing the latest values keeps many of them alive to the end. Their addresses reuse the tape.
      writer.read = 0;
      for (const value of writer.pool.slice(-12)) writer.store(value);
      return {
        definition: ["define void @f(ptr %buffer) {", "entry:", ...writer.lines, "  ret void", "}", ""].join("\n"),
        declarations: [...writer.declarations],
        buffer: bytes.map((byte) => byte < 256 ? byte : byte % 2 * 255),
      };
    },
  );

/** The program as a module of IR. */
export function sourceOf({ definition, declarations }: RandomProgram): string {
  return [definition, ...declarations].join("\n");
}
