/**
 * What the playground's page and its workers say to each other.
 *
 * @module
 */

import type { CompileOptions } from "../../core/target/options.ts";
import type { PageData } from "../explorer/drawing.ts";

export interface Request {
  readonly action: "trace" | "run";
  readonly source: string;
  /** Empty for the one that the IR names. */
  readonly triple: string;
  readonly optLevel: NonNullable<CompileOptions["optLevel"]>;
}

export interface Fault {
  /** From 1, or zero if it lies in no one line. */
  readonly line: number;
  readonly message: string;
}

export type Reply =
  | { readonly kind: "traced"; readonly data: PageData }
  | { readonly kind: "output"; readonly text: string }
  /** The worker may still be running, and is to be stopped. */
  | { readonly kind: "ended"; readonly summary: string; readonly fault?: Fault };

/** What the page is built with. */
export interface PlaygroundData {
  /** The text of the workers' script. */
  readonly worker: string;
  readonly example: string;
}
