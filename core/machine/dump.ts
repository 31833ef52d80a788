/**
 * Machine code as text, for people. It shows virtual registers and slots, which assembly cannot.
 *
 * @module
 */

import { type Code, type Displacement, type Instruction, NO_SLOT } from "./code.ts";
import type { RegisterFile } from "./machine.ts";
import { FIRST_VIRTUAL, isVirtual, NO_REGISTER, type Register } from "./register.ts";

/** The first word of each of a form's lines. */
export function mnemonics(syntax: string): string {
  return syntax.split("\n").map((line) => line.trim().split(/\s/)[0].replace(/\{.*?\}/g, "")).join("; ") || "(nothing)";
}

function describeDisplacement({ offset, scale, symbol, constant, slot, mode }: Displacement): string {
  const parts = [
    slot !== NO_SLOT && `slot${slot}`,
    symbol && JSON.stringify(symbol.name),
    constant && `0x${constant.bits.toString(16)}`,
    offset !== 0 && `+${offset}`,
    scale !== 1 && `*${scale}`,
    mode,
  ];
  return `[${parts.filter(Boolean).join(" ")}]`;
}

/** Without `registers`, all must be virtual. */
export function dumpCode(code: Code, registers?: RegisterFile): string {
  const name = (register: Register): string =>
    register === NO_REGISTER ? "_" : isVirtual(register) ? `v${register - FIRST_VIRTUAL}` : registers!.nameOf(register);
  const line = ({ form, operands }: Instruction): string => {
    const words = form.operands.map((spec, i) => {
      const operand = operands[i];
      if (typeof operand === "object") return describeDisplacement(operand);
      if (!("class" in spec)) return spec.kind === "block" ? `b${operand}` : `${operand}`;
      const pin = spec.fixed !== NO_REGISTER && spec.fixed !== operand ? `@${name(spec.fixed)}` : "";
      return name(operand as Register) + pin;
    });
    const defs = form.operands.filter(({ kind }) => kind === "def" || kind === "earlyDef").length;
    return `  ${defs ? `${words.slice(0, defs).join(", ")} = ` : ""}${mnemonics(form.syntax)} ${
      words.slice(defs).join(", ")
    }`;
  };
  const defined = new Set(code.blocks.flatMap((block) => block.instructions));
  const recipes = code.virtuals.flatMap(({ recipe }) =>
    recipe && !defined.has(recipe) ? [`recipe${line(recipe)}`] : []
  );
  const blocks = code.blocks.flatMap((block, index) => [
    `b${index}(${block.parameters.map(name).join(", ")}): frequency ${block.frequency.toPrecision(3)}`,
    ...block.instructions.map(line),
    ...block.edges.map((edge) => `    -> b${edge.target}(${edge.arguments.map(name).join(", ")})`),
  ]);
  return [...recipes, ...blocks].join("\n") + "\n";
}
