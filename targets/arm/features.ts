/**
 * The processors and features that we refuse.
 *
 * @module
 */

/** Those before ARMv7, those that run only Thumb code, and those without double precision. */
export const REFUSED_PROCESSORS =
  /^(arm\d.*|strongarm.*|mpcore.*|xscale|iwmmxt|ep9312|cortex-m.*|sc\d+|star-mc.*|cortex-r(4|52.*))$/;

/** Those that the code cannot do without. */
const NEEDED = "fp64 fpregs(64)? vfp2(sp)? vfp3d16(sp)? aclass dsp db v[4-7](t|te|k|t2|m|clrex)?";
/** Those that ask for other code. */
const UNMET = `soft-float strict-align execute-only long-calls no-movt noarm mclass reserve-.* harden-sls-.*
  aapcs-frame-chain.* big-endian-instructions read-tp-tpidr(prw|urw) armv[2-6].* armv\\d.*-m.*`;
export const REFUSED_FEATURES = new RegExp(`^(-(${NEEDED})|\\+(${UNMET}))$`.replace(/\s+/g, "|"));
