/**
 * The writer that prints assembly, in the directives of the target's assembler.
 *
 * @module
 */

import type { Instruction } from "../../core/machine/code.ts";
import type { Directives } from "../../core/machine/directives.ts";
import type { Extension } from "../../core/machine/form.ts";
import type { Machine, Names, Syntax } from "../../core/machine/machine.ts";
import type { Register } from "../../core/machine/register.ts";
import type { ObjectFormat } from "../../core/object/format.ts";
import type { Section } from "../../core/object/section.ts";
import type { ExceptionHandling, UnwindOp } from "../../core/object/unwind.ts";
import {
  type Address,
  HERE,
  type Scope,
  type SourceRow,
  type SymbolType,
  type Writer,
} from "../../core/object/writer.ts";
import { identity } from "../../core/support/deps.ts";
import { cfiDirectives } from "./cfi_directives.ts";
import { printInstruction } from "./instruction.ts";
import { bytesOf } from "./text.ts";

/** A longer string goes on several lines. */
const BYTES_PER_LINE = 256;

/** Strings are joined now and then. Otherwise each would stay alive to the end, and the collector would copy them all. */
const MOST_PENDING = 1024;

/** By a machine's directives: the last format's that they were laid over, and the result. */
const merges = new WeakMap<Partial<Directives>, { readonly base: Directives; readonly result: Directives }>();

function merged(base: Directives, own: Partial<Directives>): Directives {
  if (merges.get(own)?.base !== base) merges.set(own, { base, result: { ...base, ...own } });
  return merges.get(own)!.result;
}

export class AssemblyWriter implements Writer {
  #joined = "";
  #pending: string[] = [];
  #section: Section | undefined;
  /** What the open frame was given. */
  #handling: ExceptionHandling | undefined;
  #frameName: string | undefined;
  #hasDebugFrame = false;
  /** An assembler keeps this from one row to the next, and so from another writer's last. */
  #isStatement: boolean | undefined;
  /** Those in force that have asked for extensions. */
  #directives: readonly string[] | undefined;
  readonly #syntax: Syntax;
  readonly #spell: Directives;
  readonly #dwarfNumber: (register: Register) => number;

  constructor(
    { syntax, dwarfNumber = identity }: Machine,
    format: ObjectFormat,
    private readonly littleEndian: boolean,
  ) {
    this.#syntax = syntax;
    this.#spell = syntax.directives ? merged(format.directives, syntax.directives) : format.directives;
    this.#dwarfNumber = dwarfNumber;
  }

  finish(): string {
    return this.#joined + this.#pending.join("");
  }

  text(lines: string): void {
    this.#pending.push(lines);
    if (this.#pending.length < MOST_PENDING) return;
    this.#joined = this.finish();
    this.#pending = [];
  }

  directive(lines: string): void {
    this.text(lines);
  }

  comment(text: string): void {
    this.text(`${this.#syntax.comment} ${text}\n`);
  }

  section(section: Section): void {
    if (section === this.#section) return;
    this.#section = section;
    this.text(this.#spell.section(section));
  }

  currentSection(): Section | undefined {
    return this.#section;
  }

  align(bytes: number): void {
    if (bytes > 1) this.text(this.#spell.align(bytes));
  }

  label(name: string): void {
    this.#pending.push(this.#spell.label(name));
  }

  define(name: string): void {
    this.label(name);
  }

  bytes(values: readonly number[]): void {
    if (values.length > 0) this.text(this.#spell.bytes(values));
  }

  string(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length; at += BYTES_PER_LINE) {
      this.text(this.#spell.string(bytes.length > BYTES_PER_LINE ? bytes.subarray(at, at + BYTES_PER_LINE) : bytes));
    }
  }

  integer(bytes: number, bits: bigint): void {
    for (let done = 0, step = 8; done < bytes; done += step) {
      while (done + step > bytes) step /= 2;
      const shift = this.littleEndian ? done : bytes - done - step;
      this.text(this.#spell.value(step, `${BigInt.asUintN(step * 8, shift ? bits >> BigInt(shift * 8) : bits)}`));
    }
  }

  zeros(count: number): void {
    if (count > 0) this.text(this.#spell.zeros(count));
  }

  address(bytes: number, value: Address): void {
    const { distanceTo } = this.#spell;
    const { origin, minus, pastMinus = minus === HERE ? 0 : undefined } = value;
    if (distanceTo && pastMinus !== undefined) {
      const offset = (value.offset ?? 0n) + BigInt(pastMinus);
      return this.text(distanceTo(bytes, this.#expression({ plus: value.plus, offset })));
    }
    const expression = this.#expression(value);
    if (value.isCode && this.#spell.codeAddress) this.text(this.#spell.codeAddress(bytes, value));
    else if (origin === "thread") this.text(this.#spell.threadOffset!(value.plus, value.offset ?? 0n));
    else this.text(origin ? this.#spell.offsetFrom!(origin, expression) : this.#spell.value(bytes, expression));
  }

  #expression({ plus, minus, offset = 0n, isGotEntry }: Address): string {
    const start = isGotEntry ? this.#spell.gotDistance!(plus) : minus ? `${plus}-${minus}` : plus;
    return start + (offset > 0n ? `+${offset}` : offset ? `${offset}` : "");
  }

  distance(from: string, to: string, less = 0): void {
    this.text(this.#spell.variableLength(less ? `${to}-${from}-${less}` : `${to}-${from}`));
  }

  scope(name: string, scope: Scope): void {
    this.text(this.#spell.scope(name, scope));
  }

  type(name: string, type: SymbolType): void {
    this.text(this.#spell.type(name, type));
  }

  size(name: string, bytes?: number): void {
    this.text(this.#spell.size(name, bytes));
  }

  common(name: string, bytes: number, align: number): void {
    this.text(this.#spell.common(name, bytes, align));
  }

  reserve(section: Section, name: string, bytes: number, align: number): void {
    this.text(this.#spell.reserve!(section, name, bytes, align));
  }

  alias(name: string, value: Address): void {
    this.text(this.#spell.alias(name, this.#expression(value), Boolean(value.offset)));
  }

  standIn(standIn: string, name: string): void {
    this.text(this.#spell.standIn(standIn, name));
  }

  keep(name: string): void {
    this.text(this.#spell.keep(name));
  }

  listSignificant(names: readonly string[]): void {
    this.text("\t.addrsig\n");
    for (const name of names) this.text(`\t.addrsig_sym\t${name}\n`);
  }

  linkerOption(words: readonly string[]): void {
    this.text(this.#spell.linkerOption!(words));
  }

  divideAtSymbols(): void {
    this.text(this.#spell.divideAtSymbols!());
  }

  instruction({ form, operands }: Instruction, names: Names): void {
    if (form.extension !== undefined) this.#enable(form.extension);
    printInstruction(form, operands, this.#syntax, names, this.#pending);
  }

  #enable({ directive, isExclusive }: Extension): void {
    if (this.#directives?.includes(directive)) return;
    this.#directives = [...isExclusive ? [] : this.#directives ?? [], directive];
    this.text(`\t${directive}\n`);
  }

  openFrame(handling?: ExceptionHandling, name?: string): void {
    this.#handling = handling;
    this.#frameName = name;
    this.text(this.#spell.openFrame(handling, name));
  }

  unwind(ops: readonly UnwindOp[]): void {
    this.text(this.#spell.unwind(ops, this.#dwarfNumber));
  }

  unwindForDebuggers(ops: readonly UnwindOp[]): void {
    if (!this.#hasDebugFrame) this.text("\t.cfi_sections .debug_frame\n\t.cfi_startproc\n");
    this.#hasDebugFrame = true;
    this.text(cfiDirectives(ops, this.#dwarfNumber));
  }

  closeFrame(): void {
    if (this.#hasDebugFrame) this.text("\t.cfi_endproc\n");
    this.#hasDebugFrame = false;
    this.text(this.#spell.closeFrame(this.#handling, this.#frameName));
  }

  openHandlerData(): void {
    this.#section = undefined;
    this.text(this.#spell.openHandlerData!());
  }

  closeHandlerData(): void {
    this.text(this.#spell.closeHandlerData!());
  }

  sourceFile(number: number, path: string, directory?: string): void {
    this.text(this.#spell.sourceFile(number, bytesOf(path), directory === undefined ? undefined : bytesOf(directory)));
  }

  sourceLine({ file, line, column, endsPrologue, isStatement, discriminator }: SourceRow): void {
    const change = isStatement === this.#isStatement ? undefined : isStatement;
    this.#isStatement = isStatement;
    this.text(this.#spell.sourceLine(file, line, column, endsPrologue, change, discriminator));
  }
}
