/**
 * Mach-O's relocations. One names a symbol and not a section, so that the linker may move each atom by itself. Its addend
 * lies in its field, or in a relocation just before it. A difference is a pair: what is subtracted, and then the rest.
 *
 * Debug sections are not linked, but read where they lie. So their fields hold addresses within the object.
 *
 * @module
 */

import { isSigned } from "../../../../core/machine/encoding.ts";
import type { ObjectSection, ObjectSymbol, Relocation } from "../../../../core/object/file.ts";
import { absoluteFixup, DATA_FIELDS, DataFixup, fillData, type FixupKind } from "../../../../core/object/fixup.ts";
import type { MachOMachine } from "../../../../core/object/mach_o.ts";
import { ByteBuffer } from "../../../../core/support/byte_buffer.ts";
import { NO_POSITION, refuse } from "../../../../core/support/refusal.ts";
import { EH_FRAME } from "../../mach_o_sections.ts";
import type { SymbolTable } from "./symbols.ts";

export const RELOCATION_BYTES = 8;
/** Both machines' relocation for a plain address. */
const UNSIGNED = 0;
const ADDEND_BITS = 24;
const FIELD_BYTES = 4;

const PLAIN_KINDS: ReadonlySet<FixupKind> = new Set([
  DataFixup.none,
  DataFixup.absolute32,
  DataFixup.absolute64,
  DataFixup.relative32,
  DataFixup.relative64,
  DataFixup.sectionRelative32,
]);

export function canRelocate(kind: FixupKind, machine: MachOMachine): boolean {
  return PLAIN_KINDS.has(kind) || machine.relocations.has(kind);
}

/** Where the object's sections lie. */
export interface Placement {
  /** By section: its number in the file, from 1. */
  readonly numbers: readonly number[];
  readonly addresses: readonly number[];
}

/** Writes the relocations of one section, and fills in their fields. */
export class Relocator {
  readonly #entries = new ByteBuffer();
  readonly #bytes: Uint8Array;

  /** `bytes` is the file's copy of the section, whose `index` is the object's. */
  constructor(
    private readonly machine: MachOMachine,
    private readonly symbols: SymbolTable,
    private readonly placement: Placement,
    private readonly section: ObjectSection,
    private readonly index: number,
  ) {
    this.#bytes = section.bytes.slice();
  }

  /** Linkers expect the entries from the last field to the first. */
  run(): { readonly bytes: Uint8Array; readonly entries: Uint8Array } {
    for (const relocation of this.section.relocations.toReversed()) {
      if (relocation.kind === DataFixup.none) continue;
      if (PLAIN_KINDS.has(relocation.kind)) this.#plain(relocation);
      else this.#special(relocation);
    }
    return { bytes: this.#bytes, entries: this.#entries.view() };
  }

  #entry(offset: number, type: number, bytes: number, target: ObjectSymbol | number, isRelative = false): void {
    const isExternal = typeof target !== "number";
    const number = isExternal ? this.symbols.indexOf(target) : target & 2 ** ADDEND_BITS - 1;
    this.#entries.number(4, offset);
    this.#entries.number(4, number | +isRelative << 24 | Math.log2(bytes) << 25 | +isExternal << 27 | type << 28);
  }

  #fill(offset: number, bytes: number, value: bigint | number): void {
    fillData(absoluteFixup(bytes), this.#bytes, offset, BigInt(value), true);
  }

  #refuse({ symbol }: Relocation, reason: string): never {
    refuse(`Cannot refer to ${symbol.name || "a label"} from ${this.section.name}: ${reason}`, NO_POSITION);
  }

  /** The symbol to name, and the addend from there. */
  #anchored(relocation: Relocation): [ObjectSymbol, bigint] {
    // The linker takes the symbol that an FDE names for its function, whatever the addend.
    const exact = this.section.name === EH_FRAME.name ? this.symbols.interiorAt(relocation) : undefined;
    const anchor = exact ?? this.symbols.anchorOf(relocation);
    if (anchor.type === "section") this.#refuse(relocation, "its section has no symbols");
    return [anchor, BigInt(relocation.addend) + BigInt(relocation.symbol.value - anchor.value)];
  }

  #plain(relocation: Relocation): void {
    const { machine, section, index, placement: { addresses, numbers } } = this;
    const { offset, kind, symbol, minus, addend } = relocation;
    const { bytes, isDistance } = DATA_FIELDS[kind];
    const home = typeof symbol.section === "number" ? symbol.section : undefined;
    const address = (): bigint => BigInt(addresses[home!] + symbol.value) + BigInt(addend);
    if (kind === DataFixup.sectionRelative32) return this.#fill(offset, bytes, BigInt(symbol.value) + BigInt(addend));
    if (home !== undefined && isDistance && section.name === EH_FRAME.name && machine.fillsUnwindDistances) {
      return this.#fill(offset, bytes, address() - BigInt(addresses[index] + offset));
    }
    if (home !== undefined && section.kind === "debug" && symbol.binding === "local" && !minus && !isDistance) {
      this.#entry(offset, UNSIGNED, bytes, numbers[home]);
      return this.#fill(offset, bytes, address());
    }

    const [anchor, fromAnchor] = this.#anchored(relocation);
    const subtracted = isDistance ? this.symbols.atomAt(index, offset) : minus;
    if (isDistance && !subtracted || subtracted && typeof subtracted.section !== "number") {
      this.#refuse(relocation, "Mach-O subtracts only a symbol that the object defines");
    }
    if (subtracted) this.#entry(offset, machine.subtractor, bytes, subtracted);
    else if (bytes < 8) this.#refuse(relocation, "Mach-O has no addresses of 32 bits");
    this.#entry(offset, UNSIGNED, bytes, anchor);
    this.#fill(offset, bytes, fromAnchor - BigInt(isDistance ? offset - subtracted!.value : 0));
  }

  #special(relocation: Relocation): void {
    const { machine } = this;
    const { offset, kind } = relocation;
    const { type, isRelative } = machine.relocations.get(kind)!;
    const [anchor, fromAnchor] = this.#anchored(relocation);
    let addend = Number(fromAnchor);
    if (relocation.minus) this.#refuse(relocation, "only the field's own address can be subtracted");
    if (machine.addend === undefined) {
      addend += FIELD_BYTES;
      if (!isSigned(addend, 8 * FIELD_BYTES)) this.#refuse(relocation, "the offset is too large for Mach-O");
      this.#fill(offset, FIELD_BYTES, addend);
    } else if (addend !== 0) {
      if (!isSigned(addend, ADDEND_BITS) || !machine.takesAddend!(type)) {
        this.#refuse(relocation, "Mach-O's relocation has no room for the offset");
      }
      this.#entry(offset, machine.addend, FIELD_BYTES, addend);
    }
    this.#entry(offset, machine.refine?.(type, this.#bytes, offset, addend) ?? type, FIELD_BYTES, anchor, isRelative);
  }
}
