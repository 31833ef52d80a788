/**
 * The start of a function: its parameters, and its stack protector. The DAG's first phase and the fast path share it.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Flag } from "../../../core/dag/flags.ts";
import type { Body } from "../../../core/ir/instruction.ts";
import { asksForHardening } from "../../../core/target/hardening.ts";
import { type FunctionEntry, infersSpaces, isNaked, type Lowering } from "../../../core/target/target.ts";
import { HARDENER, INLINE_ASSEMBLY } from "../../parts.ts";
import { passedType } from "./calls.ts";
import { checkDemands } from "./demands.ts";
import { defineKernelParameter } from "./pointers.ts";
import { placeGuard } from "./stack_protector.ts";
import { Values } from "./values.ts";

/** Requires: the entry block is `b`'s current one, and is empty. */
export function buildEntry(b: DagBuilder, body: Body, lowering: Lowering): Values {
  b.position = lowering.function.position;
  if (lowering.target.legality.hasUnsignedOffsets) b.offsetFlags = Flag.nuw;
  checkDemands(lowering);
  if (isNaked(lowering)) return INLINE_ASSEMBLY.get().enterNaked(b, body, lowering);
  const plain = receiveArguments(b, body, lowering);
  const entry = asksForHardening(lowering) ? HARDENER.get().addHooks(b, plain, lowering) : plain;
  const values = new Values(b, lowering, entry, body);
  defineParameters(values, body);
  values.guard = placeGuard(b, body, lowering);
  return values;
}

function hasMustTail({ blocks }: Body): boolean {
  return blocks.some(({ instructions }) =>
    instructions.some((each) => each.opcode === "call" && each.tail === "musttail")
  );
}

function receiveArguments(b: DagBuilder, body: Body, lowering: Lowering): FunctionEntry {
  const { type, parameters, result } = lowering.function.signature;
  const passed = type.parameters.map((parameter, i) => passedType(parameter, parameters[i], lowering));
  const forwardsVarargs = type.variadic && hasMustTail(body);
  return lowering.target.abi.lowerEntry(
    b,
    passed,
    passedType(type.result, result, lowering),
    lowering,
    forwardsVarargs,
  );
}

function defineParameters(values: Values, { parameters }: Body): void {
  const { lowering, entry } = values;
  const { function: owner, target, module } = lowering;
  values.marksPointers = infersSpaces(lowering);
  const isKernel = values.marksPointers && target.addressSpaces!.isKernel(owner, module);
  parameters.forEach((parameter, i) => {
    if (isKernel) defineKernelParameter(values, parameter, entry.parameters[i], owner.signature.parameters[i]);
    else values.define(parameter, entry.parameters[i]);
  });
}
