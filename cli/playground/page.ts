/**
 * The playground: one page that holds the compiler, an editor and the explorer. It fetches nothing.
 *
 * @module
 */

import { ARCHITECTURES } from "../../targets/registry.ts";
import { pageWith } from "../explorer/page.ts";
import { Editor } from "./browser/editor.ts";
import { Playground } from "./browser/playground.ts";
import type { PlaygroundData } from "./messages.ts";

const TRIPLES = [...ARCHITECTURES, "aarch64-apple-darwin", "x86_64-pc-windows-msvc"].sort();

const MARKUP = `<div id="workbench">
<header>
<h1>Playground</h1>
<select id="target" aria-label="Target"><option value="">The IR's target</option>
${TRIPLES.map((triple) => `<option>${triple}</option>`).join("")}</select>
<select id="level" aria-label="Level">
${[0, 1, 2, 3].map((level) => `<option value="${level}">-O${level}</option>`).join("")}</select>
<span id="progress" role="status"></span>
</header>
<div id="editor"><pre id="gutter" aria-hidden="true"></pre>
<textarea id="source" aria-label="LLVM IR" wrap="off" spellcheck="false" autocapitalize="off" autocomplete="off"></textarea>
</div>
<div id="faults" role="alert"></div>
<section>
<h2>Output <span id="status" role="status"></span>
<button id="run" title="Runs main as WebAssembly (Ctrl+Enter)">Run</button><button id="stop">Stop</button></h2>
<pre id="output" class="body" tabindex="0"></pre>
</section>
</div>
`;

const STYLE = `
body { display: grid; grid-template-columns: minmax(320px, 30%) minmax(0, 1fr); align-items: start; }
#workbench { position: sticky; top: 0; height: 100dvh; padding: 8px 0 8px 8px; display: flex; flex-direction: column;
  gap: 6px; }
#workbench section { flex: 0 0 28%; }
#progress { color: var(--faint); }
#explorer.stale { visibility: hidden; }
#editor { flex: 1; min-height: 0; display: flex; overflow: hidden; background: var(--paper);
  border: 1px solid var(--edge); border-radius: 6px; }
#editor:focus-within { outline: 2px solid var(--accent); }
#gutter { flex: none; margin: 0; padding: 4px 1ch 40px; overflow: hidden; text-align: right; color: var(--faint);
  font: var(--mono); }
#gutter mark { color: var(--paper); background: var(--red); box-shadow: 0 0 0 3px var(--red); }
#source { flex: 1; min-width: 0; padding: 4px; border: 0; outline: 0; resize: none; color: inherit; background: none;
  font: var(--mono); }
#faults { flex: none; max-height: 25%; overflow: auto; display: grid; gap: 4px; }
#faults:empty { display: none; }
#faults button { text-align: left; color: var(--red); background: var(--red-wash); border-color: var(--red); }
#output { margin: 0; padding: 4px 8px; }
button:disabled { color: var(--faint); background: none; border-style: dashed; cursor: default; }
@media (max-width: 1100px) {
  body { display: block; }
  #workbench { position: static; height: 85dvh; padding: 8px 8px 0; }
}
`;

export function playgroundPage(data: PlaygroundData): string {
  const script = `${Editor}\n${Playground}\nnew ${Playground.name}(data);`;
  return pageWith({ data, script, markup: MARKUP, style: STYLE, hasWorkers: true });
}
