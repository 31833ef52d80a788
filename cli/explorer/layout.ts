/**
 * Lays out a trace's DAGs with Graphviz, a block at a time, and a large block in parts.
 *
 * Graphviz is told only of sizes and edges. So none of the input's text reaches it, and the many graphs that have the
 * same shape are laid out once.
 *
 * @module
 */

import { instance } from "npm:@viz-js/viz@3.31.0";
import type { TraceItem, TraceStep } from "../../api/trace/steps.ts";
import type { Drawing, Shape } from "./drawing.ts";

/** More would be too slow to lay out, and too much to take in. */
const MOST_NODES = 60, MOST_CHARACTERS = 44;
const POINTS_PER_INCH = 72;
const CHARACTER_WIDTH = 7.3;
const PADDING = 16;
const HEIGHT = 24;

function parsePlain(text: string): Shape {
  const rows = text.split("\n").map((line) => line.split(" "));
  const points = (inches: string): number => Math.round(Number(inches) * POINTS_PER_INCH);
  const [width, height] = rows[0].slice(2).map(points);
  const of = (kind: string): string[][] => rows.filter(([first]) => first === kind);
  const boxes: Shape["boxes"][number][] = [];
  for (const [, index, ...sizes] of of("node")) {
    const [x, y, across] = sizes.slice(0, 3).map(points);
    boxes[Number(index)] = [x - across / 2, height - y - HEIGHT / 2, across, HEIGHT];
  }
  const arrows = of("edge").map(([, from, to, count, ...rest]) => {
    const [x, y, ...curve] = rest.slice(0, 2 * Number(count)).map((each, i) =>
      i % 2 ? height - points(each) : points(each)
    );
    return {
      from: Number(from),
      to: Number(to),
      path: `M${x} ${y}C${curve.join(" ")}`,
      isChain: rest.includes("dashed"),
    };
  });
  return { width, height, boxes, arrows };
}

function clipped(text: string): string {
  return text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS - 1)}…` : text;
}

export class Layouts {
  readonly shapes: Shape[] = [];
  readonly #known = new Map<string, number>();

  private constructor(private readonly render: (dot: string) => string) {}

  static async start(): Promise<Layouts> {
    const viz = await instance();
    return new Layouts((dot) => viz.renderString(dot, { format: "plain" }));
  }

  drawingsOf({ shows, blocks }: TraceStep): Drawing[] {
    return shows !== "dag" ? [] : blocks.flatMap(({ name, label, items }) => {
      const title = label === undefined ? name : `${name} %${label}`;
      const count = Math.ceil(items.length / MOST_NODES);
      const size = Math.ceil(items.length / count);
      return Array.from(
        { length: count },
        (_, part) => ({
          name,
          part,
          title: count > 1 ? `${title}, part ${part + 1}` : title,
          ...this.#draw(items.slice(part * size, (part + 1) * size)),
        }),
      );
    });
  }

  #draw(items: readonly TraceItem[]): Omit<Drawing, "name" | "part" | "title"> {
    const ids = [...new Set([...items.map(({ id }) => id), ...items.flatMap(({ inputs }) => inputs!)])];
    const labels = ids.map((id, i) => i < items.length ? clipped(items[i].text) : `t${id}`);
    const edges = items.flatMap(({ inputs, after }, to) => [
      ...inputs!.map((input) => `${ids.indexOf(input)}->${to}`),
      ...ids.includes(after!) && !inputs!.includes(after!) ? [`${ids.indexOf(after!)}->${to}[style=dashed]`] : [],
    ]);
    const nodes = labels.map(({ length }, i) =>
      `${i}[width=${(Math.ceil(length / 2) * 2 * CHARACTER_WIDTH + PADDING) / POINTS_PER_INCH}]`
    );
    const dot = `digraph{ranksep=0.3 nodesep=0.15 node[shape=box label="" fixedsize=true height=${
      HEIGHT / POINTS_PER_INCH
    }]
      edge[arrowsize=0.6] ${nodes.join(" ")} ${edges.join(" ")}}`;
    if (!this.#known.has(dot)) this.#known.set(dot, this.shapes.push(parsePlain(this.render(dot))) - 1);
    return { ids, labels, ownCount: items.length, shape: this.#known.get(dot)! };
  }
}
