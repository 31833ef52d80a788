/**
 * AArch64 as bytes.
 *
 * @module
 */

import type { Encoding, LineEncoder } from "../../../core/machine/encoding.ts";
import type { Line } from "../../../core/machine/line.ts";
import { always, finderOf } from "../../../core/machine/variants.ts";
import { LINK, STACK_POINTER } from "../registers.ts";
import { readersOf } from "./arguments.ts";
import { controlVariants } from "./control.ts";
import { ZERO } from "./fields.ts";
import { floatVariants } from "./float.ts";
import { integerVariants } from "./integer.ts";
import { memoryVariants } from "./memory.ts";
import { Fixup, RELOCATIONS } from "./relocations.ts";
import { vectorVariants } from "./vector.ts";

const NO_OPERATION = [0x1f, 0x20, 0x03, 0xd5];

const find = finderOf(() =>
  [integerVariants, memoryVariants, controlVariants, floatVariants, vectorVariants].flatMap((list) => list())
);

function encoderFor({ mnemonic, operands }: Line): LineEncoder | undefined {
  const readers = operands.flatMap(readersOf);
  const [a, b, c, d] = [0, 1, 2, 3].map((i) => (readers[i] ?? always("", ZERO)).read);
  if (mnemonic === ".tlsdesccall") return (all, out) => out.fixup(Fixup.descriptorCall, a(all, out).label!, 0);
  const encode = find(mnemonic, readers);
  return encode && ((all, out) => out.number(4, encode(a(all, out), b(all, out), c(all, out), d(all, out), out)));
}

export const ENCODING: Encoding = {
  elfMachine: 183,
  elfFlags: () => 0,
  encoderFor,
  relocations: RELOCATIONS,
  absolute: { 2: Fixup.ABS16, 4: Fixup.ABS32, 8: Fixup.ABS64 },
  relative: { 2: Fixup.PREL16, 4: Fixup.PREL32, 8: Fixup.PREL64 },
  // It ends at a whole instruction, wherever it starts.
  padding: (bytes) => Array.from({ length: bytes }, (_, i) => NO_OPERATION[i - bytes & 3]),
  unwinding: {
    codeAlign: 4,
    dataAlign: -8,
    returnColumn: LINK,
    // The frame starts at sp.
    initial: [0x0c, STACK_POINTER, 0],
    column: (register) => register,
  },
  // ldr x16, .+8 and br x16.
  farJump: [0x50, 0x00, 0x00, 0x58, 0x00, 0x02, 0x1f, 0xd6],
};
