/**
 * The writer that prints instructions in a machine's other syntax. The assembler is switched to that only within each
 * function's code, so that all else reads as ever: data, inline assembly, and any instruction that cannot be respelled.
 *
 * @module
 */

import type { Instruction } from "../../core/machine/code.ts";
import type { Machine, Names, OtherSyntax } from "../../core/machine/machine.ts";
import type { ObjectFormat } from "../../core/object/format.ts";
import { AssemblyWriter } from "./assembly_writer.ts";
import { printInstruction } from "./instruction.ts";

export class RespellingWriter extends AssemblyWriter {
  readonly #other: OtherSyntax;
  #isSwitched = false;

  /** Requires: the machine's syntax has `intel`. */
  constructor(private readonly machine: Machine, format: ObjectFormat, littleEndian: boolean) {
    const other = machine.syntax.intel!;
    super({ ...machine, syntax: { ...machine.syntax, directives: other.directives } }, format, littleEndian);
    this.#other = other;
  }

  #switchTo(isOther: boolean): void {
    if (isOther !== this.#isSwitched) this.text(`\t${isOther ? this.#other.enter : this.#other.leave}\n`);
    this.#isSwitched = isOther;
  }

  override instruction({ form, operands }: Instruction, names: Names): void {
    const pieces: string[] = [];
    printInstruction(form, operands, this.machine.syntax, names, pieces);
    const text = pieces.join("");
    if (text === "") return;
    const respelled = form.isInlineAssembly ? undefined : this.#other.respell(text);
    this.#switchTo(respelled !== undefined);
    this.text(respelled ?? text);
  }

  override closeFrame(): void {
    this.#switchTo(false);
    super.closeFrame();
  }
}
