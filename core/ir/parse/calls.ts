/**
 * Reads `call` and `invoke`.
 *
 * @module
 */

import { type Position, refuse } from "../../support/refusal.ts";
import type { Call } from "../instruction.ts";
import type { GlobalFunction, ParameterAttributes, Signature } from "../module.ts";
import { pointerType, type Type } from "../type.ts";
import type { GlobalAddress, InlineAssembly } from "../value.ts";
import {
  inheritPassing,
  internSignature,
  readConvention,
  readFunctionAttributes,
  readParameterAttributes,
} from "./attributes.ts";
import { readTarget } from "./control.ts";
import { draftConstant, draftGlobal, draftInstruction } from "./drafts.ts";
import { readFastMathFlags } from "./operations.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";
import { readAddressSpace, readType, readValueType } from "./types.ts";
import { readArgument, readValue } from "./values.ts";

/** Intrinsics that only pass metadata to a debugger or an optimizer. */
const ANNOTATIONS = /^llvm\.(dbg\.|experimental\.noalias\.scope\.decl$)/;

/** Starts after the opcode. A call that is only an annotation gives nothing. */
export function readCall(
  reader: Reader,
  position: Position,
  opcode: Call["opcode"],
  tail: Call["tail"],
): Call | undefined {
  const flags = readFastMathFlags(reader);
  const convention = readConvention(reader);
  let result = readParameterAttributes(reader);
  const pointer = pointerType(readAddressSpace(reader));
  const written = readType(reader);
  const undeclared = acceptUndeclaredIntrinsic(reader, pointer);
  const callee = undeclared ??
    (reader.word === "asm" ? readInlineAssembly(reader, pointer) : readValue(reader, pointer));
  const global = callee.kind === "global" ? callee.global : undefined;
  if (global?.kind === "function" && global.isIntrinsic && opcode === "call" && ANNOTATIONS.test(global.name)) {
    reader.skipGroup();
    readFunctionAttributes(reader);
    return undefined;
  }

  const operands = [callee];
  const argumentTypes: Type[] = [];
  const parameters: ParameterAttributes[] = [];
  reader.expect(Token.openParen);
  if (!reader.is(Token.closeParen)) {
    do {
      if (reader.word === "...") reader.unsupported("a musttail call that forwards variadic arguments");
      const type = readValueType(reader);
      argumentTypes.push(type);
      parameters.push(readParameterAttributes(reader));
      operands.push(readArgument(reader, type));
    } while (reader.accept(Token.comma));
  }
  reader.expect(Token.closeParen);
  const attributes = readFunctionAttributes(reader);
  if (reader.is(Token.openBracket)) skipBundles(reader, global?.name);

  const isFull = written.kind === "function";
  const resultType = isFull ? written.result : written;
  const parameterTypes = isFull ? written.parameters : argumentTypes;
  if (!undeclared && global?.kind === "function" && hasTypes(global.signature, resultType, parameterTypes)) {
    const declared = global.signature;
    const count = Math.min(declared.parameters.length, parameters.length);
    result = inheritPassing(reader, result, declared.result);
    for (let i = 0; i < count; i++) parameters[i] = inheritPassing(reader, parameters[i], declared.parameters[i]);
  }
  const variadic = isFull && written.variadic;
  const parts = { convention, result, parameters, attributes, resultType, parameterTypes, variadic };
  const call = draftInstruction<Call>(opcode, resultType, operands, position);
  call.signature = internSignature(reader, parts);
  if (undeclared) Object.assign(undeclared.global, { signature: call.signature });
  call.tail = tail;
  call.flags = flags;
  if (opcode === "invoke") call.targets = readTargets(reader);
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

/** Whether a call with these types agrees with the declaration, whichever of them is variadic. */
export function hasTypes({ type }: Signature, result: Type, parameters: readonly Type[]): boolean {
  if (type.result !== result || type.parameters.length !== parameters.length) return false;
  for (let i = 0; i < parameters.length; i++) if (type.parameters[i] !== parameters[i]) return false;
  return true;
}

function readTargets(reader: Reader): readonly number[] {
  reader.expectWord("to");
  const normal = readTarget(reader);
  reader.expectWord("unwind");
  return reader.scope!.resolveLater([normal, readTarget(reader)]);
}

/** Only an assumption's bundles leave the code as it is. */
function skipBundles(reader: Reader, callee: string | undefined): void {
  if (callee === "llvm.assume") return reader.skipGroup();
  reader.next();
  const start = reader.start;
  refuse(`Cannot compile the operand bundle "${reader.takeString()}": not supported`, start);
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
