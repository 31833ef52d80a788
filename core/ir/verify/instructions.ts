/**
 * The typing rules of instructions, each taken alone.
 *
 * @module
 */

import { nextPowerOfTwo } from "../../support/bits.ts";
import { refuse } from "../../support/refusal.ts";
import { lanesOf, numberBits } from "../cast.ts";
import {
  type Call,
  type CatchSwitch,
  type Instruction,
  isFuncletPad,
  type LandingPad,
  type MemoryInstruction,
  type Terminator,
} from "../instruction.ts";
import type { GlobalFunction } from "../module.ts";
import { printType } from "../print/type.ts";
import { integerType, scalarOf, TOKEN, type Type, VOID } from "../type.ts";
import type { Value } from "../value.ts";
import { invalid, isIntrinsic, verifyConstant, verifyOperation } from "./operations.ts";
import { verifyPassed, verifyResult, verifySized, verifyValueType } from "./types.ts";

export function verifyInstruction(instruction: Instruction, fn: GlobalFunction): void {
  const { opcode, operands, position, type } = instruction;
  if (opcode === "call" || opcode === "invoke" || opcode === "callbr") return verifyCall(instruction, fn);
  if (opcode === "landingpad" || opcode === "resume") {
    verifyValueType(opcode === "resume" ? operands[0].type : type, position);
  }
  // A pad's token has no size, and nor has its parent's.
  const isPad = type === TOKEN && isFuncletPad(instruction);
  if (type !== VOID && !isPad) verifySized(type, position);
  for (let i = isPad ? 1 : 0; i < operands.length; i++) {
    const operand = operands[i];
    const kind = operand.kind;
    // A local's type is checked where it is defined.
    if (kind === "local" || kind === "scalar") continue;
    verifySized(operand.type, position);
    verifyConstant(operand, position);
  }
  const rule = brokenRule(instruction as Exclude<Instruction, Call>, fn);
  if (rule !== undefined) invalid(instruction, rule, position);
}

const NEEDS_PERSONALITY = "the function must have a personality";
const NEEDS_POINTER = "the address must be a pointer";

function brokenRule(instruction: Exclude<Instruction, Call>, fn: GlobalFunction): string | undefined {
  const { opcode, operands } = instruction;
  switch (opcode) {
    case "load":
    case "store":
    case "cmpxchg":
    case "atomicrmw":
      if (operands[opcode === "store" ? 1 : 0].type.kind !== "pointer") return NEEDS_POINTER;
      return instruction.access.ordering === "none" ? undefined : brokenAtomicRule(instruction);
    case "br":
      return operands.length === 0 || operands[0].type === integerType(1) ? undefined : "the condition must be an i1";
    case "phi":
    case "unreachable":
      return undefined;
    case "ret": {
      const result = fn.signature.type.result;
      return (operands[0]?.type ?? VOID) === result ? undefined : `the function returns ${printType(result)}`;
    }
    case "alloca":
      verifySized(instruction.allocated, instruction.position);
      return operands[0].type.kind === "integer" ? undefined : "the count must be an integer";
    case "switch":
      return brokenSwitchRule(instruction);
    case "fence": {
      const ordering = instruction.access.ordering;
      return ordering === "unordered" || ordering === "monotonic" ? `it cannot be ${ordering}` : undefined;
    }
    case "indirectbr":
    case "va_arg":
      return operands[0].type.kind === "pointer" ? undefined : NEEDS_POINTER;
    case "catchswitch":
      if ((instruction as CatchSwitch).blocks.length === 0) return "it needs a handler";
      return fn.personality ? undefined : NEEDS_PERSONALITY;
    case "catchpad":
    case "cleanuppad":
    case "catchret":
    case "cleanupret":
    case "resume":
      return fn.personality ? undefined : NEEDS_PERSONALITY;
    case "landingpad":
      return fn.personality ? brokenLandingPadRule(instruction) : NEEDS_PERSONALITY;
    default:
      verifyOperation(instruction, instruction.position);
      return undefined;
  }
}

function brokenAtomicRule({ opcode, operands, type, access, operation }: MemoryInstruction): string | undefined {
  const { ordering } = access;
  const value = opcode === "load" ? type : operands[opcode === "store" ? 0 : 1].type;
  const isAllowed = opcode === "load"
    ? ordering !== "release" && ordering !== "acq_rel"
    : opcode === "store"
    ? ordering !== "acquire" && ordering !== "acq_rel"
    : ordering !== "unordered";
  if (!isAllowed) return `it cannot be ${ordering}`;
  if (opcode === "cmpxchg") {
    if (value.kind !== "integer" && value.kind !== "pointer" || operands[2].type !== value) {
      return "it takes two integers or pointers of one type";
    }
  } else if (operation?.startsWith("f")) {
    if (scalarOf(value).kind !== "float") return `${operation} takes a float`;
  } else if (operation !== undefined && operation !== "xchg" && value.kind !== "integer") {
    return `${operation} takes an integer`;
  }
  return hasAtomicSize(value) ? undefined : "an atomic value is a power of two of bytes, and no aggregate";
}

function hasAtomicSize(type: Type): boolean {
  const bits = (scalarOf(type).kind === "pointer" ? 8 : numberBits(scalarOf(type))) * (lanesOf(type) || 1);
  return bits >= 8 && bits === nextPowerOfTwo(bits);
}

function brokenSwitchRule({ operands }: Terminator): string | undefined {
  const type = operands[0].type;
  const seen = new Set<bigint | string>();
  if (type.kind !== "integer") return "it takes an integer";
  for (let i = 1; i < operands.length; i++) {
    const label = operands[i];
    if (label.kind !== "scalar" || label.type !== type) return `each case must be a number of type ${printType(type)}`;
    // The engine hashes only a bigint's lowest word.
    const key = type.bits > 64 ? label.value.toString(16) : label.value;
    if (seen.has(key)) return `the case ${label.value} appears twice`;
    seen.add(key);
  }
  return undefined;
}

function brokenLandingPadRule({ cleanup, clauses, operands }: LandingPad): string | undefined {
  if (!cleanup && clauses.length === 0) return 'it needs a clause, or "cleanup"';
  const isValid = ({ type }: Value, i: number): boolean =>
    clauses[i] === "catch" ? type.kind === "pointer" : type.kind === "array" && type.element.kind === "pointer";
  return operands.every(isValid) ? undefined : "catch takes a pointer, and filter an array of them";
}

function verifyCall(call: Call, fn: GlobalFunction): void {
  const { operands, signature, position } = call;
  const { parameters, variadic } = signature.type;
  const callee = operands[0];
  const count = operands.length - 1;
  const intrinsic = callee.kind === "global" && isIntrinsic(callee.global);
  if (callee.kind !== "global") verifyConstant(callee, position);
  if (count < parameters.length || count > parameters.length && !variadic) {
    refuse(`Invalid ${call.opcode}: ${printType(signature.type)} cannot take ${count} arguments`, position);
  }
  for (let i = 0; i < count; i++) {
    const argument = operands[i + 1];
    if (i < parameters.length && argument.type !== parameters[i]) {
      const types = `${printType(argument.type)}, not ${printType(parameters[i])}`;
      refuse(`Invalid ${call.opcode}: argument ${i + 1} has type ${types}`, position);
    }
    verifyPassed(argument.type, signature.parameters[i], intrinsic, position);
    if (argument.kind !== "local") verifyConstant(argument, position);
  }
  verifyResult(signature, intrinsic, position);
  if (call.opcode === "invoke" && !fn.personality) refuse(`Invalid invoke: ${NEEDS_PERSONALITY}`, position);
}
