/**
 * The simplifications that rules cannot state: they need ranges, pointers, aggregates or phis.
 *
 * @module
 */

import { Condition, isEquality, swapCondition } from "../../../core/dag/condition.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { redraft } from "../../../core/ir/drafts.ts";
import type { Call, Computation, Instruction } from "../../../core/ir/instruction.ts";
import type { Operation, Value } from "../../../core/ir/value.ts";
import { simplifyAddress, subtractPointers } from "./addresses.ts";
import { decide, joinComparisons, simplifyComparison } from "./comparisons.ts";
import { BOOLEAN, isConstant } from "./constants.ts";
import { narrowComparison, narrowMagnitude, narrowRounding, skipNeutral } from "./floats.ts";
import { fold, isWellDefined, laneIndex } from "./fold.ts";
import { intrinsicOf } from "./intrinsics.ts";
import { simplifyLibraryCall } from "./library.ts";
import { commutes } from "./numbering.ts";
import { indexTypeOf } from "./pointers.ts";
import type { Simplifier } from "./simplifier.ts";

const LONGEST_SEARCH = 16;
const MOST_INCOMING = 16;

/** The operation that does the same to operands that are not negative. */
const UNSIGNED: Readonly<Record<string, Operation["opcode"]>> = { sdiv: "udiv", srem: "urem", ashr: "lshr" };
/** The relation in which the first operand is the result. */
const EXTREMES: ReadonlyMap<string | undefined, Condition> = new Map([
  ["smin", Condition.sle],
  ["smax", Condition.sge],
  ["umin", Condition.ule],
  ["umax", Condition.uge],
]);

export function transform(instruction: Instruction, simplifier: Simplifier): Value | undefined {
  switch (instruction.opcode) {
    case "call":
      return simplifyCall(instruction, simplifier);
    case "getelementptr":
      return simplifyAddress(instruction, simplifier);
    case "extractvalue":
      return findMember(instruction, simplifier);
    case "insertvalue":
      return findWhole(instruction, simplifier);
    case "extractelement":
      return findLane(instruction, simplifier);
    case "bitcast":
    case "ptrtoint":
    case "inttoptr":
      return skipCast(instruction, simplifier);
    case "freeze":
      return simplifier.definitionOf(instruction.operands[0])?.opcode === "freeze"
        ? instruction.operands[0]
        : undefined;
    case "fptrunc":
      return narrowRounding(instruction, simplifier);
    case "select":
      return simplifySelect(instruction, simplifier);
    case "icmp":
    case "fcmp":
    case "zext":
    case "sext":
    case "trunc":
    case "add":
    case "sub":
    case "mul":
    case "and":
    case "or":
    case "xor":
    case "shl":
    case "ashr":
    case "sdiv":
    case "srem":
    case "fadd":
    case "fmul":
    case "fdiv":
      return reorder(instruction, simplifier) ?? distribute(instruction, simplifier) ??
        simplifyArithmetic(instruction, simplifier);
    default:
      return undefined;
  }
}

/** Moves a constant to the right. */
function reorder({ opcode, type, operands, flags, indices }: Computation, simplifier: Simplifier): Value | undefined {
  if (operands[0].kind === "local" || operands.length !== 2 || operands[1].kind !== "local") return undefined;
  const swapped = [operands[1], operands[0]];
  if (commutes(opcode)) return simplifier.compute(opcode, type, swapped, flags);
  const isComparison = opcode === "icmp" || opcode === "fcmp";
  return isComparison ? simplifier.compute(opcode, type, swapped, flags, [swapCondition(indices[0])]) : undefined;
}

/** An operation on a select or a phi of constants is a select or a phi of its results. */
function distribute(operation: Computation, simplifier: Simplifier): Value | undefined {
  const { type, operands } = operation;
  const subject = operands[0];
  const choice = simplifier.definitionOf(subject);
  if (choice?.opcode !== "select" && choice?.opcode !== "phi") return undefined;
  if (operands.length > 1 && !isConstant(operands[1]) || choice.operands.length > MOST_INCOMING) return undefined;
  const arms = choice.opcode === "phi" ? choice.operands : choice.operands.slice(1);
  const isPhi = choice.opcode === "phi";
  if (!arms.every(isWellDefined) || isPhi && !simplifier.isInCurrentBlock(subject)) return undefined;
  if (!simplifier.isUsedOnce(subject) && (isPhi || type !== BOOLEAN)) return undefined;
  const results = arms.map((arm) => fold(redraft(operation, operands.with(0, arm)), simplifier.context));
  if (!results.every((result) => result !== undefined)) return undefined;
  if (choice.opcode === "phi") return simplifier.phi(type, results, choice.blocks);
  return simplifier.compute("select", type, [choice.operands[0], ...results]);
}

function simplifyArithmetic(operation: Computation, simplifier: Simplifier): Value | undefined {
  const { opcode, type, operands, flags } = operation;
  const first = operands[0];
  switch (opcode) {
    case "icmp":
      return simplifyComparison(operation, simplifier);
    case "fcmp":
      return narrowComparison(operation, simplifier);
    case "fadd":
    case "fmul":
    case "fdiv":
      return skipNeutral(operation);
    case "sub":
      return subtractPointers(operation, simplifier);
    case "and":
    case "or":
      return type === BOOLEAN ? joinComparisons(first, operands[1], opcode === "and", simplifier) : undefined;
    case "zext":
    case "sext": {
      const cut = simplifier.definitionOf(first);
      const isLossless = cut?.opcode === "trunc" && cut.flags & (opcode === "zext" ? Flag.nuw : Flag.nsw);
      if (isLossless && cut.operands[0].type === type) return cut.operands[0];
      if (opcode === "zext" || !simplifier.isNonNegative(first)) return undefined;
      return simplifier.compute("zext", type, operands, Flag.nneg);
    }
    case "ashr":
    case "sdiv":
    case "srem":
      if (!simplifier.isNonNegative(first) || opcode !== "ashr" && !simplifier.isNonNegative(operands[1])) {
        return undefined;
      }
      return simplifier.compute(UNSIGNED[opcode], type, operands, flags);
    default:
      return undefined;
  }
}

/** `p ? p : null`, which is what a C++ cast to a first base class does. */
function skipNullTest(test: Value, ifTrue: Value, ifFalse: Value, simplifier: Simplifier): Value | undefined {
  const comparison = simplifier.definitionOf(test);
  if (comparison?.opcode !== "icmp" || !isEquality(comparison.indices[0])) return undefined;
  const [ifNull, otherwise] = comparison.indices[0] === Condition.eq ? [ifTrue, ifFalse] : [ifFalse, ifTrue];
  const [pointer, other] = comparison.operands;
  return other.kind === "zero" && ifNull.kind === "zero" && otherwise === pointer ? pointer : undefined;
}

/** `a && b` and `a || b` are selects, which hide the poison of `b`. Comparisons of one value have none to hide. */
function simplifySelect({ type, operands }: Computation, simplifier: Simplifier): Value | undefined {
  const [test, ifTrue, ifFalse] = operands;
  if (type.kind === "pointer") return skipNullTest(test, ifTrue, ifFalse, simplifier);
  if (type !== BOOLEAN) return undefined;
  if (ifFalse.kind === "scalar" && ifFalse.value === 0n) return joinComparisons(test, ifTrue, true, simplifier);
  if (ifTrue.kind === "scalar" && ifTrue.value !== 0n) return joinComparisons(test, ifFalse, false, simplifier);
  return undefined;
}

function simplifyCall(call: Call, simplifier: Simplifier): Value | undefined {
  const name = intrinsicOf(call)?.name;
  if (name === undefined) return simplifyLibraryCall(call, simplifier);
  const [, first, second] = call.operands;
  if (name === "fabs") return narrowMagnitude(call, simplifier);
  if (name === "abs") return simplifier.isNonNegative(first) ? first : undefined;
  const relation = EXTREMES.get(name);
  if (relation === undefined) return undefined;
  if (isConstant(first) && !isConstant(second)) return simplifier.intrinsic(name, [second, first]);
  if (decide(relation, first, second, simplifier)) return first;
  return decide(relation, second, first, simplifier) ? second : undefined;
}

function findMember({ type, operands, indices }: Computation, simplifier: Simplifier): Value | undefined {
  const memberAt = (whole: Value, path: readonly number[]): Value =>
    path.length === 0 ? whole : simplifier.compute("extractvalue", type, [whole], 0, path);
  let whole = operands[0];
  for (let steps = 0; steps < LONGEST_SEARCH; steps++) {
    const insertion = simplifier.definitionOf(whole);
    if (insertion?.opcode !== "insertvalue") return steps === 0 ? undefined : memberAt(whole, indices);
    const place = insertion.indices;
    if (place.every((index, i) => index === indices[i])) {
      return memberAt(insertion.operands[1], indices.slice(place.length));
    }
    if (indices.every((index, i) => index === place[i])) return undefined;
    whole = insertion.operands[0];
  }
  return undefined;
}

/** A struct that is put together again from all of its own fields, in order, as an exception is. */
function findWhole(insertion: Computation, simplifier: Simplifier): Value | undefined {
  const { type } = insertion;
  if (type.kind !== "struct" || type.fields.length > LONGEST_SEARCH) return undefined;
  let whole: Value | undefined;
  let step: Instruction | undefined = insertion;
  for (let field = type.fields.length - 1; field >= 0; field--) {
    if (step?.opcode !== "insertvalue") return undefined;
    const member = simplifier.definitionOf(step.operands[1]);
    if (member?.opcode !== "extractvalue" || member.operands[0] !== (whole ??= member.operands[0])) return undefined;
    if ([step, member].some(({ indices }) => indices.length !== 1 || indices[0] !== field)) return undefined;
    step = simplifier.definitionOf(step.operands[0]);
  }
  return whole?.type === type ? whole : undefined;
}

function findLane({ type, operands }: Computation, simplifier: Simplifier): Value | undefined {
  let vector = operands[0];
  const lane = laneIndex(operands[1], vector.type);
  for (let steps = 0; lane !== undefined && steps < LONGEST_SEARCH; steps++) {
    const insertion = simplifier.definitionOf(vector);
    const place = insertion?.opcode === "insertelement" ? laneIndex(insertion.operands[2], vector.type) : undefined;
    if (place === undefined) {
      return steps === 0 ? undefined : simplifier.compute("extractelement", type, [vector, operands[1]]);
    }
    if (place === lane) return insertion!.operands[1];
    vector = insertion!.operands[0];
  }
  return undefined;
}

/** A cast of a cast. */
function skipCast({ opcode, type, operands }: Computation, simplifier: Simplifier): Value | undefined {
  const value = operands[0];
  if (opcode === "inttoptr") {
    const pointer = simplifier.pointerBehind(value);
    return pointer?.type === type ? pointer : undefined;
  }
  const earlier = simplifier.definitionOf(value);
  if (earlier?.opcode !== (opcode === "bitcast" ? opcode : "inttoptr")) return undefined;
  const source = earlier.operands[0];
  if (opcode === "bitcast") return simplifier.compute(opcode, type, [source]);
  return source.type === type && type === indexTypeOf(value.type, simplifier.layout) ? source : undefined;
}
