/**
 * Simplifies a function's vectors, once while they are whole and again when they have been split into legal ones.
 *
 * A round finds which lanes and bits are looked at, and then rebuilds the function: each vector is trimmed to those, and
 * offered to the rules and transforms. A trial on the vectors alone comes first, so that a function with nothing to
 * simplify is not rebuilt.
 *
 * Trimming changes what nobody looks at, so a debugger is told that such a value is gone.
 *
 * @module
 */

import type { Simplifier } from "../../../core/dag/builder.ts";
import { type Dag, involvesVectors, isEffect, type Node, variantOf } from "../../../core/dag/dag.ts";
import { Family, Op, OPS } from "../../../core/dag/op.ts";
import { SnapshotBuilder } from "../../../core/dag/snapshot_builder.ts";
import { Walk } from "../../../core/dag/walk.ts";
import { compileRules } from "../../../core/pattern/rule.ts";
import type { Tree } from "../../../core/pattern/term.ts";
import { groupBy } from "../../../core/support/collections.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { simplifierFor } from "../combine/combine.ts";
import { CONSTANT_TRANSFORMS, foldOrReorder } from "../combine/constants.ts";
import type { Transform } from "../combine/context.ts";
import { LANE_TRANSFORMS } from "../combine/lanes.ts";
import { metered } from "../combine/meter.ts";
import { extremeRules } from "../combine/rules/extremes.ts";
import { regroupLanes } from "./builds.ts";
import { compareReduced, truncateMask } from "./comparisons.ts";
import { VectorContext, type VectorTransform } from "./context.ts";
import { type Demand, demandsIn, isEverything } from "./demand.ts";
import { divideByLanes, testDivisibleLanes } from "./division.ts";
import { hasVectorRegisters } from "./lane_sets.ts";
import { recognizeReduction, reduceNumbers } from "./reductions.ts";
import { reshapeVectors } from "./reshape/reshape.ts";
import { vectorRules } from "./rules.ts";
import { computeOneLane, loadInCastType, simplifyVectorStore } from "./scalarize.ts";
import { moveAsIntegers, MOVING_FLOATS } from "./short_floats.ts";
import { mergeShuffleChain, selectByShuffle, tidyShuffle } from "./shuffles.ts";
import { trimmed } from "./trim.ts";

const DEPTH_LIMIT = 16;
/** Work on a set of lanes grows with the square of their number. */
const MOST_LANES = 256;

const MOVING_LANES: readonly VectorTransform[] = [
  { ops: [Op.shuffle], apply: tidyShuffle },
  { ops: [Op.shuffle], apply: mergeShuffleChain },
  { ops: [Op.insertElement, Op.buildVector, Op.splat], apply: regroupLanes },
];

export const VECTOR_TRANSFORMS: readonly VectorTransform[] = [
  { ops: MOVING_FLOATS, apply: moveAsIntegers },
  ...MOVING_LANES,
  { ops: [Op.select], apply: selectByShuffle },
  { ops: [Op.extractElement], apply: recognizeReduction },
  { ops: [Op.reduce], apply: reduceNumbers },
  { ops: [Op.extractElement], apply: computeOneLane },
  { ops: [Op.bitcast], apply: loadInCastType },
  { ops: [Op.store], apply: simplifyVectorStore },
  { ops: [Op.sdiv, Op.udiv, Op.srem, Op.urem], apply: divideByLanes },
  { ops: [Op.setcc], apply: testDivisibleLanes },
  { ops: [Op.setcc], apply: compareReduced },
  { ops: [Op.trunc], apply: truncateMask },
];

/** By operation. */
type Repertoire = ReadonlyMap<Op, readonly VectorTransform["apply"][]>;

const repertoires = new Map<string, Repertoire>();

function repertoireFor(isSplit: boolean, isMetered: boolean): Repertoire {
  const key = `${isSplit} ${isMetered}`;
  if (repertoires.has(key)) return repertoires.get(key)!;
  const transforms = isSplit ? afterSplitting() : [rulesForWhole(), ...VECTOR_TRANSFORMS];
  const attempts = transforms.flatMap(({ ops, apply }, i) =>
    ops.map((op) => ({ op, apply: isMetered ? metered(apply as Transform["apply"], !isSplit && i === 0) : apply }))
  );
  const byOp = [...groupBy(attempts, ({ op }) => op)];
  repertoires.set(key, new Map(byOp.map(([op, list]) => [op, list.map(({ apply }) => apply)])));
  return repertoires.get(key)!;
}

/** The combiner leaves minima and their kin until it knows what is legal, but idioms must see them before that. */
function rulesForWhole(): VectorTransform {
  const rules = [...vectorRules(), ...extremeRules().filter(({ stage }) => stage === "late")];
  return { ops: [...new Set(rules.map(({ match }) => (match as Tree).op))], apply: compileRules(rules) };
}

/** Splitting folds nothing, and what it leaves would soon be hidden in the target's own operations. */
function afterSplitting(): VectorTransform[] {
  const lanewise = OPS.flatMap(({ isLanewise }, op) => isLanewise ? [op] : []);
  return [
    { ops: lanewise, apply: foldOrReorder },
    ...CONSTANT_TRANSFORMS,
    ...LANE_TRANSFORMS.filter(({ stage }) => stage === undefined),
    ...MOVING_LANES,
  ];
}

/** `fixesSpareLanes` is as in `VectorContext`. */
export function simplifyVectors(dag: Dag, lowering: Lowering, isSplit: boolean, fixesSpareLanes = false): Dag {
  if (!hasVectorRegisters(lowering.target.legality)) return dag;
  const simpler = inOneRound(dag, lowering, isSplit, fixesSpareLanes);
  if (isSplit) return simpler;
  // What has changed may have fewer readers, and so less that is looked at.
  const reshaped = reshapeVectors(simpler, lowering);
  return reshaped === dag ? dag : inOneRound(reshaped, lowering, isSplit, fixesSpareLanes);
}

function inOneRound(dag: Dag, lowering: Lowering, isSplit: boolean, fixesSpareLanes: boolean): Dag {
  const nodes = dag.flow.order.flatMap((block) => dag.blocks[block].nodes.filter(concernsVectors));
  if (nodes.some(({ type, operands }) => type.lanes > MOST_LANES || operands[0]?.type.lanes > MOST_LANES)) return dag;
  const round = { dag, lowering, isSplit, fixesSpareLanes, ...surveyed(dag, nodes, lowering) };
  return promises(round, nodes) ? new Rebuilding(round).finish() : dag;
}

function concernsVectors(node: Node): boolean {
  return involvesVectors(node) || node.op === Op.setcc && node.operands[0].op === Op.reduce;
}

interface Survey {
  readonly demands: ReadonlyMap<Node, Demand>;
  /** The inserts that only the next insert reads. */
  readonly withinChains: ReadonlySet<Node>;
}

interface Round extends Survey {
  readonly dag: Dag;
  readonly lowering: Lowering;
  readonly isSplit: boolean;
  readonly fixesSpareLanes: boolean;
}

function surveyed(dag: Dag, nodes: readonly Node[], { layout }: Lowering): Survey {
  const inserts = nodes.filter(({ op, operands: [base], block }) =>
    op === Op.insertElement && base.block === block && dag.uses[base.id] === 1
  );
  return {
    demands: demandsIn(dag, nodes, layout.littleEndian),
    withinChains: new Set(inserts.map(({ operands }) => operands[0])),
  };
}

function attempt(node: Node, repertoire: Repertoire, context: VectorContext): Node | undefined {
  if (!concernsVectors(node)) return undefined;
  for (const apply of repertoire.get(node.op) ?? []) {
    const simpler = apply(node, context);
    if (simpler !== undefined) return simpler;
  }
  return undefined;
}

/** Takes what a trial builds, and is then thrown away. */
class Scratch extends SnapshotBuilder {
  constructor(readonly dag: Dag) {
    super(dag.flow, undefined, dag, 0);
  }

  override usesOf({ id }: Node): number {
    return id < this.dag.idCount ? this.dag.uses[id] : 1;
  }
}

/** Whether the round would change anything. */
function promises({ dag, lowering, isSplit, fixesSpareLanes, demands, withinChains }: Round, nodes: Node[]): boolean {
  const b = new Scratch(dag);
  const context = new VectorContext(b, lowering, isSplit, fixesSpareLanes);
  const repertoire = repertoireFor(isSplit, false);
  const concerned = new Set(nodes);
  return [...new Set(nodes.map(({ block }) => block))].some((block) => {
    let chain: Node | undefined;
    b.open(block);
    return dag.blocks[block].nodes.some((node) => {
      b.chain = chain;
      if (isEffect(node)) chain = node;
      if (!concerned.has(node)) return false;
      const demand = demands.get(node);
      context.isWithinChain = withinChains.has(node);
      return (demand && trimmed(node, demand, context) || attempt(node, repertoire, context)) !== undefined;
    });
  });
}

class Rebuilding extends Walk {
  readonly #context: VectorContext;
  /** The old nodes whose replacements differ from them where nobody looks. */
  readonly #altered = new Set<Node>();

  constructor(readonly round: Round) {
    const { dag, lowering, isSplit, fixesSpareLanes } = round;
    super(dag, simplifierOf(round, () => this.#context));
    this.#context = new VectorContext(this.b, lowering, isSplit, fixesSpareLanes);
  }

  protected override visit(old: Node): Node {
    const demand = this.round.demands.get(old);
    if (demand === undefined) return this.keep(old);
    const context = this.#context;
    const operands = old.operands.map((operand) => this.replace(operand));
    const readsAltered = old.operands.some((operand) => this.#altered.has(operand));
    const flags = readsAltered && OPS[old.op].family !== Family.float ? 0 : old.flags;
    context.isWithinChain = this.round.withinChains.has(old);
    const simpler = trimmed(variantOf(old, { operands, flags, chain: this.b.chain }), demand, context);
    const node = simpler ?? this.b.rebuild(old, operands, flags);
    context.isWithinChain = false;
    if ((simpler || readsAltered) && !isEverything(demand, old.type)) this.#altered.add(old);
    return node;
  }

  finish(): Dag {
    const dag = this.run();
    const { lineage } = dag;
    if (dag === this.dag || lineage?.kind !== "replaced") return dag;
    const nodes = lineage.nodes.slice();
    for (const { id } of this.#altered) nodes[id] = undefined;
    return { ...dag, lineage: { ...lineage, nodes } };
  }
}

/** Whatever is new goes through the combiner too, as long as any type may be made. */
function simplifierOf({ dag, lowering, isSplit }: Round, contextOf: () => VectorContext): Simplifier {
  const { options: { rewriteLimit, observeRewrite }, tracer } = lowering;
  const repertoire = repertoireFor(isSplit, rewriteLimit !== undefined || Boolean(observeRewrite ?? tracer));
  const combine = isSplit ? undefined : simplifierFor(lowering, "early");
  let depth = 0;
  return (node, b) => {
    if (depth === DEPTH_LIMIT) return undefined;
    depth++;
    const simpler = (node.id >= dag.idCount ? combine?.(node, b) : undefined) ?? attempt(node, repertoire, contextOf());
    depth--;
    return simpler;
  };
}
