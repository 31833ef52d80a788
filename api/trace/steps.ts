/**
 * A trace: plain data that says what each phase made of a function.
 *
 * @module
 */

import type { CompileError } from "../../core/support/diagnostic.ts";

/** One function's way through the pipeline. */
export interface FunctionTrace {
  /** Without its `@`. */
  readonly name: string;
  /** One for each phase that ran, in order. */
  readonly steps: readonly TraceStep[];
  /** One for each line of IR that has no code of its own in the last step. */
  readonly fates: readonly TraceFate[];
  /** Why it was refused, if it was. The steps then end early, but always include its text. */
  readonly error?: CompileError;
}

/** What became of a line of IR that has no code of its own. */
export interface TraceFate {
  /** From 1. */
  readonly line: number;
  /** The index of the step that removed the last of it. */
  readonly step: number;
  /** The rule, pass or pattern that did so; failing those, the phase. */
  readonly cause: string;
  /** The lines that took over its work, which may have fates too. None if the work was not needed. */
  readonly into: readonly number[];
}

/** A function after one phase. */
export interface TraceStep {
  /** The phase's name. */
  readonly phase: string;
  /** What its items are: lines of IR, nodes, machine instructions, or lines of assembly. */
  readonly shows: "ir" | "dag" | "code" | "assembly";
  /** Text is all in one block. */
  readonly blocks: readonly TraceBlock[];
  /** The name of the rule behind each of the phase's rewrites. */
  readonly rewrites: readonly string[];
  /** The lines of IR at which each rule applied, the optimizer's too, even if it left nothing behind. */
  readonly sites: readonly { readonly rule: string; readonly line: number }[];
}

/** A basic block. */
export interface TraceBlock {
  /** Such as `b2`. Empty for text. */
  readonly name: string;
  /** The label of the IR's block that it stands for, if it stands for one. */
  readonly label?: string;
  /** The lines of its phis and its jump, while those are only its parameters and its edge. */
  readonly lines?: readonly number[];
  /** In order. Those that the phase removed stand where they were. */
  readonly items: readonly TraceItem[];
}

/** A line, a node or an instruction. */
export interface TraceItem {
  /** It keeps this from step to step, for as long as it does the same work. */
  readonly id: number;
  /** For people: its form may change. */
  readonly text: string;
  /** The lines of IR that it comes from, counted from 1. Items that share one are relatives. */
  readonly lines: readonly number[];
  /** The ids of the nodes whose values a node reads. */
  readonly inputs?: readonly number[];
  /** The id of the effect that a node follows. */
  readonly after?: number;
  /** What this step's phase did to it. */
  readonly change?: "added" | "removed";
  /** The rule or pattern that made or removed it, if one did. */
  readonly cause?: string;
}
