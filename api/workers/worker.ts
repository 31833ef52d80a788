/**
 * A worker's main module. It reads a module while the main thread does, and then helps with its functions.
 *
 * The main thread imports it too, so that it is cached, compiled and packed along with the rest.
 *
 * @module
 */

import { loadCommonParts, whenLoaded } from "../../core/support/on_demand.ts";
import type { Unit } from "../../core/target/target.ts";
import { optimizedUnit } from "../../passes/pipeline.ts";
import { importTarget } from "../outside.ts";
import { receiveSource } from "../sources.ts";
import { loadTarget, readUnverifiedUnit } from "../unit.ts";
import type { Request } from "./pool.ts";
import { drain, type Queue } from "./queue.ts";

declare const self: Pick<Worker, "onmessage" | "postMessage">;

/** Tells our workers from any other thread. */
export const WORKER_NAME = "seldag worker";

let unit: Unit | undefined;

/** Each request waits for the one before, which may be loading a target. */
let previous = Promise.resolve();

async function serve(request: Request): Promise<void> {
  if ("source" in request) {
    // The main thread reports what is wrong with a module or a target.
    unit = await read(request).catch(() => undefined);
  } else if (unit) {
    const share = drain(request, unit);
    unit = undefined;
    if (share.taken > 0) self.postMessage(share);
  }
}

async function read({ source, options, targetModule }: Exclude<Request, Queue>): Promise<Unit> {
  const target = targetModule ? await importTarget(targetModule) : undefined;
  const received = await receiveSource(source);
  await loadTarget(received, { ...options, target });
  const unit = await whenLoaded(() => optimizedUnit(readUnverifiedUnit(received, { ...options, target })));
  await loadCommonParts();
  return unit;
}

if (Reflect.get(globalThis, "name") === WORKER_NAME) {
  self.onmessage = ({ data }: MessageEvent<Request>): void => {
    previous = previous.then(() => serve(data));
  };
}
