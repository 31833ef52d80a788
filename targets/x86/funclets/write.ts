/**
 * Writes a function's routines one after another in its section, each with unwind information of its own.
 *
 * @module
 */

import type { Writer } from "../../../core/object/writer.ts";
import type { FunctionShare } from "../../../passes/emit/dwarf/function.ts";
import type { CallRange } from "../../../passes/emit/exceptions.ts";
import { type RoutineEnds, writeFunction } from "../../../passes/emit/function.ts";
import { FunctionNames } from "../../../passes/emit/names.ts";
import type { Finished } from "../../../passes/native.ts";
import { offsetWordOf } from "./escapes.ts";
import type { Location } from "./locate.ts";
import { type Outlined, resumeLabel, type Whole } from "./outline.ts";
import { scopeAt } from "./resume.ts";
import { isCleanup, type Routine } from "./routines.ts";
import { type Site, writeFuncInfo, writeScopeTable, type Written } from "./tables.ts";

export interface Compiled extends Finished {
  readonly routine: Routine;
  readonly outlined: Outlined;
  readonly locations: ReadonlyMap<unknown, Location>;
}

/** `compiled` has the main routine first. */
export function writeRoutines(out: Writer, whole: Whole, compiled: readonly Compiled[]): FunctionShare[] {
  const { owner, body, routines, states, locals: { directory } } = whole;
  const [{ lowering: { target: { format }, options }, locations }] = compiled;
  const funcInfo = new FunctionNames(owner.index, format);
  const hasHandler = ({ routine }: Compiled): boolean => routines.scopes.size > 0 && !isCleanup(routine.scope);
  const lastHandled = compiled.findLast(hasHandler);

  /** Microsoft's debuggers know a funclet by such a name. */
  function symbolOf({ number, pad, scope }: Routine): string {
    if (!pad) return format.symbolName(owner);
    const name = `?${isCleanup(scope) ? "dtor" : "catch"}$${number}@?0?${owner.name.replace("\x01", "")}@4HA`;
    return format.symbolName({ ...owner, name, linkage: "internal" });
  }

  const written = new Map<Routine, Written>(
    compiled.map(({ routine, locations }) => [routine, { start: symbolOf(routine), sites: [], locations }]),
  );

  function writeHandlerData(each: Compiled, names: FunctionNames, ranges: readonly CallRange[]): void {
    written.set(each.routine, { start: names.start, sites: sitesOf(each, ranges), locations: each.locations });
    if (routines.personality === "seh") {
      return writeScopeTable(out, names, written, (pad, selector) => resumeLabel(owner, selector, pad));
    }
    out.address(4, { plus: funcInfo.lsda, origin: "image" });
    if (each === lastHandled) writeFuncInfo(out, funcInfo, states, written);
  }

  const shares = compiled.flatMap((each) => {
    const { routine, code, lowering, sites, findings } = each;
    const ends: RoutineEnds = {
      funclet: routine.pad && { id: `${owner.index}.${routine.number}`, symbol: symbolOf(routine) },
      writeHandlerData: hasHandler(each) ? (names, ranges) => writeHandlerData(each, names, ranges) : undefined,
    };
    return writeFunction(out, code, lowering, { body, findings }, sites, ends) ?? [];
  });
  if (directory) {
    out.section(format.poolSection(4, owner, options));
    out.align(4);
    out.define(format.symbolName(offsetWordOf(owner)));
    out.integer(4, BigInt(locations.get(directory)!.offset));
  }
  return shares;
}

function sitesOf({ code, outlined }: Compiled, ranges: readonly CallRange[]): Site[] {
  return ranges.map(({ start, end, landing }) => ({
    start,
    end,
    landing: landing && { scope: scopeAt(code, landing.block, outlined), pad: landing.block },
  }));
}
