/**
 * Stack protectors: a secret word above the frame's arrays, compared with the original before each return.
 *
 * `sspreq` protects any function, `sspstrong` one with an array or a local whose address is used, and
 * `ssp` one with a large array of bytes. Both of those count an `alloca` whose size varies.
 *
 * @module
 */

import { type Access, internAccess, plainAccess } from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { edgeTo } from "../../../core/dag/structured.ts";
import { storeBytes } from "../../../core/dag/value_type.ts";
import type { Alloca, Body, Instruction } from "../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import { holdsScalable, integerType, type Type } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { callRuntime } from "../../../core/target/runtime_call.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { isLifetimeMarker } from "./calls.ts";
import { compare } from "./operations.ts";

/** An overflow runs upward, so it meets the guard before it meets anything that is not an array. */
const ARRAY_TIER = 1, GUARD_TIER = 2;
const DEFAULT_BUFFER_BYTES = 8;
/** Against 1 for returning. */
const FAILURE_WEIGHT = 1 / 65536;

/** Stores the guard, and gives its slot, if the function is to have one. */
export function placeGuard(b: DagBuilder, body: Body, lowering: Lowering): Node | undefined {
  if (!needsGuard(body, lowering)) return undefined;
  const size = storeBytes(lowering.pointer);
  const slot = b.newSlot(lowering.pointer, { kind: "local", size, align: size, offset: 0, tier: GUARD_TIER });
  b.store(loadGuard(b, lowering), slot, guardAccess(lowering));
  return slot;
}

export function checkGuard(b: DagBuilder, slot: Node, lowering: Lowering): void {
  const kept = b.load(lowering.pointer, slot, guardAccess(lowering));
  const intact = b.newBlock();
  const smashed = b.newBlock();
  const isIntact = compare(b, Condition.eq, kept, loadGuard(b, lowering));
  b.terminate(Op.branch, [isIntact], [edgeTo(intact), edgeTo(smashed, [], FAILURE_WEIGHT)]);
  b.fillConditional(smashed, () => {
    const { reportOverflow } = lowering.target.abi;
    if (reportOverflow) reportOverflow(b, kept, lowering);
    else callRuntime(b, lowering, "__stack_chk_fail", [], []);
    b.terminate(Op.unreachable, [], []);
  });
  b.continueIn(intact);
}

/** Read afresh each time, since a copy could be spilled where an overflow reaches it. */
export function loadGuard(b: DagBuilder, lowering: Lowering): Node {
  const { pointer, module: { flags }, target: { abi } } = lowering;
  const kind = flags.get("stack-protector-guard") || (abi.loadStackGuard ? "tls" : "global");
  const register = `${flags.get("stack-protector-guard-reg") ?? ""}`;
  const cannot = (flag: string): never =>
    refuse(`Cannot compile with the module flag "${flag}" set to "${flags.get(flag)}": not supported`, b.position);
  const loadFrom = (address: Node): Node => b.load(pointer, address, guardAccess(lowering));
  const symbol = flags.get("stack-protector-guard-symbol");
  if (symbol && (kind !== "tls" || !abi.loadStackGuard || !lowering.target.separateSpace)) {
    cannot("stack-protector-guard-symbol");
  }
  if (kind === "global") return loadFrom(b.leaf(Op.symbol, pointer, 0, runtimeSymbol("__stack_chk_guard")));
  if (kind !== "tls" && kind !== "sysreg") cannot("stack-protector-guard");
  if (kind === "tls" && !/^(|fs|gs|tp)$/.test(register)) cannot("stack-protector-guard-reg");
  if (kind === "tls" && abi.loadStackGuard) return abi.loadStackGuard(b, lowering);

  // A kernel keeps a secret for each task, at an offset that it chooses.
  const state = lowering.target.state?.();
  const base = (kind === "tls" ? state?.threadPointer?.(b) : state?.taskPointer?.(b, register)) ??
    cannot("stack-protector-guard");
  return loadFrom(b.offset(base, guardOffset(lowering) ?? 0));
}

/** Where the module wants the secret, from the thread pointer, if it says. */
export function guardOffset({ module }: Lowering): number | undefined {
  const offset = module.flags.get("stack-protector-guard-offset");
  return typeof offset === "number" ? offset | 0 : undefined;
}

export function tierOf(alloca: Alloca, layout: DataLayout): number {
  return longestArray(alloca, layout, false) > 0 ? ARRAY_TIER : 0;
}

export function guardAccess({ pointer }: Lowering): Access {
  return internAccess({ ...plainAccess(storeBytes(pointer)), volatile: true });
}

function needsGuard({ blocks }: Body, { function: { signature: { attributes } }, layout, target }: Lowering): boolean {
  if (attributes.has("sspreq")) return true;
  const isStrong = attributes.has("sspstrong");
  if (!isStrong && !attributes.has("ssp")) return false;
  const least = isStrong ? 1 : Number(attributes.get("stack-protector-buffer-size")) || DEFAULT_BUFFER_BYTES;
  const instructions = blocks.flatMap((block) => block.instructions);
  const allocas = instructions.filter((instruction) => instruction.opcode === "alloca");
  const countsOnlyBytes = !isStrong && !target.abi.protectsEveryArray;
  if (allocas.some((alloca) => longestArray(alloca, layout, countsOnlyBytes) >= least)) return true;
  const addresses = new Set<Value | undefined>(allocas.map(({ result }) => result));
  return isStrong &&
    instructions.some((user) => user.operands.some((operand, i) => addresses.has(operand) && !onlyFollows(user, i)));
}

function onlyFollows(user: Instruction, operand: number): boolean {
  if (user.opcode === "call") return isLifetimeMarker(user);
  return user.opcode === "load" || user.opcode === "store" && operand === 1;
}

/** In bytes; 0 without one. */
function longestArray({ allocated, operands: [count] }: Alloca, layout: DataLayout, ofBytes: boolean): number {
  if (count.kind !== "scalar") return Infinity;
  if (holdsScalable(allocated)) return count.value === 1n && allocated.kind !== "array" ? 0 : Infinity;
  if (count.value !== 1n) return layout.sizeOf(allocated) * Number(count.value);
  const known = new Map<Type, number>();
  const within = (type: Type): number => {
    if (type.kind === "array") {
      return !ofBytes || type.element === integerType(8) ? layout.sizeOf(type) : within(type.element);
    }
    if (type.kind !== "struct") return 0;
    if (!known.has(type)) known.set(type, type.fields.reduce((most, field) => Math.max(most, within(field)), 0));
    return known.get(type)!;
  };
  return within(allocated);
}
