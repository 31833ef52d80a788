/**
 * How operands and directives are written.
 *
 * @module
 */

import type { Displacement, Operand } from "../../core/machine/code.ts";
import type { Syntax } from "../../core/machine/machine.ts";
import { NO_REGISTER, type Register } from "../../core/machine/register.ts";
import { hasAttribute, SectionAttribute } from "../../core/object/section.ts";
import { GNU_DIRECTIVES } from "../../passes/emit/gnu_directives.ts";
import { Code, floatImmediate, opposite } from "../kit/arm_family.ts";
import { plainSyntax } from "../kit/syntax.ts";
import { functionDirectives, stateDirective } from "./directives.ts";
import { EHABI_DIRECTIVES } from "./ehabi.ts";
import { registerName } from "./registers.ts";
import type { Subtarget } from "./subtarget.ts";

const CORE = Array.from({ length: 16 }, (_, register) => register);

function immediate(value: bigint, modifier: string): string {
  if (modifier === "list") {
    return `{${CORE.filter((each) => Number(value) >> each & 1).map((each) => registerName(each)).join(", ")}}`;
  }
  if (modifier === "hex") return `0x${value.toString(16)}`;
  if (modifier === "floats") return value === 1n ? "{d8}" : `{d8-d${7n + value}}`;
  return modifier ? floatImmediate(value, modifier === "f32" ? 32 : 64)!.toFixed(7) : String(value);
}

/** Under `next` it lies eight bytes further on. Any other modifier is NEON's: `bare`, or the bits of an alignment. */
function address(operands: readonly Operand[], at: number, modifier: string): string {
  const base = registerName(operands[at] as Register);
  const index = operands[at + 1] as Register;
  const { offset, scale, mode } = operands[at + 2] as Displacement;
  if (modifier === "next") return `[${base}, #${offset + 8}]`;
  if (modifier !== "") return `[${base}${modifier === "bare" ? "" : `:${modifier}`}]${mode === "post" ? "!" : ""}`;
  if (index !== NO_REGISTER) return `[${base}, ${registerName(index)}${scale > 1 ? `, lsl #${Math.log2(scale)}` : ""}]`;
  return mode === "post" ? `[${base}], #${offset}` : offset === 0 ? `[${base}]` : `[${base}, #${offset}]`;
}

/** A module may have functions in both states, so each says its own as it enters its section. */
export function syntaxFor(subtarget: Subtarget): Syntax {
  const [state, opening] = [stateDirective(subtarget), functionDirectives(subtarget)];
  return plainSyntax({
    comment: "@",
    functionAlign: subtarget.isThumb ? 1 : 2,
    register: registerName,
    immediate,
    condition: (code, modifier) => Code[modifier === "not" ? opposite(code) : code],
    address,
    directives: {
      ...EHABI_DIRECTIVES,
      section: (section) =>
        GNU_DIRECTIVES.section(section) + (hasAttribute(section, SectionAttribute.executable) ? state : ""),
      openFrame: (handling) => opening + EHABI_DIRECTIVES.openFrame(handling),
    },
  });
}
