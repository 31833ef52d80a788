/**
 * Prints a module with its debug information. A node's number is its `id`, so reading the text gives the same ones.
 * Locations are numbered after all the nodes.
 *
 * @module
 */

import { groupBy } from "../../../support/collections.ts";
import { argumentCount } from "../../debug/gather.ts";
import type { DebugRecord, ModuleDebugInfo, SourceLocation } from "../../debug/info.ts";
import { mentionedBy, mentionedIn } from "../../debug/mentions.ts";
import type { DebugNode } from "../../debug/node.ts";
import type { Body, Instruction } from "../../instruction.ts";
import type { Global, Module } from "../../module.ts";
import { type DebugPrinter, printModule } from "../../print.ts";
import { pointerType } from "../../type.ts";
import { printName, printType } from "../type.ts";
import { printTypedValue } from "../value.ts";
import { printExpression, printNode } from "./nodes.ts";

export function printWithDebugInfo(module: Module): string {
  if (module.debug === undefined) return printModule(module);
  const flags = new Map([...module.flags, ["Debug Info Version", 3]]);
  return printModule({ ...module, flags }, new Printer(module, module.debug));
}

/** All that the module's units, globals and bodies lead to. */
function nodesOf({ globals }: Module, { units, attachedTo }: ModuleDebugInfo): DebugNode[] {
  const nodes = new Set(units);
  for (const global of globals) {
    const debug = global.kind === "function" ? global.readBody?.().debug : undefined;
    for (const node of attachedTo(global)) nodes.add(node);
    if (debug === undefined) continue;
    for (const node of mentionedIn(debug)) nodes.add(node);
    for (const node of debug.assignments.values()) nodes.add(node);
    for (const { home } of debug.records) if (home) nodes.add(home.id);
  }
  for (const node of nodes) for (const next of mentionedBy(node)) nodes.add(next);
  return [...nodes].sort((a, b) => a.id - b.id);
}

class Printer implements DebugPrinter {
  readonly #nodes: readonly DebugNode[];
  readonly #firstLocation: number;
  /** In the order of their numbers. */
  readonly #locations = new Map<SourceLocation, number>();

  constructor(private readonly module: Module, private readonly info: ModuleDebugInfo) {
    this.#nodes = nodesOf(module, info);
    this.#firstLocation = (this.#nodes.at(-1)?.id ?? -1) + 1;
  }

  attachmentsOf(global: Global): string[] {
    return this.info.attachedTo(global).map(({ id }) => `!dbg !${id}`);
  }

  annotatorFor(body: Body): (instruction: Instruction, line: string) => string {
    const { debug } = body;
    if (debug === undefined) return (_, line) => `${line}\n`;
    const records = groupBy(debug.records, ({ before }) => before);
    return ({ position }, line) => {
      const before = records.get(position)?.map((record) => `    ${this.#printRecord(record, body)}\n`) ?? [];
      const location = debug.locations.get(position);
      const assignment = debug.assignments.get(position);
      const located = location ? `${line}, !dbg ${this.#mention(location)}` : line;
      return `${before.join("")}${located}${assignment ? `, !DIAssignID !${assignment.id}` : ""}\n`;
    };
  }

  #mention(location: SourceLocation): string {
    const locations = this.#locations;
    if (!locations.has(location)) locations.set(location, this.#firstLocation + locations.size);
    return `!${locations.get(location)}`;
  }

  #printRecord({ kind, variable, values, expression, home, location }: DebugRecord, { localName }: Body): string {
    const typed = values.map((value) => printTypedValue(value, localName));
    const isList = values.length > 1 || values.length === 1 && argumentCount(expression) > 0;
    const value = isList ? `!DIArgList(${typed.join(", ")})` : typed[0] ?? "ptr poison";
    const operands = kind === "label" ? [`!${variable.id}`] : [value, `!${variable.id}`, printExpression(expression)];
    if (home) {
      operands.push(`!${home.id.id}`, printTypedValue(home.address, localName), printExpression(home.expression));
    }
    return `#dbg_${kind}(${operands.join(", ")}, ${this.#mention(location)})`;
  }

  finish(): { lines: string[]; nextNumber: number } {
    const spaces = new Map(this.module.globals.map(({ name, addressSpace }) => [name, addressSpace]));
    const printGlobal = (name: string): string => `${printType(pointerType(spaces.get(name)))} @${printName(name)}`;
    const lines = this.#nodes.map((node) => `!${node.id} = ${printNode(node, printGlobal)}`);
    // Two calls that were inlined at one place must not be merged.
    const callers = new Set<SourceLocation | undefined>();
    for (const { inlinedAt } of this.#locations.keys()) {
      if (inlinedAt) this.#mention(inlinedAt);
      callers.add(inlinedAt);
    }
    for (const [location, number] of this.#locations) {
      const { line, column, scope, inlinedAt } = location;
      const place = `line: ${line}${column ? `, column: ${column}` : ""}, scope: !${scope.id}`;
      const caller = inlinedAt ? `, inlinedAt: ${this.#mention(inlinedAt)}` : "";
      lines.push(`!${number} = ${callers.has(location) ? "distinct " : ""}!DILocation(${place}${caller})`);
    }
    const units = `!llvm.dbg.cu = !{${this.info.units.map(({ id }) => `!${id}`).join(", ")}}`;
    return { lines: [units, ...lines], nextNumber: this.#firstLocation + this.#locations.size };
  }
}
