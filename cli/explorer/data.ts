/**
 * From a module to the data that the page holds.
 *
 * @module
 */

import { openSource } from "../../api/sources.ts";
import { SourceLines } from "../../api/trace/lines.ts";
import type { FunctionTrace, TraceItem } from "../../api/trace/steps.ts";
import { trace, type TraceOptions } from "../../api/trace/trace.ts";
import { E } from "../../core/support/deps.ts";
import { type CompileError, formatError, locate, type Result } from "../../core/support/diagnostic.ts";
import type { Source } from "../../core/support/exported.ts";
import { attempt, NO_POSITION, Refusal } from "../../core/support/refusal.ts";
import type { PageData } from "./drawing.ts";

/** How many lines are shown on each side of a fault in the module as a whole. */
const CONTEXT = 100;

/** Ensures: there is a function, or an error. */
export function traceToShow(source: Source, options: TraceOptions): Result<FunctionTrace[]> {
  const traced = trace(source, options);
  if (E.isLeft(traced) || traced.right.length > 0) return traced;
  const refusal = new Refusal("Cannot show a module that defines no function", NO_POSITION);
  return E.left(locate(refusal, "", options.fileName!));
}

function linesAround({ line, sourceLine }: CompileError, source: Source): TraceItem[] {
  const item = (number: number, text: string): TraceItem => ({ id: -number, text, lines: [number] });
  if (line === 0) return [];
  const lines = attempt(() => new SourceLines(openSource(source).listing()));
  if (E.isLeft(lines)) return [item(line, sourceLine)];
  const first = Math.max(1, line - CONTEXT);
  return Array.from({ length: line + CONTEXT - first }, (_, i) => first + i).flatMap((number) => {
    const text = lines.right.textOf(number);
    return text === undefined ? [] : [item(number, text)];
  });
}

function refusedModule(error: CompileError, source: Source): FunctionTrace {
  const blocks = [{ name: "", items: linesAround(error, source) }];
  return { name: "", steps: [{ phase: "parse", shows: "ir", blocks, rewrites: [], sites: [] }], fates: [], error };
}

export async function pageData(title: string, source: Source, traced: Result<FunctionTrace[]>): Promise<PageData> {
  // Graphviz is large, and `-dot` does without it.
  const { Layouts } = await import("./layout.ts");
  const layouts = await Layouts.start();
  const traces = E.isLeft(traced) ? [refusedModule(traced.left, source)] : traced.right;
  const functions = traces.map(({ error, ...rest }) => ({
    ...rest,
    error: error && { line: error.line, message: error.message, report: formatError(error) },
    drawings: rest.steps.map((step) => layouts.drawingsOf(step)),
  }));
  return { title, functions, shapes: layouts.shapes };
}
