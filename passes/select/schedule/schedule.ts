/**
 * Scheduling: turns tiles into machine code over virtual registers.
 *
 * Each tile is given a block (`motion.ts`) and a place in it (`order.ts`), and is then emitted. Leaves
 * belong to no block, so they are placed here: before the loop that uses them, or else at their first
 * use since the last call. Each carries its `remat`, so the allocator can undo that choice at no cost
 * when registers run short.
 *
 * @module
 */

import type { CallLike, Dag, Edge, Node } from "../../../core/dag/dag.ts";
import type { Lineage, Origin } from "../../../core/dag/lineage.ts";
import { isLeaf, isLoad, isTerminator, Op, OPS } from "../../../core/dag/op.ts";
import {
  type Code,
  type Instruction,
  type MachineBlock,
  type MachineEdge,
  type Operand,
  unwindEdgeOf,
} from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";
import { InstructionStack } from "../../../core/machine/instruction_stack.ts";
import { NO_REGISTER, type Register, type RegisterClass } from "../../../core/machine/register.ts";
import { dominates, isInLoop, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { NO_POSITION, type Position } from "../../../core/support/refusal.ts";
import { intTable, listFrom, listOf, NO_ITEMS } from "../../../core/support/tables.ts";
import type { Legality } from "../../../core/target/legality.ts";
import { type Lowering, optimizes } from "../../../core/target/target.ts";
import { DWARF } from "../../parts.ts";
import { fillInputs, fillResults, withTable } from "../emission.ts";
import type { Selection } from "../select.ts";
import type { Sink, Tile } from "../tile.ts";
import { Virtuals } from "../virtuals.ts";
import { lowerPressure } from "./depth_first.ts";
import { blockFrequencies, edgeProbabilities } from "./frequency.ts";
import { HOIST_GAIN, placeSteps } from "./motion.ts";
import { orderSteps } from "./order.ts";
import { findSteps, isStep, sourceOf } from "./steps.ts";

export function schedule(selection: Selection, lowering: Lowering): Code {
  const { dag, tiles } = selection;
  const { target } = lowering;
  const probabilities = dag.blocks.map(edgeProbabilities);
  const frequencies = blockFrequencies(dag, probabilities);
  const scheduler = new Scheduler(dag, tiles, target.legality, probabilities, frequencies);
  if (!optimizes(lowering)) {
    return scheduler.run(dag.blocks.map(({ nodes }) => nodes.filter((node) => isStep(node, tiles))));
  }
  const steps = findSteps(selection);
  const placement = placeSteps(dag, steps, frequencies, target);
  // A machine without a fixed set of registers never spills.
  const relieved = target.machine ? lowerPressure(dag, steps, placement, target.legality) : placement;
  return scheduler.run(orderSteps(selection, steps, relieved));
}

/** The position of the block's terminator. */
function endOf({ blocks }: Dag, block: number): Position {
  return blocks[block].nodes.at(-1)!.position;
}

/** A finished block, which can still take hoisted leaves. */
interface BlockDraft extends MachineBlock {
  readonly instructions: Instruction[];
}

class Scheduler implements Sink {
  readonly #virtuals: Virtuals;
  readonly #tables: Code["tables"][number][] = [];
  /** By rank. */
  readonly #drafts: BlockDraft[];
  /** By block: the region in which it ends, or 0 until then; and how many instructions its terminator has. */
  readonly #lastRegion: Int32Array;
  readonly #endingLength: Int32Array;
  /** By node id: its register; a call's first result's; a leaf's latest. */
  readonly #registers: Int32Array;
  /** By leaf id: the `#region` in which its latest register serves. */
  readonly #servesIn: Int32Array;
  /** By leaf id: the block that asked for its latest register. */
  readonly #askedIn: Int32Array;
  /** By leaf id: the register that has no def, and is always rematerialized. */
  readonly #floating: Int32Array;
  /** By loop header and leaf id. */
  #hoisted: Map<number, Register> | undefined;
  /** The number of the current region: a part of the function that has one entry, and no calls or loops. */
  #region = 0;
  #regionCount = 0;
  #block = 0;
  #inTable = false;
  /** Set once a call in the block may throw: the arguments of that edge, which are made before the call. */
  #thrown: readonly Register[] | undefined;
  /** The block so far. */
  readonly #body = new InstructionStack();
  /** The current step's instructions wait here, so that its leaves can still go before them. */
  readonly #pending = new InstructionStack();
  #position = NO_POSITION;

  constructor(
    readonly dag: Dag,
    readonly tiles: readonly (Tile | undefined)[],
    legality: Legality,
    readonly probabilities: readonly (readonly number[])[],
    readonly frequencies: Float64Array,
  ) {
    this.#virtuals = new Virtuals(legality);
    this.#drafts = listOf(dag.flow.order.length);
    this.#lastRegion = intTable(dag.blocks.length);
    this.#endingLength = intTable(dag.blocks.length);
    this.#registers = intTable(dag.idCount);
    this.#servesIn = intTable(dag.idCount);
    this.#askedIn = intTable(dag.idCount);
    this.#floating = intTable(dag.idCount);
  }

  run(lists: readonly (readonly Node[])[]): Code {
    const { order } = this.dag.flow;
    const blocks = this.#drafts;
    const { slots, lineage } = this.dag;
    const positions = lineage && DWARF.get().positionsOfSteps(this, lists);
    for (let rank = 0; rank < order.length; rank++) {
      const index = order[rank];
      blocks[rank] = this.#scheduleBlock(index, lists[index], positions?.[index]);
    }
    const origin = lineage && this.#originFrom(lineage);
    return { blocks, virtuals: this.#virtuals.list, slots, tables: this.#tables, lateFrame: undefined, origin };
  }

  #originFrom(lineage: Lineage): Origin {
    const { tiles, dag: { uses } } = this;
    const registers = this.#registers;
    return {
      lineage,
      sourceOf: (node) => registers[node.id] ? node : sourceOf(node, tiles),
      // A pattern need not compute an atomic update's result if nothing reads it.
      registerOf: ({ id, op }) => uses[id] > 0 || isLoad(op) || OPS[op].isCallLike ? registers[id] : NO_REGISTER,
    };
  }

  usesOf(node: Node): number {
    return this.dag.uses[node.id];
  }

  newRegister(registers: RegisterClass): Register {
    return this.#virtuals.add(registers);
  }

  append(form: Form, operands: readonly Operand[]): void {
    const filled = this.#inTable ? withTable(form, operands, this.#tables.length - 1) : operands;
    this.#pending.push({ form, operands: filled, position: this.#position });
  }

  registerOf(value: Node, anywhere: boolean): Register {
    const node = this.#registers[value.id] ? value : sourceOf(value, this.tiles);
    if (!isLeaf(node.op)) return this.#registers[node.id];
    if (anywhere) {
      const register = this.#floatingRegister(node);
      if (register !== NO_REGISTER) return register;
    }
    if (this.#servesIn[node.id] !== this.#region || !dominates(this.dag.flow, this.#askedIn[node.id], this.#block)) {
      this.#registers[node.id] = this.#hoist(node) ?? this.#materializeHere(node);
      this.#servesIn[node.id] = this.#region;
      this.#askedIn[node.id] = this.#block;
    }
    return this.#registers[node.id];
  }

  #scheduleBlock(index: number, nodes: readonly Node[], positions: readonly Position[] | undefined): BlockDraft {
    const { parameters, edges, label, landingPad } = this.dag.blocks[index];
    this.#block = index;
    this.#thrown = undefined;
    this.#region = this.#regionEntering(index) || ++this.#regionCount;
    const received = parameters.length === 0 ? NO_ITEMS : this.#receive(parameters);
    for (let i = 0; i < nodes.length; i++) this.#scheduleNode(nodes[i], positions ? positions[i] : nodes[i].position);
    if (positions) this.#position = endOf(this.dag, index);
    this.#lastRegion[index] = this.#region;
    const exits = listOf<MachineEdge>(edges.length);
    for (let i = 0; i < edges.length; i++) {
      const thrown = i === 1 ? this.#thrown : undefined;
      exits[i] = {
        kind: thrown ? "unwind" : "normal",
        target: this.dag.flow.rank[edges[i].target],
        arguments: thrown ?? this.#arguments(edges[i]),
        probability: this.probabilities[index][i],
      };
    }
    this.#endingLength[index] = this.#pending.length;
    this.#pending.moveTo(this.#body, 0);
    return {
      parameters: received,
      instructions: this.#body.takeFrom(0),
      edges: exits,
      frequency: this.frequencies[index],
      loopDepth: this.dag.flow.loopDepth[index],
      label,
      landingPad,
    };
  }

  #receive(parameters: readonly Node[]): Register[] {
    const registers = listOf<Register>(parameters.length);
    for (let i = 0; i < parameters.length; i++) {
      registers[i] = this.#virtuals.addFor(parameters[i].type);
      this.#registers[parameters[i].id] = registers[i];
    }
    return registers;
  }

  /** The region in which all of the block's predecessors end, or 0. */
  #regionEntering(block: number): number {
    const predecessors = this.dag.flow.predecessors[block];
    const regions = this.#lastRegion;
    if (predecessors.length === 0) return 0;
    const region = regions[predecessors[0]];
    for (let i = 1; i < predecessors.length; i++) if (regions[predecessors[i]] !== region) return 0;
    return region;
  }

  #scheduleNode(node: Node, position: Position): void {
    const tile = this.tiles[node.id];
    const { op } = node;
    if (tile === undefined && op !== Op.result && !OPS[op].isCallLike) return;
    this.#position = position;
    this.#inTable = op === Op.jumpTable;
    if (this.#inTable) {
      this.#tables.push({ block: this.dag.flow.rank[this.#block], edges: node.data as readonly number[] });
    }
    if (op === Op.instruction && node.operands.length === 0) this.#registers[node.id] = this.#materialize(node);
    else if (tile !== undefined) this.#registers[node.id] = tile.template.produce(tile, this) as Register;
    else if (op === Op.result) this.#registers[node.id] = this.#registers[node.operands[0].id] + node.attribute;
    else this.#callLike(node);
    if (!isTerminator(op)) this.#pending.moveTo(this.#body, 0);
  }

  #callLike(node: Node): void {
    const { form, unwinds } = node.data as CallLike;
    if (unwinds) {
      const { arguments: values } = this.dag.blocks[this.#block].edges[1];
      this.#thrown = values.length === 0
        ? NO_ITEMS
        : listFrom(values.map((value) => value.op === Op.undef ? NO_REGISTER : this.registerOf(value, true)));
    }
    const operands = listOf<Operand>(form.operands.length);
    this.#registers[node.id] = fillResults(node, operands, this.#virtuals);
    fillInputs(node, operands, this);
    this.append(form, operands);
    this.#region = ++this.#regionCount;
  }

  #arguments({ target, arguments: values }: Edge): readonly Register[] {
    if (values.length === 0) return NO_ITEMS;
    const registers = listOf<Register>(values.length);
    for (let i = 0; i < values.length; i++) registers[i] = this.#argument(values[i], target);
    return registers;
  }

  /** Within a loop, a leaf is made before a two-way branch, which saves the edge a block and a jump of its own. */
  #argument(value: Node, target: number): Register {
    if (value.op === Op.undef) return NO_REGISTER;
    if (!isLeaf(value.op)) return this.registerOf(value, true);
    const { flow, blocks } = this.dag;
    const block = this.#block;
    const header = flow.loop[block];
    const early = header !== NO_BLOCK && blocks[block].edges.length === 2 && !this.#thrown &&
      isInLoop(flow, target, header);
    return early ? this.#materializeHere(value) : this.registerOf(value, true);
  }

  #floatingRegister(leaf: Node): Register {
    if (this.#floating[leaf.id] === 0) {
      const start = this.#pending.length;
      const register = this.#materialize(leaf);
      this.#pending.length = start;
      this.#floating[leaf.id] = this.#virtuals.isRematerializable(register) ? register : NO_REGISTER;
    }
    return this.#floating[leaf.id];
  }

  #hoist(leaf: Node): Register | undefined {
    const { loop, dominator, rank } = this.dag.flow;
    const header = loop[this.#block];
    if (header === NO_BLOCK || header === 0 || leaf.op === Op.undef) return undefined;
    const before = dominator[header];
    const { instructions } = this.#drafts[rank[before]];
    const unwinds = unwindEdgeOf(this.#drafts[rank[before]]) !== undefined;
    if (unwinds || this.frequencies[this.#block] < this.frequencies[before] * HOIST_GAIN) return undefined;
    const hoisted = this.#hoisted ??= new Map();
    const key = header * this.dag.idCount + leaf.id;
    if (!hoisted.has(key)) {
      const start = this.#pending.length;
      const position = this.#position;
      if (this.dag.lineage) this.#position = endOf(this.dag, before);
      hoisted.set(key, this.#materialize(leaf));
      this.#position = position;
      instructions.splice(instructions.length - this.#endingLength[before], 0, ...this.#pending.takeFrom(start));
    }
    return hoisted.get(key);
  }

  #materializeHere(leaf: Node): Register {
    const start = this.#pending.length;
    const register = this.#materialize(leaf);
    this.#pending.moveTo(this.#body, start);
    return register;
  }

  /** Leaves its instructions pending. */
  #materialize(leaf: Node): Register {
    const pending = this.#pending;
    const start = pending.length;
    const tile = this.tiles[leaf.id];
    const register = tile ? tile.template.produce(tile, this) as Register : this.#undefined(leaf);
    if (pending.length === start + 1) this.#virtuals.rematerializeBy(register, pending.top());
    return register;
  }

  #undefined(leaf: Node): Register {
    const instruction = this.#virtuals.implicitDef(leaf.type, this.#position);
    this.#pending.push(instruction);
    return instruction.operands[0] as Register;
  }
}
