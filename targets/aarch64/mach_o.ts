/**
 * What AArch64 does differently on Mach-O: its relocations, its compact unwind encodings and its thread-local variables.
 *
 * @module
 */

import { defineOp, Op } from "../../core/dag/op.ts";
import { i64 } from "../../core/dag/value_type.ts";
import { def, form, symbol } from "../../core/machine/form.ts";
import { type Register, registerSet } from "../../core/machine/register.ts";
import { DataFixup, type FixupKind } from "../../core/object/fixup.ts";
import type { MachOMachine, MachORelocationType, SettledFrame } from "../../core/object/mach_o.ts";
import { emit, type Pattern, pattern } from "../../core/pattern/pattern.ts";
import { tree } from "../../core/pattern/term.ts";
import type { Target } from "../../core/target/target.ts";
import type { Triple } from "../../core/target/triple.ts";
import { machOFormat } from "../../passes/emit/mach_o.ts";
import { deploymentOf } from "../kit/deployment.ts";
import { ACCESS_LOW, Fixup } from "./encoding/fixups.ts";
import { s } from "./patterns/vocabulary.ts";
import { FRAME_POINTER, GENERAL, LINK, STACK_POINTER, vRegisters } from "./registers.ts";
import { syntaxFor } from "./syntax.ts";

/** The `ARM64_RELOC_` numbers. */
enum Type {
  subtractor = 1,
  branch,
  page,
  low,
  gotPage,
  gotLow,
  pointerToGot,
  threadVariablePage,
  threadVariableLow,
  addend,
}

/** The modes of a compact encoding. */
enum Mode {
  frameless = 2 << 24,
  dwarf = 3 << 24,
  framePointer = 4 << 24,
}

const [D8] = vRegisters(8, 8);

/** The pairs of registers that an encoding can list, each after its bit: x19 and x20 to x28, and d8 and d9 to d15. */
const COMPACT_PAIRS: readonly (readonly [bit: number, first: Register, second: Register])[] = [
  ...[0, 1, 2, 3, 4].map((i) => [i, 19 + 2 * i, 20 + 2 * i] as const),
  ...[0, 1, 2, 3].map((i) => [8 + i, D8 + 2 * i, D8 + 2 * i + 1] as const),
];

/** The pairs that an encoding lists lie one below the other, under the frame record if there is one. */
function compactEncoding({ base, offset, saved }: SettledFrame): number | undefined {
  const hasRecord = base === FRAME_POINTER && offset === 16 && saved.get(base) === -16 && saved.get(LINK) === -8;
  let count = hasRecord ? 2 : 0;
  let pairs = 0;
  for (const [bit, first, second] of COMPACT_PAIRS) {
    if (saved.get(first) !== -8 * count - 8 || saved.get(second) !== -8 * count - 16) continue;
    pairs |= 1 << bit;
    count += 2;
  }
  if (count !== saved.size) return undefined;
  if (hasRecord) return Mode.framePointer | pairs;
  const fits = base === STACK_POINTER && offset % 16 === 0 && offset / 16 <= 0xfff;
  return fits ? Mode.frameless | offset / 16 << 12 | pairs : undefined;
}

export const MACH_O_MACHINE: MachOMachine = {
  cpuType: 0x0100000c,
  cpuSubtype: 0,
  relocations: new Map<FixupKind, MachORelocationType>([
    [Fixup.jump, { type: Type.branch, isRelative: true }],
    [Fixup.call, { type: Type.branch, isRelative: true }],
    [Fixup.page, { type: Type.page, isRelative: true }],
    ...[Fixup.addLow, ...ACCESS_LOW].map((kind) => [kind, { type: Type.low, isRelative: false }] as const),
    [Fixup.gotPage, { type: Type.gotPage, isRelative: true }],
    [Fixup.gotLow, { type: Type.gotLow, isRelative: false }],
    [Fixup.threadVariablePage, { type: Type.threadVariablePage, isRelative: true }],
    [Fixup.threadVariableLow, { type: Type.threadVariableLow, isRelative: false }],
    [DataFixup.gotRelative32, { type: Type.pointerToGot, isRelative: true }],
  ]),
  subtractor: Type.subtractor,
  addend: Type.addend,
  takesAddend: (type) => type === Type.branch || type === Type.page || type === Type.low,
  fillsUnwindDistances: false,
  compactEncoding,
  dwarfEncoding: Mode.dwarf,
  pageBytes: 16384,
  stub: {
    // adrp x16, word; ldr x16, [x16, word]; br x16
    bytes: [0x10, 0x00, 0x00, 0x90, 0x10, 0x02, 0x40, 0xf9, 0x00, 0x02, 0x1f, 0xd6],
    align: 4,
    fixups: [{ offset: 0, kind: Fixup.gotPage, addend: 0 }, { offset: 4, kind: Fixup.gotLow, addend: 0 }],
  },
};

const THREAD_LOCAL_ADDRESS = defineOp("aarch64.threadLocalAddress");

/** The descriptor's function takes and gives x0. It keeps every other register that can hold a value. */
function threadLocalPattern(): Pattern {
  const call = form("adrp x0, {1:threadPage}\nldr x0, [x0, {1:threadLow}]\nldr x16, [x0]\nblr x16", [
    def(GENERAL, 0),
    symbol,
  ], { control: "call", clobbers: registerSet([0]), writesFlags: true });
  return pattern(tree(THREAD_LOCAL_ADDRESS, [s]), emit(call, s));
}

export function withMachO({ dataLayout, abi, selection, machine }: Target, triple: Triple): Partial<Target> {
  const format = machOFormat(MACH_O_MACHINE, deploymentOf(triple));
  // An epilogue must not undo what a program has put in a reserved register.
  const savedPairs = COMPACT_PAIRS.map(([, upper, lower]) => [upper, lower] as const)
    .filter((pair) => !pair.some((register) => abi.reserved?.includes(register)));
  return {
    dataLayout: dataLayout.replace("m:e", "m:o"),
    format,
    abi: {
      ...abi,
      helpers: { ...abi.helpers, exp10: "__exp10", exp10f: "__exp10f" },
      lowerThreadLocal: (b, variable) => b.node(THREAD_LOCAL_ADDRESS, i64, [b.leaf(Op.symbol, i64, 0, variable)]),
    },
    selection: { ...selection, patterns: [...selection.patterns, threadLocalPattern()] },
    machine: { ...machine!, registers: { ...machine!.registers, savedPairs }, syntax: syntaxFor(format) },
  };
}
