/**
 * The start of a function: its parameters, and its stack protector. The DAG's first phase and the fast path share it.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { storeBytes } from "../../../core/dag/value_type.ts";
import type { Body } from "../../../core/ir/instruction.ts";
import type { ParameterAttributes } from "../../../core/ir/module.ts";
import { asksForHardening } from "../../../core/target/hardening.ts";
import { type FunctionEntry, infersSpaces, isNaked, type Lowering, optimizes } from "../../../core/target/target.ts";
import { HARDENER, INLINE_ASSEMBLY } from "../../parts.ts";
import { passedType } from "./calls.ts";
import { checkDemands } from "./demands.ts";
import { defineKernelParameter } from "./pointers.ts";
import { placeGuard } from "./stack_protector.ts";
import { Values } from "./values.ts";

/** Requires: the entry block is `b`'s current one, and is empty. */
export function buildEntry(b: DagBuilder, body: Body, lowering: Lowering, Kind: typeof Values = Values): Values {
  b.position = lowering.function.position;
  if (lowering.target.legality.hasUnsignedOffsets) b.offsetFlags = Flag.nuw;
  checkDemands(lowering);
  if (isNaked(lowering)) return INLINE_ASSEMBLY.get().enterNaked(b, body, lowering);
  const plain = receiveArguments(b, body, lowering);
  const entry = asksForHardening(lowering) ? HARDENER.get().addHooks(b, plain, lowering) : plain;
  const values = new Kind(b, lowering, entry, body);
  defineParameters(values, body);
  if (!optimizes(lowering) && lowering.target.format !== undefined) keepAddresses(values, body);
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

/**
 * Whether a variable may live where the parameter points: a result, or an argument that rustc passes by reference.
 * C's pointers have no `align`, and C++'s references are `nonnull`; clang copies both to an `alloca`.
 */
function mayAddressVariable({ align, byval, keywords }: ParameterAttributes): boolean {
  return align > 0 && byval === undefined && !keywords.has("nonnull") || keywords.has("sret");
}

/** A debugger needs such an address after its last use. It is kept without debug information too, for the same code. */
function keepAddresses(values: Values, { parameters }: Body): void {
  const { b, lowering: { function: { signature }, pointer, layout } } = values;
  for (let i = 0; i < parameters.length; i++) {
    if (!mayAddressVariable(signature.parameters[i]) || parameters[i].type.kind !== "pointer") continue;
    const address = values.entry.parameters[i][0];
    if (address.type !== pointer) continue;
    const size = storeBytes(pointer);
    const align = layout.alignOfValue(pointer);
    const home = b.newSlot(pointer, { kind: "local", size, align, offset: 0 });
    b.store(address, home, plainAccess(align));
    (values.homes ??= new Map()).set(parameters[i].index, home.attribute);
  }
}
