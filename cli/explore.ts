/**
 * What `-explore` and `-dot` write.
 *
 * @module
 */

import "../targets/preload.ts";
import { dotOf } from "../api/trace/dot.ts";
import type { TraceOptions } from "../api/trace/trace.ts";
import { E } from "../core/support/deps.ts";
import type { CompileError } from "../core/support/diagnostic.ts";
import { pageData, traceToShow } from "./explorer/data.ts";
import { writeOutput } from "./files.ts";
import type { Views } from "./flags.ts";

/** Gives what went wrong. The files are written even so, since an earlier run's would pass for this one's. */
export async function writeViews(
  source: Uint8Array,
  { page, dot, functions }: Views,
  options: TraceOptions,
): Promise<CompileError[]> {
  const traced = traceToShow(source, { ...options, functions });
  const traces = E.isLeft(traced) ? [] : traced.right;
  const outcomes = dot === undefined ? [] : [await writeOutput(dot, dotOf(traces))];
  if (page !== undefined) {
    const { explorerPage } = await import("./explorer/page.ts");
    outcomes.push(await writeOutput(page, explorerPage(await pageData(options.fileName!, source, traced))));
  }
  const failures = [traced, ...outcomes].flatMap((each) => each._tag === "Left" ? [each.left] : []);
  return [...traces.flatMap(({ error }) => error ?? []), ...failures];
}
