/**
 * Reads an instruction by its record's code. The computations and the branches are here.
 *
 * @module
 */

import { type Draft, draftInstruction } from "../drafts.ts";
import type { Computation, Instruction, LandingPad, Phi, Terminator, VaArg } from "../instruction.ts";
import { checkedMemberType, elementOf, elementPointerType, takeShuffleMask } from "../results.ts";
import { integerType, leastType, scalarOf, VOID } from "../type.ts";
import type { Value } from "../value.ts";
import { damaged } from "./bitstream.ts";
import type { BodyReader } from "./body_reader.ts";
import { readAssemblyBranch, readCall, readInvoke } from "./calls.ts";
import { unsupported } from "./fields.ts";
import { readCatchSwitch, readFuncletPad, readFuncletReturn } from "./funclets.ts";
import { readAlloca, readAtomicUpdate, readCompareExchange, readFence, readLoad, readStore } from "./memory.ts";
import { binaryOpcode, castOpcode, comparison, computation } from "./opcodes.ts";

/** Gives nothing for a call that is only an annotation. */
type InstructionReader = (reader: BodyReader) => Draft<Instruction> | undefined;

const READERS: Readonly<Record<number, InstructionReader | undefined>> = {
  2: readBinary,
  3: readCast,
  6: readExtractElement,
  7: readInsertElement,
  8: readShuffle,
  10: (reader) => terminator(reader, "ret", reader.left > 0 ? [reader.takeOperand()] : [], []),
  11: readBranch,
  12: readSwitch,
  13: readInvoke,
  15: (reader) => terminator(reader, "unreachable", [], []),
  16: readPhi,
  19: readAlloca,
  20: (reader) => readLoad(reader, false),
  23: readVaArg,
  26: (reader) => readMemberAccess(reader, "extractvalue", [reader.takeOperand()]),
  27: (reader) => readMemberAccess(reader, "insertvalue", [reader.takeOperand(), reader.takeOperand()]),
  28: (reader) => comparison(takePair(reader), reader.take(), reader.takeOrZero(), reader.position),
  29: readSelect,
  31: readIndirectBranch,
  34: readCall,
  36: readFence,
  39: (reader) => terminator(reader, "resume", [reader.takeOperand()], []),
  41: (reader) => readLoad(reader, true),
  43: readElementPointer,
  44: (reader) => readStore(reader, false),
  45: (reader) => readStore(reader, true),
  46: readCompareExchange,
  47: readLandingPad,
  48: (reader) => readFuncletReturn(reader, "cleanupret"),
  49: (reader) => readFuncletReturn(reader, "catchret"),
  50: (reader) => readFuncletPad(reader, "catchpad"),
  51: (reader) => readFuncletPad(reader, "cleanuppad"),
  52: readCatchSwitch,
  56: readNegation,
  57: readAssemblyBranch,
  58: readFreeze,
  59: readAtomicUpdate,
};

export function readInstruction(reader: BodyReader, code: number): Draft<Instruction> | undefined {
  const read = READERS[code] ?? unsupported(`the instruction with the code ${code}`);
  return read(reader);
}

/** Two operands of one type. */
function takePair(reader: BodyReader): Value[] {
  const left = reader.takeOperand();
  return [left, reader.takeOperandOf(left.type)];
}

function readBinary(reader: BodyReader): Computation {
  const operands = takePair(reader);
  const { type } = operands[0];
  return computation(binaryOpcode(reader.take(), type), type, operands, reader.takeOrZero(), reader.position);
}

function readNegation(reader: BodyReader): Computation {
  const operand = reader.takeOperand();
  if (reader.take() !== 0) damaged("there is no such unary operation");
  return computation("fneg", operand.type, [operand], reader.takeOrZero(), reader.position);
}

function readFreeze(reader: BodyReader): Computation {
  const operand = reader.takeOperand();
  return computation("freeze", operand.type, [operand], 0, reader.position);
}

function readCast(reader: BodyReader): Computation {
  const operand = reader.takeOperand();
  const type = reader.takeValueType();
  return computation(castOpcode(reader.take()), type, [operand], reader.takeOrZero(), reader.position);
}

function readSelect(reader: BodyReader): Computation {
  const [ifTrue, ifFalse] = takePair(reader);
  const operands = [reader.takeOperand(), ifTrue, ifFalse];
  return computation("select", ifTrue.type, operands, reader.takeOrZero(), reader.position);
}

function readElementPointer(reader: BodyReader): Computation {
  const flagField = reader.take();
  const sourceType = reader.tables.types.at(reader.take());
  const base = reader.takeOperand();
  const operands = reader.left > 0 ? [base, reader.takeOperand()] : [base];
  while (reader.left > 0) operands.push(reader.takeOperand());
  const draft = computation("getelementptr", elementPointerType(operands), operands, flagField, reader.position);
  draft.sourceType = sourceType;
  return draft;
}

function readExtractElement(reader: BodyReader): Computation {
  const draft = computation("extractelement", VOID, [reader.takeOperand(), reader.takeOperand()], 0, reader.position);
  draft.type = elementOf(draft);
  return draft;
}

function readInsertElement(reader: BodyReader): Computation {
  const vector = reader.takeOperand();
  const operands = [vector, reader.takeOperandOf(scalarOf(leastType(vector.type))), reader.takeOperand()];
  return computation("insertelement", vector.type, operands, 0, reader.position);
}

function readShuffle(reader: BodyReader): Computation {
  const draft = computation("shufflevector", VOID, takePair(reader), 0, reader.position);
  draft.type = takeShuffleMask(draft, reader.takeOperand());
  return draft;
}

function readMemberAccess(reader: BodyReader, opcode: "extractvalue" | "insertvalue", operands: Value[]): Computation {
  const indices: number[] = [];
  let member = operands[0].type;
  do {
    indices.push(reader.take() >>> 0);
    member = checkedMemberType(member, indices.at(-1)!, opcode, reader.position);
  } while (reader.left > 0);
  const draft = computation(opcode, opcode === "insertvalue" ? operands[0].type : member, operands, 0, reader.position);
  draft.indices = indices;
  return draft;
}

function readVaArg(reader: BodyReader): VaArg {
  const list = reader.takeOperandOf(reader.takeValueType());
  return draftInstruction<VaArg>("va_arg", reader.takeValueType(), [list], reader.position);
}

function terminator(
  reader: BodyReader,
  opcode: Terminator["opcode"],
  operands: Value[],
  targets: number[],
): Terminator {
  const draft = draftInstruction<Terminator>(opcode, VOID, operands, reader.position);
  draft.targets = targets;
  return draft;
}

function readBranch(reader: BodyReader): Terminator {
  const first = reader.takeBlock();
  if (reader.left === 0) return terminator(reader, "br", [], [first]);
  const targets = [first, reader.takeBlock()];
  return terminator(reader, "br", [reader.takeOperandOf(integerType(1))], targets);
}

function readSwitch(reader: BodyReader): Terminator {
  const operands = [reader.takeOperandOf(reader.takeValueType())];
  const targets = [reader.takeBlock()];
  while (reader.left > 0) {
    operands.push(reader.values.constantAt(reader.take()));
    targets.push(reader.takeBlock());
  }
  return terminator(reader, "switch", operands, targets);
}

function readIndirectBranch(reader: BodyReader): Terminator {
  const address = reader.takeOperandOf(reader.takeValueType());
  return terminator(reader, "indirectbr", [address], Array.from({ length: reader.left }, () => reader.takeBlock()));
}

function readPhi(reader: BodyReader): Phi {
  const type = reader.takeValueType();
  const operands: Value[] = [];
  const blocks: number[] = [];
  // A last odd field holds flags. A distance has its sign in the lowest bit.
  while (reader.left > 1) {
    const distance = reader.take();
    operands.push(reader.operandAt(distance & 1 ? -(distance >>> 1) : distance >>> 1, type));
    blocks.push(reader.takeBlock());
  }
  const phi = draftInstruction<Phi>("phi", type, operands, reader.position);
  phi.blocks = blocks;
  return phi;
}

function readLandingPad(reader: BodyReader): LandingPad {
  const type = reader.takeValueType();
  const cleanup = reader.take() !== 0;
  const operands: Value[] = [];
  const clauses: ("catch" | "filter")[] = [];
  for (let left = reader.take(); left > 0; left--) {
    clauses.push(reader.take() === 0 ? "catch" : "filter");
    operands.push(reader.takeConstant());
  }
  const pad = draftInstruction<LandingPad>("landingpad", type, operands, reader.position);
  pad.cleanup = cleanup;
  pad.clauses = clauses;
  return pad;
}
