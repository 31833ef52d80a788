/**
 * What a machine adds to a function that asks to be protected, profiled or patched. `passes/harden/` puts it in place.
 * Few functions ask, so both are loaded on demand.
 *
 * @module
 */

import type { Instruction } from "../machine/code.ts";
import type { Form } from "../machine/form.ts";
import type { FrameLowering } from "../machine/machine.ts";
import type { Register } from "../machine/register.ts";
import type { Lowering } from "./target.ts";

/** Where the processor lets an indirect branch arrive only at a marker, as with Intel's IBT and Arm's BTI. */
export interface BranchTracking {
  /** The marker that calls need. A function that nothing may call indirectly has none. */
  readonly forCalls: Instruction | undefined;
  /** The marker that jumps need. It is as long as the one for calls. */
  readonly forJumps: Instruction;
  readonly markerBytes: number;
  /** Whether an instruction will do as the marker for calls. */
  readonly acceptsCalls?: (form: Form) => boolean;
  /** Gives the jump through a table that is exempt from tracking, or `undefined` if its targets must be marked. */
  readonly exempt?: (jump: Instruction) => Instruction | undefined;
}

/** How one call differs from others where branches are tracked. */
export interface CallTracking {
  /** Its callee may lack a marker: `nocf_check`. */
  readonly isExempt: boolean;
  /** It may return by an indirect jump, as `setjmp` does, so a marker follows it. */
  readonly isJumpedBackTo: boolean;
}

/** A register that calls may overwrite, in some convention. */
export interface Clearable {
  readonly register: Register;
  readonly isGeneral: boolean;
  readonly carriesArguments: boolean;
  /** Instructions may write it without naming it among their operands. */
  readonly isScratch?: boolean;
  /** Sets it to zero. It may change the flags. */
  readonly clear: Instruction;
}

/** Registers that are neither general nor allocated, and are cleared together. */
export interface ClearableUnit {
  readonly isUsedBy: (form: Form) => boolean;
  readonly clear: readonly Instruction[];
}

/** A call that comes before a function's prologue, and that keeps all its arguments. */
export interface EarlyCall {
  readonly call: Instruction;
  /** As long as the call, for a program that patches that in when it runs. */
  readonly nop: Instruction;
}

/** One function's share of what its machine can do. A target that honours a request gives the fields for it. */
export interface Hardening {
  /** Stands in for the machine's frames, as when they sign the return address. */
  readonly frame?: FrameLowering;
  /** Set if the function's indirect branches are tracked. */
  readonly tracking?: BranchTracking;
  /** Gives the replacement for a call or a return, if it needs one. */
  readonly replace?: (instruction: Instruction) => readonly Instruction[] | undefined;

  /** What patchable entries are counted in. With `bits`, those before a function are written as data. */
  readonly nop?: { readonly instruction: Instruction; readonly bytes: number; readonly bits?: bigint };
  /** Fills the room of so many of those with fewer instructions, for the part of an entry that is run. */
  readonly longNops?: (count: number) => readonly Instruction[];

  /** For `fentry-call`: the call to `__fentry__`. */
  readonly fentry?: EarlyCall;
  /** Gives the code that calls a profiler's function before the prologue, if it is not called as other functions are. */
  readonly earlyProfiling?: (name: string) => readonly Instruction[] | undefined;
  /** `mcount` takes the function's return address as its argument. */
  readonly mcountTakesCaller?: boolean;

  /** For `zero-call-used-regs`. */
  readonly clearable?: readonly Clearable[];
  readonly clearableUnits?: readonly ClearableUnit[];
}

const ATTRIBUTES: ReadonlySet<string> = new Set([
  "branch-target-enforcement",
  "fentry-call",
  "instrument-function-entry",
  "instrument-function-entry-inlined",
  "instrument-function-exit",
  "instrument-function-exit-inlined",
  "mnop-mcount",
  "mrecord-mcount",
  "patchable-function",
  "patchable-function-entry",
  "patchable-function-prefix",
  "sign-return-address",
  "zero-call-used-regs",
]);

const FLAGS = ["branch-target-enforcement", "cf-protection-branch", "cf-protection-return", "sign-return-address"];

/** A module's functions share a few lists of attributes. */
const answers = new WeakMap<object, boolean>();

/** Whether the function may need anything of `passes/harden/`. */
export function asksForHardening({ function: { signature: { attributes } }, module: { flags } }: Lowering): boolean {
  if (!answers.has(attributes)) answers.set(attributes, [...attributes.keys()].some((name) => ATTRIBUTES.has(name)));
  if (!answers.has(flags)) answers.set(flags, FLAGS.some((name) => flags.get(name)));
  return answers.get(attributes)! || answers.get(flags)!;
}
