/**
 * How operands and directives are written.
 *
 * The processor counts code in words, so a pointer to code holds half its address. `gs` and `pm` ask the linker for
 * that, by way of a stub if the code lies beyond 128 KiB.
 *
 * @module
 */

import {
  type Address,
  type Displacement,
  GNU_DIRECTIVES,
  namesCode,
  NO_POSITION,
  plainSyntax,
  refuse,
  symbolText,
  type Syntax,
} from "../kit/mod.ts";
import { Branch } from "./instructions.ts";
import { nameOf, numberOf } from "./registers.ts";

/** The modifiers that name the bytes of a run. */
export const BYTE_LETTERS = "ABCDEFGH";

/** Whether an operand is a part of a pointer to code. */
export function isCodePart({ symbol, mode }: Displacement): boolean {
  return mode !== "" && symbol !== undefined && namesCode(symbol);
}

/** The distance in bytes that a pointer to code adds to its label. */
export function codeAddend(bytes: number, { offset = 0n, minus }: Address): number {
  if (bytes !== 2 || minus) {
    refuse("Cannot write this initializer: only a whole pointer can hold an address of code", NO_POSITION);
  }
  return 2 * Number(offset);
}

/** `mode` is `lo8` or `hi8`, with a minus sign for a part of the opposite. */
function part(text: string, mode: string): string {
  return mode === "" ? text : mode[0] === "-" ? `${mode.slice(1)}(-(${text}))` : `${mode}(${text})`;
}

const QUOTED_OR_DOLLARED = /"(?:[^"\\]|\\.)*"|[\w.]*\$[\w.$]*/g;

function privateSpelling(name: string): string {
  return `.LD${name.replaceAll("_", "_u").replaceAll("$", "_s")}`;
}

/** Undoes `privateSpelling`. Inline assembly's operands reach the built-in assembler as text. */
export function spellingBefore(name: string): string {
  return name.slice(".LD".length).replace(/_[us]/g, (escape) => escape === "_u" ? "_" : "$");
}

/**
 * GNU as ends a statement at a `$`. A private name that has one is spelled another way, and any other is quoted.
 * In an operand, clang takes quotes only within brackets.
 */
function guarded(text: string, isOperand = false): string {
  if (!text.includes("$")) return text;
  return text.replace(QUOTED_OR_DOLLARED, (name) => {
    if (name[0] === '"') return name;
    return name.startsWith(".L") ? privateSpelling(name) : isOperand ? `("${name}")` : `"${name}"`;
  });
}

function guarding<Given extends unknown[]>(spell: (...given: Given) => string): (...given: Given) => string {
  return (...given) => guarded(spell(...given));
}

function codeAddress(bytes: number, address: Address): string {
  const addend = codeAddend(bytes, address);
  const name = guarded(address.plus);
  // clang would take the quotes for a part of the name.
  const plain = name[0] === '"' ? privateSpelling(address.plus) : name;
  return (plain === name ? "" : `\t.set\t${plain}, ${name}\n`) +
    `\t.short\tpm(${plain}${addend > 0 ? `+${addend}` : addend || ""})\n`;
}

export const SYNTAX: Syntax = plainSyntax({
  comment: ";",
  functionAlign: 1,
  hasAbsoluteTables: true,
  directives: {
    openFrame: () => "",
    closeFrame: () => "",
    codeAddress,
    // GNU as 2.26 knows no file 0. Units have line tables of their own, so nothing refers to it.
    sourceFile: (number, path) => number === 0 ? "" : GNU_DIRECTIVES.sourceFile(number, path),
    section: guarding(GNU_DIRECTIVES.section),
    label: guarding(GNU_DIRECTIVES.label),
    value: guarding(GNU_DIRECTIVES.value),
    scope: guarding(GNU_DIRECTIVES.scope),
    type: guarding(GNU_DIRECTIVES.type),
    size: guarding(GNU_DIRECTIVES.size),
    common: guarding(GNU_DIRECTIVES.common),
    alias: guarding(GNU_DIRECTIVES.alias),
    standIn: guarding(GNU_DIRECTIVES.standIn),
    keep: guarding(GNU_DIRECTIVES.keep),
  },
  register(register, modifier): string {
    if (modifier === "pointer") return "XYZ"[numberOf(register) / 2 - 13];
    return modifier === "" ? nameOf(register) : `r${numberOf(register) + BYTE_LETTERS.indexOf(modifier)}`;
  },
  // A skip's name ends as that of the branch on T does.
  condition(code, modifier): string {
    const name = Branch[modifier === "not" || modifier === "skipUnless" ? code ^ 1 : code];
    return modifier.startsWith("skip") ? name[1] : name;
  },
  symbol(target, _, names): string {
    if (!target.symbol) return `${target.offset}`;
    const isCode = isCodePart(target);
    const text = guarded(symbolText(isCode ? { ...target, offset: 2 * target.offset } : target, names), true);
    return part(isCode ? `gs(${text})` : text, target.mode);
  },
  table: part,
  // Only dumps show a pseudo-instruction's address.
  address: (operands, index) => `${operands[index]}+${(operands[index + 2] as Displacement).offset}`,
});
