/**
 * Reads the instructions of funclets. Each starts with a token, whose type is implied.
 *
 * @module
 */

import { draftInstruction } from "../drafts.ts";
import type { CatchSwitch, FuncletPad, Terminator } from "../instruction.ts";
import { TOKEN, VOID } from "../type.ts";
import type { BodyReader } from "./body_reader.ts";

/** No block stands for the caller. */
function takeUnwindTarget(reader: BodyReader): number[] {
  return reader.left > 0 ? [reader.takeBlock()] : [];
}

export function readCatchSwitch(reader: BodyReader): CatchSwitch {
  const draft = draftInstruction<CatchSwitch>("catchswitch", TOKEN, [reader.takeOperandOf(TOKEN)], reader.position);
  const handlers: number[] = [];
  for (let left = reader.take(); left > 0; left--) handlers.push(reader.takeBlock());
  draft.blocks = handlers;
  draft.targets = [...handlers, ...takeUnwindTarget(reader)];
  return draft;
}

export function readFuncletPad(reader: BodyReader, opcode: FuncletPad["opcode"]): FuncletPad {
  const operands = [reader.takeOperandOf(TOKEN)];
  for (let left = reader.take(); left > 0; left--) operands.push(reader.takeOperand());
  return draftInstruction<FuncletPad>(opcode, TOKEN, operands, reader.position);
}

export function readFuncletReturn(reader: BodyReader, opcode: "catchret" | "cleanupret"): Terminator {
  const draft = draftInstruction<Terminator>(opcode, VOID, [reader.takeOperandOf(TOKEN)], reader.position);
  draft.targets = opcode === "catchret" ? [reader.takeBlock()] : takeUnwindTarget(reader);
  return draft;
}
