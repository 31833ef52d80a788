/**
 * Writes a function's final machine code, with its jump tables, exception table and pooled constants.
 *
 * @module
 */

import { storeBytes } from "../../core/dag/value_type.ts";
import { blockLabel } from "../../core/ir/block_label.ts";
import type { DebugLocation } from "../../core/ir/instruction.ts";
import {
  type Code,
  type Instruction,
  type MachineBlock,
  throwingCallOf,
  unwindEdgeOf,
} from "../../core/machine/code.ts";
import { form } from "../../core/machine/form.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";
import type { Writer } from "../../core/object/writer.ts";
import { NO_POSITION, type Position } from "../../core/support/refusal.ts";
import { intTable } from "../../core/support/tables.ts";
import type { NativeLowering } from "../../core/target/target.ts";
import { writePointer } from "./data.ts";
import { lineMarker } from "./debug_lines.ts";
import { type CallRange, personalityOf, writeExceptionTable } from "./exceptions.ts";
import { spellingInCode } from "./globals.ts";
import { findLoopTops } from "./loop_tops.ts";
import { FunctionNames } from "./names.ts";

type Locations = ReadonlyMap<Position, DebugLocation>;

/** By block: whether anything names it. */
function findLabels({ blocks, tables }: Code): Int32Array {
  const marks = intTable(blocks.length);
  for (let block = 0; block < blocks.length; block++) {
    const { instructions } = blocks[block];
    // Only a branch, and the jump after it, name blocks.
    for (let at = Math.max(0, instructions.length - 2); at < instructions.length; at++) {
      const { form, operands } = instructions[at];
      if (form.firstBlock >= 0) marks[operands[form.firstBlock] as number] = 1;
    }
    const unwind = unwindEdgeOf(blocks[block]);
    if (unwind) marks[unwind.target] = 1;
  }
  for (const { block, edges } of tables) for (const edge of edges) marks[blocks[block].edges[edge].target] = 1;
  return marks;
}

/** What an epilogue did to the call frame information holds only up to its return. */
const RESTORE_STATE: Instruction = { form: form(".cfi_restore_state", []), operands: [], position: NO_POSITION };

/** Writes the instructions, and notes the ranges of the calls among them if any has a landing pad. */
class BodyWriter {
  readonly ranges: CallRange[] = [];
  private readonly mark: ReturnType<typeof lineMarker> | undefined;
  private remembered = false;
  private passedCall = false;

  constructor(
    private readonly out: Writer,
    private readonly code: Code,
    private readonly lowering: NativeLowering,
    private readonly names: FunctionNames,
    private readonly locations: Locations,
  ) {
    this.mark = locations.size ? lineMarker(out, lowering.module) : undefined;
  }

  write(): void {
    const { out, code, lowering, names } = this;
    const marks = findLabels(code);
    const loopTops = findLoopTops(code, lowering);
    this.mark?.(this.locations.get(lowering.function.position));
    for (let index = 0; index < code.blocks.length; index++) {
      const { instructions, label } = code.blocks[index];
      if (loopTops?.has(index)) out.align(1 << lowering.target.machine.syntax.loopAlign);
      if (marks[index]) out.label(names.block(index));
      if (label) out.define(names.symbol(label));
      const call = throwingCallOf(code.blocks[index]);
      if (call >= 0) this.writeUnwinding(index, call);
      else this.writeRun(instructions, 0, instructions.length);
    }
    if (this.ranges.length) this.closeGap(names.end);
  }

  private writeRun(instructions: readonly Instruction[], from: number, to: number): void {
    const { out, names, mark } = this;
    for (let at = from; at < to; at++) {
      const instruction = instructions[at];
      const { form } = instruction;
      if (mark && !form.template.isEmpty) mark(this.locations.get(instruction.position));
      out.instruction(instruction, names);
      if (form.control === "call") this.passedCall = true;
      if (form.isDirective && !form.isInlineAssembly && form.syntax === ".cfi_remember_state") this.remembered = true;
      if (this.remembered && form.control === "return") {
        out.instruction(RESTORE_STATE, names);
        this.remembered = false;
      }
    }
  }

  private writeUnwinding(index: number, call: number): void {
    const { out, names, code: { blocks } } = this;
    const { instructions } = blocks[index];
    const { target } = unwindEdgeOf(blocks[index])!;
    const start = names.label("I", index);
    const end = names.label("J", index);
    this.writeRun(instructions, 0, call);
    this.closeGap(start);
    this.ranges.push({ start, end, landing: { label: names.block(target), pad: blocks[target].landingPad! } });
    this.mark?.(this.locations.get(instructions[call].position));
    out.label(start);
    this.writeRun(instructions, call, call + 1);
    out.label(end);
    this.passedCall = false;
    this.writeRun(instructions, call + 1, instructions.length);
  }

  private closeGap(end: string): void {
    if (this.passedCall) {
      this.ranges.push({ start: this.ranges.at(-1)?.end ?? this.names.start, end, landing: undefined });
    }
  }
}

function writeExceptions(
  out: Writer,
  ranges: readonly CallRange[],
  { function: owner, options, layout }: NativeLowering,
  names: FunctionNames,
): void {
  const { format } = names;
  const pointees: LinkSymbol[] = [];
  const makeWord = (symbol: LinkSymbol): string => names.dataLabel("W", pointees.push(symbol) - 1);
  format.companionSection(out, "exceptions", owner, options);
  writeExceptionTable(out, names, ranges, (symbol) => format.pointerTo(symbol, makeWord));
  if (pointees.length) format.companionSection(out, "pointers", owner, options);
  pointees.forEach((symbol, i) => writePointer(out, names.dataLabel("W", i), names.symbol(symbol), layout));
}

/** Without `addressBytes`, entries are offsets from the table. */
function writeTables(
  out: Writer,
  { blocks, tables }: Code,
  names: FunctionNames,
  addressBytes: number | undefined,
): void {
  tables.forEach(({ block, edges }, index) => {
    const label = names.table(index);
    const minus = addressBytes ? undefined : label;
    out.align(addressBytes ?? 4);
    out.label(label);
    for (const edge of edges) {
      out.address(addressBytes ?? 4, { plus: names.block(blocks[block].edges[edge].target), minus });
    }
  });
}

/** A label that no indirect jump can reach marks no block, but still needs an address of its own. */
function writeSpareLabels(out: Writer, { blocks }: Code, { module, target, function: owner }: NativeLowering): void {
  const addressed = module.addressedBlocks.get(owner);
  if (!addressed) return;
  const placed = new Set(blocks.map(({ label }) => label?.name));
  for (const label of Array.from(addressed, (block) => blockLabel(owner, block))) {
    if (placed.has(label.name)) continue;
    out.define(target.format.symbolName(label));
    out.zeros(4);
  }
}

function hasInstructions({ instructions }: MachineBlock): boolean {
  return instructions.some(({ form }) => !form.template.isEmpty && form.size !== 0);
}

export function writeFunction(out: Writer, code: Code, lowering: NativeLowering, locations: Locations): void {
  const { function: owner, target, options, module } = lowering;
  const { format, machine: { syntax } } = target;
  const names = new FunctionNames(owner.index, format, spellingInCode(module, format, options));
  const catches = code.blocks.some((block) => throwingCallOf(block) >= 0);
  const isMeasured = catches || module.sourceFiles.length > 0;

  format.openFunction(out, owner, Math.max(owner.align, 1 << syntax.functionAlign), options);
  if (isMeasured) out.define(names.start);
  out.openFrame(catches ? format.catching(personalityOf(owner), names.exceptions) : undefined);
  const body = new BodyWriter(out, code, lowering, names, locations);
  body.write();
  if (!code.blocks.some(hasInstructions)) out.zeros(format.emptyBodyBytes);
  writeSpareLabels(out, code, lowering);
  if (isMeasured) out.define(names.end);
  out.closeFrame();
  format.closeFunction(out, owner);

  if (catches) writeExceptions(out, body.ranges, lowering, names);
  format.closeUnwinding?.(out, owner, catches);
  if (code.tables.length) format.companionSection(out, "tables", owner, options);
  writeTables(out, code, names, syntax.hasAbsoluteTables ? storeBytes(lowering.pointer) : undefined);
  for (const { bits, bytes, label } of names.pool.values()) {
    format.poolSection(out, bytes);
    out.align(bytes);
    out.label(label);
    out.integer(bytes, bits);
  }
}
