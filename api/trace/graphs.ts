/**
 * Turns a function's DAG snapshots into items, and works out which rule or pattern is behind each change.
 *
 * @module
 */

import type { Dag, Node } from "../../core/dag/dag.ts";
import { describeNode, destination, mention, nodeLine } from "../../core/dag/dump.ts";
import { isLeaf, isTerminator, Op, OPS } from "../../core/dag/op.ts";
import type { Instruction } from "../../core/machine/code.ts";
import { printPattern } from "../../core/pattern/print.ts";
import { groupBy } from "../../core/support/collections.ts";
import type { Position } from "../../core/support/refusal.ts";
import type { Cover } from "../../core/target/tracer.ts";
import { mnemonicsOf } from "../../passes/select/cover.ts";
import { type Explain, Numbering, withChanges } from "./compare.ts";
import type { SourceLines } from "./lines.ts";
import { readable } from "./names.ts";
import type { TraceBlock, TraceItem } from "./steps.ts";

type Covers = ReadonlyMap<Node, Cover>;

/** Legalization drops every flag, which is no news. */
function keyOf(node: Node): string {
  return `${node.op === Op.parameter ? node.block : node.position} ${describeNode({ ...node, flags: 0 })}`;
}

/** Who gets the credit for a node. The first claim stands, and inner rewrites finish first. */
class Claims {
  readonly #rules = new Map<string | Position, string>();

  add(key: string | Position, rule: string): void {
    if (!this.#rules.has(key)) this.#rules.set(key, rule);
  }

  on(node: Node): string | undefined {
    return this.#rules.get(keyOf(node)) ?? this.#rules.get(node.position);
  }
}

export class Graphs {
  readonly #numbering: Numbering<Node>;
  /** Every node that has had an id, by that id. */
  readonly #nodes = new Map<number, Node>();
  #previous: readonly TraceBlock[] | undefined;
  #claims = { added: new Claims(), removed: new Claims() };
  #tiles = new Map<Position, (readonly [Node, Cover])[]>();

  constructor(private readonly lines: SourceLines, private readonly newId: () => number) {
    this.#numbering = new Numbering(keyOf, newId);
  }

  rewrote(rule: string, replaced: Node, replacement: Node, firstId: number): void {
    const { added, removed } = this.#claims;
    const made = new Set([replacement]);
    for (const node of made) {
      if (node.id < firstId || isLeaf(node.op)) continue;
      added.add(keyOf(node), rule);
      node.operands.forEach((operand) => made.add(operand));
    }
    removed.add(replaced.position, rule);
    const inner = replaced.operands.flatMap((operand) => [operand, ...operand.operands]);
    for (const node of [replaced, ...inner]) if (!isLeaf(node.op)) removed.add(keyOf(node), rule);
  }

  next(phase: string, dag: Dag, labels: readonly string[], covers?: Covers): readonly TraceBlock[] {
    const ids = new Map(this.#numbering.next(dag.flow.order.flatMap((index) => nodesOf(dag, index))));
    const coverers = new Map<Node, Cover>();
    for (const [root, cover] of covers ?? []) {
      ids.set(root, this.newId());
      for (const node of cover.covered) coverers.set(node, cover);
    }
    for (const [node, id] of ids) this.#nodes.set(id, node);
    const isShown = (node: Node): boolean => !coverers.has(node) || covers!.has(node);
    const blocks = dag.flow.order.map((index) => ({
      name: `b${index}`,
      label: labels[index],
      items: nodesOf(dag, index).filter(isShown).map((node) => this.#item(node, dag, ids, covers?.get(node))),
    }));

    const byPattern: Explain = ({ id }) => {
      const cover = covers!.get(this.#nodes.get(id)!) ?? coverers.get(this.#nodes.get(id)!);
      return cover && printPattern(cover.pattern);
    };
    const explain = covers ? byPattern : this.#byRule(phase, blocks);
    // All that `build` gives is new, so only what a rule made is news.
    const before = this.#previous ??
      blocks.map(({ name, items }) => ({ name, items: items.filter((item) => !explain(item, "added")) }));
    const changed = withChanges(before, blocks, explain);
    this.#previous = blocks;
    this.#claims = { added: new Claims(), removed: new Claims() };
    this.#tiles = groupBy(covers ?? [], ([root]) => root.position);
    return changed;
  }

  /** The pattern that an instruction comes from, with the lines of all that it covers. */
  originOf({ form, position }: Instruction): Pick<TraceItem, "lines" | "cause"> | undefined {
    const [root, cover] = this.#tiles.get(position)?.find(([, { forms }]) => forms.includes(form)) ?? [];
    return cover && { lines: this.#linesOf(root!, cover), cause: printPattern(cover.pattern) };
  }

  #linesOf(node: Node, cover: Cover | undefined): number[] {
    const covered = cover?.covered.filter(({ op }) => !isLeaf(op)) ?? [];
    return this.lines.numbersAt([node, ...covered].map(({ position }) => position));
  }

  #item(node: Node, dag: Dag, ids: ReadonlyMap<Node, number>, cover: Cover | undefined): TraceItem {
    const name = (each: Node): string => isLeaf(each.op) ? mention(each) : `t${ids.get(each)}`;
    const edges = isTerminator(node.op) ? dag.blocks[node.block].edges : [];
    const read = cover?.inputs ?? node.operands;
    const own = cover ? `${name(node)} = ${mnemonicsOf(cover)} ${read.map(name).join(", ")}` : nodeLine(node, name);
    const inputs = [...read, ...edges.flatMap((edge) => edge.arguments)].flatMap((each) => ids.get(each) ?? []);
    return {
      id: ids.get(node)!,
      text: readable([own.trimEnd(), ...edges.map((edge) => destination(edge, name))].join(" → ")),
      lines: this.#linesOf(node, cover),
      inputs: [...new Set(inputs)],
      after: ids.get(node.chain!),
    };
  }

  /** Legalization has no rules. What it adds at some place in the source stands for what it removes there. */
  #byRule(phase: string, blocks: readonly TraceBlock[]): Explain {
    const claims = this.#claims;
    const nodeOf = ({ id }: TraceItem): Node => this.#nodes.get(id)!;
    if (phase.startsWith("legalize")) {
      const kept = new Set(blocks.flatMap(({ items }) => items.map(({ id }) => id)));
      const gone = this.#previous!.flatMap(({ items }) => items).filter(({ id }) => !kept.has(id)).map(nodeOf);
      for (const { op, type, position } of gone) {
        const cause = `lowering of ${OPS[op].name}${type.bits ? ` on ${type.name}` : ""}`;
        for (const each of [claims.added, claims.removed]) each.add(position, cause);
      }
    }
    return (item, change) => claims[change].on(nodeOf(item));
  }
}

export function nodesOf({ blocks }: Dag, index: number): Node[] {
  return [...blocks[index].parameters, ...blocks[index].nodes];
}
