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
  /** Why the phase after the last step gave up, if it did. */
  readonly error?: CompileError;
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
}

/** A basic block. */
export interface TraceBlock {
  /** Such as `b2`. Empty for text. */
  readonly name: string;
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
