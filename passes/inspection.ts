/**
 * The printers and checkers of snapshots, which only a compile that is shown or verified loads.
 *
 * @module
 */

export { dumpDag } from "../core/dag/dump.ts";
export { verifyDag } from "../core/dag/verify.ts";
export { printFunction } from "../core/ir/print.ts";
export { dumpCode } from "../core/machine/dump.ts";
export { freezeBody, freezeCode, freezeDag, freezeNode } from "./freeze.ts";
export { checkAllocation } from "./regalloc/check/symbolic.ts";
export { coverOf, mnemonicsOf } from "./select/cover.ts";
