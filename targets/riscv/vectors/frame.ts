/**
 * The part of a frame that grows with VLEN. Such a frame has saved the return address, so `ra` is free for addresses, and
 * t6 stays free for offsets that are out of reach.
 *
 * @module
 */

import {
  def,
  type Displacement,
  form,
  type Instruction,
  make,
  offsetFrom,
  type ScaledFrame,
  use,
} from "../../kit/mod.ts";
import { descend } from "../frame.ts";
import { LINK, RV64 } from "../registers.ts";

const ADD_TO_BASE = form("add {0}, {1}, {0}", [def(RV64.general), use(RV64.general)]);
const TAKE_FROM_BASE = form("sub {0}, {1}, {0}", [def(RV64.general), use(RV64.general)]);

/** Puts `vscale` times a positive number in `ra`, by Horner's rule. `vlenb` is 8 times `vscale`. */
function scaled(factor: number): string {
  const shift = (count: number): string[] =>
    count === 0 ? [] : [`${count > 0 ? "slli" : "srli"} ra, ra, ${Math.abs(count)}`];
  const runs = factor.toString(2).match(/10*/g)!;
  const steps = runs.slice(0, -1).flatMap((run) => [...shift(run.length), "add ra, ra, t6"]);
  const start = steps.length > 0 ? ["csrr t6, vlenb", "mv ra, t6"] : ["csrr ra, vlenb"];
  return [...start, ...steps, ...shift(runs.at(-1)!.length - 1 - 3)].join("\n");
}

export const SCALED_FRAME: ScaledFrame = {
  grow: (bytes) => [make(form(`${scaled(bytes)}\nsub t6, sp, ra`, [])), descend(RV64)],
  reach({ form: own, operands }, base, offset, scaledOffset): Instruction[] {
    const last = own.firstDisplacement;
    const address = offsetFrom(scaledOffset === 0 ? base : LINK, offset + (operands[last] as Displacement).offset);
    const access = make(own, ...operands.toSpliced(last - 2, 3, ...address));
    if (scaledOffset === 0) return [access];
    const adding = make(scaledOffset > 0 ? ADD_TO_BASE : TAKE_FROM_BASE, LINK, base);
    return [make(form(scaled(Math.abs(scaledOffset)), [])), adding, access];
  },
};
