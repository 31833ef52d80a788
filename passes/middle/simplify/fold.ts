/**
 * Constant folding: the constant, or the operand, that an instruction equals. It looks at the instruction alone.
 *
 * Numbers are worked out by the meanings that the DAG's folding and the interpreter use. An `undef` operand is taken as
 * zero, and undefined behaviour is left for the program to meet.
 *
 * @module
 */

import { isPlain } from "../../../core/dag/access.ts";
import { holdsWhen } from "../../../core/dag/condition.ts";
import { evaluateScalar } from "../../../core/dag/evaluate.ts";
import { Op } from "../../../core/dag/op.ts";
import { totalBits } from "../../../core/dag/value_type.ts";
import { aggregateConstant, blankConstant, expressionConstant } from "../../../core/ir/drafts.ts";
import type { Call, Instruction, Phi } from "../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import {
  type ArrayType,
  isDoubleDouble,
  scalarOf,
  type StructType,
  type Type,
  type VectorType,
} from "../../../core/ir/type.ts";
import type { Constant, Operation, Value } from "../../../core/ir/value.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { isManifest } from "../../lower/queries/known_result.ts";
import type { Context } from "../context.ts";
import {
  bitsOf,
  BYTE,
  constantOf,
  integerOf,
  isConstant,
  isSameValue,
  isUndefined,
  memberOf,
  truthOf,
} from "./constants.ts";
import { compareAddresses, loadConstant, readConstant } from "./globals.ts";
import { CHECKED_OPS, intrinsicOf } from "./intrinsics.ts";
import { addressOf, constantAddress, indexTypeOf, stepOf } from "./pointers.ts";

/** A larger constant is not taken apart or put together. */
const MOST_MEMBERS = 64;

/** The right operand that leaves the left as it is. */
const NEUTRAL: ReadonlyMap<string, bigint> = new Map(Object.entries({
  ...{ add: 0n, sub: 0n, or: 0n, xor: 0n, shl: 0n, lshr: 0n, ashr: 0n },
  ...{ mul: 1n, udiv: 1n, sdiv: 1n, and: -1n },
}));
/** The operand that is also the result, whatever the other is. */
const ABSORBING: ReadonlyMap<string, bigint> = new Map(Object.entries({ and: 0n, mul: 0n, or: -1n }));

/** The opcodes that work lane by lane, as the DAG's operations. */
export const LANEWISE_OPS: ReadonlyMap<string, Op> = new Map([
  ...`add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem fneg trunc zext sext fptrunc fpext
    fptoui fptosi uitofp sitofp`.split(/\s+/).map((name): [string, Op] => [name, Op[name as keyof typeof Op]]),
  ["icmp", Op.setcc],
  ["fcmp", Op.setcc],
]);

/**
 * Requires: the operands are up to date. An operand that it gives is available wherever the result is.
 * Ensures: an instruction that folds has no effects.
 */
export function fold(instruction: Instruction, { lowering }: Context): Value | undefined {
  switch (instruction.opcode) {
    case "phi":
      return foldPhi(instruction);
    case "load":
      return isPlain(instruction.access)
        ? loadConstant(instruction.operands[0], instruction.type, lowering)
        : undefined;
    case "call":
      return foldIntrinsic(instruction, lowering.layout);
    default:
      return foldOperation(instruction as Operation, lowering);
  }
}

function foldOperation(operation: Operation, lowering: Lowering): Value | undefined {
  const { opcode, type, operands, indices } = operation;
  const { layout } = lowering;
  const first = operands[0];
  switch (opcode) {
    case "select":
      return foldSelect(first, operands[1], operands[2]);
    case "freeze":
      return isUndefined(first) ? blankConstant("zero", type) : isWellDefined(first) ? first : undefined;
    case "getelementptr":
      return foldAddress(operation, layout);
    case "bitcast":
      return first.type === type ? first : isConstant(first) ? reinterpreted(first, type, layout) : undefined;
    case "ptrtoint":
    case "inttoptr":
      return isConstant(first) && type.kind !== "vector" ? convertAddress(operation, layout) : undefined;
    case "extractvalue":
      return indices.reduce((whole: Value | undefined, i) => whole && memberOf(whole, i), first);
    case "insertvalue":
      return withMember(first, indices, operands[1]);
    case "extractelement": {
      const lane = laneIndex(operands[1], first.type);
      return lane === undefined ? undefined : memberOf(first, lane);
    }
    case "insertelement": {
      const lane = laneIndex(operands[2], type);
      return lane === undefined ? undefined : withMember(first, [lane], operands[1]);
    }
    case "shufflevector":
      return foldShuffle(operation);
    case "icmp":
      return foldComparison(operation, lowering);
    default: {
      const op = LANEWISE_OPS.get(opcode);
      if (op === undefined) return undefined;
      return evaluate(op, type, operands, indices[0] ?? 0, layout) ?? foldIdentity(operation);
    }
  }
}

/** Whether it is a constant of which no bit is undefined. */
export function isWellDefined(value: Value): boolean {
  if (value.kind === "aggregate") return value.members.every(isWellDefined);
  return value.kind === "scalar" || value.kind === "zero" || value.kind === "global" || value.kind === "bytes";
}

/** An operation on constant numbers, or on vectors of them. */
export function evaluate(
  op: Op,
  type: Type,
  operands: readonly Value[],
  attribute: number,
  layout: DataLayout,
): Constant | undefined {
  for (let i = 0; i < operands.length; i++) if (operands[i].kind === "local") return undefined;
  // Only the runtime library knows how it rounds these.
  if (isDoubleDouble(type) || isDoubleDouble(operands[0].type)) return undefined;
  if (type.kind === "vector") {
    return fromMembers(type, (i) => {
      const lanes = operands.map((operand) => memberOf(operand, i));
      return lanes.every((lane) => lane !== undefined)
        ? evaluate(op, type.element, lanes, attribute, layout)
        : undefined;
    });
  }
  const numbers: bigint[] = [];
  for (const operand of operands) {
    if (operand.kind === "poison") return blankConstant("poison", type);
    if (operand.kind !== "scalar" && operand.kind !== "undef") return undefined;
    numbers.push(operand.kind === "scalar" ? operand.value : 0n);
  }
  const bits = evaluateScalar(op, layout.valueType(type), layout.valueType(operands[0].type), attribute, numbers);
  return bits === undefined ? undefined : constantOf(type, bits);
}

function fromMembers(type: Type, memberAt: (index: number) => Constant | undefined): Constant | undefined {
  const count = type.kind === "struct" ? type.fields.length : (type as ArrayType).length;
  if (count > MOST_MEMBERS) return undefined;
  const members: Constant[] = [];
  for (let i = 0; i < count; i++) {
    const member = memberAt(i);
    if (member === undefined) return undefined;
    members.push(member);
  }
  return aggregateConstant(type, members);
}

function foldIdentity({ opcode, type, operands }: Operation): Value | undefined {
  if (operands.length !== 2 || bitsOf(operands[0].type) === 0) return undefined;
  const left = operands[0];
  const right = operands[1];
  if (left === right) {
    if (opcode === "and" || opcode === "or") return left;
    return opcode === "sub" || opcode === "xor" ? constantOf(type, 0n) : undefined;
  }
  const a = integerOf(left);
  const b = integerOf(right);
  if (b !== undefined) return b === NEUTRAL.get(opcode) ? left : b === ABSORBING.get(opcode) ? right : undefined;
  if (a === undefined) return undefined;
  if (a === ABSORBING.get(opcode)) return left;
  const commutes = opcode === "add" || opcode === "xor" || ABSORBING.has(opcode);
  return commutes && a === NEUTRAL.get(opcode) ? right : undefined;
}

function foldComparison({ type, operands, indices }: Operation, lowering: Lowering): Value | undefined {
  const left = operands[0];
  const right = operands[1];
  const condition = indices[0];
  if (isSameValue(left, right)) return truthOf(type, holdsWhen(condition, "equal"));
  if (!isConstant(left) || !isConstant(right)) return undefined;
  if (left.type.kind !== "pointer") return evaluate(Op.setcc, type, operands, condition, lowering.layout);
  const holds = compareAddresses(condition, left, right, lowering);
  return holds === undefined ? undefined : truthOf(type, holds);
}

function foldSelect(condition: Value, ifTrue: Value, ifFalse: Value): Value | undefined {
  const chosen = isUndefined(condition) ? 0n : integerOf(condition);
  if (chosen !== undefined) return chosen === 0n ? ifFalse : ifTrue;
  if (isSameValue(ifTrue, ifFalse) || ifFalse.kind === "poison") return ifTrue;
  if (ifTrue.kind === "poison") return ifFalse;
  // Anything may stand for `undef`, except poison.
  if (ifFalse.kind === "undef" && isWellDefined(ifTrue)) return ifTrue;
  return ifTrue.kind === "undef" && isWellDefined(ifFalse) ? ifFalse : undefined;
}

/** Beside undefined operands only a constant will do, since a local need not be available. */
function foldPhi({ operands, result, type }: Phi): Value | undefined {
  let only: Value | undefined;
  let isPartial = false;
  for (const operand of operands) {
    if (operand === result) continue;
    if (isUndefined(operand)) isPartial = true;
    else if (!isSameValue(only ??= operand, operand)) return undefined;
  }
  if (only === undefined) return blankConstant("undef", type);
  return isPartial && !isWellDefined(only) ? undefined : only;
}

function isNonZero(value: Value): boolean {
  return value.kind === "scalar" && value.value !== 0n;
}

function foldAddress(operation: Operation, layout: DataLayout): Value | undefined {
  const { type, operands } = operation;
  if (type.kind !== "pointer") return undefined;
  for (let i = 1; i < operands.length; i++) if (operands[i].kind !== "scalar") return undefined;
  if (operands[0].kind === "local" && operation.sourceType === BYTE && operands.some(isNonZero)) {
    return undefined;
  }
  const { base, offset } = stepOf(operation, layout);
  if (offset === 0n || isUndefined(base)) return base;
  if (!isConstant(base)) return undefined;
  const start = addressOf(base, layout);
  if (start.indices.length > 0) return undefined;
  const total = BigInt.asIntN(indexTypeOf(type, layout).bits, start.offset + offset);
  return constantAddress(start.base as Constant, total, layout);
}

function reinterpreted(value: Constant, type: Type, layout: DataLayout): Constant | undefined {
  if (value.kind === "zero" || value.kind === "undef" || value.kind === "poison") {
    return blankConstant(value.kind, type);
  }
  if (value.kind === "scalar" && type.kind !== "vector") return constantOf(type, value.value);
  const isInBytes = totalBits(layout.valueType(type)) % 8 === 0 && scalarOf(type).kind !== "pointer";
  return isInBytes ? readConstant(value, 0, type, layout) : undefined;
}

/** A pointer that is a plain number converts both ways. A symbol's address is left to an instruction. */
function convertAddress({ opcode, type, operands }: Operation, layout: DataLayout): Constant | undefined {
  const value = operands[0];
  if (isUndefined(value)) return blankConstant("zero", type);
  if (opcode === "inttoptr") {
    if (value.kind !== "scalar") return undefined;
    if (value.value === 0n) return blankConstant("zero", type);
    return expressionConstant({ opcode, type, operands, flags: 0, indices: [], sourceType: undefined });
  }
  const { base, offset, indices } = addressOf(value, layout);
  const cast = base.kind === "expression" && base.operation.opcode === "inttoptr" ? base.operation.operands[0] : base;
  if (indices.length > 0 || cast.kind !== "zero" && cast.kind !== "scalar") return undefined;
  const start = cast.kind === "scalar" ? BigInt.asUintN(bitsOf(cast.type), cast.value) : 0n;
  return constantOf(type, BigInt.asUintN(indexTypeOf(value.type, layout).bits, start + offset));
}

/** The lane that a constant names, if the vector has it. */
export function laneIndex(index: Value, vector: Type): number | undefined {
  if (index.kind !== "scalar") return undefined;
  const lane = BigInt.asUintN(bitsOf(index.type), index.value);
  return lane < (vector as VectorType).length ? Number(lane) : undefined;
}

function withMember(whole: Value, path: readonly number[], member: Value): Constant | undefined {
  if (!isConstant(whole) || !isConstant(member)) return undefined;
  if (path.length === 0) return member;
  return fromMembers(whole.type, (i) => {
    const old = memberOf(whole, i);
    return old && i === path[0] ? withMember(old, path.slice(1), member) : old;
  });
}

function foldShuffle({ type, operands, indices }: Operation): Value | undefined {
  const { length, element } = operands[0].type as VectorType;
  if (type === operands[0].type && indices.every((lane, i) => lane === i || lane < 0)) return operands[0];
  return fromMembers(type, (i) => {
    const lane = indices[i];
    return lane < 0 ? blankConstant("poison", element) : memberOf(operands[lane < length ? 0 : 1], lane % length);
  });
}

function foldOrder({ type, operands }: Call, isSigned: boolean): Value | undefined {
  const read = (value: Value): bigint | undefined =>
    value.kind !== "scalar" ? undefined : isSigned ? value.value : BigInt.asUintN(bitsOf(value.type), value.value);
  const [a, b] = [read(operands[1]), read(operands[2])];
  return a === undefined || b === undefined ? undefined : constantOf(type, a < b ? -1n : a > b ? 1n : 0n);
}

function foldIntrinsic(call: Call, layout: DataLayout): Value | undefined {
  const intrinsic = intrinsicOf(call);
  const { type, operands } = call;
  if (intrinsic === undefined || operands.length < 2 || operands[1].kind === "local") return undefined;
  const { name, op } = intrinsic;
  if (name === "expect") return operands[1];
  // That it is no constant is known only once nothing more will be inlined.
  if (name === "is.constant") return isManifest(operands[1]) ? truthOf(type, true) : undefined;
  if (name === "scmp" || name === "ucmp") return foldOrder(call, name === "scmp");
  if (op === undefined) return undefined;
  const values = operands.slice(1);
  const checked = CHECKED_OPS.get(op);
  const hasFlag = op === Op.abs || op === Op.ctlz || op === Op.cttz;
  if (checked === undefined) return evaluate(op, type, hasFlag ? values.slice(0, 1) : values, 0, layout);
  return fromMembers(type, (i) => evaluate(i === 0 ? checked : op, (type as StructType).fields[i], values, 0, layout));
}
