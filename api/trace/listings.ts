/**
 * Turns a function's machine code into items, and ties the lines of its assembly to them.
 *
 * @module
 */

import type { Code, Instruction, MachineBlock } from "../../core/machine/code.ts";
import { blockWith, instructionLine } from "../../core/machine/dump.ts";
import type { Machine } from "../../core/machine/machine.ts";
import { NO_POSITION } from "../../core/support/refusal.ts";
import { Numbering, withChanges } from "./compare.ts";
import type { MachineBlocks } from "./machine_blocks.ts";
import { readable } from "./names.ts";
import type { TraceBlock, TraceItem } from "./steps.ts";

type Origin = Pick<TraceItem, "lines" | "cause">;

/** The ways to get back in step, the shortest first: so many instructions passed over, and so many lines. */
const SKIPS = Array.from(
  { length: 12 },
  (_, sum) => Array.from({ length: sum + 1 }, (_, lines) => [sum - lines, lines]),
).flat();

export class Listings {
  readonly #numbering: Numbering<Instruction>;
  readonly #origins = new Map<number, Origin>();
  #ids: ReadonlyMap<Instruction, number> = new Map();
  #previous: readonly TraceBlock[] | undefined;
  #instructions: (readonly [Instruction, Origin])[] = [];
  /** Those of the routines that are finished. */
  readonly #placed: (readonly [Instruction, Origin])[][] = [];

  constructor(
    private readonly machine: Machine | undefined,
    private readonly blocks: MachineBlocks,
    private readonly originOf: (instruction: Instruction) => Origin,
    private readonly newId: () => number,
  ) {
    this.#numbering = new Numbering(({ position, form }) => `${position} ${form.template.summary}`, newId);
  }

  next(phase: string, code: Code): readonly TraceBlock[] {
    const own = code.blocks;
    // An instruction may stand in several places, which need ids of their own.
    const seen = new Set<Instruction>();
    const distinct = (each: Instruction): Instruction => seen.size < seen.add(each).size ? each : { ...each };
    const lists = own.map(({ instructions }) => instructions.map(distinct));
    const ids = this.#numbering.next(lists.flat());
    this.#findOrigins(code, lists, ids);
    const headings = this.blocks.next(phase, code, lists.map((list) => list.map((each) => ids.get(each)!)));
    const origin = (instruction: Instruction): Origin => this.#origins.get(ids.get(instruction)!)!;
    const blocks = lists.map((list, index) => ({
      name: this.#heading(own[index], index),
      ...headings[index],
      items: list.map((each) => ({
        id: ids.get(each)!,
        text: readable(instructionLine(each, this.machine).trimEnd()),
        ...origin(each),
      })),
    }));
    const changed = withChanges(this.#previous ?? blocks, blocks, () => undefined);
    this.#previous = blocks;
    this.#instructions = inWrittenOrder(lists.flat()).map((each) => [each, origin(each)]);
    return changed;
  }

  /** Any code that follows is another routine's, and is not compared with this. */
  endRoutine(): void {
    this.#placed.push(this.#instructions);
    this.#instructions = [];
    this.#previous = undefined;
    this.#ids = this.#numbering.next([]);
  }

  #findOrigins(code: Code, lists: readonly Instruction[][], ids: ReadonlyMap<Instruction, number>): void {
    const origins = this.#origins;
    const present = new Set(ids.values());
    // A peephole makes a new instruction with the old one's position and destination.
    const keyOf = ({ position, operands: [first] }: Instruction): string =>
      `${position} ${typeof first === "number" && first}`;
    const gone = new Map([...this.#ids].filter(([, id]) => !present.has(id)).map(([each, id]) => [keyOf(each), id]));
    const phis = this.blocks.phisSetIn(code);
    const newOrigin = (instruction: Instruction, before: Instruction | undefined): Origin => {
      if (instruction.position === NO_POSITION && isJump(instruction)) {
        const id = ids.get(before!)!;
        return { lines: before?.form.control === "branch" ? origins.get(id)!.lines : this.blocks.exitAfter(id) };
      }
      const replaced = typeof instruction.operands[0] === "number" ? gone.get(keyOf(instruction)) : undefined;
      return replaced === undefined ? this.originOf(instruction) : { lines: origins.get(replaced)!.lines };
    };
    for (const list of lists) {
      list.forEach((instruction, i) => {
        const id = ids.get(instruction)!;
        const known = origins.get(id);
        const set = phis.get(instruction);
        const origin = set ? { ...known, lines: [...new Set([...known?.lines ?? [], ...set])] } : known;
        origins.set(id, origin ?? newOrigin(instruction, list[i - 1]));
      });
    }
    this.#ids = ids;
  }

  #heading({ parameters, edges }: MachineBlock, index: number): string {
    const targets = edges.map((edge) => blockWith(edge.target, edge.arguments, this.machine));
    return [blockWith(index, parameters, this.machine), ...targets].join(" → ").replaceAll("()", "");
  }

  /** The text is the printer's own, which may leave out an instruction or add one. */
  assembly(text: string): TraceItem[] {
    const lines = text.trimEnd().split("\n");
    const origins: Origin[] = [];
    const printed = lines.flatMap((line, number) => isCode(line) ? [number] : []);
    const expected = [...this.#placed, this.#instructions].flat().flatMap(([{ form }, origin]) =>
      form.template.lines.filter(({ kind }) => kind === "instruction")
        .map(({ opcode: [first] }) => ({ start: typeof first === "string" ? first : "", origin }))
    );
    const agree = (i: number, k: number): boolean =>
      i < expected.length && k < printed.length && lines[printed[k]].trimStart().startsWith(expected[i].start);
    for (let i = 0, k = 0; i < expected.length; i++) {
      const skip = SKIPS.find(([ours, theirs]) => agree(i + ours, k + theirs));
      if (skip === undefined) continue;
      i += skip[0];
      k += skip[1];
      origins[printed[k]] = expected[i].origin;
      k++;
    }
    return lines.map((line, i) => ({ id: this.newId(), text: line, ...origins[i] ?? { lines: [] } }));
  }
}

/** WebAssembly's names a depth, and no block. */
function isJump({ form }: Instruction): boolean {
  return form.firstBlock >= 0 || form.template.summary === "br";
}

/** A transfer is written before the instruction that fills its delay slot. */
function inWrittenOrder(instructions: readonly Instruction[]): Instruction[] {
  const written: Instruction[] = [];
  for (const each of instructions.filter(({ form }) => !form.unwind)) {
    written.splice(written.length - Number(each.form.delaySlot === "filled"), 0, each);
  }
  return written;
}

/** A packet's bracket is no instruction. */
function isCode(line: string): boolean {
  return /^\s+([^.\s{}]|[{}].)/.test(line) && !line.endsWith(":");
}
