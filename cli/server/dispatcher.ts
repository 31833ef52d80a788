/**
 * Gives the server's modules to its workers.
 *
 * Modules are taken in the order they came. Each gets a leader, which does what the ordinary command's main thread does.
 * Workers that are left over help the leaders of large modules, and leave after their current function when a module is
 * waiting. Large modules never hold every worker, so a small one does not wait for them.
 *
 * @module
 */

import { warmJobs } from "../../api/workers/jobs.ts";
import type { Queue } from "../../api/workers/queue.ts";
import { type Assignment, type Order, PROGRESS, type Report, STOP, WHOLE } from "./orders.ts";
import { type CompileRequest, DECLINED, type Frame, type Status, type Verdict } from "./protocol.ts";

type Thread = Pick<Worker, "postMessage" | "terminate" | "onmessage" | "onerror">;

export interface Settings {
  readonly cores: number;
  readonly startWorker: () => Thread;
  /** In milliseconds: how long a worker may take to stop, and a tiny module to show progress. */
  readonly patience?: number;
}

export interface Ticket {
  readonly result: Promise<Frame<Verdict>>;
  readonly progress: () => number;
  readonly cancel: () => void;
}

interface Job {
  readonly request: CompileRequest;
  readonly bytes: Uint8Array;
  readonly resolve: (result: Frame<Verdict>) => void;
  /** How many workers should help. */
  helpers: number;
  leader?: Seat;
  queue?: Queue;
  watchdog?: ReturnType<typeof setInterval>;
}

interface Seat {
  readonly worker: Thread;
  readonly signals: Int32Array;
  isStarting: boolean;
  isSwollen?: boolean;
  job?: Job;
  /** Runs out if the worker does not stop when its job has ended. */
  deadline?: ReturnType<typeof setTimeout>;
}

/** A module below this takes a warm worker some hundredths of a second. */
const SMALL_BYTES = 100_000;

/** A module may be one function, so it may take the patience again for each so many bytes before it counts as hung. */
const BYTES_PER_PATIENCE = 500_000;

function isSmall({ bytes }: Job): boolean {
  return bytes.length < SMALL_BYTES;
}

function isStopping({ signals }: Seat): boolean {
  return Atomics.load(signals, STOP) !== 0;
}

function progressOf({ leader }: Job): number {
  return leader ? Atomics.load(leader.signals, PROGRESS) / WHOLE : 0;
}

function tell(seat: Seat | undefined, order: Order): void {
  seat?.worker.postMessage(order);
}

export class Dispatcher {
  readonly #settings: Required<Settings>;
  /** The oldest come first, and are preferred because they are the warmest. */
  #seats: Seat[] = [];
  /** Those that have not ended, in the order they came. */
  readonly #jobs = new Set<Job>();
  #modules = 0;
  #hits = 0;

  constructor(settings: Settings) {
    this.#settings = { patience: 5000, ...settings };
  }

  census(): Pick<Status, "workers" | "busy" | "waiting" | "modules" | "hits"> {
    return {
      workers: this.#seats.length,
      busy: this.#seats.filter(({ job }) => job).length,
      waiting: this.#waiting().length,
      modules: this.#modules,
      hits: this.#hits,
    };
  }

  submit(request: CompileRequest, bytes: Uint8Array): Ticket {
    const { cores } = this.#settings;
    const { promise, resolve } = Promise.withResolvers<Frame<Verdict>>();
    const threads = Math.min(cores, request.jobs ?? warmJobs(bytes.length, cores));
    const job: Job = { request, bytes, resolve, helpers: threads - 1 };
    this.#jobs.add(job);
    this.#balance();
    const cancel = (): void => {
      this.#end(job, DECLINED);
      this.#balance();
    };
    return { result: promise, progress: () => progressOf(job), cancel };
  }

  #waiting(): Job[] {
    return [...this.#jobs].filter(({ leader }) => !leader);
  }

  #helpersOf(job: Job): Seat[] {
    return this.#seats.filter((seat) => seat.job === job && seat !== job.leader);
  }

  /** The waiting jobs that should have a leader now. */
  #admitted(): Job[] {
    const running = [...this.#jobs].filter(({ leader }) => leader);
    const admitted = this.#waiting().slice(0, Math.max(0, this.#settings.cores - running.length));
    const small = [...running, ...admitted].some(isSmall) ? undefined : this.#waiting().find(isSmall);
    return small ? [...admitted, small] : admitted;
  }

  /** A job for each core that has no work, for as long as any wants help. Those with the fewest helpers go first. */
  #vacancies(spareCores: number): Job[] {
    const places = [...this.#jobs].flatMap((job) => {
      const present = this.#helpersOf(job).length;
      return Array.from({ length: job.helpers - present }, (_, more) => ({ job, rank: present + more }));
    });
    return places.sort((a, b) => a.rank - b.rank).slice(0, Math.max(0, spareCores)).map(({ job }) => job);
  }

  #balance(): void {
    const { cores } = this.#settings;
    const admitted = this.#admitted();
    const working = this.#seats.filter((seat) => seat.job && !isStopping(seat));
    const spareCores = cores - working.length - admitted.length;
    const helping = working.filter((seat) => seat !== seat.job!.leader);
    for (const seat of helping.reverse().slice(0, Math.max(0, -spareCores))) this.#dismiss(seat);

    const free = this.#seats.filter(({ job, isStarting }) => !job && !isStarting);
    const wanted = [...admitted, ...this.#vacancies(spareCores)];
    for (const [place, seat] of free.slice(0, wanted.length).entries()) this.#assign(seat, wanted[place]);

    // A worker that is stopping will be free sooner than a new one.
    const coming = this.#seats.filter((seat) => seat.isStarting || isStopping(seat)).length;
    for (let lacking = wanted.length - free.length - coming; lacking > 0; lacking--) this.#start();
  }

  #start(): void {
    const worker = this.#settings.startWorker();
    const seat: Seat = { worker, signals: new Int32Array(new SharedArrayBuffer(8)), isStarting: true };
    worker.onmessage = ({ data }: MessageEvent<Report>): void => this.#hear(seat, data);
    worker.onerror = (event): void => {
      event.preventDefault();
      this.#lose(seat);
    };
    seat.deadline = setTimeout(() => this.#lose(seat), 4 * this.#settings.patience);
    this.#seats.push(seat);
  }

  #assign(seat: Seat, job: Job): void {
    const { request, bytes, helpers, queue } = job;
    const kind: Assignment["kind"] = job.leader ? "help" : "lead";
    seat.job = job;
    tell(seat, { kind, request, bytes, helpers, signals: seat.signals });
    if (queue) tell(seat, { kind: "queue", queue });
    if (kind === "help") return;
    job.leader = seat;
    this.#watch(job);
  }

  #watch(job: Job): void {
    let before = 0;
    job.watchdog = setInterval(() => {
      if (progressOf(job) === before) this.#lose(job.leader!);
      before = progressOf(job);
    }, this.#settings.patience * (2 + job.bytes.length / BYTES_PER_PATIENCE));
  }

  #dismiss(seat: Seat): void {
    Atomics.store(seat.signals, STOP, 1);
    // It may be waiting for a message.
    tell(seat, { kind: seat === seat.job!.leader ? "share" : "queue" });
  }

  #hear(seat: Seat, report: Report): void {
    const { job } = seat;
    const isLive = job !== undefined && this.#jobs.has(job);
    if (report.kind === "swollen") {
      seat.isSwollen = true;
      if (!job) this.#lose(seat);
      return;
    }
    if (report.kind === "share") return tell(isLive ? job.leader : undefined, report);
    if (report.kind === "queue") {
      if (!isLive) return;
      job.queue = report.queue;
      for (const helper of this.#helpersOf(job)) tell(helper, report);
      return;
    }
    // A helper that leaves unasked has found nothing more to do.
    if (isLive && !isStopping(seat)) job.helpers = 0;
    this.#free(seat);
    if (isLive && report.kind === "done") {
      this.#modules += Number(report.result.header.kind !== "declined");
      this.#hits += report.hits;
      this.#end(job, report.result);
    }
    if (seat.isSwollen) this.#lose(seat);
    else this.#balance();
  }

  #free(seat: Seat): void {
    clearTimeout(seat.deadline);
    seat.signals.fill(0);
    seat.job = undefined;
    seat.isStarting = false;
  }

  #end(job: Job, result: Frame<Verdict>): void {
    if (!this.#jobs.delete(job)) return;
    clearInterval(job.watchdog);
    job.resolve(result);
    for (const seat of this.#seats.filter((seat) => seat.job === job)) {
      this.#dismiss(seat);
      seat.deadline = setTimeout(() => this.#lose(seat), this.#settings.patience);
    }
  }

  /** Its client is left to compile alone. So are all clients if it never started, since the next may not either. */
  #lose(seat: Seat): void {
    seat.worker.onmessage = null;
    seat.worker.terminate();
    this.#seats = this.#seats.filter((other) => other !== seat);
    clearTimeout(seat.deadline);
    const lost = seat.isStarting ? [...this.#jobs] : seat.job ? [seat.job] : [];
    for (const job of lost) this.#end(job, DECLINED);
    this.#balance();
  }
}
