/**
 * Writes a program as a side module: one of several that share a memory, a table, a stack and their exceptions' tags.
 *
 * The host says where everything lies before the module is written, so addresses are constants. A function that the host
 * has a place for is called through the table, which lets the host replace it:
 *
 *     call $f    ->    i32.const SLOT
 *                      call_indirect TYPE
 *
 * @module
 */

import { signedLeb, unsignedLeb } from "../../../core/support/leb128.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { UNREACHABLE } from "../instructions.ts";
import { TAKES_NUMBER } from "./adapters.ts";
import {
  codeOf,
  constantExpression,
  counted,
  customSections,
  type Encodable,
  encode,
  FUNCTION_REFERENCE,
  globalDefinition,
  globalType,
  HEADER,
  Kind,
  Numbering,
  Section,
  section,
} from "./binary.ts";
import { imageOf, layOut, STACK_BYTES } from "./layout.ts";
import { defineGlobal, importsOf, nameSection } from "./module.ts";
import { opcodes } from "./opcodes.ts";
import type { Program } from "./program.ts";
import { binaryMedium, type Gap, isNumber, isSigned, namesSymbol, writeRoutine } from "./routine.ts";
import type { WasmSymbol } from "./symbol.ts";

/** The module from which `memory`, `__indirect_function_table`, `__stack_pointer` and the tags are imported. */
export const SHARED = "seldag.shared";

export interface SideHost {
  /** A function's place in the table or a variable's address, if the host has one for it, defined here or not. */
  readonly placeOf: (symbol: WasmSymbol) => number | undefined;
  /** A place in the table for any other function whose address is taken. The module fills it. */
  readonly slotFor: (symbol: WasmSymbol) => number;
  /** The address of so many zeros. */
  readonly reserve: (size: number, align: number) => number;
}

export interface SideModule {
  /** It exports each function of `Program.exported`, with its index in that list as its name. */
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** The functions that it imports. */
  readonly imports: readonly WasmSymbol[];
  /** Where its own variables lie. */
  readonly addresses: ReadonlyMap<WasmSymbol, number>;
}

/** Turns the opcode of each call to a function that has a place into `i32.const`. Gives the opcodes that are to follow. */
function callThroughTable(program: Program<Uint8Array>, host: SideHost): Map<Gap, number> {
  const [constant, call, indirect, tailIndirect] = ["i32.const", "call", "call_indirect", "return_call_indirect"]
    .map((mnemonic) => opcodes().get(mnemonic)![0]);
  const following = new Map<Gap, number>();
  for (const [symbol, routine] of program.functions) {
    const body = routine.body.slice();
    for (const gap of routine.gaps) {
      if (gap.kind !== "callee" || host.placeOf(program.targetOf(gap) as WasmSymbol) === undefined) continue;
      following.set(gap, body[gap.at - 1] === call ? indirect : tailIndirect);
      body[gap.at - 1] = constant;
    }
    program.functions.set(symbol, { ...routine, body });
  }
  return following;
}

export function sideModuleOf(program: Program<Uint8Array>, host: SideHost): SideModule {
  if (program.hasThreads) refuse("Cannot share a memory between modules that have the feature atomics", NO_POSITION);
  const measured = layOut(program, 0).common;
  const { addresses, bounds, common } = layOut(program, host.reserve(measured.end, measured.align));
  const [stackPointer, ...others] = program.globals.values();
  const globals = others.map((global) => defineGlobal(global, { globals: new Map() }));
  const isLoose = (symbol: WasmSymbol): boolean => host.placeOf(symbol) === undefined;
  const absent = new Set(
    [...program.symbols.values()].filter((each) =>
      !program.isDefined(each) && each.binding === "weak" && isLoose(each)
    ),
  );
  for (const symbol of absent) {
    if (symbol.type) program.functions.set(symbol, writeRoutine(binaryMedium(), [UNREACHABLE], [], []));
  }
  const imports = importsOf(program).filter(isLoose);
  const numbering = new Numbering(program, imports, [stackPointer, ...globals]);
  /** By the function's number. */
  const slots = new Map<number, number>();

  function addressOf(symbol: WasmSymbol): number {
    const known = host.placeOf(symbol) ?? addresses.get(symbol) ?? bounds.get(symbol.name);
    if (known !== undefined || absent.has(symbol)) return known ?? 0;
    if (symbol.name === "__dso_handle") return STACK_BYTES;
    if (!symbol.type) {
      refuse(`Cannot find the variable "@${symbol.name}" in the session or the imports`, symbol.position);
    }
    const number = numbering.function(symbol);
    if (!slots.has(number)) slots.set(number, host.slotFor(symbol));
    return slots.get(number)!;
  }

  function valueOf(gap: Gap): number {
    if (!namesSymbol(gap)) return numbering.of(gap);
    const target = program.targetOf(gap);
    if (typeof target === "number") return target + gap.addend;
    return isNumber(gap) ? numbering.function(target) : addressOf(target) + gap.addend;
  }

  const following = callThroughTable(program, host);
  const code = codeOf(program, (gap) => {
    const opcode = following.get(gap);
    if (opcode === undefined) return isSigned(gap) ? signedLeb(valueOf(gap) | 0) : unsignedLeb(valueOf(gap));
    const callee = program.targetOf(gap) as WasmSymbol;
    return [...signedLeb(addressOf(callee)), opcode, ...unsignedLeb(numbering.type(callee.type!)), 0];
  });
  const data = imageOf(program, common, valueOf);
  const custom = customSections(program, valueOf);
  const exports = program.exported.flatMap((symbol, i): Encodable[] =>
    symbol.type ? [[String(i), Kind.function, numbering.function(symbol)]] : []
  );
  const bytes = encode(
    HEADER,
    numbering.declarations([
      [SHARED, "memory", Kind.memory, 0, 0],
      [SHARED, "__indirect_function_table", Kind.table, FUNCTION_REFERENCE, 0, 0],
      [SHARED, "__stack_pointer", Kind.global, globalType(stackPointer)],
      ...Array.from(program.tags, (name) => [SHARED, name, Kind.tag, 0, numbering.type(TAKES_NUMBER)]),
    ]),
    section(Section.global, counted(globals.map(globalDefinition))),
    section(Section.export, counted(exports)),
    section(Section.element, counted(Array.from(slots, ([number, slot]) => [0, constantExpression(slot), 1, number]))),
    section(Section.code, code.bytes),
    section(Section.data, counted([[0, constantExpression(common.start), data.length, data]])),
    custom,
    nameSection(program, numbering),
  );
  return { bytes, imports, addresses };
}
