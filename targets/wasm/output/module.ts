/**
 * Writes a program as a finished module, which needs no linker.
 *
 * Undefined functions are imports, unless they are weak: those are null.
 *
 * @module
 */

import { signedLeb, unsignedLeb } from "../../../core/support/leb128.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { decodeBytes } from "../../../passes/emit/text.ts";
import { UNREACHABLE } from "../instructions.ts";
import { THREADS } from "../parts.ts";
import {
  codeOf,
  constantExpression,
  counted,
  customSections,
  type Encodable,
  encode,
  featureSection,
  FUNCTION_REFERENCE,
  globalDefinition,
  HEADER,
  Kind,
  Numbering,
  outsideName,
  PAGE_BYTES,
  Section,
  section,
} from "./binary.ts";
import { imageOf, type Layout, layOut, STACK_BYTES } from "./layout.ts";
import type { Program } from "./program.ts";
import { binaryMedium, type Gap, isNumber, isSigned, namesSymbol, writeRoutine } from "./routine.ts";
import type { WasmGlobal, WasmSymbol } from "./symbol.ts";

const FUNCTION_NAMES = 1;

export function importsOf(program: Program<Uint8Array>): WasmSymbol[] {
  const isImport = (symbol: WasmSymbol): boolean => !program.isDefined(symbol) && symbol.binding !== "weak";
  return [...program.symbols.values()].filter((symbol) => symbol.type && isImport(symbol));
}

/** How a module comes by its memory, and fills it. */
export interface MemoryPlan {
  readonly imports: readonly Encodable[];
  /** The first values of the globals that a linker would define. */
  readonly globals: ReadonlyMap<string, number>;
  /** The sections that belong before the tags, before the elements, before the code, and after it. */
  readonly sections: (
    numbering: Numbering,
    valueOf: (gap: Gap) => number,
  ) => Readonly<Partial<Record<"memory" | "start" | "dataCount" | "data", Encodable>>>;
}

function ownMemory(program: Program<Uint8Array>, layout: Layout): MemoryPlan {
  return {
    imports: [],
    globals: new Map([["__stack_pointer", STACK_BYTES]]),
    sections(_, valueOf): ReturnType<MemoryPlan["sections"]> {
      const data = imageOf(program, layout.common, valueOf);
      return {
        memory: section(Section.memory, counted([[0, Math.ceil(layout.heap / PAGE_BYTES)]])),
        data: section(Section.data, counted([[0, constantExpression(STACK_BYTES), data.length, data]])),
      };
    },
  };
}

export function nameSection({ functions }: Program<Uint8Array>, numbering: Numbering): Encodable {
  const names = Array.from(
    functions.keys(),
    (symbol) => [numbering.function(symbol), decodeBytes(symbol.name) ? symbol.name : ""],
  );
  return section(Section.custom, "name", section(FUNCTION_NAMES, counted(names)));
}

export function defineGlobal(global: WasmGlobal, { globals }: Pick<MemoryPlan, "globals">): WasmGlobal {
  const { name, position } = global.symbol;
  const value = global.value ?? globals.get(name) ?? refuse(
    `Cannot finish the module: the global "@${name}" is not defined, and only functions can be imported`,
    position,
  );
  return { ...global, value: BigInt(value) };
}

export function moduleOf(program: Program<Uint8Array>): Uint8Array<ArrayBuffer> {
  const { functions } = program;
  const layout = layOut(program);
  const { addresses, bounds, heap, common: { end } } = layout;
  const plan = program.hasThreads ? THREADS.get().sharedMemory(program, layout) : ownMemory(program, layout);
  const globals = Array.from(program.globals.values(), (global) => defineGlobal(global, plan));
  const symbols = [...program.symbols.values()];
  const missing = symbols.filter((symbol) => !program.isDefined(symbol));
  const absent = new Set(missing.filter(({ binding }) => binding === "weak"));
  for (const symbol of absent) {
    if (symbol.type) functions.set(symbol, writeRoutine(binaryMedium(), [UNREACHABLE], [], []));
  }
  const numbering = new Numbering(program, importsOf(program), globals);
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
    if (!namesSymbol(gap)) return numbering.of(gap);
    const target = program.targetOf(gap);
    if (typeof target === "number") return target + gap.addend;
    return isNumber(gap) ? numbering.function(target) : addressOf(target) + gap.addend;
  }

  const code = codeOf(
    program,
    (gap) => isSigned(gap) ? signedLeb(valueOf(gap) | 0) : unsignedLeb(valueOf(gap)),
  );
  const { memory = [], start = [], dataCount = [], data = [] } = plan.sections(numbering, valueOf);

  const constants = [heap];
  const exports = new Map<string, Encodable>([
    ["memory", [Kind.memory, 0]],
    ["__indirect_function_table", [Kind.table, 0]],
    ...globals.flatMap(({ symbol }, i): [string, Encodable][] =>
      symbol.binding === "local" ? [] : [[outsideName(symbol.name, symbol), [Kind.global, i]]]
    ),
    ["__heap_base", [Kind.global, globals.length]],
    ...Array.from(program.tags, (name, i): [string, Encodable] => [name, [Kind.tag, i]]),
  ]);
  for (const symbol of program.exported) {
    const name = outsideName(symbol.exportName ?? symbol.name, symbol);
    // A variable's export only tells its address, so it gives way.
    if (exports.has(name) && symbol.type) refuse(`Cannot export the name "${name}" twice`, symbol.position);
    if (exports.has(name)) continue;
    exports.set(
      name,
      symbol.type
        ? [Kind.function, numbering.function(symbol)]
        : [Kind.global, globals.length + constants.push(addressOf(symbol)) - 1],
    );
  }

  return encode(
    HEADER,
    numbering.declarations(plan.imports),
    section(Section.table, counted([[FUNCTION_REFERENCE, 0, numbering.tableSize]])),
    memory,
    numbering.tags(),
    section(
      Section.global,
      counted([
        ...globals.map(globalDefinition),
        ...constants.map((value) => [0x7f, 0, constantExpression(value)]),
      ]),
    ),
    section(Section.export, counted([...exports])),
    start,
    numbering.elements(),
    dataCount,
    section(Section.code, code.bytes),
    data,
    customSections(program, valueOf),
    nameSection(program, numbering),
    section(Section.custom, "target_features", featureSection(program)),
  );
}
