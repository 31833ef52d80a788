/**
 * Prints a function's final machine code, with its jump tables, exception table and pooled constants.
 *
 * @module
 */

import { blockLabel } from "../../core/ir/block_label.ts";
import type { DebugLocation } from "../../core/ir/instruction.ts";
import type { Code } from "../../core/machine/code.ts";
import type { Position } from "../../core/refusal.ts";
import type { LinkSymbol } from "../../core/symbol.ts";
import type { Lowering } from "../../core/target.ts";
import { alignment, integerData, pointerData } from "./data.ts";
import { lineMarker } from "./debug_lines.ts";
import { type CallRange, exceptionTable, personalityOf } from "./exceptions.ts";
import { spellingInCode } from "./globals.ts";
import { holeText, layoutOf } from "./instruction.ts";
import { findLoopTops } from "./loop_tops.ts";
import { FunctionNames } from "./names.ts";

type Locations = ReadonlyMap<Position, DebugLocation>;

/** By block: whether anything names it. */
function findLabels({ blocks, tables }: Code): Uint8Array {
  const marks = new Uint8Array(blocks.length);
  for (const { instructions } of blocks) {
    // Only a branch, and the jump after it, name blocks.
    for (let at = Math.max(0, instructions.length - 2); at < instructions.length; at++) {
      const { form, operands } = instructions[at];
      for (let i = 0; i < operands.length; i++) if (form.operands[i].kind === "block") marks[operands[i] as number] = 1;
    }
  }
  for (const { block, edges } of tables) for (const edge of edges) marks[blocks[block].edges[edge].target] = 1;
  for (const { unwinds, edges } of blocks) if (unwinds) marks[edges[1].target] = 1;
  return marks;
}

/** The instructions, and the ranges of the calls among them if any has a landing pad. */
function bodyText(
  code: Code,
  lowering: Lowering,
  names: FunctionNames,
  locations: Locations,
): { text: string; ranges: CallRange[] } {
  const { syntax } = lowering.target.machine, marks = findLabels(code), ranges: CallRange[] = [];
  const loopTops = findLoopTops(code, lowering);
  const mark = locations.size ? lineMarker(lowering.module) : undefined;
  const lines = [mark?.(locations.get(lowering.function.position))];
  let remembered = false, passedCall = false;
  const closeGap = (end: string): unknown =>
    passedCall && ranges.push({ start: ranges.at(-1)?.end ?? names.start, end, landing: undefined });

  code.blocks.forEach(({ instructions, label, unwinds, edges }, index) => {
    if (loopTops.has(index)) lines.push(alignment(1 << syntax.loopAlign));
    if (marks[index]) lines.push(names.block(index), ":\n");
    if (label) lines.push(names.symbol(label), ":\n");
    const invoke = unwinds ? instructions.findLastIndex(({ form }) => form.control === "call") : -1;
    for (let at = 0; at < instructions.length; at++) {
      const instruction = instructions[at], { form } = instruction, { head, holes, remembers } = layoutOf(form);
      if (mark && head) lines.push(mark(locations.get(instruction.position)));
      if (at === invoke) lines.push(names.label("I", index), ":\n");
      lines.push(head);
      for (let i = 0; i < holes.length; i++) lines.push(holeText(holes[i], instruction, syntax, names), holes[i].tail);
      if (at === invoke) {
        const start = names.label("I", index), end = names.label("J", index), { target } = edges[1];
        closeGap(start);
        ranges.push({ start, end, landing: { label: names.block(target), pad: code.blocks[target].landingPad! } });
        lines.push(end, ":\n");
      }
      if (form.control === "call") passedCall = at !== invoke;
      remembered ||= remembers;
      if (remembered && form.control === "return") {
        lines.push("\t.cfi_restore_state\n");
        remembered = false;
      }
    }
  });
  if (ranges.length) closeGap(names.end);
  return { text: lines.join(""), ranges };
}

function exceptionsText(
  ranges: readonly CallRange[],
  { function: owner, options, layout }: Lowering,
  names: FunctionNames,
): string {
  let pointers = "", count = 0;
  const { format } = names;
  const makeWord = (symbol: LinkSymbol): string => {
    const label = names.dataLabel("W", count++);
    pointers += pointerData(label, names.symbol(symbol), layout);
    return label;
  };
  const table = exceptionTable(names, ranges, (symbol) => format.pointerTo(symbol, makeWord));
  return format.companionSection("exceptions", owner, options) + table +
    (pointers && format.companionSection("pointers", owner, options) + pointers);
}

function tablesText({ blocks, tables }: Code, names: FunctionNames): string {
  return tables.map(({ block, edges }, index) => {
    const label = names.table(index);
    const entries = edges.map((edge) => `\t.4byte\t${names.block(blocks[block].edges[edge].target)}-${label}\n`);
    return `${alignment(4)}${label}:\n${entries.join("")}`;
  }).join("");
}

/** A label that no indirect jump can reach marks no block, but still needs an address of its own. */
function spareLabelsText({ blocks }: Code, { module, target, function: owner }: Lowering): string {
  const addressed = module.addressedBlocks.get(owner);
  if (!addressed) return "";
  const placed = new Set(blocks.map(({ label }) => label?.name));
  const spare = [...addressed].map((block) => blockLabel(owner, block)).filter(({ name }) => !placed.has(name));
  return spare.map((label) => `${target.format.symbolName(label)}:\n\t.4byte\t0\n`).join("");
}

function hasInstructions({ instructions }: Code["blocks"][number]): boolean {
  return instructions.some(({ form }) => form.syntax !== "" && form.size !== 0);
}

export function emitFunction(code: Code, lowering: Lowering, locations: Locations): string {
  const { function: owner, target, options, layout } = lowering;
  const { format, machine: { syntax } } = target;
  const names = new FunctionNames(owner.index, format, spellingInCode(lowering.module, format, options));
  const { text, ranges } = bodyText(code, lowering, names, locations), catches = ranges.length > 0;
  const isMeasured = catches || lowering.module.sourceFiles.length > 0;
  return [
    format.openFunction(owner, Math.max(owner.align, 1 << syntax.functionAlign), options),
    `${isMeasured ? `${names.start}:\n` : ""}\t.cfi_startproc\n`,
    catches ? format.unwindDirectives(personalityOf(owner), names.exceptions) : "",
    (code.blocks.some(hasInstructions) ? text : text + format.emptyBody) + spareLabelsText(code, lowering),
    `${isMeasured ? `${names.end}:\n` : ""}\t.cfi_endproc\n`,
    format.closeFunction(owner),
    catches ? exceptionsText(ranges, lowering, names) : "",
    code.tables.length ? format.companionSection("tables", owner, options) + tablesText(code, names) : "",
    ...Array.from(
      names.pool.values(),
      ({ bits, bytes, label }) =>
        `${format.poolSection(bytes)}${alignment(bytes)}${label}:\n${integerData(bits, bytes, layout.littleEndian)}`,
    ),
  ].join("");
}
