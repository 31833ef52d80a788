/**
 * The tracer: turns what the pipeline tells of one function into its steps and its lines' fates.
 *
 * @module
 */

import type { Dag, Node } from "../../core/dag/dag.ts";
import { isLeaf, Op } from "../../core/dag/op.ts";
import { type Body, type Instruction, terminatorOf } from "../../core/ir/instruction.ts";
import type { GlobalFunction } from "../../core/ir/module.ts";
import type { Code } from "../../core/machine/code.ts";
import type { Register } from "../../core/machine/register.ts";
import type { CompileError } from "../../core/support/diagnostic.ts";
import { attempt, NO_POSITION, type Position } from "../../core/support/refusal.ts";
import type { Unit } from "../../core/target/target.ts";
import type { Homes, Snapshot, Tracer } from "../../core/target/tracer.ts";
import { loweringFor } from "../../passes/pipeline.ts";
import { Bodies } from "./bodies.ts";
import { Fates, type Otherwise, type Users, usersFrom } from "./fates.ts";
import { Graphs, nodesOf } from "./graphs.ts";
import type { SourceLines } from "./lines.ts";
import { Listings } from "./listings.ts";
import { type BlockSource, MachineBlocks } from "./machine_blocks.ts";
import { readable } from "./names.ts";
import { isAnnotation, type Row, rowsFrom, rowsOf } from "./source.ts";
import type { FunctionTrace, TraceBlock, TraceFate, TraceStep } from "./steps.ts";

/** In these, a value that has users but no code is part of its users' code. */
const ABSORBING = ["build", "fast-select", "select", "schedule", "reuse", "allocate", "frame", "place", "emit"];

/** These matter even if nothing reads a result. */
const EFFECTS =
  /^(store|va_arg|atomicrmw|cmpxchg|landingpad|call|invoke|callbr|fence|ret|br|switch|indirectbr|resume|unreachable|catch.*|cleanup.*)$/;

const HINT = /call .*@llvm\.(lifetime|assume|invariant)/;

function instructionsOf({ blocks }: Body): Instruction[] {
  return blocks.flatMap(({ instructions }) => instructions);
}

function linesAlive(blocks: readonly TraceBlock[]): Set<number> {
  const items = blocks.flatMap(({ items }) => items).filter(({ change }) => change !== "removed");
  return new Set([...blocks, ...items].flatMap(({ lines = [] }) => lines));
}

export class Recorder implements Tracer {
  readonly #steps: TraceStep[] = [];
  readonly #rewrites: string[] = [];
  readonly #sites = new Map<string, TraceStep["sites"][number]>();
  readonly #fates = new Fates();
  readonly #blocks = new MachineBlocks();
  readonly #bodies: Bodies;
  #graphs: Graphs;
  readonly #listings: Listings;
  /** Nodes are named by their ids, so those get the small ones. */
  #nodeCount = 0;
  #otherCount = 0;
  #rows: readonly Row[] = [];
  /** By line, as written. */
  #opcodes = new Map<number, Instruction["opcode"]>();
  /** By the DAG's block. */
  #labels: readonly string[] = [];
  /** The positions of the phis that the DAG was built from. A parameter that mem2reg adds has only a neighbour's. */
  #phis = new Set<Position>();
  /** The lines that have code in the routines which are finished, and wait to be emitted. */
  #placed: ReadonlySet<number> = new Set();
  /** The last, until it has been scheduled. */
  #dag: Dag | undefined;

  constructor(
    private readonly unit: Unit,
    private readonly owner: GlobalFunction,
    private readonly lines: SourceLines,
  ) {
    const newId = (): number => --this.#otherCount;
    const lowering = attempt(() => loweringFor(unit, owner));
    this.#bodies = new Bodies(lines, newId);
    this.#graphs = new Graphs(lines, () => this.#nodeCount++);
    this.#listings = new Listings(
      lowering._tag === "Right" ? lowering.right.target.machine : undefined,
      this.#blocks,
      (each) => this.#graphs.originOf(each) ?? { lines: lines.numbersAt([each.position]) },
      newId,
    );
  }

  rewrote(rule: string, replaced: Node, replacement: Node, firstId: number): void {
    this.#rewrites.push(rule);
    this.#graphs.rewrote(rule, replaced, replacement, firstId);
    this.simplified(rule, replaced.position, isLeaf(replacement.op) ? undefined : replacement.position);
  }

  simplified(rule: string, position: Position, heir: Position | undefined): void {
    // The function's own line stands for all of its parameters, and so says nothing.
    const heirs = heir === undefined ? undefined : heir === this.owner.position ? [] : this.lines.numbersAt([heir]);
    for (const line of this.lines.numbersAt([position])) {
      this.#fates.noteRule(line, rule, heirs);
      this.#sites.set(`${line} ${rule}`, { rule, line });
    }
  }

  inlined(call: Position, callee: readonly Position[]): void {
    this.#fates.noteHeirs(this.#lineOf(call), "inline", this.lines.numbersAt(callee));
  }

  passed(pass: string, body: Body): void {
    this.#takeBody(pass.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`), body);
  }

  built(body: Body, locals: readonly (Node | readonly Node[] | undefined)[]): void {
    this.#labels = body.blocks.map(({ name }) => readable(name));
    this.#phis = new Set(instructionsOf(body).flatMap(({ opcode, position }) => opcode === "phi" ? [position] : []));
    for (const { result, position, opcode } of instructionsOf(body)) {
      const line = this.#lineOf(position);
      const nodes = [result && locals[result.index] || []].flat();
      if (nodes.length === 0 || this.#fates.hasRule(line) || nodes.some((node) => node.position === position)) continue;
      if (nodes.some(({ op }) => isLeaf(op))) continue;
      const isCopy = /cast|ptr|freeze|value/.test(opcode);
      const heirs = this.lines.numbersAt(nodes.map((node) => node.position));
      this.#fates.noteHeirs(line, isCopy ? "no-op" : "common-subexpression", heirs);
    }
  }

  selected({ blocks }: Body, places: readonly (number | undefined)[]): void {
    const sources: BlockSource[] = [];
    blocks.forEach((first, index) => {
      if (places[index] === undefined) return;
      let exit = terminatorOf(first);
      while (exit.opcode === "br" && exit.targets.length === 1 && places[exit.targets[0]] === undefined) {
        exit = terminatorOf(blocks[exit.targets[0]]);
      }
      sources[places[index]] = { label: readable(first.name), exit: this.lines.numbersAt([exit.position]) };
    });
    this.#blocks.sources = sources;
  }

  received(register: Register, position: Position): void {
    this.#blocks.phis.set(register, this.#lineOf(position));
  }

  housed(homes: Homes): void {
    this.#blocks.homes = homes;
  }

  finished(phase: string, snapshot: Snapshot): void {
    const blocks = this.#blocksOf(phase, snapshot);
    if (snapshot.kind !== "ir") {
      const alive = new Set([...linesAlive(blocks), ...snapshot.kind === "assembly" ? [] : this.#placed]);
      this.#fates.advance(this.#steps.length, alive, this.#otherwise(phase));
      if (phase === "place") this.#endRoutine(alive);
    }
    if (snapshot.kind === "dag") this.#fates.users = this.#usersInGraph(snapshot.dag);
    const sites = [...this.#sites.values()];
    this.#sites.clear();
    this.#steps.push({ phase, shows: snapshot.kind, blocks, rewrites: this.#rewrites.splice(0), sites });
  }

  finish(error: CompileError | undefined): FunctionTrace {
    if (this.#steps.length === 0) {
      const blocks = this.#textBlocks(rowsFrom(this.#lineOf(this.owner.position), this.lines));
      this.#steps.push({ phase: "parse", shows: "ir", blocks, rewrites: [], sites: [] });
    }
    const fates = this.#rows.flatMap((row): TraceFate | TraceFate[] => {
      const [line] = row.lines;
      if (this.#opcodes.has(line)) return this.#fates.of(line) ?? [];
      return isAnnotation(row) && this.#opcodes.size > 0 ? { line, step: 0, cause: "annotation", into: [] } : [];
    });
    return { name: readable(this.owner.name), steps: this.#steps, fates, ...error && { error } };
  }

  /** On Windows, each of a function's funclets then goes through the phases too. */
  #endRoutine(alive: ReadonlySet<number>): void {
    this.#placed = alive;
    this.#listings.endRoutine();
    this.#blocks.phis.clear();
    this.#graphs = new Graphs(this.lines, () => this.#nodeCount++);
  }

  /** Zero for no position. */
  #lineOf(position: Position): number {
    return position === NO_POSITION ? 0 : this.lines.numberAt(position);
  }

  #blocksOf(phase: string, snapshot: Snapshot): readonly TraceBlock[] {
    switch (snapshot.kind) {
      case "ir":
        return this.#irBlocks(phase, snapshot.body);
      case "dag":
        this.#dag = snapshot.dag;
        return this.#graphs.next(phase, snapshot.dag, this.#labels, snapshot.covers);
      case "code":
        if (this.#dag) this.#takeSchedule(this.#dag, snapshot.code);
        this.#dag = undefined;
        return this.#listings.next(phase, snapshot.code);
      case "assembly":
        return [{ name: "", items: this.#listings.assembly(snapshot.text) }];
    }
  }

  #irBlocks(phase: string, body: Body): readonly TraceBlock[] {
    this.#takeBody(phase, body);
    const rules = new Map(Array.from(this.#sites.values(), ({ line, rule }) => [line, rule]));
    const printed = this.unit.options.optLevel !== 3
      ? []
      : this.#bodies.next(body, ({ lines: [line] }, change) =>
        change === "removed" && this.#fates.of(line)?.cause || rules.get(line));
    if (phase !== "parse") return printed;
    this.#opcodes = new Map(instructionsOf(body).map(({ position, opcode }) => [this.#lineOf(position), opcode]));
    return this.#textBlocks(rowsOf(this.#lineOf(this.owner.position), body, this.lines));
  }

  #textBlocks(rows: readonly Row[]): TraceBlock[] {
    this.#rows = rows;
    return [{ name: "", items: rows.map((row) => ({ id: --this.#otherCount, ...row })) }];
  }

  #takeBody(pass: string, body: Body): void {
    const instructions = instructionsOf(body);
    const alive = new Set(this.lines.numbersAt(instructions.map(({ position }) => position)));
    this.#fates.advance(this.#steps.length, alive, this.#otherwise(pass));
    const definitions = new Map(instructions.map(({ result, position }) => [result?.index, this.#lineOf(position)]));
    this.#fates.users = usersFrom(
      instructions.flatMap(({ operands, position }) =>
        operands.flatMap((each) =>
          each.kind === "local" && definitions.has(each.index)
            ? [[definitions.get(each.index)!, this.#lineOf(position)] as const]
            : []
        )
      ),
    );
  }

  /** An edge's argument is read by the parameter that receives it. */
  #usersInGraph(dag: Dag): Users {
    const reads = dag.flow.order.flatMap((index) => [
      ...nodesOf(dag, index).flatMap((node) => node.operands.map((operand) => [operand, node])),
      ...dag.blocks[index].edges.flatMap((edge) =>
        edge.arguments.map((value, i) => [value, dag.blocks[edge.target].parameters[i]])
      ),
    ]);
    return usersFrom(
      reads.filter(([{ op }]) => !isLeaf(op))
        .map(([value, user]) => [this.#lineOf(value.position), this.#lineOf(user.position)] as const),
    );
  }

  /** The scheduler makes a block for each of the DAG's, in order, with a register for each parameter. */
  #takeSchedule({ blocks, flow }: Dag, code: Code): void {
    this.#blocks.phis.clear();
    this.#blocks.sources = Array.from(flow.order, (index, rank) => {
      const { parameters, nodes } = blocks[index];
      const { op, position } = nodes.at(-1)!;
      parameters.forEach(({ position }, i) => {
        if (this.#phis.has(position)) this.received(code.blocks[rank].parameters[i], position);
      });
      return { label: this.#labels[index], exit: op === Op.unreachable ? [] : this.lines.numbersAt([position]) };
    });
  }

  /** The fate of a line that no rule touched, in the field's word for it where there is one. */
  #otherwise(phase: string): Otherwise {
    return (line, users) => {
      const opcode = this.#opcodes.get(line) ?? "call";
      if (!EFFECTS.test(opcode) && !this.#fates.users.has(line)) return { cause: "dead-code", into: [] };
      if (HINT.test(this.lines.textOf(line) ?? "")) return { cause: "annotation", into: [] };
      if (!ABSORBING.includes(phase)) return { cause: phase, into: [] };
      if (opcode === "br" && (phase === "place" || phase === "fast-select")) return { cause: "fall-through", into: [] };
      if (opcode === "alloca") return { cause: "frame-slot", into: users };
      return { cause: phase, into: users };
    };
  }
}
