/**
 * How operands are written, in the dialect that GNU `as` and clang share.
 *
 * @module
 */

import type { Displacement, Operand } from "../../core/machine/code.ts";
import type { Names, Syntax } from "../../core/machine/machine.ts";
import { bankOf, indexOf, NO_REGISTER, type Register } from "../../core/machine/register.ts";
import type { FormatFamily, ObjectFormat } from "../../core/object/format.ts";
import { Code, floatImmediate, opposite } from "../kit/arm_family.ts";
import { byteMask, planMove } from "./immediates.ts";
import { GENERAL_BANK, STACK_POINTER } from "./registers.ts";

const spellings = new Map<string, string[]>();

function spell(register: Register, modifier: string): string {
  const index = indexOf(register);
  if (register === STACK_POINTER) return modifier === "w" ? "wsp" : "sp";
  if (bankOf(register) === GENERAL_BANK) return `${modifier || "x"}${index}`;
  return modifier.length > 1 ? `v${index}.${modifier}` : `${modifier || "v"}${index}`;
}

/** The modifier is a letter such as `w` or `d`, or an arrangement such as `4s`. No register is the zero register. */
export function registerName(register: Register, modifier = ""): string {
  if (register === NO_REGISTER) return `${modifier}zr`;
  let names = spellings.get(modifier);
  if (!names) {
    names = [];
    spellings.set(modifier, names);
  }
  return names[register] ??= spell(register, modifier);
}

/** `move32` and `move64` give a `mov`'s operand and `patch32` or `patch64` with a digit a `movk`'s. */
function immediate(value: bigint, modifier: string): string {
  if (modifier === "") return value.toString();
  if (modifier === "hex") return `0x${value.toString(16)}`;
  if (modifier === "bytes") return `0x${byteMask(value).toString(16)}`;
  if (modifier.length === 1) return floatImmediate(value, 16 << "hsd".indexOf(modifier))!.toFixed(7);
  const bits = modifier.includes("32") ? 32 : 64;
  const { seed, patches } = planMove(value, bits);
  if (modifier.startsWith("move")) return BigInt.asIntN(bits, seed).toString();
  const shift = patches[Number(modifier.at(-1))];
  return `${value >> shift & 0xffffn}, lsl #${shift}`;
}

function condition(code: Code, modifier: string): string {
  if (modifier === "zero") return code === Code.eq ? "z" : "nz";
  return Code[modifier === "not" ? opposite(code) : code];
}

/** By modifier, what an object format writes before and after a name to ask for a part of its address. */
type Relocations = Readonly<Record<string, readonly [string, string] | undefined>>;

const RELOCATIONS: Readonly<Partial<Record<FormatFamily, Relocations>>> = {
  elf: { low: [":lo12:", ""], gotPage: [":got:", ""], gotLow: [":got_lo12:", ""] },
  machO: {
    page: ["", "@PAGE"],
    low: ["", "@PAGEOFF"],
    gotPage: ["", "@GOTPAGE"],
    gotLow: ["", "@GOTPAGEOFF"],
    threadPage: ["", "@TLVPPAGE"],
    threadLow: ["", "@TLVPPAGEOFF"],
  },
};

const COMMENTS: Readonly<Partial<Record<FormatFamily, string>>> = { elf: "//", machO: ";" };

/** Names that an assembler takes for a register, a shift or an extension unless they are quoted. */
const KEYWORD = /^(([a-z]|pn|z[at])\d+[hv]?|w?sp|[wx]zr|fp|lr|za|[lam]s[lr]|ror|[su]xt[bhwx]|mul|vgx[24])(\.|$)/i;

function relocated(relocations: Relocations, name: string, modifier: string): string {
  const around = relocations[modifier];
  return around ? around[0] + name + around[1] : name;
}

function symbol(relocations: Relocations, target: Displacement, modifier: string, names: Names): string {
  const { offset } = target;
  const name = target.symbol ? names.symbol(target.symbol) : names.constant(target.constant!);
  const text = relocated(relocations, KEYWORD.test(name) ? `"${name}"` : name, modifier);
  return offset === 0 ? text : `${text}${offset > 0 ? "+" : ""}${offset}`;
}

/** The modes are `sxtw` and `uxtw`, for a 32-bit index, and `pre` and `post`, which write the sum back. */
function address(relocations: Relocations, operands: readonly Operand[], at: number, names: Names): string {
  const base = registerName(operands[at] as Register);
  const index = operands[at + 1] as Register;
  const displacement = operands[at + 2] as Displacement;
  const { offset, scale, mode } = displacement;
  if (displacement.symbol) return `[${base}, ${symbol(relocations, displacement, "low", names)}]`;
  if (index !== NO_REGISTER) {
    const shift = scale === 1 ? "" : ` #${Math.log2(scale)}`;
    if (mode !== "") return `[${base}, ${registerName(index, "w")}, ${mode}${shift}]`;
    return `[${base}, ${registerName(index)}${shift && `, lsl${shift}`}]`;
  }
  if (mode === "post") return `[${base}], #${offset}`;
  if (mode === "pre") return `[${base}, #${offset}]!`;
  return offset === 0 ? `[${base}]` : `[${base}, #${offset}]`;
}

export function syntaxFor({ family }: ObjectFormat): Syntax {
  const relocations = RELOCATIONS[family]!;
  return {
    comment: COMMENTS[family]!,
    functionAlign: 2,
    loopAlign: 2,
    register: registerName,
    immediate,
    condition,
    symbol: (target, modifier, names) => symbol(relocations, target, modifier, names),
    table: (label, modifier) => relocated(relocations, label, modifier),
    address: (operands, at, _, names) => address(relocations, operands, at, names),
  };
}
