/**
 * Exceptions for the Itanium unwinder: `invoke`, `landingpad` and `resume`.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import type { Edge, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { edgeTo } from "../../../core/dag/structured.ts";
import { none, storeBytes } from "../../../core/dag/value_type.ts";
import {
  type BasicBlock,
  type Call,
  type LandingPad,
  type Terminator,
  terminatorOf,
} from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { callRuntime } from "../../../core/target/runtime_call.ts";
import { popsArguments } from "../calls/variants.ts";
import { buildCall } from "./calls.ts";
import { buildArguments } from "./edges.ts";
import { membersOf } from "./members.ts";
import type { Values } from "./values.ts";

/** Against 1 for returning. */
const UNWIND_WEIGHT = 1 / 4096;

/**
 * A callee that pops its arguments may have moved them for a tail call, and the unwinder then gives the landing pad a
 * wrong stack pointer. So where an invoke has such a callee, each notes the right one.
 */
function noteStack(values: Values, blocks: readonly BasicBlock[]): void {
  const { b, lowering: { pointer, options } } = values;
  const size = storeBytes(pointer);
  if (values.stackNote === undefined) {
    const isNeeded = blocks.some((block) => {
      const last = terminatorOf(block);
      return last.opcode === "invoke" && popsArguments(last.signature.convention, options);
    });
    values.stackNote = isNeeded ? b.newSlot(pointer, { kind: "local", size, align: size, offset: 0 }) : null;
  }
  if (values.stackNote) b.store(b.node(Op.stackSave, pointer, []), values.stackNote, plainAccess(size));
}

export function buildInvoke(values: Values, invoke: Call, blocks: readonly BasicBlock[], from: number): void {
  const { b } = values;
  const [normal, pad] = invoke.targets;
  noteStack(values, blocks);
  const unwind: Edge = edgeTo(pad, buildArguments(values, from, blocks[pad]), UNWIND_WEIGHT);
  const built = buildCall(values, invoke, false, unwind)!;
  if (invoke.result) values.define(invoke.result, built, invoke);
  // The landing pad must reuse nothing that is computed after the call.
  const onward = blocks[normal].instructions[0].opcode === "phi" ? b.newBlock() : normal;
  b.jump(onward);
  if (onward !== normal) b.fillConditional(onward, () => b.jump(normal, buildArguments(values, from, blocks[normal])));
}

export function buildLandingPad(values: Values, pad: LandingPad): readonly Node[] {
  const { b, lowering } = values;
  const { types } = membersOf(pad.type, lowering.layout);
  if (types.length > 2 || types.some((type) => type.kind !== "integer" || type.lanes)) {
    refuse("Cannot compile this landing pad: it receives only a pointer and a selector", pad.position);
  }
  const clauses = pad.clauses.map((kind, i) => {
    const listed = kind === "catch" ? [pad.operands[i]] : filterMembers(pad.operands[i]);
    return { kind, types: listed.map((info) => typeNumber(values, info)) };
  });
  b.markBlock(b.block, { landingPad: { cleanup: pad.cleanup, clauses, typeInfos: values.typeInfos } });
  const received = lowering.target.abi.lowerLandingPad(b, lowering);
  if (values.stackNote) {
    const { pointer } = lowering;
    b.node(Op.stackRestore, none, [b.load(pointer, values.stackNote, plainAccess(storeBytes(pointer)))]);
  }
  return types.map((type, i) => b.resize(received[i], type));
}

function filterMembers(filter: Value): readonly Value[] {
  if (filter.kind === "aggregate") return filter.members;
  const { type } = filter;
  return type.kind === "array" ? Array.from({ length: type.length }, () => ({ kind: "zero", type: type.element })) : [];
}

/** With typed pointers, an object's address is often spelled as that of its first member. */
function withoutZeroOffsets(value: Value): Value {
  if (value.kind !== "expression" || value.operation.opcode !== "getelementptr") return value;
  const [base, ...indices] = value.operation.operands;
  return indices.every((index) => index.kind === "scalar" && index.value === 0n) ? withoutZeroOffsets(base) : value;
}

/** The selector that the unwinder gives for this type information. */
export function typeNumber({ typeInfos, b }: Values, written: Value): number {
  const info = withoutZeroOffsets(written);
  if (info.kind !== "global" && info.kind !== "zero") {
    refuse("Cannot compile this type information: expected a global or null", b.position);
  }
  const symbol = info.kind === "global" ? info.global : undefined;
  return typeInfos.indexOf(symbol) + 1 || typeInfos.push(symbol);
}

export function buildResume(values: Values, resume: Terminator): void {
  const { b, lowering } = values;
  const [exception] = values.members(resume.operands[0]);
  if (exception?.type !== lowering.pointer) {
    refuse("Cannot compile this resume: its value does not start with a pointer", resume.position);
  }
  callRuntime(b, lowering, "_Unwind_Resume", [exception], []);
  b.terminate(Op.unreachable, [], []);
}
