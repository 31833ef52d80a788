/**
 * The page's panes. Each shows one step: as rows of text, or as a drawn graph.
 *
 * @module
 */

import type { TraceItem, TraceStep } from "../../../api/trace/steps.ts";
import type { Drawing, Shape } from "../drawing.ts";
import { byId, element, fill, type PageElement } from "./dom.ts";

export type Choose = (item: TraceItem, pane: Pane) => void;

export abstract class Pane {
  /** Those of the whole step, drawn or not. */
  items: readonly TraceItem[] = [];
  protected readonly elements = new Map<TraceItem, PageElement>();
  protected readonly body: PageElement;
  #step: TraceStep | undefined;
  #isCurrent = false;

  constructor(readonly id: string, protected readonly choose: Choose) {
    this.body = byId(id);
  }

  /** Only the current step shows what its phase changed. */
  show(step: TraceStep | undefined, isCurrent: boolean): void {
    byId(`${this.id}-pane`).classList.toggle("current", isCurrent);
    byId(`${this.id}-phase`).textContent = step ? `after ${step.phase}` : "no phase gave any";
    if (step === this.#step && isCurrent === this.#isCurrent) return;
    [this.#step, this.#isCurrent] = [step, isCurrent];
    this.items = step?.blocks.flatMap(({ items }) => items).filter(({ change }) => isCurrent || change !== "removed") ??
      [];
    this.render(step);
  }

  protected abstract render(step: TraceStep | undefined): void;

  mark(name: string, holds: (item: TraceItem) => boolean): void {
    for (const [item, shown] of this.elements) shown.classList.toggle(name, holds(item));
  }

  reveal(item: TraceItem): void {
    const shown = this.elements.get(item)!;
    const inner = shown.getBoundingClientRect();
    const outer = this.body.getBoundingClientRect();
    const isInSight = inner.top >= outer.top && inner.bottom <= outer.bottom;
    shown.scrollIntoView({ block: isInSight ? "nearest" : "center", inline: "nearest" });
  }
}

export class TextPane extends Pane {
  protected render(step: TraceStep | undefined): void {
    const shown = new Set(this.items);
    this.elements.clear();
    const row = (item: TraceItem): PageElement => {
      const parts = [element("span", { class: "line" }, [String(item.lines[0] ?? "")]), item.text];
      const made = element("div", { class: `item ${item.change ?? ""}` }, parts, () => this.choose(item, this));
      this.elements.set(item, made);
      return made;
    };
    fill(
      this.body,
      step?.blocks.filter(({ items }) => items.length === 0 || items.some((item) => shown.has(item))).flatMap((
        { name, items },
      ) => [
        ...name ? [element("div", { class: "block" }, [name])] : [],
        ...items.filter((item) => shown.has(item)).map(row),
      ]) ?? [],
    );
  }
}

export class GraphPane extends Pane {
  #drawings: readonly Drawing[] = [];
  #index = 0;
  #name = "";
  /** Until someone zooms, each graph is fitted to the pane. */
  #zoom: number | undefined;
  #arrows: (readonly [PageElement, from: number, to: number])[] = [];
  #resize: () => number = () => 1;

  constructor(
    id: string,
    choose: Choose,
    private readonly shapes: readonly Shape[],
    private readonly drawingsOf: (step: TraceStep) => readonly Drawing[],
  ) {
    super(id, choose);
  }

  protected render(step: TraceStep | undefined): void {
    this.#drawings = step ? this.drawingsOf(step) : [];
    const changed = new Set(this.items.filter(({ change }) => change).map(({ id }) => id));
    const option = ({ name, ids, ownCount }: Drawing, value: number): PageElement =>
      element("option", { value }, [ids.slice(0, ownCount).some((id) => changed.has(id)) ? `${name} •` : name]);
    fill(byId("block"), this.#drawings.map(option));
    this.turnTo(
      this.#drawings.findIndex(({ name }) => name.split(",")[0] === this.#name.split(",")[0] && name >= this.#name),
    );
  }

  turnBy(count: number): void {
    this.turnTo(this.#index + count);
  }

  turnTo(index: number): void {
    this.#index = Math.max(0, Math.min(index, this.#drawings.length - 1));
    byId("block").value = String(this.#index);
    const drawing = this.#drawings[this.#index];
    this.elements.clear();
    fill(this.body, drawing ? [this.#draw(drawing)] : []);
    this.#name = drawing?.name ?? "";
  }

  #draw({ ids, labels, ownCount, shape }: Drawing): PageElement {
    const { width, height, boxes, arrows } = this.shapes[shape];
    const items = new Map(this.items.map((item) => [item.id, item]));
    const nodes = boxes.flatMap(([x, y, width, height], i) => {
      const item = items.get(ids[i]);
      if (!item) return [];
      const parts = [
        element("rect", { x, y, width, height, rx: 5 }),
        element("text", { x: x + width / 2, y: y + 16 }, [labels[i]]),
      ];
      const made = element(
        "g",
        { class: `item ${i < ownCount ? item.change ?? "" : "elsewhere"}` },
        parts,
        () => this.choose(item, this),
      );
      if (i < ownCount) this.elements.set(item, made);
      return [made];
    });
    this.#arrows = arrows.filter(({ from, to }) => items.has(ids[from]) && items.has(ids[to])).map(
      ({ from, to, path, isChain }) => {
        const isRemoved = [from, to].some((end) => items.get(ids[end])!.change === "removed");
        return [
          element("path", { d: path, class: `arrow ${isChain ? "chain" : ""} ${isRemoved ? "removed" : ""}` }),
          ids[from],
          ids[to],
        ];
      },
    );
    const picture = element("svg", { viewBox: `-8 -8 ${width + 16} ${height + 16}` }, [
      ...this.#arrows.map(([path]) => path),
      ...nodes,
    ]);
    this.#resize = (): number => {
      const fit = Math.min(
        1,
        (this.body.clientWidth - 20) / (width + 16),
        (this.body.clientHeight - 20) / (height + 16),
      );
      const zoom = this.#zoom ?? Math.max(fit, 0.7);
      picture.setAttribute("width", String((width + 16) * zoom));
      return zoom;
    };
    this.#resize();
    return picture;
  }

  /** Without a factor, it goes back to fitting. */
  zoomBy(factor?: number): void {
    this.#zoom = factor && Math.max(0.1, Math.min(this.#resize() * factor, 4));
    this.#resize();
  }

  markArrowsOf(id: number | undefined): void {
    for (const [path, from, to] of this.#arrows) path.classList.toggle("selected", id === from || id === to);
  }

  override reveal(item: TraceItem): void {
    if (!this.elements.has(item)) {
      this.turnTo(this.#drawings.findIndex(({ ids, ownCount }) => ids.slice(0, ownCount).includes(item.id)));
    }
    super.reveal(item);
  }
}
