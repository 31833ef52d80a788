/**
 * Machine code as text, for people. It shows virtual registers and slots, which assembly cannot.
 *
 * @module
 */

import { type Code, type Displacement, type Instruction, NO_SLOT } from "./code.ts";
import type { Form } from "./form.ts";
import type { Machine } from "./machine.ts";
import { FIRST_VIRTUAL, isVirtual, NO_REGISTER, type Register } from "./register.ts";

/** The mnemonic of each of a form's lines, and its labels. One that is written as an assignment has only its text. */
export function mnemonics({ template }: Form): string {
  if (template.summary.includes("= ") && !/^\w+ .*,/.test(template.summary)) return template.summary;
  const words = template.lines.map(({ kind, mnemonic }) => kind === "label" ? `${mnemonic}:` : mnemonic);
  return words.join("; ") || "(nothing)";
}

function nameOf(register: Register, machine: Machine | undefined): string {
  if (register === NO_REGISTER) return "_";
  return isVirtual(register) ? `v${register - FIRST_VIRTUAL}` : machine!.registers.nameOf(register);
}

function describeAddress(
  [base, index]: readonly string[],
  { offset, scale, symbol, constant, slot, mode }: Displacement,
): string {
  const terms = [
    slot !== NO_SLOT && `slot${slot}`,
    symbol && JSON.stringify(symbol.name),
    constant && `0x${constant.bits.toString(16)}`,
    base !== "_" && base,
    index !== "_" && (scale === 1 ? index : `${index}*${scale}`),
    offset,
  ];
  return `[${terms.filter(Boolean).join(" + ")}${mode && ` ${mode}`}]`;
}

/** Without a `machine`, all registers must be virtual. A conditional branch's target is its block's first edge. */
export function instructionLine({ form, operands }: Instruction, machine?: Machine): string {
  const words: string[] = [];
  form.operands.forEach((spec, i) => {
    const operand = operands[i];
    if (typeof operand === "object") {
      words.push(describeAddress(spec.kind === "displacement" ? words.splice(-2) : ["_", "_"], operand));
    } else if ("class" in spec) {
      const pin = spec.fixed !== NO_REGISTER && spec.fixed !== operand ? `@${nameOf(spec.fixed, machine)}` : "";
      words.push(nameOf(operand as Register, machine) + pin);
    } else if (spec.kind === "condition" && machine) words.push(machine.syntax.condition(operand as number, ""));
    else if (spec.kind !== "block") words.push(String(operand));
    else if (form.control !== "branch") words.push(`b${operand}`);
  });
  const results = words.splice(0, form.defCount).join(", ");
  return `${results && `${results} = `}${mnemonics(form)} ${words.join(", ")}`;
}

/** A block's name and parameters, or an edge's target and arguments. */
export function blockWith(index: number, values: readonly Register[], machine?: Machine): string {
  return `b${index}(${values.map((register) => nameOf(register, machine)).join(", ")})`;
}

export function dumpCode(code: Code, machine?: Machine): string {
  const line = (instruction: Instruction): string => `  ${instructionLine(instruction, machine)}`;
  const defined = new Set(code.blocks.flatMap((block) => block.instructions));
  const remats = code.virtuals.flatMap(({ remat }) => remat && !defined.has(remat) ? [`remat${line(remat)}`] : []);
  const blocks = code.blocks.flatMap((block, index) => [
    `${blockWith(index, block.parameters, machine)}: frequency ${block.frequency.toPrecision(3)}`,
    ...block.instructions.map(line),
    ...block.edges.map((edge) => `    -> ${blockWith(edge.target, edge.arguments, machine)}`),
  ]);
  return [...remats, ...blocks].join("\n") + "\n";
}
