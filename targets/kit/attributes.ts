/**
 * ELF's sections of build attributes, in the layout that ARM's ABI and GNU's tools share.
 *
 * @module
 */

import { ByteBuffer } from "../../core/support/byte_buffer.ts";
import { unsignedLeb } from "../../core/support/leb128.ts";
import { bytesOf } from "../../passes/emit/text.ts";

const FORMAT_VERSION = 0x41;
const WHOLE_FILE = 1;

/** A section with one vendor's attributes, which are numbers and hold for the whole file. */
export function attributeBytes(vendor: string, values: ReadonlyMap<number, number>, littleEndian: boolean): Uint8Array {
  const pairs = [...values].sort(([a], [b]) => a - b).flat().flatMap((number) => unsignedLeb(number));
  const name = bytesOf(`${vendor}\0`);
  // Each of the two lengths counts itself, and the second its tag too.
  const out = new ByteBuffer(littleEndian);
  out.byte(FORMAT_VERSION);
  out.number(4, 4 + name.length + 5 + pairs.length);
  out.bytes(name);
  out.byte(WHOLE_FILE);
  out.number(4, 5 + pairs.length);
  out.bytes(pairs);
  return out.copy();
}
