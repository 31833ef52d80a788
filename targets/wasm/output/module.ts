/**
 * Writes a program as a finished module, which needs no linker.
 *
 * Memory starts with the stack, so that an overflow traps. The variables follow, those with only zeros last, and then
 * the heap. Those of a named section lie together, between its `__start_` and `__stop_` symbols. Undefined functions
 * are imports, unless they are weak: those are null.
 *
 * @module
 */

import { alignUp } from "../../../core/support/bits.ts";
import { signedLeb, unsignedLeb } from "../../../core/support/leb128.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { decodeBytes } from "../../../passes/emit/text.ts";
import { STACK_ALIGN } from "../abi.ts";
import { UNREACHABLE } from "../instructions.ts";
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
import { binaryMedium, type Gap, isNumber, writeRoutine } from "./routine.ts";
import type { WasmSymbol } from "./symbol.ts";

const STACK_BYTES = 8 << 20;
const MEMORY_LIMIT = 2 ** 31;
const FUNCTION_NAMES = 1;

interface Layout {
  readonly addresses: ReadonlyMap<WasmSymbol, number>;
  /** The addresses that a linker would give names to. */
  readonly bounds: ReadonlyMap<string, number>;
  /** Of the variables that are not all zeros, and of all. */
  readonly filledEnd: number;
  readonly end: number;
}

function layOut({ variables, aliases }: Program<Uint8Array>): Layout {
  const addresses = new Map<WasmSymbol, number>();
  let end = STACK_BYTES;
  let filledEnd = end;
  const bounds = new Map<string, number>();
  const sections = Array.from(
    Map.groupBy(variables, ([, { name }]) => name),
    ([name, members]) => ({ name, members, isBlank: members.every(([, { bytes }]) => bytes.length === 0) }),
  );
  for (const { name, members } of sections.sort((a, b) => Number(a.isBlank) - Number(b.isBlank))) {
    end = alignUp(end, members.reduce((most, [, { align }]) => Math.max(most, align), 1));
    bounds.set(`__start_${name}`, end);
    for (const [symbol, { align, size, bytes }] of members) {
      end = alignUp(end, align);
      addresses.set(symbol, end);
      if (bytes.length > 0) filledEnd = end + bytes.length;
      end += size;
      if (end > MEMORY_LIMIT) refuse("Cannot lay out this variable: together they take over 2 GB", symbol.position);
    }
    bounds.set(`__stop_${name}`, end);
  }
  for (const { symbol, target, offset } of aliases.values()) {
    if (!symbol.type) addresses.set(symbol, addresses.get(target)! + offset);
  }
  return { addresses, bounds, filledEnd, end };
}

export function importsOf(program: Program<Uint8Array>): WasmSymbol[] {
  const isImport = (symbol: WasmSymbol): boolean => !program.isDefined(symbol) && symbol.binding !== "weak";
  return [...program.symbols.values()].filter((symbol) => symbol.type && isImport(symbol));
}

export function moduleOf(program: Program<Uint8Array>): Uint8Array<ArrayBuffer> {
  const { functions, variables } = program;
  const symbols = [...program.symbols.values()];
  const { addresses, bounds, filledEnd, end } = layOut(program);
  const heap = alignUp(end, STACK_ALIGN);
  const missing = symbols.filter((symbol) => !program.isDefined(symbol));
  const absent = new Set(missing.filter(({ binding }) => binding === "weak"));
  for (const symbol of absent) {
    if (symbol.type) functions.set(symbol, writeRoutine(binaryMedium(), [UNREACHABLE], [], []));
  }
  const numbering = new Numbering(program, importsOf(program));
  const landmarks = new Map([["__heap_base", heap], ["__data_end", end], ["__dso_handle", STACK_BYTES]]);

  function addressOf(symbol: WasmSymbol): number {
    const known = addresses.get(symbol) ?? landmarks.get(symbol.name) ?? bounds.get(symbol.name);
    if (known !== undefined || absent.has(symbol)) return known ?? 0;
    return symbol.type ? numbering.slot(symbol) : refuse(
      `Cannot finish the module: the variable "@${symbol.name}" is not defined, and only functions can be imported`,
      symbol.position,
    );
  }

  function valueOf(gap: Gap): number {
    if (gap.kind === "type" || gap.kind === "stack") return gap.kind === "type" ? numbering.type(gap.type) : 0;
    const target = program.targetOf(gap);
    if (typeof target === "number") return target + gap.addend;
    return isNumber(gap) ? numbering.function(target) : addressOf(target) + gap.addend;
  }

  const code = codeOf(
    program,
    (gap) => gap.kind === "constant" ? signedLeb(valueOf(gap) | 0) : unsignedLeb(valueOf(gap)),
  );
  const data = new Uint8Array(filledEnd - STACK_BYTES);
  for (const [symbol, { bytes, gaps }] of variables) {
    if (bytes.length > 0) data.set(filled(bytes, gaps, valueOf), addresses.get(symbol)! - STACK_BYTES);
  }

  const constants = [heap];
  const exports = new Map<string, Encodable>([
    ["memory", [Kind.memory, 0]],
    ["__indirect_function_table", [Kind.table, 0]],
    ["__stack_pointer", [Kind.global, 0]],
    ["__heap_base", [Kind.global, 1]],
  ]);
  for (const symbol of program.exported) {
    const name = outsideName(symbol.exportName ?? symbol.name, symbol);
    // A variable's export only tells its address, so it gives way.
    if (exports.has(name) && symbol.type) refuse(`Cannot export the name "${name}" twice`, symbol.position);
    if (exports.has(name)) continue;
    exports.set(
      name,
      symbol.type ? [Kind.function, numbering.function(symbol)] : [Kind.global, constants.push(addressOf(symbol))],
    );
  }

  const names = Array.from(
    functions.keys(),
    (symbol) => [numbering.function(symbol), decodeBytes(symbol.name) ? symbol.name : ""],
  );
  return encode(
    HEADER,
    numbering.declarations([]),
    section(Section.table, counted([[FUNCTION_REFERENCE, 0, numbering.tableSize]])),
    section(Section.memory, counted([[0, Math.ceil(heap / PAGE_BYTES)]])),
    section(
      Section.global,
      counted([
        [MUTABLE_I32, constantExpression(STACK_BYTES)],
        ...constants.map((value) => [0x7f, 0, constantExpression(value)]),
      ]),
    ),
    section(Section.export, counted([...exports])),
    numbering.elements(),
    section(Section.code, code.bytes),
    section(Section.data, counted([[0, constantExpression(STACK_BYTES), data.length, data]])),
    customSections(program, valueOf),
    section(Section.custom, "name", section(FUNCTION_NAMES, counted(names))),
    section(Section.custom, "target_features", featureSection(program.unit)),
  );
}
