/**
 * The playground's text area, with line numbers and errors. This folder reaches the browser as the explorer's does.
 *
 * @module
 */

import { byId, element, fill, on, type PageElement } from "../../explorer/browser/dom.ts";
import type { Fault } from "../messages.ts";

export class Editor {
  readonly #area = byId("source");
  #faults: readonly Fault[] = [];

  constructor(onEdit: () => void) {
    on("source", "input", () => (this.#number(), onEdit()));
    on("source", "scroll", () => byId("gutter").scrollTop = this.#area.scrollTop);
  }

  get text(): string {
    return this.#area.value;
  }

  set text(text: string) {
    this.#area.value = text;
    this.mark([]);
  }

  mark(faults: readonly Fault[]): void {
    this.#faults = faults;
    const button = ({ line, message }: Fault): PageElement =>
      element("button", {}, [line ? `Line ${line}: ${message}` : message], () => this.#goTo(line));
    fill(byId("faults"), faults.map(button));
    this.#number();
  }

  /** The numbers between two faults are one piece of text, so that a long source makes few elements. */
  #number(): void {
    const faulty = new Set(this.#faults.map(({ line }) => line));
    const pieces: (PageElement | string)[] = [];
    let plain = "";
    for (let line = 1, count = this.text.split("\n").length; line <= count; line++) {
      if (faulty.has(line)) pieces.push(plain, element("mark", {}, [String(line)]));
      plain = faulty.has(line) ? "\n" : `${plain}${line}\n`;
    }
    fill(byId("gutter"), [...pieces, plain]).scrollTop = this.#area.scrollTop;
  }

  #goTo(line: number): void {
    if (line === 0) return;
    const lines = this.text.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, 0);
    this.#area.focus();
    this.#area.setSelectionRange(start, start + (lines[line - 1] ?? "").length);
    this.#area.scrollTop = this.#area.scrollHeight * line / lines.length - this.#area.clientHeight / 2;
  }
}
