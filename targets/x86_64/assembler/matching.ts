/**
 * Finds the encoder for an instruction as it was written.
 *
 * The encoders' tables have one name for each instruction, with its size as a suffix, and trust their operands. So this
 * resolves other names, infers a missing suffix from the operands, and checks that their sizes agree.
 *
 * @module
 */

import { mistake } from "../../../core/assembler/cursor.ts";
import { numberOf } from "../../../core/assembler/expression.ts";
import { finderOf } from "../../../core/machine/variants.ts";
import { floatVariants } from "../encoding/float.ts";
import type { Encoder, Variants } from "../encoding/formats.ts";
import { integerVariants } from "../encoding/integer.ts";
import { RAX, RDI, RDX, RSI } from "../registers.ts";
import { moreIntegerVariants } from "./integer.ts";
import { EXTENSIONS, x87Suffixes } from "./intel_names.ts";
import { type Memory, registerNamed, unsuitable, type Written, type WrittenOperand } from "./operands.ts";
import { systemVariants } from "./system.ts";
import { moreVectorVariants, PREDICATES } from "./vector.ts";
import { HALVING, widthsOf } from "./widths.ts";
import { x87Variants } from "./x87.ts";

/** An instruction under the tables' name for it. */
export interface Match extends Written {
  /** The size of the operation, or 0 if it has none. */
  readonly bytes: number;
  /** A segment for an operand that is implied. */
  readonly segment?: Memory["segment"];
}

/** The first two lists check their own registers, so they win over what the compiler has of the same instructions. */
export function allVariants(): Variants {
  return [x87Variants, systemVariants, integerVariants, moreIntegerVariants, floatVariants, moreVectorVariants]
    .flatMap((list) => list());
}

const find = finderOf(allVariants);
let names: ReadonlySet<string> | undefined;

function isListed(name: string): boolean {
  names ??= new Set(allVariants().map(([listed]) => listed));
  return names.has(name);
}

const SUFFIXES: Readonly<Record<number, string | undefined>> = { 1: "b", 2: "w", 4: "l", 8: "q" };
const suffixBytes = (suffix: string): number => suffix === "" ? 0 : 1 << "bwlq".indexOf(suffix);

/** Whether the name takes a suffix for its size. */
export function isStem(name: string): boolean {
  return !name.includes("cvt") && ["w", "l", "q"].filter((suffix) => isListed(name + suffix)).length >= 2 &&
    isListed(`${name}${/^(push|pop)f?$/.test(name) ? "w" : "l"}`);
}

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
/** The size that an instruction has if nothing says. */
const USUAL_BYTES: readonly (readonly [RegExp, number])[] = [[/^(push|pop)f?$/, 8], [/^(bt[src]?|nop)$/, 4]];
const STRING = /^(movs|cmps|stos|lods|scas|ins|outs)([bwlq]?)$/;
const DX = registerNamed("dx")!;

/** The size that an operand has whatever the operation's is: a number, 0 for any, or `undefined` for the operation's. */
export function ownBytes(stem: string, index: number, count: number): number | undefined {
  if (index > 0) return stem === "crc32" || stem === "out" ? 0 : undefined;
  if (/^(r[oc][lr]|s[ha][lr])$/.test(stem)) return count === 2 ? 1 : undefined;
  if (/^sh[lr]d$/.test(stem)) return count === 3 ? 1 : undefined;
  if (/^mov[sz][bwl]$/.test(stem)) return suffixBytes(stem[4]);
  return stem === "in" || stem === "lar" || stem === "lsl" ? 0 : undefined;
}

function sizeOf(operand: WrittenOperand): number {
  return operand.shape === "r" || operand.shape === "m" ? operand.bytes : 0;
}

function wrongSize(): never {
  return mistake("the sizes of its operands do not suit it");
}

function noSize(): never {
  return mistake('its size is ambiguous: give it a suffix, or in Intel\'s syntax a "ptr"');
}

/** Gives the instruction its suffix. `given` is the size that the suffix said, or 0. */
function withSize(stem: string, given: number, operands: readonly WrittenOperand[]): Match {
  let bytes = given;
  operands.forEach((operand, index) => {
    const size = stem === "lea" && index === 0 ? 0 : sizeOf(operand);
    const own = ownBytes(stem, index, operands.length);
    if (own === undefined) bytes ||= size;
    if (size !== 0 && size !== ((own ?? bytes) || size)) wrongSize();
  });
  bytes ||= USUAL_BYTES.find(([stems]) => stems.test(stem))?.[1] ??
    (operands.length > 0 || STRING.test(stem) ? noSize() : unsuitable());
  return { mnemonic: stem + (SUFFIXES[bytes] ?? wrongSize()), operands, bytes };
}

function isAt(operand: WrittenOperand, register: number): operand is Memory {
  return operand.shape === "m" && operand.base?.number === register && operand.base.shape === "r" && !operand.index;
}

/** The operands of a string instruction only tell its size, and the segment of its source. */
function matchString(stem: string, suffix: string, operands: readonly WrittenOperand[]): Match {
  const isImplied = (operand: WrittenOperand): boolean => {
    if (operand.shape === "r") return operand.number === RAX && stem !== "movs" && stem !== "cmps";
    if (operand.shape !== "m" || operand.base?.bytes !== 8 || operand.displacement) return false;
    // The destination's segment is always es.
    const isPlain = !operand.segment?.number;
    return isAt(operand, RSI) || isPlain && isAt(operand, RDI);
  };
  const data = operands.filter((operand) => operand !== DX || stem !== "ins" && stem !== "outs");
  if (!data.every(isImplied)) unsuitable();
  const segment = data.find((operand) => isAt(operand, RSI))?.segment;
  return { ...withSize(stem, suffixBytes(suffix), data), operands: [], segment };
}

/** A port may be written as `(%dx)`, and the accumulator may be left out. */
function portOperands(stem: string, suffix: string, operands: readonly WrittenOperand[]): readonly WrittenOperand[] {
  const ports = operands.map((each) => isAt(each, RDX) && each.base === DX && !each.displacement ? DX : each);
  if (ports.length !== 1 || suffix === "" || stem.endsWith("s")) return ports;
  const accumulator = { shape: "r", number: RAX, bytes: suffixBytes(suffix) } as const;
  return stem === "in" ? [ports[0], accumulator] : [accumulator, ports[0]];
}

function matchInteger(name: string, written: readonly WrittenOperand[]): Match | undefined {
  const port = /^(ins?|outs?)([bwl]?)$/.exec(name);
  const operands = port ? portOperands(port[1], port[2], written) : written;
  const string = STRING.exec(name);
  if (string && (string[1] !== "movs" || operands.at(-1)?.shape !== "r")) {
    return matchString(string[1], string[2], operands);
  }
  const extension = /^(mov[sz])x([bw]?)$/.exec(name);
  if (extension && operands.length === 2) {
    return withSize(extension[1] + (extension[2] || (SUFFIXES[sizeOf(operands[0])] ?? noSize())), 0, operands);
  }
  if (name === "movslq" || name === "movsl") return withSize("movsl", 8, operands);
  if (isStem(name) && !(name === "nop" && operands.length === 0)) return withSize(name, 0, operands);
  if (/[bwlq]$/.test(name) && isStem(name.slice(0, -1))) {
    return withSize(name.slice(0, -1), suffixBytes(name.at(-1)!), operands);
  }
  if (!isListed(name)) return undefined;
  const bytes = name.startsWith("set") ? 1 : name === "call" || name === "jmp" ? 8 : 0;
  if (bytes !== 0 && operands.some((operand) => (sizeOf(operand) || bytes) !== bytes)) wrongSize();
  return { mnemonic: name, operands, bytes: 0 };
}

function matchX87(name: string, operands: readonly WrittenOperand[]): Match | undefined {
  const suffixes = x87Suffixes(name);
  const [first] = operands;
  if (suffixes && first?.shape === "m") {
    const mnemonic = name + (suffixes[first.bytes] ?? (first.bytes === 0 ? noSize() : wrongSize()));
    return { mnemonic, operands, bytes: 0 };
  }
  return suffixes || isListed(name) ? { mnemonic: name, operands, bytes: 0 } : undefined;
}

/** A comparison or a carry-less product whose name stands for its immediate. */
function withImpliedImmediate(name: string, operands: readonly WrittenOperand[]): Written {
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

/** Checks the general register of a vector instruction, and narrows it where the upper half is only cleared or ignored. */
function generalOperand(mnemonic: string, operand: WrittenOperand): WrittenOperand {
  if (operand.shape !== "r") return operand;
  const wanted = /(r|2s.)q$|movq$/.test(mnemonic) ? 8 : /rd$|2s.l$/.test(mnemonic) ? 4 : operand.bytes;
  if (operand.bytes !== wanted || operand.bytes < 4) wrongSize();
  return /movmsk|r[bw]$|extractps/.test(mnemonic) ? { ...operand, bytes: 4 } : operand;
}

/** Gives a conversion from an integer its suffix, and takes it from one to an integer. */
function conversionName(name: string, operands: readonly WrittenOperand[]): string {
  if (/cvtsi2s[sd]$/.test(name)) return name + (sizeOf(operands[0]) === 8 ? "q" : "l");
  const [, stem, suffix] = /^(.*2si)([lq])$/.exec(name) ?? [];
  return stem === undefined ? name : sizeOf(operands.at(-1)!) === suffixBytes(suffix) ? stem : wrongSize();
}

function matchHalving(mnemonic: string, suffix: string, operands: readonly WrittenOperand[]): Match {
  const [source, target] = operands;
  if (target?.shape !== "x" || source.shape !== "x" && source.shape !== "m") unsuitable();
  const isVex = mnemonic[0] === "v";
  const said = suffix === "y" ? 32 : suffix === "x" || !isVex ? 16 : 0;
  const bytes = said || source.bytes || noSize();
  if (target.bytes !== 16 || (source.bytes || bytes) !== bytes || bytes !== 16 && !(isVex && bytes === 32)) wrongSize();
  // The encoder takes the vector's size from any register.
  return { mnemonic, operands: operands.with(1, { ...target, bytes }), bytes: 0 };
}

function matchVector(name: string, written: readonly WrittenOperand[]): Match | undefined {
  const halving = HALVING.exec(name);
  if (halving) return matchHalving(halving[1], halving[2], written);
  const { mnemonic, operands: given } = withImpliedImmediate(conversionName(name, written), written);
  if (!isListed(mnemonic)) return undefined;
  const operands = given.map((operand) => generalOperand(mnemonic, operand));
  const vectorBytes = Math.max(0, ...operands.map((operand) => operand.shape === "x" ? operand.bytes : 0));
  if (vectorBytes === 0 || mnemonic.includes("gather")) return { mnemonic, operands, bytes: 0 };
  const { lengths, accessed } = widthsOf(mnemonic);
  const hasImmediate = operands[0].shape === "i";
  const isStore = /extract|ps2ph/.test(mnemonic);
  const narrower = isStore ? operands.length - 1 : hasImmediate && /^v?ps/.test(mnemonic) ? -1 : Number(hasImmediate);
  const suits = (operand: WrittenOperand, index: number): boolean =>
    operand.shape === "m" ? operand.bytes === 0 || operand.bytes === accessed(vectorBytes) : operand.shape !== "x" ||
      operand.bytes === (index === narrower ? Math.max(16, accessed(vectorBytes)) : vectorBytes);
  return lengths.includes(vectorBytes) && operands.every(suits) ? { mnemonic, operands, bytes: 0 } : wrongSize();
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

/** Requires: the name `isKnown`. */
export function match({ mnemonic, operands }: Written): Match {
  const has = (shapes: string): boolean => operands.some(({ shape }) => shapes.includes(shape));
  if (operands.some(({ shape }) => shape === "ip")) unsuitable();
  if (has("gcd") && /^mov[wlq]?$/.test(mnemonic)) {
    const general = operands.find(({ shape }) => shape === "r");
    if (general && (suffixBytes(mnemonic.slice(3)) || sizeOf(general)) !== sizeOf(general)) wrongSize();
    return { mnemonic: "mov", operands, bytes: 0 };
  }
  const isVector = has("xp") || mnemonic.includes("cvt") && operands.length > 0;
  const found = isVector
    ? matchVector(mnemonic, operands)
    : mnemonic[0] === "f"
    ? matchX87(mnemonic, operands)
    : matchInteger(mnemonic, operands);
  return found ?? unsuitable();
}

const encoders = new Map<string, Encoder | undefined>();

/** `shapes` has a letter for each operand. */
export function encoderOf(mnemonic: string, shapes: string): Encoder {
  const key = `${mnemonic} ${shapes}`;
  if (!encoders.has(key)) encoders.set(key, find(mnemonic, [...shapes].map((shape) => ({ shape }))));
  return encoders.get(key) ?? unsuitable();
}
