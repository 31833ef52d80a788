/**
 * `deno task prove [--quick] [--only PART,...] [PATTERN]` proves the rules, legalizations and selection patterns whose
 * names match, and lists them all with their verdicts. It fails if one is wrong, or if a whole part has too few proved.
 *
 * @module
 */

import "../../targets/preload.ts";
import { parseArgs } from "node:util";
import { provePatterns } from "../../api/testing/prove/selection/prove_patterns.ts";
import type { Finding } from "../../api/testing/prove/verdict.ts";
import { proveStockLegalizations } from "./legalizations.ts";
import { PROVED_MACHINES } from "./machines/machines.ts";
import { proveStockRules } from "./rules.ts";

const REQUIRED_SHARE = 0.9;

interface Row extends Finding {
  /** A row that says no is listed, but has no part in the share. */
  readonly isAboutIntegers?: boolean;
}

interface Part {
  readonly name: string;
  /** What it counts. */
  readonly subject: string;
  readonly prove: (filter: RegExp, isQuick: boolean) => Promise<readonly Row[]>;
}

const PARTS: readonly Part[] = [
  { name: "rules", subject: "integer rules", prove: proveStockRules },
  {
    name: "legalizations",
    subject: "integer legalizations",
    prove: (filter, isQuick) => proveStockLegalizations({ filter, isQuick }),
  },
  ...PROVED_MACHINES.map(({ name, targets, meanings }): Part => ({
    name,
    subject: `integer patterns of ${name}`,
    prove: (filter) => provePatterns(targets(), meanings, { only: (pattern) => filter.test(pattern) }),
  })),
];

function list({ name, status, detail, counterexample }: Row): void {
  console.log("%s", status.padEnd(16), name + (detail ? ` (${detail})` : ""));
  if (counterexample) console.log("%s", counterexample.replace(/^(?=.)/gm, "    "));
}

function countOf(rows: readonly Row[], wanted: Finding["status"]): number {
  return rows.filter(({ status }) => status === wanted).length;
}

async function main(args: string[]): Promise<number> {
  const options = { quick: { type: "boolean", default: false }, only: { type: "string" } } as const;
  const { values: { quick, only }, positionals: [filter] } = parseArgs({ args, options, allowPositionals: true });
  const summaries: string[] = [];
  let hasFailed = false;
  for (const { subject, prove } of PARTS.filter(({ name }) => only?.split(",").includes(name) ?? true)) {
    const rows = await prove(new RegExp(filter ?? ""), quick);
    if (rows.length === 0) continue;
    rows.forEach(list);
    const counted = rows.filter(({ isAboutIntegers = true }) => isAboutIntegers).length;
    const proved = countOf(rows, "proved");
    summaries.push(
      `${proved} of ${counted} ${subject} are proved. Of all ${rows.length} listed, ${
        countOf(rows, "wrong")
      } are wrong, ` +
        `${countOf(rows, "timed out")} timed out and ${countOf(rows, "not expressible")} are not expressible.`,
    );
    hasFailed ||= countOf(rows, "wrong") > 0 || filter === undefined && proved < counted * REQUIRED_SHARE;
  }
  if (summaries.length === 0) {
    console.error("%s", `Nothing matches. The parts are ${PARTS.map(({ name }) => name).join(", ")}`);
    return 2;
  }
  console.log("%s", `\n${summaries.join("\n")}`);
  return hasFailed ? 1 : 0;
}

Deno.exit(await main(Deno.args));
