/**
 * The terminators that lead to other blocks: their edges, with arguments and weights.
 *
 * @module
 */

import type { Edge, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { edgeTo } from "../../../core/dag/structured.ts";
import { blockLabel } from "../../../core/ir/block_label.ts";
import { type BasicBlock, type Terminator, terminatorOf } from "../../../core/ir/instruction.ts";
import type { ControlFlow } from "../../../core/support/control_flow.ts";
import { buildBranch, buildIndirectJump, buildLabelComparisons } from "./branches.ts";
import type { CaseRange } from "./clusters.ts";
import { buildArguments } from "./edges.ts";
import { fullAddress } from "./pointers.ts";
import { buildSwitch } from "./switch.ts";
import type { Values } from "./values.ts";
import { chanceOfTruth, findColdBlocks, pathWeight } from "./weights.ts";

export class Terminators {
  /** Found when an edge first needs a weight. */
  #cold: Int32Array | undefined;
  #indirectCount: number | undefined;

  /** Without `weighsBranches`, a two-way branch is built as it is written, with even odds. */
  constructor(
    readonly values: Values,
    readonly blocks: readonly BasicBlock[],
    readonly flow: ControlFlow,
    private readonly weighsBranches = true,
  ) {}

  branch(from: number, terminator: Terminator): void {
    const { values } = this;
    const { operands, targets, weights } = terminator;
    if (targets.length === 1 || targets[0] === targets[1]) {
      return void values.b.jump(targets[0], this.#arguments(from, targets[0]));
    }
    if (!this.weighsBranches) {
      const taken = this.#edge(from, targets[0], 1);
      return void values.b.terminate(Op.branch, [values.node(operands[0])], [taken, this.#edge(from, targets[1], 1)]);
    }
    let yes = this.#weight(from, terminator, 0);
    let no = this.#weight(from, terminator, 1);
    if (yes === no && weights === undefined) {
      yes = chanceOfTruth(values.definitionOf(operands[0]));
      no = 1 - yes;
    }
    buildBranch(values, operands[0], this.#edge(from, targets[0], yes), this.#edge(from, targets[1], no));
  }

  switch(from: number, terminator: Terminator): void {
    const { values } = this;
    const { operands, targets } = terminator;
    const cases: CaseRange[] = [];
    let defaultWeight = this.#weight(from, terminator, 0);
    for (let i = 1; i < targets.length; i++) {
      const value = values.node(operands[i]).data as bigint;
      const weight = this.#weight(from, terminator, i);
      if (targets[i] === targets[0]) defaultWeight += weight;
      else cases.push({ low: value, high: value, target: targets[i], weight });
    }
    const isExhaustive = cases.length > 0 && this.blocks[targets[0]].instructions[0].opcode === "unreachable";
    buildSwitch(values.b, values.lowering, {
      value: values.node(operands[0]),
      cases,
      defaultTarget: isExhaustive ? undefined : targets[0],
      defaultWeight,
      arguments: new Map([...new Set(targets)].map((target) => [target, this.#arguments(from, target)])),
    });
  }

  indirectBranch(from: number, { operands, targets }: Terminator): void {
    const { values: { b, lowering }, blocks } = this;
    if (targets.length === 0) return void b.terminate(Op.unreachable, [], []);
    const labelled = [...new Set(targets)].map((target) => ({
      label: blockLabel(lowering.function, blocks[target].name),
      edge: this.#edge(from, target, this.#pathWeight(from, target)),
    }));
    this.#indirectCount ??=
      this.flow.order.filter((block) => terminatorOf(blocks[block]).opcode === "indirectbr").length;
    (this.#indirectCount === 1 ? buildIndirectJump : buildLabelComparisons)(
      b,
      fullAddress(this.values, operands[0]),
      labelled,
    );
  }

  /** Never zero, so that weights can be divided by their sum. */
  #weight(from: number, { targets, weights }: Terminator, index: number): number {
    return weights ? weights[index] || 1 / 2 : this.#pathWeight(from, targets[index]);
  }

  #pathWeight(from: number, target: number): number {
    this.#cold ??= findColdBlocks(this.blocks, this.flow);
    return pathWeight(this.flow, this.#cold, from, target);
  }

  #arguments(from: number, target: number): readonly Node[] {
    return buildArguments(this.values, from, this.blocks[target]);
  }

  #edge(from: number, target: number, weight: number): Edge {
    return edgeTo(target, this.#arguments(from, target), weight);
  }
}
