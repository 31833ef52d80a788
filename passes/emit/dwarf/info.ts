/**
 * Encodes units' trees as `.debug_info`, with the abbreviations and the strings that they share.
 *
 * No size in an entry depends on an address. So references between entries are plain numbers, in assembly too.
 *
 * @module
 */

import type { Address, Writer } from "../../../core/object/writer.ts";
import { identity } from "../../../core/support/deps.ts";
import { pushUnsignedLeb } from "../../../core/support/leb128.ts";
import { bytesOf } from "../text.ts";
import { abstractKey, type Fragment, type Key, NO_KEY, pushNumber, Step } from "./fragment.ts";
import type { Setting } from "./setting.ts";
import type { Child } from "./unit_tree.ts";

const FULL_UNIT = 0x01;

/** What a step of a fragment takes at most, in bytes for each of its numbers. */
const MOST_GROWTH = 4;

/** What is left of a fragment. */
interface Task {
  readonly fragment: Fragment;
  readonly at: number;
  /** For each open entry: its late children until they are written, or else whether it has any children. */
  readonly open: (Child[] | boolean)[];
}

export class InfoEncoder {
  #bytes = new Uint8Array(1 << 16);
  #size = 0;
  /** What is left to the writer, in order. */
  readonly #fields: { readonly at: number; readonly size: number; readonly value: Address }[] = [];
  readonly #abbreviations: number[] = [];
  /** By shape: the abbreviations of entries without children, and with. */
  readonly #codes = [new Map<string, number>(), new Map<string, number>()];
  /** By text: the offset of a string. */
  readonly #strings = new Map<string, Address>();

  #children!: ReadonlyMap<Key, Child[]>;
  #renumber!: (file: number) => number;
  /** Where the current unit's entries lie. */
  #places = new Map<Key, number>();
  /** Pairs of a place and the key that it refers to. */
  #references: number[] = [];

  constructor(private readonly setting: Setting) {}

  /** Where the next unit will start. */
  get size(): number {
    return this.#size;
  }

  /** `top` is the unit's own entry. `renumber` gives its number for a file, from the module's. */
  addUnit(top: Fragment, children: ReadonlyMap<Key, Child[]>, renumber: (file: number) => number = identity): void {
    const { version, addressBytes, littleEndian } = this.setting;
    const start = this.#size;
    const header = [0, 0, 0, 0];
    pushNumber(header, 2, version, littleEndian);
    if (version === 5) header.push(FULL_UNIT, addressBytes);
    this.#makeRoom(header.length + 5);
    this.#bytes.set(header, start);
    this.#size += header.length;
    this.#field(4, this.setting.offsetInto("abbrev", this.setting.label("abbrev")));
    if (version < 5) this.#bytes[this.#size++] = addressBytes;

    this.#children = children;
    this.#renumber = renumber;
    const places = this.#places = new Map();
    const references = this.#references = [] as number[];
    const work: Task[] = [{ fragment: top, at: 0, open: [] }];
    this.#encode(work.pop()!, work, true);
    while (work.length > 0) this.#encode(work.pop()!, work, false);
    const view = new DataView(this.#bytes.buffer);
    view.setUint32(start, this.#size - start - 4, littleEndian);
    for (let i = 0; i < references.length; i += 2) {
      // A variable-length array's bound is not to be read from one copy of a function in another's frame.
      const place = places.get(abstractKey(references[i + 1])) ?? places.get(references[i + 1]);
      view.setUint32(references[i], place - start, littleEndian);
    }
  }

  #makeRoom(count: number): void {
    if (this.#size + count <= this.#bytes.length) return;
    const larger = new Uint8Array(2 * (this.#size + count));
    larger.set(this.#bytes);
    this.#bytes = larger;
  }

  /** Goes on until an entry's late children are due, and then adds those and the rest to the `work`. */
  #encode({ fragment, at, open }: Task, work: Task[], isTop: boolean): void {
    const { steps, constants } = fragment;
    this.#makeRoom(MOST_GROWTH * (steps.length - at));
    for (let i = at; i < steps.length; i++) {
      const step = steps[i];
      if (step < Step.openLeaf) this.#bytes[this.#size++] = step;
      else if (step === Step.close) {
        const children = open.pop()!;
        if (typeof children === "object") {
          open.push(true);
          work.push({ fragment, at: i, open });
          children.sort(byRank);
          for (let n = children.length - 1; n >= 0; n--) work.push({ fragment: children[n].fragment, at: 0, open: [] });
          return;
        }
        if (children) this.#size++;
      } else if (step === Step.reference) {
        this.#references.push(this.#size, steps[++i]);
        this.#size += 4;
      } else if (step === Step.address) {
        this.#field(steps[i + 1], constants[steps[i + 2]] as Address);
        i += 2;
      } else if (step === Step.file) this.#number(this.#renumber(steps[++i]));
      else if (step === Step.string) this.#field(4, this.#pooled(constants[steps[++i]] as string));
      else {
        const key = steps[++i];
        if (key !== NO_KEY) this.#places.set(key, this.#size);
        const children = (key !== NO_KEY || isTop) && this.#children.get(key) || step === Step.openParent;
        open.push(children);
        this.#number(this.#codeOf(constants[steps[++i]] as string, children ? 1 : 0));
      }
    }
  }

  /** In LEB128. */
  #number(value: number): void {
    for (; value > 0x7f; value >>= 7) this.#bytes[this.#size++] = value & 0x7f | 0x80;
    this.#bytes[this.#size++] = value;
  }

  #field(size: number, value: Address): void {
    this.#fields.push({ at: this.#size, size, value });
    this.#size += size;
  }

  #codeOf(shape: string, hasChildren: 0 | 1): number {
    const known = this.#codes[hasChildren].get(shape);
    if (known !== undefined) return known;
    const code = this.#codes[0].size + this.#codes[1].size + 1;
    const table = this.#abbreviations;
    this.#codes[hasChildren].set(shape, code);
    pushUnsignedLeb(table, code);
    pushUnsignedLeb(table, shape.charCodeAt(0));
    table.push(hasChildren);
    for (let i = 1; i < shape.length; i++) pushUnsignedLeb(table, shape.charCodeAt(i));
    table.push(0, 0);
    return code;
  }

  /** A linker may share a string with its equals in other objects, so each needs a label of its own. */
  #pooled(text: string): Address {
    const { setting } = this;
    let offset = this.#strings.get(text);
    if (offset === undefined) {
      const label = `${setting.format.labelPrefix}DS${this.#strings.size}`;
      offset = setting.offsetInto("str", label);
      this.#strings.set(text, offset);
    }
    return offset;
  }

  write(out: Writer): void {
    const { setting, setting: { format } } = this;
    out.section(format.debugSection("abbrev"));
    out.label(setting.label("abbrev"));
    out.string(Uint8Array.from([...this.#abbreviations, 0]));

    out.section(format.debugSection("info"));
    out.define(setting.label("info"));
    let done = 0;
    for (const { at, size, value } of this.#fields) {
      if (at > done) out.string(this.#bytes.subarray(done, at));
      out.address(size, value);
      done = at + size;
    }
    out.string(this.#bytes.subarray(done, this.#size));

    if (this.#strings.size === 0) return;
    out.section(format.debugSection("str"));
    out.label(setting.label("str"));
    for (const [text, offset] of this.#strings) {
      out.label(offset.plus);
      out.string(bytesOf(`${text}\0`));
    }
  }
}

function byRank(a: Child, b: Child): number {
  return a.rank - b.rank;
}
