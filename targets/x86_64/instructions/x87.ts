/**
 * The x87 unit as a calculator. An 80-bit float lives in an SSE register, and each operation carries
 * its operands over and its result back, so the register stack is empty between instructions and
 * the allocator never hears of it.
 *
 * The values travel through scratch memory. That is the red zone, which frames then leave free. A function without
 * one lowers the stack pointer over the same bytes for the length of each operation.
 *
 * @module
 */

import { def, type Form, form, type OperandSpec, type Traits, use } from "../../../core/machine/form.ts";
import type { Has } from "../features.ts";
import { XMM } from "../registers.ts";

/** The scratch memory starts this far down: below the saved registers, which the unwinder reads until the return. */
const DEPTH = 80;

export class X87 {
  readonly #hasRedZone: boolean;
  /** Sixteen bytes for a value. */
  readonly scratch: string;

  constructor(has: Has) {
    this.#hasRedZone = !has("noredzone");
    this.scratch = this.scratchAt(0);
  }

  /** There are 24 bytes in all. */
  scratchAt(offset: number): string {
    return `${this.#hasRedZone ? offset - DEPTH : offset}(%rsp)`;
  }

  /** The lines that push an operand onto the register stack. */
  push(operand: number): string[] {
    return [`movups {${operand}}, ${this.scratch}`, `fldt ${this.scratch}`];
  }

  pop(operand: number): string[] {
    return [`fstpt ${this.scratch}`, `movups ${this.scratch}, {${operand}}`];
  }

  /** An instruction whose `lines` use the scratch memory. Those in `first` go before, and do not. */
  form(
    lines: readonly string[],
    operands: readonly OperandSpec[],
    traits: Traits = {},
    first: readonly string[] = [],
  ): Form {
    if (lines.length === 0) return form(first.join("\n"), operands, traits);
    if (this.#hasRedZone) return form([...first, ...lines].join("\n"), operands, { ...traits, usesStack: true });
    const lowered = [`leaq -${DEPTH}(%rsp), %rsp`, ...lines, `leaq ${DEPTH}(%rsp), %rsp`];
    // The unwinder then goes by the frame pointer, and need not hear of the moves.
    return form([...first, ...lowered].join("\n"), operands, { ...traits, usesStack: true, needsFramePointer: true });
  }

  /** A return that leaves these operands on the register stack, the first on top. */
  return(results: readonly number[], operands: readonly OperandSpec[], traits: Traits): Form {
    const pushes = results.toReversed().flatMap((operand) => this.push(operand));
    const lines = this.#hasRedZone || pushes.length === 0 ? pushes : [
      `leaq -${DEPTH}(%rsp), %rsp`,
      `.cfi_def_cfa_offset ${DEPTH + 8}`,
      ...pushes,
      `leaq ${DEPTH}(%rsp), %rsp`,
      ".cfi_def_cfa_offset 8",
    ];
    return form([...lines, "ret"].join("\n"), operands, { ...traits, usesStack: pushes.length > 0 });
  }

  /** Sets the flags as `ucomisd` does. */
  compare(): Form {
    const lines = [...this.push(1), ...this.push(0), "fucomip %st(1), %st", "fstp %st(0)"];
    return this.form(lines, [use(XMM), use(XMM)], { writesFlags: true });
  }

  /** `instruction` finds the first operand on top of the stack, and the second below it. */
  binary(instruction: string): Form {
    const lines = [...this.push(2), ...this.push(1), `${instruction} %st(1), %st`, ...this.pop(0), "fstp %st(0)"];
    return this.form(lines, [def(XMM), use(XMM), use(XMM)]);
  }
}
