/**
 * The x87 in place of the runtime's helpers for floats. Operands and results cross in a slot, so the register stack is
 * empty between instructions.
 *
 * @module
 */

import { plainAccess } from "../../core/dag/access.ts";
import { i32 } from "../../core/dag/value_type.ts";
import { earlyDef, type Form, form, use } from "../../core/machine/form.ts";
import type { Helper } from "../../core/target/target.ts";
import { perform, resultOf } from "../kit/legal.ts";
import { x86Traits } from "./instructions/traits.ts";
import { GPR } from "./registers.ts";

/** GCC's name for each float, its suffix in the x87's instructions, and its suffix in C's math library. */
export const X87_FLOATS = [["sf", "s", "f"], ["df", "l", ""], ["xf", "t", "l"]] as const;

const OPERAND_BYTES = 16;
const SLOT = plainAccess(8);

/** The operands are stored in a slot, whose address is in {1}. The result is read from its start, or else from {0}. */
function helperOf(declared: Form, resultIn: "slot" | "register"): Helper {
  return (b, operands, [type], { pointer }) => {
    const slot = b.newSlot(pointer, { kind: "local", size: OPERAND_BYTES * operands.length, align: 8, offset: 0 });
    operands.forEach((operand, i) => b.store(operand, b.offset(slot, OPERAND_BYTES * i), SLOT));
    const integer = resultOf(b, perform(b, declared, slot), i32);
    return [resultIn === "slot" ? b.load(type, slot, SLOT) : integer];
  };
}

function formOf(lines: readonly string[], result = earlyDef(GPR)): Form {
  return form(lines.join("\n"), [result, use(GPR)], { writesFlags: true, ...x86Traits({ usesX87: true }) });
}

/** A helper whose lines find the address of its operands in {1}, and leave the result there. */
export function onX87(...lines: string[]): Helper {
  return helperOf(formOf(lines), "slot");
}

/**
 * A `double` that is rounded to 64 bits first may be off by one in its last place, so these lines round to 53. The
 * control word waits in the slot, after the first operand.
 */
function withDoublePrecision(lines: readonly string[]): string[] {
  const setting = ["fnstcw 8({1})", "fnstcw 10({1})", "andw $-257, 10({1})", "orw $512, 10({1})", "fldcw 10({1})"];
  return [...setting, ...lines, "fldcw 8({1})"];
}

/**
 * Precision does not limit the exponent. So a product or a quotient is scaled down while it is rounded, by the difference
 * of the two formats' biases, and is then subnormal just where a `double` would be.
 */
function scaledDoubles(stem: string): string[] {
  const scale = (
    power: number,
  ): string[] => [`movl $${power}, 12({1})`, "fildl 12({1})", "fxch %st(1)", "fscale", "fstp %st(1)"];
  const bias = 16383 - 1023;
  return [...scale(-bias), `f${stem} %st(1), %st`, ...scale(bias)];
}

const COMPARE = ["xorl {0:k}, {0:k}", "fucomip %st(1), %st", "fstp %st(0)"];

/** `compare` clears the `result`, sets the flags as `ucomisd` does, and pops both operands. */
export function x87Helpers(compare: readonly string[] = COMPARE, result = earlyDef(GPR)): Record<string, Helper> {
  const helpers: Record<string, Helper> = {};
  const comparing = (...lines: string[]): Helper => helperOf(formOf(lines, result), "register");
  X87_FLOATS.forEach(([mode, suffix, mathSuffix], rank) => {
    const first = `fld${suffix} ({1})`;
    const second = `fld${suffix} ${OPERAND_BYTES}({1})`;
    const store = `fstp${suffix} ({1})`;
    const rounding = (...lines: string[]): Helper => onX87(...mode === "df" ? withDoublePrecision(lines) : lines);
    for (const stem of ["add", "sub", "mul", "div"]) {
      // A subnormal sum is exact.
      const isScaled = mode === "df" && (stem === "mul" || stem === "div");
      const operation = isScaled ? scaledDoubles(stem) : [`f${stem} %st(1), %st`];
      helpers[`__${stem}${mode}3`] = rounding(second, first, ...operation, store, "fstp %st(0)");
    }
    helpers[`sqrt${mathSuffix}`] = rounding(first, "fsqrt", store);
    for (const [narrow, narrowSuffix] of X87_FLOATS.slice(0, rank)) {
      helpers[`__extend${narrow}${mode}2`] = onX87(`fld${narrowSuffix} ({1})`, store);
      helpers[`__trunc${mode}${narrow}2`] = onX87(first, `fstp${narrowSuffix} ({1})`);
    }

    // 1 for above, 0 for equal, and -1 for below or unordered.
    const order = [...compare, "seta {0:b}", "sbbl $0, {0:k}"];
    for (const stem of ["eq", "ne", "gt", "ge"]) helpers[`__${stem}${mode}2`] = comparing(second, first, ...order);
    for (const stem of ["lt", "le"]) helpers[`__${stem}${mode}2`] = comparing(first, second, ...order, "negl {0:k}");
    helpers[`__unord${mode}2`] = comparing(second, first, ...compare, "setp {0:b}");
  });
  return helpers;
}
