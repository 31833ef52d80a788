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
import type { Queue, Share } from "./queue.ts";
import { mayStartWorkers, startWorker, type Thread } from "./threads.ts";
import "./worker.ts";

/** A module to read, and then the queue of its functions. */
export type Request =
  | { readonly source: SourceMessage; readonly options: CompileOptions; readonly targetModule?: string }
  | Queue;

/** What a main thread needs of those that help it. */
export type Helpers = Pick<WorkerPool, "size" | "grow" | "send" | "collect">;

export class WorkerPool implements Disposable {
  #workers: Thread[] = [];
  #hasFailed = false;
  /** Told of each share, and of the loss of the workers. */
  #listener: ((share: Share | undefined) => void) | undefined;

  get size(): number {
    return this.#workers.length;
  }

  /** Starts workers until there are `size`, if it can. */
  grow(size: number): void {
    while (this.size < size && !this.#hasFailed && mayStartWorkers()) {
      this.#workers.push(startWorker<Share>((share) => this.#listener?.(share), () => this.#fail()));
    }
  }

  #fail(): void {
    this.#hasFailed = true;
    this[Symbol.dispose]();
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
