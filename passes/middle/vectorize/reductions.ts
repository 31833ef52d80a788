/**
 * Reductions: phis that only gather values by one associative operation, so that each lane may gather its own share.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { Flag, type Flags } from "../../../core/dag/flags.ts";
import type { Instruction, Phi } from "../../../core/ir/instruction.ts";
import { type FloatType, isDoubleDouble } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { floatFromNumber } from "../../../core/support/float.ts";
import { incomingFrom } from "../editor.ts";
import { bitsOf, constantOf, integerOf, isSameValue } from "../simplify/constants.ts";
import { lanesOf, type VectorCode } from "./code.ts";
import { operationOf } from "./costs.ts";
import type { FlatBody } from "./flatten.ts";
import { fastMathOf, inputsOf, MODULAR, operate } from "./lanewise.ts";

export interface Reduction {
  /** As `operationOf` names it. */
  readonly operation: string;
  /** The fast-math flags that all of its steps have. */
  readonly flags: Flags;
  /** For a flag that the loop may raise, as in `if (a[i] < 0) found = 1`: the constant. The operation is then `raise`. */
  readonly raised: Value | undefined;
  /** The phi, and all that is computed from it. */
  readonly partials: ReadonlySet<Value>;
}

/** The operations whose repeats matter, with the value that changes nothing. */
const IDENTITIES: Readonly<Record<string, number | undefined>> = { add: 0, mul: 1, xor: 0, fadd: -0, fmul: 1 };
const IDEMPOTENT = ["and", "or", "smin", "smax", "umin", "umax", "minnum", "maxnum"];
const RESIZING = ["zext", "sext", "trunc"];
/** The operations that add, if the running total is this operand. */
const SUMS: Readonly<Record<string, readonly [string, number] | undefined>> = {
  sub: ["add", 0],
  fsub: ["fadd", 0],
  fmuladd: ["fadd", 2],
};

/** The operation by which an instruction gathers into its one partial result. A choice between two gathers nothing. */
function stepOf(instruction: Instruction, partials: ReadonlySet<Value>): string | undefined {
  const name = operationOf(instruction);
  const places = inputsOf(instruction).flatMap((input, place) => partials.has(input) ? [place] : []);
  if (name === "select" && places[0] > 0) return places.length === 2 ? name : "raise";
  if (places.length !== 1) return undefined;
  if (SUMS[name]) return SUMS[name][1] === places[0] ? SUMS[name][0] : undefined;
  return IDENTITIES[name] !== undefined || IDEMPOTENT.includes(name) ? name : undefined;
}

/** The caller sees to it that no other phi, and nothing after the loop, takes a partial result but the last. */
export function reductionOf(phi: Phi, body: FlatBody): Reduction | undefined {
  const partials = new Set<Value>([phi.result!]);
  let operation: string | undefined;
  let raised: Value | undefined;
  let flags = -1;
  let isResized = false;
  for (const instruction of body.instructions) {
    if (!instruction.operands.some((operand) => partials.has(operand))) continue;
    // A sum of bytes is promoted and truncated on each trip. Only its low bits matter.
    if (RESIZING.includes(instruction.opcode) && bitsOf(instruction.type) >= bitsOf(phi.type)) {
      isResized = true;
      partials.add(instruction.result!);
      continue;
    }
    const step = stepOf(instruction, partials);
    if (step === undefined || step !== "select" && step !== (operation ??= step)) return undefined;
    if (step === "raise") {
      const other = instruction.operands.findLast((operand) => !partials.has(operand))!;
      if (integerOf(other) === undefined || !isSameValue(raised ??= other, other)) return undefined;
    }
    if (step !== "select") flags &= fastMathOf(instruction);
    partials.add(instruction.result!);
  }
  if (operation === undefined || !partials.has(incomingFrom(phi, body.loop.latch))) return undefined;
  if (isResized && !MODULAR.includes(operation)) return undefined;
  const keepsOrder = phi.type.kind === "float" && (!(flags & Flag.reassoc) || isDoubleDouble(phi.type));
  return keepsOrder ? undefined : { operation, flags, raised, partials };
}

function identityOf(operation: string, { type }: Value): Value {
  const identity = IDENTITIES[operation]!;
  return constantOf(
    type,
    type.kind === "float" ? floatFromNumber((type as FloatType).format, identity) : BigInt(identity),
  );
}

/** What the lanes start from. */
export function startReduction(code: VectorCode, { operation, raised }: Reduction, first: Value, lanes: number): Value {
  if (raised) return code.splat(code.binary("xor", raised, -1), lanes);
  return code.splat(IDEMPOTENT.includes(operation) ? first : identityOf(operation, first), lanes);
}

/** Joins the lanes and the first value. */
export function finishReduction(code: VectorCode, reduction: Reduction, first: Value, partial: Value): Value {
  const { operation, flags, raised } = reduction;
  const { type } = first;
  code.cost += 3 * Math.log2(lanesOf(partial));
  if (raised) {
    const unchanged = code.call("vector.reduce.and", type, [
      code.binary("xor", partial, code.splat(raised, lanesOf(partial))),
    ]);
    return code.compute("select", type, [code.compare(Condition.eq, unchanged, 0), raised, first]);
  }
  const stem = `vector.reduce.${operation.replace(/^(min|max)num$/, "f$1")}`;
  if (IDEMPOTENT.includes(operation)) return code.call(stem, type, [partial], flags);
  if (type.kind === "float") return code.call(stem, type, [first, partial], flags);
  return operate(code, operation, type, [code.call(stem, type, [partial]), first]);
}
