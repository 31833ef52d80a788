/**
 * What a client and the server say to each other. A connection carries one request, and replies until the last.
 *
 * A frame is two 32-bit lengths, a header in JSON, and a body of bytes: the input, or the output.
 *
 * @module
 */

import type { HostOptions } from "../../api/processor.ts";

export interface CompileRequest {
  readonly kind: "compile";
  /** The client's `currentEdition()`. */
  readonly edition: string;
  readonly options: HostOptions;
  readonly architecture?: string;
  readonly jobs?: number;
  readonly usesCache?: boolean;
  /** For a link of several modules, which lie end to end in the body. */
  readonly modules?: readonly { readonly fileName: string; readonly length: number }[];
}

export type Request = CompileRequest | { readonly kind: "status" | "stop" };

export interface Status {
  readonly kind: "status";
  readonly pid: number;
  readonly seconds: number;
  readonly residentBytes: number;
  readonly workers: number;
  readonly busy: number;
  readonly waiting: number;
  readonly modules: number;
  /** Functions that came from the cache. */
  readonly hits: number;
}

/** After `declined`, the client compiles by itself. So a fault is always reported as the ordinary command does. */
export type Verdict =
  | { readonly kind: "compiled" | "refused"; readonly messages: readonly string[] }
  | { readonly kind: "declined" };

export type Reply =
  | Verdict
  | Status
  | { readonly kind: "progress"; readonly fraction: number }
  | { readonly kind: "outdated" };

export interface Frame<Header> {
  readonly header: Header;
  readonly body: Uint8Array<ArrayBuffer>;
}

export const NO_BYTES: Uint8Array<ArrayBuffer> = new Uint8Array();

export const DECLINED: Frame<Verdict> = { header: { kind: "declined" }, body: NO_BYTES };

const LENGTHS_BYTES = 8;

export async function writeFrame<Header>(to: Deno.Conn, header: Header, body: Uint8Array = NO_BYTES): Promise<void> {
  const json = new TextEncoder().encode(JSON.stringify(header));
  const start = new Uint8Array(LENGTHS_BYTES + json.length);
  new Uint32Array(start.buffer, 0, 2).set([json.length, body.length]);
  start.set(json, LENGTHS_BYTES);
  for (let rest of [start, body]) {
    while (rest.length > 0) rest = rest.subarray(await to.write(rest));
  }
}

async function readExactly(from: Deno.Conn, length: number): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = new Uint8Array(length);
  for (let filled = 0; filled < length;) {
    const count = await from.read(bytes.subarray(filled));
    if (count === null) throw new Deno.errors.UnexpectedEof("The connection was closed");
    filled += count;
  }
  return bytes;
}

export async function readFrame<Header>(from: Deno.Conn, mostBytes = Infinity): Promise<Frame<Header>> {
  const [headerBytes, bodyBytes] = new Uint32Array((await readExactly(from, LENGTHS_BYTES)).buffer);
  if (headerBytes + bodyBytes > mostBytes) throw new RangeError("The frame is too long");
  const header = JSON.parse(new TextDecoder().decode(await readExactly(from, headerBytes)));
  return { header, body: await readExactly(from, bodyBytes) };
}
