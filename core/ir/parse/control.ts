/**
 * Reads the instructions that name blocks, and landing pads. Each reader starts after the opcode.
 *
 * @module
 */

import type { Position } from "../../support/refusal.ts";
import { draftInstruction } from "../drafts.ts";
import type { LandingPad, Phi, Terminator } from "../instruction.ts";
import { VOID } from "../type.ts";
import type { Value } from "../value.ts";
import { readFastMathFlags } from "./operations.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";
import { readValueType } from "./types.ts";
import { readTypedConstant, readTypedValue, readValue } from "./values.ts";

function readLabel(reader: Reader): number {
  const start = reader.start;
  return reader.scope!.useLabel(reader.takeName(Token.local, "a label"), start);
}

/** Reads `label %name`, and gives its provisional number. */
export function readTarget(reader: Reader): number {
  reader.expectWord("label");
  return readLabel(reader);
}

export function terminator(
  reader: Reader,
  opcode: Terminator["opcode"],
  position: Position,
  operands: readonly Value[],
  labels: number[],
): Terminator {
  const draft = draftInstruction<Terminator>(opcode, VOID, operands, position);
  draft.targets = reader.scope!.resolveLater(labels);
  return draft;
}

export function readReturn(reader: Reader, position: Position): Terminator {
  // A typed pointer to a function can start with `void` too.
  const isVoid = reader.word === "void" && !reader.isFollowedBy(Token.openParen);
  if (isVoid) reader.next();
  return terminator(reader, "ret", position, isVoid ? [] : [readTypedValue(reader)], []);
}

export function readBranch(reader: Reader, position: Position): Terminator {
  if (reader.word === "label") return terminator(reader, "br", position, [], [readTarget(reader)]);
  const condition = readTypedValue(reader);
  reader.expect(Token.comma);
  const taken = readTarget(reader);
  reader.expect(Token.comma);
  return terminator(reader, "br", position, [condition], [taken, readTarget(reader)]);
}

export function readSwitch(reader: Reader, position: Position): Terminator {
  const operands = [readTypedValue(reader)];
  reader.expect(Token.comma);
  const labels = [readTarget(reader)];
  reader.expect(Token.openBracket);
  while (!reader.accept(Token.closeBracket)) {
    operands.push(readTypedConstant(reader));
    reader.expect(Token.comma);
    labels.push(readTarget(reader));
  }
  return terminator(reader, "switch", position, operands, labels);
}

/** Reads `[label %a, label %b]`. */
export function readTargetList(reader: Reader): number[] {
  const labels: number[] = [];
  reader.expect(Token.openBracket);
  if (!reader.is(Token.closeBracket)) {
    do labels.push(readTarget(reader)); while (reader.accept(Token.comma));
  }
  reader.expect(Token.closeBracket);
  return labels;
}

export function readIndirectBranch(reader: Reader, position: Position): Terminator {
  const address = readTypedValue(reader);
  reader.expect(Token.comma);
  return terminator(reader, "indirectbr", position, [address], readTargetList(reader));
}

export function readPhi(reader: Reader, position: Position): Phi {
  readFastMathFlags(reader);
  const type = readValueType(reader);
  const operands: Value[] = [];
  const labels: number[] = [];
  // A block without predecessors can have a phi without operands.
  if (reader.is(Token.openBracket)) {
    do {
      reader.expect(Token.openBracket);
      operands.push(readValue(reader, type));
      reader.expect(Token.comma);
      labels.push(readLabel(reader));
      reader.expect(Token.closeBracket);
    } while (reader.acceptOperandComma());
  }
  const phi = draftInstruction<Phi>("phi", type, operands, position);
  phi.blocks = reader.scope!.resolveLater(labels);
  return phi;
}

export function readLandingPad(reader: Reader, position: Position): LandingPad {
  const type = readValueType(reader);
  const cleanup = reader.acceptWord("cleanup");
  const operands: Value[] = [];
  const clauses: ("catch" | "filter")[] = [];
  for (let word = reader.word; word === "catch" || word === "filter"; word = reader.word) {
    clauses.push(word);
    reader.next();
    operands.push(readTypedConstant(reader));
  }
  const pad = draftInstruction<LandingPad>("landingpad", type, operands, position);
  pad.cleanup = cleanup;
  pad.clauses = clauses;
  return pad;
}
