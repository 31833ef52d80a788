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
import { drain, type Queue, type Share } from "./queue.ts";
import { serveParent } from "./threads.ts";

let unit: Unit | undefined;

/** Each request waits for the one before, which may be loading a target. */
let previous = Promise.resolve();

async function serve(request: Request, reply: (share: Share) => void): Promise<void> {
  if ("source" in request) {
    // The main thread reports what is wrong with a module or a target.
    unit = await read(request).catch(() => undefined);
  } else if (unit) {
    const share = drain(request, unit);
    unit = undefined;
    if (share.taken > 0) reply(share);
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

serveParent<Request>((request, reply) => {
  previous = previous.then(() => serve(request, reply));
});
