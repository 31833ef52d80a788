/**
 * The start of a naked function. Its assembly finds the arguments where the caller left them, so nothing is received
 * unless the IR itself uses a parameter, as LLVM 14 allows.
 *
 * @module
 */

import type { DagBuilder } from "../../../../core/dag/builder.ts";
import { type Body, terminatorOf } from "../../../../core/ir/instruction.ts";
import { NO_ATTRIBUTES } from "../../../../core/ir/module.ts";
import { VOID } from "../../../../core/ir/type.ts";
import type { Value } from "../../../../core/ir/value.ts";
import { refuse } from "../../../../core/support/refusal.ts";
import type { Lowering } from "../../../../core/target/target.ts";
import { passedType } from "../calls.ts";
import { isUndefined, Values } from "../values.ts";

export function enterNaked(b: DagBuilder, body: Body, lowering: Lowering): Values {
  const { target, function: { signature } } = lowering;
  if (!target.machine) refuse(`Cannot compile a naked function for ${target.name}`, b.position);
  const used = usesParameters(body) ? signature.type.parameters : [];
  const parameters = used.map((type, i) => passedType(type, signature.parameters[i], lowering));
  // Returning an undefined value must leave the one that the assembly has made.
  const hasResult = body.blocks.map(terminatorOf)
    .some(({ opcode, operands }) => opcode === "ret" && !operands.every(isUndefined));
  const result = hasResult
    ? passedType(signature.type.result, signature.result, lowering)
    : passedType(VOID, NO_ATTRIBUTES, lowering);

  const entry = target.abi.lowerEntry(b, parameters, result, withoutVarargs(lowering));
  const values = new Values(b, lowering, {
    ...entry,
    lowerReturn: (members) => entry.lowerReturn(hasResult ? members : []),
  }, body);
  used.forEach((_, i) => values.define(body.parameters[i], entry.parameters[i]));
  return values;
}

function usesParameters({ parameters, blocks }: Body): boolean {
  const own = new Set<Value>(parameters);
  return blocks.some(({ instructions }) => instructions.some(({ operands }) => operands.some((each) => own.has(each))));
}

/** There is no frame to save unnamed arguments in. */
function withoutVarargs(lowering: Lowering): Lowering {
  const { function: owner } = lowering;
  const { signature } = owner;
  if (!signature.type.variadic) return lowering;
  const type = { ...signature.type, variadic: false };
  return { ...lowering, function: { ...owner, signature: { ...signature, type } } };
}
