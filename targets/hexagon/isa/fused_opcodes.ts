/**
 * The two ways for a pair of instructions to share a word. A _duplex_ holds two sub-instructions of 13 bits, and takes
 * slots 1 and 0. A _compound_ is a jump with the comparison or the move before it. Both can name only r0 to r7 and r16
 * to r23.
 *
 * @module
 */

/** A duplex's class says which of these groups each half is in. */
export type Group = "A" | "L1" | "L2" | "S1" | "S2";

export const SUB_INSTRUCTIONS: Readonly<Record<Group, string>> = {
  A: `
    011iiiiiidddd  Rd = add(r29,#u6:2)
    00iiiiiiixxxx  Rx = add(Rx,##s7)
    110100000dddd  Rd = #-1
    010iiiiiidddd  Rd = ##u6
    10000ssssdddd  Rd = Rs
    10001ssssdddd  Rd = add(Rs,#1)
    10010ssssdddd  Rd = and(Rs,#1)
    10011ssssdddd  Rd = add(Rs,#-1)
    10100ssssdddd  Rd = sxth(Rs)
    10101ssssdddd  Rd = sxtb(Rs)
    10110ssssdddd  Rd = zxth(Rs)
    10111ssssdddd  Rd = and(Rs,#255)
    11000ssssxxxx  Rx = add(Rx,Rs)
    11001ssss00ii  p0 = cmp.eq(Rs,#u2)
    111000ii00ddd  Rdd = combine(#0,#u2)
    111000ii01ddd  Rdd = combine(#1,#u2)
    111000ii10ddd  Rdd = combine(#2,#u2)
    111000ii11ddd  Rdd = combine(#3,#u2)
    11101ssss0ddd  Rdd = combine(#0,Rs)
    11101ssss1ddd  Rdd = combine(Rs,#0)`,
  L1: `
    0iiiissssdddd  Rd = memw(Rs+#u4:2)
    1iiiissssdddd  Rd = memub(Rs+#u4)`,
  L2: `
    00iiissssdddd  Rd = memh(Rs+#u3:1)
    01iiissssdddd  Rd = memuh(Rs+#u3:1)
    10iiissssdddd  Rd = memb(Rs+#u3)
    1110iiiiidddd  Rd = memw(r29+#u5:2)
    11110iiiiiddd  Rdd = memd(r29+#u5:3)
    1111100000000  deallocframe
    1111101000000  dealloc_return
    1111111000000  jumpr r31`,
  S1: `
    0iiiisssstttt  memw(Rs+#u4:2) = Rt
    1iiiisssstttt  memb(Rs+#u4) = Rt`,
  S2: `
    00iiisssstttt  memh(Rs+#u3:1) = Rt
    0100iiiiitttt  memw(r29+#u5:2) = Rt
    0101iiiiiittt  memd(r29+#s6:3) = Rtt
    10000ssssiiii  memw(Rs+#u4:2) = #0
    10001ssssiiii  memw(Rs+#u4:2) = #1
    10010ssssiiii  memb(Rs+#u4) = #0
    10011ssssiiii  memb(Rs+#u4) = #1
    1110iiiii0000  allocframe(#u5:3)`,
};

/** By the group in slot 0, and then by that in slot 1. */
export const DUPLEX_CLASSES: Readonly<Record<Group, Partial<Record<Group, number>>>> = {
  A: { A: 3 },
  L1: { L1: 0, A: 4 },
  L2: { L1: 1, L2: 2, A: 5 },
  S1: { A: 6, L1: 8, L2: 9, S1: 10 },
  S2: { A: 7, S1: 11, L1: 12, L2: 13, S2: 14 },
};

/** Each comparison, with the two bits that stand for it and the five that hold its second operand. */
const WITH_CONSTANTS = [
  ["cmp.eq(Rs,#U5)", "00", "IIIII"],
  ["cmp.gt(Rs,#U5)", "01", "IIIII"],
  ["cmp.gtu(Rs,#U5)", "10", "IIIII"],
  ["cmp.eq(Rs,#-1)", "11", "00000"],
  ["cmp.gt(Rs,#-1)", "11", "00001"],
  ["tstbit(Rs,#0)", "11", "00011"],
];
const WITH_REGISTERS = [["cmp.eq(Rs,Rt)", "00"], ["cmp.gt(Rs,Rt)", "01"], ["cmp.gtu(Rs,Rt)", "10"]];

export function compounds(): string {
  let rows = `
    0001011000iiddddPPIIIIIIiiiiiii0  Rd = #U6; jump ##r9:2
    0001011100iissssPP00ddddiiiiiii0  Rd = Rs; jump ##r9:2`;
  for (const p of [0, 1]) {
    for (const [not, sign] of ["", "!"].entries()) {
      for (const [taken, hint] of ["nt", "t"].entries()) {
        const row = (high: string, low: string, test: string): string =>
          `\n0001${high}${not}iissssPP${taken}${low}iiiiiii0  p${p} = ${test}; if (${sign}p${p}.new) jump:${hint} ##r9:2`;
        for (const [test, code, second] of WITH_CONSTANTS) rows += row(`00${p}${code}`, second, test);
        for (const [test, code] of WITH_REGISTERS) rows += row(`010${code}`, `${p}tttt`, test);
      }
    }
  }
  return rows;
}
