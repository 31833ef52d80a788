/**
 * The directives with which assembly describes its own functions to ARM's unwinder, from `.fnstart` to `.fnend`.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import type { Assembler } from "../../../core/assembler/dialect.ts";
import { numberOf } from "../../../core/assembler/expression.ts";
import type { Section } from "../../../core/object/section.ts";
import type { Step } from "../ehabi.ts";
import type { Argument } from "../encoding/argument.ts";
import { writeEntry } from "../encoding/unwind.ts";
import { DOUBLE, STACK_POINTER, UPPER_DOUBLE } from "../registers.ts";
import { Operands } from "./operands.ts";

interface OpenFrame {
  readonly label: string;
  readonly section: Section;
  readonly steps: Step[];
  isOpaque?: boolean;
  personality?: string;
  /** `.handlerdata` has written its entry. */
  isWritten?: boolean;
}

const DIRECTIVE = /^\.(fnend|cantunwind|personality|handlerdata|v?save|pad|setfp)$/;

function inWords(bytes: number): number {
  return bytes % 4 === 0 && Math.abs(bytes) < 2 ** 20
    ? bytes
    : mistake("an offset must be a multiple of 4, below 2^20");
}

function pushOf({ shape, register, value, amount }: Argument): Step {
  if (shape === "L") return { kind: "push", registers: [...Array(16).keys()].filter((each) => value >> each & 1) };
  if (amount !== 1 || value > 16) mistake("it needs up to 16 registers that follow one another");
  return {
    kind: "push",
    registers: [...DOUBLE.registers, ...UPPER_DOUBLE.registers].slice(register, register + value),
  };
}

export class Frames {
  #open: OpenFrame | undefined;

  constructor(private readonly out: Assembler) {}

  /** Gives false for a directive that is not one of these. */
  directive(name: string, cursor: Cursor): boolean {
    if (name === ".fnstart") this.#start();
    else if (!DIRECTIVE.test(name)) return false;
    else this.#describe(this.#open ?? mistake('it needs a function that ".fnstart" opened'), name, cursor);
    return true;
  }

  #start(): void {
    const { out } = this;
    if (this.#open || out.isInFunction) mistake("a function is open already");
    const frame = this.#open = { label: out.here(), section: out.writer.currentSection()!, steps: [] };
    out.patch(numberOf(0), () => this.#open !== frame || mistake('it has no ".fnend"'));
  }

  #describe(frame: OpenFrame, name: string, cursor: Cursor): void {
    if (name === ".fnend") return this.#end(frame);
    if (frame.isWritten) mistake('it must come before ".handlerdata"');
    if (name === ".cantunwind") frame.isOpaque = true;
    else if (name === ".personality") frame.personality = this.out.labelFor(this.out.expression(cursor));
    else if (name !== ".handlerdata") frame.steps.push(this.#step(name, cursor));
    if (frame.isOpaque && (frame.personality || name === ".handlerdata")) mistake("the function cannot be unwound");
    if (name === ".handlerdata") this.#write(frame, true);
  }

  #step(name: string, cursor: Cursor): Step {
    const operands = new Operands(this.out, "", cursor.rest());
    const wanted = { ".save": /^L$/, ".vsave": /^D$/, ".pad": /^i$/, ".setfp": /^rri?$/ }[name]!;
    if (operands.late || !wanted.test(operands.shapes)) mistake(`"${name}" does not take these operands`);
    const [first, source, offset] = operands.read();
    if (name === ".pad") return { kind: "pad", bytes: inWords(first.value) };
    if (name !== ".setfp") return pushOf(first);
    if (source.register !== STACK_POINTER) mistake("the frame pointer must be set from sp");
    return { kind: "frame", register: first.register, offset: inWords(offset?.value ?? 0) };
  }

  #write(frame: OpenFrame, hasData: boolean): void {
    const { label, section, steps, isOpaque, personality } = frame;
    writeEntry(this.out.writer, { label, section, steps: isOpaque ? undefined : steps, personality, hasData });
    frame.isWritten = true;
  }

  #end(frame: OpenFrame): void {
    const { writer } = this.out;
    const current = writer.currentSection()!;
    const hasLeftCode = frame.isWritten && current.name.includes(".ARM.extab");
    if (!frame.isWritten) this.#write(frame, false);
    writer.section(hasLeftCode ? frame.section : current);
    this.#open = undefined;
  }
}
