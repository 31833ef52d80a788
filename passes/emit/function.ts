/**
 * Prints a function's final machine code, with its jump tables and pooled constants.
 *
 * @module
 */

import { blockLabel } from "../../core/ir/block_label.ts";
import type { Code, Displacement, Instruction, PoolConstant } from "../../core/machine/code.ts";
import type { Form } from "../../core/machine/form.ts";
import type { Names, Syntax } from "../../core/machine/machine.ts";
import type { LinkSymbol } from "../../core/symbol.ts";
import type { Lowering } from "../../core/target.ts";
import { integerData } from "./data.ts";
import * as elf from "./elf.ts";
import { symbolName } from "./text.ts";

/** A form's syntax, cut at its operands. */
interface Layout {
  readonly head: string;
  readonly holes: readonly Hole[];
  /** It saves the state of the call frame information, which must come back after the next return. */
  readonly remembers: boolean;
}

interface Hole {
  readonly index: number;
  readonly kind: Form["operands"][number]["kind"] | "address";
  readonly modifier: string;
  readonly tail: string;
}

const layouts = new WeakMap<Form, Layout>();
const symbolNames = new WeakMap<LinkSymbol, string>();

function layoutOf(form: Form): Layout {
  let layout = layouts.get(form);
  if (layout) return layout;
  const text = form.syntax.split("\n").filter(Boolean).map((line) => `\t${line}\n`).join("");
  const [head, ...rest] = text.replaceAll("{{", "\0").split(/\{(\d+)(?::([^}]*))?\}/);
  const holes: Hole[] = [];
  for (let i = 0; i < rest.length; i += 3) {
    const index = Number(rest[i]);
    const kind = form.operands[index + 2]?.kind === "displacement" ? "address" : form.operands[index].kind;
    holes.push({ index, kind, modifier: rest[i + 1] ?? "", tail: rest[i + 2].replaceAll("\0", "{") });
  }
  layouts.set(
    form,
    layout = { head: head.replaceAll("\0", "{"), holes, remembers: text.includes(".cfi_remember_state") },
  );
  return layout;
}

class FunctionNames implements Names {
  /** Each pooled constant's label, by its size and bits. */
  readonly pool = new Map<string, PoolConstant & { readonly label: string }>();

  constructor(readonly functionIndex: number) {}

  symbol(symbol: LinkSymbol): string {
    let name = symbolNames.get(symbol);
    if (name === undefined) symbolNames.set(symbol, name = symbolName(symbol));
    return name;
  }

  constant({ bits, bytes }: PoolConstant): string {
    const key = `${bytes} ${bits}`;
    if (!this.pool.has(key)) this.pool.set(key, { bits, bytes, label: `.LC${this.functionIndex}_${this.pool.size}` });
    return this.pool.get(key)!.label;
  }

  block(index: number): string {
    return `.LB${this.functionIndex}_${index}`;
  }

  table(index: number): string {
    return `.LT${this.functionIndex}_${index}`;
  }
}

function holeText(
  { index, kind, modifier }: Hole,
  { operands }: Instruction,
  syntax: Syntax,
  names: FunctionNames,
): string {
  const operand = operands[index];
  switch (kind) {
    case "use":
    case "def":
    case "earlyDef":
      return syntax.register(operand as number, modifier);
    case "address":
      return syntax.address(operands, index, modifier, names);
    case "immediate":
      return syntax.immediate(operand as bigint, modifier);
    case "condition":
      return syntax.condition(operand as number, modifier);
    case "block":
      return names.block(operand as number);
    case "table":
      return names.table(operand as number);
    default:
      return syntax.symbol(operand as Displacement, modifier, names);
  }
}

/** By block: 0 if nothing names it, 1 if something does, and 2 if it is also the top of a loop worth aligning. */
function findLabels({ blocks, tables }: Code): Uint8Array {
  const marks = new Uint8Array(blocks.length);
  blocks.forEach(({ instructions }, from) => {
    for (const { form, operands } of instructions) {
      for (let i = 0; i < operands.length; i++) {
        if (form.operands[i].kind !== "block") continue;
        const target = operands[i] as number, { loopDepth, frequency } = blocks[target];
        const isHotLoop = target <= from && loopDepth > 0 && frequency > 1 && blocks[from].frequency * 2 > frequency;
        marks[target] = Math.max(marks[target], isHotLoop ? 2 : 1);
      }
    }
  });
  for (const { block, edges } of tables) for (const edge of edges) marks[blocks[block].edges[edge].target] ||= 1;
  return marks;
}

function bodyText(code: Code, syntax: Syntax, names: FunctionNames): string {
  const marks = findLabels(code), lines: string[] = [];
  let remembered = false;
  code.blocks.forEach(({ instructions, label }, index) => {
    if (marks[index] === 2) lines.push(elf.alignment(1 << syntax.loopAlign));
    if (marks[index]) lines.push(names.block(index), ":\n");
    if (label) lines.push(names.symbol(label), ":\n");
    for (const instruction of instructions) {
      const { head, holes, remembers } = layoutOf(instruction.form);
      lines.push(head);
      for (let i = 0; i < holes.length; i++) lines.push(holeText(holes[i], instruction, syntax, names), holes[i].tail);
      remembered ||= remembers;
      if (remembered && instruction.form.control === "return") {
        lines.push("\t.cfi_restore_state\n");
        remembered = false;
      }
    }
  });
  return lines.join("");
}

function tablesText({ blocks, tables }: Code, names: FunctionNames): string {
  return tables.map(({ block, edges }, index) => {
    const label = names.table(index);
    const entries = edges.map((edge) => `\t.4byte\t${names.block(blocks[block].edges[edge].target)}-${label}\n`);
    return `${elf.alignment(4)}${label}:\n${entries.join("")}`;
  }).join("");
}

/** A label that no indirect jump can reach marks no block, but still needs an address of its own. */
function spareLabelsText({ blocks }: Code, { module, function: owner }: Lowering): string {
  const addressed = module.addressedBlocks.get(owner);
  if (!addressed) return "";
  const placed = new Set(blocks.map(({ label }) => label?.name));
  const spare = [...addressed].map((block) => blockLabel(owner, block)).filter(({ name }) => !placed.has(name));
  return spare.map((label) => `${symbolName(label)}:\n\t.4byte\t0\n`).join("");
}

export function emitFunction(code: Code, lowering: Lowering): string {
  const { function: owner, target, options, layout } = lowering;
  const { syntax } = target.machine, names = new FunctionNames(owner.index), name = names.symbol(owner);
  const body = bodyText(code, syntax, names) + spareLabelsText(code, lowering);
  return [
    elf.functionSection(owner, options),
    elf.binding(owner),
    elf.symbolType(owner, "function"),
    elf.alignment(Math.max(owner.align, 1 << syntax.functionAlign)),
    `${name}:\n\t.cfi_startproc\n${body}\t.cfi_endproc\n`,
    elf.symbolSize(owner, `.-${name}`),
    code.tables.length ? elf.tableSection(owner, options) + tablesText(code, names) : "",
    ...Array.from(
      names.pool.values(),
      ({ bits, bytes, label }) =>
        `${elf.poolSection(bytes)}${elf.alignment(bytes)}${label}:\n${integerData(bits, bytes, layout.littleEndian)}`,
    ),
  ].join("");
}
