/**
 * Variables outside memory, which the IR puts in address space 1. They have no address, so an access must name one. A
 * global is one of the engine's. A local is kept in a slot, which nothing can tell from a local of the engine's.
 *
 * @module
 */

import { type Access, internAccess } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import type { ValueType } from "../../core/dag/value_type.ts";
import type { DataLayout } from "../../core/ir/layout.ts";
import type { Global, GlobalVariable } from "../../core/ir/module.ts";
import { refuse } from "../../core/support/refusal.ts";
import { GENERIC, type SeparateSpace } from "../../core/target/address_space.ts";
import type { Lowering, Unit } from "../../core/target/target.ts";
import { isEmitted } from "../../passes/emit/globals.ts";
import { relocatable } from "../../passes/emit/relocatable.ts";
import { perform, resultOf } from "../kit/legal.ts";
import { globalGet, globalSet } from "./instructions.ts";
import type { WasmGlobal, WasmSymbol } from "./output/symbol.ts";
import { VARIABLE_SPACE } from "./symbols.ts";
import { classFor, SCALARS } from "./types.ts";

function typeOf({ name, valueType, addressSpace, position }: GlobalVariable, layout: DataLayout): ValueType {
  const type = layout.valueType(valueType);
  if (addressSpace === VARIABLE_SPACE && SCALARS.includes(type)) return type;
  return refuse(
    `Cannot compile "@${name}" in address space ${addressSpace} for wasm32: a global must be a number of 32 or 64 bits`,
    position,
  );
}

export function globalFor(variable: GlobalVariable, symbol: WasmSymbol, { module: { layout } }: Unit): WasmGlobal {
  const { initializer, isConstant, position } = variable;
  const type = typeOf(variable, layout);
  const first = isEmitted(variable) ? relocatable(initializer!, layout, position) : undefined;
  if (first?.plus) refuse("Cannot start a global outside memory with an address", position);
  return {
    symbol: { ...symbol, isThreadLocal: false },
    class: classFor(type),
    isMutable: !isConstant,
    value: first && BigInt.asIntN(type.bits, first.offset),
  };
}

/** The global that is accessed, or `undefined` for a local. */
function globalAt(
  b: DagBuilder,
  address: Node,
  type: ValueType,
  access: Access,
  { layout }: Lowering,
): GlobalVariable | undefined {
  const { addressSpace } = access;
  if (address.op === Op.slot && addressSpace === VARIABLE_SPACE) return undefined;
  const global = address.op === Op.symbol && address.attribute === 0 ? address.data as Global : undefined;
  if (global?.kind === "variable" && global.addressSpace === addressSpace && typeOf(global, layout) === type) {
    return global;
  }
  return refuse(
    `Cannot compile this access to address space ${addressSpace} for wasm32: it must name a variable of its type`,
    b.position,
  );
}

function inMemory(access: Access): Access {
  return internAccess({ ...access, addressSpace: GENERIC });
}

export const OUTSIDE: SeparateSpace = {
  load(b, type, address, access, lowering): Node {
    const global = globalAt(b, address, type, access, lowering);
    return global ? resultOf(b, perform(b, globalGet(type), address), type) : b.load(type, address, inMemory(access));
  },
  store(b, value, address, access, lowering): void {
    const global = globalAt(b, address, value.type, access, lowering);
    if (global?.isConstant) refuse(`Cannot store to the constant "@${global.name}"`, b.position);
    if (global) perform(b, globalSet(value.type), value, address);
    else b.store(value, address, inMemory(access));
  },
};
