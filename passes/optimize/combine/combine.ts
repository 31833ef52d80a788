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

import type { Simplifier } from "../../../core/dag/builder.ts";
import type { Dag, Node } from "../../../core/dag/dag.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { rewrite } from "../../../core/dag/rewrite.ts";
import { compileRules, type Rule, type Stage } from "../../../core/pattern/rule.ts";
import type { Tree } from "../../../core/pattern/term.ts";
import { listOf, pushAt } from "../../../core/support/tables.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { foldOrReorder } from "./constants.ts";
import { Context, type Transform } from "./context.ts";
import { metered } from "./meter.ts";
import { allRules } from "./rules/rules.ts";
import { sharingAddresses } from "./shared_addresses.ts";
import { TRANSFORMS } from "./transforms.ts";

const DEPTH_LIMIT = 12;

/** What to try after folding, by operation; `undefined` if not even that can apply. */
type Repertoire = readonly (readonly Transform["apply"][] | undefined)[];

const NO_RULES: readonly Rule[] = [];

/** By a target's own rules, then by a plugin's, and then by stage and whether rewrites are counted. */
const repertoires = new WeakMap<readonly Rule[], WeakMap<readonly Rule[], Record<string, Repertoire>>>();

function asTransform(rules: readonly Rule[]): Transform {
  const ops = new Set(rules.map(({ match }) => (match as Tree).op));
  return { ops: [...ops], apply: compileRules(rules) };
}

function repertoireFor(ownRules: readonly Rule[], stage: Stage, isMetered: boolean): Repertoire {
  const inStage = (each: { readonly stage?: Stage }): boolean => (each.stage ?? stage) === stage;
  const rules = [...ownRules, ...allRules()].filter(inStage);
  const all = [asTransform(rules), ...Object.values(TRANSFORMS).flat().filter(inStage)];
  const transforms = !isMetered ? all : [
    ...all.map(({ ops, apply }, i) => ({ ops, apply: metered(apply, i === 0) })),
    asTransform(rules.filter(({ isRequired }) => isRequired)),
  ];
  const repertoire = listOf<Transform["apply"][] | undefined>(OPS.length);
  for (const { ops, apply } of transforms) for (const op of ops) pushAt(repertoire, op, apply);
  for (let op = 0; op < OPS.length; op++) if (OPS[op].isLanewise || OPS[op].foldsUpTo > 0) repertoire[op] ??= [];
  return repertoire;
}

function tracedFolding(node: Node, context: Context): Node | undefined {
  const firstId = context.b.nextId;
  const result = foldOrReorder(node, context);
  if (result) context.lowering.tracer!.rewrote("fold-or-reorder", node, result, firstId);
  return result;
}

export function simplifierFor(lowering: Lowering, stage: Stage): Simplifier {
  const { target: { rules = NO_RULES }, options, tracer } = lowering;
  const added = options.plugin?.rules ?? NO_RULES;
  const isMetered = options.rewriteLimit !== undefined || Boolean(options.observeRewrite ?? tracer);
  if (!repertoires.has(rules)) repertoires.set(rules, new WeakMap());
  const byPlugin = repertoires.get(rules)!;
  const key = isMetered ? `metered ${stage}` : stage;
  if (!byPlugin.has(added)) byPlugin.set(added, {});
  const repertoire = byPlugin.get(added)![key] ??= repertoireFor([...added, ...rules], stage, isMetered);
  const fold = tracer ? tracedFolding : foldOrReorder;
  let context: Context | undefined;
  let depth = 0;
  return (node, b) => {
    const attempts = node.op < repertoire.length ? repertoire[node.op] : undefined;
    if (attempts === undefined || node.operands.length === 0 || depth === DEPTH_LIMIT) return undefined;
    if (context?.b !== b) context = new Context(b, lowering, stage);
    depth++;
    const first = node.operands[0].op;
    let simpler = first === Op.constant || first === Op.vectorConstant ? fold(node, context) : undefined;
    for (let i = 0; simpler === undefined && i < attempts.length; i++) simpler = attempts[i](node, context);
    depth--;
    return simpler;
  };
}

export function combine(dag: Dag, lowering: Lowering, stage: Stage): Dag {
  const simplify = simplifierFor(lowering, stage);
  const { symbolAccesses } = lowering.target.legality;
  return rewrite(dag, symbolAccesses && stage === "late" ? sharingAddresses(dag, symbolAccesses, simplify) : simplify);
}
