/**
 * A function's text as items.
 *
 * @module
 */

import type { Body } from "../../core/ir/instruction.ts";
import type { SourceLines } from "./lines.ts";
import type { TraceItem } from "./steps.ts";

/** A line of text, before it has an id. */
export type Row = Pick<TraceItem, "text" | "lines">;

/** Readers keep no instruction for these. */
const ANNOTATION = /^\s*(#dbg_|uselistorder)|@llvm\.(dbg\.|experimental\.noalias\.scope\.decl)/;

/** Without its comment, and with every string emptied. */
function codeOf(text: string): string {
  return text.replace(/"[^"]*"|;.*/g, (found) => found[0] === '"' ? '""' : "").trim();
}

export function isAnnotation({ text }: Row): boolean {
  return ANNOTATION.test(codeOf(text));
}

/** From the line `first` to the brace that closes the function. Without `last`, the line of its last instruction is unknown. */
export function rowsFrom(first: number, lines: SourceLines, last?: number): Row[] {
  const rows: Row[] = [];
  let depth = 0;
  for (let number = first; lines.textOf(number) !== undefined; number++) {
    const text = lines.textOf(number)!;
    const code = codeOf(text);
    rows.push({ text, lines: [number] });
    for (const [brace] of code.matchAll(/[{}]/g)) depth += brace === "{" ? 1 : -1;
    if (depth <= 0 && (last === undefined ? code.endsWith("}") : number >= last)) break;
  }
  return rows;
}

/** A line that continues an instruction, as a switch's case does, also gets its line. A label gets its block's lines. */
export function rowsOf(first: number, { blocks }: Body, lines: SourceLines): Row[] {
  const linesByBlock = blocks.map(({ instructions }) => lines.numbersAt(instructions.map(({ position }) => position)));
  const starts = new Set(linesByBlock.flat());
  let instruction: number | undefined;
  let block = 0;
  return rowsFrom(first, lines, linesByBlock.at(-1)!.at(-1)).map((row) => {
    const { text, lines: [number] } = row;
    const code = codeOf(text);
    if (starts.has(number)) instruction = number;
    if (starts.has(number) || code === "" || code === "}" || isAnnotation(row)) return row;
    if (!code.endsWith(":")) return instruction === undefined ? row : { text, lines: [number, instruction] };
    while (linesByBlock[block]?.[0] < number) block++;
    return { text, lines: [number, ...linesByBlock[block] ?? []] };
  });
}
