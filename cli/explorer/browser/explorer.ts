/**
 * The page's behaviour: which step each pane shows, what is selected, and the keys.
 *
 * @module
 */

import type { TraceItem, TraceStep } from "../../../api/trace/steps.ts";
import type { DrawnFunction, PageData } from "../drawing.ts";
import { byId, element, fill, hasFocusIn, on, type PageElement, type PageEvent } from "./dom.ts";
import { type Choose, GraphPane, type Pane, TextPane } from "./panes.ts";
import { Relatives } from "./relatives.ts";
import { causesIn, findAll, itemsOf, type Spot } from "./search.ts";

export class Explorer {
  readonly #ir: TextPane;
  readonly #graph: GraphPane;
  readonly #listings: readonly TextPane[];
  readonly #panes: readonly Pane[];
  /** These three are set by `show`, which also starts the listening. */
  #data!: PageData;
  #function!: DrawnFunction;
  #relatives!: Relatives;
  #source: ReadonlySet<TraceItem> = new Set();
  #current = 0;
  /** Where the last data that had no error was left. */
  #place: { readonly name: string; readonly phase: string } | undefined;
  #selected: { readonly item: TraceItem; readonly pane: Pane } | undefined;
  #matches: readonly Spot[] = [];
  /** An index into those, or -1. */
  #match = -1;

  constructor() {
    const choose: Choose = (item, pane) => this.#select(item, pane);
    this.#ir = new TextPane("ir", choose, (item) => this.#remarkOn(item));
    this.#graph = new GraphPane(
      "dag",
      choose,
      ({ shape }) => this.#data.shapes[shape],
      (step) => this.#function.drawings[this.#function.steps.indexOf(step)],
    );
    this.#listings = ["before", "after", "assembly"].map((id) => new TextPane(id, choose));
    this.#panes = [this.#ir, this.#graph, ...this.#listings];
  }

  /** It opens a function that was refused, if any was. Otherwise it stays with the function and phase that it showed. */
  show(data: PageData): void {
    if (this.#data === undefined) this.#listen();
    const { functions, title } = this.#data = data;
    const earlier = this.#function as DrawnFunction | undefined;
    if (earlier && !earlier.error) this.#place = { name: earlier.name, phase: earlier.steps[this.#current].phase };
    const option = ({ name, error }: DrawnFunction, value: number): PageElement =>
      element("option", { value }, [`${name ? `@${name}` : "The module"}${error ? " (refused)" : ""}`]);
    byId("title").textContent = `${title} · seldag`;
    fill(byId("function"), functions.map(option));
    this.#search();
    const owner = functions.find(({ error }) => error) ?? functions.find(({ name }) => name === this.#place?.name);
    this.#open(owner ?? functions[0], this.#place?.phase);
  }

  #listen(): void {
    on("function", "change", ({ target }) => this.#open(this.#data.functions[Number(target.value)]));
    on("block", "change", ({ target }) => (this.#graph.turnTo(Number(target.value)), this.#paint()));
    on("search", "input", () => (this.#search(), this.#paint()));
    on("larger", "click", () => this.#zoomBy(1.25));
    on("smaller", "click", () => this.#zoomBy(0.8));
    on("fit", "click", () => this.#graph.fit());
    on("page", "keydown", (event) => this.#press(event));
    on("dag", "wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.#zoomBy(event.deltaY < 0 ? 1.1 : 0.9);
    });
  }

  #keysFor({ target, shiftKey }: PageEvent): Readonly<Record<string, (() => void) | undefined>> {
    if (target !== byId("page") && !target.closest("#explorer")) return {};
    if (target === byId("search")) {
      return {
        Enter: () => this.#nextMatch(shiftKey ? -1 : 1),
        Escape: () => target.blur(),
      };
    }
    const everywhere = {
      "/": () => byId("search").focus(),
      "Escape": () => (this.#selected = undefined, this.#paint()),
    };
    return target.tagName === "SELECT" ? everywhere : {
      ...everywhere,
      "ArrowLeft": () => this.#goTo(this.#current - 1),
      "ArrowRight": () => this.#goTo(this.#current + 1),
      "ArrowUp": () => this.#move(-1),
      "ArrowDown": () => this.#move(1),
      "[": () => (this.#graph.turnBy(-1), this.#paint()),
      "]": () => (this.#graph.turnBy(1), this.#paint()),
      "+": () => this.#zoomBy(1.25),
      "=": () => this.#zoomBy(1.25),
      "-": () => this.#zoomBy(0.8),
      "0": () => this.#graph.fit(),
    };
  }

  #press(event: PageEvent): void {
    const action = this.#keysFor(event)[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  #open(owner: DrawnFunction, phase?: string): void {
    const { steps, error, fates } = this.#function = owner;
    this.#relatives = new Relatives(fates);
    this.#source = new Set(itemsOf(owner, 0));
    this.#selected = undefined;
    byId("function").value = String(this.#data.functions.indexOf(owner));
    byId("function").classList.toggle("refused", error !== undefined);
    byId("error").textContent = error?.report ?? "";
    fill(byId("phases"), steps.map((step, i) => this.#phaseButton(step, i)));
    const wanted = steps.findIndex((step) => step.phase === phase);
    this.#goTo(error ? Infinity : wanted < 0 ? 1 : wanted);
    const faulty = this.#ir.items.find(({ lines }) => lines[0] === error?.line);
    if (faulty) this.#select(faulty, this.#ir);
  }

  #remarkOn(item: TraceItem): PageElement | undefined {
    const { error } = this.#function;
    if (!this.#source.has(item)) return undefined;
    if (item.lines[0] === error?.line) return element("span", { class: "fault" }, [error.message]);
    const fate = this.#relatives.fateOf(item.lines[0]);
    return fate && element("span", { class: "fate" }, [Relatives.describe(fate)]);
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

  /** Of the other panes, the IR's shows the source, and the rest show their last steps. */
  #goTo(index: number): void {
    const { steps } = this.#function;
    this.#current = Math.max(0, Math.min(index, steps.length - 1));
    const current = steps[this.#current];
    for (const pane of this.#panes) {
      const own = steps.filter((step) => this.#paneOf(step) === pane);
      pane.show(own.includes(current) ? current : own.at(pane === this.#ir ? 0 : -1), own.includes(current));
    }
    const buttons = Array.from(byId("phases").children);
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", String(i === this.#current)));
    // The causes are about to be replaced, and the focus would be lost with them.
    if (hasFocusIn("phases") || hasFocusIn("causes")) buttons[this.#current].focus();
    const causes = causesIn(this.#function, this.#current);
    fill(byId("causes"), Array.from(causes, ([cause, items]) => this.#causeButton(cause, items)));
    if (this.#selected) return this.#select(this.#selected.item, this.#selected.pane);
    const pane = this.#paneOf(current);
    const changed = pane.items.find(({ change }) => change);
    if (changed) pane.reveal(changed);
    this.#paint();
  }

  #counts(items: readonly TraceItem[]): PageElement[] {
    return ([["added", "+"], ["removed", "−"]] as const).flatMap(([change, sign]) => {
      const { length } = items.filter((item) => item.change === change);
      return length ? [element("span", { class: change }, [sign + length])] : [];
    });
  }

  #phaseButton({ phase, shows }: TraceStep, index: number): PageElement {
    const owner = this.#function;
    const isIdle = owner.steps[index - 1]?.shows === shows && causesIn(owner, index).size === 0;
    const parts = [phase, ...this.#counts(itemsOf(owner, index))];
    return element("button", { class: isIdle ? "idle" : "" }, parts, () => this.#goTo(index));
  }

  /** Each click goes on to the next of the items. */
  #causeButton(cause: string, items: readonly TraceItem[]): PageElement {
    let visits = 0;
    const { length } = items.filter((item) => this.#source.has(item));
    const lines = length ? [element("span", {}, [`${length} line${length > 1 ? "s" : ""}`])] : [];
    const next = (): void => this.#visit(items[visits++ % items.length]);
    return element("button", {}, [cause, ...this.#counts(items), ...lines], next);
  }

  /** Selects an item of the current step, or a line of the source. */
  #visit(item: TraceItem): void {
    this.#select(item, this.#source.has(item) ? this.#ir : this.#paneOf(this.#function.steps[this.#current]));
  }

  #move(count: number): void {
    const pane = this.#panes.find(({ id }) => hasFocusIn(id)) ?? this.#selected?.pane ??
      this.#paneOf(this.#function.steps[this.#current]);
    const next = pane.items[pane.items.indexOf(this.#selected?.item!) + count];
    if (next) this.#select(next, pane);
  }

  #search(): void {
    this.#matches = findAll(this.#data.functions, byId("search").value);
    this.#match = -1;
  }

  #nextMatch(count: number): void {
    const { length } = this.#matches;
    if (length === 0) return;
    this.#match = (Math.max(this.#match, count < 0 ? 0 : -1) + count + length) % length;
    const { owner, step, item } = this.#matches[this.#match];
    if (owner !== this.#function) this.#open(owner);
    this.#goTo(step);
    this.#visit(item);
  }

  /** A label stands for its whole block when it is selected, but its block's instructions do not light it. */
  #relation(): (item: TraceItem) => boolean {
    const heirs = this.#relatives.withHeirs(this.#selected?.item.lines ?? []);
    const all = this.#relatives.withAbsorbed(heirs);
    const isLabel = ({ text }: TraceItem): boolean => /^\s*("[^"]*"|[^\s;"]+):/.test(text);
    return (item) =>
      this.#source.has(item)
        ? item.lines.slice(0, isLabel(item) ? 1 : 2).some((line) => all.has(line))
        : item.lines.some((line) => all.has(line));
  }

  /** The item may be of a step that the pane no longer shows. */
  #select(chosen: TraceItem, pane: Pane): void {
    const item = pane.items.find(({ id }) => id === chosen.id) ?? chosen;
    this.#selected = { item, pane };
    const isRelated = this.#relation();
    const isClose = ({ lines }: TraceItem): boolean => lines[0] !== undefined && lines[0] === item.lines[0];
    for (const each of this.#panes) {
      const first = each.items.includes(item) ? item : each.items.find(isClose) ?? each.items.find(isRelated);
      if (first) each.reveal(first);
    }
    this.#paint();
  }

  #zoomBy(factor: number): void {
    const selected = this.#selected ? [this.#selected.item] : [];
    this.#graph.zoomBy(factor, [...selected, ...this.#graph.items.filter(this.#relation())]);
  }

  #paint(): void {
    const item = this.#selected?.item;
    const isRelated = this.#relation();
    const matches = new Set(this.#matches.filter(({ owner }) => owner === this.#function).map(({ item }) => item.id));
    for (const pane of this.#panes) {
      pane.mark("selected", (each) => each === item);
      pane.mark("related", isRelated);
      pane.mark("match", ({ id }) => matches.has(id));
    }
    for (const pane of this.#listings) pane.markHeadings((lines) => isRelated({ id: 0, text: "", lines }));
    this.#graph.markArrowsOf(item?.id);
    const place = this.#match < 0 ? "" : `${this.#match + 1} of `;
    byId("found").textContent = byId("search").value ? `${place}${this.#matches.length} found` : "";
    fill(byId("selection"), item ? [element("code", {}, [item.text.trim()]), this.#storyOf(item)] : []);
  }

  #storyOf(item: TraceItem): string {
    const { steps } = this.#function;
    if (!this.#source.has(item)) {
      return item.cause ? `${item.change === "removed" ? "removed" : "made"} by ${item.cause}` : item.change ?? "";
    }
    const fate = this.#relatives.fateOf(item.lines[0]);
    const sites = steps.flatMap(({ sites }) => sites).filter(({ line }) => line === item.lines[0]);
    const rules = [...new Set(sites.map(({ rule }) => rule))].filter((rule) => rule !== fate?.cause);
    return [
      ...rules.length > 0 ? [`rewritten by ${rules.join(", ")}`] : [],
      ...fate ? [`in ${steps[fate.step].phase}: ${Relatives.describe(fate)}`] : [],
    ].join("; ");
  }
}
