/**
 * What `--run` gives a WebAssembly program: the command's own streams, files and environment.
 *
 * @module
 */

import { host } from "../api/host.ts";
import type { WasmFile, WasmHost } from "../api/jit/wasm/libc/host.ts";

type Read = NonNullable<WasmHost["read"]>;

const RETURN = 13, NEWLINE = 10;

function writerTo(stream: Pick<WasmFile, "writeSync">): (bytes: Uint8Array) => void {
  return (bytes) => {
    while (bytes.length > 0) bytes = bytes.subarray(stream.writeSync(bytes));
  };
}

/** Reads each CRLF as a newline, as Windows' own C library does. */
export function withPlainLineEnds(read: Read): Read {
  let ready: number[] = [];
  /** Only the next byte tells whether a carriage return stays. */
  let held: number[] = [];
  return (buffer) => {
    while (ready.length === 0) {
      const count = read(buffer);
      if (!count && held.length === 0) return null;
      const bytes = [...held, ...buffer.subarray(0, count ?? 0)];
      held = count && bytes.at(-1) === RETURN ? bytes.splice(-1) : [];
      ready = bytes.filter((byte, i) => byte !== RETURN || bytes[i + 1] !== NEWLINE);
    }
    const given = ready.splice(0, buffer.length);
    buffer.set(given);
    return given.length;
  };
}

export function processHost(): WasmHost {
  const read: Read = (buffer) => host.stdin.readSync(buffer);
  return {
    read: host.build.os === "windows" ? withPlainLineEnds(read) : read,
    write: writerTo(host.stdout),
    writeError: writerTo(host.stderr),
    files: host,
    environment: (name) => host.env.get(name),
    sleep: (milliseconds) => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds),
  };
}
