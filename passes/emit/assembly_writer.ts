/**
 * The writer that prints assembly, in the directives that GNU as and clang share.
 *
 * @module
 */

import type { Instruction } from "../../core/machine/code.ts";
import type { Names, Syntax } from "../../core/machine/machine.ts";
import type { Address, Catching, Scope, Section, SymbolType, Writer } from "../../core/writer.ts";
import { RELATIVE_INDIRECT } from "./exceptions.ts";
import { printInstruction } from "./instruction.ts";
import { bytesOf, stringLiteral } from "./text.ts";

const SIZED: Readonly<Record<number, string>> = { 1: ".byte", 2: ".2byte", 4: ".4byte", 8: ".8byte" };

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

  constructor(private readonly syntax: Syntax, private readonly littleEndian: boolean) {}

  finish(): string {
    return this.#chunks + this.#pieces.join("");
  }

  text(lines: string): void {
    if (this.#pieces.push(lines) < PIECES_PER_CHUNK) return;
    this.#chunks = this.finish();
    this.#pieces = [];
  }

  section(section: Section): void {
    if (section === this.#section) return;
    const { name, flags, type, entrySize, group } = this.#section = section;
    const merged = entrySize ? `,${entrySize}` : "";
    const grouped = group ? `,${group.name}${group.isComdat ? ",comdat" : ""}` : "";
    this.text(`\t.section\t${name},"${flags}${group ? "G" : ""}",%${type}${merged}${grouped}\n`);
  }

  align(bytes: number): void {
    if (bytes > 1) this.text(`\t.p2align\t${Math.log2(bytes)}\n`);
  }

  label(name: string): void {
    this.#pieces.push(name, ":\n");
  }

  define(name: string): void {
    this.label(name);
  }

  bytes(values: readonly number[]): void {
    if (values.length > 0) this.text(`\t.byte\t${values.join()}\n`);
  }

  string(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length; at += BYTES_PER_LINE) {
      const line = bytes.length > BYTES_PER_LINE ? bytes.subarray(at, at + BYTES_PER_LINE) : bytes;
      this.text(`\t.ascii\t${stringLiteral(line)}\n`);
    }
  }

  integer(bytes: number, bits: bigint): void {
    for (let done = 0, step = 8; done < bytes; done += step) {
      while (done + step > bytes) step /= 2;
      const shift = this.littleEndian ? done : bytes - done - step;
      this.text(`\t${SIZED[step]}\t${BigInt.asUintN(step * 8, shift ? bits >> BigInt(shift * 8) : bits)}\n`);
    }
  }

  zeros(count: number): void {
    if (count > 0) this.text(`\t.zero\t${count}\n`);
  }

  address(bytes: number, value: Address): void {
    this.text(`\t${SIZED[bytes]}\t${expression(value)}\n`);
  }

  distance(from: string, to: string): void {
    this.text(`\t.uleb128\t${to}-${from}\n`);
  }

  scope(name: string, scope: Scope): void {
    this.text(`\t.${scope}\t${name}\n`);
  }

  type(name: string, type: SymbolType): void {
    this.text(`\t.type\t${name},%${type}\n`);
  }

  size(name: string, bytes?: number): void {
    this.text(`\t.size\t${name},${bytes ?? `.-${name}`}\n`);
  }

  common(name: string, bytes: number, align: number): void {
    this.text(`\t.comm\t${name},${bytes},${align}\n`);
  }

  alias(name: string, value: Address): void {
    this.text(`\t.set\t${name},${expression(value)}\n`);
  }

  standIn(standIn: string, name: string): void {
    this.text(`\t.weakref\t${standIn},${name}\n`);
  }

  keep(name: string): void {
    this.text(`\t.reloc\t.,BFD_RELOC_NONE,${name}\n`);
  }

  instruction({ form, operands }: Instruction, names: Names): void {
    printInstruction(form, operands, this.syntax, names, this.#pieces);
  }

  openFrame(catching?: Catching): void {
    this.text("\t.cfi_startproc\n");
    if (!catching) return;
    this.text(`\t.cfi_personality\t${RELATIVE_INDIRECT},${catching.personality}\n`);
    this.text(`\t.cfi_lsda\t${catching.tableEncoding},${catching.table}\n`);
  }

  closeFrame(): void {
    this.text("\t.cfi_endproc\n");
  }

  sourceFile(number: number, path: string): void {
    this.text(`\t.file\t${number} ${stringLiteral(bytesOf(path))}\n`);
  }

  sourceLine(file: number, line: number, column: number, endsPrologue: boolean): void {
    this.text(`\t.loc\t${file} ${line} ${column}${endsPrologue ? " prologue_end" : ""}\n`);
  }
}
