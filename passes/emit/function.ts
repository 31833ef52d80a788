/**
 * Writes a function's final machine code, with its jump tables, exception table and pooled constants.
 *
 * @module
 */

import { storeBytes } from "../../core/dag/value_type.ts";
import { blockLabel } from "../../core/ir/block_label.ts";
import type { Body } from "../../core/ir/instruction.ts";
import {
  type Code,
  type Instruction,
  type MachineBlock,
  throwingCallOf,
  unwindEdgeOf,
} from "../../core/machine/code.ts";
import type { Form, WrittenStep } from "../../core/machine/form.ts";
import { isUnwindOp, unwindOpOf } from "../../core/machine/unwind.ts";
import type { Prefix } from "../../core/object/format.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";
import type { UnwindOp } from "../../core/object/unwind.ts";
import type { Writer } from "../../core/object/writer.ts";
import { alignUp } from "../../core/support/bits.ts";
import { intTable, listOf } from "../../core/support/tables.ts";
import { favorsSize, isNaked, type NativeLowering } from "../../core/target/target.ts";
import type { Point } from "../debug/places.ts";
import type { Findings } from "../debug/variables/wanted.ts";
import { DWARF } from "../parts.ts";
import { definedName } from "./elf_names.ts";
import { writeConstant, writePointer } from "./data.ts";
import type { FunctionDescriber, FunctionShare } from "./dwarf/function.ts";
import { type CallRange, personalityOf, writeLsda } from "./exceptions.ts";
import { spellingInCode } from "./globals.ts";
import { findLoopTops } from "./loop_tops.ts";
import { FunctionNames } from "./names.ts";
import { mangle } from "./text.ts";

/** What a function's code was made from, for its debug information. */
export interface Source {
  readonly body: Body;
  readonly findings: Findings | undefined;
}

/** The places about a function's entry that a running program may patch. */
export interface EntrySites {
  /** Enters the function's section and writes what lies before it, so that its entry has this alignment. */
  readonly writePrefix:
    | ((out: Writer, names: FunctionNames, align: number, data: Prefix | undefined) => void)
    | undefined;
  /** Lists the places, in sections of their own. */
  readonly writeRecords: (out: Writer, names: FunctionNames) => void;
}

/** What sets one routine of a function with funclets apart from a whole function. */
export interface RoutineEnds {
  /** A funclet follows in its function's section, under a symbol of its own. `id` sets its labels apart. */
  readonly funclet: { readonly id: string; readonly symbol: string } | undefined;
  /** Takes the place of the LSDA. Without it, the routine has no personality. */
  readonly writeHandlerData: ((names: FunctionNames, ranges: readonly CallRange[]) => void) | undefined;
}

/** By block: whether anything names it. Only the last `exits` instructions of a block can. */
function findLabels({ blocks, tables }: Code, exits: number): Int32Array {
  const marks = intTable(blocks.length);
  for (let block = 0; block < blocks.length; block++) {
    const { instructions } = blocks[block];
    for (let at = Math.max(0, instructions.length - exits); at < instructions.length; at++) {
      const { form, operands } = instructions[at];
      if (form.firstBlock >= 0) marks[operands[form.firstBlock] as number] = 1;
    }
    const unwind = unwindEdgeOf(blocks[block]);
    if (unwind) marks[unwind.target] = 1;
  }
  for (const { block, edges } of tables) for (const edge of edges) marks[blocks[block].edges[edge].target] = 1;
  return marks;
}

function describeBlock({ frequency, loopDepth, landingPad }: MachineBlock, index: number): string {
  const facts = [`block ${index}`, `frequency ${Number(frequency.toPrecision(3))}`];
  if (loopDepth > 0) facts.push(`loop depth ${loopDepth}`);
  if (landingPad) facts.push("landing pad");
  return `-- ${facts.join(", ")}`;
}

/** What an epilogue told the unwinder holds only up to its return. */
const END_EPILOGUE: readonly UnwindOp[] = [{ kind: "endEpilogue" }];

/** Writes the instructions, and notes the ranges of the calls among them if any has a landing pad. */
class BodyWriter {
  readonly ranges: CallRange[] = [];
  /** Where the current block starts. */
  private start: Point = 0;
  private isInEpilogue = false;
  private passedCall = false;
  private readonly hasDelaySlots: boolean;

  constructor(
    private readonly out: Writer,
    private readonly code: Code,
    private readonly lowering: NativeLowering,
    private readonly names: FunctionNames,
    private readonly describer: FunctionDescriber | undefined,
  ) {
    this.hasDelaySlots = lowering.target.machine.fillDelaySlots !== undefined;
  }

  write(): void {
    const { out, code, lowering, names } = this;
    // A block may end in a branch and a jump, with what fills the jump's delay slot between them.
    const marks = findLabels(code, this.hasDelaySlots ? 3 : 2);
    const loopTops = findLoopTops(code, lowering);
    for (let index = 0; index < code.blocks.length; index++) {
      const { instructions, label } = code.blocks[index];
      if (loopTops?.has(index)) out.align(1 << lowering.target.machine.syntax.loopAlign);
      if (lowering.options.verboseAssembly) out.comment?.(describeBlock(code.blocks[index], index));
      if (marks[index]) out.label(names.block(index));
      if (label) out.define(names.symbol(label));
      if (marks[index] || label) this.describer?.enterBlock();
      const call = throwingCallOf(code.blocks[index]);
      if (call >= 0) this.writeThrowingBlock(index, call);
      else this.writeRun(instructions, 0, instructions.length);
      this.start += instructions.length;
    }
    if (this.ranges.length) this.coverPassedCalls(names.end);
  }

  private writeRun(instructions: readonly Instruction[], from: number, to: number): void {
    const { out, names, describer, hasDelaySlots } = this;
    for (let at = from; at < to; at++) {
      const instruction = instructions[at];
      const { form } = instruction;
      if (form.unwind !== undefined) {
        at = this.writeUnwindOps(instructions, at, to) - 1;
        continue;
      }
      describer?.before(this.start + at);
      if (form.writtenAs !== undefined) {
        if (form.opensPacket) at = this.writePacket(instructions, at);
        else this.writeInSteps(instruction, form.writtenAs);
      } else if (hasDelaySlots) at = this.writeWithTransfer(instructions, at, to);
      else out.instruction(instruction, names);
      describer?.after(this.start + at);
      const { control } = instructions[at].form;
      if (control === "call") this.passedCall = true;
      if (this.isInEpilogue && control === "return") {
        out.unwind(END_EPILOGUE);
        this.isInEpilogue = false;
      }
    }
  }

  /**
   * Writes an instruction, after the transfer whose delay slot it fills if there is one, and gives the index of the last
   * that it wrote. The slot has the transfer's line, since a debugger looks a call up by the byte before its return.
   */
  private writeWithTransfer(instructions: readonly Instruction[], slot: number, to: number): number {
    const { out, names } = this;
    let transfer = slot + 1;
    while (transfer < to && isUnwindOp(instructions[transfer])) transfer++;
    if (transfer === to || instructions[transfer].form.delaySlot !== "filled") {
      out.instruction(instructions[slot], names);
      return slot;
    }
    out.instruction(instructions[transfer], names);
    this.describer?.before(this.start + transfer);
    out.instruction(instructions[slot], names);
    if (transfer > slot + 1) this.writeUnwindOps(instructions, slot + 1, transfer);
    return transfer;
  }

  /**
   * Writes the packet that is opened at `opener`, and gives the index of its last member. Nothing can lie within a packet,
   * so it has its first member's line, and all that is said of the others follows it.
   */
  private writePacket(instructions: readonly Instruction[], opener: number): number {
    const { out, names, describer } = this;
    const { form, operands, position } = instructions[opener];
    const [open, close] = form.writtenAs as readonly Form[];
    describer?.before(this.start + opener + 1);
    out.instruction({ form: open, operands, position }, names);
    let last = opener;
    for (let left = Number(operands[0]); left > 0; left--) {
      do last++; while (isUnwindOp(instructions[last]));
      out.instruction(instructions[last], names);
    }
    out.instruction({ form: close, operands, position }, names);
    for (let at = opener + 2; at <= last; at++) {
      describer?.after(this.start + at - 1);
      if (isUnwindOp(instructions[at])) at = this.writeUnwindOps(instructions, at, last);
      describer?.before(this.start + at);
    }
    return last;
  }

  /** Writes the unwind operations that follow one another from `from` on, and gives the index after them. */
  private writeUnwindOps(instructions: readonly Instruction[], from: number, to: number): number {
    let end = from;
    while (end < to && isUnwindOp(instructions[end])) end++;
    const ops = listOf<UnwindOp>(end - from);
    for (let i = 0; i < ops.length; i++) {
      ops[i] = unwindOpOf(instructions[from + i]);
      if (ops[i].kind === "beginEpilogue") this.isInEpilogue = true;
    }
    this.out.unwind(ops);
    return end;
  }

  private writeInSteps({ operands, position }: Instruction, steps: readonly WrittenStep[]): void {
    for (const step of steps) {
      if ("kind" in step) this.out.unwind([step]);
      else if ("forDebuggers" in step) this.out.unwindForDebuggers(step.forDebuggers);
      else this.out.instruction({ form: step, operands, position }, this.names);
    }
  }

  private writeThrowingBlock(index: number, call: number): void {
    const { out, names, code: { blocks } } = this;
    const { instructions } = blocks[index];
    const { target } = unwindEdgeOf(blocks[index])!;
    const start = names.label("I", index);
    const end = names.label("J", index);
    const first = instructions[call].form.delaySlot === "filled" ? call - 1 : call;
    this.writeRun(instructions, 0, first);
    this.coverPassedCalls(start);
    const landing = { block: target, label: names.block(target), pad: blocks[target].landingPad! };
    this.ranges.push({ start, end, landing });
    out.label(start);
    this.writeRun(instructions, first, call + 1);
    out.label(end);
    this.passedCall = false;
    this.writeRun(instructions, call + 1, instructions.length);
  }

  /** Calls without a landing pad need a range too, from the end of the last one. */
  private coverPassedCalls(end: string): void {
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
  function makeWord(symbol: LinkSymbol): string {
    pointees.push(symbol);
    return names.dataLabel("W", pointees.length - 1);
  }

  format.openAuxiliary(out, "lsda", owner, options);
  writeLsda(out, names, ranges, (symbol) => format.pointerTo(symbol, makeWord));
  if (pointees.length) format.openAuxiliary(out, "pointers", owner, options);
  pointees.forEach((symbol, i) => writePointer(out, names.dataLabel("W", i), names.symbol(symbol), layout));
}

/** Without `addressBytes`, entries are offsets from the table. */
function writeTables(
  out: Writer,
  { blocks, tables }: Code,
  names: FunctionNames,
  addressBytes: number | undefined,
): void {
  tables.forEach(({ block, edges, isInCode }, index) => {
    if (isInCode) return;
    const label = names.table(index);
    const minus = addressBytes ? undefined : label;
    out.align(addressBytes ?? 4);
    out.label(label);
    edges.forEach((edge, i) => {
      const plus = names.block(blocks[block].edges[edge].target);
      out.address(addressBytes ?? 4, { plus, minus, pastMinus: addressBytes ? undefined : 4 * i, isCode: true });
    });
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

function writePool(
  out: Writer,
  { pool, format, spell }: FunctionNames,
  { function: owner, options }: NativeLowering,
): void {
  if (pool === undefined) return;
  for (const { bits, bytes, symbol, label } of pool.values()) {
    // A loader must be able to write an address that moves.
    if (symbol && (options.relocationModel ?? "pic") === "pic") format.openAuxiliary(out, "pointers", owner, options);
    else out.section(format.poolSection(bytes, owner, options));
    out.align(bytes);
    out.label(label);
    if (symbol) out.address(bytes, { plus: spell(symbol), offset: bits });
    else out.integer(bytes, bits);
  }
}

function hasInstructions({ instructions }: MachineBlock): boolean {
  return instructions.some(({ form }) => !form.template.isEmpty && form.size !== 0);
}

function endsInThrowingCall(block: MachineBlock): boolean {
  return throwingCallOf(block) >= 0;
}

/** Where instructions must be aligned, padding before the prefix sees to it that the entry is. */
function prefixOf(out: Writer, { function: { prefix, position }, layout, target }: NativeLowering): Prefix | undefined {
  if (!prefix) return undefined;
  const { branching, syntax } = target.machine;
  const size = layout.sizeOf(prefix.type);
  const bytes = branching.instructionBytes ? alignUp(size, Math.min(4, 1 << syntax.functionAlign)) : size;
  function write(): void {
    out.zeros(bytes - size);
    writeConstant(out, prefix!, layout, position, target.format.symbolName);
  }
  return { bytes, write };
}

/** An entry that is patched while it runs must not straddle a cache line, however small the function is to be. */
function alignmentOf(lowering: NativeLowering): number {
  const { functionAlign, leastFunctionAlign = functionAlign } = lowering.target.machine.syntax;
  const { align, signature } = lowering.function;
  const isPacked = favorsSize(lowering) && !signature.attributes.has("patchable-function");
  return Math.max(align, 1 << (isPacked ? leastFunctionAlign : functionAlign));
}

/** Gives what the function adds to its unit of debug information. */
export function writeFunction(
  out: Writer,
  code: Code,
  lowering: NativeLowering,
  source: Source,
  sites?: EntrySites,
  routine?: RoutineEnds,
): FunctionShare | undefined {
  const { function: owner, target, options, module } = lowering;
  const { format, machine: { syntax } } = target;
  const funclet = routine?.funclet;
  const names = new FunctionNames(funclet?.id ?? owner.index, format, spellingInCode(module, format, options));
  const hasLsda = routine ? routine.writeHandlerData !== undefined : code.blocks.some(endsInThrowingCall);
  const isMeasured = hasLsda || source.body.debug !== undefined || sites !== undefined;
  const align = alignmentOf(lowering);

  if (options.verboseAssembly) out.comment?.(`-- Begin function ${mangle(owner.name)}`);
  const prefix = prefixOf(out, lowering);
  if (funclet) format.openFunclet!(out, owner, funclet.symbol, options);
  else if (sites?.writePrefix) {
    sites.writePrefix(out, names, align, prefix);
    format.openFunction(out, owner, 1, options);
  } else format.openFunction(out, owner, align, options, prefix);
  if (lowering.target.abi.isVariant?.(owner.signature) && owner.linkage !== "private") {
    out.scope(definedName(owner), "variant");
  }
  if (target.machine.hasTwoEntries?.(code)) out.scope(definedName(owner), "twoEntries");
  if (isMeasured) out.define(names.start);
  out.openFrame(
    hasLsda ? format.exceptionHandling(personalityOf(owner), names.lsda) : undefined,
    isNaked(lowering) ? undefined : funclet?.symbol ?? format.symbolName(owner),
  );
  if (owner.prologue) writeConstant(out, owner.prologue, lowering.layout, owner.position, format.symbolName);
  const describer = source.body.debug && DWARF.get().describerFor(out, code, source, names, lowering);
  const body = new BodyWriter(out, code, lowering, names, describer);
  body.write();
  if (format.emptyBodyBytes > 0 && !code.blocks.some(hasInstructions)) out.zeros(format.emptyBodyBytes);
  if (module.addressedBlocks.size > 0) writeSpareLabels(out, code, lowering);
  if (isMeasured) out.define(names.end);
  out.closeFrame(format.isOpaque?.(owner, hasLsda));
  format.closeFunction(out, owner);

  if (routine?.writeHandlerData) {
    format.openAuxiliary(out, "lsda", owner, options);
    routine.writeHandlerData(names, body.ranges);
  } else if (hasLsda) writeExceptions(out, body.ranges, lowering, names);
  format.closeUnwinding?.(out, owner, hasLsda, options);
  if (code.tables.some(({ isInCode }) => !isInCode)) {
    format.openAuxiliary(out, "jumpTables", owner, options);
    writeTables(out, code, names, syntax.hasAbsoluteTables ? storeBytes(lowering.pointer) : undefined);
  }
  writePool(out, names, lowering);
  sites?.writeRecords(out, names);
  const share = describer?.finish();
  if (options.verboseAssembly) out.comment?.("-- End function");
  return share;
}
