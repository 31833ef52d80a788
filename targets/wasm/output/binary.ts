/**
 * The parts of the binary format that objects and finished modules share.
 *
 * @module
 */

import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { signedLeb, unsignedLeb } from "../../../core/support/leb128.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { emittedFunctions } from "../../../passes/emit/globals.ts";
import { bytesOf, decodeBytes } from "../../../passes/emit/text.ts";
import { featuresIn } from "../features.ts";
import { type FunctionType, partsOf } from "../types.ts";
import { TAKES_NUMBER } from "./adapters.ts";
import type { Program } from "./program.ts";
import { binaryMedium, type Gap, typeCode } from "./routine.ts";
import type { WasmGlobal, WasmSymbol } from "./symbol.ts";

/** A number is written in unsigned LEB128, and a string with its length. */
export type Encodable = number | string | Uint8Array | readonly Encodable[];

export function encode(...parts: readonly Encodable[]): Uint8Array<ArrayBuffer> {
  const out = new ByteBuffer();
  function write(part: Encodable): void {
    if (typeof part === "number") out.bytes(unsignedLeb(part));
    else if (typeof part === "string") [part.length, bytesOf(part)].forEach(write);
    else if (part instanceof Uint8Array) out.bytes(part);
    else part.forEach(write);
  }
  write(parts);
  return out.view();
}

export function counted(items: readonly Encodable[]): Encodable {
  return [items.length, items];
}

/** Also a subsection. */
export function section(id: number, ...content: readonly Encodable[]): Encodable {
  const bytes = encode(content);
  return [id, bytes.length, bytes];
}

// deno-fmt-ignore
export enum Section { custom, type, import, function, table, memory, global, export, start, element, code, data, dataCount, tag }

// deno-fmt-ignore
export enum Kind { function, table, memory, global, tag }

export const HEADER: Uint8Array = Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0);
export const FUNCTION_REFERENCE = 0x70;
export const PAGE_BYTES = 2 ** 16;
const FUNCTION_TYPE = 0x60;
const EXCEPTION = 0;

/** An expression for an offset or a global's first value. */
export function constantExpression(value: number): Encodable {
  return Uint8Array.of(0x41, ...signedLeb(value | 0), 0x0b);
}

export function globalType({ class: held, isMutable }: WasmGlobal): Encodable {
  return [typeCode(held), Number(isMutable)];
}

/** Requires: it has a value. */
export function globalDefinition(global: WasmGlobal): Encodable {
  const { class: { name }, value } = global;
  const out = binaryMedium();
  out.instruction(`${name}.const`);
  out.constant(name, value!);
  out.instruction("end_block");
  return [globalType(global), out.finish()];
}

/** The names of imports and exports must be UTF-8. */
export function outsideName(name: string, { position }: WasmSymbol): string {
  return decodeBytes(name) === undefined
    ? refuse("Cannot import or export this name: it is not UTF-8", position)
    : name;
}

function numberIn<Key>(numbers: Map<Key, number>, key: Key, first = 0): number {
  if (!numbers.has(key)) numbers.set(key, first + numbers.size);
  return numbers.get(key)!;
}

/** Numbers a program's types, functions, globals and tags, and the places in its table as they are asked for. */
export class Numbering {
  readonly #types = new Map<FunctionType, number>();
  readonly #functions = new Map<WasmSymbol, number>();
  readonly #slots = new Map<number, number>();

  readonly #globals: ReadonlyMap<string, number>;

  /** `globals` has the imported ones first. */
  constructor(
    private readonly program: Program<Uint8Array>,
    readonly imports: readonly WasmSymbol[],
    globals: readonly WasmGlobal[],
  ) {
    this.#globals = new Map(globals.map(({ symbol }, i) => [symbol.key, i]));
    for (const symbol of [...imports, ...program.functions.keys()]) {
      numberIn(this.#functions, symbol);
      this.type(symbol.type!);
    }
    if (program.tags.size > 0) this.type(TAKES_NUMBER);
  }

  type(type: FunctionType): number {
    return numberIn(this.#types, type);
  }

  /** Of a type, a global or a tag. */
  of({ kind, name, type }: Pick<Gap, "kind" | "name" | "type">): number {
    if (kind === "global") return this.#globals.get(name)!;
    return kind === "tag" ? [...this.program.tags].indexOf(name) : this.type(type);
  }

  function(symbol: WasmSymbol): number {
    return this.#functions.get(this.program.aliases.get(symbol)?.target ?? symbol)!;
  }

  /** Place 0 stays empty, for the null pointer. */
  slot(symbol: WasmSymbol): number {
    return numberIn(this.#slots, this.function(symbol), 1);
  }

  get tableSize(): number {
    return this.#slots.size + 1;
  }

  /** The first three sections. Requires: every gap has been filled. */
  declarations(otherImports: readonly Encodable[]): Encodable[] {
    const types = Array.from(this.#types.keys(), (type) => {
      const { parameters, results } = partsOf(type);
      return [FUNCTION_TYPE, counted(parameters.map(typeCode)), counted(results.map(typeCode))];
    });
    const imports = this.imports.map((symbol) => [
      [symbol.importModule ?? "env", symbol.importName ?? symbol.name].map((name) => outsideName(name, symbol)),
      Kind.function,
      this.type(symbol.type!),
    ]);
    return [
      section(Section.type, counted(types)),
      section(Section.import, counted([...otherImports, ...imports])),
      section(Section.function, counted(Array.from(this.program.functions.keys(), ({ type }) => this.type(type!)))),
    ];
  }

  /** The section, if there are any. */
  tags(): Encodable[] {
    const tags = Array.from(this.program.tags, () => [EXCEPTION, this.type(TAKES_NUMBER)]);
    return tags.length === 0 ? [] : [section(Section.tag, counted(tags))];
  }

  elements(): Encodable {
    return section(Section.element, counted([[0, constantExpression(1), counted([...this.#slots.keys()])]]));
  }
}

/** The code section's content, and where in it each gap's filling starts. */
export function codeOf(
  { functions }: Program<Uint8Array>,
  filling: (gap: Gap) => readonly number[],
): { readonly bytes: Uint8Array; readonly places: readonly (readonly [Gap, number])[] } {
  const out = new ByteBuffer();
  const places: [Gap, number][] = [];
  out.bytes(unsignedLeb(functions.size));
  for (const { body, gaps } of functions.values()) {
    const fillings = gaps.map(filling);
    out.bytes(unsignedLeb(fillings.reduce((size, { length }) => size + length, body.length)));
    gaps.forEach((gap, i) => {
      out.bytes(body.subarray(gaps[i - 1]?.at, gap.at));
      places.push([gap, out.length]);
      out.bytes(fillings[i]);
    });
    out.bytes(body.subarray(gaps.at(-1)?.at));
  }
  return { bytes: out.view(), places };
}

const USED = 0x2b;
const DISALLOWED = 0x2d;

/** Tells linkers and optimizers what the code may use. Without atomics, its memory must not be shared. */
export function featureSection({ unit, hasThreads, globals }: Program<unknown>): Uint8Array {
  const used = new Set(emittedFunctions(unit.module).flatMap((owner) => featuresIn(unit, owner)));
  // Shared memory is filled from passive segments. A handler's block has two results, and one is a reference.
  if (hasThreads) used.add("atomics").add("bulk-memory");
  // The linker otherwise refuses to export a global that changes, such as a thread's stack pointer.
  if (hasThreads || globals.size > 1) used.add("mutable-globals");
  if (used.has("exception-handling")) used.add("multivalue").add("reference-types");
  const signs = new Map(Array.from(used, (name) => [name, USED]));
  for (const [flag, sign] of unit.module.flags) {
    const name = /^wasm-feature-(.+)$/.exec(flag)?.[1];
    if (name && !signs.has(name) && (sign === USED || sign === DISALLOWED)) signs.set(name, sign);
  }
  if (!hasThreads) signs.set("shared-mem", DISALLOWED);
  return encode(counted([...signs.keys()].sort().map((name) => [signs.get(name)!, name])));
}

export function customSections({ customSections }: Program<Uint8Array>, valueOf: (gap: Gap) => number): Encodable[] {
  return customSections.map(({ name, bytes, gaps }) => section(Section.custom, name, filled(bytes, gaps, valueOf)));
}

/** A variable's bytes, with its addresses. */
export function filled(bytes: Uint8Array, gaps: readonly Gap[], valueOf: (gap: Gap) => number): Uint8Array {
  const copy = bytes.slice();
  const words = new DataView(copy.buffer);
  for (const gap of gaps) words.setInt32(gap.at, valueOf(gap), true);
  return copy;
}
