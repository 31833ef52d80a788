/**
 * Reads the instructions of funclets. Each reader starts after the opcode.
 *
 * @module
 */

import type { Position } from "../../support/refusal.ts";
import { draftInstruction } from "../drafts.ts";
import type { CatchSwitch, FuncletPad, Terminator } from "../instruction.ts";
import { TOKEN } from "../type.ts";
import type { Value } from "../value.ts";
import { readTarget, readTargetList, terminator } from "./control.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";
import { readTypedValue, readValue } from "./values.ts";

function readToken(reader: Reader, preposition: "within" | "from"): Value {
  reader.expectWord(preposition);
  return readValue(reader, TOKEN);
}

/** No label stands for the caller. */
function readUnwindTarget(reader: Reader): number[] {
  reader.expectWord("unwind");
  if (!reader.acceptWord("to")) return [readTarget(reader)];
  reader.expectWord("caller");
  return [];
}

export function readCatchSwitch(reader: Reader, position: Position): CatchSwitch {
  const draft = draftInstruction<CatchSwitch>("catchswitch", TOKEN, [readToken(reader, "within")], position);
  const handlers = readTargetList(reader);
  draft.targets = reader.scope!.resolveLater([...handlers, ...readUnwindTarget(reader)]);
  draft.blocks = reader.scope!.resolveLater(handlers);
  return draft;
}

export function readFuncletPad(reader: Reader, position: Position, opcode: FuncletPad["opcode"]): FuncletPad {
  const operands = [readToken(reader, "within")];
  reader.expect(Token.openBracket);
  if (!reader.is(Token.closeBracket)) {
    do operands.push(readTypedValue(reader)); while (reader.accept(Token.comma));
  }
  reader.expect(Token.closeBracket);
  return draftInstruction<FuncletPad>(opcode, TOKEN, operands, position);
}

export function readCatchReturn(reader: Reader, position: Position): Terminator {
  const pad = readToken(reader, "from");
  reader.expectWord("to");
  return terminator(reader, "catchret", position, [pad], [readTarget(reader)]);
}

export function readCleanupReturn(reader: Reader, position: Position): Terminator {
  return terminator(reader, "cleanupret", position, [readToken(reader, "from")], readUnwindTarget(reader));
}
