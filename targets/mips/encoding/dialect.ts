/**
 * The IR's own assembly, in objects. As in other assemblers, it starts out in `reorder` mode, in which each delay slot is
 * given a `nop`. The macros are those that need neither `$at` nor the GOT.
 *
 * @module
 */

import {
  type Assembler,
  type Cursor,
  type Dialect,
  type Line,
  type LineEncoder,
  mistake,
  parseOperands,
  plainDialect,
  type Tokens,
  wordOf,
} from "../../kit/mod.ts";
import { dwarfNumber, registerNamed } from "../registers.ts";
import { encoderFor } from "./encoding.ts";
import { OPERATORS } from "./fixups.ts";

const HAS_SLOT = /^(j|b(?!reak))/;
/** These only permit what we always accept, or forbid what we never do. */
const HARMLESS_MODES =
  /^((no)?(at|macro|volatile|move|bopt)|no(mips16|micromips)|hardfloat|(arch=)?mips([0-2]|32(r[235])?))$/;
/** They describe a function to debuggers that came before DWARF. */
const IGNORED_DIRECTIVES = [".ent", ".end", ".frame", ".mask", ".fmask"];

/** The instruction that takes a number in place of the last register. */
// deno-fmt-ignore
const WITH_IMMEDIATE: ReadonlyMap<string, string> = new Map(Object.entries({
  add: "addi", addu: "addiu", and: "andi", or: "ori", xor: "xori", slt: "slti", sltu: "sltiu",
}));
/** The instruction that takes a register in place of the count. */
const WITH_REGISTER = ["sll", "srl", "sra", "rotr"];

function spelled(mnemonic: string, ...operands: readonly (Tokens | string)[]): LineEncoder | undefined {
  return encoderFor({
    mnemonic,
    operands: operands.map((operand) => typeof operand === "string" ? parseOperands([operand])[0] : operand),
  });
}

function inTurn(first: LineEncoder | undefined, second: LineEncoder | undefined): LineEncoder | undefined {
  return first && second && ((all, out) => [first, second].forEach((encode) => encode(all, out)));
}

function numberOf(tokens: Tokens | undefined): number | undefined {
  return tokens?.length === 1 && tokens[0].kind === "number" ? Number(wordOf(tokens[0])) : undefined;
}

function loadImmediate(target: Tokens, written: number): LineEncoder | undefined {
  if (written < -(2 ** 31) || written >= 2 ** 32) return undefined;
  const value = written | 0;
  if (value === value << 16 >> 16) return spelled("addiu", target, "$0", `${value}`);
  if (value >>> 16 === 0) return spelled("ori", target, "$0", `${value}`);
  const high = spelled("lui", target, `${value >>> 16}`);
  return value << 16 === 0 ? high : inTurn(high, spelled("ori", target, target, `${value & 0xffff}`));
}

function macroFor(mnemonic: string, operands: readonly Tokens[]): LineEncoder | undefined {
  const last = numberOf(operands.at(-1));
  if (mnemonic === "li") {
    return operands.length === 2 && last !== undefined ? loadImmediate(operands[0], last) : undefined;
  }
  // With two operands, the first is both the result and an input. A division would be a macro that checks.
  const [target, left, right] = operands.length === 2 && !mnemonic.startsWith("div")
    ? [operands[0], ...operands]
    : operands;
  if (right === undefined || operands.length > 3) return undefined;
  if (last !== undefined && mnemonic === "subu") return spelled("addiu", target, left, `${-last}`);
  if (last !== undefined) return spelled(WITH_IMMEDIATE.get(mnemonic) ?? mnemonic, target, left, right);
  return spelled(WITH_REGISTER.includes(mnemonic) ? `${mnemonic}v` : mnemonic, target, left, right);
}

export function dialectFor(out: Assembler): Dialect {
  let reorders = true;
  const pushed: boolean[] = [];

  function encoderOfStatement(line: Line): LineEncoder | undefined {
    const { mnemonic, operands } = line;
    if (/^j(al)?$/.test(mnemonic) && out.isPositionIndependent && operands[0]?.[0]?.kind === "hole") {
      mistake(`in position-independent code "${mnemonic}" is a macro, which is not supported`);
    }
    if (!HAS_SLOT.test(mnemonic)) return encoderFor(line) ?? macroFor(mnemonic, operands);
    return reorders ? inTurn(encoderFor(line), spelled("nop")) : encoderFor(line);
  }

  /** With a comma, `.set` defines a symbol. */
  function setMode(cursor: Cursor): boolean {
    if (cursor.text.includes(",")) return false;
    const mode = cursor.rest().trim();
    if (mode === "push") pushed.push(reorders);
    else if (mode === "pop") reorders = pushed.pop() ?? mistake("nothing has been pushed");
    else if (mode === "reorder" || mode === "noreorder") reorders = mode === "reorder";
    else if (!HARMLESS_MODES.test(mode)) mistake(`the mode "${mode}" is not supported`);
    return true;
  }

  function directive(name: string, cursor: Cursor): boolean {
    if (name === ".set") return setMode(cursor);
    if (name === ".cpload") {
      const address = cursor.rest();
      if (out.isPositionIndependent) {
        out.assemble(`lui $gp, %hi(_gp_disp)\naddiu $gp, $gp, %lo(_gp_disp)\naddu $gp, $gp, ${address}`);
      }
      return true;
    }
    if (IGNORED_DIRECTIVES.includes(name)) cursor.rest();
    return IGNORED_DIRECTIVES.includes(name);
  }

  return plainDialect({
    comment: "#",
    integers: { ".half": 2, ".word": 4, ".dword": 8 },
    alignsInBytes: false,
    isReserved: (word) => OPERATORS.has(word) || registerNamed(word) !== undefined || /^\$fcc[0-7]$/.test(word),
    encoderFor: encoderOfStatement,
    directive,
    dwarfRegister(name): number | undefined {
      const register = registerNamed(name[0] === "$" ? name : `$${name}`);
      return register === undefined ? undefined : dwarfNumber(register);
    },
  })(out);
}
