/**
 * A worker's main module. It reads a module while the main thread does, and then helps with its functions.
 *
 * @module
 */

import { E } from "../core/deps.ts";
import type { Unit } from "../core/target.ts";
import type { Request } from "./crew.ts";
import { drain } from "./queue.ts";
import { readUnverifiedUnit } from "./unit.ts";

declare const self: Pick<Worker, "onmessage" | "postMessage">;

let unit: Unit | undefined;

self.onmessage = ({ data }: MessageEvent<Request>): void => {
  if ("source" in data) {
    // The main thread reports what is wrong with a module.
    unit = E.toUnion(E.tryCatch(() => readUnverifiedUnit(data.source, data.options), () => undefined));
  } else if (unit) {
    const share = drain(data, unit);
    unit = undefined;
    if (share.taken > 0) self.postMessage(share);
  }
};
