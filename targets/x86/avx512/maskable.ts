/**
 * Front ends write most masked intrinsics as a `select` of the unmasked one. This makes the two one instruction again.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node, OwnPatterns } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { Idiom } from "../../../core/target/legality.ts";
import { isMask } from "./types.ts";

export interface Maskable extends OwnPatterns {
  /** The node that these patterns belong to, with `other` in the lanes that the mask leaves out, if it can do that. */
  underMask(b: DagBuilder, node: Node, mask: Node, other: Node): Node | undefined;
}

export const MASKED_INSTRUCTION: Idiom = {
  ops: [Op.select],
  suits: ({ operands: [mask, chosen] }) =>
    isMask(mask.type) && chosen.op === Op.instruction && "underMask" in (chosen.data as OwnPatterns),
  apply: ({ operands: [mask, chosen, other] }, b) =>
    b.usesOf(chosen) > 1 ? undefined : (chosen.data as Maskable).underMask(b, chosen, mask, other),
};
