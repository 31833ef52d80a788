/**
 * Unwind operations as the directives of ARM's exception-handling ABI (EHABI). Those describe a whole prologue, as the
 * steps that lowered the stack pointer: pushes, padding, and at last where the frame pointer was set.
 *
 * @module
 */

import type { Directives } from "../../core/machine/directives.ts";
import { bankOf, type Register } from "../../core/machine/register.ts";
import type { UnwindOp } from "../../core/object/unwind.ts";
import { GENERAL, registerName, STACK_POINTER } from "./registers.ts";

/** Registers of one bank that lie side by side, between two depths below the canonical frame address. */
interface Push {
  /** From the lowest address up. */
  readonly registers: Register[];
  readonly from: number;
  to: number;
}

/** One thing that a prologue does. */
export type Step =
  /** The registers are all core ones or all doubles, from the lowest address up. */
  | { readonly kind: "push"; readonly registers: readonly Register[] }
  | { readonly kind: "pad"; readonly bytes: number }
  /** It sets the frame pointer to the stack pointer plus the offset. */
  | { readonly kind: "frame"; readonly register: Register; readonly offset: number };

export function isCore(register: Register): boolean {
  return bankOf(register) === GENERAL.bank;
}

/** In the order in which they lower the stack pointer. */
function pushesIn(ops: readonly UnwindOp[]): Push[] {
  const pushes: Push[] = [];
  for (const { register, offset } of ops.filter((op) => op.kind === "saved").sort((a, b) => b.offset - a.offset)) {
    const to = -offset;
    const from = to - (isCore(register) ? 4 : 8);
    const last = pushes.at(-1);
    if (last?.to === from && isCore(last.registers[0]) === isCore(register) && register < last.registers[0]) {
      last.registers.unshift(register);
      last.to = to;
    } else pushes.push({ registers: [register], from, to });
  }
  return pushes;
}

/** Requires: the doubles of one push have consecutive numbers, as `vpush` does. */
function pushDirective(registers: readonly Register[]): string {
  const names = registers.map((register) => registerName(register));
  if (isCore(registers[0])) return `\t.save {${names.join(", ")}}\n`;
  return `\t.vsave {${names.length === 1 ? names[0] : `${names[0]}-${names.at(-1)}`}}\n`;
}

/** Requires: the operations are all of a function's, and describe its prologue. */
export function prologueOf(ops: readonly UnwindOp[]): Step[] {
  const steps: Step[] = [];
  let depth = 0;
  function padTo(lower: number): void {
    if (lower <= depth) return;
    steps.push({ kind: "pad", bytes: lower - depth });
    depth = lower;
  }

  for (const push of pushesIn(ops)) {
    padTo(push.from);
    steps.push({ kind: "push", registers: push.registers });
    depth = push.to;
  }
  for (const op of ops) {
    if (op.kind !== "cfa" && op.kind !== "cfaOffset") continue;
    if (op.kind === "cfaOffset" || op.register === STACK_POINTER) padTo(op.offset);
    else steps.push({ kind: "frame", register: op.register, offset: depth - op.offset });
  }
  return steps;
}

function directiveFor(step: Step): string {
  if (step.kind === "push") return pushDirective(step.registers);
  if (step.kind === "pad") return `\t.pad #${step.bytes}\n`;
  return `\t.setfp ${registerName(step.register)}, sp, #${step.offset}\n`;
}

/** A function's entry is closed only after its LSDA, which is part of it. */
export const EHABI_DIRECTIVES: Pick<Directives, "openFrame" | "unwind" | "closeFrame" | "openHandlerData"> = {
  openFrame: (handling) => `\t.fnstart\n${handling ? `\t.personality\t${handling.personality}\n` : ""}`,
  unwind: (ops) => prologueOf(ops).map(directiveFor).join(""),
  closeFrame: () => "",
  openHandlerData: () => "\t.handlerdata\n",
};
