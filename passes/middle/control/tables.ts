/**
 * Turns a switch that only chooses constants into arithmetic on its value: a linear function, or a lookup in a table
 * that is packed into one word.
 *
 *   switch %x: 3 gives 1, 4 gives 0, 5 gives 2          (0b10_00_01 >> 2 * (%x - 3)) & 3
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Instruction, Terminator } from "../../../core/ir/instruction.ts";
import { integerType, type Type } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { bitLength, lowMask, nextPowerOfTwo } from "../../../core/support/bits.ts";
import { bitsOf, BOOLEAN, constantOf } from "../simplify/constants.ts";
import { Bits } from "../ssa/bits.ts";
import { casesOf, hasPlainCases, isDeadEnd } from "./exits.ts";
import { type Graph, NO_ARGUMENTS } from "./graph.ts";

const FEWEST_CASES = 3;
const MOST_ENTRIES = 256;
const MOST_TABLES = 3;

/** Where a way of the switch arrives, and with what. */
interface Arrival {
  readonly join: number;
  readonly values: readonly Value[];
}

/** By index. An entry is missing if it is never looked up. */
type Column = readonly (Value | undefined)[];
/** Writes the code that gives the entry for an index. */
type Lookup = (code: Bits, index: Value) => Value;

function arrivalBy(graph: Graph, block: number, target: number): Arrival {
  const next = graph.successorOf(target);
  const isEmpty = next !== undefined && graph.nodes[target].phis.length === 0 && graph.shortBody(target, 0);
  return isEmpty
    ? { join: next, values: graph.argumentsOf(target, next) }
    : { join: target, values: graph.argumentsOf(block, target) };
}

function resized(code: Bits, value: Value, type: Type): Value {
  if (value.type === type) return value;
  return code.emit(bitsOf(value.type) < bitsOf(type) ? "zext" : "trunc", type, [value]);
}

/** Requires: the first entry is there. */
function linearLookup(type: Type, entries: readonly (bigint | undefined)[]): Lookup | undefined {
  const [first, second] = entries;
  if (second === undefined) return undefined;
  const step = second - first!;
  const isLinear = entries.every((entry, i) =>
    entry === undefined || entry === BigInt.asIntN(bitsOf(type), first! + step * BigInt(i))
  );
  if (!isLinear) return undefined;
  return (code, index) => {
    const product = code.emit("mul", type, [resized(code, index, type), constantOf(type, step)]);
    return code.emit("add", type, [product, constantOf(type, first!)]);
  };
}

function packedLookup(type: Type, entries: readonly (bigint | undefined)[], wordBits: number): Lookup | undefined {
  const numbers = type === BOOLEAN ? entries.map((entry) => entry && 1n) : entries;
  const present = numbers.filter((entry) => entry !== undefined);
  const least = present.reduce((a, b) => a < b ? a : b);
  const needed = Math.max(...present.map((entry) => bitLength(entry - least)));
  const width = [nextPowerOfTwo(needed), needed].find((width) => width * entries.length <= wordBits);
  if (width === undefined) return undefined;
  const word = integerType(width * entries.length <= 32 ? Math.min(32, wordBits) : wordBits);
  const table = numbers.reduce((all: bigint, entry, i) => all | (entry ?? least) - least << BigInt(i * width), 0n);
  return (code, index) => {
    const shift = code.emit("mul", word, [resized(code, index, word), constantOf(word, BigInt(width))]);
    const shifted = code.emit("lshr", word, [constantOf(word, table), shift]);
    const entry = code.emit("and", word, [shifted, constantOf(word, lowMask(width))]);
    return code.emit("add", type, [resized(code, entry, type), constantOf(type, least)]);
  };
}

function lookupFor(graph: Graph, column: Column): Lookup | undefined {
  const { type } = column[0]!;
  const values = column.map((value) => value && graph.editor.resolve(value));
  if (type.kind !== "integer" || values.some((value) => value && value.kind !== "scalar")) return undefined;
  const entries = values.map((value) => value?.kind === "scalar" ? value.value : undefined);
  return linearLookup(type, entries) ?? packedLookup(type, entries, graph.context.lowering.pointer.bits);
}

/** The arguments for each value from `low` on, if all cases, and the gaps between them, arrive at one block. */
function tabulate(
  graph: Graph,
  block: number,
  exit: Terminator,
): { low: bigint; rows: (Arrival | undefined)[] } | undefined {
  const cases = casesOf(exit).sort((a, b) => a.value.value < b.value.value ? -1 : 1);
  const low = cases[0].value.value;
  const length = cases.at(-1)!.value.value - low + 1n;
  if (length > MOST_ENTRIES) return undefined;
  const gap = isDeadEnd(graph, exit.targets[0]) ? undefined : arrivalBy(graph, block, exit.targets[0]);
  const rows = new Array<Arrival | undefined>(Number(length)).fill(gap);
  for (const { value, target } of cases) rows[Number(value.value - low)] = arrivalBy(graph, block, target);
  return rows.every((row) => row === undefined || row.join === rows[0]!.join) ? { low, rows } : undefined;
}

export function formTable(graph: Graph, block: number): boolean {
  const { editor } = graph;
  const exit = graph.exitOf(block);
  if (exit.opcode !== "switch" || exit.targets.length <= FEWEST_CASES || !hasPlainCases(exit)) return false;
  const { join, values } = arrivalBy(graph, block, exit.targets[1]);
  const table = values.length > 0 ? tabulate(graph, block, exit) : undefined;
  if (table === undefined) return false;
  const { low, rows } = table;
  const columns = values.map((_, i) => rows.map((row) => row?.values[i]));
  const varies = columns.map((column) => column.some((value) => value && !graph.isSame(value, column[0]!)));
  const lookups = columns.map((column, i) => varies[i] ? lookupFor(graph, column) : () => column[0]!);
  const tableCount = varies.filter(Boolean).length;
  if (tableCount === 0 || tableCount > MOST_TABLES || lookups.includes(undefined)) return false;

  const subject = graph.conditionOf(block);
  const { type } = subject;
  const before: Instruction[] = [];
  const test = new Bits(editor, before, exit.position);
  const index = test.emit("add", type, [subject, constantOf(type, -low)]);
  const inside = graph.newBlock();
  const list = editor.blocks[inside].instructions;
  const code = new Bits(editor, list, exit.position);
  graph.link(inside, join, lookups.map((lookup) => lookup!(code, index)));
  for (const instruction of list) graph.note(instruction);
  list.push(editor.jump(join, exit.position));
  graph.link(block, inside, NO_ARGUMENTS);

  const alwaysHits = isDeadEnd(graph, exit.targets[0]) || rows.length === 2 ** bitsOf(type);
  const hits = alwaysHits
    ? undefined
    : test.emit("icmp", BOOLEAN, [index, constantOf(type, BigInt(rows.length))], [Condition.ult]);
  graph.add(block, before);
  const weights = exit.weights && [exit.weights.reduce((a, b) => a + b) - exit.weights[0], exit.weights[0]];
  if (hits === undefined) graph.jump(block, inside);
  else graph.branch(block, hits, [inside, exit.targets[0]], weights);
  return true;
}
