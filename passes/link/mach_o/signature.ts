/**
 * An ad-hoc code signature, without which macOS on arm64 runs nothing. It names no signer: its code directory only
 * holds the SHA-256 of each 4 KiB of the file before it. Unlike the rest of the file, it is big-endian.
 *
 * @module
 */

import { alignUp } from "../../../core/support/bits.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { sha256 } from "../../../core/support/sha256.ts";

const EMBEDDED_SIGNATURE = 0xfade0cc0;
const CODE_DIRECTORY = 0xfade0c02;
/** The first version that says which segment is executable. */
const VERSION = 0x20400;
/** With the second flag, `codesign` and `strip` replace the signature without being forced to. */
const AD_HOC = 0x2, LINKER_SIGNED = 0x20000;
const SHA_256 = 2;
const MAIN_BINARY = 1n;

const PAGE_SHIFT = 12;
const PAGE_BYTES = 2 ** PAGE_SHIFT;
const HASH_BYTES = 32;
const DIRECTORY_AT = 24;
const DIRECTORY_BYTES = 88;
const IDENTIFIER = "a.out";
const HASHES_AT = alignUp(DIRECTORY_AT + DIRECTORY_BYTES + IDENTIFIER.length + 1, 16);

/** The size of the signature for so many bytes. The header must state it before it is signed. */
export function signatureBytes(signedBytes: number): number {
  return HASHES_AT + HASH_BYTES * Math.ceil(signedBytes / PAGE_BYTES);
}

/** `textBytes` is the size of the executable segment, with which the file starts. */
export function signatureOf(signed: Uint8Array, textBytes: number): Uint8Array {
  const size = signatureBytes(signed.length);
  const out = new ByteBuffer(false);

  // One blob, in the slot of the code directory.
  out.numbers(4, EMBEDDED_SIGNATURE, size, 1, 0, DIRECTORY_AT, 0);

  out.numbers(4, CODE_DIRECTORY, size - DIRECTORY_AT, VERSION, AD_HOC | LINKER_SIGNED);
  out.numbers(4, HASHES_AT - DIRECTORY_AT, DIRECTORY_BYTES);
  out.numbers(4, 0, Math.ceil(signed.length / PAGE_BYTES), signed.length);
  out.bytes([HASH_BYTES, SHA_256, 0, PAGE_SHIFT]);
  // No scattered pages, no team, and no limit beyond 4 GB.
  out.extend(24);
  for (const value of [0n, BigInt(textBytes), MAIN_BINARY]) out.integer(8, value);
  out.text(IDENTIFIER, HASHES_AT - out.length);

  for (let at = 0; at < signed.length; at += PAGE_BYTES) out.bytes(sha256(signed.subarray(at, at + PAGE_BYTES)));
  return out.view();
}
