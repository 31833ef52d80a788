/**
 * Value numbering by a hash table that is scoped by dominance.
 *
 * Blocks come in dominator preorder, so an entry whose block does not dominate the current one is never good again, and
 * such entries are at the front of their chain.
 *
 * @module
 */

import { swapCondition } from "../../../core/dag/condition.ts";
import type { Call, Computation, Instruction, Phi } from "../../../core/ir/instruction.ts";
import { TOKEN } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { type ControlFlow, dominates } from "../../../core/support/control_flow.ts";
import type { Context } from "../context.ts";
import { Touch, touchOf } from "../effects.ts";
import { areSameValues, isSameOperation, isSameValue } from "./constants.ts";

export interface Numbered {
  instruction: Instruction;
  readonly block: number;
  readonly next: Numbered | undefined;
}

const LONGEST_SEARCH = 8;

export function commutes(opcode: string): boolean {
  return opcode === "add" || opcode === "mul" || opcode === "and" || opcode === "or" || opcode === "xor" ||
    opcode === "fadd" || opcode === "fmul";
}

/** Whether a second one with the same operands gives the same. A division may trap, but then the first already has. */
export function isRepeatable(instruction: Instruction, context: Context): boolean {
  if (instruction.result === undefined || instruction.type === TOKEN) return false;
  switch (instruction.opcode) {
    case "call":
      return instruction.operands[0].kind === "global" && !instruction.signature.isUnmergeable &&
        instruction.tail !== "musttail" && instruction.funclet === undefined &&
        touchOf(context.effectsOf(instruction)) === Touch.none;
    case "load":
    case "alloca":
    case "invoke":
    case "callbr":
    case "cmpxchg":
    case "atomicrmw":
    case "va_arg":
    case "landingpad":
      return false;
    default:
      return true;
  }
}

function hashOfValue(value: Value): number {
  switch (value.kind) {
    case "local":
      return value.index;
    case "scalar":
      return Number(value.value) % 0x3fffffdd + 0x5555 | 0;
    case "global":
      return ~value.global.index;
    case "expression":
      return hashOfValues(value.operation.operands);
    case "aggregate":
      return hashOfValues(value.members.slice(0, 4));
    default:
      return 1;
  }
}

/** The order does not matter. */
function hashOfValues(values: readonly Value[]): number {
  let hash = 0;
  for (let i = 0; i < values.length; i++) {
    const mixed = Math.imul(hashOfValue(values[i]), 0x9e3779b1);
    hash = hash + (mixed ^ mixed >>> 15) | 0;
  }
  return hash;
}

export function hashOf(instruction: Instruction, block: number): number {
  const { opcode, operands, indices } = instruction as Computation;
  const extra = instruction.opcode === "phi" ? block : opcode === "extractvalue" ? indices[0] : 0;
  return hashOfValues(operands) + opcode.charCodeAt(0) * 64 + opcode.length + extra * 8192 & 0x3fffffff;
}

function areMirrored(a: Computation, b: Computation): boolean {
  const isComparison = a.opcode === "icmp" || a.opcode === "fcmp";
  return (isComparison ? a.indices[0] === swapCondition(b.indices[0]) : commutes(a.opcode)) &&
    isSameValue(a.operands[0], b.operands[1]) && isSameValue(a.operands[1], b.operands[0]);
}

function areEqual(a: Instruction, b: Instruction): boolean {
  if (a.opcode !== b.opcode || a.type !== b.type) return false;
  if (a.opcode === "phi") {
    return areSameValues(a.operands, b.operands) && a.blocks.every((from, i) => from === (b as Phi).blocks[i]);
  }
  if (a.opcode === "call") {
    const [first, second] = [a.signature, (b as Call).signature];
    // The attributes of a result are promises, and so are those of arguments.
    return first.type === second.type && first.result === second.result && areSameValues(a.operands, b.operands) &&
      first.parameters.every((parameter, i) => parameter === second.parameters[i]);
  }
  return isSameOperation(a as Computation, b as Computation) || areMirrored(a as Computation, b as Computation);
}

export class Numbering {
  readonly #chains = new Map<number, Numbered | undefined>();

  constructor(readonly flow: ControlFlow) {}

  /** An equal instruction that is available in the block. Its flags may differ. */
  find(instruction: Instruction, hash: number, block: number): Numbered | undefined {
    let entry = this.#chainAt(hash, block);
    for (let tries = 0; entry !== undefined && tries < LONGEST_SEARCH; tries++, entry = entry.next) {
      if (areEqual(entry.instruction, instruction) && (instruction.opcode !== "phi" || entry.block === block)) {
        return entry;
      }
    }
    return undefined;
  }

  add(instruction: Instruction, hash: number, block: number): void {
    this.#chains.set(hash, { instruction, block, next: this.#chainAt(hash, block) });
  }

  #chainAt(hash: number, block: number): Numbered | undefined {
    const first = this.#chains.get(hash);
    let entry = first;
    while (entry !== undefined && !dominates(this.flow, entry.block, block)) entry = entry.next;
    if (entry !== first) this.#chains.set(hash, entry);
    return entry;
  }
}
