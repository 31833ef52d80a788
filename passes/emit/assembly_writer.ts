/**
 * The writer that prints assembly, in the directives of the target's assembler.
 *
 * @module
 */

import type { Instruction } from "../../core/machine/code.ts";
import type { Directives } from "../../core/machine/directives.ts";
import type { Names, Syntax } from "../../core/machine/machine.ts";
import type { Address, Catching, Scope, Section, SymbolType, Writer } from "../../core/object/writer.ts";
import { GNU_DIRECTIVES } from "./gnu_directives.ts";
import { printInstruction } from "./instruction.ts";
import { bytesOf } from "./text.ts";

/** A longer string goes on several lines. */
const BYTES_PER_LINE = 256;

/** Pieces are joined now and then. Otherwise each would stay alive to the end, and the collector would copy them all. */
const PIECES_PER_CHUNK = 1024;

function expression({ plus, minus, offset = 0n }: Address): string {
  return plus + (minus ? `-${minus}` : "") + (offset > 0n ? `+${offset}` : offset ? `${offset}` : "");
}

export class AssemblyWriter implements Writer {
  #chunks = "";
  #pieces: string[] = [];
  #section: Section | undefined;
  readonly #spell: Directives;

  constructor(private readonly syntax: Syntax, private readonly littleEndian: boolean) {
    this.#spell = syntax.directives ? { ...GNU_DIRECTIVES, ...syntax.directives } : GNU_DIRECTIVES;
  }

  finish(): string {
    return this.#chunks + this.#pieces.join("");
  }

  text(lines: string): void {
    if (this.#pieces.push(lines) < PIECES_PER_CHUNK) return;
    this.#chunks = this.finish();
    this.#pieces = [];
  }

  section(section: Section): void {
    if (section !== this.#section) this.text(this.#spell.section(this.#section = section));
  }

  align(bytes: number): void {
    if (bytes > 1) this.text(this.#spell.align(bytes));
  }

  label(name: string): void {
    this.#pieces.push(this.#spell.label(name));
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
    this.text(this.#spell.value(bytes, expression(value)));
  }

  distance(from: string, to: string): void {
    this.text(this.#spell.variableLength(`${to}-${from}`));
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

  alias(name: string, value: Address): void {
    this.text(this.#spell.alias(name, expression(value)));
  }

  standIn(standIn: string, name: string): void {
    this.text(this.#spell.standIn(standIn, name));
  }

  keep(name: string): void {
    this.text(this.#spell.keep(name));
  }

  instruction({ form, operands }: Instruction, names: Names): void {
    printInstruction(form, operands, this.syntax, names, this.#pieces);
  }

  openFrame(catching?: Catching): void {
    this.text(this.#spell.openFrame(catching));
  }

  closeFrame(): void {
    this.text(this.#spell.closeFrame());
  }

  sourceFile(number: number, path: string): void {
    this.text(this.#spell.sourceFile(number, bytesOf(path)));
  }

  sourceLine(file: number, line: number, column: number, endsPrologue: boolean): void {
    this.text(this.#spell.sourceLine(file, line, column, endsPrologue));
  }
}
