/**
 * Gives instructions their flag-setting forms. Where the flags are dead, that makes many of them narrow. Just before a
 * comparison of their result with zero, it spares that.
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  type MachineBlock,
  withBlocks,
  withInstructions,
} from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";
import { Code as Condition } from "../../kit/arm_family.ts";
import { conditionAt, traitsOf } from "./forms.ts";
import { bytesOf } from "./sizes.ts";

function touchesFlags({ form }: Instruction): boolean {
  return form.readsFlags === true || form.writesFlags === true;
}

/** By block: whether the flags are live at its end. They are only where tails were merged past a comparison. */
export function liveOutOf(blocks: readonly MachineBlock[]): boolean[] {
  const touches = blocks.map(({ instructions }) => instructions.find(touchesFlags)?.form);
  const liveOut = blocks.map(() => false);
  const pending = blocks.flatMap((_, index) => touches[index]?.readsFlags ? [index] : []);
  if (pending.length === 0) return liveOut;
  const predecessors = blocks.map((): number[] => []);
  blocks.forEach(({ edges }, index) => edges.forEach(({ target }) => predecessors[target].push(index)));
  while (pending.length > 0) {
    for (const before of predecessors[pending.pop()!]) {
      if (!liveOut[before] && touches[before] === undefined) pending.push(before);
      liveOut[before] = true;
    }
  }
  return liveOut;
}

export function comparesWithZero({ form, operands }: Instruction): boolean {
  return traitsOf(form).comparesImmediate === true && operands[1] === 0n;
}

/** The shortest way to write the instruction in one of these forms, perhaps with its sources exchanged. */
function shortest(instruction: Instruction, forms: readonly (Form | undefined)[]): Instruction {
  const { form: { commutes }, operands: given, position } = instruction;
  const operands = commutes && given[0] === given[2] ? [given[0], given[2], given[1]] : given;
  for (const form of forms) {
    if (form && bytesOf({ form, operands, position }) === 2) return { form, operands, position };
  }
  return instruction;
}

/** What a comparison with zero finds that an instruction's result shows too. */
const OF_RESULT: Partial<Record<Condition, Condition>> = {
  [Condition.eq]: Condition.eq,
  [Condition.ne]: Condition.ne,
  [Condition.lt]: Condition.mi,
  [Condition.ge]: Condition.pl,
};

/** Lets the instruction before `at` do the work of the comparison there, if it can. `readers` are those of the flags. */
function absorbComparison(code: (Instruction | undefined)[], at: number, readers: readonly number[]): boolean {
  const source = code[at - 1];
  const setting = source?.form.flagSetting;
  if (
    !setting || source.operands[0] !== code[at]!.operands[0] || !traitsOf(source.form).canSetFlags!(source.operands)
  ) {
    return false;
  }
  const conditions = readers.map((index) => OF_RESULT[code[index]!.operands[conditionAt(code[index]!)] as Condition]);
  if (conditions.includes(undefined)) return false;
  readers.forEach((index, i) => {
    const reader = code[index]!;
    code[index] = { ...reader, operands: reader.operands.with(conditionAt(reader), conditions[i]!) };
  });
  code[at - 1] = { ...shortest(source, [setting]), form: setting };
  code[at] = undefined;
  return true;
}

function narrowBlock(block: MachineBlock, isLiveOut: boolean): MachineBlock {
  const code: (Instruction | undefined)[] = block.instructions.slice();
  let isReadLater = isLiveOut;
  /** The instructions of this block that read the flags as they now stand. */
  let readers: number[] = [];
  for (let at = code.length - 1; at >= 0; at--) {
    const instruction = code[at]!;
    const { form } = instruction;
    if (!isReadLater && comparesWithZero(instruction) && absorbComparison(code, at, readers)) continue;
    if (form.flagSetting) {
      code[at] = shortest(instruction, [form, isReadLater || readers.length > 0 ? undefined : form.flagSetting]);
    }
    if (form.writesFlags) [isReadLater, readers] = [false, []];
    if (form.readsFlags) readers.push(at);
  }
  return withInstructions(block, code.filter((each) => each !== undefined));
}

export function setFlagsFreely(code: Code): Code {
  const liveOut = liveOutOf(code.blocks);
  return withBlocks(code, code.blocks.map((block, index) => narrowBlock(block, liveOut[index])));
}
