/**
 * Prints a function's final machine code, with its jump tables, exception table and pooled constants.
 *
 * @module
 */

import { blockLabel } from "../../core/ir/block_label.ts";
import type { DebugLocation } from "../../core/ir/instruction.ts";
import type { Code, Instruction } from "../../core/machine/code.ts";
import type { Syntax } from "../../core/machine/machine.ts";
import type { Position } from "../../core/refusal.ts";
import type { LinkSymbol } from "../../core/symbol.ts";
import { intTable } from "../../core/tables.ts";
import type { NativeLowering } from "../../core/target.ts";
import { alignment, integerData, pointerData } from "./data.ts";
import { lineMarker } from "./debug_lines.ts";
import { type CallRange, exceptionTable, personalityOf } from "./exceptions.ts";
import { spellingInCode } from "./globals.ts";
import { layoutOf, printInstruction } from "./instruction.ts";
import { findLoopTops } from "./loop_tops.ts";
import { FunctionNames } from "./names.ts";

type Locations = ReadonlyMap<Position, DebugLocation>;

/** By block: whether anything names it. */
function findLabels({ blocks, tables }: Code): Int32Array {
  const marks = intTable(blocks.length);
  for (let block = 0; block < blocks.length; block++) {
    const { instructions, unwinds, edges } = blocks[block];
    // Only a branch, and the jump after it, name blocks.
    for (let at = Math.max(0, instructions.length - 2); at < instructions.length; at++) {
      const { form, operands } = instructions[at];
      if (form.firstBlock >= 0) marks[operands[form.firstBlock] as number] = 1;
    }
    if (unwinds) marks[edges[1].target] = 1;
  }
  for (const { block, edges } of tables) for (const edge of edges) marks[blocks[block].edges[edge].target] = 1;
  return marks;
}

/** Prints the instructions, and notes the ranges of the calls among them if any has a landing pad. */
class BodyPrinter {
  readonly ranges: CallRange[] = [];
  private readonly mark: ReturnType<typeof lineMarker> | undefined;
  private remembered = false;
  private passedCall = false;

  constructor(
    private readonly code: Code,
    private readonly lowering: NativeLowering,
    private readonly names: FunctionNames,
    private readonly locations: Locations,
    private readonly pieces: string[],
  ) {
    this.mark = locations.size ? lineMarker(lowering.module) : undefined;
  }

  print(): void {
    const { code, lowering, names, pieces } = this, { syntax } = lowering.target.machine;
    const marks = findLabels(code), loopTops = findLoopTops(code, lowering);
    if (this.mark) pieces.push(this.mark(this.locations.get(lowering.function.position)));
    for (let index = 0; index < code.blocks.length; index++) {
      const { instructions, label, unwinds } = code.blocks[index];
      if (loopTops?.has(index)) pieces.push(alignment(1 << syntax.loopAlign));
      if (marks[index]) pieces.push(names.block(index), ":\n");
      if (label) pieces.push(names.symbol(label), ":\n");
      if (unwinds) this.printUnwinding(index, syntax);
      else this.printRun(instructions, 0, instructions.length, syntax);
    }
    if (this.ranges.length) this.closeGap(names.end);
  }

  private printRun(instructions: readonly Instruction[], from: number, to: number, syntax: Syntax): void {
    const { pieces, names, mark } = this;
    for (let at = from; at < to; at++) {
      const { form, operands, position } = instructions[at], layout = layoutOf(form);
      if (mark && layout.head) pieces.push(mark(this.locations.get(position)));
      printInstruction(layout, operands, syntax, names, pieces);
      if (form.control === "call") this.passedCall = true;
      if (layout.remembers) this.remembered = true;
      if (this.remembered && form.control === "return") {
        pieces.push("\t.cfi_restore_state\n");
        this.remembered = false;
      }
    }
  }

  private printUnwinding(index: number, syntax: Syntax): void {
    const { pieces, names, code: { blocks } } = this, { instructions, edges: [, { target }] } = blocks[index];
    const call = instructions.findLastIndex(({ form }) => form.control === "call");
    if (call < 0) return this.printRun(instructions, 0, instructions.length, syntax);
    const start = names.label("I", index), end = names.label("J", index);
    this.printRun(instructions, 0, call, syntax);
    this.closeGap(start);
    this.ranges.push({ start, end, landing: { label: names.block(target), pad: blocks[target].landingPad! } });
    if (this.mark) pieces.push(this.mark(this.locations.get(instructions[call].position)));
    pieces.push(start, ":\n");
    this.printRun(instructions, call, call + 1, syntax);
    pieces.push(end, ":\n");
    this.passedCall = false;
    this.printRun(instructions, call + 1, instructions.length, syntax);
  }

  private closeGap(end: string): void {
    if (this.passedCall) {
      this.ranges.push({ start: this.ranges.at(-1)?.end ?? this.names.start, end, landing: undefined });
    }
  }
}

function exceptionsText(
  ranges: readonly CallRange[],
  { function: owner, options, layout }: NativeLowering,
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
function spareLabelsText({ blocks }: Code, { module, target, function: owner }: NativeLowering): string {
  const addressed = module.addressedBlocks.get(owner);
  if (!addressed) return "";
  const placed = new Set(blocks.map(({ label }) => label?.name));
  const spare = [...addressed].map((block) => blockLabel(owner, block)).filter(({ name }) => !placed.has(name));
  return spare.map((label) => `${target.format.symbolName(label)}:\n\t.4byte\t0\n`).join("");
}

function hasInstructions({ instructions }: Code["blocks"][number]): boolean {
  return instructions.some(({ form }) => form.syntax !== "" && form.size !== 0);
}

export function emitFunction(code: Code, lowering: NativeLowering, locations: Locations): string {
  const { function: owner, target, options, layout } = lowering;
  const { format, machine: { syntax } } = target;
  const names = new FunctionNames(owner.index, format, spellingInCode(lowering.module, format, options));
  // What goes before the body depends on it.
  const pieces = [""], body = new BodyPrinter(code, lowering, names, locations, pieces);
  body.print();
  const { ranges } = body, catches = ranges.length > 0, isMeasured = catches || lowering.module.sourceFiles.length > 0;
  pieces[0] = format.openFunction(owner, Math.max(owner.align, 1 << syntax.functionAlign), options) +
    `${isMeasured ? `${names.start}:\n` : ""}\t.cfi_startproc\n` +
    (catches ? format.unwindDirectives(personalityOf(owner), names.exceptions) : "");
  if (!code.blocks.some(hasInstructions)) pieces.push(format.emptyBody);
  pieces.push(spareLabelsText(code, lowering), `${isMeasured ? `${names.end}:\n` : ""}\t.cfi_endproc\n`);
  pieces.push(format.closeFunction(owner));
  if (catches) pieces.push(exceptionsText(ranges, lowering, names));
  if (code.tables.length) pieces.push(format.companionSection("tables", owner, options), tablesText(code, names));
  for (const { bits, bytes, label } of names.pool.values()) {
    pieces.push(
      `${format.poolSection(bytes)}${alignment(bytes)}${label}:\n`,
      integerData(bits, bytes, layout.littleEndian),
    );
  }
  return pieces.join("");
}
