/**
 * Puts the compiler's own instructions, which are declared in AT&T's syntax, into Intel's.
 *
 * @module
 */

import { numberOf } from "../../../core/assembler/expression.ts";
import { choiceFor, needsAvx512 } from "./decorations.ts";
import { ownBytes } from "./integer_sizes.ts";
import { EXTENSIONS, intelX87Name, x87Suffixes } from "./intel_names.ts";
import { canonical, isKnown, isStem } from "./mnemonics.ts";
import { registerNamed, type Written, type WrittenOperand } from "./operands.ts";
import { widthsOf } from "./widths.ts";

const POINTERS: Readonly<Record<number, string>> = {
  1: "byte",
  2: "word",
  4: "dword",
  8: "qword",
  10: "tbyte",
  16: "xmmword",
  32: "ymmword",
  64: "zmmword",
};

const RENAMED: ReadonlyMap<string, string> = new Map(Object.entries(EXTENSIONS).map(([intel, att]) => [att, intel]));

/** The size of the operand in memory, where no suffix tells. */
const ACCESSES: readonly (readonly [names: RegExp, bytes: number])[] = [
  [/^(set|prefetch|clflush)/, 1],
  [/^f(ld|n?st)[cs]w$/, 2],
  [/^v?(ld|st)mxcsr$/, 4],
  [/^(call|jmp)$/, 8],
  [/^cmpxchg16b$/, 16],
];

/** A symbol of such a name would be taken for a register or a keyword, by GNU as or by clang, even in quotes. */
const RESERVED = new RegExp(
  String
    .raw`(?<![\w.@%])([re]?([a-d]x|[sd]i|[sbi]p|iz|flags)|[a-d](x?l|h)|([sd]i|[sb]p)l|[c-gs]s|st|ssp|mxcsr|fp[cs]r|` +
    String.raw`(r|[txyz]?mm|k|cr|d[rb]|tr|bnd|fp)\d+[bwdl]?|[gf]s_base|dirflag|` +
    String.raw`t?byte|([dfqox]|[xyz]?mm)?word|ptr|bcst|flat|offset|short|near|far|float|(long_)?double|` +
    String.raw`and|x?or|not|mod|sh[lr]|eq|ne|[lg][te]|(length|size)(of)?|type)(?![\w.])`,
  "i",
);

const INSTRUCTION = /^\t((?:(?:lock|rep\w*|notrack|data16|rex64|addr32|[c-gs]s|\{vex\})\s+)*)([a-z]\w*)\s*(.*)$/;
const OPERAND = /(?:\([^)]*\)|[^,(])+/g;
const REGISTER = /^\*?%(\w+(?:\(\d\))?)$/;
const ADDRESS = /^\*?(?:%(\w+):)?([^()]*)(?:\((?:%(\w+))?(?:, ?%(\w+)(?:, ?(\d))?)?\))?$/;

interface Spelling {
  readonly name: string;
  /** The size of an operand in memory, or 0 for none that can be said. */
  readonly bytes: number;
}

function spellingOf(mnemonic: string, vectorBytes: number): Spelling {
  if (vectorBytes > 0 || mnemonic.includes("cvt")) {
    return {
      name: mnemonic.replace(/(?<=si2s[sd])[lq]$|(?<=pd2..)[xy]$/, ""),
      bytes: widthsOf(mnemonic).accessed(vectorBytes),
    };
  }
  for (const length of mnemonic[0] === "f" ? [2, 1] : []) {
    const name = mnemonic.slice(0, -length);
    const size = Object.entries(x87Suffixes(name) ?? {}).find(([, suffix]) => name + suffix === mnemonic);
    if (size && !x87Suffixes(mnemonic)) return { name, bytes: Number(size[0]) };
  }
  if (mnemonic === "movslq") return { name: "movsxd", bytes: 4 };
  const stem = mnemonic.slice(0, -1);
  const bytes = 1 << "bwlq".indexOf(mnemonic.at(-1)!);
  if (bytes < 0 || !isStem(stem)) {
    const name = RENAMED.get(mnemonic) ?? mnemonic;
    return { name, bytes: ACCESSES.find(([names]) => names.test(mnemonic))?.[1] ?? 0 };
  }
  if (/^(movs|cmps|stos|lods|scas)$/.test(stem)) return { name: bytes === 4 ? `${stem}d` : mnemonic, bytes };
  if (/^(push|pop)f$/.test(stem)) return { name: mnemonic, bytes };
  if (/^mov[sz][bw]$/.test(stem)) return { name: `${stem.slice(0, 4)}x`, bytes: ownBytes(stem, 0, 2)! };
  return { name: stem, bytes: stem === "lea" ? 0 : bytes };
}

function operandText(operand: string, bytes: number, isTarget: boolean): string | undefined {
  const register = REGISTER.exec(operand)?.[1];
  if (register) return register;
  if (RESERVED.test(operand) || /.\$|"/.test(operand)) return undefined;
  if (operand[0] === "$") return /^\$-?\d/.test(operand) ? operand.slice(1) : `offset ${operand.slice(1)}`;
  if (isTarget && operand[0] !== "*" && !operand.includes("%")) return operand;
  const found = ADDRESS.exec(operand);
  if (!found) return undefined;
  const [, segment, displacement, base, index, scale] = found;
  const sum = [base, index && (scale ? `${scale}*${index}` : base ? index : `1*${index}`), displacement]
    .filter(Boolean).join(" + ").replace("+ -", "- ");
  return `${bytes ? `${POINTERS[bytes]} ptr ` : ""}${segment ? `${segment}:` : ""}[${sum}]`;
}

/** Only the shapes and the sizes are right. */
function writtenAs(mnemonic: string, texts: readonly string[]): Written {
  const inBraces = texts.flatMap((text) => text.match(/(?<=\{)[^}]*/g) ?? []);
  const operands = texts.map((text) => text.split("{")[0].trim()).filter(Boolean).map((text): WrittenOperand => {
    if (text[0] === "$") return { shape: "i", value: numberOf(0) };
    const [register, index] = [REGISTER.exec(text)?.[1], ADDRESS.exec(text)?.[4]].map((name) =>
      registerNamed(name ?? "")
    );
    return register ?? { shape: "m", index, scale: 1, bytes: 0, isBare: false };
  });
  return { mnemonic, operands, inBraces };
}

function avx512InIntel(written: Written, operands: readonly string[]): string | undefined {
  const { stem, accessed } = choiceFor(written);
  const texts = operands.map((operand) => {
    const [, bare, braces] = /^([^{]*?)( ?\{.*)?$/.exec(operand)!;
    return (bare && operandText(bare, accessed, false))?.concat(braces?.replace("%", "") ?? "");
  });
  return texts.includes(undefined) ? undefined : `\t${stem} ${texts.reverse().join(", ")}`;
}

function lineInIntel(line: string): string | undefined {
  // A label, a directive, a comment or a lone prefix is the same in both.
  if (/^\s*($|[.#]|[\w.]+:$|(lock|rep|data16|rex64)$)/.test(line)) return line;
  const [, prefixes, written, rest] = INSTRUCTION.exec(line) ?? [];
  const mnemonic = written && canonical(written);
  if (!mnemonic) return undefined;
  const operands = rest.match(OPERAND)?.map((operand) => operand.trim()) ?? [];
  const decorated = prefixes === "" && /^[vk]/.test(mnemonic) ? writtenAs(mnemonic, operands) : undefined;
  if (decorated && needsAvx512(decorated)) return avx512InIntel(decorated, operands);
  if (!isKnown(mnemonic) && !prefixes.includes("{vex}")) return undefined;
  const { name, bytes } = spellingOf(mnemonic, rest.includes("%ymm") ? 32 : rest.includes("%xmm") ? 16 : 0);
  const texts = operands.map((operand) => operandText(operand, bytes, /^(j|call)/.test(mnemonic)));
  if (texts.includes(undefined)) return undefined;
  const registers = operands.map((operand) => operand.startsWith("%st") ? registerNamed(operand.slice(1)) : undefined);
  return `\t${prefixes}${intelX87Name(name, registers)}${texts.length > 0 ? " " : ""}${texts.reverse().join(", ")}`;
}

/** Gives `undefined` for lines that only AT&T's syntax can say safely. */
export function inIntelSyntax(text: string): string | undefined {
  const lines = text.split("\n").map(lineInIntel);
  return lines.includes(undefined) ? undefined : lines.join("\n");
}
