/**
 * Turns a function's machine code into items, and ties the lines of its assembly to them.
 *
 * @module
 */

import type { Code, Instruction, MachineBlock } from "../../core/machine/code.ts";
import { blockWith, instructionLine } from "../../core/machine/dump.ts";
import type { Machine } from "../../core/machine/machine.ts";
import { Numbering, withChanges } from "./compare.ts";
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
  #previous: readonly TraceBlock[] | undefined;
  #instructions: (readonly [Instruction, Origin])[] = [];

  constructor(
    private readonly machine: Machine | undefined,
    private readonly originOf: (instruction: Instruction) => Origin,
    private readonly newId: () => number,
  ) {
    this.#numbering = new Numbering(({ position, form }) => `${position} ${form.template.summary}`, newId);
  }

  next({ blocks: own }: Code): readonly TraceBlock[] {
    // An instruction may stand in several places, which need ids of their own.
    const seen = new Set<Instruction>();
    const distinct = (each: Instruction): Instruction => seen.size < seen.add(each).size ? each : { ...each };
    const lists = own.map(({ instructions }) => instructions.map(distinct));
    const ids = this.#numbering.next(lists.flat());
    for (const [instruction, id] of ids) if (!this.#origins.has(id)) this.#origins.set(id, this.originOf(instruction));
    const origin = (instruction: Instruction): Origin => this.#origins.get(ids.get(instruction)!)!;
    const blocks = lists.map((list, index) => ({
      name: this.#heading(own[index], index),
      items: list.map((each) => ({
        id: ids.get(each)!,
        text: instructionLine(each, this.machine).trimEnd(),
        ...origin(each),
      })),
    }));
    const changed = withChanges(this.#previous ?? blocks, blocks, () => undefined);
    this.#previous = blocks;
    this.#instructions = inWrittenOrder(lists.flat()).map((each) => [each, origin(each)]);
    return changed;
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
    const expected = this.#instructions.flatMap(([{ form }, origin]) =>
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
