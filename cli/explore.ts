/**
 * What `-explore` and `-dot` write.
 *
 * @module
 */

import "../targets/preload.ts";
import { dotOf } from "../api/trace/dot.ts";
import { trace, type TraceOptions } from "../api/trace/trace.ts";
import { E } from "../core/support/deps.ts";
import { type CompileError, locate } from "../core/support/diagnostic.ts";
import { NO_POSITION, Refusal } from "../core/support/refusal.ts";
import { writeOutput } from "./files.ts";
import type { Views } from "./flags.ts";

/** Gives what went wrong. A function that is refused is still shown, as far as it got. */
export async function writeViews(
  source: Uint8Array,
  { page, dot, functions }: Views,
  options: TraceOptions,
): Promise<CompileError[]> {
  const traced = trace(source, { ...options, functions });
  const title = options.fileName!;
  if (E.isLeft(traced)) return [traced.left];
  if (traced.right.length === 0) {
    return [locate(new Refusal("Cannot show a module that defines no function", NO_POSITION), "", title)];
  }
  const outcomes = dot === undefined ? [] : [await writeOutput(dot, dotOf(traced.right))];
  if (page !== undefined) {
    const { explorerPage } = await import("./explorer/page.ts");
    outcomes.push(await writeOutput(page, await explorerPage(title, traced.right)));
  }
  return [...traced.right.flatMap(({ error }) => error ?? []), ...outcomes.filter(E.isLeft).map(({ left }) => left)];
}
