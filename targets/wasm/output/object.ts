/**
 * Writes a program as a relocatable object, by the WebAssembly tool conventions. Each gap gets five bytes, so that the
 * linker can put any number there.
 *
 * @module
 */

import { LIMITS, within } from "../../../core/ir/limits.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { signedLeb, unsignedLeb } from "../../../core/support/leb128.ts";
import {
  codeOf,
  constantExpression,
  counted,
  customSections,
  type Encodable,
  encode,
  featureSection,
  filled,
  FUNCTION_REFERENCE,
  HEADER,
  Kind,
  MUTABLE_I32,
  Numbering,
  outsideName,
  PAGE_BYTES,
  Section,
  section,
} from "./binary.ts";
import type { Program } from "./program.ts";
import { type Gap, isNumber } from "./routine.ts";
import type { WasmSymbol } from "./symbol.ts";

/** The relocation for each kind of gap, when it names data and when it names anything else. */
const DATA_RELOCATIONS = { offset: 3, constant: 4, word: 5 },
  OTHER_RELOCATIONS = { callee: 0, constant: 1, word: 2, type: 6, stack: 7, index: 26 };
const WEAK = 1;
const LOCAL = 2;
const HIDDEN = 4;
const UNDEFINED = 0x10;
const EXPORTED = 0x20;
const OWN_NAME = 0x40;
const RETAINED = 0x80;
const FUNCTION_SYMBOL = 0;
const DATA_SYMBOL = 1;
const GLOBAL_SYMBOL = 2;
const SEGMENT_INFO = 5;
const CONSTRUCTORS = 6;
const COMDATS = 7;
const SYMBOL_TABLE = 8;
const LINKING_VERSION = 2;
const STRINGS = 1;
const RETAINED_SEGMENT = 4;
const PADDED = 5;

class ObjectBuilder {
  readonly #numbering: Numbering;
  /** The stack pointer is symbol 0. */
  readonly #symbols: ReadonlyMap<WasmSymbol, number>;
  readonly #segments = new Map<WasmSymbol, { readonly index: number; readonly address: number }>();
  readonly #dataBytes: number;

  constructor(private readonly program: Program<Uint8Array>) {
    const symbols = [...program.symbols.values()];
    this.#numbering = new Numbering(program, symbols.filter((symbol) => symbol.type && !program.isDefined(symbol)));
    this.#symbols = new Map(symbols.map((symbol, i) => [symbol, i + 1]));
    let end = 0;
    for (const [symbol, { align, size }] of program.variables) {
      this.#segments.set(symbol, { index: this.#segments.size, address: alignUp(end, align) });
      end = within(LIMITS.sectionBytes, alignUp(end, align) + size, symbol.position);
    }
    this.#dataBytes = end;
  }

  /** As if nothing else were linked. */
  #valueOf(gap: Gap): number {
    if (gap.kind === "type" || gap.kind === "stack") return gap.kind === "type" ? this.#numbering.type(gap.type) : 0;
    const target = this.program.targetOf(gap);
    if (typeof target === "number") return target + gap.addend;
    if (target.type) return isNumber(gap) ? this.#numbering.function(target) : this.#numbering.slot(target);
    const alias = this.program.aliases.get(target);
    const segment = this.#segments.get(alias?.target ?? target);
    return segment ? segment.address + (alias?.offset ?? 0) + gap.addend : 0;
  }

  #relocations(name: string, index: number, places: readonly (readonly [Gap, number])[]): Encodable {
    const entries = places.flatMap(([gap, at]): Encodable[] => {
      if (gap.kind === "type" || gap.kind === "stack") return [[OTHER_RELOCATIONS[gap.kind], at, this.#valueOf(gap)]];
      const target = this.program.targetOf(gap);
      const kind = gap.kind as "constant";
      if (typeof target === "number") return [];
      const place = [at, this.#symbols.get(target)!];
      return [
        target.type
          ? [OTHER_RELOCATIONS[kind], place]
          : [DATA_RELOCATIONS[kind], place, Uint8Array.from(signedLeb(gap.addend))],
      ];
    });
    return section(Section.custom, `reloc.${name}`, index, counted(entries));
  }

  #data(): { readonly bytes: Uint8Array; readonly places: readonly (readonly [Gap, number])[] } {
    const out = new ByteBuffer();
    const places: [Gap, number][] = [];
    out.bytes(unsignedLeb(this.#segments.size));
    for (const [symbol, { size, bytes, gaps }] of this.program.variables) {
      out.bytes(encode(0, constantExpression(this.#segments.get(symbol)!.address), size));
      const start = out.length;
      out.bytes(filled(bytes, gaps, (gap) => this.#valueOf(gap)));
      out.extend(size - bytes.length);
      for (const gap of gaps) places.push([gap, start + gap.at]);
    }
    return { bytes: out.view(), places };
  }

  #describe(symbol: WasmSymbol): Encodable {
    const { name, type, binding, isHidden, isRetained, importName, exportName } = symbol;
    const isDefined = this.program.isDefined(symbol);
    const hasOwnName = !isDefined && importName !== undefined;
    const flags = (binding === "weak" ? WEAK : binding === "local" ? LOCAL : 0) | (isHidden ? HIDDEN : 0) |
      (isDefined ? 0 : UNDEFINED) | (exportName === undefined ? 0 : EXPORTED) | (hasOwnName ? OWN_NAME : 0) |
      (isRetained ? RETAINED : 0);
    if (type) return [FUNCTION_SYMBOL, flags, this.#numbering.function(symbol), isDefined || hasOwnName ? name : []];
    if (!isDefined) return [DATA_SYMBOL, flags, name];
    const { target = symbol, offset = 0 } = this.program.aliases.get(symbol) ?? {};
    return [
      DATA_SYMBOL,
      flags,
      name,
      this.#segments.get(target)!.index,
      offset,
      Math.max(0, this.program.variables.get(target)!.size - offset),
    ];
  }

  #linking(): Encodable {
    const { functions, variables, constructors } = this.program;
    const symbols = [
      [GLOBAL_SYMBOL, UNDEFINED, 0],
      ...Array.from(this.#symbols.keys(), (symbol) => this.#describe(symbol)),
    ];
    const segments = Array.from(
      variables,
      (
        [{ isRetained }, { name, align, isString }],
      ) => [name, Math.log2(align), isString ? STRINGS : isRetained ? RETAINED_SEGMENT : 0],
    );
    const grouped = [...functions.keys(), ...variables.keys()].filter(({ comdat }) => comdat !== undefined);
    const member = (symbol: WasmSymbol): Encodable =>
      symbol.type ? [1, this.#numbering.function(symbol)] : [0, this.#segments.get(symbol)!.index];
    const comdats = Array.from(
      Map.groupBy(grouped, ({ comdat }) => comdat!),
      ([name, members]) => [name, 0, counted(members.map(member))],
    );
    return section(
      Section.custom,
      "linking",
      LINKING_VERSION,
      section(SYMBOL_TABLE, counted(symbols)),
      section(SEGMENT_INFO, counted(segments)),
      section(
        CONSTRUCTORS,
        counted(constructors.map(({ priority, symbol }) => [priority, this.#symbols.get(symbol)!])),
      ),
      section(COMDATS, counted(comdats)),
    );
  }

  finish(): Uint8Array<ArrayBuffer> {
    const { program } = this;
    const numbering = this.#numbering;
    const data = this.#data();
    const code = codeOf(
      program,
      (gap) =>
        gap.kind === "constant" ? signedLeb(this.#valueOf(gap), PADDED) : unsignedLeb(this.#valueOf(gap), PADDED),
    );
    const exported = [...program.functions.keys()].filter(({ exportName }) => exportName !== undefined);
    const before = [
      ...numbering.declarations([
        ["env", "__linear_memory", Kind.memory, 0, Math.ceil(this.#dataBytes / PAGE_BYTES)],
        ["env", "__stack_pointer", Kind.global, MUTABLE_I32],
        ["env", "__indirect_function_table", Kind.table, FUNCTION_REFERENCE, 0, numbering.tableSize],
      ]),
      section(
        Section.export,
        counted(exported.map((each) => [outsideName(each.exportName!, each), Kind.function, numbering.function(each)])),
      ),
      numbering.elements(),
    ];
    return encode(
      HEADER,
      before,
      section(Section.code, code.bytes),
      section(Section.data, data.bytes),
      customSections(program, (gap) => this.#valueOf(gap)),
      this.#linking(),
      this.#relocations("CODE", before.length, code.places),
      this.#relocations("DATA", before.length + 1, data.places),
      program.customSections.map(({ name, gaps }, i) =>
        gaps.length > 0 ? this.#relocations(name, before.length + 2 + i, gaps.map((gap) => [gap, gap.at])) : []
      ),
      section(Section.custom, "target_features", featureSection(program.unit)),
    );
  }
}

export function objectOf(program: Program<Uint8Array>): Uint8Array<ArrayBuffer> {
  return new ObjectBuilder(program).finish();
}
