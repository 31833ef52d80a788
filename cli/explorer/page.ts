/**
 * The explorer: one page that holds a trace, its drawings, and the code that shows them. It fetches nothing.
 *
 * The input's text is only ever in the page's JSON, and the browser's code puts it on screen as text.
 *
 * @module
 */

import type { FunctionTrace } from "../../api/trace/steps.ts";
import { formatError } from "../../core/support/diagnostic.ts";
import * as dom from "./browser/dom.ts";
import { Explorer } from "./browser/explorer.ts";
import { GraphPane, Pane, TextPane } from "./browser/panes.ts";
import type { PageData } from "./drawing.ts";
import { Layouts } from "./layout.ts";
import { STYLE } from "./style.ts";

const GRAPH_CONTROLS = `<select id="block" aria-label="Block"></select>
<button id="smaller" aria-label="Zoom out">−</button><button id="larger" aria-label="Zoom in">+</button>
<button id="fit">Fit</button>`;

function pane(id: string, heading: string, controls = ""): string {
  return `<section id="${id}-pane" style="grid-area: ${id}">
<h2>${heading} <span id="${id}-phase"></span>${controls}</h2><div id="${id}" class="body"></div></section>`;
}

/** Requires: there is at least one function. */
export async function explorerPage(title: string, traces: readonly FunctionTrace[]): Promise<string> {
  const layouts = await Layouts.start();
  const functions = traces.map(({ name, steps, error }) => ({
    name,
    steps,
    error: error && formatError(error),
    drawings: steps.map((step) => layouts.drawingsOf(step)),
  }));
  const data: PageData = { title, functions, shapes: layouts.shapes };
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title id="title">seldag</title>
<style>${STYLE}</style>
<body id="page">
<header>
<h1>seldag</h1><select id="function" aria-label="Function"></select>
<input id="search" type="search" placeholder="Search (/)" aria-label="Search"><span id="found"></span>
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
<footer id="selection"></footer>
<svg width="0" height="0" style="position: absolute">
<marker id="head" markerUnits="userSpaceOnUse" markerWidth="7" markerHeight="7" refY="3.5" orient="auto">
<path d="M0 0L7 3.5L0 7z"/></marker>
</svg>
<script id="data" type="application/json">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>
<script type="module">
${[...Object.values(dom), Pane, TextPane, GraphPane, Explorer].join("\n")}
new ${Explorer.name}(JSON.parse(document.getElementById("data").textContent));
</script>
</html>
`;
}
