/**
 * A trace's DAGs in Graphviz's language: a graph for each phase that changed one.
 *
 * @module
 */

import type { FunctionTrace, TraceBlock, TraceItem, TraceStep } from "./steps.ts";

/** Graphviz reads escapes and entities even between quotes. */
function quoted(...lines: string[]): string {
  const escaped = (line: string): string =>
    line.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;").replace(/\p{Cc}/gu, "\ufffd");
  return `"${lines.map(escaped).join("\\n")}"`;
}

function statements({ id, text, cause, change }: TraceItem): string {
  const fill = change === "added" ? ", style=filled, fillcolor=palegreen" : "";
  return `    t${id} [label=${quoted(text, ...change && cause ? [cause] : [])}${fill}];`;
}

function edges({ id, inputs = [], after }: TraceItem): string[] {
  const chain = after === undefined ? [] : [`  t${after} -> t${id} [style=dashed];`];
  return [...inputs.map((input) => `  t${input} -> t${id};`), ...chain];
}

function graph(name: string, { phase, blocks }: TraceStep): string {
  const present = ({ items }: TraceBlock): TraceItem[] => items.filter(({ change }) => change !== "removed");
  const title = quoted(`${name} after ${phase}`);
  return [
    `digraph ${title} {`,
    `  label=${title}; labelloc=t; node [shape=box, fontname=monospace];`,
    ...blocks.flatMap((
      block,
    ) => [
      `  subgraph cluster_${block.name} {`,
      `    label=${quoted(`${block.name} ${block.label ?? ""}`.trim())};`,
      ...present(block).map(statements),
      "  }",
    ]),
    ...blocks.flatMap(present).flatMap(edges),
    "}\n",
  ].join("\n");
}

export function dotOf(functions: readonly FunctionTrace[]): string {
  const isNews = ({ shows, phase, blocks }: TraceStep): boolean =>
    shows === "dag" && (phase === "build" || blocks.some(({ items }) => items.some(({ change }) => change)));
  return functions.flatMap(({ name, steps }) => steps.filter(isNews).map((step) => graph(name, step))).join("");
}
