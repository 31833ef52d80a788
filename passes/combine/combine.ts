/**
 * The combiner. It looks at each node as it is built, when its operands are already as simple as
 * they get: it folds constants, moves a lone constant to the right, and then tries the rules and the
 * transforms. Whatever they build comes back through the same door, down to a depth limit.
 *
 * The early stage takes any types and may use flags. The late one knows how often nodes are used, and
 * makes only legal ones.
 *
 * @module
 */

import type { Simplifier } from "../../core/dag/builder.ts";
import type { Dag, Node } from "../../core/dag/dag.ts";
import { OPS } from "../../core/dag/op.ts";
import { rewrite } from "../../core/dag/rewrite.ts";
import { compileRules, type Rewriter, type Rule, type Stage } from "../../core/pattern/rule.ts";
import type { Lowering } from "../../core/target.ts";
import { BRANCH_TRANSFORMS } from "./branches.ts";
import { CONSTANT_TRANSFORMS, foldOrReorder } from "./constants.ts";
import { Context, type Transform } from "./context.ts";
import { DIVISION_TRANSFORMS } from "./division.ts";
import { LANE_TRANSFORMS } from "./lanes.ts";
import { LOW_BIT_TRANSFORMS } from "./low_bits.ts";
import { MEMORY_TRANSFORMS } from "./memory.ts";
import { allRules } from "./rules/rules.ts";

const DEPTH_LIMIT = 12;

/** What to try, by operation; nothing for most. */
type Repertoire = readonly (readonly Transform["apply"][])[];

const NO_RULES: readonly Rule[] = [];

/** By a target's own rules. */
const repertoires = { early: new WeakMap<object, Repertoire>(), late: new WeakMap<object, Repertoire>() };

function repertoireFor(targetRules: readonly Rule[], stage: Stage): Repertoire {
  const inStage = (each: { readonly stage?: Stage }): boolean => (each.stage ?? stage) === stage;
  const rules = [...targetRules, ...allRules()].filter(inStage), rewriter: Rewriter = compileRules(rules);
  const transforms: Transform[] = [
    { ops: [...new Set(rules.flatMap(({ match }) => match.kind === "tree" ? [match.op] : []))], apply: rewriter },
    ...CONSTANT_TRANSFORMS,
    ...DIVISION_TRANSFORMS,
    ...MEMORY_TRANSFORMS,
    ...LOW_BIT_TRANSFORMS,
    ...LANE_TRANSFORMS,
    ...BRANCH_TRANSFORMS,
  ];
  const repertoire = Array.from({ length: OPS.length }, (): Transform["apply"][] => []);
  for (const { ops, apply } of transforms.filter(inStage)) for (const op of ops) repertoire[op].push(apply);
  return repertoire;
}

export function simplifierFor(lowering: Lowering, stage: Stage): Simplifier {
  const targetRules = lowering.target.rules ?? NO_RULES, known = repertoires[stage];
  if (!known.has(targetRules)) known.set(targetRules, repertoireFor(targetRules, stage));
  const repertoire = known.get(targetRules)!;
  let context: Context | undefined, depth = 0;
  return (node, b) => {
    if (node.op >= repertoire.length || node.operands.length === 0 || depth === DEPTH_LIMIT) return undefined;
    if (context?.b !== b) context = new Context(b, lowering, stage);
    const attempts = repertoire[node.op];
    depth++;
    let simpler: Node | undefined = foldOrReorder(node, context);
    for (let i = 0; simpler === undefined && i < attempts.length; i++) simpler = attempts[i](node, context);
    depth--;
    return simpler;
  };
}

export function combine(dag: Dag, lowering: Lowering, stage: Stage): Dag {
  return rewrite(dag, simplifierFor(lowering, stage));
}
