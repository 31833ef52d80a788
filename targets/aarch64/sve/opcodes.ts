/**
 * The encodings of the SVE instructions that the compiler makes, but for the loads and stores of lanes.
 *
 * A row has operands, and each mnemonic's word with zeros in all fields. `z@5` is a register whose number goes at bit 5,
 * and a register without a place repeats the first. `r` is a `w` or an `x` register and `f` a scalar one, as the lanes'
 * size has it. `T` is any size, which goes at bit 22, and `H` is half of that; a `t` is a size that only the immediate
 * tells of. A `#` is a number, and the row then names the field for its numbers.
 *
 * @module
 */

export type Field =
  | "aboveHalf"
  | "bound"
  | "byte"
  | "count"
  | "float"
  | "governedShift"
  | "lane"
  | "leftShift"
  | "lengths"
  | "logical"
  | "multiple"
  | "position"
  | "rightShift"
  | "scale"
  | "series"
  | "start"
  | "stride";

export type Row = readonly [operands: string, words: Readonly<Record<string, number>>, field?: Field];

// deno-fmt-ignore
export const OPCODES: readonly Row[] = [
  ["z@0.T, z@5.T, z@16.T", {
    add: 0x04200000, sub: 0x04200400, sqadd: 0x04201000, uqadd: 0x04201400, sqsub: 0x04201800,
    uqsub: 0x04201c00, mul: 0x04206000, smulh: 0x04206800, umulh: 0x04206c00, fadd: 0x65000000,
    fsub: 0x65000400, fmul: 0x65000800, zip1: 0x05206000, zip2: 0x05206400, uzp1: 0x05206800,
    uzp2: 0x05206c00,
  }],
  ["z@0.d, z@5.d, z@16.d", { and: 0x04203000, orr: 0x04603000, eor: 0x04a03000, bic: 0x04e03000 }],
  ["z@0.d, z@5@16.d", { mov: 0x04603000 }],
  ["z@0.T, p@10/m, z.T, z@5.T", {
    add: 0x04000000, sub: 0x04010000, subr: 0x04030000, mul: 0x04100000, and: 0x041a0000,
    orr: 0x04180000, eor: 0x04190000, smin: 0x040a0000, smax: 0x04080000, umin: 0x040b0000,
    umax: 0x04090000, sabd: 0x040c0000, uabd: 0x040d0000, smulh: 0x04120000, umulh: 0x04130000,
    lsl: 0x04138000, lslr: 0x04178000, lsr: 0x04118000, lsrr: 0x04158000, asr: 0x04108000,
    asrr: 0x04148000, sdiv: 0x04140000, sdivr: 0x04160000, udiv: 0x04150000, udivr: 0x04170000,
    shadd: 0x44108000, uhadd: 0x44118000, srhadd: 0x44148000, urhadd: 0x44158000,
  }],
  ["z@0.T, p@10/m, z.T, z@5.T", {
    fadd: 0x65008000, fsub: 0x65018000, fsubr: 0x65038000, fmul: 0x65028000, fdiv: 0x650d8000,
    fdivr: 0x650c8000, fminnm: 0x65058000, fmaxnm: 0x65048000, fmin: 0x65078000, fmax: 0x65068000,
    fabd: 0x65088000,
  }],
  ["z@0.T, p@10/m, z@5.T", {
    abs: 0x0416a000, neg: 0x0417a000, not: 0x041ea000, cnt: 0x041aa000, clz: 0x0419a000,
    rbit: 0x05278000, revb: 0x05248000, sxtb: 0x0410a000, sxth: 0x0412a000, sxtw: 0x0414a000,
    fneg: 0x041da000, fabs: 0x041ca000, fsqrt: 0x650da000, frintm: 0x6502a000, frintp: 0x6501a000,
    frintz: 0x6503a000, frintx: 0x6506a000, frinti: 0x6507a000, frinta: 0x6504a000, frintn: 0x6500a000,
  }],
  ["z@0.T, p@10/m, z@5.T, z@16.T", {
    mla: 0x04004000, mls: 0x04006000, fmla: 0x65200000, fmls: 0x65202000, fnmla: 0x65204000,
    fnmls: 0x65206000, fmad: 0x65208000, fmsb: 0x6520a000, fnmad: 0x6520c000, fnmsb: 0x6520e000,
  }],
  ["z@0.T, p@10/m, z@16.T, z@5.T", { mad: 0x0400c000, msb: 0x0400e000 }],
  ["z@0.T, z.T, #", {
    add: 0x2520c000, sub: 0x2521c000, subr: 0x2523c000, sqadd: 0x2524c000, uqadd: 0x2525c000,
    sqsub: 0x2526c000, uqsub: 0x2527c000, mul: 0x2530c000, smin: 0x252ac000, smax: 0x2528c000,
    umin: 0x252bc000, umax: 0x2529c000,
  }, "byte"],
  ["z@0.T, z.T, #, lsl #", {
    add: 0x2520e000, sub: 0x2521e000, subr: 0x2523e000, sqadd: 0x2524e000, uqadd: 0x2525e000,
    sqsub: 0x2526e000, uqsub: 0x2527e000,
  }, "byte"],
  ["z@0.t, z.t, #", { and: 0x05800000, orr: 0x05000000, eor: 0x05400000 }, "logical"],
  ["z@0.t, #", { dupm: 0x05c00000 }, "logical"],
  ["z@0.t, z@5.t, #", { lsl: 0x04209c00 }, "leftShift"],
  ["z@0.t, z@5.t, #", { lsr: 0x04209400, asr: 0x04209000, usra: 0x4500e400, ssra: 0x4500e000 }, "rightShift"],
  ["z@0.t, p@10/m, z.t, #", { asrd: 0x04048000 }, "governedShift"],
  ["z@0.T, p@10/m, z.T, #", { fadd: 0x65188000, fsub: 0x65198000, fsubr: 0x651b8000, fmul: 0x651a8000 }, "aboveHalf"],
  ["z@0.T, p@10/m, z.T, #", {
    fminnm: 0x651d8000, fmaxnm: 0x651c8000, fmin: 0x651f8000, fmax: 0x651e8000,
  }, "aboveHalf"],
  ["z@0.T, [z@5.T, z@16.T, lsl #]", { adr: 0x04a0a000 }, "scale"],
  ["z@0.T, z@5.H, z@16.H", { smlalb: 0x44004000, smlalt: 0x44004400, umlalb: 0x44004800, umlalt: 0x44004c00 }],
  ["z@0.s, z@5.b, z@16.b", { sdot: 0x44800000, udot: 0x44800400, usdot: 0x44807800 }],
  ["z@0.d, z@5.h, z@16.h", { sdot: 0x44c00000, udot: 0x44c00400 }],
  ["z@0.T, #, #", { index: 0x04204000 }, "series"],
  ["z@0.T, r@5, #", { index: 0x04204400 }, "stride"],
  ["z@0.T, #, r@16", { index: 0x04204800 }, "start"],
  ["z@0.T, r@5, r@16", { index: 0x04204c00 }],
  ["z@0.T, #", { dup: 0x2538c000 }, "byte"],
  ["z@0.T, #, lsl #", { dup: 0x2538e000 }, "byte"],
  ["z@0.T, #", { fdup: 0x2539c000 }, "float"],
  ["z@0.T, r@5", { dup: 0x05203800 }],
  ["z@0.t, f@5", { mov: 0x05202000 }, "lane"],
  ["z@0.t, z@5.t[#]", { dup: 0x05202000 }, "lane"],
  ["z@0.T, p@10/m, r@5", { cpy: 0x0528a000 }],
  ["z@0.T, p@10/m, f@5", { cpy: 0x05208000 }],
  ["z@0.T, p@16/z, #", { cpy: 0x05100000 }, "byte"],
  ["z@0.T, p@16/z, #, lsl #", { cpy: 0x05102000 }, "byte"],
  ["z@0.T, p@16/m, #", { cpy: 0x05104000 }, "byte"],
  ["z@0.T, p@16/m, #, lsl #", { cpy: 0x05106000 }, "byte"],
  ["z@0.T, p@10, z@5.T, z@16.T", { sel: 0x0520c000 }],
  ["z@0.T, z@5.T", { rev: 0x05383800 }],
  ["z@0.T, z@5.H", { sunpklo: 0x05303800, sunpkhi: 0x05313800, uunpklo: 0x05323800, uunpkhi: 0x05333800 }],
  ["z@0.b, z.b, z@5.b, #", { ext: 0x05200000 }, "position"],
  ["z@0.T, p@10, z.T, z@5.T", { splice: 0x052c8000 }],
  ["z@0.T, p@10, z@5.T", { compact: 0x05218000 }],
  ["r@0, p@10, z@5.T", { lastb: 0x0521a000 }],
  ["f@0, p@10, z@5.T", {
    lastb: 0x05238000, andv: 0x041a2000, orv: 0x04182000, eorv: 0x04192000, sminv: 0x040a2000,
    smaxv: 0x04082000, uminv: 0x040b2000, umaxv: 0x04092000, faddv: 0x65002000, fminnmv: 0x65052000,
    fmaxnmv: 0x65042000, fminv: 0x65072000, fmaxv: 0x65062000,
  }],
  ["d@0, p@10, z@5.T", { uaddv: 0x04012000 }],
  ["f@0, p@10, f, z@5.T", { fadda: 0x65182000 }],
  ["z@0.h, p@10/m, z@5.h", { scvtf: 0x6552a000, ucvtf: 0x6553a000, fcvtzs: 0x655aa000, fcvtzu: 0x655ba000 }],
  ["z@0.h, p@10/m, z@5.s", { scvtf: 0x6554a000, ucvtf: 0x6555a000, fcvt: 0x6588a000, bfcvt: 0x658aa000 }],
  ["z@0.h, p@10/m, z@5.d", { scvtf: 0x6556a000, ucvtf: 0x6557a000, fcvt: 0x65c8a000 }],
  ["z@0.s, p@10/m, z@5.h", { fcvtzs: 0x655ca000, fcvtzu: 0x655da000, fcvt: 0x6589a000 }],
  ["z@0.s, p@10/m, z@5.s", { scvtf: 0x6594a000, ucvtf: 0x6595a000, fcvtzs: 0x659ca000, fcvtzu: 0x659da000 }],
  ["z@0.s, p@10/m, z@5.d", { scvtf: 0x65d4a000, ucvtf: 0x65d5a000, fcvt: 0x65caa000, fcvtx: 0x650aa000 }],
  ["z@0.d, p@10/m, z@5.h", { fcvtzs: 0x655ea000, fcvtzu: 0x655fa000, fcvt: 0x65c9a000 }],
  ["z@0.d, p@10/m, z@5.s", {
    scvtf: 0x65d0a000, ucvtf: 0x65d1a000, fcvtzs: 0x65dca000, fcvtzu: 0x65dda000, fcvt: 0x65cba000,
  }],
  ["z@0.d, p@10/m, z@5.d", { scvtf: 0x65d6a000, ucvtf: 0x65d7a000, fcvtzs: 0x65dea000, fcvtzu: 0x65dfa000 }],
  ["p@0.T, p@10/z, z@5.T, z@16.T", {
    cmpeq: 0x2400a000, cmpne: 0x2400a010, cmpgt: 0x24008010, cmpge: 0x24008000, cmphi: 0x24000010,
    cmphs: 0x24000000, fcmeq: 0x65006000, fcmne: 0x65006010, fcmgt: 0x65004010, fcmge: 0x65004000,
    fcmuo: 0x6500c000,
  }],
  ["p@0.T, p@10/z, z@5.T, #", {
    cmpeq: 0x25008000, cmpne: 0x25008010, cmpgt: 0x25000010, cmpge: 0x25000000, cmplt: 0x25002000,
    cmple: 0x25002010,
  }, "stride"],
  ["p@0.T, p@10/z, z@5.T, #", { cmphi: 0x24200010, cmphs: 0x24200000, cmplo: 0x24202000, cmpls: 0x24202010 }, "bound"],
  ["p@0.T, p@10/z, z@5.T, #", {
    fcmeq: 0x65122000, fcmne: 0x65132000, fcmgt: 0x65102010, fcmge: 0x65102000, fcmlt: 0x65112000,
    fcmle: 0x65112010,
  }],
  ["p@0.b, p@10/z, p@5.b, p@16.b", { and: 0x25004000, orr: 0x25804000, eor: 0x25004200, bic: 0x25004010 }],
  ["p@0.b, p@10, p@5.b, p@16.b", { sel: 0x25004210 }],
  ["p@0.b, p@5@10@16.b", { mov: 0x25804000 }],
  ["p@0.b, p@10/z, p@5.b", { brkb: 0x25904000 }],
  ["p@0.T, p@5.T, p@16.T", { zip1: 0x05204000, zip2: 0x05204400, uzp1: 0x05204800, uzp2: 0x05204c00 }],
  ["p@0.T, p@5.T", { rev: 0x05344000 }],
  ["p@0.h, p@5.b", { punpklo: 0x05304000, punpkhi: 0x05314000 }],
  ["p@10, p@5.b", { ptest: 0x2550c000 }],
  ["p@0.T", { ptrue: 0x2518e3e0 }],
  ["p@0.T, vl#", { ptrue: 0x2518e000 }, "count"],
  ["p@0.b", { pfalse: 0x2518e400 }],
  ["p@0.T, x@5, x@16", { whilelo: 0x25201c00, whilels: 0x25201c10 }],
  ["p@0.T, w@5, w@16", { whilelo: 0x25200c00 }],
  ["x@0, p@10, p@5.T", { cntp: 0x25208000 }],
  ["x@0", { cnth: 0x0460e3e0, cntw: 0x04a0e3e0, cntd: 0x04e0e3e0 }],
  ["x@0, all, mul #", { cnth: 0x0460e3e0, cntw: 0x04a0e3e0, cntd: 0x04e0e3e0 }, "multiple"],
  ["x@0, #", { rdvl: 0x04bf5000 }, "lengths"],
  ["x@0, x@16, #", { addvl: 0x04205000, addpl: 0x04605000 }, "lengths"],
  ["z@0, [x@5]", { ldr: 0x85804000, str: 0xe5804000 }],
  ["z@0, [x@5, #, mul vl]", { ldr: 0x85804000, str: 0xe5804000 }, "position"],
  ["p@0, [x@5]", { ldr: 0x85800000, str: 0xe5800000 }],
  ["p@0, [x@5, #, mul vl]", { ldr: 0x85800000, str: 0xe5800000 }, "position"],
];
