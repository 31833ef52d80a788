/**
 * Lets locals that are never alive together share a frame slot.
 *
 * A local may be alive wherever a path from one of its `llvm.lifetime.start` markers meets no end marker.
 * Two conflict if one starts where the other may be alive. The largest go first, each into the first
 * slot that holds no conflict.
 *
 * Sharers become one slot in the DAG, so every later phase sees that their accesses alias. That would
 * keep a local out of registers, so only those whose address escapes take part.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { type Alloca, type Body, type Instruction, terminatorOf } from "../../../core/ir/instruction.ts";
import { LIMITS } from "../../../core/ir/limits.ts";
import { holdsScalable } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { ControlFlow } from "../../../core/support/control_flow.ts";
import { intTable, pushAt } from "../../../core/support/tables.ts";
import { optimizes } from "../../../core/target/target.ts";
import { calleeOf, callsReturnTwice } from "./calls.ts";
import { tierOf } from "./stack_protector.ts";
import { isUndefined, type Values } from "./values.ts";

/** Bounds the sets, which have a bit for each. */
const MOST_LOCALS = 512;

interface Candidate {
  readonly alloca: Alloca;
  readonly size: number;
  escapes: boolean;
  starts: boolean;
  /** Its bit in a set; 0 if it takes no part. */
  bit: bigint;
  conflicts: bigint;
}

interface Marker {
  readonly local: Candidate;
  readonly starts: boolean;
}

interface Group {
  readonly members: Candidate[];
  readonly tier: number | undefined;
  bits: bigint;
  conflicts: bigint;
}

/** The address of each `alloca` that was given a slot here. */
export function shareLocals(values: Values, body: Body, flow: ControlFlow): ReadonlyMap<Alloca, Node> | undefined {
  const { b, guard, lowering } = values;
  const { layout, pointer } = lowering;
  if (!optimizes(lowering)) return undefined;
  const candidates: Candidate[] = [];
  const { instructions } = body.blocks[0];
  for (let i = 0; i < instructions.length; i++) {
    const alloca = instructions[i];
    if (alloca.opcode !== "alloca" || !alloca.result || holdsScalable(alloca.allocated)) continue;
    const count = alloca.operands[0];
    const size = layout.sizeOf(alloca.allocated);
    if (count.kind !== "scalar" || count.value !== 1n || size === 0 || size > LIMITS.objectBytes.most) continue;
    candidates.push({ alloca, size, escapes: false, starts: false, bit: 0n, conflicts: 0n });
  }
  if (candidates.length < 2) return undefined;
  const markers = readMarkers(candidates, body, flow);
  const locals = candidates.filter(({ escapes, starts }) => escapes && starts).slice(0, MOST_LOCALS);
  if (!markers || locals.length < 2 || callsReturnTwice(body)) return undefined;
  locals.forEach((local, i) => local.bit = 1n << BigInt(i));
  findConflicts(markers, body, flow);

  const groups: Group[] = [];
  const addresses = new Map<Alloca, Node>();
  for (const local of locals.sort((x, y) => y.size - x.size)) {
    const tier = guard && tierOf(local.alloca, layout);
    let group = groups.find((each) =>
      each.tier === tier && !(each.bits & local.conflicts || each.conflicts & local.bit)
    );
    if (!group) {
      group = { members: [], tier, bits: 0n, conflicts: 0n };
      groups.push(group);
    }
    group.members.push(local);
    group.bits |= local.bit;
    group.conflicts |= local.conflicts;
  }
  for (const { members, tier } of groups) {
    const align = Math.max(...members.map(({ alloca }) => alloca.align));
    const slot = b.newSlot(pointer, { kind: "local", size: members[0].size, align, offset: 0, tier });
    for (const { alloca } of members) addresses.set(alloca, slot);
  }
  return addresses;
}

/** Each block's markers, unless one names a pointer that could be any local. Notes which locals start and escape. */
function readMarkers(
  candidates: readonly Candidate[],
  { blocks, localCount }: Body,
  flow: ControlFlow,
): readonly (readonly Marker[] | undefined)[] | undefined {
  const markers = new Array<Marker[] | undefined>(blocks.length);
  const owners = new Array<Candidate | undefined>(localCount);
  const isAlloca = new Array<true | undefined>(localCount);
  for (let i = 0; i < candidates.length; i++) owners[candidates[i].alloca.result!.index] = candidates[i];
  for (let rank = 0; rank < flow.order.length; rank++) {
    const index = flow.order[rank];
    const { instructions } = blocks[index];
    for (let i = 0; i < instructions.length; i++) {
      const instruction: Instruction = instructions[i];
      const { opcode, operands, result } = instruction;
      if (opcode === "alloca") isAlloca[result!.index] = true;
      else if (opcode === "store") escape(owners, operands[0]);
      else if (opcode === "getelementptr") owners[result!.index] = ownerOf(owners, operands[0]);
      else if (opcode === "call" || opcode === "invoke" || opcode === "callbr") {
        const callee = calleeOf(instruction);
        if (!callee?.isIntrinsic) { for (let k = 0; k < operands.length; k++) escape(owners, operands[k]); }
        else if (callee.name.startsWith("llvm.lifetime.")) {
          const marked = operands[operands.length - 1];
          const local = ownerOf(owners, marked);
          if (marked.kind === "local" ? !isAlloca[marked.index] : !isUndefined(marked)) return undefined;
          if (!local) continue;
          const starts = callee.name.startsWith("start", "llvm.lifetime.".length);
          local.starts ||= starts;
          pushAt(markers, index, { local, starts });
        }
      }
    }
  }
  return markers;
}

function ownerOf(owners: readonly (Candidate | undefined)[], value: Value): Candidate | undefined {
  return value.kind === "local" ? owners[value.index] : undefined;
}

function escape(owners: readonly (Candidate | undefined)[], value: Value): void {
  const local = ownerOf(owners, value);
  if (local) local.escapes = true;
}

/** Sets only grow, and each round carries them along every forward edge, so a few rounds settle them. */
function findConflicts(markers: readonly (readonly Marker[] | undefined)[], { blocks }: Body, flow: ControlFlow): void {
  const entering = new Array<bigint>(blocks.length).fill(0n);
  const isStale = intTable(blocks.length, 1);
  for (let isSettled = false; !isSettled;) {
    isSettled = true;
    for (let rank = 0; rank < flow.order.length; rank++) {
      const index = flow.order[rank];
      if (!isStale[index]) continue;
      isStale[index] = 0;
      const own = markers[index];
      const alive = own === undefined ? entering[index] : aliveAfter(own, entering[index]);
      if (alive === 0n) continue;
      const { targets } = terminatorOf(blocks[index]);
      for (let i = 0; i < targets.length; i++) {
        const target = targets[i];
        const joined = entering[target] === 0n ? alive : entering[target] | alive;
        if (joined === entering[target]) continue;
        entering[target] = joined;
        isStale[target] = 1;
        if (flow.rank[target] <= rank) isSettled = false;
      }
    }
  }
}

/** Notes the conflicts on the way. */
function aliveAfter(markers: readonly Marker[], alive: bigint): bigint {
  for (let i = 0; i < markers.length; i++) {
    const { local, starts } = markers[i];
    if (starts) local.conflicts |= alive;
    alive = starts ? alive | local.bit : alive & ~local.bit;
  }
  return alive;
}
