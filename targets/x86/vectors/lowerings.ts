/**
 * All that lowers vectors, gathered so that it is loaded together.
 *
 * @module
 */

export * from "./arithmetic.ts";
export * from "./conversions.ts";
export * from "./elements.ts";
export * from "./halves.ts";
export * from "./idioms/comparisons.ts";
export * from "./idioms/half_floats.ts";
export * from "./idioms/lanes.ts";
export * from "./idioms/products.ts";
export * from "./idioms/shifts.ts";
export * from "./idioms/truncations.ts";
export * from "./masked.ts";
export * from "./shifts.ts";
export * from "./shuffles/shuffles.ts";
