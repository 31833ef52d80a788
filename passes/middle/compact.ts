/**
 * Numbers a body's locals afresh. Passes keep tables by local, and most of what a front end writes is soon gone.
 *
 * @module
 */

import { type Draft, redraft } from "../../core/ir/drafts.ts";
import type { Body, Instruction } from "../../core/ir/instruction.ts";
import type { Local, Value } from "../../core/ir/value.ts";
import { listOf } from "../../core/support/tables.ts";
import type { Provenance } from "../debug/optimizer/provenance.ts";
import type { Parsed } from "../inspectors.ts";
import type { Context } from "./context.ts";

/** Tables so short cost less than copying the body. */
const FEW_LOCALS = 64;

/** The names that the editor and this pass give to blocks. */
const MADE_UP = /^b[._]\d+$/;

/** Gives a name to every local: one of `olds` has that of the local that it stands for. */
function namesFor(olds: Int32Array, nameOf: Body["localName"]): Body["localName"] {
  return ({ kind, type, index }) =>
    index < olds.length ? nameOf({ kind, type, index: olds[index] }) : `t${olds.length}.${index}`;
}

export function compactLocals(parsed: Parsed, { lowering }: Context): Parsed {
  const { body, flow } = parsed;
  if (body.localCount < FEW_LOCALS) return parsed;
  const olds = body.parameters.slice();
  for (const { instructions } of body.blocks) {
    for (let i = 0; i < instructions.length; i++) if (instructions[i].result) olds.push(instructions[i].result!);
  }
  if (2 * olds.length > body.localCount) return parsed;

  const news = listOf<Local | undefined>(body.localCount);
  for (let index = 0; index < olds.length; index++) {
    news[olds[index].index] = { kind: "local", type: olds[index].type, index };
  }
  const renumbered = (value: Value): Value => value.kind === "local" ? news[value.index]! : value;
  function copy(instruction: Instruction): Instruction {
    const operands = listOf<Value>(instruction.operands.length);
    for (let i = 0; i < operands.length; i++) operands[i] = renumbered(instruction.operands[i]);
    const draft: Draft<Instruction> = redraft(instruction, operands);
    draft.result &&= news[draft.result.index];
    return draft as Instruction;
  }

  const addressed = lowering.module.addressedBlocks.get(lowering.function);
  const blocks = body.blocks.map(({ name, instructions }, block) => ({
    name: MADE_UP.test(name) && !addressed?.has(name) ? `b_${block}` : name,
    instructions: instructions.map(copy),
  }));
  const provenance = body.debug as Provenance | undefined;
  const debug = provenance &&
    { ...provenance, values: provenance.values.map((values) => values.map((value) => value && renumbered(value))) };
  const parameters = body.parameters.map((parameter) => news[parameter.index]!);
  const localName = namesFor(Int32Array.from(olds, ({ index }) => index), body.localName);
  return { body: { parameters, blocks, localCount: olds.length, localName, debug }, flow };
}
