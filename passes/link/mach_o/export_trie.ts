/**
 * The export trie: a radix tree of the names that an image offers to `dlsym` and to libraries.
 *
 * A node holds the export whose name ends there, if any, and then each edge's letters and its child's offset. Every
 * offset is padded to one width, so a node's size does not depend on where its children lie.
 *
 * @module
 */

import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { unsignedLeb } from "../../../core/support/leb128.ts";
import { bytesOf } from "../../emit/text.ts";

/** A symbol that the image offers. */
export interface Export {
  readonly name: string;
  /** From the start of the image. */
  readonly offset: number;
  readonly isThreadLocal: boolean;
  readonly isWeak: boolean;
}

const THREAD_LOCAL = 1, WEAK = 4;
const OFFSET_BYTES = 4;

/** The sorted exports that share their first `depth` letters, and where their parent's edge keeps its offset. */
interface Node {
  readonly exports: readonly Export[];
  readonly depth: number;
  readonly edgeAt?: number;
}

function sharedLetters(exports: readonly Export[], known: number): number {
  const first = exports[0].name;
  const last = exports.at(-1)!.name;
  let count = known;
  while (count < first.length && first[count] === last[count]) count++;
  return count;
}

/** A character for each byte, since an edge may end within a character of UTF-8. */
function latin1(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
}

function meaningOf({ offset, isThreadLocal, isWeak }: Export): number[] {
  return [(isThreadLocal ? THREAD_LOCAL : 0) | (isWeak ? WEAK : 0), ...unsignedLeb(offset)];
}

/** Requires: no name appears twice. */
export function exportTrie(all: readonly Export[]): Uint8Array {
  const out = new ByteBuffer();
  const encoder = new TextEncoder();
  const inBytes = all.map((each) => ({ ...each, name: latin1(encoder.encode(each.name)) }));
  const queue: Node[] = [{ exports: inBytes.sort((a, b) => a.name < b.name ? -1 : 1), depth: 0 }];
  for (const { exports, depth, edgeAt } of queue) {
    if (edgeAt !== undefined) out.view().set(unsignedLeb(out.length, OFFSET_BYTES), edgeAt);
    const endsHere = exports[0]?.name.length === depth;
    const meaning = endsHere ? meaningOf(exports[0]) : [];
    const children = groupBy(exports.slice(Number(endsHere)), ({ name }) => name[depth]);
    out.bytes([meaning.length, ...meaning, children.size]);
    for (const child of children.values()) {
      const shared = sharedLetters(child, depth);
      out.bytes(bytesOf(`${child[0].name.slice(depth, shared)}\0`));
      queue.push({ exports: child, depth: shared, edgeAt: out.extend(OFFSET_BYTES) });
    }
  }
  return out.view();
}
