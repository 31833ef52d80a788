/**
 * A worker of the server. It leads one module, or helps another worker with it, as the dispatcher says.
 *
 * @module
 */

import { CompileCache } from "../../api/cache/cache.ts";
import type { NamedSource } from "../../api/link.ts";
import { LINKER } from "../../api/parts.ts";
import { loadSource } from "../../api/sources.ts";
import { readUnverifiedUnit } from "../../api/unit.ts";
import { compileWithPool, type ParallelOptions } from "../../api/workers/parallel.ts";
import type { Helpers } from "../../api/workers/pool.ts";
import { drain, type Share } from "../../api/workers/queue.ts";
import { E } from "../../core/support/deps.ts";
import { formatError, type Result } from "../../core/support/diagnostic.ts";
import { loadCommonParts, whenLoaded } from "../../core/support/on_demand.ts";
import type { CompileOptions } from "../../core/target/options.ts";
import type { Product, Unit } from "../../core/target/target.ts";
import { optimizedUnit } from "../../passes/pipeline.ts";
import { chooseTriple } from "../triple.ts";
import { isSwollenAfter } from "./heap.ts";
import { type Assignment, type Order, PROGRESS, type Report, STOP, WHOLE } from "./orders.ts";
import { DECLINED, type Frame, NO_BYTES, type Verdict } from "./protocol.ts";

declare const self: Pick<Worker, "onmessage"> & { postMessage(report: Report, transfer?: Transferable[]): void };

/** A helper hands in its work this often, so that little is left to copy at the end. */
const BATCH_MILLISECONDS = 20;

const cache = new CompileCache();

/** What has come since the latest assignment. */
let inbox: Order[] = [];
let wake = (): void => {};

async function nextOrder(): Promise<Order> {
  if (inbox.length === 0) await new Promise<void>((resolve) => wake = resolve);
  return inbox.shift()!;
}

function isStopped({ signals }: Assignment): boolean {
  return Atomics.load(signals, STOP) !== 0;
}

interface Opened {
  readonly inputs: readonly NamedSource[];
  /** The input that helpers share, which is the largest. */
  readonly shared: NamedSource;
  readonly options: CompileOptions;
}

async function open({ request, bytes }: Assignment): Promise<Opened> {
  const { architecture, modules = [{ fileName: request.options.fileName, length: bytes.length }] } = request;
  const inputs: NamedSource[] = [];
  let start = 0;
  for (const { fileName, length } of modules) {
    inputs.push({ source: await loadSource(bytes.subarray(start, start + length)), fileName });
    start += length;
  }
  const shared = inputs.reduce((a, b) => b.source.size > a.source.size ? b : a);
  const options = { ...request.options, triple: chooseTriple(request.options.triple, architecture, inputs[0].source) };
  if (inputs.length === 1) return { inputs, shared, options };
  await LINKER.load();
  return { inputs, shared, options: LINKER.get().withCommonTriple(inputs, options) };
}

/** The dispatcher has given them the module already, and they come and go as it says. */
function lentHelpers(size: number): Helpers {
  return {
    size,
    grow(): void {},
    send(request): void {
      if ("order" in request) self.postMessage({ kind: "queue", queue: request });
    },
    async collect(count: number): Promise<Share[]> {
      const shares: Share[] = [];
      while (count > 0) {
        const order = await nextOrder();
        if (order.kind !== "share" || !order.share) throw new Error("Stopped");
        shares.push(order.share);
        count -= order.share.taken;
      }
      return shares;
    },
  };
}

async function compile(assignment: Assignment): Promise<Frame<Verdict>> {
  const { inputs, shared, options } = await open(assignment);
  const messages: string[] = [];
  const poolFor = (input: number): Helpers => lentHelpers(inputs[input] === shared ? assignment.helpers : 0);
  const watched: ParallelOptions = {
    ...options,
    cache: assignment.request.usesCache ? cache : undefined,
    onWarning: (warning) => messages.push(formatError(warning)),
    onProgress(fraction: number): void {
      if (isStopped(assignment)) throw new Error("Stopped");
      Atomics.store(assignment.signals, PROGRESS, fraction * WHOLE);
    },
  };
  const product: Result<Product> = inputs.length === 1
    ? await compileWithPool(poolFor(0), shared.source, watched)
    : await LINKER.get().linkWithPools(poolFor, inputs, watched);
  if (E.isLeft(product)) {
    return { header: { kind: "refused", messages: [...messages, formatError(product.left)] }, body: NO_BYTES };
  }
  const body = typeof product.right === "string" ? new TextEncoder().encode(product.right) : product.right.slice();
  return { header: { kind: "compiled", messages }, body };
}

async function lead(assignment: Assignment): Promise<void> {
  const hitsBefore = cache.hits;
  const result = await compile(assignment).catch(() => DECLINED);
  const transfer = result.body.length > 0 ? [result.body.buffer] : [];
  self.postMessage({ kind: "done", result, hits: cache.hits - hitsBefore }, transfer);
}

async function read(assignment: Assignment): Promise<Unit> {
  const { shared, options } = await open(assignment);
  const unit = await whenLoaded(() => optimizedUnit(readUnverifiedUnit(shared.source, options)));
  await loadCommonParts();
  return unit;
}

async function help(assignment: Assignment): Promise<void> {
  // The leader reports what is wrong with a module.
  const unit = await read(assignment).catch(() => undefined);
  const order = await nextOrder();
  while (unit && order.kind === "queue" && order.queue && !isStopped(assignment)) {
    const due = performance.now() + BATCH_MILLISECONDS;
    const share = drain(order.queue, unit, undefined, () => performance.now() > due || isStopped(assignment));
    if (share.taken === 0) break;
    self.postMessage({ kind: "share", share });
  }
  self.postMessage({ kind: "free" });
}

async function carryOut(assignment: Assignment): Promise<void> {
  await (assignment.kind === "lead" ? lead : help)(assignment);
  if (isSwollenAfter(assignment.bytes.length, cache.bytes)) self.postMessage({ kind: "swollen" });
}

self.onmessage = ({ data: order }: MessageEvent<Order>): void => {
  if (order.kind === "lead" || order.kind === "help") {
    inbox = [];
    carryOut(order);
  } else {
    inbox.push(order);
    wake();
  }
};
self.postMessage({ kind: "free" });
