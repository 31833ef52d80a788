/**
 * Makes the processor see code that was just stored. libgcc's `__clear_cache` does nothing here.
 *
 * @module
 */

import {
  Condition,
  type DagBuilder,
  doWhile,
  type Form,
  form,
  i1,
  ifElse,
  type Node,
  Op,
  perform,
  use,
} from "../kit/mod.ts";
import { GENERAL } from "./registers.ts";

/** No processor's cache blocks are smaller. */
const BLOCK_BYTES = 32;

const [WRITE_BACK, INVALIDATE] = ["dcbst", "icbi"].map((mnemonic) => form(`${mnemonic} 0, {0}`, [use(GENERAL)]));
const WAIT = form("sync", []);
const REFETCH = form("sync\nisync", []);

export function flushInstructions(b: DagBuilder, start: Node, end: Node): void {
  const forEachBlock = (instruction: Form): void =>
    void doWhile(b, [b.binary(Op.and, start, -BLOCK_BYTES)], ([block]) => {
      perform(b, instruction, block);
      const next = b.binary(Op.add, block, BLOCK_BYTES);
      return { next: [next], again: b.node(Op.setcc, i1, [next, end], Condition.ult) };
    });
  ifElse(b, b.node(Op.setcc, i1, [start, end], Condition.ult), () => {
    forEachBlock(WRITE_BACK);
    perform(b, WAIT);
    forEachBlock(INVALIDATE);
    perform(b, REFETCH);
    return [];
  }, () => []);
}
