/**
 * Starts a worker, and reaches its parent: through `node:worker_threads` in Node and Bun, and as a web worker elsewhere.
 *
 * @module
 */

import { entryUrl, ROOT } from "../entries.ts";
import { host, IS_DENO, IS_NODE } from "../host.ts";

/** Tells our workers from any other thread. */
const WORKER_NAME = "seldag worker";

export interface Thread {
  postMessage(message: unknown): void;
  terminate(): void;
}

declare const self: Pick<Worker, "onmessage" | "postMessage">;

function nodeThreads(): typeof import("node:worker_threads") {
  return globalThis.process.getBuiltinModule("node:worker_threads");
}

/** Deno loads a worker's local files only with permission, and would stop to ask for it. Node would throw. */
export function mayStartWorkers(): boolean {
  if (IS_NODE) return globalThis.process.permission?.has("worker") ?? true;
  if (!IS_DENO || ROOT.protocol !== "file:") return true;
  return host.permissions.querySync({ name: "read", path: ROOT }).state === "granted";
}

export function startWorker<Reply>(onReply: (reply: Reply) => void, onLoss: () => void): Thread {
  const url = entryUrl("api/workers/worker");
  if (IS_NODE) {
    // A worker inherits Node's flags, and with `--input-type` among them it cannot start from a file.
    const script = `import(${JSON.stringify(url.href)})`;
    const { Worker } = nodeThreads();
    return new Worker(script, { eval: true, workerData: WORKER_NAME }).on("message", onReply).on("error", onLoss);
  }
  const worker = new Worker(url, { type: "module", name: WORKER_NAME });
  worker.onmessage = ({ data }: MessageEvent<Reply>): void => onReply(data);
  worker.onerror = (event): void => {
    event.preventDefault();
    onLoss();
  };
  return worker;
}

/** Does nothing unless `startWorker` started this thread. */
export function serveParent<Request>(serve: (request: Request, reply: (message: unknown) => void) => void): void {
  if (IS_NODE) {
    const { workerData, parentPort } = nodeThreads();
    if (workerData !== WORKER_NAME) return;
    parentPort!.on("message", (request: Request) => serve(request, (message) => parentPort!.postMessage(message)));
  } else if (Reflect.get(globalThis, "name") === WORKER_NAME) {
    self.onmessage = ({ data }: MessageEvent<Request>): void => serve(data, (message) => self.postMessage(message));
  }
}
