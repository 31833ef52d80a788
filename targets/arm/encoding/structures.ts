/**
 * `vld1` to `vst4`. Each moves structures of so many members: one for each lane, one for a single lane, or for a load
 * one into every lane.
 *
 * @module
 */

import { NO_REGISTER } from "../../../core/machine/register.ts";
import { COUNTER, STACK_POINTER } from "../registers.ts";
import { type Argument, EVERY_LANE, NO_LANE, Shift } from "./argument.ts";
import { field, isGeneral, placed, provided, type Row, rows, UNFIT } from "./rows.ts";
import { D, inSlot } from "./vfp.ts";

/** By the members, the list's length and its spacing. */
// deno-fmt-ignore
const LAYOUTS: Readonly<Record<string, number | undefined>> = {
  "1 1 1": 7, "1 2 1": 10, "1 3 1": 6, "1 4 1": 2, "2 2 1": 8, "2 2 2": 9, "2 4 1": 3, "3 3 1": 4, "3 3 2": 5,
  "4 4 1": 0, "4 4 2": 1,
};

const ONE_LANE = 1 << 23;

function forEachLane(
  members: number,
  size: number,
  { value: length, amount: spacing }: Argument,
  align: number,
): number {
  const alignment = align === 0 ? 0 : provided(align >= 64 && 64 * length % align === 0, Math.log2(align) - 5);
  const layout = LAYOUTS[`${members} ${length} ${spacing}`] ?? UNFIT;
  return provided(size < 3 || members === 1, layout * 0x100 + (size << 6) + placed(alignment, 2, 4));
}

/** 1 if the address claims to be aligned to a whole structure. Four words may also claim half of that, and then give 2. */
function claim(members: number, size: number, align: number): number {
  const bits = members * 8 << size;
  if (align === 0) return 0;
  return bits === 128 && align === 64 ? 1 : provided(align === bits && members !== 3 && bits > 8, bits === 128 ? 2 : 1);
}

function forOneLane(members: number, size: number, list: Argument, align: number): number {
  const isSpaced = list.amount === 2;
  const fits = list.value === members && (list.amount === 1 || isSpaced && size > 0);
  const alignment = claim(members, size, align) * (members === 1 && size === 2 ? 3 : 1);
  const position = placed(list.lane, 3 - size, size + 1) + (isSpaced ? 1 << size : 0) + alignment;
  return provided(fits, ONE_LANE + (size << 10) + (members - 1 << 8) + position * 16);
}

function forEveryLane(members: number, size: number, list: Argument, align: number): number {
  const [fixed, wanted, free] = members === 1 ? [list.amount, 1, list.value] : [list.value, members, list.amount];
  const alignment = claim(members, size, align);
  const sizeBits = (alignment === 2 ? 3 : size) * 0x40 + Math.sign(alignment) * 0x10;
  return provided(fixed === wanted, ONE_LANE + 0xc00 + (members - 1 << 8) + sizeBits + placed(free - 1, 1, 5));
}

/** The base may be stepped by the size of the access, or by a register. */
const ADDRESS = field("m", (m) => {
  const isPlain = m.value === 0 && !m.isSubtracted && m.shift === Shift.lsl && m.amount === 0 && m.register !== COUNTER;
  const step = m.index === NO_REGISTER
    ? provided(m.mode !== "post", m.mode === "pre" ? STACK_POINTER : COUNTER)
    : provided(m.mode === "post" && isGeneral({ ...m, register: m.index }), m.index);
  return provided(isPlain, (m.register << 16) + step);
});

export function structureRows(): Row[] {
  return [1, 2, 3, 4].flatMap((members) =>
    (members === 1 ? [0, 1, 2, 3] : [0, 1, 2]).flatMap((size) =>
      ["vld", "vst"].flatMap((verb) => {
        const list = field("D", (each, [, { align }]) => {
          const bitsOf = each.lane === NO_LANE ? forEachLane : each.lane === EVERY_LANE ? forEveryLane : forOneLane;
          const exists = each.lane === NO_LANE || size < 3 && (verb === "vld" || each.lane !== EVERY_LANE);
          return provided(exists, inSlot(each, D) + bitsOf(members, size, each, align));
        });
        return rows({ [`${verb}${members}.${8 << size}`]: verb === "vld" ? 0xf4200000 : 0xf4000000 }, [list, ADDRESS]);
      })
    )
  );
}
