/**
 * Gives the vector for each scalar of a loop's body, on demand, in the narrowest lanes that will do.
 *
 * C promotes small integers to 32 bits, which would waste most of each register. So a user asks only for the low bits
 * that it needs (demanded bits), and an operation that needs high bits asks how far they reach (intervals):
 *
 *     store i8 (trunc ((zext a + zext b + 1) >> 1))     the shift needs 9 bits, so it all happens in 16
 *
 * @module
 */

import { type Condition, unsignedCondition } from "../../../core/dag/condition.ts";
import { blankConstant } from "../../../core/ir/drafts.ts";
import type { Computation, Instruction, Phi } from "../../../core/ir/instruction.ts";
import { integerType, vectorType } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { bitsOf, BOOLEAN, integerOf } from "../simplify/constants.ts";
import type { VectorCode } from "./code.ts";
import { LANE_WIDTHS, operationOf } from "./costs.ts";
import type { FlatBody } from "./flatten.ts";
import { inputsOf, isLanewise, MODULAR, operate, operateLike } from "./lanewise.ts";
import { fitsSigned, fitsUnsigned, type Ranges, spanning } from "./ranges.ts";

/** What the widener cannot make by itself. */
export interface Leaves {
  /** Whether a phi's vector is as easily made in narrower lanes. */
  isInduction(value: Value): boolean;
  /** `bits` is the phi's own width, unless it is an induction. */
  widenPhi(phi: Phi, bits: number): Value | undefined;
}

const I32 = integerType(32);

export class Widener {
  /** The scalar instructions whose work it has done. */
  widened = new Set<Instruction>();
  /** By scalar, and then by width, which is zero for what is no integer. */
  readonly #vectors = new Map<Value, Map<number, Value>>();
  readonly #defined = new Map<Value, () => Value>();
  readonly #leastBits = new Map<Value, number>();

  /** `setup` runs once, before the loop that `code` is the body of. */
  constructor(
    private readonly body: FlatBody,
    private readonly ranges: Ranges,
    private readonly leaves: Leaves,
    private readonly setup: VectorCode,
    private readonly code: VectorCode,
    private readonly lanes: number,
  ) {}

  /** `write` is called if the vector is wanted. */
  define(scalar: Value, write: () => Value): void {
    this.#defined.set(scalar, write);
  }

  /** Another, for vectors that hold each of the fields of as many structures. It must be given all leaves that vary. */
  forStructures(fields: number, invariants: ReadonlyMap<Value, readonly Value[]>): Widener {
    const widener = new Widener(
      this.body,
      this.ranges.widened(invariants),
      this.leaves,
      this.setup,
      this.code,
      this.lanes * fields,
    );
    widener.widened = this.widened;
    return widener;
  }

  /** The low `bits` of an integer, or all of anything else. If there is no way, the code's cost becomes infinite. */
  widen(value: Value, bits: number = bitsOf(value.type)): Value {
    const known = this.#vectorsOf(value);
    if (known.size === 0 && this.#defined.has(value)) known.set(bitsOf(value.type), this.#defined.get(value)!());
    if (!known.has(bits)) {
      const wider = this.#isCheapAtAnyWidth(value)
        ? undefined
        : LANE_WIDTHS.find((each) => each > bits && known.has(each));
      const made = wider === undefined ? this.#make(value, bits) : known.get(wider);
      if (made === undefined) this.code.cost = Infinity;
      const vector = made ?? blankConstant("poison", vectorType(this.lanes, value.type));
      known.set(bitsOf(vector.type), vector);
      if (bits > 0) known.set(bits, this.code.resize(vector, bits));
    }
    return known.get(bits)!;
  }

  #vectorsOf(value: Value): Map<number, Value> {
    return this.#vectors.get(value) ?? this.#vectors.set(value, new Map()).get(value)!;
  }

  #isCheapAtAnyWidth(value: Value): boolean {
    if (this.#defined.has(value)) return false;
    const opcode = this.body.definitionOf(value)?.opcode;
    return opcode === "zext" || opcode === "sext" || this.body.isInvariant(value) || this.leaves.isInduction(value);
  }

  /** It may be wider than was asked. */
  #make(value: Value, bits: number): Value | undefined {
    const { body, code, setup } = this;
    if (value.type.kind === "vector" || code.bitsOf(value.type) === 0) return undefined;
    const made = body.definitionOf(value);
    if (body.isInvariant(value)) return this.#splat(bits > 0 ? setup.resize(value, bits) : value, made);
    if (made!.opcode === "phi") {
      return this.leaves.widenPhi(made as Phi, this.leaves.isInduction(value) ? bits : bitsOf(value.type));
    }
    if (!isLanewise(made!, code.editor.context.lowering)) return undefined;
    this.widened.add(made!);
    return this.#narrowed(made!, bits) ?? this.#like(made!, inputsOf(made!).map((input) => this.widen(input)));
  }

  /** An extension stays in view, since a product of extensions is cheaper. */
  #splat(value: Value, made: Instruction | undefined): Value {
    const { setup, lanes } = this;
    const isExtension = made?.result === value && (made.opcode === "zext" || made.opcode === "sext");
    if (!isExtension || !LANE_WIDTHS.includes(bitsOf(made.operands[0].type))) return setup.splat(value, lanes);
    return setup.resize(setup.splat(made.operands[0], lanes), bitsOf(value.type), made.opcode as "zext" | "sext");
  }

  #like(scalar: Instruction, inputs: readonly Value[]): Value {
    this.code.position = scalar.position;
    return operateLike(this.code, scalar, inputs);
  }

  /** The operation on the inputs in lanes of `bits`. */
  #inLanes(scalar: Instruction, bits: number, name = operationOf(scalar), condition?: Condition): Value {
    const inputs = inputsOf(scalar).map((input) => this.widen(input, Math.min(bits, bitsOf(input.type))));
    this.code.position = scalar.position;
    if (condition === undefined) return operate(this.code, name, integerType(bits), inputs);
    return operate(this.code, name, BOOLEAN, inputs, { indices: [condition] });
  }

  /** The width below which computing the value only adds truncations. */
  #leastBitsOf(value: Value): number {
    if (this.body.isInvariant(value) || this.leaves.isInduction(value)) return 8;
    if (!this.#leastBits.has(value)) {
      const made = this.body.definitionOf(value)!;
      const own = bitsOf(value.type);
      const name = operationOf(made);
      const isPassing = /^([sz]ext|trunc|select|shl|[la]shr|[su](min|max|div)|abs)$/.test(name) ||
        MODULAR.includes(name);
      const inputs = isPassing ? inputsOf(made).map((input) => this.#leastBitsOf(input)) : [own];
      this.#leastBits.set(value, Math.min(own, Math.max(name === "mul" ? 16 : 8, ...inputs)));
    }
    return this.#leastBits.get(value)!;
  }

  /** The least width, of at least `bits`, that suits the instruction's inputs and passes the test. Else it is their own. */
  #widthFor(scalar: Instruction, bits: number, passes: (bits: number) => boolean): number {
    const inputs = inputsOf(scalar);
    const own = bitsOf(inputs.at(-1)!.type);
    const least = Math.max(bits, ...inputs.map((input) => this.#leastBitsOf(input)));
    return LANE_WIDTHS.find((each) => each >= least && each < own && passes(each)) ?? own;
  }

  /** For the operations that may work in lanes other than their own. */
  #narrowed(scalar: Instruction, bits: number): Value | undefined {
    const name = operationOf(scalar);
    const inputs = inputsOf(scalar);
    const [first] = inputs;
    const from = bitsOf(inputs.at(-1)!.type);
    if (name === "fptosi" || name === "fptoui") return this.#fromFloat(scalar);
    if (name === "zext" || name === "sext") {
      const narrow = this.widen(first, Math.min(bits, from));
      return this.code.resize(narrow, bits, name);
    }
    if (from < 8) return undefined;
    if (name === "trunc") return this.widen(first, Math.max(8, bits));
    if (name === "sitofp" || name === "uitofp") return this.#toFloat(scalar);
    if (name === "select" || MODULAR.includes(name)) {
      return this.#inLanes(scalar, this.#widthFor(scalar, name === "mul" ? Math.max(16, bits) : bits, () => true));
    }
    return /^(shl|[la]shr)$/.test(name)
      ? this.#shift(scalar, bits)
      : this.#saturated(scalar, bits) ?? this.#exact(scalar, bits);
  }

  #shift(scalar: Instruction, bits: number): Value | undefined {
    const { opcode, operands: [value, amount] } = scalar;
    const count = Number(integerOf(amount) ?? -1);
    if (count < 0) return undefined;
    const range = this.ranges.of(value);
    const fits = (width: number): boolean =>
      fitsUnsigned(range, width) || opcode === "ashr" && fitsSigned(range, width);
    const reach = opcode === "shl" ? bits : bits + count;
    const width = this.#widthFor(scalar, bits, (width) => width > count && (width >= reach || fits(width)));
    const isLogical = opcode === "ashr" && range[0] >= 0n;
    return this.#inLanes(scalar, width, isLogical ? "lshr" : opcode);
  }

  /** A sum or a difference that is clamped to the range of a narrow type, which its operands have too. */
  #saturated(clamp: Instruction, bits: number): Value | undefined {
    const clamps: Instruction[] = [];
    let sum: Instruction | undefined = clamp;
    let [low, high] = [-Infinity, Infinity];
    while (
      sum && !this.body.isInvariant(sum.result!) && /^(smin|smax|umin)$/.test(operationOf(sum)) && clamps.length < 2
    ) {
      const [value, limit] = inputsOf(sum);
      if (
        limit.kind !== "scalar" || operationOf(sum) === "umin" && (this.ranges.of(value)[0] < 0n || limit.value < 0n)
      ) return undefined;
      if (operationOf(sum) === "smax") low = Math.max(low, Number(limit.value));
      else high = Math.min(high, Number(limit.value));
      clamps.push(sum);
      sum = this.body.definitionOf(value);
    }
    if (sum?.opcode !== "add" && sum?.opcode !== "sub" || clamps.length === 0 || this.body.isInvariant(sum.result!)) {
      return undefined;
    }
    const [least, most] = this.ranges.of(sum.result!).map(Number);
    const operands = spanning(sum.operands.flatMap((operand) => this.ranges.of(operand)));
    const clampsTo = (from: number, to: number): boolean =>
      Math.max(low, least) === Math.max(from, least) && Math.min(high, most) === Math.min(to, most);
    for (const width of [8, 16].filter((each) => each < bitsOf(sum.type) && low <= high)) {
      const isUnsigned = fitsUnsigned(operands, width) && clampsTo(0, 2 ** width - 1);
      if (!isUnsigned && !(fitsSigned(operands, width) && clampsTo(-(2 ** (width - 1)), 2 ** (width - 1) - 1))) {
        continue;
      }
      for (const saved of [...clamps, sum]) this.widened.add(saved);
      const narrow = this.#inLanes(sum, width, `${isUnsigned ? "u" : "s"}${sum.opcode}.sat`);
      return this.code.resize(narrow, Math.max(width, bits), isUnsigned ? "zext" : "sext");
    }
    return undefined;
  }

  /** For the operations that need whole operands: they narrow only if those fit. */
  #exact(scalar: Instruction, bits: number): Value | undefined {
    const name = operationOf(scalar);
    if (!/^(icmp|[su](min|max|div|rem)|abs)$/.test(name)) return undefined;
    const range = spanning(inputsOf(scalar).flatMap((input) => this.ranges.of(input)));
    // Sign extension keeps the unsigned order too, but not an unsigned quotient.
    const isUnsignedDivision = name === "udiv" || name === "urem";
    const fitsAsItIs = (width: number): boolean => fitsSigned(range, width) && !isUnsignedDivision;
    const width = this.#widthFor(
      scalar,
      bits,
      (width) => fitsAsItIs(width) || name !== "abs" && fitsUnsigned(range, width),
    );
    const isUnsigned = range[0] >= 0n && (!fitsSigned(range, width) || name === "sdiv" || name === "srem");
    if (name !== "icmp") return this.#inLanes(scalar, width, isUnsigned ? name.replace(/^s/, "u") : name);
    const [condition] = (scalar as Computation).indices;
    return this.#inLanes(scalar, width, name, isUnsigned ? unsignedCondition(condition) : condition);
  }

  /** Machines convert signed words best. */
  #toFloat({ opcode, operands: [value], type }: Instruction): Value | undefined {
    const own = bitsOf(value.type);
    const range = this.ranges.of(value);
    if (own >= 32 && !(fitsSigned(range, 32) && (opcode === "sitofp" || range[0] >= 0n))) return undefined;
    const word = this.code.resize(this.widen(value, Math.min(own, 32)), 32, opcode === "sitofp" ? "sext" : "zext");
    return operate(this.code, "sitofp", type, [word]);
  }

  /** Where a word's value would differ from a narrower integer's, that is poison. */
  #fromFloat({ operands: [value], type }: Instruction): Value | undefined {
    return bitsOf(type) < 32 ? operate(this.code, "fptosi", I32, [this.widen(value)]) : undefined;
  }
}
