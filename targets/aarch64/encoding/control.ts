/**
 * The encodings of branches, of what reaches labels, and of the system's instructions.
 *
 * @module
 */

import type { CodeBuffer } from "../../../core/machine/encoding.ts";
import { family, misfit, signedField } from "../../../core/machine/variants.ts";
import { Code } from "../../kit/arm_family.ts";
import type { Argument } from "./arguments.ts";
import { type Encoder, immediate, orZero, relocated, type Variants, width } from "./fields.ts";
import { Fixup, PIECE_FIXUPS, pieceNumber } from "./fixups.ts";

const PAGES = {
  page: Fixup.page,
  gotPage: Fixup.gotPage,
  threadPage: Fixup.threadVariablePage,
  gottprel: Fixup.initialExecPage,
  tlsdesc: Fixup.descriptorPage,
};
export const LITERALS = { "": Fixup.literal, "gotPage": Fixup.gotLiteral };
const NEAR = { "": Fixup.conditionalBranch };
const VERY_NEAR = { "": Fixup.testBranch };
const INNER_SHAREABLE = 11;
const SYSTEM_REGISTERS = new Map(
  Object.entries({
    tpidr_el0: 0x5e82,
    fpcr: 0x5a20,
    fpsr: 0x5a21,
    cntvct_el0: 0x5f02,
    sp_el0: 0x4208,
    tpidrro_el0: 0x5e83,
    tpidr_el1: 0x4684,
    tpidr_el2: 0x6682,
    rndr: 0x5920,
    rndrrs: 0x5921,
  }),
);

function near(target: Argument, out: CodeBuffer): number {
  return target.label === undefined ? signedField(target.offset / 4, 19) << 5 : relocated(target, NEAR, out);
}

export function controlVariants(): Variants {
  const far = { b: [0x14000000, Fixup.jump], bl: [0x94000000, Fixup.call] };
  const barriers = { dsb: 0xd503309f, dmb: 0xd50330bf, isb: 0xd50330df };
  const conditions = Object.fromEntries(Array.from({ length: Code.le + 1 }, (_, code) => [`b.${Code[code]}`, code]));
  return [
    ...family(far, "l", ([base, type]): Encoder => {
      const types = { "": type };
      return (target, _, __, ___, out) => base | relocated(target, types, out);
    }),
    ...family(
      conditions,
      "[l.]",
      (code): Encoder => (target, _, __, ___, out) => 0x54000000 | near(target, out) | code,
    ),
    ...family(
      { cbz: 0x34000000, cbnz: 0x35000000 },
      "[wx][l.]",
      (base): Encoder => (t, target, _, __, out) => base | width(t) | near(target, out) | orZero(t),
    ),
    ...family({ tbz: 0x36000000, tbnz: 0x37000000 }, "[wx]il", (base): Encoder => (t, number, target, _, out) => {
      const bit = immediate(number, t.isWide ? 6 : 5);
      return base | bit >> 5 << 31 | (bit & 31) << 19 | relocated(target, VERY_NEAR, out) | orZero(t);
    }),
    ...family({ br: 0xd61f0000, blr: 0xd63f0000 }, "x", (base): Encoder => (n) => base | orZero(n) << 5),
    [".inst", "i", ({ value }) => Number(value)],
    ["nop", "", () => 0xd503201f],
    ["ret", "", () => 0xd65f03c0],
    ["adrp", "xl", (d, target, _, __, out) => 0x90000000 | relocated(target, PAGES, out) | orZero(d)],
    ["adr", "xl", (d, target, _, __, out) => 0x10000000 | relocated(target, { "": Fixup.near }, out) | orZero(d)],
    ["ldr", "xl", (t, target, _, __, out) => 0x58000000 | relocated(target, LITERALS, out) | orZero(t)],
    [
      "ldr",
      "[sdq]l",
      (t, target, _, __, out) => 0x1c000000 | t.size - 2 << 30 | relocated(target, LITERALS, out) | t.register,
    ],
    ...family(
      { movz: 0xd2800000, movk: 0xf2800000 },
      "xl",
      (base): Encoder => (d, target, _, __, out) =>
        base | relocated(target, PIECE_FIXUPS, out) | pieceNumber(target.word) << 21 | orZero(d),
    ),
    ["brk", "i", (number) => 0xd4200000 | immediate(number, 16) << 5],
    ["hint", "i", (number) => 0xd503201f | immediate(number, 7) << 5],
    ...family(barriers, "i", (base): Encoder => (option) => base | immediate(option, 4) << 8),
    ["dmb", "k", ({ word }) => word === "ish" ? barriers.dmb | INNER_SHAREABLE << 8 : misfit()],
    ["mrs", "xk", (t, { word }) => 0xd5300000 | (SYSTEM_REGISTERS.get(word) ?? misfit()) << 5 | orZero(t)],
    ["msr", "kx", ({ word }, t) => 0xd5100000 | (SYSTEM_REGISTERS.get(word) ?? misfit()) << 5 | orZero(t)],
  ];
}
