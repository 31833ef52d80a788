/**
 * Turns a load of a chosen address into a choice of loaded values, which frees the allocas among the addresses.
 * `std::min` and its kind give such code.
 *
 *   %p = select %c, %a, %b          %x = load %a
 *   %v = load %p                    %y = load %b
 *                                   %v = select %c, %x, %y
 *
 * @module
 */

import { internAccess, isPlain } from "../../../core/dag/access.ts";
import type { Instruction, MemoryInstruction, Phi } from "../../../core/ir/instruction.ts";
import { isAggregate } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { isRemovable } from "../effects.ts";
import { isSameValue } from "../simplify/constants.ts";
import { bytesOf, placeOf, type Survey } from "./survey.ts";

/** How many instructions back a search goes. */
const FARTHEST = 24;
const MOST_PHI_OPERANDS = 8;

interface Choice {
  readonly instruction: Instruction;
  readonly block: number;
  /** Each with its block. */
  readonly loads: [MemoryInstruction, number][];
}

/** The selects and phis that hold back some slot, and are only loaded from. */
function findChoices({ body }: Parsed, { places }: Survey): Map<Value, Choice> {
  const choices = new Map<Value, Choice>();
  const isHeldBack = (value: Value): boolean => {
    const slot = placeOf(value, places)?.slot;
    return slot !== undefined && !slot.escapes && slot.isExact;
  };
  body.blocks.forEach(({ instructions }, block) => {
    for (const instruction of instructions) {
      const { opcode, operands } = instruction;
      if ((opcode === "select" || opcode === "phi") && operands.length <= MOST_PHI_OPERANDS) {
        if (operands.some(isHeldBack)) choices.set(instruction.result!, { instruction, block, loads: [] });
      }
    }
  });
  body.blocks.forEach(({ instructions }, block) => {
    for (const user of instructions) {
      for (const operand of user.operands) {
        const isLoad = user.opcode === "load" && isPlain(user.access) && !isAggregate(user.type);
        if (isLoad) choices.get(operand)?.loads.push([user, block]);
        else choices.delete(operand);
      }
    }
  });
  return choices;
}

class Splitter {
  /** By load: what comes before it. By terminator too. */
  readonly added = new Map<Instruction, Instruction[]>();
  readonly phis: [number, Phi][] = [];
  readonly #indices = new Map<Instruction, number>();

  constructor(readonly editor: Editor, readonly places: Survey["places"]) {
    for (const { instructions } of editor.blocks) {
      instructions.forEach((each, i) => each.opcode === "load" && this.#indices.set(each, i));
    }
  }

  splitSelect({ instruction: { operands: [condition, ...addresses] }, loads }: Choice): void {
    const isSafe = ([load, block]: Choice["loads"][0]): boolean =>
      addresses.every((address) => this.#isReadable(address, load, block, this.#indices.get(load)!));
    if (!loads.every(isSafe)) return;
    for (const [load] of loads) {
      const values = addresses.map((address) => this.#loadBefore(load, load, address));
      const list = this.added.get(load)!;
      const chosen = this.editor.compute(list, "select", load.type, [condition, ...values], load.position);
      this.editor.replace(load.result!, chosen);
    }
  }

  splitPhi({ instruction, block, loads }: Choice): void {
    const { editor } = this;
    const { operands, blocks } = instruction as Phi;
    const isSafe = ([load, home]: Choice["loads"][0]): boolean =>
      home === block && this.#comesFirst(load, block) && blocks.every((from, i) => {
        const { opcode, targets } = editor.terminatorOf(from);
        const end = editor.blocks[from].instructions.length - 1;
        return opcode === "br" && (targets.length === 1 || this.#isReadable(operands[i], load, from, end));
      });
    if (new Set(blocks).size < blocks.length || !loads.every(isSafe)) return;
    for (const [load] of loads) {
      const values = blocks.map((from, i) => this.#loadBefore(editor.terminatorOf(from), load, operands[i]));
      const phi = editor.make<Phi>("phi", load.type, values, load.position);
      phi.blocks = blocks;
      this.phis.push([block, phi]);
      editor.replace(load.result!, phi.result!);
    }
  }

  /** Whether nothing before the load in its block has an effect. */
  #comesFirst(load: Instruction, block: number): boolean {
    const index = this.#indices.get(load)!;
    const before = index > FARTHEST ? undefined : this.editor.blocks[block].instructions.slice(0, index);
    return before?.every((each) => isRemovable(each, this.editor.context)) ?? false;
  }

  /** Whether a load like this one cannot trap at the address, just before `index` in the block. */
  #isReadable(address: Value, load: MemoryInstruction, block: number, index: number): boolean {
    const { layout } = this.editor.context.lowering;
    const place = placeOf(address, this.places);
    if (place !== undefined) return place.offset >= 0 && place.offset + bytesOf(load.type, layout) <= place.slot.size;
    const { instructions } = this.editor.blocks[block];
    for (let i = index - 1; i >= 0 && i >= index - FARTHEST; i--) {
      const earlier = instructions[i];
      if (earlier.opcode === "load" && isPlain(earlier.access) && earlier.type === load.type) {
        if (isSameValue(earlier.operands[0], address) && earlier.access.align >= load.access.align) return true;
      }
      const isInert = earlier.opcode === "store" ? isPlain(earlier.access) : isRemovable(earlier, this.editor.context);
      if (!isInert) return false;
    }
    return false;
  }

  #loadBefore(next: Instruction, load: MemoryInstruction, address: Value): Local {
    const made = this.editor.make<MemoryInstruction>("load", load.type, [address], next.position);
    const place = placeOf(address, this.places);
    const { access } = load;
    const known = place && Math.min(place.slot.alloca.align, place.offset & -place.offset || Infinity);
    made.access = internAccess({ ...access, align: Math.min(access.align, known ?? access.align), invariant: false });
    this.added.set(next, [...this.added.get(next) ?? [], made]);
    return made.result!;
  }
}

/** Requires: the survey is of this body. */
export function splitChosenLoads(parsed: Parsed, context: Context, survey: Survey): Parsed {
  if (!survey.slots.some((slot) => slot.isChosen && !slot.escapes && slot.isExact)) return parsed;
  const choices = findChoices(parsed, survey);
  if (choices.size === 0) return parsed;
  const editor = new Editor(parsed, context);
  const splitter = new Splitter(editor, survey.places);
  for (const choice of choices.values()) {
    if (choice.instruction.opcode === "phi") splitter.splitPhi(choice);
    else splitter.splitSelect(choice);
  }
  if (splitter.added.size === 0) return parsed;
  for (const block of editor.blocks) {
    block.instructions = block.instructions.flatMap((each) => [...splitter.added.get(each) ?? [], each]);
  }
  for (const [block, phi] of splitter.phis) editor.blocks[block].instructions.unshift(phi);
  return editor.finish();
}
