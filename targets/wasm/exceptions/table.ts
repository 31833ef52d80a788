/**
 * The language-specific data area (LSDA), as C++'s personality routine reads it on WebAssembly. Code has no addresses
 * there, so a call site is the number of a pad. Each leads to a chain of actions, one for each type that the pad catches.
 *
 * @module
 */

import type { Global } from "../../../core/ir/module.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { signedLeb, unsignedLeb } from "../../../core/support/leb128.ts";
import type { Gap } from "../output/routine.ts";
import type { Segment } from "../output/segments.ts";

const WORD = 4;
const OMITTED = 0xff;
const ABSOLUTE = 0;
const ULEB128 = 1;
/** The distance to the types is padded to this, so that it need not be known before their alignment is. */
const DISTANCE_BYTES = 4;
/** From the byte that holds it to the next action. */
const NEXT_ACTION = 1;

/** `pads` lists the numbers of each pad's types. `types` counts from 1, and has `undefined` for any type. */
export function exceptionTable(pads: readonly (readonly number[])[], types: readonly (Global | undefined)[]): Segment {
  const actions: number[] = [];
  const chains = new Map<string, number>();
  const sites = pads.flatMap((caught, index) => {
    if (!chains.has(`${caught}`)) {
      chains.set(`${caught}`, actions.length + 1);
      caught.forEach((type, i) => actions.push(...signedLeb(type), i + 1 < caught.length ? NEXT_ACTION : 0));
    }
    return [...unsignedLeb(index), ...unsignedLeb(chains.get(`${caught}`)!)];
  });
  const middle = [ULEB128, ...unsignedLeb(sites.length), ...sites, ...actions];
  const headerBytes = 2 + DISTANCE_BYTES;
  const size = alignUp(headerBytes + middle.length, WORD) + WORD * types.length;
  const bytes = new Uint8Array(size);
  bytes.set([OMITTED, ABSOLUTE, ...unsignedLeb(size - headerBytes, DISTANCE_BYTES), ...middle]);
  // The types count back from the end.
  const gaps = types.flatMap((type, i): Gap[] =>
    type ? [{ at: size - WORD * (i + 1), kind: "word", name: type.name, addend: 0, type: "" }] : []
  );
  return { name: ".rodata.gcc_except_table", align: WORD, size, bytes, gaps: gaps.reverse(), isString: false };
}
