/**
 * The data that the page holds.
 *
 * @module
 */

import type { FunctionTrace } from "../../api/trace/steps.ts";

/** Where a graph's boxes and arrows go, in pixels. */
export interface Shape {
  readonly width: number;
  readonly height: number;
  readonly boxes: readonly (readonly [x: number, y: number, width: number, height: number])[];
  /** From one box to another, along an SVG path. */
  readonly arrows: readonly {
    readonly from: number;
    readonly to: number;
    readonly path: string;
    readonly isChain: boolean;
  }[];
}

/** A block, or a part of a large one. */
export interface Drawing {
  /** The block's. */
  readonly name: string;
  /** From 0. */
  readonly part: number;
  readonly title: string;
  /** For each box. The first `ownCount` are the block's, and the rest are nodes elsewhere that those read. */
  readonly ids: readonly number[];
  readonly labels: readonly string[];
  readonly ownCount: number;
  /** An index into the page's shapes. */
  readonly shape: number;
}

export interface DrawnFunction extends Omit<FunctionTrace, "error"> {
  /** By step. */
  readonly drawings: readonly (readonly Drawing[])[];
  /** Why it was refused. A module that was refused as a whole is shown as one function with no name. */
  readonly error: { readonly line: number; readonly message: string; readonly report: string } | undefined;
}

export interface PageData {
  readonly title: string;
  readonly functions: readonly DrawnFunction[];
  readonly shapes: readonly Shape[];
}
