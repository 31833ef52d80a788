/**
 * What `-print-after`, `-time-passes`, `-stats` and `-rewrite-limit` show.
 *
 * @module
 */

import type { PhaseEvent, RewriteEvent } from "../core/target/options.ts";
import { type Invocation, UsageError } from "./flags.ts";

const FALL_BACK = "fall-back";

export interface Observer {
  /** Undefined when nothing was asked for, so that the compiler does not read the clock. */
  readonly observe: ((event: PhaseEvent) => void) | undefined;
  readonly observeRewrite: ((event: RewriteEvent) => void) | undefined;
  readonly finish: () => void;
}

export function observerFor({ printAfter, timePasses, countsRules, options }: Invocation): Observer {
  const isLimited = options.rewriteLimit !== undefined;
  let lastRewrite: RewriteEvent | undefined;
  const times = new Map<string, number>();
  const runs = new Map<string, number>();
  const fired = new Map<string, number>();
  const observeRewrite = (event: RewriteEvent): void => {
    lastRewrite = event;
    fired.set(event.rule, (fired.get(event.rule) ?? 0) + 1);
  };
  const observe = ({ phase, functionName, milliseconds, dump }: PhaseEvent): void => {
    times.set(phase, (times.get(phase) ?? 0) + milliseconds);
    runs.set(phase, (runs.get(phase) ?? 0) + 1);
    if (printAfter !== "all" && !printAfter.includes(phase)) return;
    console.error("%s", `; ${JSON.stringify(functionName)} after ${phase}\n${dump()}`);
  };
  const finish = (): void => {
    const unknown = printAfter === "all"
      ? undefined
      : printAfter.find((phase) => !times.has(phase) && phase !== FALL_BACK);
    if (unknown !== undefined && times.size > 0) {
      throw new UsageError(`No phase "${unknown}" ran: the phases were ${[...times.keys()].join(", ")}`);
    }
    if (timePasses) console.error("%s", timeTable(times) + describeFallBacks(runs));
    if (countsRules) console.error("%s", ruleTable(fired));
    if (isLimited) console.error("%s", describeRewrite(lastRewrite));
  };
  return {
    observe: timePasses || printAfter.length > 0 ? observe : undefined,
    observeRewrite: isLimited || countsRules ? observeRewrite : undefined,
    finish,
  };
}

function describeRewrite(last: RewriteEvent | undefined): string {
  if (last === undefined) return "seldag: no rewrite fired";
  return `seldag: the last rewrite was number ${last.number}: ${last.rule} in ${JSON.stringify(last.functionName)}`;
}

function describeFallBacks(runs: ReadonlyMap<string, number>): string {
  const fellBack = runs.get(FALL_BACK) ?? 0;
  const tried = fellBack + (runs.get("fast-select") ?? 0);
  return tried ? `\nThe fast path fell back for ${fellBack} of ${tried} functions` : "";
}

function ruleTable(fired: ReadonlyMap<string, number>): string {
  const total = [...fired.values()].reduce((sum, each) => sum + each, 0);
  const rows = [...[...fired].sort(([, a], [, b]) => b - a), ["total", total]];
  return rows.map(([rule, count]) => `${String(count).padStart(9)}  ${rule}`).join("\n");
}

function timeTable(times: ReadonlyMap<string, number>): string {
  const total = [...times.values()].reduce((sum, each) => sum + each, 0);
  const row = ([phase, time]: [string, number]): string =>
    `${time.toFixed(1).padStart(9)} ms ${(total ? 100 * time / total : 0).toFixed(1).padStart(6)}%  ${phase}`;
  return [...[...times].map(row), row(["total", total])].join("\n");
}
