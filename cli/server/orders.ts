/**
 * What the dispatcher and its workers say to each other.
 *
 * @module
 */

import type { Queue, Share } from "../../api/workers/queue.ts";
import type { CompileRequest, Frame, Verdict } from "./protocol.ts";

export interface Assignment {
  readonly kind: "lead" | "help";
  readonly request: CompileRequest;
  readonly bytes: Uint8Array;
  /** How many workers may come to help. */
  readonly helpers: number;
  /** In shared memory, since a busy worker reads no messages. */
  readonly signals: Int32Array;
}

/** The signal that is set when the worker should stop. */
export const STOP = 0;
/** The signal that holds how far a leader has come, out of `WHOLE`. */
export const PROGRESS = 1;
export const WHOLE = 2 ** 30;

/** A helper that gets no queue, or a leader no share, should stop waiting. */
export type Order =
  | Assignment
  | { readonly kind: "queue"; readonly queue?: Queue }
  | { readonly kind: "share"; readonly share?: Share };

/** `free` is said after starting and after helping, and `done` after leading. A `swollen` worker should be replaced. */
export type Report =
  | { readonly kind: "free" | "swollen" }
  | { readonly kind: "queue"; readonly queue: Queue }
  | { readonly kind: "share"; readonly share: Share }
  | { readonly kind: "done"; readonly result: Frame<Verdict>; readonly hits: number };
