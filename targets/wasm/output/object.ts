/**
 * Writes a program as a relocatable object, by the WebAssembly tool conventions. Each gap gets five bytes, so that the
 * linker can put any number there.
 *
 * @module
 */

import { LIMITS, within } from "../../../core/ir/limits.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { groupBy } from "../../../core/support/collections.ts";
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
  globalDefinition,
  globalType,
  HEADER,
  Kind,
  Numbering,
  outsideName,
  PAGE_BYTES,
  Section,
  section,
} from "./binary.ts";
import type { Program } from "./program.ts";
import { type Gap, isNumber, isSigned, namesSymbol } from "./routine.ts";
import type { WasmGlobal, WasmSymbol } from "./symbol.ts";

/** The relocation for each kind of gap, when it names data and when it names anything else. */
const DATA_RELOCATIONS = { offset: 3, constant: 4, word: 5, threadLocal: 21 },
  OTHER_RELOCATIONS = { callee: 0, constant: 1, word: 2, type: 6, blockType: 6, global: 7, tag: 10, index: 26 };
const WEAK = 1;
const LOCAL = 2;
const HIDDEN = 4;
const UNDEFINED = 0x10;
const EXPORTED = 0x20;
const OWN_NAME = 0x40;
const RETAINED = 0x80;
const THREAD_LOCAL = 0x100;
const FUNCTION_SYMBOL = 0;
const DATA_SYMBOL = 1;
const GLOBAL_SYMBOL = 2;
const TAG_SYMBOL = 4;
const SEGMENT_INFO = 5;
const CONSTRUCTORS = 6;
const COMDATS = 7;
const SYMBOL_TABLE = 8;
const LINKING_VERSION = 2;
const STRINGS = 1;
const THREAD_LOCAL_SEGMENT = 2;
const RETAINED_SEGMENT = 4;
const PADDED = 5;

function isDefined({ value }: WasmGlobal): boolean {
  return value !== undefined;
}

function flagsOf({ binding, isHidden, isRetained, isThreadLocal, exportName }: WasmSymbol, isDefined: boolean): number {
  return (binding === "weak" ? WEAK : binding === "local" ? LOCAL : 0) | (isHidden ? HIDDEN : 0) |
    (isDefined ? 0 : UNDEFINED) | (exportName === undefined ? 0 : EXPORTED) | (isRetained ? RETAINED : 0) |
    (isThreadLocal ? THREAD_LOCAL : 0);
}

function describeGlobal(global: WasmGlobal, index: number): Encodable {
  return [GLOBAL_SYMBOL, flagsOf(global.symbol, isDefined(global)), index, isDefined(global) ? global.symbol.name : []];
}

function importGlobal(global: WasmGlobal): Encodable {
  return ["env", outsideName(global.symbol.name, global.symbol), Kind.global, globalType(global)];
}

class ObjectBuilder {
  readonly #numbering: Numbering;
  /** The imported ones come first. */
  readonly #globals: readonly WasmGlobal[];
  /** The table of symbols has the globals, then the tags, and then these. */
  readonly #symbols: ReadonlyMap<WasmSymbol, number>;
  readonly #segments = new Map<WasmSymbol, { readonly index: number; readonly address: number }>();
  readonly #dataBytes: number;

  constructor(private readonly program: Program<Uint8Array>) {
    const symbols = [...program.symbols.values()];
    const imports = symbols.filter((symbol) => symbol.type && !program.isDefined(symbol));
    this.#globals = [...program.globals.values()].sort((a, b) => Number(isDefined(a)) - Number(isDefined(b)));
    this.#numbering = new Numbering(program, imports, this.#globals);
    this.#symbols = new Map(symbols.map((symbol, i) => [symbol, program.globals.size + program.tags.size + i]));
    let end = 0;
    for (const [symbol, { align, size }] of program.variables) {
      this.#segments.set(symbol, { index: this.#segments.size, address: alignUp(end, align) });
      end = within(LIMITS.sectionBytes, alignUp(end, align) + size, symbol.position);
    }
    this.#dataBytes = end;
  }

  /** As if nothing else were linked. */
  #valueOf(gap: Gap): number {
    if (!namesSymbol(gap)) return this.#numbering.of(gap);
    const target = this.program.targetOf(gap);
    if (typeof target === "number") return target + gap.addend;
    if (target.type) return isNumber(gap) ? this.#numbering.function(target) : this.#numbering.slot(target);
    const alias = this.program.aliases.get(target);
    const segment = this.#segments.get(alias?.target ?? target);
    return segment ? segment.address + (alias?.offset ?? 0) + gap.addend : 0;
  }

  #relocations(name: string, index: number, places: readonly (readonly [Gap, number])[]): Encodable {
    const entries = places.flatMap(([gap, at]): Encodable[] => {
      const kind = gap.kind as "constant";
      const first = gap.kind === "tag" ? this.#globals.length : 0;
      if (!namesSymbol(gap)) return [[OTHER_RELOCATIONS[kind], at, first + this.#valueOf(gap)]];
      const target = this.program.targetOf(gap);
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
    const { name, type, importName } = symbol;
    const isDefined = this.program.isDefined(symbol);
    const hasOwnName = !isDefined && importName !== undefined;
    const flags = flagsOf(symbol, isDefined) | (hasOwnName ? OWN_NAME : 0);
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
      ...this.#globals.map(describeGlobal),
      // The definition is weak, so the runtime may have one too.
      ...Array.from(this.program.tags, (name, i) => [TAG_SYMBOL, WEAK, i, name]),
      ...Array.from(this.#symbols.keys(), (symbol) => this.#describe(symbol)),
    ];
    const segments = Array.from(
      variables,
      (
        [{ isRetained, isThreadLocal }, { name, align, isString }],
      ) => [
        name,
        Math.log2(align),
        (isString ? STRINGS : isRetained ? RETAINED_SEGMENT : 0) | (isThreadLocal ? THREAD_LOCAL_SEGMENT : 0),
      ],
    );
    const grouped = [...functions.keys(), ...variables.keys()].filter(({ comdat }) => comdat !== undefined);
    const member = (symbol: WasmSymbol): Encodable =>
      symbol.type ? [1, this.#numbering.function(symbol)] : [0, this.#segments.get(symbol)!.index];
    const comdats = Array.from(
      groupBy(grouped, ({ comdat }) => comdat!),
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
      (gap) => isSigned(gap) ? signedLeb(this.#valueOf(gap), PADDED) : unsignedLeb(this.#valueOf(gap), PADDED),
    );
    const exported = [...program.functions.keys()].filter(({ exportName }) => exportName !== undefined);
    const globals = this.#globals.filter(isDefined).map(globalDefinition);
    const before = [
      ...numbering.declarations([
        ["env", "__linear_memory", Kind.memory, 0, Math.ceil(this.#dataBytes / PAGE_BYTES)],
        ...this.#globals.filter((global) => !isDefined(global)).map(importGlobal),
        ["env", "__indirect_function_table", Kind.table, FUNCTION_REFERENCE, 0, numbering.tableSize],
      ]),
      ...numbering.tags(),
      ...globals.length === 0 ? [] : [section(Section.global, counted(globals))],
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
      section(Section.custom, "target_features", featureSection(program)),
    );
  }
}

export function objectOf(program: Program<Uint8Array>): Uint8Array<ArrayBuffer> {
  return new ObjectBuilder(program).finish();
}
