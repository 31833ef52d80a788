/**
 * What a target's vector operations cost, by which `-O3` decides what to vectorize and how wide.
 *
 * @module
 */

/**
 * The cost of one register's worth of work, in lanes of 8, 16, 32 and 64 bits. The unit is a scalar addition, so it is
 * about the count of instructions. `Infinity` rules the operation out.
 */
export type CostByWidth = readonly [number, number, number, number];

/** A target's table of vector costs. An operation that it leaves out is never vectorized. */
export interface VectorCosts {
  /** The size of the registers to fill. */
  readonly registerBits: number;
  /** Although the target `needsAlignment`, a vector that is aligned as its lanes are takes one access. */
  readonly alignsOnlyLanes?: boolean;
  /** Each row's cost. A conversion is priced by its wider type, and a comparison by what it compares. */
  readonly operations: {
    /** A load or a store, however it is aligned. */
    readonly access?: CostByWidth;
    /** Also `sub`, `and`, `or` and `xor`. */
    readonly add?: CostByWidth;
    readonly multiply?: CostByWidth;
    /** `shl` or `lshr`, of every lane by the same count. */
    readonly shift?: CostByWidth;
    /** `ashr`, of every lane by the same count. */
    readonly signedShift?: CostByWidth;
    /** Any shift, with a count for each lane. */
    readonly shiftByLanes?: CostByWidth;
    /** A quotient or a remainder, where the divisor is no power of two. */
    readonly divideByConstant?: CostByWidth;
    /** Of integers. */
    readonly compare?: CostByWidth;
    readonly select?: CostByWidth;
    /** Also `abs`. */
    readonly minMax?: CostByWidth;
    /** A sum or a difference that saturates. */
    readonly saturate?: CostByWidth;
    readonly ctpop?: CostByWidth;
    readonly bswap?: CostByWidth;
    /** Adding, multiplying or comparing floats, or changing their signs. */
    readonly float?: CostByWidth;
    /** Also `sqrt`. A scalar one counts as 4. */
    readonly floatDivide?: CostByWidth;
    /** `minnum` and `maxnum`. */
    readonly floatMinMax?: CostByWidth;
    /** `floor`, `ceil`, `trunc`, `rint` and `nearbyint`. */
    readonly round?: CostByWidth;
    /** Between floats and integers that fit in a signed 32 bits. */
    readonly convert?: CostByWidth;
    /** Between floats and other integers. */
    readonly convertLarge?: CostByWidth;
    /** Doubling or halving the width of integers. */
    readonly resize?: CostByWidth;
    /** `fpext` and `fptrunc`. */
    readonly resizeFloat?: CostByWidth;
    readonly reverse?: CostByWidth;
    /** Any shuffle of two registers. */
    readonly permute?: CostByWidth;
    /** Moving one lane to or from a scalar. This is for each lane, not for each register. */
    readonly lane?: CostByWidth;
    /** Parting a register of pairs into their members, or joining them. */
    readonly interleave2?: CostByWidth;
    readonly interleave3?: CostByWidth;
    readonly interleave4?: CostByWidth;
  };
}
