/**
 * The page's panes. Each shows one step: as rows of text, or as a drawn graph.
 *
 * @module
 */

import type { TraceBlock, TraceItem, TraceStep } from "../../../api/trace/steps.ts";
import type { Drawing, Shape } from "../drawing.ts";
import { bringIntoView, byId, element, fill, type PageElement } from "./dom.ts";

export type Choose = (item: TraceItem, pane: Pane) => void;

/** What to say under a line of the source. */
export type Remark = (item: TraceItem, step: TraceStep) => PageElement | undefined;

declare const ResizeObserver: new (listener: () => void) => { observe(target: PageElement): void };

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
    bringIntoView(this.elements.get(item)!, this.body);
  }
}

export class TextPane extends Pane {
  #headings: (readonly [PageElement, lines: readonly number[]])[] = [];

  constructor(id: string, choose: Choose, private readonly remark?: Remark) {
    super(id, choose);
  }

  /** Until code is allocated and placed, a phi or a jump is only a part of its block's heading. */
  markHeadings(holds: (lines: readonly number[]) => boolean): void {
    for (const [heading, lines] of this.#headings) heading.classList.toggle("related", holds(lines));
  }

  protected render(step: TraceStep | undefined): void {
    const shown = new Set(this.items);
    this.elements.clear();
    this.#headings = [];
    const heading = ({ name, label, lines = [] }: TraceBlock): PageElement => {
      const made = element("div", { class: "block" }, [label === undefined ? name : `%${label}: ${name}`]);
      this.#headings.push([made, lines]);
      return made;
    };
    const row = (item: TraceItem): PageElement => {
      const parts = [element("span", { class: "line" }, [String(item.lines[0] ?? "")]), item.text];
      const made = element("div", { class: `item ${item.change ?? ""}` }, parts, () => this.choose(item, this));
      made.append(this.remark?.(item, step!) ?? "");
      this.elements.set(item, made);
      return made;
    };
    fill(
      this.body,
      step?.blocks.filter(({ items }) => items.length === 0 || items.some((item) => shown.has(item))).flatMap((
        block,
      ) => [
        ...block.name ? [heading(block)] : [],
        ...block.items.filter((item) => shown.has(item)).map(row),
      ]) ?? [],
    );
  }
}

export class GraphPane extends Pane {
  #drawings: readonly Drawing[] = [];
  #index = 0;
  /** Until someone zooms, a graph is fitted to the pane only as far as it stays readable. */
  #zoom: number | "fit" | undefined;
  #arrows: (readonly [PageElement, from: number, to: number])[] = [];
  #resize: () => number = () => 1;

  constructor(
    id: string,
    choose: Choose,
    private readonly shapeOf: (drawing: Drawing) => Shape,
    private readonly drawingsOf: (step: TraceStep) => readonly Drawing[],
  ) {
    super(id, choose);
    new ResizeObserver(() => this.#resize()).observe(this.body);
  }

  protected render(step: TraceStep | undefined): void {
    const last = this.#drawings[this.#index];
    this.#drawings = step ? this.drawingsOf(step) : [];
    const changed = new Set(this.items.filter(({ change }) => change).map(({ id }) => id));
    const option = ({ title, ids, ownCount }: Drawing, value: number): PageElement =>
      element("option", { value }, [ids.slice(0, ownCount).some((id) => changed.has(id)) ? `${title} •` : title]);
    fill(byId("block"), this.#drawings.map(option));
    this.turnTo(this.#drawings.findLastIndex(({ name, part }) => name === last?.name && part <= last.part));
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
  }

  #draw(drawing: Drawing): PageElement {
    const { ids, labels, ownCount } = drawing;
    const { width, height, boxes, arrows } = this.shapeOf(drawing);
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
      const zoom = this.#zoom === "fit" ? Math.max(fit, 0) : this.#zoom ?? Math.max(fit, 0.7);
      picture.setAttribute("width", String((width + 16) * zoom));
      return zoom;
    };
    this.#resize();
    return picture;
  }

  fit(): void {
    this.#zoom = "fit";
    this.#resize();
  }

  /** It centres on the first of the `anchors` that is drawn, or else keeps the middle where it is. */
  zoomBy(factor: number, anchors: readonly TraceItem[]): void {
    const { body } = this;
    const before = this.#resize();
    const [across, down] = [body.clientWidth / 2, body.clientHeight / 2];
    const [x, y] = [body.scrollLeft + across, body.scrollTop + down];
    this.#zoom = Math.max(Math.min(0.1, before), Math.min(before * factor, 4));
    const growth = this.#resize() / before;
    [body.scrollLeft, body.scrollTop] = [x * growth - across, y * growth - down];
    const anchor = anchors.find((item) => this.elements.has(item));
    if (anchor) bringIntoView(this.elements.get(anchor)!, body, true);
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
