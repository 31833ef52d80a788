/**
 * The compiler, in a browser's worker. One worker traces, and each run has its own, so the page can stop either.
 *
 * @module
 */

import "../../targets/preload.ts";
import { jitWasm } from "../../api/jit/wasm/jit.ts";
import { ProgramExit } from "../../api/jit/wasm/libc/host.ts";
import { openSource } from "../../api/sources.ts";
import type { CompileError } from "../../core/support/diagnostic.ts";
import { pageData, traceToShow } from "../explorer/data.ts";
import type { Reply, Request } from "./messages.ts";

declare const self: {
  postMessage(reply: Reply): void;
  onmessage: (event: { readonly data: Request }) => void;
};

const FILE_NAME = "playground.ll";
/** In bytes. Every write is a message, so this also bounds how many the page must handle. */
const MOST_OUTPUT = 32_768;

async function traceSource({ source, triple, optLevel }: Request): Promise<Reply> {
  const traced = traceToShow(source, { triple: triple || undefined, optLevel, fileName: FILE_NAME });
  return { kind: "traced", data: await pageData("Playground", source, traced) };
}

/** Gives writers for standard output and standard error, which share the limit. */
function writers(): ((bytes: Uint8Array) => void)[] {
  let room = MOST_OUTPUT;
  return [new TextDecoder(), new TextDecoder()].map((decoder) => (bytes) => {
    if (room < 0 || bytes.length === 0) return;
    self.postMessage({ kind: "output", text: decoder.decode(bytes.slice(0, room), { stream: true }) });
    room -= bytes.length;
    if (room < 0) self.postMessage({ kind: "ended", summary: `Stopped after ${MOST_OUTPUT / 1024} KB of output` });
  });
}

function exited(status: number): Reply {
  return { kind: "ended", summary: `Exited with status ${status & 0xff}` };
}

function failed(summary: string, { line, message }: CompileError): Reply {
  return { kind: "ended", summary, fault: { line, message } };
}

async function runSource({ source, optLevel }: Request): Promise<Reply> {
  const [write, writeError] = writers();
  const widePointers = !openSource(source).triple();
  const loaded = await jitWasm(source, { optLevel, fileName: FILE_NAME, write, writeError, widePointers });
  if (loaded._tag === "Left") return failed("Cannot run", loaded.left);
  const status = loaded.right.run();
  loaded.right[Symbol.dispose]();
  return exited(status);
}

function thrown(error: unknown): Reply {
  if (error instanceof ProgramExit) return exited(error.status);
  const { message = String(error), cause } = error as Error;
  const isLocated = typeof cause === "object" && cause !== null && "sourceLine" in cause;
  return isLocated ? failed("Stopped", cause as CompileError) : { kind: "ended", summary: message };
}

self.onmessage = async ({ data }) =>
  self.postMessage(await (data.action === "trace" ? traceSource : runSource)(data).catch(thrown));
