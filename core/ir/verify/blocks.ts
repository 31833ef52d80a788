/**
 * The rules on what stands where in a block, and on the edges between blocks.
 *
 * @module
 */

import type { ControlFlow } from "../../support/control_flow.ts";
import { refuse } from "../../support/refusal.ts";
import { intTable } from "../../support/tables.ts";
import {
  type BasicBlock,
  type Call,
  type CatchSwitch,
  type Instruction,
  isFuncletPad,
  type Phi,
  type Terminator,
  terminatorOf,
} from "../instruction.ts";
import { TOKEN } from "../type.ts";
import type { Value } from "../value.ts";

/** How a block is entered. */
enum Entrance {
  jump,
  unwinding,
  catchswitch,
}

const ENTRANCE_RULES = [
  "must start with a landingpad or another pad",
  "can only be unwound to",
  "must be entered by a catchswitch",
];

/** Checks that phis come first, then any pad. */
function verifyOrder({ instructions }: BasicBlock): Entrance {
  let start = 0;
  while (instructions[start].opcode === "phi") start++;
  let entrance = Entrance.jump;
  for (let i = start; i < instructions.length; i++) {
    const instruction = instructions[i];
    const opcode = instruction.opcode;
    if (opcode === "call") {
      if (instruction.tail === "musttail") verifyReturnFollows(instructions, i);
    } else if (opcode === "phi" || opcode === "landingpad" || instruction.type === TOKEN && isFuncletPad(instruction)) {
      if (i > start) refuse(`Invalid ${opcode}: only phis may come before it in its block`, instruction.position);
      entrance = opcode === "catchpad" ? Entrance.catchswitch : Entrance.unwinding;
    }
  }
  return entrance;
}

function entranceBy(exit: Terminator | Call, edge: number): Entrance {
  const { opcode } = exit;
  if (opcode === "catchswitch") {
    return edge < (exit as CatchSwitch).blocks.length ? Entrance.catchswitch : Entrance.unwinding;
  }
  return opcode === "invoke" && edge === 1 || opcode === "cleanupret" ? Entrance.unwinding : Entrance.jump;
}

function verifyReturnFollows(instructions: readonly Instruction[], call: number): void {
  let last = call;
  if (instructions[call + 1].opcode === "bitcast" && instructions[call + 1].operands[0] === instructions[call].result) {
    last++;
  }
  const next = instructions[last + 1];
  if (next.opcode !== "ret" || next.operands[0] !== instructions[last].result && next.operands[0]?.kind !== "undef") {
    refuse("Invalid musttail call: a ret of its result must follow it", instructions[call].position);
  }
}

export function verifyBlocks(blocks: readonly BasicBlock[], flow: ControlFlow): void {
  const entrances = blocks.map(verifyOrder);
  if (entrances[0] !== Entrance.jump) {
    refuse("The entry block cannot be a landing pad", blocks[0].instructions[0].position);
  }
  let hasPhis = false;
  for (let block = 0; block < blocks.length; block++) {
    const exit = terminatorOf(blocks[block]);
    const { opcode, targets, position } = exit;
    hasPhis ||= blocks[block].instructions[0].opcode === "phi";
    for (let i = 0; i < targets.length; i++) {
      const target = targets[i];
      if (target === 0) refuse(`Invalid ${opcode}: nothing may branch to the entry block`, position);
      if (entrances[target] === entranceBy(exit, i)) continue;
      const rule = ENTRANCE_RULES[entrances[target]];
      refuse(`Invalid ${opcode}: "%${blocks[target].name}" ${rule}`, position);
    }
  }
  if (hasPhis) verifyPhis(blocks, flow.order.length === blocks.length ? flow.predecessors : allPredecessors(blocks));
}

/** The unreachable ones too, which phis must also list. */
function allPredecessors(blocks: readonly BasicBlock[]): number[][] {
  const predecessors = blocks.map((): number[] => []);
  blocks.forEach((block, from) => {
    for (const target of terminatorOf(block).targets) predecessors[target].push(from);
  });
  return predecessors;
}

function verifyPhis(blocks: readonly BasicBlock[], predecessors: ControlFlow["predecessors"]): void {
  // By predecessor: its edges that no operand has matched yet, and the operand that last matched one.
  const unmatched = intTable(blocks.length);
  const matched = intTable(blocks.length);
  for (let block = 0; block < blocks.length; block++) {
    const { instructions } = blocks[block];
    const edges = predecessors[block];
    for (let at = 0; instructions[at].opcode === "phi"; at++) {
      const phi = instructions[at] as Phi;
      for (let i = 0; i < edges.length; i++) {
        unmatched[edges[i]]++;
        matched[edges[i]] = -1;
      }
      for (let i = 0; i < phi.blocks.length; i++) {
        const from = phi.blocks[i];
        if (unmatched[from]-- === 0) invalidPhi(phi, blocks[from], "more values than there are edges");
        if (matched[from] >= 0 && !isSameIncoming(phi.operands[i], phi.operands[matched[from]])) {
          invalidPhi(phi, blocks[from], "different values");
        }
        matched[from] = i;
      }
      if (phi.blocks.length < edges.length) {
        invalidPhi(phi, blocks[edges.find((from) => unmatched[from] > 0)!], "no value for an edge");
      }
    }
  }
}

function invalidPhi(phi: Phi, from: BasicBlock, fault: string): never {
  refuse(`Invalid phi: it has ${fault} from "%${from.name}"`, phi.position);
}

function areSame<T>(left: ArrayLike<T>, right: ArrayLike<T>, isSame: (a: T, b: T) => boolean = Object.is): boolean {
  return left.length === right.length && Array.from(left).every((each, i) => isSame(each, right[i]));
}

/** Whether a phi may take both from one block. Constants are not interned, and an expression's flags do not count. */
function isSameIncoming(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (a.type !== b.type) return false;
  if (a.kind === "scalar" && b.kind === "scalar") return a.value === b.value;
  if (a.kind === "global" && b.kind === "global") return a.global === b.global;
  if (a.kind === "aggregate" && b.kind === "aggregate") return areSame(a.members, b.members, isSameIncoming);
  if (a.kind === "bytes" && b.kind === "bytes") return areSame(a.bytes, b.bytes);
  if (a.kind === "blockaddress" && b.kind === "blockaddress") return a.function === b.function && a.block === b.block;
  if (a.kind === "expression" && b.kind === "expression") {
    const left = a.operation;
    const right = b.operation;
    return left.opcode === right.opcode && left.sourceType === right.sourceType &&
      areSame(left.indices, right.indices) && areSame(left.operands, right.operands, isSameIncoming);
  }
  return a.kind === b.kind && (a.kind === "zero" || a.kind === "undef" || a.kind === "poison");
}
