/**
 * Calls, which the target's ABI lowers unless they are intrinsics, inline assembly or a few functions
 * of the math library.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Edge, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { ifElse } from "../../../core/dag/structured.ts";
import { i1, type ValueType } from "../../../core/dag/value_type.ts";
import type { BasicBlock, Body, Call, Instruction } from "../../../core/ir/instruction.ts";
import { LIMITS, within } from "../../../core/ir/limits.ts";
import type { GlobalFunction, ParameterAttributes, Signature } from "../../../core/ir/module.ts";
import { holdsScalable, isAggregate, type Type } from "../../../core/ir/type.ts";
import { type Position, refuse } from "../../../core/support/refusal.ts";
import { listOf } from "../../../core/support/tables.ts";
import { callRuntime } from "../../../core/target/runtime_call.ts";
import type { CallSite, Lowering, Passed } from "../../../core/target/target.ts";
import { actionFor } from "../../legalize/actions.ts";
import { INLINE_ASSEMBLY } from "../../parts.ts";
import { cutOf } from "../calls/parts.ts";
import { checkCallDemands } from "./demands.ts";
import { buildIntrinsic } from "./intrinsics/intrinsics.ts";
import { mathSuffix } from "./intrinsics/math_library.ts";
import { membersOf, memberTypes } from "./members.ts";
import { checkByval, fullAddress } from "./pointers.ts";
import { isUndefined, type Values } from "./values.ts";

const RARELY = 1 / 2000;

/** The math functions that are an operation, each with its number of operands. */
const MATH_OPS: ReadonlyMap<string, readonly [Op, number]> = new Map([
  ["fabs", [Op.fabs, 1]],
  ["sqrt", [Op.sqrt, 1]],
  ["copysign", [Op.copysign, 2]],
]);

export function calleeOf({ operands }: Call): GlobalFunction | undefined {
  const callee = operands[0];
  return callee.kind === "global" && callee.global.kind === "function" ? callee.global : undefined;
}

/** Its last operand is the address. */
export function isLifetimeMarker(instruction: Instruction): boolean {
  return instruction.opcode === "call" && calleeOf(instruction)?.name.startsWith("llvm.lifetime.") === true;
}

/** On the call, or on its callee. */
export function hasAttribute(call: Call, name: string): boolean {
  return call.signature.attributes.has(name) || calleeOf(call)?.signature.attributes.has(name) === true;
}

/**
 * A second return from `setjmp` follows no edge, and finds the frame as later code left it. So such a
 * function must keep its frame through every call, and give each value a slot of its own.
 */
export function callsReturnTwice(body: Body): boolean {
  return surveyOf(body).returnsTwice;
}

/**
 * A `nomerge` call must keep an address of its own, so that a crash report can tell it from its twins. A
 * `convergent` one must too, or threads that came by different ways would meet in it.
 * Machine code no longer says which call is which, so one such call stops all merging in its function.
 */
export function mayMergeTails(body: Body): boolean {
  return !surveyOf(body).isUnmergeable;
}

/** What any of a function's calls is. */
type Survey = Pick<Signature, "returnsTwice" | "isUnmergeable">;

/** Several phases ask. */
const surveys = new WeakMap<Body, Survey>();

function surveyOf(body: Body): Survey {
  if (!surveys.has(body)) surveys.set(body, surveyCalls(body.blocks));
  return surveys.get(body)!;
}

function surveyCalls(blocks: readonly BasicBlock[]): Survey {
  let returnsTwice = false;
  let isUnmergeable = false;
  for (let block = 0; block < blocks.length; block++) {
    const { instructions } = blocks[block];
    for (let i = 0; i < instructions.length; i++) {
      const call = instructions[i];
      if (call.opcode !== "call" && call.opcode !== "invoke") continue;
      const callee = calleeOf(call);
      const declared = callee?.signature ?? call.signature;
      returnsTwice ||= call.signature.returnsTwice || declared.returnsTwice;
      returnsTwice ||= callee !== undefined && callee.isIntrinsic && callee.name === "llvm.eh.sjlj.setjmp";
      isUnmergeable ||= call.signature.isUnmergeable || declared.isUnmergeable;
    }
  }
  return { returnsTwice, isUnmergeable };
}

/** The member limit does not bound this, since one member may be a long vector or a wide integer. */
function checkParts(type: Type, lowering: Lowering, position: Position): void {
  // No part is smaller than a bit.
  if (!isAggregate(type) || holdsScalable(type) || 8 * lowering.layout.sizeOf(type) <= LIMITS.passedParts.most) return;
  let parts = 0;
  for (const member of membersOf(type, lowering.layout).types) parts += cutOf(member, lowering).count;
  within(LIMITS.passedParts, parts, position);
}

export function passedType(
  type: Type,
  attributes: ParameterAttributes,
  lowering: Lowering,
  position: Position = lowering.function.position,
): Passed<ValueType> {
  checkParts(type, lowering, position);
  if (attributes.byval) checkByval(type, lowering, position);
  return { members: memberTypes(type, lowering), type, attributes };
}

/** The result, or `undefined` if the call has ended the block, which it may do only if `tail`. */
export function buildCall(
  values: Values,
  call: Call,
  tail: boolean,
  unwind?: Edge,
): Node | readonly Node[] | undefined {
  const { b, lowering } = values;
  const { operands, signature } = call;
  const callee = calleeOf(call);
  if (operands[0].kind === "asm") return INLINE_ASSEMBLY.get().buildAssembly(values, call, operands[0]);
  const amendment = checkCallDemands(call, callee, lowering);
  if (callee?.isDeclaration) {
    if (callee.isIntrinsic) return buildIntrinsic(values, call, callee);
    const node = call.type.kind === "float" ? buildMathCall(values, call, callee) : undefined;
    if (node) return node;
  }
  const passed = listOf<Passed<Node>>(operands.length - 1);
  for (let i = 1; i < operands.length; i++) {
    const { type } = operands[i];
    checkParts(type, lowering, call.position);
    if (signature.parameters[i - 1].byval) checkByval(type, lowering, call.position);
    const attributes = signature.parameters[i - 1];
    const members = values.members(operands[i]);
    const isUnset = isUndefined(operands[i]) && !attributes.affectsPlace && !attributes.byval &&
      attributes.extension === "none";
    passed[i - 1] = {
      members: isUnset ? members.map((each) => b.leaf(Op.undef, each.type)) : members,
      type,
      attributes,
    };
  }
  const site: CallSite = {
    callee: fullAddress(values, operands[0]),
    arguments: passed,
    result: passedType(call.type, signature.result, lowering, call.position),
    convention: amendment ? `${signature.convention} ${amendment}` : signature.convention,
    namedCount: signature.type.variadic ? signature.type.parameters.length : undefined,
    tail,
    mustJump: call.tail === "musttail",
    tracking: values.entry.trackingOf?.(call),
    unwind,
  };
  const { lowerTailCall } = values.entry;
  const results = tail && lowerTailCall ? lowerTailCall(site) : lowering.target.abi.lowerCall(b, site, lowering);
  if (results && call.tail === "musttail") {
    refuse("Cannot compile this musttail call: its arguments or result rule out a jump", call.position);
  }
  return results;
}

/** A call that cannot set `errno` is the operation itself. */
function buildMathCall(values: Values, call: Call, callee: GlobalFunction): Node | undefined {
  const { lowering } = values;
  const type = lowering.layout.valueType(call.type);
  const suffix = mathSuffix(type, lowering);
  const known = callee.name.endsWith(suffix) && MATH_OPS.get(callee.name.slice(0, callee.name.length - suffix.length));
  if (!known || type.bits < 32 || call.tail === "musttail") return undefined;
  const operands = call.operands.slice(1);
  if (operands.length !== known[1] || operands.some((operand) => operand.type !== call.type)) return undefined;
  const memory = call.signature.attributes.get("memory") ?? callee.signature.attributes.get("memory");
  if (hasAttribute(call, "nobuiltin") || hasAttribute(call, "strictfp")) return undefined;
  const { attributes } = lowering.function.signature;
  if (attributes.has("no-builtins") || attributes.has(`no-builtin-${callee.name}`)) return undefined;
  const nodes = operands.map((operand) => values.node(operand));
  if (memory === "none" || hasAttribute(call, "readnone")) {
    return values.b.node(known[0], type, nodes, 0, undefined, call.flags);
  }
  const { legality } = lowering.target;
  const isQuick = known[0] === Op.sqrt && !legality.lacksRuntime && actionFor(legality, Op.sqrt, type) === "legal";
  return isQuick ? guardedRoot(values, nodes[0], callee.name) : undefined;
}

/** Only a negative operand sets `errno`, so only that needs the library. */
function guardedRoot({ b, lowering }: Values, value: Node, name: string): Node {
  const { type } = value;
  const isNegative = b.node(Op.setcc, i1, [value, b.constant(type, 0)], Condition.folt);
  // Made outside the branch, where a second root of the value can share it.
  const root = b.node(Op.sqrt, type, [value]);
  const slow = (): readonly Node[] => callRuntime(b, lowering, name, [value], [type]);
  return ifElse(b, isNegative, slow, () => [root], RARELY)[0];
}
