/**
 * What each stage of the combiner adds to the walk that carries it.
 *
 * @module
 */

import { rewrite } from "../core/dag/rewrite.ts";
import { buildDag } from "../passes/lower/build/build.ts";
import { combine, simplifierFor } from "../passes/optimize/combine/combine.ts";
import { x86_64 } from "../targets/x86/target.ts";
import { realFunctions } from "./real_functions.ts";

const functions = realFunctions(x86_64());

Deno.bench("build alone", { group: "early", baseline: true }, () => {
  for (const { body, flow, lowering } of functions) buildDag(body, flow, lowering);
});

Deno.bench("build and combine", { group: "early" }, () => {
  for (const { body, flow, lowering } of functions) buildDag(body, flow, lowering, simplifierFor(lowering, "early"));
});

Deno.bench("rewrite alone", { group: "late", baseline: true }, () => {
  for (const { legalized } of functions) rewrite(legalized, () => undefined);
});

Deno.bench("rewrite and combine", { group: "late" }, () => {
  for (const { legalized, lowering } of functions) combine(legalized, lowering, "late");
});
