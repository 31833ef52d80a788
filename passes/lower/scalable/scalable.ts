/**
 * Builds the DAG for a function with scalable vectors, by way of the target's `ScalableVectors`. Instructions that have
 * nothing to do with them are built as in any function.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { redraft } from "../../../core/ir/drafts.ts";
import type { Body, Call, Instruction } from "../../../core/ir/instruction.ts";
import { printType } from "../../../core/ir/print/type.ts";
import { involvesScalable } from "../../../core/ir/rare_types.ts";
import { holdsScalable, type Type } from "../../../core/ir/type.ts";
import type { Operation } from "../../../core/ir/value.ts";
import { attempt, NO_POSITION, type Position, refuse } from "../../../core/support/refusal.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { calleeOf } from "../build/calls.ts";
import { buildInstruction } from "../build/instruction.ts";
import type { Terminators } from "../build/terminators.ts";
import type { Values } from "../build/values.ts";
import { buildAlloca, buildLoad, buildStore } from "./accesses.ts";
import { Builder } from "./builder.ts";
import { buildIdiom } from "./idioms.ts";
import { buildIntrinsic } from "./intrinsics.ts";
import { buildOperation } from "./operations.ts";
import { partTypes } from "./parts.ts";
import { ScalableValues, stemOf } from "./values.ts";

export { passingByAddress } from "./calls.ts";
export { partTypes, ScalableValues };

function withScalables(lowering: Lowering, what: string, position: Position): Lowering {
  const target = lowering.target.withScalables?.(lowering) ??
    refuse(`Cannot compile ${what}: this ${lowering.target.name} processor has no scalable vectors`, position);
  return { ...lowering, target };
}

/** Requires: the body or the signature has scalable vectors. */
export function loweringWithScalables(lowering: Lowering, body: Body): Lowering {
  const { signature, position } = lowering.function;
  const first = body.blocks.flatMap(({ instructions }) => instructions).find(involvesScalable);
  const own = withScalables(lowering, "a scalable vector", holdsScalable(signature.type) ? position : first!.position);
  for (const { type } of body.parameters) checkPassed(type, own, position);
  return own;
}

/** For a function that has no scalable vectors otherwise. */
export function buildVscale(b: DagBuilder, lowering: Lowering): Node {
  return new Builder(b, withScalables(lowering, "llvm.vscale", b.position)).scaled(1);
}

/** How many of `count` lanes to do in one round, with vectors of `vscale` times so many. */
export function buildVectorLength(b: DagBuilder, count: Node, leastLanes: number, lowering: Lowering): Node {
  const s = new Builder(b, withScalables(lowering, "llvm.experimental.get.vector.length", b.position));
  return s.attempt("vectorLength", count.type, [count], leastLanes) ?? b.binary(Op.umin, count, s.scaled(leastLanes));
}

/** Other compilers pad a vector whose lanes are no power of two, where we cut it. */
function checkPassed(type: Type, lowering: Lowering, position: Position): void {
  if (lowering.target.scalable!.padsArguments) return;
  if (type.kind === "struct") type.fields.forEach((field) => checkPassed(field, lowering, position));
  else if (type.kind === "array") checkPassed(type.element, lowering, position);
  else if (type.kind === "scalable" && (type.length & type.length - 1) !== 0) {
    refuse(`Cannot pass ${printType(type)}: its lanes are not a power of two`, position);
  }
}

/** The call, by the convention that its scalable vectors ask for. */
function withOwnConvention(call: Call, lowering: Lowering): Call {
  const { operands, signature, position } = call;
  if (operands[0].kind === "asm") return call;
  if (operands.slice(1 + signature.type.parameters.length).some(({ type }) => holdsScalable(type))) {
    refuse("Cannot pass a scalable vector as a variadic argument", position);
  }
  for (const { type } of [call, ...operands]) checkPassed(type, lowering, position);
  const amended = redraft(call, operands);
  amended.signature = { ...signature, convention: `${signature.convention} scalable` };
  return amended;
}

/** A multiple of `vscale` is often one instruction. */
function buildMultiple(values: ScalableValues, instruction: Instruction): readonly Node[] | undefined {
  const { s, b } = values;
  const { opcode, operands: [left, right] } = instruction;
  if (instruction.type.kind !== "integer") return undefined;
  if (stemOf(instruction) === "vscale" && instruction.operands.length === 1) {
    return [b.resize(s.scaled(1), values.typeOf(instruction))];
  }
  if (opcode !== "mul" && opcode !== "shl" || left.kind !== "local" || right.kind !== "scalar") return undefined;
  const node = values.node(left);
  const whole = node.op === Op.trunc ? node.operands[0] : node;
  const factor = (s.factorOf(whole) ?? NaN) * (opcode === "shl" ? 2 ** Number(right.value) : Number(right.value));
  return Number.isSafeInteger(factor) ? [b.resize(s.scaled(factor), node.type)] : undefined;
}

/** The result's nodes, or `undefined` to build the instruction in the usual way. */
function buildOwn(values: ScalableValues, instruction: Instruction, block: number): readonly Node[] | undefined {
  if (!involvesScalable(instruction)) return buildMultiple(values, instruction);
  const { opcode, operands, position } = instruction;
  const idiom = buildIdiom(values, instruction);
  if (idiom) return idiom;
  switch (opcode) {
    case "alloca":
      return [buildAlloca(values, instruction, block === 0)];
    case "load":
      return buildLoad(values, instruction, operands[0], instruction.access);
    case "store":
      return buildStore(values, operands[0], operands[1], instruction.access);
    case "call":
    case "invoke":
      return calleeOf(instruction)?.isIntrinsic ? buildIntrinsic(values, instruction) : undefined;
    case "ret":
      checkPassed(operands[0].type, values.lowering, position);
      return undefined;
    case "va_arg":
    case "callbr":
    case "landingpad":
    case "resume":
      return refuse(`Cannot compile ${opcode} with a scalable vector: not supported`, position);
    default:
      return buildOperation(values, instruction as Operation);
  }
}

function buildEither(
  values: Values,
  terminators: Terminators,
  instruction: Instruction,
  block: number,
  isTail: boolean,
): boolean {
  values.b.position = instruction.position;
  const built = buildOwn(values as ScalableValues, instruction, block);
  if (built === undefined) {
    const isCall = (instruction.opcode === "call" || instruction.opcode === "invoke") && involvesScalable(instruction);
    return buildInstruction(
      values,
      terminators,
      isCall ? withOwnConvention(instruction, values.lowering) : instruction,
      block,
      isTail,
    );
  }
  if (instruction.result) values.define(instruction.result, built, instruction);
  return true;
}

/** Stands for `buildInstruction`. Requires: the values are `ScalableValues`. */
export const buildAnyInstruction: typeof buildInstruction = (values, terminators, instruction, block, isTail) => {
  const outcome = attempt(() => buildEither(values, terminators, instruction, block, isTail));
  if (outcome._tag === "Right") return outcome.right;
  // Layouts and conventions refuse without knowing for which instruction.
  const { message, position, notes } = outcome.left;
  refuse(message, position === NO_POSITION ? instruction.position : position, notes);
};
