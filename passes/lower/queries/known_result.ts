/**
 * Finds the result of an instruction of which some operands are constants.
 *
 * @module
 */

import { isEquality, isSignedCondition } from "../../../core/dag/condition.ts";
import { evaluateScalar } from "../../../core/dag/evaluate.ts";
import { Op } from "../../../core/dag/op.ts";
import { integer } from "../../../core/dag/value_type.ts";
import { scalar } from "../../../core/ir/builder/constants.ts";
import { fold } from "../../../core/ir/builder/fold.ts";
import { redraft } from "../../../core/ir/drafts.ts";
import type { Call, Computation, Instruction } from "../../../core/ir/instruction.ts";
import type { IntegerType } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { calleeOf } from "../build/calls.ts";

/** The operand that settles an operation whatever the other is. It is also the result. */
const ABSORBING: Readonly<Record<string, bigint | undefined>> = { and: 0n, mul: 0n, or: -1n };
const EXTREMES: readonly Op[] = [Op.smin, Op.smax, Op.umin, Op.umax];

/** Whether its bits are known before linking. */
export function isManifest(value: Value): boolean {
  if (value.kind === "aggregate") return value.members.every(isManifest);
  if (value.kind === "expression") return value.operation.operands.every(isManifest);
  return ["scalar", "zero", "undef", "poison", "bytes"].includes(value.kind);
}

/** A scalar constant, or the operand that a select is sure to choose. Only for an instruction that does nothing else. */
export function knownResult(instruction: Instruction): Value | undefined {
  const { operands } = instruction;
  if (instruction.opcode === "phi") return common(operands.filter((operand) => operand !== instruction.result));
  if (instruction.opcode === "call") return ofIntrinsic(instruction);
  if (!("indices" in instruction) || !operands.some(({ kind }) => kind === "scalar")) return undefined;
  return fold(instruction) ?? despiteUnknowns(instruction);
}

/** The constant that all these are. */
function common(values: readonly (Value | undefined)[]): Value | undefined {
  const [first] = values;
  if (first?.kind !== "scalar") return undefined;
  return values.every((each) => each?.kind === "scalar" && each.value === first.value) ? first : undefined;
}

function despiteUnknowns(operation: Computation): Value | undefined {
  const { opcode, operands, indices } = operation;
  if (opcode === "select") return common(operands.slice(1));
  if (opcode !== "icmp") return operands.find((each) => each.kind === "scalar" && each.value === ABSORBING[opcode]);
  if (isEquality(indices[0])) return undefined;
  // An ordering that holds, or fails, at both ends of the unknown's range does so between them.
  const type = operands[0].type as IntegerType;
  const least = isSignedCondition(indices[0]) ? 1n << BigInt(type.bits - 1) : 0n;
  const outcomeAt = (bound: bigint): Value | undefined =>
    fold(redraft(operation, operands.map((each) => each.kind === "scalar" ? each : scalar(type, bound))));
  return common([outcomeAt(least), outcomeAt(least - 1n)]);
}

function ofIntrinsic(call: Call): Value | undefined {
  const callee = calleeOf(call);
  const [, left, right] = call.operands;
  if (!callee?.isIntrinsic || left?.kind !== "scalar" || left.type !== call.type) return undefined;
  const name = callee.name.split(".")[1];
  if (name === "expect") return left;
  const op = EXTREMES.find((each) => Op[each] === name);
  if (op === undefined || right?.kind !== "scalar" || call.type.kind !== "integer") return undefined;
  const type = integer(call.type.bits);
  return scalar(call.type, evaluateScalar(op, type, type, 0, [left.value, right.value])!);
}
