/** Operands for the built-in assembler's instructions, suitable and not. */

import { MNEMONICS } from "../../../targets/aarch64/assembler/mnemonics.ts";
import { SYSTEM_OPERATIONS, SYSTEM_REGISTERS } from "../../../targets/aarch64/assembler/system_names.ts";
import { vectorInstructions } from "../../../targets/aarch64/assembler/vector.ts";
import { expandAll } from "../../support/instructions.ts";

const PLACES = `[x3]; [sp]; [x3, #0]; [sp, #(8|-8|3|255|-257|4088|32768)]; [x3, 16]!; [x3], #-16; [x3], x4; [w3]; [xzr]
  [x3, (x4|xzr|w4|sp)]; [x3, x4, (lsl #1|lsl #2|lsl #3|lsl #4|sxtx|uxtw|lsr #3)]; [x3, w4, (uxtw|sxtw #2|uxtw #3|lsl #2)]`;

/** By the mnemonics that they are for. The first row that matches serves. */
const OPERANDS = [
  [
    /^(ld|st)[1-4]r?$/,
    `{v1.(8b|16b|4h|4s|1d|2d)}, ([x2]|[sp], #8|[x2], #16|[x2], #4|[x2], x3|[x2, #8])
    {v31.(8b|8h|1d), v0.(8b|8h|1d)}, ([x2]|[x2], #(16|32|4|2)); {v1.2s-v(3|4|5).2s}, ([x2]|[x2], #(12|16|24|32))
    {v1.4s, v3.4s}, [x2]; {v1.(b|h|s|d)}[(0|1|7|15)], ([x2]|[x2], #2); {v1.s, v2.s}[3], ([x2]|[x2], #8)
    {v1.h-v(3|4).h}[5], ([x2]|[x2], #(6|8)|[x2], x9); v1.s[1], [x2]`,
  ],
  [/^(ldg|stz?2?g)$/, "(x1|sp|xzr|w1), ([x3]|[sp, #(-4096|4080|8|4096)]|[x3, #32]!|[x3], #-16|[x3, x4])"],
  [/^stgp$/, "x1, (x2|xzr|w2), ([sp]|[x3, #(-1024|1008|8)]|[x3, #32]!|[x3], #-32)"],
  [/^(add|sub)g$/, "(x1|sp|xzr), (x2|sp), #(0|8|1008|1024), #(0|15|16)"],
  [/^(ld|st)64b/, "(|x1, |xzr, )(x2|x3|x22|x24), ([x4]|[sp]|[x4, #8])"],
  [/^rprfm$/, "(pldkeep|pstkeep|pldstrm|pststrm|pldl1keep), (x1|xzr), ([x3]|[sp]|[x3, #8])"],
  [/^casp/, "(w|x)(2|3), (w|x)(3|4), (w|x)4, (w|x)5, [x6]; x30, xzr, x0, x1, [sp]"],
  [/^(cas|swp|(ld|st)(add|clr|eor|set|[su]m))/, "(w1|x1), (w2, |x2, |)[x3]; wzr, wzr, [sp]; w1, w2, [x3, #4]"],
  [
    /^(ld|st)(n?p|psw)$/,
    "(w1, w2|x1, xzr|s1, s2|d1, d2|q1, q2|w1, x2|h1, h2), ([sp]|[x3, #(-512|16|4|504)]|[x3, #32]!|[x3], #-32|[x3, x4])",
  ],
  [
    /^(ld|st)(a?x|lx|ar|lr|apr$|apr[bh])/,
    "(w1|x1|w4, w1|w4, x1|x1, x2|w4, w1, w2|w4, x1, x2), ([x3]|[sp, #0]|[x3, #8]|[x3], #0)",
  ],
  [/^(ld|st)r/, expandAll(PLACES).flatMap((place) => `(w1|x1|wzr|b1|h1|s1|d1|q1), ${place}`).join(";") + "; sp, [x3]"],
  [/^(ld|st)/, "(w1|x1|b1|h1|s1|d1|q1), ([sp]|[x3, #(255|-256|256)]|[x3], #8|[x3, x4])"],
  [/^prfu?m/, "(pldl1keep|plil2strm|PSTL3KEEP|#17|#32|pldl4keep), ([x3]|[x3, #(8|-3)]|[x3, x4, lsl #3]|[x3], #8)"],
  [
    /^(add|sub)s?$/,
    `(x1, x2|w1, w2|sp, sp|x1, sp|wsp, w2|xzr, x2|x1, xzr), (#0|4095|#4096|#-5|#4097|#0xfff000|#1, lsl #(0|12|4))
    (x1, x2|sp, x2|x1, sp|xzr, xzr), (x3|xzr|sp|w3|x3, (lsl #4|lsl 63|asr #1|ror #1|uxtx|sxtx #4|uxtw|sxtx #5)|w3, (uxtb|sxtw #2|uxtx))
    (w1, w2|wsp, w2), w3(|, lsl #2|, lsr #32|, uxth #1|, uxtx)`,
  ],
  [/^cm[np]$/, "(x1|w1|sp), (#7|#-7|#2, lsl #12|x2|w2|x2, lsr #3|w2, sxtb|x2, lsl #2)"],
  [
    /^(ands?|orr|eor|bics?|orn|eon|tst)$/,
    `(x1, x2|w1, w2|sp, x2|xzr, x2|x1|w1), #(1|0|-1|-4|0xff00|0x5555555555555555|0x1ffffffff|0x80000001|5)
    (x1, |)x2, x3(|, ror #63|, lsl #64|, msl #8); (w1, |)wzr, w3(|, asr #31|, lsl #32)`,
  ],
  [
    /^mov$/,
    `(x1|w1|sp|xzr), (x2|sp|w2|xzr); wsp, w1
    (x1|w1), #(0|-1|65535|0x10000|-65537|0xffff0000|0xffffffff|0xff00ff00|0x12345|0xffff00000000|0x100000000|0xffffffffffff1234)`,
  ],
  [/^mov[knz]$/, "(x1|w1), #(0|65535|65536|-1)(|, lsl #0|, lsl #16|, lsl #48|, lsl #8|, lsr #16)"],
  [/^[su]?bf/, "(x1, x2|w1, w2|x1|w1), #(0|7|31|32|63), #(0|1|25|32|57|64)"],
  [/^(cs[^d]|cin|cneg)/, "(x1|w1, w2|x1, x2|x1, xzr, x3|w1, w2, w3), (eq|NE|cs|cc|le|al|nv|xx)"],
  [/^f?ccm/, "(x1, x2|w1, w2|x1, #31|w1, #32|s1, s2|d1, d2|h1, h2), #(0|15|16), (gt|al)"],
  [/^fcsel/, "(s1, s2, s3|d1, d2, d3|h1, h2, h3|s1, d2, s3), mi"],
  [
    /^f|cvtf$/,
    `(h|s|d|w|x)1, (h|s|d|w|x)2; h1, h2, h3(|, h4); s1, s2, s3(|, s4); d1, d2, d3(|, d4); s1, d2, s3
    (h|s|d)1, #(0.0|1.0|-0.125|31.0|0.1|32.0|1.9375|2.5e0)`,
  ],
  [/^([di]sb|dmb|clrex)$/, "(|sy|st|ld|ish|ishst|ishld|nsh|nshst|nshld|osh|oshst|oshld|#3|#15|other)"],
  [/^(bti|[pt]sb)$/, "(|c|j|jc|csync)"],
  [/^(svc|hvc|smc|hlt|brk|udf|hint)$/, "#(0|127|128|65535|65536|-1)"],
  [/^sysl?$/, "(x1, |)#(0|7|8), c7, C(5|15|16), #1(|, x2)"],
  [/^mrs$/, `x1, (${[...SYSTEM_REGISTERS.keys()].join("|")}|S3_3_c15_c2_7|other); w1, nzcv`],
  [
    /^msr$/,
    `(${[...SYSTEM_REGISTERS.keys()].join("|")}|s2_0_c0_c2_2), x1
    (spsel|DAIFSet|daifclr|uao|pan|dit|ssbs|tco|allint|nzcv), #(0|1|16); daifset, #15`,
  ],
  [/^(at|[di]c|tlbi)$/, `(${[...SYSTEM_OPERATIONS.keys()].map((key) => key.split(" ")[1]).join("|")})(|, x1)`],
  [
    /./,
    `; (x1|w1|sp); (x1|w1), (x2|w2|sp|xzr); (x1, x2|w1, w2|x1, w2), (x3|w3|sp|#(0|31|32|63|64)); x1, x2, lsl #3
    x1, (x2, x3|w2, w3), (x4|#5|#64); w1, w2, w3, (w4|#31|#32)`,
  ],
];

/** What each part of a vector instruction's signature may be, with `N` for the register's number. */
function operandsFor(part, mnemonic) {
  if (/^fc(mla|add)$/.test(mnemonic) && part === "i") return "#(0|45|90|180|270|360)";
  if (part === "i") {
    return /^fcm/.test(mnemonic) ? "#0.0" : mnemonic === "fmov" ? "#-2.5" : "#(0|1|7|8|16|32|33|64|255|0xff00ff)";
  }
  if (part === "<") return "(lsl #0|lsl #8|lsl #24|msl #8|msl #16|lsl #4)";
  if (part[0] === "{") return "{vN.16b(|, v30.16b|-v0.16b)}".replace("N", 29);
  if (part[0] === ".") return `v(N|17)${part}[(0|1|3|7|15)]`;
  return /^\d/.test(part) ? `vN.${part}` : `${part}N`;
}

export function vectorSamples() {
  return [...vectorInstructions().keys()].flatMap((key) => {
    const [mnemonic, signature] = key.split(" ");
    const operands = signature.split(",").map((part, i) => operandsFor(part, mnemonic).replace("N", [21, 2, 13, 4][i]));
    return expandAll(`${mnemonic} ${operands.join(", ")}`);
  });
}

export function scalarSamples() {
  const expanded = OPERANDS.map(([names, operands]) => [names, [...new Set(expandAll(operands))]]);
  return [...MNEMONICS].flatMap((mnemonic) =>
    expanded.find(([names]) => names.test(mnemonic))[1].map((operands) => `${mnemonic} ${operands}`.trim())
  );
}
