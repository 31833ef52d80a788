/**
 * Load elimination. A load whose bytes are known on every path becomes that value, through phis where paths join. One
 * that is known on all edges of a join but one moves to that edge (load PRE). A store of what is there already goes.
 *
 * @module
 */

import { type Draft, redraft, scalarConstant } from "../../../core/ir/drafts.ts";
import { type Instruction, type MemoryInstruction, padOf, type Phi } from "../../../core/ir/instruction.ts";
import type { Type } from "../../../core/ir/type.ts";
import type { TypeTag } from "../../../core/ir/type_tag.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Position } from "../../../core/support/refusal.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { goesOn, hasDirectEdges } from "../loops/loop.ts";
import { BYTE, isSameValue } from "../simplify/constants.ts";
import { indexTypeOf } from "../simplify/pointers.ts";
import { isPlainLoad, isPlainStore } from "./accesses.ts";
import type { Address } from "./address.ts";
import { Aliases } from "./alias.ts";
import { extract } from "./contents.ts";
import { Dependences, type Join, type Origin, type Source } from "./dependence.ts";
import { mergeTags } from "./type_based.ts";

export function eliminateLoads(parsed: Parsed, context: Context): Parsed {
  return hasLaterLoad(parsed) ? new LoadEliminator(new Editor(parsed, context)).run() : parsed;
}

/** Whether there is a load, and anything that it could take its value from. */
function hasLaterLoad({ body }: Parsed): boolean {
  let loads = 0;
  let others = 0;
  for (const { instructions } of body.blocks) {
    for (const { opcode } of instructions) {
      if (opcode === "load") loads++;
      else if (opcode === "store" || opcode === "call") others++;
    }
    if (loads > 0 && loads + others > 1) return true;
  }
  return false;
}

function entryOf<Key, Item>(lists: Map<Key, Item[]>, key: Key): Item[] {
  return lists.get(key) ?? lists.set(key, []).get(key)!;
}

class LoadEliminator {
  readonly #aliases: Aliases;
  readonly #dependences: Dependences;
  /** No list of instructions changes before the end. Until then, these hold what is to come. */
  readonly #phis = new Map<number, Instruction[]>();
  readonly #after = new Map<Instruction, Instruction[]>();
  /** By the edge's target, and then by its source. */
  readonly #onEdges = new Map<number, Map<number, Instruction[]>>();
  readonly #tags = new Map<Instruction, TypeTag | undefined>();
  readonly #dropped = new Set<Instruction>();
  readonly #edited = new Set<number>();
  #isChanged = false;

  constructor(readonly editor: Editor) {
    this.#aliases = new Aliases(editor);
    this.#dependences = new Dependences(this.#aliases);
  }

  run(): Parsed {
    const { editor } = this;
    for (const block of editor.parsed.flow.order) {
      const accesses = this.#dependences.accesses[block];
      for (let index = 0; index < accesses.length; index++) {
        const access = accesses[index];
        if (isPlainLoad(access)) this.#visitLoad(access, block, index);
        else if (isPlainStore(access)) this.#visitStore(access, block, index);
      }
    }
    if (!this.#isChanged) return editor.parsed;
    this.#applyEdits();
    return editor.finish();
  }

  #visitLoad(load: MemoryInstruction, block: number, index: number): void {
    const origin = this.#dependences.originOf(block, index);
    if (origin === undefined || origin.kind === "join" && !this.#complete(origin, load, block, index)) return;
    const value = origin.kind === "source" ? this.#valueOf(origin, load) : this.#merge(load);
    this.#aliases.replace(load.result!, value);
    this.#isChanged = true;
  }

  #visitStore(store: MemoryInstruction, block: number, index: number): void {
    const value = this.editor.resolve(store.operands[0]);
    if (value.kind === "local" && this.#aliases.definitionOf(value)?.opcode !== "load") return;
    const origin = this.#dependences.originOf(block, index);
    if (origin?.kind !== "source" || origin.instruction === undefined || !isSameValue(origin.value, value)) return;
    // A store also says what type the memory has from now on.
    const { tag } = origin.instruction as MemoryInstruction;
    if (tag !== undefined && tag !== store.tag) return;
    this.#dropped.add(store);
    this.#edited.add(block);
    this.#isChanged = true;
  }

  /** Finds the origins on the join's edges, and makes up for one that is missing. */
  #complete(join: Join, load: MemoryInstruction, block: number, index: number): boolean {
    const sources = this.editor.parsed.flow.predecessors[join.block];
    let missing = -1;
    for (const from of sources) {
      const origin = from === missing ? undefined : this.#dependences.originOnEdge(join, from);
      join.origins.push(origin!);
      if (origin !== undefined || from === missing) continue;
      if (missing >= 0 || !this.#canAddTo(from, join.block) || !this.#isAnticipated(join, block, index)) return false;
      missing = from;
    }
    if (missing < 0) return true;
    if (sources.every((from) => from === missing)) return false;
    const added = this.#loadOnEdge(load, join, missing);
    if (added === undefined) return false;
    sources.forEach((from, i) => from === missing && (join.origins[i] = added));
    return true;
  }

  /** A load that went round a back edge would run as often as before. */
  #canAddTo(from: number, to: number): boolean {
    const { editor } = this;
    const { rank } = editor.parsed.flow;
    return rank[from] < rank[to] && hasDirectEdges(editor.terminatorOf(from)) &&
      padOf(editor.blocks[to]) === undefined &&
      editor.terminatorOf(from).opcode !== "catchret";
  }

  /** Whether the block's access of that number is sure to run once control is at the join. */
  #isAnticipated(join: Join, block: number, index: number): boolean {
    const { editor } = this;
    for (let at = block;;) {
      const accesses = this.#dependences.accesses[at];
      const end = at === block ? index : accesses.length;
      for (let i = 0; i < end; i++) if (!goesOn(accesses[i], editor.context)) return false;
      if (at === join.block) return true;
      at = editor.parsed.flow.predecessors[at][0];
      if (editor.terminatorOf(at).targets.length > 1) return false;
    }
  }

  #loadOnEdge(load: MemoryInstruction, join: Join, from: number): Source | undefined {
    const { editor } = this;
    // If the walk came by a `memcpy`, the join is about other bytes than the load.
    if (join.location.address !== this.#dependences.asked.address) return undefined;
    const location = this.#dependences.translate(join.location, join.block, from);
    if (location === undefined) return undefined;
    if (!this.#onEdges.has(join.block)) this.#onEdges.set(join.block, new Map());
    const list = entryOf(this.#onEdges.get(join.block)!, from);
    const start = list.length;
    const exit = editor.terminatorOf(from);
    const copy = editor.copy(load, new Map());
    copy.operands = [this.#compute(location.address, list, exit.position)];
    list.push(editor.moved(copy, exit));
    for (const added of list.slice(start)) this.#aliases.define(added, from);
    return { kind: "source", value: copy.result!, offset: 0, instruction: undefined, block: from };
  }

  #compute({ base, offset, terms }: Address, list: Instruction[], at: Position): Value {
    const { editor } = this;
    const wide = indexTypeOf(base.type, this.#aliases.layout);
    const step = (from: Value, index: Value, sourceType: Type): Value =>
      editor.compute(list, "getelementptr", base.type, [from, index], at, { sourceType });
    let pointer = base;
    for (const { index, extension, scale } of terms) {
      const extended = extension === "none" ? index : editor.compute(list, extension, wide, [index], at);
      const bytes = editor.compute(list, "mul", wide, [extended, scalarConstant(wide, BigInt(scale))], at);
      pointer = step(pointer, bytes, BYTE);
    }
    return offset === 0 ? pointer : step(pointer, scalarConstant(wide, BigInt(offset)), BYTE);
  }

  #valueOf(source: Source, load: MemoryInstruction): Value {
    const { instruction, block } = source;
    if (instruction === undefined) return source.value;
    if (instruction.opcode === "load" && instruction.tag !== load.tag) {
      const tag = this.#tags.has(instruction) ? this.#tags.get(instruction) : instruction.tag;
      this.#tags.set(instruction, mergeTags(tag, load.tag));
      this.#edited.add(block);
    }
    if (source.value.type === load.type) return source.value;
    const list: Instruction[] = [];
    const value = extract(this.editor, source, load.type, list, instruction.position);
    for (const added of list) this.#aliases.define(added, block);
    entryOf(this.#after, instruction).push(...list);
    this.#edited.add(block);
    return value;
  }

  /** Makes a phi for each of the walk's joins at which values differ, and gives the value at the first. */
  #merge(load: MemoryInstruction): Value {
    const { editor } = this;
    const { joins } = this.#dependences;
    const equals = findTrivialJoins(joins, load.type);
    const phis = new Map<Origin, Draft<Phi>>();
    for (const join of joins) {
      if (equals.has(join)) continue;
      const phi = editor.make<Phi>("phi", load.type, [], editor.blocks[join.block].instructions[0].position);
      phi.blocks = editor.parsed.flow.predecessors[join.block];
      phis.set(join, phi);
      entryOf(this.#phis, join.block).push(phi);
      this.#aliases.define(phi, join.block);
    }
    const values = new Map<Origin, Value>();
    const valueOf = (origin: Origin): Value => {
      const last = representative(origin, equals);
      if (last.kind === "join") return phis.get(last)!.result!;
      return values.get(last) ?? values.set(last, this.#valueOf(last, load)).get(last)!;
    };
    for (const [join, phi] of phis) phi.operands = (join as Join).origins.map(valueOf);
    return valueOf(joins[0]);
  }

  #applyEdits(): void {
    const { editor } = this;
    for (const block of this.#edited) {
      const list: Instruction[] = [];
      for (const instruction of editor.blocks[block].instructions) {
        if (!this.#dropped.has(instruction)) list.push(this.#retagged(instruction));
        for (const added of this.#after.get(instruction) ?? []) list.push(added);
      }
      editor.blocks[block].instructions = list;
    }
    for (const [block, phis] of this.#phis) {
      editor.blocks[block].instructions = phis.concat(editor.blocks[block].instructions);
    }
    for (const [to, lists] of this.#onEdges) {
      for (const [from, list] of lists) {
        editor.append(editor.terminatorOf(from).targets.length === 1 ? from : editor.splitEdge(from, to), list);
      }
    }
  }

  #retagged(instruction: Instruction): Instruction {
    if (!this.#tags.has(instruction)) return instruction;
    const draft = redraft(instruction as MemoryInstruction, instruction.operands);
    draft.tag = this.#tags.get(instruction);
    return draft;
  }
}

function representative(origin: Origin, equals: ReadonlyMap<Origin, Origin>): Origin {
  let last = origin;
  while (equals.has(last)) last = equals.get(last)!;
  return last;
}

/** A part of a value is taken out just after its own access, so two accesses to one value give two parts. */
function isSameOrigin(a: Origin, b: Origin, type: Type): boolean {
  if (a.kind === "join" || b.kind === "join") return a === b;
  return isSameValue(a.value, b.value) &&
    (a.value.type === type || a.instruction === b.instruction && a.offset === b.offset);
}

/** Maps each join that has just one origin, besides itself, to that. */
function findTrivialJoins(joins: readonly Join[], type: Type): Map<Origin, Origin> {
  const equals = new Map<Origin, Origin>();
  for (let count = -1; count < equals.size;) {
    count = equals.size;
    for (const join of joins.toReversed()) {
      if (equals.has(join)) continue;
      const others = join.origins.map((origin) => representative(origin, equals)).filter((origin) => origin !== join);
      if (others.every((other) => isSameOrigin(other, others[0], type))) equals.set(join, others[0]);
    }
  }
  return equals;
}
