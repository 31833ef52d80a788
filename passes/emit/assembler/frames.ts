/**
 * The `.cfi` directives. Within a function they add to the compiler's own rules. Between `.cfi_startproc` and
 * `.cfi_endproc` they describe a frame of their own, which gets its own CIE and FDE.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import type { Expression } from "../../../core/assembler/expression.ts";
import { absoluteFixup } from "../../../core/object/fixup.ts";
import type { UnwindOp } from "../../../core/object/unwind.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { signedLeb, unsignedLeb } from "../../../core/support/leb128.ts";
import { EH_FRAME } from "../elf_sections.ts";
import { RELATIVE } from "../exceptions.ts";
import { aboutColumn, advance, Cfa, initialRules } from "../object/dwarf_cfi.ts";
import type { Point } from "../object/fragments.ts";
import type { ObjectWriter } from "../object/object_writer.ts";
import { bytesOf } from "../text.ts";
import type { Directives, ModuleAssembler } from "./module_assembler.ts";
import { type Origin, refuseAt } from "./origin.ts";

/** An address, and DWARF's number for how it is stored. */
interface Pointer {
  readonly encoding: number;
  readonly target: Expression;
}

/** A frame that `.cfi_startproc` opened. */
interface OwnFrame {
  readonly origin: Origin;
  readonly start: string;
  /** It starts without the machine's usual rules. */
  readonly isSimple: boolean;
  readonly changes: { readonly point: Point; readonly bytes: readonly number[] }[];
  /** The letters of the augmentation that carry no data. */
  marks: string;
  returnColumn: number;
  personality?: Pointer;
  lsda?: Pointer;
}

const OMITTED = 0xff;
const WORD = 4;
/** By the low bits of a pointer's encoding. */
const POINTER_BYTES: Readonly<Record<number, number | undefined>> = { 0: 8, 2: 2, 3: 4, 4: 8, 10: 2, 11: 4, 12: 8 };
const FROM_FIELD = 0x10;

export class Frames {
  /** How far the CFA lies above its register, which the relative directives need. */
  cfaOffset = 0;
  #remembered: number[] = [];
  #own: OwnFrame | undefined;
  /** The writer of the compiled function that is open. */
  #function: ObjectWriter | undefined;

  constructor(private readonly assembler: ModuleAssembler) {}

  /** Follows the compiler as it opens a function's frame, or closes it with `undefined`. */
  enterFunction(writer: ObjectWriter | undefined): void {
    if (this.#own) refuseAt(this.#own.origin, 'it has no ".cfi_endproc"');
    this.#function = writer;
    this.#reset(false);
  }

  /** Follows one of the compiler's own operations. */
  follow(op: UnwindOp): void {
    if (op.kind === "cfa" || op.kind === "cfaOffset") this.cfaOffset = op.offset;
    else if (op.kind === "beginEpilogue") this.remember();
    else if (op.kind === "endEpilogue") this.restore();
  }

  remember(): void {
    this.#remembered.push(this.cfaOffset);
  }

  restore(): void {
    this.cfaOffset = this.#remembered.pop() ?? mistake('it has no ".cfi_remember_state"');
  }

  #reset(isSimple: boolean): void {
    this.cfaOffset = isSimple ? 0 : this.assembler.target.encoding.cie.pushedBytes;
    this.#remembered = [];
  }

  get own(): OwnFrame {
    return this.#own ?? mistake('it needs a frame that ".cfi_startproc" opened');
  }

  open(isSimple: boolean): void {
    const { origin, target } = this.assembler;
    if (this.#own || this.#function) mistake("a frame is open already");
    const { returnColumn } = target.encoding.cie;
    this.#own = { origin, start: this.assembler.here(), isSimple, changes: [], marks: "", returnColumn };
    this.#reset(isSimple);
  }

  /** Adds a rule that holds from here on. */
  add(bytes: readonly number[]): void {
    const { writer } = this.assembler;
    if (writer === this.#function) return writer.unwind([{ kind: "encoded", bytes }]);
    if (this.#function) mistake("it is outside its function's section");
    this.own.changes.push({ point: this.#here(), bytes });
  }

  #here(): Point {
    const { writer: { buffer }, symbols } = this.assembler;
    return buffer === symbols.pointOf(this.own.start)!.buffer
      ? buffer.here()
      : mistake("its frame is in another section");
  }

  close(): void {
    const { assembler, own } = this;
    const end = this.#here();
    this.#own = undefined;
    assembler.layout.afterward(own.origin, () => {
      assembler.origin = own.origin;
      assembler.sections.visit({ section: EH_FRAME, subsection: 0 }, () => writeEntries(own, end, assembler));
    });
  }
}

function sizeOf(pointer: Pointer | undefined): number {
  return pointer ? POINTER_BYTES[pointer.encoding & 15]! : 0;
}

function writePointer(pointer: Pointer, assembler: ModuleAssembler): void {
  const here: Expression = { kind: "symbol", label: assembler.here(), modifier: "" };
  const { encoding, target } = pointer;
  const value: Expression = encoding & FROM_FIELD
    ? { kind: "operation", operator: "-", left: target, right: here }
    : target;
  assembler.fixup(absoluteFixup(sizeOf(pointer)), assembler.labelFor(value), 0);
  assembler.writer.bytes(Array(sizeOf(pointer)).fill(0));
}

/** An entry starts with its length, and is padded to a whole number of words. */
function writeEntry(parts: readonly (readonly number[] | Pointer | bigint)[], assembler: ModuleAssembler): void {
  const { writer } = assembler;
  const sizes = parts.map((part) => typeof part === "bigint" ? WORD : "target" in part ? sizeOf(part) : part.length);
  const size = sizes.reduce((sum, each) => sum + each);
  for (const part of [BigInt(alignUp(size, WORD)), ...parts]) {
    if (typeof part === "bigint") writer.integer(WORD, part);
    else if ("target" in part) writePointer(part, assembler);
    else writer.bytes(part);
  }
  writer.zeros(alignUp(size, WORD) - size);
}

function writeEntries(frame: OwnFrame, end: Point, assembler: ModuleAssembler): void {
  const { personality, lsda, marks, returnColumn, isSimple, changes } = frame;
  const { writer, target } = assembler;
  const { codeAlign, dataAlign } = target.encoding.cie;
  const augmentation = bytesOf(`z${personality ? "P" : ""}${lsda ? "L" : ""}R${marks}\0`);
  const encodings = [...lsda ? [lsda.encoding] : [], RELATIVE];
  writer.align(WORD);
  const cie = writer.buffer.size;
  writeEntry([
    0n,
    [1, ...augmentation, codeAlign, ...signedLeb(dataAlign), returnColumn],
    [encodings.length + (personality ? 1 + sizeOf(personality) : 0)],
    ...personality ? [[personality.encoding], personality] : [],
    encodings,
    isSimple ? [] : initialRules(target),
  ], assembler);

  const start = assembler.symbols.pointOf(frame.start)!.at;
  const rules = changes.flatMap(({ point, bytes }, i) => {
    const distance = (point.at - (changes[i - 1]?.point.at ?? start)) / codeAlign;
    if (!Number.isInteger(distance)) mistake("a rule lies within an instruction");
    return [...advance(distance, target), ...bytes];
  });
  writeEntry([
    BigInt(writer.buffer.size + WORD - cie),
    { encoding: RELATIVE, target: { kind: "symbol", label: frame.start, modifier: "" } },
    BigInt(end.at - start),
    [sizeOf(lsda)],
    ...lsda ? [lsda] : [],
    rules,
  ], assembler);
}

/** Reads a directive's operands, each with the comma after it. */
class Operands {
  constructor(private readonly cursor: Cursor, private readonly assembler: ModuleAssembler) {}

  number(): number {
    const value = Number(this.assembler.constant(this.cursor));
    this.cursor.accept(",");
    return value;
  }

  column(): number {
    const name = this.cursor.match(/%?([a-z]\w*(?:\(\d\))?)\s*(?:,|$)/iy)?.[1];
    if (name === undefined) return unsigned(this.number());
    return this.assembler.dialect.dwarfRegister(name.toLowerCase()) ?? mistake(`unknown register "${name}"`);
  }

  /** An offset in the units that rules count in. */
  factored(offset: number): number {
    const factored = offset / this.assembler.target.encoding.cie.dataAlign;
    return Number.isInteger(factored) ? factored : mistake("the offset is not a multiple of a register's size");
  }

  pointer(): Pointer | undefined {
    const encoding = this.number();
    if (encoding === OMITTED) return undefined;
    if (!POINTER_BYTES[encoding & 15] || encoding & ~0x9f) mistake("unknown encoding of a pointer");
    return { encoding, target: this.assembler.expression(this.cursor) };
  }
}

function unsigned(value: number): number {
  return value >= 0 ? value : mistake("an operand is negative");
}

function savedAt(column: number, factored: number): number[] {
  if (factored < 0) return [Cfa.offsetSigned, ...unsignedLeb(column), ...signedLeb(factored)];
  return [...aboutColumn(Cfa.offset, Cfa.offsetExtended, column), ...unsignedLeb(factored)];
}

/** Each gives the bytes of its rule. */
const RULES: Readonly<Record<string, (read: Operands, frames: Frames) => readonly number[]>> = {
  def_cfa: (read, frames) => [
    Cfa.define,
    ...unsignedLeb(read.column()),
    ...unsignedLeb(frames.cfaOffset = unsigned(read.number())),
  ],
  def_cfa_offset: (read, frames) => [Cfa.defineOffset, ...unsignedLeb(frames.cfaOffset = unsigned(read.number()))],
  adjust_cfa_offset: (read, frames) => [Cfa.defineOffset, ...unsignedLeb(unsigned(frames.cfaOffset += read.number()))],
  def_cfa_register: (read) => [Cfa.defineRegister, ...unsignedLeb(read.column())],
  offset: (read) => savedAt(read.column(), read.factored(read.number())),
  rel_offset: (read, frames) => savedAt(read.column(), read.factored(read.number() - frames.cfaOffset)),
  val_offset(read): number[] {
    const column = unsignedLeb(read.column());
    const factored = read.factored(read.number());
    return factored < 0
      ? [Cfa.valueOffsetSigned, ...column, ...signedLeb(factored)]
      : [Cfa.valueOffset, ...column, ...unsignedLeb(factored)];
  },
  register: (read) => [Cfa.register, ...unsignedLeb(read.column()), ...unsignedLeb(read.column())],
  restore: (read) => aboutColumn(Cfa.restore, Cfa.restoreExtended, read.column()),
  undefined: (read) => [Cfa.undefined, ...unsignedLeb(read.column())],
  same_value: (read) => [Cfa.sameValue, ...unsignedLeb(read.column())],
  remember_state: (_, frames) => (frames.remember(), [Cfa.rememberState]),
  restore_state: (_, frames) => (frames.restore(), [Cfa.restoreState]),
  negate_ra_state: () => [Cfa.negateReturnState],
  window_save: () => [Cfa.negateReturnState],
};

export const FRAME_DIRECTIVES: Directives = {
  ...Object.fromEntries(
    Object.entries(RULES).map(([name, rule]): [string, Directives[string]] => [
      `.cfi_${name}`,
      (cursor, assembler) => assembler.frames.add(rule(new Operands(cursor, assembler), assembler.frames)),
    ]),
  ),
  ".cfi_escape": (cursor, assembler) =>
    assembler.frames.add(cursor.list(() => Number(assembler.constant(cursor) & 0xffn))),
  ".cfi_startproc": (cursor, { frames }) => frames.open(cursor.accept("simple")),
  ".cfi_endproc": (_, { frames }) => frames.close(),
  ".cfi_signal_frame": (_, { frames }) => void (frames.own.marks += "S"),
  ".cfi_b_key_frame": (_, { frames }) => void (frames.own.marks += "B"),
  ".cfi_return_column": (cursor, assembler) =>
    void (assembler.frames.own.returnColumn = new Operands(cursor, assembler).column()),
  ".cfi_personality": (cursor, assembler) =>
    void (assembler.frames.own.personality = new Operands(cursor, assembler).pointer()),
  ".cfi_lsda": (cursor, assembler) => void (assembler.frames.own.lsda = new Operands(cursor, assembler).pointer()),
  // Debuggers read `.eh_frame` too, so that is the one table that we write.
  ".cfi_sections": (cursor) =>
    void cursor.list(() => cursor.match(/\.(eh|debug)_frame/y) ?? cursor.expected("a table")),
};
