/**
 * The kinds of fixup in 32-bit mode, and their numbers in the System V ABI. A relocation has no addend, so each field
 * holds its own.
 *
 * @module
 */

import type { ElfMachine } from "../../../core/object/elf.ts";
import {
  DataFixup,
  distanceIn,
  type FixupInfo,
  type FixupKind,
  type MachineFixups,
} from "../../../core/object/fixup.ts";
import { Fixup } from "../encoding/fixups.ts";

/** The kinds that 64-bit mode lacks. They follow its own, of which jumps and calls use three here too. */
export enum OwnFixup {
  /** The distance to the linker's stub for a function. */
  stub = 64,
  /** The distance to the GOT. */
  gotStart,
  /** The distance from the GOT to the symbol, and to its word there. */
  fromGot,
  withinGot,
  /** A `withinGot` in an instruction that a linker may rewrite to do without the word. */
  gotLoad,
  generalDynamic,
  /** Where the GOT has a variable's offset from the thread pointer: within it, and as a whole address. */
  initialExec,
  absoluteInitialExec,
  localExec,
  /** Only assembly asks for these. The first two give the offset's negative. */
  negatedInitialExec,
  negatedLocalExec,
  localDynamic,
  descriptor,
  descriptorCall,
}

function holdAddend(bytes: DataView, at: number, addend: number): boolean {
  bytes.setInt32(at, addend, true);
  return true;
}

/** A word that only a linker fills in. */
const word = (via: FixupInfo["via"]): FixupInfo => ({ via, isRelative: false, holdAddend });

/** For each of the machine's kinds: what it means, and its relocation. */
const KINDS: readonly (readonly [FixupKind, FixupInfo, number])[] = [
  [Fixup.pcRelative8, distanceIn(1), 23], // R_386_PC8
  [Fixup.pcRelative32, distanceIn(4), 2], // R_386_PC32
  [Fixup.call, distanceIn(4, "call"), 2],
  [OwnFixup.stub, distanceIn(4, "call"), 4], // R_386_PLT32
  [OwnFixup.gotStart, word("address"), 10], // R_386_GOTPC
  [OwnFixup.fromGot, word("address"), 9], // R_386_GOTOFF
  [OwnFixup.withinGot, word("got"), 3], // R_386_GOT32
  [OwnFixup.gotLoad, word("got"), 43], // R_386_GOT32X
  [OwnFixup.generalDynamic, word("thread"), 18], // R_386_TLS_GD
  [OwnFixup.initialExec, word("thread"), 16], // R_386_TLS_GOTIE
  [OwnFixup.absoluteInitialExec, word("thread"), 15], // R_386_TLS_IE
  [OwnFixup.localExec, word("thread"), 17], // R_386_TLS_LE
  [OwnFixup.negatedInitialExec, word("thread"), 33], // R_386_TLS_IE_32
  [OwnFixup.negatedLocalExec, word("thread"), 34], // R_386_TLS_LE_32
  [OwnFixup.localDynamic, word("thread"), 19], // R_386_TLS_LDM
  [OwnFixup.descriptor, word("thread"), 39], // R_386_TLS_GOTDESC
  [OwnFixup.descriptorCall, { via: "thread", isRelative: false }, 40], // R_386_TLS_DESC_CALL
];

export const FIXUPS: MachineFixups = new Map(KINDS.map(([kind, info]) => [kind, info]));

export const ELF_MACHINE: ElfMachine = {
  machine: 3,
  addends: "rel",
  relocations: new Map<FixupKind, number>([
    [DataFixup.none, 0], // R_386_NONE
    [DataFixup.absolute8, 22], // R_386_8
    [DataFixup.absolute16, 20], // R_386_16
    [DataFixup.absolute32, 1], // R_386_32
    [DataFixup.relative8, 23], // R_386_PC8
    [DataFixup.relative16, 21], // R_386_PC16
    [DataFixup.relative32, 2], // R_386_PC32
    [DataFixup.threadRelative32, 32], // R_386_TLS_LDO_32
    ...KINDS.map(([kind, , number]) => [kind, number] as const),
  ]),
};

/** The kind for a word of an address, an immediate or data, by its symbol's modifier. */
export const BY_MODIFIER: ReadonlyMap<string, FixupKind> = new Map<string, FixupKind>(Object.entries({
  "": DataFixup.absolute32,
  "GOTOFF": OwnFixup.fromGot,
  "GOT": OwnFixup.withinGot,
  "TLSGD": OwnFixup.generalDynamic,
  "GOTNTPOFF": OwnFixup.initialExec,
  "INDNTPOFF": OwnFixup.absoluteInitialExec,
  "NTPOFF": OwnFixup.localExec,
  "GOTTPOFF": OwnFixup.negatedInitialExec,
  "TPOFF": OwnFixup.negatedLocalExec,
  "TLSLDM": OwnFixup.localDynamic,
  "DTPOFF": DataFixup.threadRelative32,
  "TLSDESC": OwnFixup.descriptor,
}));

/**
 * As `BY_MODIFIER`, for an instruction's operand in memory. Assemblers mark the loads that a linker may rewrite, and GNU
 * ld insists on that mark for the call that looks up a thread-local variable.
 */
export function addressFixup(
  modifier: string,
  mnemonic: string,
  isSource: boolean,
  symbol: string | undefined,
): FixupKind | undefined {
  const isMarked = modifier === "GOT" && isSource && (mnemonic === "movl" || symbol === "___tls_get_addr");
  return isMarked ? OwnFixup.gotLoad : BY_MODIFIER.get(modifier);
}
