/**
 * The patterns that depend on the code model.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { form, table } from "../../../core/machine/form.ts";
import { emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { tree } from "../../../core/pattern/term.ts";
import { X } from "../views.ts";
import { leafPatterns, MOST_OFFSET, type Reach } from "./leaves.ts";
import { x } from "./vocabulary.ts";

/** In the small model all lies within 4 GiB, so `adrp` reaches its page. */
export const SMALL: Reach = {
  local: "adrp {0}, {1:page}\nadd {0}, {0}, {1:low}",
  mostOffset: MOST_OFFSET,
  fromGot: "adrp {0}, {1:gotPage}\nldr {0}, [{0}, {1:gotLow}]",
  pooled: "adrp x16, {1:page}\nldr {0}, [x16, {1:low}]",
  table: "adrp x16, {1:page}\nadd x16, x16, {1:low}",
};

function throughTable(reach: Reach): Pattern {
  const lines = `${reach.table}\nldrsw x17, [x16, {0}, lsl #2]\nadd x16, x16, x17\nbr x16`;
  return pattern(tree(Op.jumpTable, [x]), emit(form(lines, [X.use, table], { control: "indirect" }), x));
}

const known = new Map<Reach, readonly Pattern[]>();

/** The same list each time, so that another model can take these patterns out again. */
export function addressingPatterns(reach: Reach): readonly Pattern[] {
  if (!known.has(reach)) known.set(reach, [...leafPatterns(reach), throughTable(reach)]);
  return known.get(reach)!;
}
