/**
 * x86-64 on Apple's systems. Calls follow System V. Thread-local variables, relocations and unwinding are Mach-O's.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import { i64, none } from "../../core/dag/value_type.ts";
import type { Directives } from "../../core/machine/directives.ts";
import { def, form, symbol } from "../../core/machine/form.ts";
import type { Syntax } from "../../core/machine/machine.ts";
import { type Register, registerSet } from "../../core/machine/register.ts";
import { DataFixup, type FixupKind } from "../../core/object/fixup.ts";
import type { ObjectFormat } from "../../core/object/format.ts";
import type { MachOMachine, MachORelocationType, SettledFrame } from "../../core/object/mach_o.ts";
import type { UnwindOp } from "../../core/object/unwind.ts";
import type { Target } from "../../core/target/target.ts";
import type { Triple } from "../../core/target/triple.ts";
import { machOFormat } from "../../passes/emit/mach_o.ts";
import { deploymentOf } from "../kit/deployment.ts";
import { Fixup } from "./encoding/fixups.ts";
import { AVX512_REGISTERS, GPR, R12, R13, R14, R15, RAX, RBP, RBX, RDI, RSP, XMM } from "./registers.ts";
import { syntaxFor } from "./syntax.ts";
import { C_ABI } from "./target.ts";

/** The `X86_64_RELOC_` numbers. */
enum Type {
  signed = 1,
  branch = 2,
  gotLoad = 3,
  got = 4,
  subtractor = 5,
  /** As `signed`, with an immediate of 1, 2 or 4 bytes after the field. */
  signed1 = 6,
  signed2 = 7,
  signed4 = 8,
  threadVariable = 9,
}

const BY_ADDEND: ReadonlyMap<number, Type> = new Map([[-1, Type.signed1], [-2, Type.signed2], [-4, Type.signed4]]);

/** The linker may turn a `gotLoad` into `leaq`, so only `movq` can have one. */
function refine(type: Type, bytes: Uint8Array, at: number, addend: number): Type {
  if (type === Type.signed) return BY_ADDEND.get(addend) ?? type;
  const isQuadLoad = bytes[at - 2] === 0x8b && (bytes[at - 3] & 0xf8) === 0x48 && addend === 0;
  return type === Type.gotLoad && !isQuadLoad ? Type.got : type;
}

/** The modes of a compact encoding. */
enum Mode {
  framePointer = 1 << 24,
  frameless = 2 << 24,
  dwarf = 4 << 24,
}

const MOST_FRAMELESS_BYTES = 8 * 0xff;

/** An encoding numbers these from 1. */
const NUMBERED: readonly Register[] = [RBX, R12, R13, R14, R15, RBP];

/** The numbers of the registers from the last pushed to the first, unless they leave a gap below `top`. */
function pushedNumbers({ saved }: SettledFrame, top: number): number[] | undefined {
  const pushed = [...saved].filter(([, offset]) => offset < top).sort(([, a], [, b]) => b - a);
  const isRun = pushed.every(([register, offset], i) => offset === top - 8 - 8 * i && NUMBERED.includes(register));
  return isRun ? pushed.map(([register]) => NUMBERED.indexOf(register) + 1).reverse() : undefined;
}

/** The Lehmer code of an order of registers: each digit counts the smaller numbers that are still unused. */
function permutation(numbers: readonly number[]): number {
  return numbers.reduce((code, number, i) => {
    const digit = number - 1 - numbers.slice(0, i).filter((earlier) => earlier < number).length;
    return code * (NUMBERED.length - i) + digit;
  }, 0);
}

function compactEncoding(frame: SettledFrame): number | undefined {
  const { base, offset, saved } = frame;
  const hasRecord = base === RBP && offset === 16 && saved.get(RBP) === -16;
  const numbers = pushedNumbers(frame, hasRecord ? -16 : -8);
  if (!numbers || numbers.length !== saved.size - (hasRecord ? 1 : 0)) return undefined;
  if (hasRecord) {
    return numbers.reduce((word, number, i) => word | number << 3 * i, Mode.framePointer | numbers.length << 16);
  }
  if (base !== RSP || offset % 8 !== 0 || offset > MOST_FRAMELESS_BYTES) return undefined;
  return Mode.frameless | offset / 8 << 16 | numbers.length << 10 | permutation(numbers);
}

const TYPES: readonly (readonly [FixupKind, Type])[] = [
  [Fixup.pcRelative32, Type.signed],
  [Fixup.call, Type.branch],
  [Fixup.got, Type.got],
  [Fixup.gotTransfer, Type.got],
  [Fixup.gotLoad, Type.gotLoad],
  [Fixup.threadVariable, Type.threadVariable],
  [DataFixup.gotRelative32, Type.got],
];

export const MACH_O_MACHINE: MachOMachine = {
  cpuType: 0x01000007,
  cpuSubtype: 3,
  relocations: new Map<FixupKind, MachORelocationType>(TYPES.map(([kind, type]) => [kind, { type, isRelative: true }])),
  refine,
  subtractor: Type.subtractor,
  fillsUnwindDistances: true,
  compactEncoding,
  dwarfEncoding: Mode.dwarf,
  pageBytes: 4096,
  // jmp *word(%rip)
  stub: { bytes: [0xff, 0x25, 0, 0, 0, 0], align: 2, fixups: [{ offset: 2, kind: Fixup.got, addend: -4 }] },
};

/** The descriptor's function takes rdi and gives rax. It keeps the other general registers. */
const FIND_THREAD_LOCAL = form("movq {1}@TLVP(%rip), %rdi\ncall *(%rdi)", [def(GPR, RAX), symbol], {
  control: "call",
  clobbers: registerSet([RAX, RDI, ...XMM.registers, ...AVX512_REGISTERS]),
  writesFlags: true,
  usesStack: true,
});

/**
 * For a frame too large for `Mode.frameless`, LLVM's assembler has the unwinder read the size from where its own prologues
 * hold it. A rule that does nothing makes it choose DWARF instead.
 */
function withoutGuessedSizes(directives: Partial<Directives>): Partial<Directives> {
  const isLarge = (op: UnwindOp): boolean => op.kind === "cfaOffset" && op.offset > MOST_FRAMELESS_BYTES;
  return {
    ...directives,
    unwind: (ops, numberOf) => directives.unwind!(ops, numberOf) + (ops.some(isLarge) ? "\t.cfi_escape 0\n" : ""),
  };
}

function machOSyntax(format: ObjectFormat): Syntax {
  const { directives, intel, ...rest } = syntaxFor(format);
  return {
    ...rest,
    directives: withoutGuessedSizes(directives!),
    intel: { ...intel!, directives: withoutGuessedSizes(intel!.directives!) },
  };
}

export function withMachO({ dataLayout, abi, machine }: Target, triple: Triple): Partial<Target> {
  const usual = machOFormat(MACH_O_MACHINE, deploymentOf(triple));
  // The operator counts from the end of the field.
  const format = { ...usual, directives: { ...usual.directives, gotDistance: (name: string) => `${name}@GOTPCREL+4` } };
  return {
    dataLayout: dataLayout.replace("m:e", "m:o"),
    format,
    addressModels: undefined,
    abi: {
      ...abi,
      helpers: { ...abi.helpers, exp10: "__exp10", exp10f: "__exp10f" },
      lowerThreadLocal(b, variable) {
        const call = b.node(Op.call, none, [b.leaf(Op.symbol, i64, 0, variable)], 0, { form: FIND_THREAD_LOCAL });
        return b.node(Op.result, i64, [call]);
      },
    },
    machine: { ...machine!, syntax: machOSyntax(format) },
  };
}

export function withAppleAbi({ abi, state }: Target): Partial<Target> {
  return {
    // The system keeps its own data about a thread in gs, and promises nothing of it.
    state: () => ({ ...state!(), threadPointer: undefined }),
    abi: { ...abi, loadStackGuard: undefined, protectsEveryArray: true, c: () => C_ABI.get().APPLE },
  };
}
