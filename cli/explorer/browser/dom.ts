/**
 * The little of the DOM that the page uses. Its full types would clash with Deno's in whatever imports us.
 *
 * This folder runs in the browser. Its functions and classes get there as their own source text, so its modules hold
 * nothing else, and import only types and each other.
 *
 * @module
 */

export interface PageEvent {
  readonly key: string;
  readonly deltaY: number;
  readonly ctrlKey: boolean;
  readonly metaKey: boolean;
  readonly altKey: boolean;
  readonly shiftKey: boolean;
  readonly target: PageElement;
  preventDefault(): void;
}

export interface PageElement {
  textContent: string;
  value: string;
  readonly tagName: string;
  readonly clientWidth: number;
  readonly clientHeight: number;
  readonly scrollHeight: number;
  scrollTop: number;
  scrollLeft: number;
  disabled: boolean;
  readonly children: ArrayLike<PageElement>;
  readonly classList: { toggle(name: string, isOn: boolean): void };
  setAttribute(name: string, value: string): void;
  append(child: PageElement | string): void;
  replaceChildren(): void;
  addEventListener(type: string, listener: (event: PageEvent) => void): void;
  getBoundingClientRect(): Readonly<Record<"top" | "left" | "width" | "height", number>>;
  closest(selector: string): PageElement | null;
  setSelectionRange(start: number, end: number): void;
  focus(): void;
  blur(): void;
}

declare const document: {
  readonly activeElement: PageElement | null;
  getElementById(id: string): PageElement;
  createElementNS(namespace: string, tag: string): PageElement;
};

export function byId(id: string): PageElement {
  return document.getElementById(id);
}

export function hasFocusIn(id: string): boolean {
  return Boolean(document.activeElement?.closest(`#${id}`));
}

export function on(id: string, type: string, listener: (event: PageEvent) => void): void {
  byId(id).addEventListener(type, listener);
}

/** Scrolls one box, and never the page, until `shown` is in it. Without `isCentered` it leaves what is in sight alone. */
export function bringIntoView(shown: PageElement, box: PageElement, isCentered = false): void {
  const inner = shown.getBoundingClientRect();
  const outer = box.getBoundingClientRect();
  const shift = (start: number, size: number, room: number): number =>
    !isCentered && start >= 0 && start + size <= room ? 0 : start - Math.max(0, room - size) / 2;
  box.scrollTop += shift(inner.top - outer.top, inner.height, box.clientHeight);
  box.scrollLeft += shift(inner.left - outer.left, inner.width, box.clientWidth);
}

/** A string among the children is always text. */
export function fill(parent: PageElement, children: readonly (PageElement | string)[]): PageElement {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
  return parent;
}

export function element(
  tag: string,
  attributes: Readonly<Record<string, string | number>>,
  children: readonly (PageElement | string)[] = [],
  onClick?: () => void,
): PageElement {
  const isDrawn = ["svg", "g", "rect", "text", "path"].includes(tag);
  const made = document.createElementNS(`http://www.w3.org/${isDrawn ? "2000/svg" : "1999/xhtml"}`, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  if (onClick) made.addEventListener("click", onClick);
  return fill(made, children);
}
