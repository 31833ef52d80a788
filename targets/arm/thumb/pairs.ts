/**
 * Joins two neighbouring loads or stores of aligned words into `ldrd` or `strd`, which in Thumb take any two registers.
 *
 * @module
 */

import { type Displacement, type Instruction, makeAt } from "../../../core/machine/code.ts";
import { address, def, form, type MemoryAccess, type Traits, use } from "../../../core/machine/form.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import { ALIGNED, GENERAL } from "../registers.ts";
import { accessing } from "./forms.ts";

const LOAD = form("ldrd {0}, {1}, {2}", [def(GENERAL), def(GENERAL), address(GENERAL)], {
  memory: { kind: "load", bytes: 8, isPair: true },
});
const STORE = form("strd {0}, {1}, {2}", [use(GENERAL), use(GENERAL), address(GENERAL)], {
  memory: { kind: "store", bytes: 8, isPair: true },
});

export function accessingWord(kind: MemoryAccess["kind"]): Traits {
  return { ...accessing(4), memory: { kind, bytes: 4, pair: kind === "load" ? LOAD : STORE } };
}

/** The offset of an access that can be half of a pair, or `NaN`. */
function offsetOf({ form, operands: [, , index, place] }: Instruction): number {
  if (!form.memory?.pair || index !== NO_REGISTER) return NaN;
  const { offset, mode } = place as Displacement;
  return mode === "" && offset % 4 === 0 && Math.abs(offset) <= ALIGNED.most ? offset : NaN;
}

function paired(first: Instruction, second: Instruction): Instruction | undefined {
  const step = offsetOf(second) - offsetOf(first);
  const pair = first.form.memory?.pair;
  const base = first.operands[1];
  if (Math.abs(step) !== 4 || second.operands[1] !== base || second.form.memory!.pair !== pair) return undefined;
  const [lower, upper] = step > 0 ? [first, second] : [second, first];
  const [[low, ...place], [high]] = [lower.operands, upper.operands];
  // An early Cortex-M3 that is interrupted between the two words starts again from the base that it has overwritten.
  if (pair === LOAD && (low === high || low === base || first.operands[0] === base)) return undefined;
  return makeAt(first.position, pair!, low, high, ...place);
}

export function pairAccesses(instructions: readonly Instruction[]): Instruction[] {
  const done: Instruction[] = [];
  for (const instruction of instructions) {
    const pair = done.length > 0 && paired(done.at(-1)!, instruction);
    if (pair) done[done.length - 1] = pair;
    else done.push(instruction);
  }
  return done;
}
