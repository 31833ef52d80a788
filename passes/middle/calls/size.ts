/**
 * Estimates how much code a body is, in instructions, and how much of it is left once a call's arguments are known.
 *
 * @module
 */

import { isPlain } from "../../../core/dag/access.ts";
import { redraft, scalarConstant } from "../../../core/ir/drafts.ts";
import { type Body, type Call, type Instruction, type Phi, terminatorOf } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { BOOLEAN, isConstant, isSameValue } from "../simplify/constants.ts";
import { fold } from "../simplify/fold.ts";
import { calledIntrinsic } from "./intrinsics.ts";

/** Beyond its instruction and its arguments, a call costs the registers that it destroys. */
const CALL_PENALTY = 5;
/** What is gained when an indirect call becomes direct, and so may be inlined in turn. */
const KNOWN_CALLEE_BONUS = 20;

const FREE_INTRINSICS = /^(lifetime|assume|expect|is\.constant|objectsize|invariant|launder|strip|sideeffect)/;

export function sizeOfCall(call: Call): number {
  const intrinsic = calledIntrinsic(call);
  if (intrinsic === undefined) return call.operands[0].kind === "asm" ? 2 : call.operands.length + CALL_PENALTY;
  return FREE_INTRINSICS.test(intrinsic) ? 0 : intrinsic.startsWith("mem") ? 4 : 1;
}

function sizeOf(instruction: Instruction): number {
  const { operands } = instruction;
  switch (instruction.opcode) {
    case "phi":
    case "alloca":
    case "bitcast":
    case "ptrtoint":
    case "inttoptr":
    case "trunc":
    case "freeze":
    case "extractvalue":
    case "insertvalue":
    case "ret":
    case "unreachable":
      return 0;
    case "br":
      return operands.length;
    case "switch":
      return Math.min(2 * (operands.length - 1), operands.length + 4);
    case "getelementptr":
      return operands.some(({ kind }, i) => i > 0 && kind === "local") ? 1 : 0;
    case "call":
    case "invoke":
      return sizeOfCall(instruction);
    default:
      return 1;
  }
}

export function sizeOfBody({ blocks }: Body): number {
  let size = 0;
  let count = 0;
  for (const { instructions } of blocks) {
    for (let i = 0; i < instructions.length; i++) size += sizeOf(instructions[i]);
    count += instructions.length;
  }
  // What makes no code still takes time to compile, and must not be copied without end.
  return Math.max(size, count >> 3);
}

/** What is known of an argument: its value, or that it points into a local of the caller. */
export type Known = Value | "slot" | undefined;

export interface Estimate {
  readonly size: number;
  /** No branch is left. */
  readonly isStraight: boolean;
}

/** Follows constants through the body in one pass, and counts the blocks that they leave reachable. */
class Estimator {
  readonly #known = new Map<Value, Known>();
  /** By block: the reachable blocks that lead to it. */
  readonly #sources = new Map<number, number[]>([[0, []]]);
  #size = 0;
  /** The accesses to the caller's locals, which cost nothing if those become registers. */
  #slotAccesses = 0;
  #slotEscapes = false;
  #isStraight = true;

  constructor(private readonly callee: Parsed, passed: readonly Known[], private readonly context: Context) {
    callee.body.parameters.forEach((parameter, i) => this.#known.set(parameter, passed[i]));
  }

  run(limit: number): Estimate {
    const { body, flow } = this.callee;
    for (const block of flow.order) {
      const isReentered = flow.predecessors[block].some((from) => flow.rank[from] >= flow.rank[block]);
      if (!this.#sources.has(block)) continue;
      for (const instruction of body.blocks[block].instructions) {
        if (instruction.opcode !== "phi") this.#visit(instruction);
        else if (!isReentered) this.#merge(instruction, this.#sources.get(block)!);
      }
      this.#leave(block);
      if (this.#size > limit) break;
    }
    return { size: this.#size + (this.#slotEscapes ? this.#slotAccesses : 0), isStraight: this.#isStraight };
  }

  #valueOf(value: Value): Value {
    const known = value.kind === "local" ? this.#known.get(value) : undefined;
    return known === undefined || known === "slot" ? value : known;
  }

  #merge(phi: Phi, sources: readonly number[]): void {
    if (sources.length > 4) return;
    const [first, ...others] = sources.map((from) => this.#valueOf(phi.operands[phi.blocks.indexOf(from)]));
    if (isConstant(first) && others.every((other) => isSameValue(other, first))) this.#known.set(phi.result!, first);
  }

  #visit(instruction: Instruction): void {
    const { opcode, operands, result } = instruction;
    const intrinsic = calledIntrinsic(instruction);
    if (intrinsic === "is.constant" && result) {
      this.#known.set(result, scalarConstant(BOOLEAN, BigInt(isConstant(this.#valueOf(operands[1])))));
    } else if (!operands.some((operand) => this.#known.get(operand) !== undefined)) this.#size += sizeOf(instruction);
    else if (opcode === "br" || opcode === "switch" || opcode === "ret") return;
    else {
      const current = redraft(instruction, operands.map((operand) => this.#valueOf(operand)));
      const folded = result && fold(current, this.context);
      if (folded) this.#known.set(result, isConstant(folded) ? folded : this.#known.get(folded));
      else if (!this.#usesSlotFreely(current, intrinsic)) this.#size += sizeOf(current);
      const isCall = opcode === "call" || opcode === "invoke";
      if (isCall && current.operands[0] !== operands[0]) this.#size -= KNOWN_CALLEE_BONUS;
    }
  }

  #usesSlotFreely(instruction: Instruction, intrinsic: string | undefined): boolean {
    const { opcode, operands, result } = instruction;
    const place = operands.findIndex((operand) => this.#known.get(operand) === "slot");
    if (place < 0 || intrinsic !== undefined || opcode === "icmp") return false;
    if (opcode === "getelementptr" && sizeOf(instruction) === 0) {
      this.#known.set(result!, "slot");
      return true;
    }
    const isAccess = (opcode === "load" || opcode === "store" && place === 1) && isPlain(instruction.access);
    if (isAccess) this.#slotAccesses++;
    else this.#slotEscapes = true;
    return isAccess;
  }

  #leave(block: number): void {
    const { opcode, operands, targets } = terminatorOf(this.callee.body.blocks[block]);
    let taken = targets;
    if ((opcode === "br" || opcode === "switch") && operands.length > 0) {
      const subject = this.#valueOf(operands[0]);
      if (subject.kind !== "scalar") this.#isStraight = false;
      else if (opcode === "br") taken = [targets[subject.value === 0n ? 1 : 0]];
      else taken = [targets[Math.max(0, operands.findIndex((each, i) => i > 0 && isSameValue(each, subject)))]];
    }
    for (const target of taken) {
      if (!this.#sources.has(target)) this.#sources.set(target, []);
      this.#sources.get(target)!.push(block);
    }
  }
}

/** It stops counting past `limit`. */
export function estimate(callee: Parsed, passed: readonly Known[], limit: number, context: Context): Estimate {
  return new Estimator(callee, passed, context).run(limit);
}
