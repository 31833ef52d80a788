/**
 * A fragment is one entry and its children, encoded as far as can be done without the rest of the module. What is left
 * open is each entry's abbreviation, the places of strings and of other entries, files' numbers and addresses. It is plain data, so
 * workers can send it and the cache can keep it.
 *
 * @module
 */

import type { DebugNode } from "../../../core/ir/debug/node.ts";
import type { Address } from "../../../core/object/writer.ts";
import { pushUnsignedLeb, signedLeb } from "../../../core/support/leb128.ts";
import { type DW_AT, DW_FORM } from "./constants.ts";
import type { EntryWriter, SymbolOperand } from "./entries.ts";
import { withoutZeros } from "./files.ts";
import type { Setting } from "./setting.ts";

/** Stands for one of a node's two entries. An abstract one describes what the inlined copies of something share. */
export type Key = number;

export const NO_KEY: Key = -1;

export function keyOf({ id }: DebugNode): Key {
  return 2 * id;
}

export function abstractKey(key: Key): Key {
  return key | 1;
}

export function isAbstract(key: Key): boolean {
  return (key & 1) === 1;
}

export function idOf(key: Key): number {
  return key >> 1;
}

/** In a fragment's steps, any smaller number is a byte. Operands follow, and strings, shapes and addresses are indices into `constants`. */
export const enum Step {
  /** A key, and a shape. The entry has no children in this fragment. */
  openLeaf = 256,
  /** A key, and a shape. */
  openParent,
  close,
  /** A string, which goes in the pool. */
  string,
  /** A key. */
  reference,
  /** The module's number for a file. */
  file,
  /** A size, and an address. */
  address,
}

export interface Fragment {
  readonly steps: ArrayLike<number>;
  /** Strings, addresses and shapes. A shape has a character for a tag, and then for each attribute and its form. */
  readonly constants: readonly (string | Address)[];
  /** The keys of its entries. */
  readonly defined: readonly Key[];
  /** The keys that it refers to. */
  readonly wanted: readonly Key[];
}

/** A string of up to this length takes less room where it is used than an offset and its relocation would. */
const LONGEST_INLINE = 11;

/** Requires: the value fits in 32 bits. */
export function pushNumber(bytes: number[], size: number, value: number, littleEndian: boolean): void {
  for (let i = 0; i < size; i++) {
    const place = littleEndian ? i : size - 1 - i;
    bytes.push(place < 4 ? value >>> 8 * place & 0xff : 0);
  }
}

export function sizeOfExpression(operations: readonly (number | SymbolOperand)[], setting: Setting): number {
  let size = operations.length;
  for (let i = 0; i < operations.length; i++) {
    const operation = operations[i];
    if (typeof operation === "number") continue;
    size += (operation.isThreadLocal ? setting.format.threadOperand!.bytes : setting.addressBytes) - 1;
  }
  return size;
}

export class FragmentWriter implements EntryWriter, Fragment {
  readonly version: number;
  readonly steps: number[] = [];
  readonly constants: (string | Address)[] = [];
  readonly defined: Key[] = [];
  readonly wanted: Key[] = [];
  /** Where the step of each open entry lies. */
  readonly #open: number[] = [];
  /** Of the innermost entry, until its attributes have ended. */
  #shape = "";
  #shapes: Map<string, number> | undefined = undefined;

  constructor(private readonly setting: Setting) {
    this.version = setting.version;
  }

  /** As little as can be sent to another thread. */
  packed(): Fragment {
    const { steps, constants, defined, wanted } = this;
    return { steps: Int32Array.from(steps), constants, defined, wanted: [...new Set(wanted)] };
  }

  open(tag: number, node?: DebugNode): void {
    this.openKey(tag, node === undefined ? NO_KEY : keyOf(node));
  }

  openKey(tag: number, key: Key): void {
    const { steps } = this;
    if (this.#shape !== "") {
      steps[this.#open[this.#open.length - 1]] = Step.openParent;
      this.#shapes ??= new Map();
      this.#endAttributes();
    }
    this.#open.push(steps.length);
    steps.push(Step.openLeaf, key, 0);
    this.#shape = String.fromCharCode(tag);
    if (key !== NO_KEY) this.defined.push(key);
  }

  close(): void {
    if (this.#shape !== "") this.#endAttributes();
    this.#open.pop();
    this.steps.push(Step.close);
  }

  #endAttributes(): void {
    let index = this.#shapes?.get(this.#shape);
    if (index === undefined) {
      index = this.constants.push(this.#shape) - 1;
      this.#shapes?.set(this.#shape, index);
    }
    this.steps[this.#open[this.#open.length - 1] + 2] = index;
    this.#shape = "";
  }

  #attribute(attribute: DW_AT, form: DW_FORM): void {
    this.#shape += String.fromCharCode(attribute, form);
  }

  flag(attribute: DW_AT): void {
    this.#attribute(attribute, this.version < 4 ? DW_FORM.flag : DW_FORM.flag_present);
    if (this.version < 4) this.steps.push(1);
  }

  /** Always in LEB128: a debugger guesses the sign of a fixed size, and before version 4 may take it for an offset. */
  unsigned(attribute: DW_AT, value: number | bigint): void {
    this.#attribute(attribute, DW_FORM.udata);
    if (typeof value === "bigint") {
      for (; value > 0x7fn; value >>= 7n) this.steps.push(Number(value & 0x7fn) | 0x80);
    }
    pushUnsignedLeb(this.steps, Number(value));
  }

  signed(attribute: DW_AT, value: bigint): void {
    this.#attribute(attribute, DW_FORM.sdata);
    this.steps.push(...signedLeb(value));
  }

  string(attribute: DW_AT, given: string): void {
    const { steps } = this;
    const text = withoutZeros(given);
    const isInline = text.length <= LONGEST_INLINE;
    this.#attribute(attribute, isInline ? DW_FORM.string : DW_FORM.strp);
    if (isInline) {
      for (let i = 0; i < text.length; i++) steps.push(text.charCodeAt(i) & 0xff);
      steps.push(0);
    } else steps.push(Step.string, this.constants.push(text) - 1);
  }

  block(attribute: DW_AT, bytes: readonly number[]): void {
    this.#attribute(attribute, DW_FORM.block);
    pushUnsignedLeb(this.steps, bytes.length);
    for (const byte of bytes) this.steps.push(byte & 0xff);
  }

  expression(attribute: DW_AT, operations: readonly (number | SymbolOperand)[]): void {
    const { steps, setting: { addressBytes, format: { threadOperand } } } = this;
    this.#attribute(attribute, this.version < 4 ? DW_FORM.block : DW_FORM.exprloc);
    pushUnsignedLeb(steps, sizeOfExpression(operations, this.setting));
    for (let i = 0; i < operations.length; i++) {
      const operation = operations[i];
      if (typeof operation === "number") steps.push(operation & 0xff);
      else if (!operation.isThreadLocal) {
        this.#field(addressBytes, { plus: operation.symbol, offset: operation.offset });
      } else {
        const { bytes, origin, bias } = threadOperand!;
        this.#field(bytes, { plus: operation.symbol, offset: bias, origin });
      }
    }
  }

  file(attribute: DW_AT, file: DebugNode | undefined): void {
    this.#attribute(attribute, DW_FORM.udata);
    this.steps.push(Step.file, this.setting.files.numberOf(file));
  }

  reference(attribute: DW_AT, node: DebugNode): void {
    this.referenceKey(attribute, keyOf(node));
  }

  referenceKey(attribute: DW_AT, key: Key): void {
    this.#attribute(attribute, DW_FORM.ref4);
    this.steps.push(Step.reference, key);
    this.wanted.push(key);
  }

  address(attribute: DW_AT, value: Address | number): void {
    this.#attribute(attribute, DW_FORM.addr);
    this.#field(this.setting.addressBytes, value);
  }

  /** A number of bytes, or the difference of two labels. */
  length(attribute: DW_AT, value: Address | number): void {
    this.#attribute(attribute, DW_FORM.data4);
    this.#field(4, value);
  }

  sectionOffset(attribute: DW_AT, value: Address): void {
    this.#attribute(attribute, this.version < 4 ? DW_FORM.data4 : DW_FORM.sec_offset);
    this.#field(4, value);
  }

  #field(size: number, value: Address | number): void {
    if (typeof value === "number") pushNumber(this.steps, size, value, this.setting.littleEndian);
    else this.steps.push(Step.address, size, this.constants.push(value) - 1);
  }
}
