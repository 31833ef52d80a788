/**
 * AArch64 as bytes.
 *
 * @module
 */

import type { Encoding, LineEncoder } from "../../../core/machine/encoding.ts";
import type { Line, Token } from "../../../core/machine/line.ts";
import { always, finderOf } from "../../../core/machine/variants.ts";
import { onDemand } from "../../../core/support/on_demand.ts";
import { LINK } from "../registers.ts";
import { readerOf } from "./arguments.ts";
import { controlVariants } from "./control.ts";
import { type Variants, ZERO } from "./fields.ts";
import { floatVariants } from "./float.ts";
import { integerVariants } from "./integer.ts";
import { memoryVariants } from "./memory.ts";
import { ELF_MACHINE, Fixup, FIXUPS } from "./fixups.ts";
import { vectorVariants } from "./vector.ts";

export const LINKING = onDemand(() => import("./linking.ts"), "rare");
export const DIALECT = onDemand(() => import("../assembler/dialect.ts"), "rare");
export const MNEMONICS = onDemand(() => import("../assembler/mnemonics.ts"), "rare");

export const SVE_ENCODER = onDemand(() => import("../sve/encoding.ts"), "rare");

const NO_OPERATION = [0x1f, 0x20, 0x03, 0xd5];

/** The instructions that the compiler itself makes. */
export function ownVariants(): Variants {
  return [integerVariants, memoryVariants, controlVariants, floatVariants, vectorVariants].flatMap((list) => list());
}

const find = finderOf(ownVariants);

const SCALED_ARITHMETIC = /^(rdvl|add[vp]l|cnt[hwd])$/;

function isScalable(token: Token): boolean {
  if (token.kind === "group") return token.operands.flat().some(isScalable);
  return token.kind === "hole" && (token.modifier === "z" || token.modifier === "p");
}

function encoderFor(line: Line): LineEncoder | undefined {
  const { mnemonic, operands } = line;
  if (SCALED_ARITHMETIC.test(mnemonic) || operands.flat().some(isScalable)) return SVE_ENCODER.get().encoderFor(line);
  const readers = operands.map(readerOf);
  const [a, b, c, d] = [0, 1, 2, 3].map((i) => (readers[i] ?? always("", ZERO)).read);
  if (mnemonic === ".tlsdesccall") return (all, out) => out.fixup(Fixup.descriptorCall, a(all, out).label!, 0);
  const encode = find(mnemonic, readers) ?? MNEMONICS.get().encoderForLine(line, readers);
  return encode && ((all, out) => out.number(4, encode(a(all, out), b(all, out), c(all, out), d(all, out), out)));
}

export const ENCODING: Encoding = {
  encoderFor,
  fixups: FIXUPS,
  // It ends at a whole instruction, wherever it starts.
  padding: (bytes) => Array.from({ length: bytes }, (_, i) => NO_OPERATION[i - bytes & 3]),
  cie: { codeAlign: 4, dataAlign: -8, returnColumn: LINK, pushedBytes: 0 },
  elf: { ...ELF_MACHINE, linking: () => LINKING.get().ELF_LINKING },
  dialect: (out) => DIALECT.get().dialectFor(out),
  // ldr x16, .+8 and br x16.
  farJump: [0x50, 0x00, 0x00, 0x58, 0x00, 0x02, 0x1f, 0xd6],
};
