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
import { x86Traits } from "./traits.ts";

/** The scratch memory starts this far down: below the saved registers, which the unwinder reads until the return. */
const DEPTH = 80;
const LOWER = `leaq -${DEPTH}(%rsp), %rsp`;
const RAISE = `leaq ${DEPTH}(%rsp), %rsp`;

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
    const all = { ...traits, usesStack: true, ...x86Traits({ ...traits.targetTraits, usesX87: true }) };
    if (this.#hasRedZone) return form([...first, ...lines].join("\n"), operands, all);
    const lowered = [LOWER, ...lines, RAISE];
    // The unwinder then goes by the frame pointer, and need not hear of the moves.
    return form([...first, ...lowered].join("\n"), operands, { ...all, needsFramePointer: true });
  }

  /** A return that leaves these operands on the register stack, the first on top. `encoded` may give a form its VEX twin. */
  return(
    results: readonly number[],
    operands: readonly OperandSpec[],
    traits: Traits,
    encoded: (legacy: Form) => Form,
  ): Form {
    const pushes = results.toReversed().flatMap((operand) => this.push(operand));
    const formOf = (lines: readonly string[], own?: Traits): Form => encoded(form(lines.join("\n"), operands, own));
    const whole = { ...traits, usesStack: pushes.length > 0 };
    if (this.#hasRedZone || pushes.length === 0) return formOf([...pushes, "ret"], whole);
    // The epilogue has run, so the unwinder goes by the stack pointer, and must hear of its moves.
    const writtenAs: Traits["writtenAs"] = [
      formOf([LOWER]),
      { kind: "cfaOffset", offset: DEPTH + 8 },
      formOf([...pushes, RAISE]),
      { kind: "cfaOffset", offset: 8 },
      formOf(["ret"]),
    ];
    return formOf([LOWER, ...pushes, RAISE, "ret"], { ...whole, writtenAs });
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
