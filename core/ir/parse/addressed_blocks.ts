/**
 * Finds the blocks whose address is taken, without reading every function's body.
 *
 * The text is searched for the keyword. A match in a comment or a string at worst names a block too many.
 *
 * @module
 */

import { E } from "../../support/deps.ts";
import { attempt } from "../../support/refusal.ts";
import type { Global } from "../module.ts";
import { pointerType } from "../type.ts";
import type { Reader } from "./reader.ts";
import { readValue } from "./values.ts";

/** Requires: the globals have been read. */
export function findAddressedBlocks(reader: Reader): ReadonlyMap<Global, ReadonlySet<string>> {
  const found = new Map<Global, Set<string>>();
  for (const { index } of reader.source.matchAll(/blockaddress\s*\(/g)) {
    const read = attempt(() => {
      reader.seek(index);
      return readValue(reader, pointerType());
    });
    if (E.isLeft(read) || read.right.kind !== "blockaddress") continue;
    const { function: owner, block } = read.right;
    found.set(owner, (found.get(owner) ?? new Set<string>()).add(block));
  }
  return found;
}
