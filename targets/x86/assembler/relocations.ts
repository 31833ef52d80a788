/**
 * Which kind of fixup a symbol's modifier asks for, such as `@PLT`, in each kind of field.
 *
 * @module
 */

import { DataFixup, type FixupKind } from "../../../core/object/fixup.ts";
import { Fixup } from "../encoding/fixups.ts";

type ByModifier = Readonly<Record<string, FixupKind | undefined>>;

const IN_LONG: ByModifier = {
  TPOFF: Fixup.localExec,
  DTPOFF: Fixup.moduleOffset,
  IMGREL: DataFixup.imageRelative32,
  SECREL32: DataFixup.sectionRelative32,
};

/** By the kind that the field has without a modifier. */
const MODIFIED: Readonly<Record<FixupKind, ByModifier | undefined>> = {
  [Fixup.call]: { PLT: Fixup.call },
  [Fixup.pcRelative32]: {
    PLT: Fixup.call,
    GOTPCREL: Fixup.got,
    GOTPCREL_NORELAX: Fixup.got,
    GOTTPOFF: Fixup.initialExec,
    TLSGD: Fixup.generalDynamic,
    TLSLD: Fixup.localDynamic,
    TLVP: Fixup.threadVariable,
    TLSDESC: Fixup.descriptor,
  },
  [Fixup.absolute32Signed]: IN_LONG,
  [DataFixup.absolute32]: { ...IN_LONG, PLT: Fixup.call, GOTPCREL: Fixup.got },
  [DataFixup.absolute64]: { TPOFF: Fixup.localExec64, DTPOFF: DataFixup.threadRelative64, GOTOFF: Fixup.fromGot },
};

export function modifiedFixup(plain: FixupKind, modifier: string): FixupKind | undefined {
  return modifier === "" ? plain : MODIFIED[plain]?.[modifier];
}

/** The kind for a word of the GOT, which tells a linker if it may rewrite the instruction to do without. */
export function gotFixup(mnemonic: string, hasRex: boolean): FixupKind {
  if (mnemonic === "call" || mnemonic === "jmp") return Fixup.gotTransfer;
  if (!/^(mov|test|ad[cd]|and|cmp|x?or|s[bu]b)[lq]$/.test(mnemonic)) return Fixup.got;
  return hasRex ? Fixup.gotLoad : Fixup.gotTransfer;
}
