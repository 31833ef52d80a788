/**
 * Follows the IR's labels, phis and jumps through machine code, where they are no instructions but parts of blocks.
 *
 * Blocks keep their numbers until they are placed. A placed block is known by its instructions.
 *
 * @module
 */

import { type Code, type Instruction, type MachineBlock, NO_SLOT } from "../../core/machine/code.ts";
import { isVirtual, type Register } from "../../core/machine/register.ts";
import { NO_POSITION } from "../../core/support/refusal.ts";
import type { Homes } from "../../core/target/tracer.ts";
import type { TraceBlock } from "./steps.ts";

/** What a block of the first machine code has of the IR. */
export interface BlockSource {
  readonly label: string | undefined;
  /** The line of its terminator. */
  readonly exit: readonly number[];
}

/** A register, or a slot as a negative number below `NO_REGISTER`. */
type Place = number;

type Note = (instruction: Instruction | undefined, parameter: Register) => void;

function placeOfSlot(slot: number): Place {
  return NO_SLOT - 1 - slot;
}

function placesWritten({ form, operands }: Instruction): Place[] {
  if (form.defCount > 0) return operands.slice(0, form.defCount) as Register[];
  const address = operands[form.firstDisplacement];
  return typeof address === "object" && address.slot !== NO_SLOT ? [placeOfSlot(address.slot)] : [];
}

export class MachineBlocks {
  sources: (BlockSource | undefined)[] = [];
  /** By virtual register: the line of its phi. */
  readonly phis = new Map<Register, number>();
  /** Set from when an allocator reports until its code is listed. */
  homes: Homes | undefined;
  /** By an instruction's id. */
  readonly #sourceOf = new Map<number, BlockSource | undefined>();

  /** `ids` has those of each block's instructions. */
  next(phase: string, { blocks }: Code, ids: readonly (readonly number[])[]): Pick<TraceBlock, "label" | "lines">[] {
    if (phase === "place") return ids.map((own) => ({ label: this.#labelOf(own, blocks.length === 1) }));
    return blocks.map(({ parameters }, index) => {
      const source = this.sources[index];
      for (const id of ids[index]) this.#sourceOf.set(id, source);
      const phis = parameters.flatMap((register) => this.phis.get(register) ?? []);
      return { label: source?.label, lines: [...new Set([...phis, ...source?.exit ?? []])] };
    });
  }

  /** Structured code is all one block, which stands for no label unless the function has only one. */
  #labelOf(ids: readonly number[], isWhole: boolean): string | undefined {
    const labels = ids.flatMap((id) => this.#sourceOf.get(id)?.label ?? []);
    return isWhole && new Set(labels).size > 1 ? undefined : labels[0];
  }

  /** The line for a new jump that follows the instruction `before`. */
  exitAfter(before: number): readonly number[] {
    return this.#sourceOf.get(before)?.exit ?? [];
  }

  /** The instructions that give phis their values, each with the lines of those phis. */
  phisSetIn(code: Code): Map<Instruction, number[]> {
    const found = new Map<Instruction, number[]>();
    const note = (instruction: Instruction | undefined, register: Register): void => {
      const line = this.phis.get(register);
      if (instruction && line !== undefined) found.set(instruction, [...new Set(found.get(instruction)).add(line)]);
    };
    if (this.homes) this.#followEdges(this.homes, code, note);
    else this.#followRegisters(code, note);
    this.homes = undefined;
    return found;
  }

  /** A back end that keeps virtual registers moves a value into the parameter's own, perhaps by way of a spare one. */
  #followRegisters({ blocks }: Code, note: Note): void {
    const moves = blocks.flatMap(({ instructions }) => instructions).filter(({ form }) => form.defCount > 0);
    const isInserted = ({ position }: Instruction): boolean => position === NO_POSITION;
    const parameterOf = new Map(
      moves.filter((each) => isInserted(each) && this.phis.has(each.operands[0] as Register))
        .map(({ operands: [to, from] }) => [from, to]),
    );
    for (const each of moves) {
      const to = each.operands[0] as Register;
      if (!isVirtual(to)) continue;
      note(each, this.phis.has(to) || !isInserted(each) ? to : parameterOf.get(to) as Register);
    }
  }

  /** A parameter gets its value from the last write to its home before the edge: a move, or the computation itself. */
  #followEdges(
    { before, homeOf, writtenBy }: Homes,
    { blocks }: Code,
    note: Note,
  ): void {
    const written = writtenBy ? (each: Instruction): Place[] => [writtenBy(each) as Place] : placesWritten;
    const writersIn = ({ instructions }: MachineBlock): Map<Place, Instruction> =>
      new Map(instructions.flatMap((each) => written(each).map((place) => [place, each] as const)));
    const writers = blocks.map(writersIn);
    before.blocks.forEach(({ edges }, source) =>
      edges.forEach(({ target }, k) => {
        const next = blocks[source].edges[k]?.target;
        const way = next >= before.blocks.length ? [next, source] : [source];
        if (way.length > 1) this.sources[next] = { label: undefined, exit: this.sources[source]?.exit ?? [] };
        before.blocks[target].parameters.forEach((parameter, i) => {
          const { register, slot } = homeOf(target, i);
          for (const place of slot === NO_SLOT ? [register] : [register, placeOfSlot(slot)]) {
            note(way.map((block) => writers[block].get(place)).find(Boolean), parameter);
          }
        });
      })
    );
  }
}
