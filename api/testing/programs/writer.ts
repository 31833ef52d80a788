/**
 * Writes the text of one random function.
 *
 * The _pool_ holds the values that later code may read. None is poison, and nothing may assume more of one than its type.
 * So any _part_ of a program can be omitted, by loading the values that it would have made. An omitted part still draws its
 * random choices, which leaves the rest of the program as it was: that is how programs are reduced.
 *
 * @module
 */

import type { ValueType } from "../../../core/dag/value_type.ts";
import type { Dice } from "../dice.ts";
import type { ProgramDraft } from "./draft.ts";
import type { ProgramFeatures } from "./features.ts";
import { costOf, spell, storageOf, Value } from "./values.ts";

/** Memory that holds a value of one type: an `alloca`, or a global variable. */
export interface Variable {
  readonly type: ValueType;
  readonly name: string;
  readonly kind: "plain" | "constant" | "threadLocal";
}

/** A block whose phis are written last, once all of its edges are known. */
export interface Join {
  readonly label: string;
  readonly phis: readonly Value[];
  readonly edges: { readonly from: string; readonly values: readonly Value[] }[];
}

export class ProgramWriter {
  readonly dice: Dice;
  readonly features: ProgramFeatures;
  readonly pool: Value[] = [];
  readonly variables: Variable[] = [];
  block = "entry";
  /** How many expressions are open around this one. */
  nesting = 0;
  private readonly lines: (string | Join)[] = [];
  /** The values that have been made, in order. */
  private readonly made: Value[] = [];

  /** `depth` counts the branches, loops and calls around the code. If `mayUnwind`, some caller catches. */
  constructor(readonly draft: ProgramDraft, public depth = 0, readonly mayUnwind = false) {
    this.dice = draft.dice;
    this.features = draft.features;
  }

  label(): string {
    return `b${this.draft.names++}`;
  }

  /** A value that the caller will define. */
  fresh(type: ValueType): Value {
    const value = new Value(type, `%v${this.draft.names++}`);
    this.draft.budget -= costOf(type);
    this.made.push(value);
    return value;
  }

  write(instruction: string): void {
    this.lines.push(`  ${instruction}`);
  }

  let(type: ValueType, instruction: string): Value {
    const value = this.fresh(type);
    this.write(`${value.name} = ${instruction}`);
    return value;
  }

  /** Gives the name of a pointer or an aggregate. */
  letOpaque(instruction: string): string {
    const name = `%p${this.draft.names++}`;
    this.write(`${name} = ${instruction}`);
    return name;
  }

  binary(opcode: string, left: Value, right: Value): Value {
    return this.let(left.type, `${opcode} ${left}, ${right.name}`);
  }

  cast(opcode: string, value: Value, type: ValueType): Value {
    return value.type === type ? value : this.let(type, `${opcode} ${value} to ${spell(type)}`);
  }

  /** Truncates an integer, or extends it. */
  resize(value: Value, type: ValueType, extension = "zext"): Value {
    return this.cast(type.bits < value.type.bits ? "trunc" : extension, value, type);
  }

  select(condition: Value, yes: Value, no: Value): Value {
    const odds = this.dice.oneIn(12)
      ? `, !prof !{!"branch_weights", i32 ${this.dice.pick([1, 1000000])}, i32 1000}`
      : "";
    return this.let(yes.type, `select ${condition}, ${yes}, ${no}${odds}`);
  }

  /** Declares an intrinsic, and gives the text of a call to it. Operands that are text start with their type. */
  intrinsicCall(result: string, name: string, operands: readonly (Value | string)[]): string {
    const types = operands.map((operand) => operand instanceof Value ? spell(operand.type) : operand.split(" ")[0]);
    this.draft.declarations.add(`declare ${result} @llvm.${name}(${types.join(", ")})`);
    return `call ${result} @llvm.${name}(${operands.join(", ")})`;
  }

  /** Calls an intrinsic whose result has the type of its first operand. */
  intrinsic(name: string, first: Value, ...others: Value[]): Value {
    return this.let(
      first.type,
      this.intrinsicCall(spell(first.type), `${name}.${first.type.name}`, [first, ...others]),
    );
  }

  /** Starts a block. The one before must have its terminator. */
  open(label: string): void {
    this.block = label;
    this.lines.push(`${label}:`);
  }

  newJoin(types: readonly ValueType[]): Join {
    return { label: this.label(), phis: types.map((type) => this.fresh(type)), edges: [] };
  }

  /** Notes an edge from the current block, and gives the operand for its terminator. */
  edgeTo(join: Join, values: readonly Value[]): string {
    join.edges.push({ from: this.block, values });
    return `label %${join.label}`;
  }

  openJoin(join: Join): void {
    this.open(join.label);
    this.lines.push(join);
    this.pool.push(...join.phis);
  }

  /** Runs `write` as a part. Later code may read only its result, and what it leaves in the pool. */
  part<Result extends Value | void>(write: () => Result): Result {
    const { draft, lines, block } = this;
    const number = draft.parts++;
    const lineCount = lines.length;
    const madeCount = this.made.length;
    const definitionCount = draft.definitions.length;
    const keptCount = draft.kept.push(number) - 1;
    const result = write();
    if (!draft.omitted.has(number)) return result;
    lines.length = lineCount;
    draft.definitions.length = definitionCount;
    draft.kept.length = keptCount;
    this.block = block;
    for (const value of this.made.slice(madeCount)) {
      if (value === result || this.pool.includes(value)) this.loadInstead(value);
    }
    return result;
  }

  private loadInstead({ type, name }: Value): void {
    const stored = storageOf(type);
    const load = `load ${spell(stored)}, ptr %buffer, align 1`;
    if (stored === type) return this.write(`${name} = ${load}`);
    this.write(`${name}.stored = ${load}`);
    this.write(
      `${name} = ${type.kind === "float" ? "fpext" : "trunc"} ${spell(stored)} ${name}.stored to ${spell(type)}`,
    );
  }

  /** The whole definition, given what goes between `define` and the attributes. */
  finish(header: string): string {
    const body = this.lines.flatMap((line) => typeof line === "string" ? [line] : phisOf(line));
    const hasPad = body.some((line) => line.includes("landingpad"));
    const personality = hasPad ? " personality ptr @__gxx_personality_v0" : "";
    return [`define ${header}${personality} {`, "entry:", ...body, "}", ""].join("\n");
  }
}

function phisOf({ phis, edges }: Join): string[] {
  return phis.map(({ name, type }, i) => {
    const incoming = edges.map(({ from, values }) => `[${values[i].name}, %${from}]`);
    return `  ${name} = phi ${spell(type)} ${incoming.join(", ")}`;
  });
}
