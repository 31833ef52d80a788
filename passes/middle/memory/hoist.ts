/**
 * Loop-invariant code motion for memory, from inner loops outward.
 *
 * A load of bytes that the loop does not write moves to the preheader, and so does a call that only reads such bytes.
 * Bytes that the loop writes only by stores to one invariant address are promoted: they are loaded once and kept in an
 * SSA value. If nothing else in the loop reads them, the stores sink to the exits.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import { type Call, type Instruction, type MemoryInstruction, padOf } from "../../../core/ir/instruction.ts";
import { isAggregate, scalarOf, type Type } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { dominates } from "../../../core/support/control_flow.ts";
import type { Parsed } from "../../inspectors.ts";
import { touchThrough } from "../calls/attributes.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { Touch } from "../effects.ts";
import { nestOf } from "../loops/form.ts";
import { goesOn, hasLoops } from "../loops/loop.ts";
import { SsaUpdater, type Variable } from "../ssa/updater.ts";
import { isPlainLoad, isPlainStore, pointerOf } from "./accesses.ts";
import { Alias, Aliases, ANYWHERE, type Location } from "./alias.ts";
import { LoopMemory, type Site } from "./loop_memory.ts";
import { mergeTags } from "./type_based.ts";

/** How many alias queries a loop may make for each of its accesses. */
const QUERIES_PER_ACCESS = 40;

/** Each gets a copy of a store that sinks. */
const MOST_EXITS = 4;

export function hoistLoads(given: Parsed, context: Context): Parsed {
  if (!hasLoops(given)) return given;
  const nest = nestOf(given, context);
  const editor = new Editor(nest.parsed, context);
  const aliases = new Aliases(editor);
  const updater = new SsaUpdater(editor, nest.parsed.flow);
  let isChanged = false;
  for (const loop of nest.loops) {
    const memory = new LoopMemory(aliases, nest, loop);
    new Hoister(memory, updater).run();
    memory.finish();
    isChanged ||= memory.removed.size > 0;
  }
  updater.finish();
  return isChanged ? editor.finish() : given;
}

interface AccessSite extends Site {
  readonly instruction: MemoryInstruction;
}

/** The loads and stores of one location. */
interface Group {
  readonly location: Location;
  readonly type: Type;
  readonly members: readonly AccessSite[];
  /** Something else in the loop may read it. */
  readonly isShared: boolean;
}

function typeOf({ opcode, type, operands }: MemoryInstruction): Type {
  return opcode === "load" ? type : operands[0].type;
}

class Hoister {
  readonly #aliases: Aliases;
  readonly #grouped = new Set<Instruction>();
  #budget: number;

  constructor(readonly memory: LoopMemory, readonly updater: SsaUpdater) {
    this.#aliases = memory.aliases;
    this.#budget = QUERIES_PER_ACCESS * memory.sites.length;
  }

  run(): void {
    const { memory } = this;
    for (const site of memory.sites) {
      const { instruction, touch, isSure } = site;
      if (isPlainLoad(instruction)) this.#hoistLoad(instruction, isSure);
      else if (instruction.opcode === "call" && touch === Touch.read && isSure) this.#hoistCall(instruction);
    }
    for (const { instruction } of memory.writers) {
      if (!isPlainStore(instruction) || this.#grouped.has(instruction) || isAggregate(typeOf(instruction))) continue;
      const group = memory.isInvariant(pointerOf(instruction)) ? this.#groupOf(instruction) : undefined;
      if (group !== undefined) this.#promote(group);
    }
  }

  #isWritten(location: Location): boolean {
    return this.memory.writers.some(({ instruction }) =>
      --this.#budget < 0 || this.#aliases.touch(instruction, location) & Touch.write
    );
  }

  #hoistLoad(load: MemoryInstruction, isSure: boolean): void {
    const { memory } = this;
    if (!memory.isInvariant(load.operands[0])) return;
    const location = this.#aliases.locationOf(load);
    const access = isSure ? load.access : memory.speculativeAccess(location, load.access);
    if (access === undefined || this.#isWritten(location)) return;
    const hoisted = redraft(load, load.operands);
    hoisted.access = access;
    memory.hoist(load, hoisted);
  }

  #hoistCall(call: Call): void {
    const { memory } = this;
    const { context } = this.#aliases.editor;
    const { otherMemory, hiddenMemory } = context.effectsOf(call);
    if (
      call.result === undefined || !goesOn(call, context) ||
      !call.operands.every((operand) => memory.isInvariant(operand))
    ) return;
    if ((otherMemory | hiddenMemory) !== Touch.none && memory.writers.length > 0) return;
    const isChanged = (argument: Value, index: number): boolean =>
      scalarOf(argument.type).kind === "pointer" && touchThrough(call, index) !== Touch.none &&
      (argument.type.kind !== "pointer" || this.#isWritten(this.#aliases.locationAt(argument, ANYWHERE)));
    if (!call.operands.slice(1).some(isChanged)) memory.hoist(call);
  }

  /** There is none if anything but its own stores may write the location. */
  #groupOf(store: MemoryInstruction): Group | undefined {
    const { memory } = this;
    const aliases = this.#aliases;
    if ((this.#budget -= memory.sites.length) < 0) return undefined;
    const type = typeOf(store);
    let location = aliases.locationOf(store);
    const members: AccessSite[] = [];
    const others: Instruction[] = [];
    for (const site of memory.sites) {
      const { instruction } = site;
      if (memory.removed.has(instruction)) continue;
      const isMember = (isPlainLoad(instruction) || isPlainStore(instruction)) && typeOf(instruction) === type &&
        aliases.alias(aliases.locationOf(instruction), location) === Alias.must;
      if (!isMember) {
        others.push(instruction);
        continue;
      }
      members.push(site as AccessSite);
      this.#grouped.add(instruction);
      if (instruction.tag !== location.tag) location = { ...location, tag: mergeTags(location.tag, instruction.tag) };
    }
    let touch = Touch.none;
    for (let i = 0; i < others.length && touch < Touch.write; i++) touch |= aliases.touch(others[i], location);
    return touch < Touch.write ? { location, type, members, isShared: touch !== Touch.none } : undefined;
  }

  #promote(group: Group): void {
    const { memory } = this;
    const { editor } = this.#aliases;
    const { location, type, members } = group;
    const stores = members.filter(({ instruction }) => instruction.opcode === "store");
    const store = stores.find(({ instruction }) => memory.isInvariant(pointerOf(instruction)))!.instruction;
    const sure = members.find(({ instruction, isSure }) => isSure && memory.isInvariant(pointerOf(instruction)));
    const access = sure?.instruction.access ?? memory.speculativeAccess(location, store.access);
    const sinks = !group.isShared && this.#maySink(location, stores);
    if (access === undefined || access.invariant || !sinks && stores.length === members.length) return;

    const pointer = pointerOf(sure?.instruction ?? store);
    memory.hoistOperand(pointer);
    const first = editor.make<MemoryInstruction>("load", type, [pointer], store.position);
    first.access = access;
    first.tag = location.tag;
    memory.addToPreheader(first);
    const variable = this.updater.variable(type);
    variable.define(memory.loop.preheader, first.result!);
    for (const { block, instruction } of stores) variable.define(block, instruction.operands[0]);
    this.#forward(members, variable, sinks);
    for (const exit of sinks ? memory.loop.exits : []) {
      const sunk = redraft(store, [variable.atStart(exit), pointer]);
      sunk.access = access;
      sunk.tag = location.tag;
      this.#putFirst(exit, sunk);
    }
  }

  /** Gives each load the value that reaches it. */
  #forward(members: readonly AccessSite[], variable: Variable, dropsStores: boolean): void {
    let last: AccessSite | undefined;
    for (const site of members) {
      const { instruction, block } = site;
      if (instruction.opcode === "store") last = site;
      else {
        const value = last?.block === block ? last.instruction.operands[0] : variable.atStart(block);
        this.#aliases.editor.replace(instruction.result!, value);
      }
      if (instruction.opcode === "load" || dropsStores) this.memory.removed.add(instruction);
    }
  }

  /** No store may appear on a path that had none, unless nothing else could ever see the bytes. */
  #maySink({ object }: Location, stores: readonly AccessSite[]): boolean {
    const { loop, nest, leavesByExits } = this.memory;
    const { editor, objects } = this.#aliases;
    const { flow } = editor.parsed;
    const isOwnExit = (exit: number): boolean => flow.predecessors[exit].every((from) => nest.contains(loop, from));
    if (loop.exits.length === 0 || loop.exits.length > MOST_EXITS || !loop.exits.every(isOwnExit)) return false;
    if (objects.neverEscapes(object) && this.#aliases.definitionOf(object!)?.opcode === "alloca") return true;
    return leavesByExits &&
      stores.some(({ block, isSure }) => isSure || loop.exits.every((exit) => dominates(flow, block, exit)));
  }

  /** What an inner loop has sunk to the same exit is newer, so it must come later. */
  #putFirst(exit: number, store: Instruction): void {
    const { editor } = this.#aliases;
    const { instructions } = editor.blocks[exit];
    const pad = padOf(editor.blocks[exit]);
    const place = instructions.findIndex((instruction) => instruction.opcode !== "phi" && instruction !== pad);
    instructions.splice(place, 0, editor.moved(store, instructions[place]));
  }
}
