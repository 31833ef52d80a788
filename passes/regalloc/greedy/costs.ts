/**
 * The allocator's prices. The unit is one move or load that runs once for each call of the function.
 *
 * @module
 */

/** The store and the load that a function pays for each callee-saved register that it uses. */
export const SAVE_COST = 2;
/** What an instruction costs for its size alone. */
export const SIZE_COST = 0.15;
/** The jump out of an edge's own block. */
export const JUMP_COST = 2;
/** A move on an edge that may need a block of its own, which several moves share. */
export const CRITICAL_COST = 1.5;
/** A reload that is folded into its user. */
export const FOLDED_LOAD_COST = 0.5;
/** The stores of a value with one def can be replaced by a single one there, so each counts for less. */
export const SINGLE_DEF_STORE_COST = 0.25;
/** A gain that is no more than rounding. */
export const NEGLIGIBLE = 1e-9;
