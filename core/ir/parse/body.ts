/**
 * Reads a function's body.
 *
 * @module
 */

import { NO_POSITION, type Position, refuse } from "../../support/refusal.ts";
import { listOf } from "../../support/tables.ts";
import { type Draft, draftInstruction } from "../drafts.ts";
import {
  type BasicBlock,
  type Body,
  type Call,
  endsBlock,
  type Instruction,
  type Terminator,
  type VaArg,
} from "../instruction.ts";
import { likelyCalleeIn, loopHintsIn } from "../metadata.ts";
import {
  EVEN_WEIGHTS,
  isIndirectCall,
  markInvariant,
  markPromise,
  setLikelyCallee,
  setTypeTag,
  setWeights,
  weighSelect,
} from "../results.ts";
import { type Type, VOID } from "../type.ts";
import type { Local } from "../value.ts";
import { readCall } from "./calls.ts";
import {
  readBranch,
  readIndirectBranch,
  readLandingPad,
  readPhi,
  readReturn,
  readSwitch,
  terminator,
} from "./control.ts";
import { readCatchReturn, readCatchSwitch, readCleanupReturn, readFuncletPad } from "./funclets.ts";
import { readAlloca, readAtomicUpdate, readCompareExchange, readFence, readLoad, readStore } from "./memory.ts";
import { readAttachmentKind, readBranchWeights, readTuple, skipMetadata } from "./metadata.ts";
import type { Name } from "./names.ts";
import { readOperation } from "./operations.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";
import { Scope } from "./scope.ts";
import { readValueType } from "./types.ts";
import { readTypedValue } from "./values.ts";

/** What a function's header leaves for the day its body is read. */
export interface BodyPlan {
  readonly index: number;
  readonly position: Position;
  readonly parameterTypes: readonly Type[];
  readonly parameterNames: readonly (Name | undefined)[];
  readonly openingBrace: Position;
}

/** Starts after the first word. */
type InstructionReader = (reader: Reader, position: Position) => Instruction | undefined;

/** Every instruction but the computations. */
const READERS = new Map<string, InstructionReader>([
  ["alloca", readAlloca],
  ["load", readLoad],
  ["store", readStore],
  ["cmpxchg", readCompareExchange],
  ["atomicrmw", readAtomicUpdate],
  ["fence", readFence],
  ["phi", readPhi],
  ["landingpad", readLandingPad],
  ["va_arg", readVaArg],
  ["call", (reader, position) => readCall(reader, position, "call", "none")],
  ["invoke", (reader, position) => readCall(reader, position, "invoke", "none")],
  ["callbr", (reader, position) => readCall(reader, position, "callbr", "none")],
  ["ret", readReturn],
  ["br", readBranch],
  ["switch", readSwitch],
  ["indirectbr", readIndirectBranch],
  ["resume", (reader, position) => terminator(reader, "resume", position, [readTypedValue(reader)], [])],
  ["unreachable", (reader, position) => terminator(reader, "unreachable", position, [], [])],
  ...(["tail", "musttail", "notail"] as const).map((tail): [string, InstructionReader] => [
    tail,
    (reader, position) => {
      reader.expectWord("call");
      return readCall(reader, position, "call", tail);
    },
  ]),
  ["catchswitch", readCatchSwitch],
  ["catchpad", (reader, position) => readFuncletPad(reader, position, "catchpad")],
  ["cleanuppad", (reader, position) => readFuncletPad(reader, position, "cleanuppad")],
  ["catchret", readCatchReturn],
  ["cleanupret", readCleanupReturn],
]);

export function readBody(reader: Reader, plan: BodyPlan): Body {
  const scope = new Scope(reader.input);
  reader.scope = scope;
  // An earlier body may have been refused in the middle of a constant.
  reader.depth = 0;
  try {
    const { parameterNames, parameterTypes, position } = plan;
    const notes = reader.notes = reader.notesFor?.(plan.index, position);
    const parameters = listOf<Local>(parameterTypes.length);
    for (let i = 0; i < parameters.length; i++) {
      parameters[i] = scope.define(parameterNames[i], parameterTypes[i], position);
    }
    const blocks: BasicBlock[] = [];
    reader.seek(plan.openingBrace + 1);
    do blocks.push(readBlock(reader, scope, blocks.length)); while (
      !reader.is(Token.closeBrace) && reader.word !== "uselistorder"
    );
    scope.close();
    const names = scope.localNames;
    return {
      parameters,
      blocks,
      localCount: names.length,
      localName: (local) => names[local.index].text,
      debug: notes?.finish(),
    };
  } finally {
    scope.forget();
    reader.notes = undefined;
  }
}

function readBlock(reader: Reader, scope: Scope, index: number): BasicBlock {
  const name = scope.defineLabel(reader.is(Token.label) ? reader.name : undefined, index, reader.start).text;
  const instructions: Instruction[] = [];
  const { notes } = reader;
  reader.accept(Token.label);
  for (;;) {
    while (reader.token === Token.debugRecord) readDebugRecord(reader);
    const position = reader.start;
    const resultName = reader.acceptResultName();
    if (resultName === undefined && (reader.token === Token.label || reader.token === Token.closeBrace)) {
      reader.fail(`The block "%${name}" does not end with a terminator, such as br or ret`);
    }
    const read = READERS.get(reader.word);
    if (read !== undefined) reader.next();
    const instruction: Draft<Instruction> | undefined = read === undefined
      ? readOperation(reader, position, false)
      : read(reader, position);
    const hasAttachments = reader.token === Token.comma || reader.token === Token.metadataName;
    const profile = hasAttachments ? readAttachments(reader, instruction) : NO_POSITION;
    const type = instruction?.type ?? VOID;
    if (type !== VOID) instruction!.result = scope.define(resultName, type, position);
    else if (resultName !== undefined) {
      refuse(`"%${resultName.text}" names an instruction without a result`, position);
    }
    if (instruction === undefined) continue;
    instructions.push(instruction);
    notes?.precede(position);
    if (profile !== NO_POSITION) weigh(reader, instruction, profile);
    if (read === undefined || !endsBlock(instruction)) continue;
    return { name, instructions };
  }
}

function readDebugRecord(reader: Reader): void {
  if (reader.notes !== undefined) return reader.notes.readRecord();
  reader.next();
  reader.skipGroup();
}

/** Gives the `!prof` node. The comma before the first attachment may have been read already. */
function readAttachments(reader: Reader, instruction: Draft<Instruction> | undefined): Position {
  let profile = NO_POSITION;
  while (reader.token === Token.metadataName || reader.accept(Token.comma)) {
    const kind = readAttachmentKind(reader);
    const { notes } = reader;
    if (notes && kind === "dbg") notes.readLocation(instruction?.position ?? NO_POSITION);
    else if (notes && kind === "DIAssignID" && instruction) notes.readAssignment(instruction.position);
    else {
      const node = skipMetadata(reader);
      if (kind === "prof") profile = node;
      else if (kind === "invariant.load" && instruction) markInvariant(instruction);
      else if (kind === "unpredictable" && instruction) weighSelect(instruction, EVEN_WEIGHTS);
      else if (reader.tagAt !== undefined && (kind === "nonnull" || kind === "noundef") && instruction) {
        markPromise(instruction, kind);
      } else if (reader.tagAt !== undefined && kind.startsWith("tbaa") && instruction) tag(reader, instruction, node);
      else if (reader.tagAt !== undefined && kind === "llvm.loop" && instruction?.opcode === "br") {
        hint(reader, instruction, node);
      }
    }
  }
  return profile;
}

function tag(reader: Reader, instruction: Draft<Instruction>, node: Position): void {
  const resume = reader.start;
  setTypeTag(instruction, reader.tagAt!(node));
  if (reader.start !== resume) reader.seek(resume);
}

function hint(reader: Reader, branch: Draft<Terminator>, node: Position): void {
  const resume = reader.start;
  branch.tag = loopHintsIn(node, (at) => readTuple(reader, at));
  reader.seek(resume);
}

function weigh(reader: Reader, instruction: Draft<Instruction>, profile: Position): void {
  const resume = reader.start;
  if (isIndirectCall(instruction)) setLikelyCallee(instruction, likelyCalleeIn(readTuple(reader, profile)));
  else if (instruction.opcode === "select") weighSelect(instruction, readBranchWeights(reader, profile));
  else if (endsBlock(instruction)) setWeights(instruction as Terminator | Call, readBranchWeights(reader, profile));
  reader.seek(resume);
}

function readVaArg(reader: Reader, position: Position): VaArg {
  const list = readTypedValue(reader);
  reader.expect(Token.comma);
  return draftInstruction<VaArg>("va_arg", readValueType(reader), [list], position);
}
