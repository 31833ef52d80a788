/**
 * What most of the vector-predicated intrinsics are without their mask and their length. The lanes that those turn off are
 * poison, so it is right to compute them all.
 *
 * @module
 */

import { type Access, plainAccess } from "../../../../../core/dag/access.ts";
import { Condition, INTEGER_CONDITIONS } from "../../../../../core/dag/condition.ts";
import { Op } from "../../../../../core/dag/op.ts";
import { storeBytes, type ValueType } from "../../../../../core/dag/value_type.ts";
import { draftInstruction, redraft } from "../../../../../core/ir/drafts.ts";
import type { Call } from "../../../../../core/ir/instruction.ts";
import { lanesOf } from "../../../../../core/ir/cast.ts";
import { leastType, scalarOf } from "../../../../../core/ir/type.ts";
import type { Operation } from "../../../../../core/ir/value.ts";
import { nextPowerOfTwo } from "../../../../../core/support/bits.ts";
import { floatFromInteger } from "../../../../../core/support/float.ts";
import { refuse } from "../../../../../core/support/refusal.ts";

/** By the instructions that have them: the signatures, less the mask and the length. */
// deno-fmt-ignore
const INSTRUCTIONS: Readonly<Record<string, string>> = {
  "add sub mul and or xor shl lshr ashr sdiv udiv srem urem": "int int int",
  "fadd fsub fmul fdiv frem": "float float float", "fneg": "float float",
  "trunc zext sext": "int2 int", "fptrunc fpext": "float2 float", "fptosi fptoui": "int float", "sitofp uitofp": "float int",
  "ptrtoint": "int pointers", "inttoptr": "pointers int",
  "icmp": "bool int int metadata | bool pointers pointers metadata", "fcmp": "bool float float metadata",
};

const INTRINSICS =
  `abs smin smax umin umax ctlz cttz ctpop bswap bitreverse fshl fshr sadd.sat uadd.sat ssub.sat usub.sat
  fabs sqrt fma fmuladd copysign minnum maxnum minimum maximum ceil floor round roundeven roundtozero rint nearbyint
  lrint llrint is.fpclass`.split(/\s+/);

/** The signature, with a mask and a length at the end. */
export function predicated(signature: string): string {
  return signature.split(" | ").map((alternative) => `${alternative} bool i32`).join(" | ");
}

/** The intrinsics that stand for instructions: their names, signatures and opcodes. */
export function predicatedInstructions(): (readonly [name: string, signature: string, opcode: Operation["opcode"]])[] {
  return Object.entries(INSTRUCTIONS).flatMap(([opcodes, signature]) =>
    opcodes.split(" ").map((opcode) => [`vp.${opcode}`, predicated(signature), opcode as Operation["opcode"]] as const)
  );
}

/** The intrinsics that stand for others, and the names of those. */
export function predicatedIntrinsics(): (readonly [name: string, plain: string])[] {
  return INTRINSICS.map((name) => [`vp.${name}`, name === "roundtozero" ? "trunc" : name]);
}

export function checkedVector(call: Call): Call {
  return lanesOf(leastType(call.type))
    ? call
    : refuse("A vector-predicated intrinsic must give a vector", call.position);
}

/** The call, without its mask and its length. */
export function unpredicatedCall(call: Call): Call {
  return redraft(checkedVector(call), call.operands.slice(0, -2));
}

function conditionOf({ operands, position }: Call, isFloat: boolean): Condition {
  const text = operands[3].kind === "metadata" ? operands[3].text ?? "" : "";
  const condition = Condition[`${isFloat ? "f" : ""}${text}` as keyof typeof Condition];
  const isKnown = typeof condition === "number" && INTEGER_CONDITIONS.includes(condition) !== isFloat;
  return isKnown ? condition : refuse(`Unknown predicate "${text}"`, position);
}

function checkWidths({ type, operands: [, source], position }: Call, opcode: string): void {
  if (!/trunc|ext/.test(opcode)) return;
  const [to, from] = [type, source.type].map((each) => {
    const element = scalarOf(leastType(each));
    return element.kind === "float" ? element.format.bits : element.kind === "integer" ? element.bits : 0;
  });
  const narrows = opcode.endsWith("trunc");
  if (narrows ? to >= from : to <= from) {
    refuse(`llvm.vp.${opcode} must give ${narrows ? "narrower" : "wider"} lanes than it takes`, position);
  }
}

/** The instruction that the call stands for. */
export function unpredicatedOperation(call: Call, opcode: Operation["opcode"]): Operation {
  checkWidths(call, opcode);
  const compares = opcode === "icmp" || opcode === "fcmp";
  const operands = unpredicatedCall(call).operands.slice(1, compares ? 3 : undefined);
  const operation = draftInstruction<Operation & Call>(opcode as never, call.type, operands, call.position);
  const indices = compares ? [conditionOf(call, opcode === "fcmp")] : [];
  return Object.assign(operation, { flags: call.flags, indices });
}

/** By name: the operation that each reduction folds with. */
// deno-fmt-ignore
export const PREDICATED_FOLDS: Readonly<Record<string, Op>> = {
  add: Op.add, mul: Op.mul, and: Op.and, or: Op.or, xor: Op.xor, smin: Op.smin, smax: Op.smax, umin: Op.umin, umax: Op.umax,
  fadd: Op.fadd, fmul: Op.fmul, fmin: Op.minnum, fmax: Op.maxnum, fminimum: Op.minimum, fmaximum: Op.maximum,
};

/** The signature of a reduction, whose result is the first operand folded with the second's lanes. */
export function foldSignature(name: string): string {
  const scalars = name[0] === "f" ? ["f16", "bf16", "f32", "f64"] : ["size"];
  return scalars.map((word) => `${word} ${word} ${name[0] === "f" ? "float" : "int"} bool i32`).join(" | ");
}

export function checkFold({ type, operands: [, start, value], position }: Call): void {
  const whole = leastType(value.type);
  if (start.type !== type || whole.kind !== "vector" || whole.element !== type) {
    refuse("A reduction must start from a lane of its vector, and give one", position);
  }
}

/** The bits that change nothing when they are folded in. For the other operations, the start does not either. */
export function neutralOf(op: Op, element: ValueType): bigint | undefined {
  if (op === Op.fadd) return 1n << BigInt(element.bits - 1);
  if (op === Op.fmul) return floatFromInteger(element, 1n);
  return op === Op.mul ? 1n : op === Op.add || op === Op.xor ? 0n : undefined;
}

/** The access through argument number `at`. Unless that says otherwise, it is aligned for a lane. */
export function predicatedAccess({ signature }: Call, at: number, element: ValueType): Access {
  return plainAccess(signature.parameters[at].align || nextPowerOfTwo(storeBytes(element)));
}
