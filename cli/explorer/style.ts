/**
 * The page's look.
 *
 * @module
 */

export const STYLE = `
:root {
  color-scheme: light dark;
  --paper: light-dark(#fff, #16181d); --desk: light-dark(#eef0f4, #0c0d10); --rule: light-dark(#cdd2dc, #343945);
  --ink: light-dark(#1d2330, #dde1ea); --faint: light-dark(#545d6f, #b0b7c5); --accent: light-dark(#2150c4, #9bb8ff);
  --edge: light-dark(#7c8597, #737c8f);
  --green: light-dark(#126a35, #63d28d); --green-wash: light-dark(#d9f5e1, #15351f);
  --red: light-dark(#b01f1f, #ff9d9d); --red-wash: light-dark(#fde7e7, #3b1a1a);
  --lit: light-dark(#fff0b3, #4a3f12); --amber: light-dark(#946200, #e8b931);
  --mono: 12px/18px ui-monospace, "DejaVu Sans Mono", Menlo, Consolas, monospace;
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--desk); color: var(--ink); font: 13px system-ui, sans-serif; }
#explorer { min-width: 0; min-height: 100dvh; padding: 8px 8px 0; display: flex; flex-direction: column; gap: 6px; }
header, nav, h2, footer { display: flex; gap: 4px 6px; align-items: center; }
header, nav, h2, footer { flex-wrap: wrap; }
h1 { margin: 0 6px 0 0; font-size: 15px; }
button, select, input { font: inherit; color: inherit; background: var(--paper); border: 1px solid var(--edge);
  border-radius: 5px; padding: 2px 7px; max-width: 100%; }
::placeholder { color: var(--faint); opacity: 1; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
button { cursor: pointer; overflow-wrap: anywhere; }
button span { margin-left: 5px; font-size: 11px; }
button .added { color: var(--green); }
button .removed { color: var(--red); }
button.idle { color: var(--faint); background: none; }
button[aria-pressed=true] { border-color: var(--accent); box-shadow: 0 0 0 1px var(--accent); }
select { max-width: min(40ch, 100%); }
#block { max-width: 20ch; }
#function.refused { color: var(--red); }
.help, h2 span, #found, footer { color: var(--faint); font-weight: normal; }
.help { margin-left: auto; }
#error { margin: 0; padding: 6px; max-height: 20vh; overflow: auto; flex: none; background: var(--red-wash); font: var(--mono); }
#error:empty, #causes:empty { display: none; }
main { flex: 1; min-height: 480px; display: grid; gap: 6px;
  grid-template: "ir dag dag" 3fr "before after assembly" 2fr / 1fr 1fr 1fr; }
section { display: flex; flex-direction: column; min-width: 0; min-height: 0; background: var(--paper);
  border: 1px solid var(--rule); border-radius: 6px; }
section.current { border-color: var(--accent); }
h2 { margin: 0; padding: 0 8px; min-height: 30px; font-size: 13px; border-bottom: 1px solid var(--rule); }
h2 span { margin-right: auto; }
h2 button, h2 select { font-weight: normal; }
.body { flex: 1; contain: size; overflow: auto; font: var(--mono); white-space: pre; tab-size: 4; }
#dag { display: flex; }
#dag svg { flex: none; margin: auto; }
footer { position: sticky; bottom: 0; min-height: 26px; padding-bottom: 4px; background: var(--desk);
  overflow-wrap: anywhere; }
footer code { color: var(--ink); font: var(--mono); }
.item { cursor: pointer; }
div.item { width: max-content; min-width: 100%; }
.line { display: inline-block; min-width: 7ch; padding-right: 1ch; text-align: right; color: var(--faint); }
.fate { margin-left: 2ch; color: var(--faint); font-style: italic; }
.fault { display: block; margin-left: 7ch; padding: 0 1ch; max-width: min(60ch, 70vw); white-space: pre-wrap;
  color: var(--red); background: var(--red-wash); border-left: 3px solid; }
.block { padding-left: 1ch; color: var(--accent); }
.current div.added { background: var(--green-wash); }
.current div.removed { background: var(--red-wash); text-decoration: line-through; }
.body div.related { background: var(--lit); }
.body div.match { box-shadow: inset 4px 0 var(--amber); font-weight: bold; }
.body div.selected { outline: 2px solid var(--accent); outline-offset: -2px; }
rect { fill: var(--paper); stroke: var(--faint); }
text { fill: var(--ink); text-anchor: middle; }
.elsewhere rect { fill: var(--desk); stroke: var(--edge); }
.related rect { fill: var(--lit); }
.current .added rect { fill: var(--green-wash); stroke: var(--green); }
.current .removed rect { fill: var(--red-wash); stroke: var(--red); stroke-dasharray: 4 2; }
.removed text { fill: var(--red); }
.body g.related rect, .body g.match rect { stroke: var(--amber); stroke-width: 3; }
.match text { font-weight: bold; }
.body g.item.selected rect { stroke: var(--accent); stroke-width: 3; }
.arrow { fill: none; stroke: var(--faint); marker-end: url(#head); }
.arrow.chain { stroke-dasharray: 4 3; }
.arrow.removed { stroke: var(--red); stroke-dasharray: 1 3; }
.arrow.selected { stroke: var(--accent); stroke-width: 2; }
#head { fill: context-stroke; }
@media (max-width: 760px) {
  main { flex: none; grid-template: "ir" 45vh "dag" 55vh "before" 40vh "after" 40vh "assembly" 45vh / 100%; }
  #causes { order: 1; }
  main, footer { order: 2; }
  button, select, input { min-height: 28px; }
  .line { min-width: 4ch; }
  .fault { margin-left: 4ch; }
  .help { display: none; }
}
`;
