/**
 * A switch becomes a balanced tree of signed comparisons over its clusters. A leaf tries its few
 * clusters in turn, the likeliest first. The bounds that the tree has established spare range checks,
 * and so does a default that is unreachable.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Edge, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { edgeTo } from "../../../core/dag/structured.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { groupBy } from "../../../core/support/collections.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { type CaseRange, type Cluster, clusterCases, totalWeight } from "./clusters.ts";
import { compare } from "./operations.ts";

const MOST_IN_LEAF = 3;

export interface Switch {
  readonly value: Node;
  /** Single values, none of which goes to the default. */
  readonly cases: readonly CaseRange[];
  /** `undefined` if it is never taken; there is then at least one case. */
  readonly defaultTarget: number | undefined;
  readonly defaultWeight: number;
  readonly arguments: ReadonlyMap<number, readonly Node[]>;
}

/** A way on: an edge, and the code to put in its block if that is a new one. */
interface Way {
  readonly edge: Edge;
  readonly fill?: () => void;
}

export function buildSwitch(b: DagBuilder, lowering: Lowering, source: Switch): void {
  const clusters = clusterCases(source.cases, lowering.pointer.bits, fewestForTable(lowering));
  const highest = lowMask(source.value.type.bits - 1);
  if (clusters.length === 0) b.jump(source.defaultTarget!, source.arguments.get(source.defaultTarget!));
  else new SwitchTree(b, lowering.pointer, source).search(clusters, ~highest, highest, source.defaultWeight);
}

/** Three branches settle four cases, and are predicted sooner than an indirect jump. */
function fewestForTable({ function: owner, target }: Lowering): number {
  if (owner.signature.attributes.get("no-jump-tables") === "true" || target.legality.lacksJumpTables) return Infinity;
  return target.predictsBranches ? 5 : 4;
}

class SwitchTree {
  constructor(readonly b: DagBuilder, readonly word: ValueType, readonly source: Switch) {}

  /** The value is known to lie from `low` to `high`. `missWeight` is this subtree's share of the default's. */
  search(clusters: readonly Cluster[], low: bigint, high: bigint, missWeight: number): void {
    if (clusters.length <= MOST_IN_LEAF) {
      const covered = clusters.reduce((sum, cluster) => sum + cluster.high - cluster.low + 1n, 0n);
      const canMiss = this.source.defaultTarget !== undefined && covered <= high - low;
      return this.#tryInTurn(clusters.toSorted((left, right) => right.weight - left.weight), canMiss, missWeight);
    }
    const middle = clusters.length >> 1;
    const pivot = clusters[middle].low;
    const half = missWeight / 2;
    const below = clusters.slice(0, middle);
    const above = clusters.slice(middle);
    this.#branch(
      compare(this.b, Condition.slt, this.source.value, pivot),
      this.#through(totalWeight(below) + half, () => this.search(below, low, pivot - 1n, half)),
      this.#through(totalWeight(above) + half, () => this.search(above, pivot, high, half)),
    );
  }

  #tryInTurn([cluster, ...rest]: readonly Cluster[], canMiss: boolean, missWeight: number): void {
    const { b, source: { value, defaultTarget } } = this;
    const { kind, low, high, weight } = cluster;
    const holeWeight = kind === "range" ? 0 : missWeight / 2;
    const outWeight = missWeight - holeWeight;
    const index = (): Node => low === 0n ? value : b.binary(Op.add, value, -low);
    if (rest.length === 0 && !canMiss) return this.#dispatch(cluster, index(), holeWeight);

    const offset = low === high ? value : index();
    this.#branch(
      low === high ? compare(b, Condition.eq, value, low) : compare(b, Condition.ule, offset, high - low),
      kind === "range"
        ? this.#to(cluster.ranges[0].target, weight)
        : this.#through(weight + holeWeight, () => this.#dispatch(cluster, offset, holeWeight)),
      rest.length === 0
        ? this.#to(defaultTarget!, outWeight)
        : this.#through(totalWeight(rest) + outWeight, () => this.#tryInTurn(rest, canMiss, outWeight)),
    );
  }

  /** The value is known to be in the cluster, `offset` above its low end. */
  #dispatch(cluster: Cluster, offset: Node, holeWeight: number): void {
    const { b, source } = this;
    const byTarget = [...groupBy(cluster.ranges, (range) => range.target).values()];
    const covered = cluster.ranges.reduce((sum, range) => sum + range.high - range.low + 1n, 0n);
    const hole = source.defaultTarget !== undefined && covered <= cluster.high - cluster.low
      ? this.#to(source.defaultTarget, holeWeight)
      : undefined;
    if (byTarget.length === 1 && !hole) {
      return void b.jump(byTarget[0][0].target, source.arguments.get(byTarget[0][0].target));
    }
    const index = b.resize(offset, this.word);
    if (cluster.kind === "bits") {
      return this.#testBits(
        byTarget.sort((left, right) => totalWeight(right) - totalWeight(left)),
        cluster,
        index,
        hole,
      );
    }
    const edges = byTarget.map((ranges) => this.#to(ranges[0].target, totalWeight(ranges)).edge);
    if (hole) edges.push(hole.edge);
    const table = new Array<number>(Number(cluster.high - cluster.low) + 1).fill(edges.length - 1);
    byTarget.forEach((ranges, edge) => {
      for (const { low, high } of ranges) table.fill(edge, Number(low - cluster.low), Number(high - cluster.low) + 1);
    });
    b.terminate(Op.jumpTable, [index], edges, table);
  }

  #testBits([ranges, ...rest]: readonly CaseRange[][], cluster: Cluster, index: Node, hole: Way | undefined): void {
    const { b } = this;
    const restWeight = totalWeight(rest.flat());
    const mask = ranges.reduce(
      (bits, { low, high }) => bits | lowMask(Number(high - low) + 1) << low - cluster.low,
      0n,
    );
    const bit = b.binary(Op.and, b.binary(Op.lshr, b.constant(this.word, mask), index), 1);
    this.#branch(
      compare(b, Condition.ne, bit, 0),
      this.#to(ranges[0].target, totalWeight(ranges)),
      rest.length > (hole ? 0 : 1)
        ? this.#through(restWeight + (hole?.edge.weight ?? 0), () => this.#testBits(rest, cluster, index, hole))
        : hole ?? this.#to(rest[0][0].target, restWeight),
    );
  }

  #to(target: number, weight: number): Way {
    return { edge: edgeTo(target, this.source.arguments.get(target), weight) };
  }

  #through(weight: number, fill: () => void): Way {
    return { edge: edgeTo(this.b.newBlock(), [], weight), fill };
  }

  #branch(condition: Node, yes: Way, no: Way): void {
    this.b.terminate(Op.branch, [condition], [yes.edge, no.edge]);
    for (const { edge, fill } of [yes, no]) if (fill) this.b.fillConditional(edge.target, fill);
  }
}
