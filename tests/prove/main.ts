/**
 * `deno task prove [PATTERN]` proves the rules whose names match, and lists them all with their verdicts.
 * It fails if a rule is wrong, or if too few of all the integer rules are proved.
 *
 * @module
 */

import { foldOrReorder } from "../../passes/optimize/combine/constants.ts";
import { nameOfTransform, TRANSFORMS } from "../../passes/optimize/combine/transforms.ts";
import { VECTOR_TRANSFORMS } from "../../passes/optimize/vectors/simplify_vectors.ts";
import { everyRule } from "./catalog.ts";
import { isAboutFloats, proveRules } from "../../api/testing/prove/rules/prove_rules.ts";
import type { Verdict } from "../../api/testing/prove/verdict.ts";

const REQUIRED_SHARE = 0.9;

interface Row extends Verdict {
  readonly name: string;
  readonly isAboutIntegers: boolean;
}

function codeRows(): Row[] {
  const integers = [{ apply: foldOrReorder }, ...TRANSFORMS.integers];
  const groups = { ...TRANSFORMS, integers, vectors: VECTOR_TRANSFORMS };
  return Object.entries(groups).flatMap(([subject, transforms]: [string, readonly { apply: { name: string } }[]]) =>
    [...new Set(transforms.map(nameOfTransform))].map((name): Row => ({
      name,
      isAboutIntegers: subject === "integers",
      status: "not expressible",
      detail: `code about ${subject}`,
    }))
  );
}

async function main([filter]: readonly string[]): Promise<number> {
  const isWanted = ({ name }: { readonly name: string }): boolean => new RegExp(filter ?? "").test(name);
  const rules = everyRule().filter(isWanted);
  const verdicts = await proveRules(rules);
  const rows: Row[] = [
    ...rules.map(({ name, match }, i) => ({ name, isAboutIntegers: !isAboutFloats(match), ...verdicts[i] })),
    ...codeRows().filter(isWanted),
  ];
  if (rows.length === 0) {
    console.error("%s", `No rule's name matches "${filter}"`);
    return 2;
  }
  for (const { name, status, detail } of rows) {
    console.log("%s", status.padEnd(16), name + (detail ? ` (${detail})` : ""));
  }
  const count = (wanted: Verdict["status"]): number => rows.filter(({ status }) => status === wanted).length;
  const integers = rows.filter(({ isAboutIntegers }) => isAboutIntegers).length;
  const proved = count("proved");
  console.log(
    `\n${proved} of ${integers} integer rules are proved. Of all ${rows.length} rules, ${count("wrong")} are wrong, ` +
      `${count("timed out")} timed out and ${count("not expressible")} are not expressible.`,
  );
  return count("wrong") > 0 || filter === undefined && proved < integers * REQUIRED_SHARE ? 1 : 0;
}

Deno.exit(await main(Deno.args));
