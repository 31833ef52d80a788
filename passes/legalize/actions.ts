/**
 * Looks up what a target does about an operation. An operation's entries are indexed by type when it is first met.
 *
 * @module
 */

import type { Node } from "../../core/dag/dag.ts";
import { Family, isLeaf, isTest, Op, OPS } from "../../core/dag/op.ts";
import { none, type ValueType } from "../../core/dag/value_type.ts";
import { listOf, NO_ITEMS, pushAt } from "../../core/support/tables.ts";
import type { Action, ActionEntry, Legality } from "../../core/target/legality.ts";

/** What is listed for one operation. */
interface Row {
  /** By type id; the latest entry first. */
  readonly entries: readonly (readonly ActionEntry[] | undefined)[];
  /** By type id: the actions found so far that depend on nothing else. */
  readonly settled: (Action | undefined)[];
  readonly goesByOperand: boolean;
  readonly isLegalUnlisted: boolean;
}

interface Table {
  readonly legality: Legality;
  /** By operation, filled on demand. */
  readonly rows: (Row | undefined)[];
  /** By type id. */
  readonly holds: readonly (boolean | undefined)[];
  /** The legal scalar integers, narrowest first. */
  readonly integers: readonly ValueType[];
  /** Some entry is for a leaf, and is not `legal`. */
  readonly lowersLeaves: boolean;
}

const tables = new WeakMap<Legality, Table>();
let latest: Table | undefined;

function tableOf(legality: Legality): Table {
  if (latest?.legality === legality) return latest;
  if (!tables.has(legality)) tables.set(legality, buildTable(legality));
  latest = tables.get(legality)!;
  return latest;
}

function buildTable(legality: Legality): Table {
  const holds: boolean[] = [];
  const types = [...legality.classes.keys()];
  for (const type of [none, ...types]) holds[type.id] = true;
  const integers = types.filter((type) => type.kind === "integer" && !type.lanes).sort((a, b) => a.bits - b.bits);
  const lowersLeaves = legality.actions.some(({ ops, action }) => action !== "legal" && ops.some(isLeaf));
  return { legality, rows: listOf(OPS.length), holds, integers, lowersLeaves };
}

function addRow({ legality, rows }: Table, op: Op): Row {
  const entries = listOf<ActionEntry[] | undefined>(0);
  for (let i = legality.actions.length - 1; i >= 0; i--) {
    const entry = legality.actions[i];
    if (entry.ops.includes(op)) { for (const { id } of entry.types) pushAt(entries, id, entry); }
  }
  rows[op] = { entries, settled: listOf(0), goesByOperand: goesByOperand(op), isLegalUnlisted: isLegalUnlisted(op) };
  return rows[op];
}

function isLegalUnlisted(op: Op): boolean {
  const { family, isCallLike } = OPS[op];
  if (family === Family.leaf || family === Family.incoming || family === Family.terminator) return true;
  if (family === Family.custom || isCallLike) return true;
  return op === Op.load || op === Op.store || op === Op.assertZext || op === Op.assertSext;
}

/** `type` is as in `ActionEntry.types`. An entry limited by `from`, `attribute` or node applies only if that is given. */
export function actionFor(
  legality: Legality,
  op: Op,
  type: ValueType,
  from?: ValueType,
  attribute?: number,
  node?: Node,
): Action {
  const table = tableOf(legality);
  const row = table.rows[op] ?? addRow(table, op);
  return row.settled[type.id] ?? actionIn(table, row, type, from, attribute, node);
}

function actionIn(
  { holds }: Table,
  row: Row,
  { id }: ValueType,
  from: ValueType | undefined,
  attribute: number | undefined,
  node: Node | undefined,
): Action {
  const entries = row.entries[id] ?? NO_ITEMS;
  for (let i = 0; i < entries.length; i++) {
    const entry = entries[i];
    if (entry.from !== undefined && !entry.from.includes(from!)) continue;
    if (entry.when !== undefined && (node === undefined || !entry.when(node))) continue;
    if (entry.attributes !== undefined && !entry.attributes.includes(attribute!)) continue;
    if (i === 0 && (entry.from ?? entry.when ?? entry.attributes) === undefined) row.settled[id] = entry.action;
    return entry.action;
  }
  const unlisted = row.isLegalUnlisted && holds[id] ? "legal" : "expand";
  if (entries.length === 0) row.settled[id] = unlisted;
  return unlisted;
}

/** Whether the operation's action is listed under its first operand's type, and not its own. */
export function goesByOperand(op: Op): boolean {
  return isTest(op) || op === Op.store || op === Op.truncStore || op === Op.extractElement ||
    op === Op.reduce;
}

/** The type under which a node's action is listed. */
export function listedType({ op, type, operands }: Node): ValueType {
  return goesByOperand(op) ? operands[0].type : type;
}

export function actionOf(legality: Legality, node: Node): Action {
  const from = node.operands.length === 0 ? undefined : node.operands[0].type;
  const table = latest?.legality === legality ? latest : tableOf(legality);
  const row = table.rows[node.op] ?? addRow(table, node.op);
  const type = row.goesByOperand ? from! : node.type;
  return row.settled[type.id] ?? actionIn(table, row, type, from, node.attribute, node);
}

/** Whether any leaf may need lowering. On most targets none does, and then operands need no looking at. */
export function hasCustomLeaves(legality: Legality): boolean {
  return tableOf(legality).lowersLeaves;
}

export function isCustomLeaf(legality: Legality, node: Node): boolean {
  return isLeaf(node.op) && typeof actionOf(legality, node) === "function";
}

/** What holds a scalar boolean once types are legal. */
export function booleanType(legality: Legality): ValueType {
  return tableOf(legality).integers[0];
}

/** The legal scalar integers, narrowest first. */
export function legalIntegers(legality: Legality): readonly ValueType[] {
  return tableOf(legality).integers;
}

export function widestInteger(legality: Legality): ValueType {
  return legalIntegers(legality).at(-1)!;
}
