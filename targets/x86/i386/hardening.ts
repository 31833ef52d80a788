/**
 * Control-flow enforcement (CET) and patchable entries in 32-bit mode. The call by which code finds its own address goes
 * to the next instruction, and so leaves a shadow stack alone.
 *
 * @module
 */

import { type Instruction, make } from "../../../core/machine/code.ts";
import { type Form, form } from "../../../core/machine/form.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { BranchTracking, Hardening } from "../../../core/target/hardening.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { JUMP_INDIRECT } from "../instructions/control.ts";
import { BUILTIN_JUMPS } from "./builtin_jumps.ts";
import { narrowed } from "./narrow.ts";
import { JUMP_THROUGH_TABLE } from "./symbols.ts";

const END_BRANCH = make(form("endbr32", []));

const UNTRACKED: ReadonlyMap<Form, Form> = new Map(
  ([[narrowed(JUMP_INDIRECT), "{0}"], [JUMP_THROUGH_TABLE, "{1}(,{0},4)"]] as const)
    .map(([jump, target]) => [jump, form(`notrack jmp *${target}`, jump.operands, jump)]),
);

const TRACKING: BranchTracking = {
  forCalls: END_BRANCH,
  forJumps: END_BRANCH,
  markerBytes: 4,
  exempt: (jump) => UNTRACKED.has(jump.form) ? { ...jump, form: UNTRACKED.get(jump.form)! } : undefined,
};

function refuseBuiltinJump({ form, position }: Instruction): undefined {
  if (form === BUILTIN_JUMPS.set || form === BUILTIN_JUMPS.jump) {
    refuse("Cannot compile __builtin_setjmp or __builtin_longjmp with control-flow protection on i386", position);
  }
}

export function hardeningFor({ function: owner, module: { flags } }: Lowering): Hardening {
  const isTracked = Boolean(flags.get("cf-protection-branch"));
  const tracking = owner.signature.attributes.has("nocf_check") ? { ...TRACKING, forCalls: undefined } : TRACKING;
  return {
    tracking: isTracked ? tracking : undefined,
    replace: isTracked || flags.get("cf-protection-return") ? refuseBuiltinJump : undefined,
    nop: { instruction: make(form("nop", [])), bytes: 1 },
  };
}
