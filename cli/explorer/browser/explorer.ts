/**
 * The page's behaviour: which step each pane shows, what is selected, and the keys.
 *
 * @module
 */

import type { TraceItem, TraceStep } from "../../../api/trace/steps.ts";
import type { DrawnFunction, PageData } from "../drawing.ts";
import { byId, element, fill, type PageElement, type PageEvent } from "./dom.ts";
import { type Choose, GraphPane, type Pane, TextPane } from "./panes.ts";

export class Explorer {
  readonly #graph: GraphPane;
  readonly #panes: readonly Pane[];
  #function: DrawnFunction;
  #current = 0;
  #selected: { readonly item: TraceItem; readonly pane: Pane } | undefined;

  constructor(private readonly data: PageData) {
    const choose: Choose = (item, pane) => this.#select(item, pane);
    const text = (id: string): Pane => new TextPane(id, choose);
    this.#function = data.functions[0];
    this.#graph = new GraphPane(
      "dag",
      choose,
      data.shapes,
      (step) => this.#function.drawings[this.#function.steps.indexOf(step)],
    );
    this.#panes = [text("ir"), this.#graph, text("before"), text("after"), text("assembly")];
    byId("title").textContent = `${data.title} · seldag`;
    fill(byId("function"), data.functions.map(({ name }, value) => element("option", { value }, [`@${name}`])));
    this.#listen();
    this.#open(0);
  }

  #listen(): void {
    const on = (id: string, type: string, listener: (event: PageEvent) => void): void =>
      byId(id).addEventListener(type, (event) => {
        listener(event);
        if (type === "change") event.target.blur();
      });
    on("function", "change", ({ target }) => this.#open(Number(target.value)));
    on("block", "change", ({ target }) => (this.#graph.turnTo(Number(target.value)), this.#paint()));
    on("search", "input", () => this.#paint());
    on("larger", "click", () => this.#graph.zoomBy(1.25));
    on("smaller", "click", () => this.#graph.zoomBy(0.8));
    on("fit", "click", () => this.#graph.zoomBy());
    on("page", "keydown", (event) => this.#press(event));
    on("dag", "wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.#graph.zoomBy(event.deltaY < 0 ? 1.1 : 0.9);
    });
  }

  #press(event: PageEvent): void {
    const { key, target, shiftKey, ctrlKey, metaKey, altKey } = event;
    const isSearching = target === byId("search");
    const keys: Readonly<Record<string, (() => void) | undefined>> = isSearching
      ? { Enter: () => this.#nextMatch(shiftKey ? -1 : 1), Escape: () => target.blur() }
      : {
        "ArrowLeft": () => this.#goTo(this.#current - 1),
        "ArrowRight": () => this.#goTo(this.#current + 1),
        "ArrowUp": () => this.#move(-1),
        "ArrowDown": () => this.#move(1),
        "[": () => (this.#graph.turnBy(-1), this.#paint()),
        "]": () => (this.#graph.turnBy(1), this.#paint()),
        "+": () => this.#graph.zoomBy(1.25),
        "=": () => this.#graph.zoomBy(1.25),
        "-": () => this.#graph.zoomBy(0.8),
        "0": () => this.#graph.zoomBy(),
        "/": () => byId("search").focus(),
        "Escape": () => (this.#selected = undefined, this.#paint()),
      };
    if (!keys[key] || ctrlKey || metaKey || altKey || target.tagName === "SELECT") return;
    event.preventDefault();
    keys[key]();
  }

  #open(index: number): void {
    this.#function = this.data.functions[index];
    this.#selected = undefined;
    byId("error").textContent = this.#function.error ?? "";
    this.#goTo(this.#function.error ? Infinity : 1);
  }

  #paneOf(step: TraceStep): Pane {
    const { steps } = this.#function;
    const allocated = steps.findIndex(({ phase }) => phase === "allocate");
    const id = step.shows !== "code"
      ? step.shows
      : allocated >= 0 && steps.indexOf(step) >= allocated
      ? "after"
      : "before";
    return this.#panes.find((pane) => pane.id === id)!;
  }

  /** Every other pane shows the last of its steps. */
  #goTo(index: number): void {
    const { steps } = this.#function;
    this.#current = Math.max(0, Math.min(index, steps.length - 1));
    const current = steps[this.#current];
    for (const pane of this.#panes) {
      const own = steps.filter((step) => this.#paneOf(step) === pane);
      pane.show(own.includes(current) ? current : own.at(-1), own.includes(current));
    }
    fill(byId("phases"), steps.map((step, i) => this.#phaseButton(step, i)));
    const pane = current && this.#paneOf(current);
    const changed = pane?.items.filter(({ change }) => change) ?? [];
    const causes = Map.groupBy(changed, ({ cause }) => cause ?? `${current.phase} itself`);
    fill(byId("causes"), [...causes].map(([cause, items]) => this.#causeButton(cause, items, pane)));
    if (this.#selected) return this.#select(this.#selected.item, this.#selected.pane);
    if (changed.length > 0) pane.reveal(changed[0]);
    this.#paint();
  }

  #counts(items: readonly TraceItem[]): PageElement[] {
    return ([["added", "+"], ["removed", "−"]] as const).flatMap(([change, sign]) => {
      const { length } = items.filter((item) => item.change === change);
      return length ? [element("span", { class: change }, [sign + length])] : [];
    });
  }

  #phaseButton({ phase, shows, blocks }: TraceStep, index: number): PageElement {
    const counts = this.#counts(blocks.flatMap(({ items }) => items));
    const isIdle = counts.length === 0 && this.#function.steps[index - 1]?.shows === shows;
    const attributes = { "class": isIdle ? "idle" : "", "aria-pressed": String(index === this.#current) };
    return element("button", attributes, [phase, ...counts], () => this.#goTo(index));
  }

  /** Each click goes on to the next of the items. */
  #causeButton(cause: string, items: readonly TraceItem[], pane: Pane): PageElement {
    const next = (): void => this.#select(items[(items.indexOf(this.#selected?.item!) + 1) % items.length], pane);
    return element("button", {}, [cause, ...this.#counts(items)], next);
  }

  #move(count: number): void {
    const pane = this.#selected?.pane ?? this.#paneOf(this.#function.steps[this.#current]);
    const next = pane.items[pane.items.indexOf(this.#selected?.item!) + count];
    if (next) this.#select(next, pane);
  }

  #matches(): (readonly [TraceItem, Pane])[] {
    const wanted = byId("search").value.toLowerCase();
    const isMatch = ({ text, cause, change }: TraceItem): boolean =>
      `${text} ${change && cause || ""}`.toLowerCase().includes(wanted);
    return wanted ? this.#panes.flatMap((pane) => pane.items.filter(isMatch).map((item) => [item, pane] as const)) : [];
  }

  #nextMatch(count: number): void {
    const matches = this.#matches();
    const at = matches.findIndex(([item]) => item === this.#selected?.item);
    if (matches.length > 0) this.#select(...matches.at((at < 0 && count < 0 ? -1 : at + count) % matches.length)!);
  }

  #isRelated({ lines }: TraceItem): boolean {
    return lines.some((line) => this.#selected?.item.lines.includes(line));
  }

  /** The item may be of a step that the pane no longer shows. */
  #select(chosen: TraceItem, pane: Pane): void {
    const item = pane.items.find(({ id }) => id === chosen.id) ?? chosen;
    this.#selected = { item, pane };
    for (const each of this.#panes) {
      const first = each.items.includes(item) ? item : each.items.find((other) => this.#isRelated(other));
      if (first) each.reveal(first);
    }
    this.#paint();
  }

  #paint(): void {
    const item = this.#selected?.item;
    const matches = new Set(this.#matches().map(([match]) => match));
    for (const pane of this.#panes) {
      pane.mark("selected", (each) => each === item);
      pane.mark("related", (each) => this.#isRelated(each));
      pane.mark("match", (each) => matches.has(each));
    }
    this.#graph.markArrowsOf(item?.id);
    byId("found").textContent = byId("search").value ? `${matches.size} found` : "";
    const cause = item?.cause
      ? `${item.change === "removed" ? "removed" : "made"} by ${item.cause}`
      : item?.change ?? "";
    fill(byId("selection"), item ? [element("code", {}, [item.text.trim()]), cause] : []);
  }
}
