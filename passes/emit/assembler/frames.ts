/**
 * The `.cfi` directives. Within a function they add to the compiler's own rules. Between `.cfi_startproc` and
 * `.cfi_endproc` they describe a frame of their own, which gets its own CIE and FDE.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import type { UnwindOp } from "../../../core/object/unwind.ts";
import { signedLeb, unsignedLeb } from "../../../core/support/leb128.ts";
import { aboutColumn, Cfa, initialCfaOffset } from "../object/dwarf_cfi.ts";
import type { Point } from "../object/fragments.ts";
import type { ObjectWriter } from "../object/object_writer.ts";
import { type OwnFrame, type Pointer, POINTER_BYTES, writeEntries } from "./frame_entries.ts";
import type { Directives, ModuleAssembler } from "./module_assembler.ts";
import { refuseAt } from "./origin.ts";

const UDATA4 = 3;
const OMITTED = 0xff;

export class Frames {
  /** How far the CFA lies above its register, which the relative directives need. */
  cfaOffset = 0;
  /** The compiler has described the open function to Windows. */
  hasPrologueSteps = false;
  #remembered: number[] = [];
  #own: OwnFrame | undefined;
  /** The writer of the compiled function that is open. */
  #function: ObjectWriter | undefined;

  constructor(private readonly assembler: ModuleAssembler) {}

  /** Follows the compiler as it opens a function's frame, or closes it with `undefined`. */
  enterFunction(writer: ObjectWriter | undefined): void {
    if (this.#own) refuseAt(this.#own.origin, 'it has no ".cfi_endproc"');
    this.#function = writer;
    this.hasPrologueSteps = false;
    this.#reset(false);
  }

  /** Whether a compiled function is open. */
  get hasFunction(): boolean {
    return this.#function !== undefined;
  }

  /** Whether the writer is that of the open function's own code. */
  isInFunction(writer: ObjectWriter): boolean {
    return writer === this.#function;
  }

  /** Follows one of the compiler's own operations. */
  follow(op: UnwindOp): void {
    if (op.kind === "cfa" || op.kind === "cfaOffset") this.cfaOffset = op.offset;
    else if (op.kind === "prologueStep") this.hasPrologueSteps = true;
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
    this.cfaOffset = isSimple ? 0 : initialCfaOffset(this.assembler.target);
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
      assembler.sections.visit(
        { section: assembler.syntax.frames, subsection: 0 },
        () => writeEntries(own, end, assembler),
      );
    });
  }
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
    // The encoding that stands for a whole pointer is one of 8 bytes to those who write it.
    const isShort = (encoding & 15) === 0 && this.assembler.target.layout.pointer().bits <= 32;
    return { encoding: isShort ? encoding | UDATA4 : encoding, target: this.assembler.expression(this.cursor) };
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
  window_save: () => [Cfa.windowSave],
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
