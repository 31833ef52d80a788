/**
 * The page's look.
 *
 * @module
 */

export const STYLE = `
:root {
  color-scheme: light dark;
  --paper: light-dark(#fff, #16181d); --desk: light-dark(#eef0f4, #0c0d10); --rule: light-dark(#cdd2dc, #343945);
  --ink: light-dark(#1d2330, #dde1ea); --faint: light-dark(#687184, #8d95a6); --accent: light-dark(#2458d3, #7aa2ff);
  --green: light-dark(#14733a, #63d28d); --green-wash: light-dark(#d9f5e1, #15351f);
  --red: light-dark(#b42323, #ff8a8a); --red-wash: light-dark(#fde7e7, #3b1a1a);
  --lit: light-dark(#fff0b3, #4a3f12); --amber: light-dark(#c98a00, #e8b931);
  --mono: 12px/18px ui-monospace, "DejaVu Sans Mono", Menlo, Consolas, monospace;
}
* { box-sizing: border-box; }
body { margin: 0; padding: 8px; height: 100vh; display: flex; flex-direction: column; gap: 6px;
  background: var(--desk); color: var(--ink); font: 13px system-ui, sans-serif; }
header, nav, h2, footer { display: flex; gap: 4px 6px; align-items: center; }
header, nav { flex-wrap: wrap; }
h1 { margin: 0 6px 0 0; font-size: 15px; }
button, select, input { font: inherit; color: inherit; background: var(--paper); border: 1px solid var(--rule);
  border-radius: 5px; padding: 2px 7px; }
button { cursor: pointer; }
button span { margin-left: 5px; font-size: 11px; }
button .added { color: var(--green); }
button .removed { color: var(--red); }
button.idle { color: var(--faint); background: none; }
button[aria-pressed=true] { border-color: var(--accent); box-shadow: 0 0 0 1px var(--accent); }
select { max-width: 40ch; }
.help, h2 span, #found, footer { color: var(--faint); font-weight: normal; }
.help { margin-left: auto; }
#error { margin: 0; padding: 6px; max-height: 20vh; overflow: auto; background: var(--red-wash); font: var(--mono); }
#error:empty, #causes:empty { display: none; }
main { flex: 1; min-height: 0; display: grid; gap: 6px;
  grid-template: "ir dag dag" 3fr "before after assembly" 2fr / 1fr 1fr 1fr; }
section { display: flex; flex-direction: column; min-width: 0; min-height: 0; background: var(--paper);
  border: 1px solid var(--rule); border-radius: 6px; }
section.current { border-color: var(--accent); }
h2 { margin: 0; padding: 0 8px; min-height: 30px; font-size: 13px; border-bottom: 1px solid var(--rule); }
h2 span { margin-right: auto; }
h2 button, h2 select { font-weight: normal; }
.body { flex: 1; overflow: auto; font: var(--mono); white-space: pre; tab-size: 4; }
#dag { display: flex; }
#dag svg { flex: none; margin: auto; }
#causes { max-height: 48px; overflow: auto; }
footer { min-height: 18px; white-space: nowrap; overflow: auto; }
footer code { color: var(--ink); font: var(--mono); }
.item { cursor: pointer; }
div.item { width: max-content; min-width: 100%; }
.line { display: inline-block; min-width: 7ch; padding-right: 1ch; text-align: right; color: var(--faint); }
.block { padding-left: 1ch; color: var(--accent); }
.current div.added { background: var(--green-wash); }
.current div.removed { background: var(--red-wash); text-decoration: line-through; }
.body div.related { background: var(--lit); }
.body div.match { box-shadow: inset 4px 0 var(--amber); font-weight: bold; }
.body div.selected { outline: 2px solid var(--accent); outline-offset: -2px; }
rect { fill: var(--paper); stroke: var(--faint); }
text { fill: var(--ink); text-anchor: middle; }
.elsewhere rect { fill: var(--desk); stroke: var(--rule); }
.related rect { fill: var(--lit); }
.current .added rect { fill: var(--green-wash); stroke: var(--green); }
.current .removed rect { fill: var(--red-wash); stroke: var(--red); stroke-dasharray: 4 2; }
.removed text { fill: var(--red); }
.body g.related rect, .body g.match rect { stroke: var(--amber); stroke-width: 3; }
.match text { font-weight: bold; }
.body g.item.selected rect { stroke: var(--accent); stroke-width: 3; }
.arrow { fill: none; stroke: var(--faint); marker-end: url(#head); }
.arrow.chain { stroke-dasharray: 4 3; }
.arrow.removed { stroke: var(--red); opacity: 0.4; }
.arrow.selected { stroke: var(--accent); stroke-width: 2; }
#head { fill: context-stroke; }
`;
