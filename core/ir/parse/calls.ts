/**
 * Reads `call`, `invoke` and `callbr`.
 *
 * @module
 */

import { type Position, refuse } from "../../support/refusal.ts";
import { draftConstant, draftGlobal, draftInstruction } from "../drafts.ts";
import { type Call, isAnnotation } from "../instruction.ts";
import type { GlobalFunction, ParameterAttributes } from "../module.ts";
import { internCallSignature } from "../signatures.ts";
import { pointerType, TOKEN, type Type } from "../type.ts";
import type { GlobalAddress, InlineAssembly, Value } from "../value.ts";
import { readConvention, readFunctionAttributes, readParameterAttributes } from "./attributes.ts";
import { readTarget, readTargetList } from "./control.ts";
import { readFastMathFlags } from "./operations.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";
import { readAddressSpace, readType, readValueType } from "./types.ts";
import { readArgument, readValue } from "./values.ts";

/** Starts after the opcode. A call that is only an annotation gives nothing. */
export function readCall(
  reader: Reader,
  position: Position,
  opcode: Call["opcode"],
  tail: Call["tail"],
): Call | undefined {
  const flags = readFastMathFlags(reader);
  const convention = readConvention(reader);
  const result = readParameterAttributes(reader);
  const pointer = pointerType(readAddressSpace(reader, reader.layout.programSpace));
  const written = readType(reader);
  const undeclared = acceptUndeclaredIntrinsic(reader, pointer);
  const callee = undeclared ??
    (reader.word === "asm" ? readInlineAssembly(reader, pointer) : readValue(reader, pointer));
  const global = callee.kind === "global" ? callee.global : undefined;
  if (global !== undefined && opcode === "call" && isAnnotation(global)) {
    if (reader.notes === undefined) reader.skipGroup();
    else reader.notes.readCall(global.name, position);
    readFunctionAttributes(reader);
    return undefined;
  }

  const operands = [callee];
  const argumentTypes: Type[] = [];
  const parameters: ParameterAttributes[] = [];
  reader.expect(Token.openParen);
  if (!reader.is(Token.closeParen)) {
    do {
      // A musttail call in a variadic function hands on the varargs, whether or not it says so.
      if (tail === "musttail" && reader.acceptWord("...")) break;
      const type = readValueType(reader);
      argumentTypes.push(type);
      parameters.push(readParameterAttributes(reader));
      operands.push(readArgument(reader, type));
    } while (reader.accept(Token.comma));
  }
  reader.expect(Token.closeParen);
  const attributes = readFunctionAttributes(reader);
  const funclet = reader.is(Token.openBracket) ? readBundles(reader, global?.name) : undefined;

  const isFull = written.kind === "function";
  const resultType = isFull ? written.result : written;
  const parameterTypes = isFull ? written.parameters : argumentTypes;
  const declared = !undeclared && global?.kind === "function" ? global.signature : undefined;
  const variadic = isFull && written.variadic;
  const parts = { convention, result, parameters, attributes, resultType, parameterTypes, variadic };
  const call = draftInstruction<Call>(opcode, resultType, operands, position);
  call.signature = internCallSignature(reader, parts, declared);
  if (undeclared) Object.assign(undeclared.global, { signature: call.signature });
  call.tail = tail;
  call.funclet = funclet;
  call.flags = flags;
  if (opcode === "invoke") call.targets = readTargets(reader);
  else if (opcode === "callbr") call.targets = readAssemblyTargets(reader);
  return call;
}

/** Since LLVM 19, a call is enough to declare an intrinsic. The caller fills in the signature. */
function acceptUndeclaredIntrinsic(reader: Reader, type: Type): GlobalAddress | undefined {
  if (!reader.is(Token.global) || reader.name.address || !reader.name.text.startsWith("llvm.")) return undefined;
  const global = draftGlobal(reader.name.text, -1, 0, reader.start);
  const address = draftConstant<GlobalAddress>("global", type);
  reader.next();
  address.global = Object.assign(global, {
    kind: "function",
    isDeclaration: true,
    isIntrinsic: true,
  }) as GlobalFunction;
  return address;
}

function readTargets(reader: Reader): readonly number[] {
  reader.expectWord("to");
  const normal = readTarget(reader);
  reader.expectWord("unwind");
  return reader.scope!.resolveLater([normal, readTarget(reader)]);
}

function readAssemblyTargets(reader: Reader): readonly number[] {
  reader.expectWord("to");
  return reader.scope!.resolveLater([readTarget(reader), ...readTargetList(reader)]);
}

/** Gives a funclet's token. Of the other bundles, only an assumption's leave the code as it is. */
function readBundles(reader: Reader, callee: string | undefined): Value | undefined {
  if (callee === "llvm.assume") return void reader.skipGroup();
  let funclet: Value | undefined;
  do {
    reader.next();
    const start = reader.start;
    const tag = reader.takeString();
    if (tag !== "funclet") refuse(`Cannot compile the operand bundle "${tag}": not supported`, start);
    reader.expect(Token.openParen);
    reader.expectWord("token");
    funclet = readValue(reader, TOKEN);
    reader.expect(Token.closeParen);
  } while (reader.is(Token.comma));
  reader.expect(Token.closeBracket);
  return funclet;
}

function readInlineAssembly(reader: Reader, type: Type): InlineAssembly {
  reader.next();
  const sideEffects = reader.acceptWord("sideeffect");
  const alignsStack = reader.acceptWord("alignstack");
  const intelDialect = reader.acceptWord("inteldialect");
  if (reader.word === "unwind") reader.unsupported("inline assembly that unwinds");
  const template = reader.takeString();
  reader.expect(Token.comma);
  return { kind: "asm", type, template, constraints: reader.takeString(), sideEffects, alignsStack, intelDialect };
}
