/**
 * The immediates that the names of comparisons of floats stand for.
 *
 * @module
 */

const numbered = (names: string): [string, number][] => names.split(" ").map((name, number) => [name, number]);

/** SSE has the first eight. */
export const PREDICATES: Readonly<Record<string, number | undefined>> = Object.fromEntries([
  ...numbered(
    "eq lt le unord neq nlt nle ord eq_uq nge ngt false neq_oq ge gt true " +
      "eq_os lt_oq le_oq unord_s neq_us nlt_uq nle_uq ord_s eq_us nge_uq ngt_uq false_os neq_os ge_oq gt_oq true_us",
  ),
  ...numbered(
    "eq_oq lt_os le_os unord_q neq_uq nlt_us nle_us ord_q eq_uq nge_us ngt_us false_oq neq_oq ge_os gt_os true_uq",
  ),
]);
