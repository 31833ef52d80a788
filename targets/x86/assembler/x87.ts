/**
 * The x87's instructions, under AT&T's names.
 *
 * @module
 */

import { family } from "../../../core/machine/variants.ts";
import { DIGITS, type Encoder, legacy, type Variants } from "../encoding/formats.ts";
import { alone } from "../encoding/integer.ts";
import { unsuitable } from "./operands.ts";
import { byDigit, fixed } from "./system.ts";

const ARITHMETIC = "add mul com comp sub subr div divr";
const spelled = (before: string, after: string): string => ARITHMETIC.replace(/\w+/g, `${before}$&${after}`);

/** From the opcode 0xd8 on. Each name's place is its digit. */
const ON_MEMORY = [
  spelled("f", "s"),
  "flds - fsts fstps fldenv fldcw fnstenv fnstcw",
  spelled("fi", "l"),
  "fildl fisttpl fistl fistpl - fldt - fstpt",
  spelled("f", "l"),
  "fldl fisttpll fstl fstpl frstor - fnsave fnstsw",
  spelled("fi", "s"),
  "filds fisttps fists fistps fbld fildll fbstp fistpll",
];

/** Likewise, those whose operand is one register. A name with a star may be given the top of the stack as well. */
const ON_REGISTER = [
  "fadd* fmul* fcom fcomp fsub* fsubr* fdiv* fdivr*",
  "fld fxch",
  "fcmovb* fcmove* fcmovbe* fcmovu*",
  "fcmovnb* fcmovne* fcmovnbe* fcmovnu* - fucomi* fcomi*",
  "-",
  "ffree - fst fstp fucom fucomp",
  "faddp fmulp - - fsubp fsubrp fdivp fdivrp",
  "ffreep - - - - fucomip* fcomip*",
];

/** From 0xd9 0xe0 on. */
const ON_TOP = "fchs fabs - - ftst fxam - - fld1 fldl2t fldl2e fldpi fldlg2 fldln2 fldz - " +
  "f2xm1 fyl2x fptan fpatan fxtract fprem1 fdecstp fincstp fprem fyl2xp1 fsqrt fsincos frndint fscale fsin fcos";

const OTHERS = {
  fwait: "9b",
  fnop: "d9d0",
  fucompp: "dae9",
  fnclex: "dbe2",
  fninit: "dbe3",
  fcompp: "ded9",
  fnstsw: "dfe0",
};
/** Without an operand, these take the second register. */
const IMPLIED = /^f(xch|u?com(p|ip?)?|(add|mul|subr?|divr?)p)$/;
const SECOND = { ...DIGITS[1], bytes: 10 };

function onRegister(name: string, opcode: number, digit: number): Variants {
  const stem = name.replace("*", "");
  const onSecond = (code: number): Encoder => (out) => legacy(out, code, DIGITS[digit], SECOND);
  const paired: Encoder = (out, source, target) => {
    if (target.register === 0) legacy(out, opcode, DIGITS[digit], source);
    else if (source.register !== 0) unsuitable();
    else legacy(out, opcode === 0xd8 ? 0xdc : opcode === 0xde ? opcode : unsuitable(), DIGITS[digit], target);
  };
  return [
    ...stem.startsWith("fcmov") ? [] : [[stem, "s", alone(opcode, digit)] as const],
    ...name !== stem || opcode === 0xde ? [[stem, "ss", paired] as const] : [],
    ...IMPLIED.test(stem) ? [[stem, "", onSecond(opcode)] as const] : [],
    ...opcode === 0xd8 && name !== stem ? [[stem, "", onSecond(0xde)] as const] : [],
  ];
}

export function x87Variants(): Variants {
  return [
    ...ON_MEMORY.flatMap((names, i) => family(byDigit(names), "m", (digit) => alone(0xd8 + i, digit))),
    ...ON_REGISTER.flatMap((names, i) =>
      Object.entries(byDigit(names)).flatMap(([name, digit]) => onRegister(name, 0xd8 + i, digit))
    ),
    ...family(byDigit(ON_TOP), "", (place): Encoder => (out) => out.number(2, 0xd9 | 0xe0 + place << 8)),
    ...family(OTHERS, "", fixed),
    ["fnstsw", "r", (out, { register, bytes }) => register === 0 && bytes === 2 ? out.number(2, 0xe0df) : unsuitable()],
  ];
}

/** Without its `n`, such an instruction first waits for exceptions. */
export const WAITING = /^f(init|clex|save|stsw|stcw|stenv)w?$/;
