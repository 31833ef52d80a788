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
  readonly classList: { toggle(name: string, isOn: boolean): void };
  setAttribute(name: string, value: string): void;
  append(child: PageElement | string): void;
  replaceChildren(): void;
  addEventListener(type: string, listener: (event: PageEvent) => void): void;
  scrollIntoView(options: { block: string; inline: string }): void;
  getBoundingClientRect(): { readonly top: number; readonly bottom: number };
  focus(): void;
  blur(): void;
}

declare const document: {
  getElementById(id: string): PageElement;
  createElementNS(namespace: string, tag: string): PageElement;
};

export function byId(id: string): PageElement {
  return document.getElementById(id);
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
