/**
 * The worker pool: the threads that help the main one, with one module at a time. They stay warm from one module to the next.
 *
 * Nothing depends on them: the main thread waits only for functions that a worker has taken, and not even for those
 * once a worker is lost.
 *
 * @module
 */

import type { SourceMessage } from "../../core/ir/source.ts";
import type { CompileOptions } from "../../core/target/options.ts";
import { entryUrl, ROOT } from "../entries.ts";
import type { Queue, Share } from "./queue.ts";
import { WORKER_NAME } from "./worker.ts";

/** A module to read, and then the queue of its functions. */
export type Request =
  | { readonly source: SourceMessage; readonly options: CompileOptions; readonly targetModule?: string }
  | Queue;

/** Deno loads a worker's local files only with permission, and would stop to ask for it. */
function mayLoadWorkers(): boolean {
  return ROOT.protocol !== "file:" || Deno.permissions.querySync({ name: "read", path: ROOT }).state === "granted";
}

/** What a main thread needs of those that help it. */
export type Helpers = Pick<WorkerPool, "size" | "grow" | "send" | "collect">;

export class WorkerPool implements Disposable {
  #workers: Worker[] = [];
  #hasFailed = false;
  /** Told of each share, and of the loss of the workers. */
  #listener: ((share: Share | undefined) => void) | undefined;

  get size(): number {
    return this.#workers.length;
  }

  /** Starts workers until there are `size`, if it can. */
  grow(size: number): void {
    while (this.size < size && !this.#hasFailed && mayLoadWorkers()) {
      const worker = new Worker(entryUrl("api/workers/worker"), { type: "module", name: WORKER_NAME });
      worker.onmessage = ({ data }: MessageEvent<Share>): void => this.#listener?.(data);
      worker.onerror = (event): void => {
        event.preventDefault();
        this.#hasFailed = true;
        this[Symbol.dispose]();
      };
      this.#workers.push(worker);
    }
  }

  send(request: Request): void {
    for (const worker of this.#workers) worker.postMessage(request);
  }

  /** The shares that hold the `count` functions which workers took. Call it before yielding to the event loop. */
  collect(count: number): Promise<Share[]> {
    const shares: Share[] = [];
    return new Promise((resolve) => {
      if (count === 0 || this.size === 0) return resolve(shares);
      this.#listener = (share): void => {
        if (share) {
          shares.push(share);
          count -= share.taken;
          if (count > 0) return;
        }
        this.#listener = undefined;
        resolve(shares);
      };
    });
  }

  [Symbol.dispose](): void {
    for (const worker of this.#workers.splice(0)) worker.terminate();
    this.#listener?.(undefined);
  }
}
