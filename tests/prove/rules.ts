/**
 * Decides every rule, and lists the transforms that are code.
 *
 * @module
 */

import { isAboutFloats, proveRules } from "../../api/testing/prove/rules/prove_rules.ts";
import type { Finding } from "../../api/testing/prove/verdict.ts";
import { foldOrReorder } from "../../passes/optimize/combine/constants.ts";
import { nameOfTransform, TRANSFORMS } from "../../passes/optimize/combine/transforms.ts";
import { VECTOR_TRANSFORMS } from "../../passes/optimize/vectors/simplify_vectors.ts";
import { everyRule } from "./catalog.ts";

export interface RuleFinding extends Finding {
  readonly isAboutIntegers: boolean;
}

function codeRows(): RuleFinding[] {
  const integers = [{ apply: foldOrReorder }, ...TRANSFORMS.integers];
  const groups = { ...TRANSFORMS, integers, vectors: VECTOR_TRANSFORMS };
  return Object.entries(groups).flatMap(([subject, transforms]: [string, readonly { apply: { name: string } }[]]) =>
    [...new Set(transforms.map(nameOfTransform))].map((name): RuleFinding => ({
      name,
      isAboutIntegers: subject === "integers",
      status: "not expressible",
      detail: `code about ${subject}`,
    }))
  );
}

export async function proveStockRules(filter: RegExp): Promise<RuleFinding[]> {
  const isWanted = ({ name }: { readonly name: string }): boolean => filter.test(name);
  const rules = everyRule().filter(isWanted);
  const verdicts = await proveRules(rules);
  return [
    ...rules.map(({ match }, i) => ({ isAboutIntegers: !isAboutFloats(match), ...verdicts[i] })),
    ...codeRows().filter(isWanted),
  ];
}
