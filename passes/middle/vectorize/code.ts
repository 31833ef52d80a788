/**
 * Writes vector code, and adds up what it costs. A vectorizer writes each candidate in full and keeps the cheapest, so
 * what is priced is always what is emitted.
 *
 * Vectors may be any number of registers wide. The legalizer splits them, which is all the interleaving that we do.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import type { Flags } from "../../../core/dag/flags.ts";
import { aggregateConstant, blankConstant } from "../../../core/ir/drafts.ts";
import type { Computation, Instruction, MemoryInstruction } from "../../../core/ir/instruction.ts";
import { integerType, scalarOf, type Type, type VectorType, vectorType, VOID } from "../../../core/ir/type.ts";
import type { Constant, Local, Operation, Value } from "../../../core/ir/value.ts";
import type { Position } from "../../../core/support/refusal.ts";
import type { VectorCosts } from "../../../core/target/vector_costs.ts";
import type { Editor } from "../editor.ts";
import type { Site } from "../loops/sum.ts";
import { BOOLEAN, BYTE, constantOf, integerOf } from "../simplify/constants.ts";
import { fold } from "../simplify/fold.ts";
import { callIntrinsic } from "../simplify/intrinsics.ts";
import { indexTypeOf } from "../simplify/pointers.ts";
import { type CostRow, LANE_WIDTHS, laneBitsOf } from "./costs.ts";

type More = Partial<Pick<Operation, "flags" | "indices" | "sourceType">>;

const LANE_NUMBER = integerType(32);

export function listOf<T>(length: number, make: (index: number) => T): T[] {
  return Array.from({ length }, (_, index) => make(index));
}

export function lanesOf({ type }: Value): number {
  return type.kind === "vector" ? type.length : 1;
}

/** The type, in as many lanes as the value has. */
export function shapedLike(value: Value, element: Type): Type {
  return value.type.kind === "vector" ? vectorType(value.type.length, element) : element;
}

export function isLiteral(value: Value): value is Constant {
  return value.kind === "scalar" || value.kind === "zero" || value.kind === "undef" || value.kind === "poison";
}

export class VectorCode {
  readonly instructions: Instruction[] = [];
  /** `Infinity` once it has something that the target lacks. */
  cost = 0;
  /** How many registers its largest vector takes. */
  mostRegisters = 0;

  /** `position` is that of the code to come. The writers of one candidate share `definitions`. */
  constructor(
    readonly editor: Editor,
    readonly costs: VectorCosts,
    public position: Position,
    readonly definitions: Map<Value, Instruction> = new Map(),
  ) {}

  /** A writer for another block of the same candidate. */
  another(): VectorCode {
    return new VectorCode(this.editor, this.costs, this.position, this.definitions);
  }

  get site(): Site {
    return { editor: this.editor, list: this.instructions, at: this.position };
  }

  bitsOf(type: Type): number {
    return laneBitsOf(type, this.editor.context.lowering);
  }

  priceOf(row: CostRow, bits: number): number {
    return this.costs.operations[row]?.[LANE_WIDTHS.indexOf(bits)] ?? Infinity;
  }

  charge(row: CostRow, lanes: number, bits: number, times = 1): void {
    const registers = Math.ceil(lanes * bits / this.costs.registerBits);
    this.cost += this.priceOf(row, bits) * registers * times;
  }

  /** Notes that a vector of this many lanes is live as a whole. */
  hold(lanes: number, bits: number): void {
    this.mostRegisters = Math.max(this.mostRegisters, lanes * bits / this.costs.registerBits);
  }

  add(instruction: Instruction): Local {
    this.instructions.push(instruction);
    if (instruction.result) this.definitions.set(instruction.result, instruction);
    return instruction.result!;
  }

  /** It is not charged for. Scalars are folded. */
  compute(opcode: Operation["opcode"], type: Type, operands: readonly Value[], more?: More): Value {
    const made = Object.assign(this.editor.make<Computation>(opcode, type, operands, this.position), more);
    return (type.kind === "vector" ? undefined : fold(made, this.editor.context)) ?? this.add(made);
  }

  /** It is not charged for. */
  binary(opcode: Operation["opcode"], left: Value, right: Value | number): Value {
    const second = typeof right === "number" ? constantOf(left.type, BigInt(right)) : right;
    return this.compute(opcode, left.type, [left, second]);
  }

  /** Of scalars. */
  compare(condition: number, left: Value, right: Value | number): Value {
    const second = typeof right === "number" ? constantOf(left.type, BigInt(right)) : right;
    return this.compute("icmp", BOOLEAN, [left, second], { indices: [condition] });
  }

  /** Calls a pure intrinsic. It is not charged for. */
  call(stem: string, type: Type, operands: readonly Value[], flags: Flags = 0): Value {
    const call = callIntrinsic(this.editor, stem, type, operands, this.position);
    call.flags = flags;
    return this.add(call);
  }

  /** Truncates or extends integers. */
  resize(value: Value, bits: number, extension: "zext" | "sext" = "zext"): Value {
    const { bits: old } = scalarOf(value.type) as { bits: number };
    if (old === bits) return value;
    const type = shapedLike(value, integerType(bits));
    const made = this.definitions.get(value);
    if (
      extension === "zext" && old > 1 && made?.opcode === "trunc" && made.operands[0].type === type &&
      type.kind === "vector"
    ) {
      this.charge("add", type.length, bits);
      return this.compute("and", type, [made.operands[0], constantOf(type, (1n << BigInt(old)) - 1n)]);
    }
    if (type.kind === "vector") {
      const held = old === 1 ? this.maskBitsOf(value) : old;
      this.chargeResize(type.length, held, bits);
      if (old === 1 || bits === 1) this.charge("add", type.length, bits);
      this.hold(type.length, bits);
    }
    return this.compute(bits < old ? "trunc" : extension, type, [value]);
  }

  chargeResize(lanes: number, from: number, to: number): void {
    for (let bits = Math.max(from, to); bits > Math.min(from, to); bits /= 2) this.charge("resize", lanes, bits);
  }

  /** How wide the lanes are that hold a vector of booleans: as wide as what was compared. */
  maskBitsOf(mask: Value): number {
    for (let at = this.definitions.get(mask); at !== undefined; at = this.definitions.get(at.operands[0])) {
      if (at.opcode === "icmp" || at.opcode === "fcmp") return this.bitsOf(at.operands[0].type);
      if (at.opcode === "phi") break;
    }
    return 8;
  }

  /** Whether it is known that all lanes are the same. */
  isSplat(value: Value): boolean {
    const made = this.definitions.get(value);
    return integerOf(value) !== undefined ||
      made?.opcode === "shufflevector" && made.indices.every((lane) => lane === 0);
  }

  /** It is not charged for. Without `second`, the mask picks from `first` alone. */
  shuffle(mask: readonly number[], first: Value, second: Value = blankConstant("poison", first.type)): Value {
    return this.compute("shufflevector", vectorType(mask.length, scalarOf(first.type)), [first, second], {
      indices: mask,
    });
  }

  splat(value: Value, lanes: number): Value {
    const type = vectorType(lanes, value.type);
    if (isLiteral(value)) return aggregateConstant(type, listOf(lanes, () => value));
    const single = this.#insert(blankConstant("poison", type), value, 0);
    this.cost += 1;
    return this.shuffle(listOf(lanes, () => 0), single);
  }

  /** A vector of scalars. */
  gather(values: readonly Value[]): Value {
    const type = vectorType(values.length, values[0].type);
    const literals = values.map((value) => isLiteral(value) ? value : blankConstant("poison", value.type));
    const start = values.some(isLiteral) ? aggregateConstant(type, literals) : blankConstant("poison", type);
    return values.reduce<Value>(
      (whole, value, lane) => isLiteral(value) ? whole : this.#insert(whole, value, lane),
      start,
    );
  }

  extract(vector: Value, lane: number): Value {
    const { element } = vector.type as VectorType;
    this.cost += this.priceOf("lane", Math.max(8, this.bitsOf(element)));
    return this.compute("extractelement", element, [vector, constantOf(LANE_NUMBER, BigInt(lane))]);
  }

  offset(pointer: Value, bytes: Value | number): Value {
    if (bytes === 0) return pointer;
    const type = indexTypeOf(pointer.type, this.editor.context.lowering.layout);
    const index = typeof bytes === "number" ? constantOf(type, BigInt(bytes)) : bytes;
    return this.compute("getelementptr", pointer.type, [pointer, index], { sourceType: BYTE });
  }

  load(type: Type, address: Value, align: number): Value {
    return this.#access("load", type, [address], type, align);
  }

  store(value: Value, address: Value, align: number): void {
    this.#access("store", VOID, [value, address], value.type, align);
  }

  #access(opcode: "load" | "store", result: Type, operands: readonly Value[], type: Type, align: number): Value {
    const made = this.editor.make<MemoryInstruction>(opcode, result, operands, this.position);
    made.access = plainAccess(align);
    if (type.kind === "vector") this.charge("access", type.length, this.bitsOf(type));
    else this.cost += 1;
    return this.add(made);
  }

  #insert(vector: Value, value: Value, lane: number): Value {
    this.cost += this.priceOf("lane", Math.max(8, this.bitsOf(value.type)));
    return this.compute("insertelement", vector.type, [vector, value, constantOf(LANE_NUMBER, BigInt(lane))]);
  }
}
