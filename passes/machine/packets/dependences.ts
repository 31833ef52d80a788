/**
 * The dependence graph of a short run of final instructions, with a bit for each in every set of them.
 *
 * An instruction is known by its operands and its traits. One that is neither pure nor a declared access, such as a
 * volatile one, keeps its order with every access and with others like it.
 *
 * @module
 */

import { type Displacement, type Instruction, stepsBase } from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";
import {
  addAll,
  addRegister,
  emptySet,
  NO_REGISTER,
  type Register,
  type RegisterSet,
} from "../../../core/machine/register.ts";
import type { Issue } from "./rules.ts";

/** So many instructions fit in a mask that is a small integer. */
export const MOST_NODES = 30;

/** An instruction, with the unwind operations that follow it. */
export interface Member<Own extends Issue = Issue> {
  readonly instruction: Instruction;
  readonly issue: Own;
  readonly unwinding: Instruction[];
}

/** An instruction's edges. */
export interface GraphNode {
  /** The later instructions that may not come before it. */
  readonly successors: number;
  /** Those of them that must be in a later packet. */
  readonly strict: number;
  /** Those of them that read its result, and could share its packet if that were forwarded. */
  readonly consumers: number;
  /** How many packets must come before its own, if nothing is forwarded. */
  readonly depth: number;
}

interface Effects {
  readonly reads: RegisterSet;
  readonly writes: RegisterSet;
  readonly access: "none" | "load" | "store" | "unknown";
}

/** The jump that placing adds has no `control` of its own. */
export function passesControl({ control, firstBlock }: Form): boolean {
  return control !== undefined || firstBlock >= 0;
}

function effectsOf({ instruction: { form, operands }, issue: { implicit } }: Member): Effects {
  const reads = emptySet();
  const writes = emptySet();
  form.registers.forEach((index, k) => {
    const register = operands[index] as Register;
    // A call's results come from the callee, once the packet is over.
    if (register === NO_REGISTER || k < form.defCount && form.control) return;
    addRegister(k < form.defCount ? writes : reads, register);
  });
  const last = form.firstDisplacement;
  if (last >= 0 && stepsBase(operands[last] as Displacement)) addRegister(writes, operands[last - 2] as Register);
  if (implicit) {
    addAll(reads, implicit.reads);
    addAll(writes, implicit.writes);
  }
  const isHarmless = form.isPure || form.isCopy || passesControl(form);
  return { reads, writes, access: form.memory?.kind ?? (isHarmless ? "none" : "unknown") };
}

function intersect(a: RegisterSet, b: RegisterSet): boolean {
  return (a[0] & b[0] | a[1] & b[1] | a[2] & b[2] | a[3] & b[3]) !== 0;
}

/** If their base is written between the two, that orders them anyway. */
function areDisjoint(a: Instruction, b: Instruction): boolean {
  const [i, j] = [a.form.firstDisplacement, b.form.firstDisplacement];
  if (i < 0 || j < 0 || a.operands[i - 2] !== b.operands[j - 2] || a.operands[i - 1] !== b.operands[j - 1]) {
    return false;
  }
  const [first, second] = [a.operands[i] as Displacement, b.operands[j] as Displacement];
  const isAlike = first.symbol === second.symbol && first.constant === second.constant && first.scale === second.scale;
  if (!isAlike || first.mode !== "" || second.mode !== "") return false;
  return first.offset + a.form.memory!.bytes <= second.offset || second.offset + b.form.memory!.bytes <= first.offset;
}

/** Within a packet, a load does not see a store, and stores land in their order. */
function memoryOrder(earlier: Effects, later: Effects, a: Instruction, b: Instruction): "any" | "kept" | "strict" {
  if (earlier.access === "none" || later.access === "none") return "any";
  if (earlier.access === "load" && later.access === "load") return "any";
  if (earlier.access !== "unknown" && later.access !== "unknown" && areDisjoint(a, b)) return "any";
  return earlier.access === "load" || earlier.access === "store" && later.access === "store" ? "kept" : "strict";
}

/** Requires: at most `MOST_NODES` members, of which only the last may pass control on. */
export function dependencesOf(members: readonly Member[]): readonly GraphNode[] {
  const effects = members.map(effectsOf);
  const depths = members.map(() => 0);
  return members.map(({ instruction, unwinding }, i) => {
    const earlier = effects[i];
    let successors = 0;
    let strict = 0;
    let consumers = 0;
    for (let j = i + 1; j < members.length; j++) {
      const later = effects[j];
      const next = members[j];
      const order = memoryOrder(earlier, later, instruction, next.instruction);
      const isStrict = order === "strict" || intersect(earlier.writes, later.writes);
      const isConsumer = intersect(earlier.writes, later.reads);
      const isKept = order === "kept" || intersect(earlier.reads, later.writes) ||
        passesControl(next.instruction.form) || unwinding.length > 0 && next.unwinding.length > 0;
      if (!isStrict && !isConsumer && !isKept) continue;
      successors |= 1 << j;
      if (isStrict) strict |= 1 << j;
      else if (isConsumer) consumers |= 1 << j;
      depths[j] = Math.max(depths[j], depths[i] + (isStrict || isConsumer ? 1 : 0));
    }
    return { successors, strict, consumers, depth: depths[i] };
  });
}
