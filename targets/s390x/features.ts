/**
 * The processors and features that we refuse.
 *
 * @module
 */

export const REFUSED_PROCESSORS = /^(z10|arch8)$/;

/** The z196's facilities that the code cannot do without. */
const NEEDED = "distinct-ops|load-store-on-cond|fp-extension|interlocked-access1|fast-serialization|population-count";
export const REFUSED_FEATURES = new RegExp(`^(\\+(soft-float|backchain|unaligned-symbols)|-(${NEEDED}))$`);
