/**
 * How wide the operands of a vector instruction are, which its name implies. The assembler checks operands by this, and
 * Intel's syntax spells it out for those in memory.
 *
 * @module
 */

/** Gives the size of the operand that may be in memory, from the size of the vector. */
type Width = (vectorBytes: number) => number;

export interface Widths {
  /** The sizes that the vector may have. */
  readonly lengths: readonly number[];
  readonly accessed: Width;
}

const NARROW = [16], WIDE = [32], EITHER = [16, 32];
const always = (bytes: number): Width => () => bytes;
const divided = (by: number): Width => (bytes) => bytes / by;

/** The first that matches a name without its `v` holds. */
const RULES: readonly (readonly [names: RegExp, lengths: readonly number[], accessed: Width])[] = [
  [/^p(h(add|sub)u?[bwd][wdq]|sh[al].|ma(cs|dcs).*|perm)$/, NARROW, divided(1)],
  [/^p?gather.(d|ps)$/, EITHER, always(4)],
  [/^p?gather.(q|pd)$/, EITHER, always(8)],
  [/^pbroadcastb$/, EITHER, always(1)],
  [/^pbroadcastw$/, EITHER, always(2)],
  [/^(pbroadcastd|broadcastss)$/, EITHER, always(4)],
  [/^pbroadcastq$/, EITHER, always(8)],
  [/^broadcastsd$/, WIDE, always(8)],
  [/^(broadcast|insert|extract)[fi]128$/, WIDE, always(16)],
  [/^perm(d|q|ps|pd|2[fi]128)$/, WIDE, divided(1)],
  [/^p(insr|extr)b$/, NARROW, always(1)],
  [/^p(insr|extr)w$/, NARROW, always(2)],
  [/^(p(insr|extr)d|movd|(insert|extract)ps|cvtt?ss2..|cvtsi2s.l|(ld|st)mxcsr)$/, NARROW, always(4)],
  [/^(p(insr|extr)q|movq|mov[hl]p[sd]|cvtt?sd2..|cvtsi2s.q)$/, NARROW, always(8)],
  [/^cvt.*x$/, NARROW, always(16)],
  [/^cvt.*y$/, WIDE, always(32)],
  [/^[^p].*ss$/, NARROW, always(4)],
  [/^[^p].*sd$/, NARROW, always(8)],
  [/^(pmov[sz]x(bw|wd|dq)|cvt(ps2pd|dq2pd|ph2ps|ps2ph))$/, EITHER, divided(2)],
  [/^pmov[sz]x(bd|wq)$/, EITHER, divided(4)],
  [/^pmov[sz]xbq$/, EITHER, divided(8)],
  [/^ps(ll|rl|ra)[wdq]$/, EITHER, always(16)],
  [/^movddup$/, EITHER, (bytes) => bytes === 16 ? 8 : bytes],
  [/^(aesimc|aeskeygenassist|pcmp.str.|phminposuw|dppd|mov(hl|lh)ps|maskmovdqu)$/, NARROW, divided(1)],
];

export function widthsOf(mnemonic: string): Widths {
  const stem = mnemonic.replace(/^(\{vex\} )?v/, "");
  const [, lengths, accessed] = RULES.find(([names]) => names.test(stem)) ?? [undefined, EITHER, divided(1)];
  return { lengths: stem === mnemonic ? NARROW : lengths, accessed };
}

/** These halve their lanes, so the result is always in an xmm register. A suffix gives the size of a source in memory. */
export const HALVING = /^(v?cvt(?:pd2ps|t?pd2dq))([xy]?)$/;
