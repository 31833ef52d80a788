/**
 * Simplifies the making and the comparing of pointers.
 *
 * A `getelementptr` by a constant steps through `i8`, and one by a single index through an array of as many bytes as its
 * stride. So two that find the same address by way of different types get the same number.
 *
 * @module
 */

import { Condition, holdsWhen, isEquality, isSignedCondition } from "../../../core/dag/condition.ts";
import { Flag, type Flags } from "../../../core/dag/flags.ts";
import { blankConstant } from "../../../core/ir/drafts.ts";
import { type Computation, LoadPromise } from "../../../core/ir/instruction.ts";
import { arrayType, type Type } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { bitsOf, BOOLEAN, BYTE, constantOf, isSameValue, truthOf } from "./constants.ts";
import { MOST_FACTS } from "./facts.ts";
import { compareAddresses, isNullValid } from "./globals.ts";
import { type Address, indexTypeOf, stepOf } from "./pointers.ts";
import type { Simplifier } from "./simplifier.ts";

const LONGEST_STRIDE = 1n << 30n;
const MOST_PHIS = 2;
const MOST_INCOMING = 3;

function stepped(base: Value, index: Value, through: Type, flags: Flags, simplifier: Simplifier): Value {
  return simplifier.compute("getelementptr", base.type, [base, index], flags, undefined, through);
}

export function offsetBy(base: Value, bytes: bigint, flags: Flags, simplifier: Simplifier): Value {
  return stepped(base, constantOf(indexTypeOf(base.type, simplifier.layout), bytes), BYTE, flags, simplifier);
}

export function simplifyAddress(address: Computation, simplifier: Simplifier): Value | undefined {
  const { type, operands, sourceType, flags } = address;
  if (type.kind !== "pointer") return undefined;
  const { layout } = simplifier;
  const indexType = indexTypeOf(type, layout);
  const isSimple = operands.length === 2 && operands[1].type === indexType;
  // Most have been here before.
  if (isSimple && sourceType === BYTE && simplifier.definitionOf(operands[0])?.opcode !== "getelementptr") {
    return undefined;
  }
  const { base, offset, indices } = stepOf(address, layout);
  if (indices.length === 0) {
    const earlier = simplifier.definitionOf(base);
    const first = earlier?.opcode === "getelementptr" ? stepOf(earlier, layout) : undefined;
    if (first?.indices.length === 0) {
      return offsetBy(first.base, first.offset + offset, flags & (earlier as Computation).flags, simplifier);
    }
    return isSimple && sourceType === BYTE ? undefined : offsetBy(base, offset, flags, simplifier);
  }
  const { index, scale } = indices[0];
  if (indices.length > 1 || offset !== 0n || scale > LONGEST_STRIDE) return undefined;
  const stride = scale === 1n ? BYTE : arrayType(Number(scale), BYTE);
  if (isSimple && sourceType === stride) return undefined;
  const resize = bitsOf(index.type) < indexType.bits ? "sext" : "trunc";
  const resized = index.type === indexType ? index : simplifier.compute(resize, indexType, [index]);
  // Constant steps that cancel may hide a wrap.
  const isOneStep = operands.every((operand, i) => i === 0 || operand.kind !== "scalar" || operand.value === 0n);
  return stepped(base, resized, stride, isOneStep ? flags : 0, simplifier);
}

/** Whether a local is no null pointer, unless it is poison. `within` are the phis that are being asked about. */
function isLocalNeverNull(local: Local, simplifier: Simplifier, within: readonly Value[]): boolean {
  // Facts are about this turn of a loop, and a phi's operands may be from the one before.
  let fact = within.length === 0 ? simplifier.facts.about(local) : undefined;
  for (let read = 0; fact !== undefined && read < MOST_FACTS; read++, fact = fact.next) {
    if (fact.condition === Condition.ne && fact.other.kind === "zero") return true;
  }
  const definition = simplifier.definitionOf(local);
  switch (definition?.opcode) {
    case undefined: {
      const { parameters } = simplifier.context.lowering.function.signature;
      return simplifier.editor.parsed.body.parameters[local.index] === local &&
        parameters[local.index].keywords.has("nonnull");
    }
    case "alloca":
      return true;
    case "load":
      return definition.flags === (LoadPromise.nonnull | LoadPromise.noundef);
    case "call":
    case "invoke":
      return definition.signature.result.keywords.has("nonnull");
    case "phi":
      return within.includes(local) || within.length < MOST_PHIS && definition.operands.length <= MOST_INCOMING &&
          definition.operands.every((operand) => isNeverNull(operand, simplifier, [...within, local]));
    default:
      return false;
  }
}

function isNeverNull(pointer: Value, simplifier: Simplifier, within: readonly Value[] = []): boolean {
  const { lowering } = simplifier.context;
  if (isNullValid(pointer.type, lowering)) return false;
  const { base, isInBounds } = simplifier.addressOf(pointer);
  if (!isInBounds) return false;
  if (base.kind === "local") return isLocalNeverNull(base, simplifier, within);
  return base.kind === "global" &&
    compareAddresses(Condition.ne, base, blankConstant("zero", base.type), lowering) === true;
}

/** Whether the address lies within a variable of the function, and not at its end. */
function isWithinAlloca({ base, offset, indices }: Address, simplifier: Simplifier): boolean {
  const alloca = simplifier.definitionOf(base);
  if (alloca?.opcode !== "alloca" || indices.length > 0) return false;
  const count = alloca.operands[0];
  return count.kind === "scalar" && count.value > 0n && offset >= 0n &&
    offset < simplifier.layout.sizeOf(alloca.allocated);
}

export function comparePointers(
  condition: Condition,
  left: Value,
  right: Value,
  simplifier: Simplifier,
): Value | undefined {
  const unequal = (): Value | undefined =>
    isEquality(condition) ? truthOf(BOOLEAN, condition === Condition.ne) : undefined;
  if (right.kind === "zero") return isNeverNull(left, simplifier) ? unequal() : undefined;
  const a = simplifier.addressOf(left);
  const b = simplifier.addressOf(right);
  if (!isSameValue(a.base, b.base)) {
    return isWithinAlloca(a, simplifier) && isWithinAlloca(b, simplifier) ? unequal() : undefined;
  }
  const isOrdered = isEquality(condition) || !isSignedCondition(condition) && a.isInBounds && b.isInBounds;
  if (!isOrdered || a.indices.length > 0 || b.indices.length > 0) return undefined;
  return truthOf(
    BOOLEAN,
    holdsWhen(condition, a.offset === b.offset ? "equal" : a.offset < b.offset ? "less" : "greater"),
  );
}

/** The difference of two pointers from one base, if no more than one index goes into it. */
export function subtractPointers({ type, operands }: Computation, simplifier: Simplifier): Value | undefined {
  const left = simplifier.pointerBehind(operands[0]);
  const right = left && simplifier.pointerBehind(operands[1]);
  if (!left || !right) return undefined;
  const a = simplifier.addressOf(left);
  const b = simplifier.addressOf(right);
  if (!isSameValue(a.base, b.base) || b.indices.length > a.indices.length) return undefined;
  const shares = b.indices.every(({ index, scale }, i) => index === a.indices[i].index && scale === a.indices[i].scale);
  const own = a.indices.slice(b.indices.length);
  if (!shares || own.length > 1) return undefined;
  const distance = constantOf(type, a.offset - b.offset);
  if (own.length === 0) return distance;
  const { index, scale } = own[0];
  if (index.type !== type) return undefined;
  const bytes = simplifier.compute("mul", type, [index, constantOf(type, scale)], a.isInBounds ? Flag.nsw : 0);
  return simplifier.compute("add", type, [bytes, distance]);
}
