/**
 * Where global variables lie. Metadata does not point to globals: each global points to the variables that it holds,
 * wholly or in part. A unit lists the rest, which optimization turned into constants or took away.
 *
 * @module
 */

import type { DebugExpression, DebugNode } from "../../../../core/ir/debug/node.ts";
import type { Global, Module } from "../../../../core/ir/module.ts";
import { DW_OP } from "../constants.ts";
import type { EntryWriter, SymbolOperand } from "../entries.ts";
import { nodesOf } from "./attributes.ts";
import type { UnitContext } from "./context.ts";

export type Operations = readonly (number | SymbolOperand)[];

/** One account of a variable, or of a fragment of it. The expression starts from the global's address, if it has one. */
export interface Storage {
  readonly global: Global | undefined;
  readonly operations: DebugExpression;
}

const storageByModule = new WeakMap<Module, ReadonlyMap<DebugNode, readonly Storage[]>>();
const globalsByModule = new WeakMap<Module, ReadonlyMap<string, Global>>();

/** Of a `DIGlobalVariable`. Those in globals come first. */
export function storageOf(variable: DebugNode, { module }: UnitContext): readonly Storage[] {
  if (!storageByModule.has(module)) storageByModule.set(module, findStorage(module));
  return storageByModule.get(module)!.get(variable) ?? [];
}

function findStorage({ globals, debug }: Module): Map<DebugNode, Storage[]> {
  const storage = new Map<DebugNode, Storage[]>();
  const attached = new Set<DebugNode>();
  function add({ fields }: DebugNode, global: Global | undefined): void {
    if (fields.var === undefined) return;
    if (!storage.has(fields.var)) storage.set(fields.var, []);
    storage.get(fields.var)!.push({ global, operations: fields.expr?.fields.operations ?? [] });
  }
  for (const global of globals) {
    if (global.kind !== "variable") continue;
    for (const node of debug!.attachedTo(global)) {
      add(node, global);
      attached.add(node);
    }
  }
  for (const unit of debug!.units) {
    for (const node of nodesOf(unit.fields.globals)) if (!attached.has(node)) add(node, undefined);
  }
  return storage;
}

export function globalNamed(name: string, { module }: UnitContext): Global | undefined {
  if (!globalsByModule.has(module)) {
    globalsByModule.set(module, new Map(module.globals.map((global) => [global.name, global])));
  }
  return globalsByModule.get(module)!.get(name);
}

/** What computes a global's address. Another module's has none, or debug information could make a link fail. */
export function addressOf(global: Global, out: EntryWriter, context: UnitContext): Operations | undefined {
  if (global.isDeclaration || global.linkage === "available_externally") return undefined;
  const symbol = context.symbolOf(global);
  if (symbol === undefined) return undefined;
  if (global.threadLocal === undefined) return [DW_OP.addr, { symbol, offset: 0n }];
  if (context.threadOperandBytes === undefined) return undefined;
  return [
    context.threadOperandBytes === 4 ? DW_OP.const4u : DW_OP.const8u,
    { symbol, offset: 0n, isThreadLocal: true },
    out.version >= 5 ? DW_OP.form_tls_address : DW_OP.GNU_push_tls_address,
  ];
}
