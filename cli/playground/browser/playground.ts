/**
 * The playground's behaviour. The explorer follows each edit, and the address holds the source and the choices.
 *
 * Opening a link only compiles its source. Nothing runs until someone asks.
 *
 * @module
 */

import { byId, on } from "../../explorer/browser/dom.ts";
import { Explorer } from "../../explorer/browser/explorer.ts";
import type { PlaygroundData, Reply, Request } from "../messages.ts";
import { Editor } from "./editor.ts";

declare const history: { replaceState(state: null, title: string, url: string): void };

export class Playground {
  readonly #explorer = new Explorer();
  readonly #editor = new Editor(() => this.#soon());
  readonly #script: string;
  #tracer: Worker | undefined;
  #isTracing = false;
  #runner: Worker | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  /** What the program has written, and the page does not show yet. */
  #unshown = "";

  constructor(private readonly data: PlaygroundData) {
    this.#script = URL.createObjectURL(new Blob([data.worker], { type: "text/javascript" }));
    on("target", "change", () => this.#change());
    on("level", "change", () => this.#change());
    on("run", "click", () => this.#run());
    on("stop", "click", () => this.#end("Stopped"));
    on("source", "keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.#run();
    });
    addEventListener("hashchange", () => this.#openLink());
    this.#openLink();
  }

  #openLink(): void {
    const link = new URLSearchParams(location.hash.slice(1));
    for (const [id, usual] of [["target", ""], ["level", "2"]]) {
      const isOffered = Array.from(byId(id).children).some(({ value }) => value === link.get(id));
      byId(id).value = isOffered ? link.get(id)! : usual;
    }
    this.#editor.text = link.get("source") ?? this.data.example;
    this.#end("");
    byId("output").textContent = "";
    this.#trace();
  }

  /** Waits for a pause in the typing. */
  #soon(): void {
    clearTimeout(this.#timer);
    byId("explorer").setAttribute("aria-busy", "true");
    this.#timer = setTimeout(() => this.#change(), 250);
  }

  #change(): void {
    const link = { target: byId("target").value, level: byId("level").value, source: this.#editor.text };
    history.replaceState(null, "", `#${new URLSearchParams(link)}`);
    this.#trace();
  }

  #request(action: Request["action"]): Request {
    const optLevel = Number(byId("level").value) as Request["optLevel"];
    return { action, source: this.#editor.text, triple: byId("target").value, optLevel };
  }

  /** A worker that has been replaced may still have messages on their way, so `isCurrent` is asked first. */
  #startWorker(isCurrent: (worker: Worker) => boolean, listener: (reply: Reply) => void): Worker {
    const worker = new Worker(this.#script);
    worker.onmessage = ({ data }) => isCurrent(worker) && listener(data);
    worker.onerror = ({ message }) => isCurrent(worker) && listener({ kind: "ended", summary: message });
    return worker;
  }

  #trace(): void {
    if (this.#isTracing) this.#tracer!.terminate();
    if (this.#isTracing || !this.#tracer) {
      this.#tracer = this.#startWorker((worker) => worker === this.#tracer, (reply) => this.#takeTrace(reply));
    }
    this.#isTracing = true;
    byId("explorer").setAttribute("aria-busy", "true");
    byId("progress").textContent = "Compiling…";
    this.#tracer.postMessage(this.#request("trace"));
  }

  #takeTrace(reply: Reply): void {
    this.#isTracing = false;
    byId("explorer").setAttribute("aria-busy", "false");
    byId("explorer").classList.toggle("stale", reply.kind !== "traced");
    byId("progress").textContent = "";
    if (reply.kind === "ended") this.#editor.mark([{ line: 0, message: `Internal error: ${reply.summary}` }]);
    if (reply.kind !== "traced") return;
    this.#editor.mark(reply.data.functions.flatMap(({ error }) => error ?? []));
    this.#explorer.show(reply.data);
  }

  #run(): void {
    this.#end("Running…");
    byId("output").textContent = "";
    byId("stop").disabled = false;
    this.#runner = this.#startWorker((worker) => worker === this.#runner, (reply) => this.#takeRun(reply));
    this.#runner.postMessage(this.#request("run"));
  }

  #takeRun(reply: Reply): void {
    if (reply.kind === "output") {
      if (this.#unshown === "") setTimeout(() => this.#showOutput(), 50);
      this.#unshown += reply.text;
    } else if (reply.kind === "ended") {
      if (reply.fault) this.#editor.mark([reply.fault]);
      this.#end(reply.summary);
    }
  }

  #showOutput(): void {
    const output = byId("output");
    if (this.#unshown !== "") output.append(this.#unshown);
    output.scrollTop = output.scrollHeight;
    this.#unshown = "";
  }

  #end(summary: string): void {
    this.#runner?.terminate();
    this.#runner = undefined;
    this.#showOutput();
    byId("stop").disabled = true;
    byId("status").textContent = summary;
  }
}
