/**
 * The tables that the MSVC personalities read. Every field is 32 bits, and an address counts from the image's base.
 *
 * Both look a call up by its return address. So a range of calls starts and ends one byte after its labels.
 *
 * @module
 */

import type { Instruction } from "../../../core/ir/instruction.ts";
import type { LinkSymbol } from "../../../core/object/symbol.ts";
import type { Writer } from "../../../core/object/writer.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { FunctionNames } from "../../../passes/emit/names.ts";
import type { Location } from "./locate.ts";
import { type Handler, isCleanup, outerOf, type Routine, type Scope } from "./routines.ts";
import { NO_STATE, type States } from "./states.ts";

/** Says that FuncInfo has all the fields up to its flags. */
const MAGIC = 0x19930522;
/** The flag by which `catch (...)` takes only C++ exceptions, as under `/EHs`. */
const SYNCHRONOUS = 1;
/** Stands for a filter that takes every exception. */
const TAKE_ALL = 1;

/** A number, a label, or the byte after a label. */
type Field = number | string | { readonly after: string };

/** A call that may throw, between two labels. */
export interface Site {
  readonly start: string;
  readonly end: string;
  /** Unless the exception passes the routine by: where it unwinds to, and the block that is its landing pad. */
  readonly landing: { readonly scope: Scope; readonly pad: number } | undefined;
}

/** A routine whose code has been written. */
export interface Written {
  readonly start: string;
  /** In the order of their addresses. */
  readonly sites: readonly Site[];
  readonly locations: ReadonlyMap<unknown, Location>;
}

function writeFields(out: Writer, fields: readonly Field[]): void {
  for (const field of fields) {
    if (typeof field === "number") out.integer(4, BigInt.asUintN(32, BigInt(field)));
    else if (typeof field === "string") out.address(4, { plus: field, origin: "image" });
    else out.address(4, { plus: field.after, offset: 1n, origin: "image" });
  }
}

/** The symbol that is a `catchpad`'s first argument, or `undefined` for null. */
function symbolIn({ operands: [, first], position }: Instruction, what: string): LinkSymbol | undefined {
  if (first?.kind === "global") return first.global;
  if (first?.kind !== "zero") refuse(`Cannot compile this catchpad: expected ${what} or null`, position);
  return undefined;
}

/** For `__CxxFrameHandler3`: FuncInfo, at the function's LSDA label, and the maps that it points to. */
export function writeFuncInfo(
  out: Writer,
  names: FunctionNames,
  { unwindMap, tryBlocks, stateOf }: States,
  written: ReadonlyMap<Routine, Written>,
): void {
  const [{ locations }] = written.values();
  const maps: (readonly Field[])[] = [];
  const labelOf = (map: number): string => names.dataLabel("E", 1 + map);
  const pointTo = (fields: readonly Field[]): Field => fields.length === 0 ? 0 : labelOf(maps.push(fields) - 1);
  const counted = (entries: readonly (readonly Field[])[]): Field[] => [entries.length, pointTo(entries.flat())];

  function describe({ pad, routine }: Handler): Field[] {
    const [, , flags, object] = pad.operands;
    if (pad.operands.length !== 4 || flags.kind !== "scalar") {
      refuse("Cannot compile this catchpad: expected a type, constant flags and an object", pad.position);
    }
    const type = symbolIn(pad, "a type descriptor");
    const { start, locations: own } = written.get(routine)!;
    const objectOffset = locations.get(object)?.offset ?? 0;
    return [Number(flags.value), type ? names.symbol(type) : 0, objectOffset, start, own.get("parent")!.offset];
  }

  const funcInfo = [
    MAGIC,
    ...counted(unwindMap.map(({ to, cleanup }) => [to, cleanup ? written.get(cleanup)!.start : 0])),
    ...counted(tryBlocks.map(({ scope, firstTried, lastTried, lastHandled }) => {
      return [firstTried, lastTried, lastHandled, ...counted(scope.handlers.map(describe))];
    })),
    ...counted([...written].flatMap(([routine, code]) => statesByAddress(routine, code, stateOf))),
    locations.get("help")!.offset,
    0,
    SYNCHRONOUS,
  ];
  out.label(names.lsda);
  writeFields(out, funcInfo);
  maps.forEach((fields, map) => {
    out.label(labelOf(map));
    writeFields(out, fields);
  });
}

/** A routine's part of the IP-to-state map. Calls of one state that follow one another share an entry. */
function statesByAddress(routine: Routine, { start, sites }: Written, stateOf: States["stateOf"]): Field[][] {
  if (isCleanup(routine.scope)) return [];
  const base = stateOf.get(routine) ?? NO_STATE;
  const states = sites.map(({ landing }) => landing ? stateOf.get(landing.scope)! : base);
  const entries: Field[][] = [[start, base]];
  sites.forEach(({ start, end, landing }, i) => {
    if (!landing) return;
    if (states[i - 1] !== states[i]) entries.push([{ after: start }, states[i]]);
    if (!sites[i + 1]?.landing) entries.push([{ after: end }, base]);
  });
  return entries;
}

/** For `__C_specific_handler`: for each call, its scopes from the inside out. `stubOf` gives an `__except`'s target. */
export function writeScopeTable(
  out: Writer,
  names: FunctionNames,
  written: ReadonlyMap<Routine, Written>,
  stubOf: (pad: number, selector: number) => LinkSymbol,
): void {
  function actionsOf(scope: Scope, pad: number): Field[][] {
    if (isCleanup(scope)) return [[written.get(scope.handlers[0].routine)!.start, 0]];
    return scope.handlers.map((handler, i) => {
      const filter = symbolIn(handler.pad, "a filter");
      return [filter ? names.symbol(filter) : TAKE_ALL, names.symbol(stubOf(pad, scope.continuations[i].selector))];
    });
  }

  const [{ sites }] = written.values();
  const entries: Field[][] = [];
  for (const { start, end, landing } of sites) {
    for (let scope = landing?.scope; scope; scope = outerOf(scope)) {
      for (const action of actionsOf(scope, landing!.pad)) entries.push([{ after: start }, { after: end }, ...action]);
    }
  }
  writeFields(out, [entries.length, ...entries.flat()]);
}
