/**
 * Says where a function's variables are in its final code.
 *
 * Each point of the code stands for an instruction of the IR, and the debug records say what each variable is there: a
 * value, or the memory at an address. A cursor walks the points of the variable's scope, and writes an expression for
 * each stretch in which neither that nor its place changes.
 *
 * Ensures: what is not known for sure is left out. The work is linear in the size of the function; variables that would
 * take more are left out too.
 *
 * @module
 */

import { ANY_SLOT } from "../../../core/dag/lineage.ts";
import type { DebugRecord, SourceLocation } from "../../../core/ir/debug/info.ts";
import type { DebugNode } from "../../../core/ir/debug/node.ts";
import { asWritten, type Body } from "../../../core/ir/instruction.ts";
import type { Code } from "../../../core/machine/code.ts";
import type { NativeLowering } from "../../../core/target/target.ts";
import { bitsOf } from "../../emit/dwarf/describe/attributes.ts";
import { isPointerTag, underlyingType } from "../../emit/dwarf/describe/values.ts";
import { DIFlag, DW_OP, DW_TAG } from "../../emit/dwarf/constants.ts";
import type { ScopeTree } from "../../emit/dwarf/scopes.ts";
import type { LocatedVariable, LocationExpression, Point } from "../places.ts";
import { Addresses } from "./addresses.ts";
import { Cursor } from "./cursor.ts";
import { type Cell, Histories } from "./histories.ts";
import { PieceWriter } from "./pieces.ts";
import { Points } from "./points.ts";
import { Slots } from "./slots.ts";
import { Steps } from "./steps.ts";
import { frameAddress, Values } from "./values.ts";
import type { Findings } from "./wanted.ts";

type Located = Pick<LocatedVariable, "everywhere" | "spans">;

const NOWHERE: Located = { everywhere: undefined, spans: [] };
/** A variable without bytes needs only some address. */
const ANYWHERE: Located = { everywhere: [DW_OP.fbreg, 0], spans: NOWHERE.spans };
/** Writing an expression is as much work as this many look-ups, for each cell. */
const WORK_PER_CELL = 4;
/** A list of DWARF 4 has two bytes for the length, and an item may be an address. */
const LONGEST_EXPRESSION = 0xffff >> 3;

/** A function's final code, and how it lies in the source. */
export interface Subject {
  readonly code: Code;
  readonly body: Body;
  readonly findings: Findings;
  /** By point. */
  readonly positions: Int32Array;
  readonly scopes: ScopeTree;
}

/** Leaves out those whose scope has no code. */
export function locateVariables(subject: Subject, lowering: NativeLowering): LocatedVariable[] {
  const { body, findings, positions, scopes } = subject;
  const located: LocatedVariable[] = [];
  let walker: Walker | undefined;
  for (const records of byVariable(body.debug!.records)) {
    const { variable, location: { inlinedAt } } = records[0];
    const scope = scopes.find(variable.fields.scope, inlinedAt);
    if (scope === undefined) continue;
    const bounds = scope === scopes.root ? [0, positions.length] : scope.ranges;
    const { everywhere, spans } = inOwnSlot(records, findings) ??
      (walker ??= new Walker(subject, lowering)).locate(records, bounds);
    located.push({ variable, inlinedAt, everywhere, spans });
  }
  return located;
}

/** Each inlined call has variables of its own. */
function byVariable(records: readonly DebugRecord[]): DebugRecord[][] {
  const lists: DebugRecord[][] = [];
  const byCall = new Map<SourceLocation | undefined, Map<DebugNode, DebugRecord[]>>();
  for (let i = 0; i < records.length; i++) {
    const { kind, variable, location: { inlinedAt } } = records[i];
    if (kind === "label") continue;
    let inCall = byCall.get(inlinedAt);
    if (inCall === undefined) byCall.set(inlinedAt, inCall = new Map());
    const list = inCall.get(variable);
    if (list !== undefined) list.push(records[i]);
    else inCall.set(variable, lists[lists.push([records[i]]) - 1]);
  }
  return lists;
}

/** Nearly every variable at `-O0`, which thus needs no look at the code. */
function inOwnSlot(records: readonly DebugRecord[], { followed, whereabouts }: Findings): Located | undefined {
  const { kind, values, expression } = records[0];
  const address = values[0];
  if (records.length > 1 || kind !== "declare" || expression.length > 0 || address?.kind !== "local") return undefined;
  const carrier = followed.partsOf(address)[0]?.carrier;
  if (carrier?.kind !== "slotAddress" || followed.historyOf(carrier.slot) !== undefined) return undefined;
  if (followed.historyOf(ANY_SLOT) !== undefined) return undefined;
  const place = whereabouts.slotPlace(carrier.slot);
  return place && { everywhere: frameAddress(place, carrier.offset), spans: NOWHERE.spans };
}

class Walker {
  readonly #steps: Steps;
  readonly #cursor: Cursor;
  readonly #histories: Histories;
  readonly #pieces: PieceWriter;
  readonly #pointerBits: number;
  readonly #sizes = new Map<DebugNode, number>();

  constructor({ code, body, findings, positions }: Subject, lowering: NativeLowering) {
    const debug = body.debug!;
    const { layout } = lowering;
    const steps = this.#steps = new Steps(asWritten(body), debug.records.length);
    const cursor = this.#cursor = new Cursor(new Points(code, positions, findings.whereabouts.merged, steps));
    const addresses = new Addresses(steps, layout);
    const values = new Values(steps, cursor, findings, lowering);
    this.#histories = new Histories(debug, steps, addresses);
    this.#pieces = new PieceWriter(cursor, values, new Slots(steps, addresses, cursor), findings, layout);
    this.#pointerBits = lowering.pointer.bits;
  }

  /** `bounds` has where each stretch of the variable's scope starts and ends, in turn. */
  locate(records: readonly DebugRecord[], bounds: readonly Point[]): Located {
    const size = this.#sizes.get(records[0].variable) ?? this.#measure(records[0].variable);
    if (size === 0) return ANYWHERE;
    if (records.every(({ values, home }) => values.length === 0 && !home)) return NOWHERE;
    const cells = this.#histories.cellsFor(records, size);
    return cells.length === 0 ? NOWHERE : this.#walk(cells, size, bounds);
  }

  /** In bits; infinite if it is not known. */
  #measure(variable: DebugNode): number {
    const { tag, size, flags = 0 } = underlyingType(variable.fields.type)?.fields ?? {};
    const isPointer = isPointerTag(tag) && tag !== DW_TAG.ptr_to_member_type;
    const mayBeEmpty = tag === DW_TAG.base_type || tag === DW_TAG.structure_type || tag === DW_TAG.union_type;
    const isEmpty = mayBeEmpty && size === undefined && (flags & DIFlag.FwdDecl) === 0;
    const bits = Number(bitsOf(size)) || (isPointer ? this.#pointerBits : isEmpty ? 0 : Infinity);
    this.#sizes.set(variable, bits);
    return bits;
  }

  #walk(cells: readonly Cell[], size: number, bounds: readonly Point[]): Located {
    const cursor = this.#cursor;
    const spans: { from: Point; to: Point; expression: LocationExpression }[] = [];
    // A span runs on over the points of other scopes, where nobody asks for the variable.
    let open: typeof spans[number] | undefined;
    let hasGap = false;
    for (let i = 0; i < bounds.length; i += 2) {
      for (let point = bounds[i]; point < bounds[i + 1]; point = cursor.until) {
        if (!this.#steps.spend(WORK_PER_CELL * cells.length)) return { everywhere: undefined, spans };
        cursor.moveTo(point, bounds[i + 1]);
        const expression = this.#pieces.describe(cells, size);
        this.#steps.spend(expression === undefined ? 0 : expression.length >> 2);
        if (expression === undefined || expression.length > LONGEST_EXPRESSION) {
          open = undefined;
          hasGap = true;
        } else if (open !== undefined && areSame(open.expression, expression)) open.to = cursor.until;
        else spans.push(open = { from: point, to: cursor.until, expression });
      }
    }
    return spans.length === 1 && !hasGap
      ? { everywhere: spans[0].expression, spans: NOWHERE.spans }
      : { everywhere: undefined, spans };
  }
}

function areSame(a: LocationExpression, b: LocationExpression): boolean {
  if (a === b) return true;
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) {
    const x = a[i];
    const y = b[i];
    if (x === y) continue;
    if (typeof x === "number" || typeof y === "number" || x.symbol !== y.symbol || x.offset !== y.offset) return false;
  }
  return true;
}
