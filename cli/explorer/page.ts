/**
 * The explorer: one page that holds a trace, its drawings, and the code that shows them. It fetches nothing.
 *
 * The input's text is only ever in the page's JSON, and the browser's code puts it on screen as text.
 *
 * @module
 */

import * as dom from "./browser/dom.ts";
import { Explorer } from "./browser/explorer.ts";
import * as panes from "./browser/panes.ts";
import { Relatives } from "./browser/relatives.ts";
import * as search from "./browser/search.ts";
import type { PageData } from "./drawing.ts";
import { STYLE } from "./style.ts";

const GRAPH_CONTROLS = `<select id="block" aria-label="Block"></select>
<button id="smaller" aria-label="Zoom out">−</button><button id="larger" aria-label="Zoom in">+</button>
<button id="fit">Fit</button>`;

function pane(id: string, heading: string, controls = ""): string {
  return `<section id="${id}-pane" style="grid-area: ${id}">
<h2>${heading} <span id="${id}-phase"></span>${controls}</h2>
<div id="${id}" class="body" tabindex="0" role="group" aria-label="${heading}"></div></section>`;
}

const MARKUP = `<div id="explorer">
<header>
<h1>seldag</h1><select id="function" aria-label="Function"></select>
<input id="search" type="search" placeholder="Search (/)" aria-label="Search"><span id="found" role="status"></span>
<span class="help">← → phases &nbsp; ↑ ↓ select &nbsp; [ ] blocks &nbsp; + − 0 zoom</span>
</header>
<nav id="phases" aria-label="Phases"></nav>
<pre id="error"></pre>
<main>
${pane("ir", "IR")}
${pane("dag", "DAG", GRAPH_CONTROLS)}
${pane("before", "Before allocation")}
${pane("after", "After allocation")}
${pane("assembly", "Assembly")}
</main>
<nav id="causes" aria-label="What made this phase's changes"></nav>
<footer id="selection" role="status"></footer>
<svg width="0" height="0" style="position: absolute">
<marker id="head" markerUnits="userSpaceOnUse" markerWidth="7" markerHeight="7" refY="3.5" orient="auto">
<path d="M0 0L7 3.5L0 7z"/></marker>
</svg>
</div>`;

/** What a page has besides the explorer. None of it may come from the input, but for `data`. */
export interface PageParts {
  /** Its script finds this as `data`. */
  readonly data: unknown;
  readonly script: string;
  readonly markup?: string;
  readonly style?: string;
  /** Whether it may start workers from its own text, and WebAssembly in those. */
  readonly hasWorkers?: boolean;
}

export function pageWith({ data, script, markup = "", style = "", hasWorkers }: PageParts): string {
  const policy = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'" +
    (hasWorkers ? " 'wasm-unsafe-eval'; worker-src blob:" : "");
  const code = [
    ...Object.values({ ...dom, ...search }),
    panes.Pane,
    panes.TextPane,
    panes.GraphPane,
    Relatives,
    Explorer,
  ];
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title id="title">seldag</title>
<style>${STYLE}${style}</style>
<body id="page">
${markup}${MARKUP}
<script id="data" type="application/json">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>
<script type="module">
${code.join("\n")}
const data = JSON.parse(document.getElementById("data").textContent);
${script}
</script>
</html>
`;
}

export function explorerPage(data: PageData): string {
  return pageWith({ data, script: `new ${Explorer.name}().show(data);` });
}
