/**
 * Reads `call`, `invoke` and `callbr`, which end alike: the function's type, the callee, and the arguments.
 *
 * @module
 */

import { numberedConvention } from "../conventions.ts";
import { type Draft, draftInstruction } from "../drafts.ts";
import { type Call, isAnnotation } from "../instruction.ts";
import { NO_ATTRIBUTES, type ParameterAttributes } from "../module.ts";
import { internCallSignature } from "../signatures.ts";
import { TOKEN, VOID } from "../type.ts";
import type { Value } from "../value.ts";
import { damaged } from "./bitstream.ts";
import type { BodyReader, Bundle } from "./body_reader.ts";
import { memberAt, unsupported } from "./fields.ts";
import { flagsOf } from "./opcodes.ts";

/** The bits of a call's field of marks. Its convention lies between the first two. */
const IS_TAIL = 1 << 0;
const IS_MUST_TAIL = 1 << 14;
const IS_NO_TAIL = 1 << 16;
const HAS_FLAGS = 1 << 17;
const CONVENTION_MASK = 1023;

export function readBundle(reader: BodyReader): Bundle {
  const tag = memberAt(reader.tables.outline.bundleTags, reader.take(), "tag of an operand bundle");
  const operands: Value[] = [];
  // Other bundles may hold metadata, and are refused or ignored by their tag alone.
  while (tag === "funclet" && reader.left > 0) operands.push(reader.takeOperand());
  return { tag, operands };
}

export function readCall(reader: BodyReader): Call | undefined {
  const attributeList = reader.take();
  const marks = reader.take();
  const flags = marks & HAS_FLAGS ? flagsOf("call", reader.take()) : 0;
  const call = takeCall(reader, "call", attributeList, marks >> 1);
  const callee = call.operands[0];
  if (callee.kind === "global" && call.type === VOID && isAnnotation(callee.global)) {
    reader.notes?.addCall(callee.global.name, reader.lastNodes(call.operands.length - 1), reader.position);
    return undefined;
  }
  call.flags = flags;
  call.tail = marks & IS_MUST_TAIL ? "musttail" : marks & IS_NO_TAIL ? "notail" : marks & IS_TAIL ? "tail" : "none";
  return call;
}

export function readInvoke(reader: BodyReader): Call {
  const attributeList = reader.take();
  const convention = reader.take();
  const targets = [reader.takeBlock(), reader.takeBlock()];
  const call = takeCall(reader, "invoke", attributeList, convention);
  call.targets = targets;
  return call;
}

export function readAssemblyBranch(reader: BodyReader): Call {
  const attributeList = reader.take();
  const marks = reader.take();
  const targets = [reader.takeBlock()];
  for (let left = reader.take(); left > 0; left--) targets.push(reader.takeBlock());
  const call = takeCall(reader, "callbr", attributeList, marks >> 1);
  call.targets = targets;
  return call;
}

function takeCall(reader: BodyReader, opcode: Call["opcode"], attributeList: number, convention: number): Draft<Call> {
  const { tables } = reader;
  const { own, result, parameters: listed } = tables.attributes.at(attributeList);
  const type = tables.types.functionTypeAt(reader.take());
  const callee = reader.takeCallee();
  const global = callee.kind === "global" ? callee.global : undefined;
  if (callee.type.kind !== "pointer") damaged("a callee is no pointer");
  const funclet = reader.bundles.length > 0 ? funcletIn(reader.bundles.splice(0), global?.name) : undefined;

  const operands = [callee];
  const parameters: ParameterAttributes[] = [];
  for (let i = 0; i < type.parameters.length || reader.left > 0; i++) {
    operands.push(i < type.parameters.length ? reader.takeArgument(type.parameters[i]) : reader.takeOperand());
    parameters.push(listed[i] ?? NO_ATTRIBUTES);
  }
  const call = draftInstruction<Call>(opcode, type.result, operands, reader.position);
  call.tail = "none";
  call.funclet = funclet;
  call.signature = internCallSignature(tables, {
    convention: numberedConvention(convention & CONVENTION_MASK),
    result,
    parameters,
    attributes: own,
    resultType: type.result,
    parameterTypes: type.parameters,
    variadic: type.variadic,
  }, global?.kind === "function" ? global.signature : undefined);
  return call;
}

/** Gives a funclet's token. Of the other bundles, only an assumption's leave the code as it is. */
function funcletIn(bundles: readonly Bundle[], callee: string | undefined): Value | undefined {
  if (callee === "llvm.assume") return undefined;
  for (const { tag } of bundles) if (tag !== "funclet") unsupported(`the operand bundle "${tag}"`);
  const [token] = bundles[0].operands;
  return token?.type === TOKEN ? token : damaged("a funclet bundle holds no token");
}
