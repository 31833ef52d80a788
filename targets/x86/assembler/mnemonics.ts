/**
 * All the instructions that assembly can name. The encoders' tables have one name for each, with its size as a suffix,
 * so this also resolves the other names.
 *
 * @module
 */

import { numberOf } from "../../../core/assembler/expression.ts";
import { type Finder, finderOf, misfit } from "../../../core/machine/variants.ts";
import { floatVariants } from "../encoding/float.ts";
import type { Encoder, Variants } from "../encoding/formats.ts";
import { integerVariants } from "../encoding/integer.ts";
import { PREDICATES } from "../encoding/predicates.ts";
import { amdVariants } from "./amd.ts";
import { moreIntegerVariants } from "./integer.ts";
import { EXTENSIONS, x87Suffixes } from "./intel_names.ts";
import { unsuitable, type Written, type WrittenOperand } from "./operands.ts";
import { systemVariants } from "./system.ts";
import { moreVectorVariants } from "./vector.ts";
import { HALVING } from "./widths.ts";
import { x87Variants } from "./x87.ts";

/** The first two lists check their own registers, so they win over what the compiler has of the same instructions. */
export function allVariants(): Variants {
  return [
    x87Variants,
    systemVariants,
    integerVariants,
    moreIntegerVariants,
    floatVariants,
    moreVectorVariants,
    amdVariants,
  ]
    .flatMap((list) => list());
}

const find: Finder<Encoder> = finderOf(allVariants);
let names: ReadonlySet<string> | undefined;

export function isListed(name: string): boolean {
  names ??= new Set(allVariants().map(([listed]) => listed));
  return names.has(name);
}

/** Whether the name takes a suffix for its size. */
export function isStem(name: string): boolean {
  return !name.includes("cvt") && ["w", "l", "q"].filter((suffix) => isListed(name + suffix)).length >= 2 &&
    isListed(`${name}${/^(push|pop)f?$/.test(name) ? "w" : "l"}`);
}

const SUFFIXES: Readonly<Record<number, string>> = { 2: "w", 4: "l", 8: "q" };

/** Finds one of the compiler's own lines. GNU as allows some no suffix, so their first register tells their size. */
export const findOwn: Finder<Encoder> = (mnemonic, readers) => {
  const listed = find(mnemonic, readers);
  if (listed || readers[0]?.shape !== "r" || !isStem(mnemonic)) return listed;
  return (out, register, ...rest) =>
    (find(mnemonic + SUFFIXES[register.bytes], readers) ?? misfit())(out, register, ...rest);
};

// deno-fmt-ignore
const CONDITIONS: Readonly<Record<string, string | undefined>> = {
  c: "b", nae: "b", nb: "ae", nc: "ae", z: "e", nz: "ne", na: "be", nbe: "a", pe: "p", po: "np", nge: "l", nl: "ge",
  ng: "le", nle: "g",
};
const CONDITIONAL = /^(j|set|cmov)(n?[abgl]e?|p[eo]|n?[ceopsz])([bwlq]?)$/;

// deno-fmt-ignore
const SYNONYMS: ReadonlyMap<string, string> = new Map(Object.entries({
  ...EXTENSIONS, loopz: "loope", loopnz: "loopne", ud2a: "ud2", xlat: "xlatb", wait: "fwait", retf: "lretl", retfq: "lretq",
  retn: "ret", lret: "lretl", iret: "iretl", sysret: "sysretl", sysexit: "sysexitl", lcall: "lcalll", ljmp: "ljmpl",
  fcompi: "fcomip", fucompi: "fucomip", fildq: "fildll", fistpq: "fistpll", fisttpq: "fisttpll", fxsaveq: "fxsave64",
  fxrstorq: "fxrstor64", xsaveq: "xsave64", xrstorq: "xrstor64", xsaveoptq: "xsaveopt64", movsxd: "movslq",
  fldcww: "fldcw", fnstcww: "fnstcw", fnstsww: "fnstsw", xstorerng: "xstore", salb: "shlb", salw: "shlw", sall: "shll",
  salq: "shlq", sal: "shl",
}));

/** These have one size, so a suffix says nothing. */
const ONE_SIZE =
  /^(?:(call|jmp|ret|leave|[ls][gi]dt|vmread|vmwrite)q|(set\w+)b|(lldt|ltr|ver[rw]|lmsw)w|(sldt|str|smsw)[wlq])$/;

/** A comparison or a carry-less product whose name stands for its immediate. */
export function withImpliedImmediate(name: string, operands: readonly WrittenOperand[]): Written {
  const [, start, predicate, lanes] = /^(v?cmp)(\w+)([ps][sd])$/.exec(name) ?? [];
  const [, product, first, second] = /^(v?pclmul)([lh])q([lh])qdq$/.exec(name) ?? [];
  const value = product ? Number(first === "h") | Number(second === "h") << 4 : PREDICATES[predicate];
  if (typeof value !== "number" || start === "cmp" && (value >= 8 || predicate.includes("_"))) {
    return { mnemonic: name, operands };
  }
  return {
    mnemonic: product ? `${product}qdq` : start + lanes,
    operands: [{ shape: "i", value: numberOf(value) }, ...operands],
  };
}

/** The tables' name for a mnemonic, apart from its size. */
export function canonical(mnemonic: string): string {
  const [, stem, condition, suffix] = CONDITIONAL.exec(mnemonic) ?? [];
  const name = stem ? stem + (CONDITIONS[condition] ?? condition) + suffix : SYNONYMS.get(mnemonic) ?? mnemonic;
  return isListed(name) ? name : ONE_SIZE.exec(name)?.slice(1).find(Boolean) ?? name;
}

/** Whether any operands could make an instruction of this `canonical` name. */
export function isKnown(name: string): boolean {
  return isListed(name) || isStem(name) || x87Suffixes(name) !== undefined || HALVING.test(name) ||
    /^(mov[sz]x[bw]?|v?cvtsi2s[sd]|v?cvtt?s[sd]2si[lq])$/.test(name) ||
    isListed(withImpliedImmediate(name, []).mnemonic);
}

const encoders = new Map<string, Encoder | undefined>();

function cachedEncoder(mnemonic: string, shapes: string): Encoder | undefined {
  const key = `${mnemonic} ${shapes}`;
  if (!encoders.has(key)) encoders.set(key, find(mnemonic, [...shapes].map((shape) => ({ shape }))));
  return encoders.get(key);
}

/** `shapes` has a letter for each operand. */
export function hasEncoder(mnemonic: string, shapes: string): boolean {
  return cachedEncoder(mnemonic, shapes) !== undefined;
}

export function encoderOf(mnemonic: string, shapes: string): Encoder {
  return cachedEncoder(mnemonic, shapes) ?? unsuitable();
}
