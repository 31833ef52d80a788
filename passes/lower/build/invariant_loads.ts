/**
 * Finds the loads that may leave a loop without alias analysis: their memory never changes, and reading it cannot trap.
 *
 * @module
 */

import { type Access, internAccess, isPlain } from "../../../core/dag/access.ts";
import { type Node, withoutOffset } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { dereferenceableBytes, type Global } from "../../../core/ir/module.ts";
import type { Type } from "../../../core/ir/type.ts";
import { GENERIC } from "../../../core/target/address_space.ts";
import type { Values } from "./values.ts";

/** Memory that can be read throughout the function. */
interface Extent {
  readonly bytes: number;
  readonly align: number;
}

/** Marks the access as `speculable`, or else drops `invariant`, which alone would only keep equal loads apart. */
export function withInvariance(values: Values, type: Type, address: Node, access: Access): Access {
  const speculable = values.hoistsLoads && maySpeculate(values, type, address, access);
  return speculable || access.invariant ? internAccess({ ...access, invariant: speculable, speculable }) : access;
}

function maySpeculate(values: Values, type: Type, address: Node, access: Access): boolean {
  const base = withoutOffset(address);
  const extent = base.op === Op.symbol
    ? extentOfVariable(values, base.data as Global, access)
    : access.invariant && extentOfParameter(values, base);
  if (!extent || !isPlain(access) || access.addressSpace !== GENERIC) return false;
  const added = base === address ? 0 : Number(address.operands[1].data);
  const offset = added + (base.op === Op.symbol ? base.attribute : 0);
  // The load's own alignment is promised only where it runs.
  const isAligned = access.align <= Math.max(extent.align, 1) && offset % access.align === 0;
  return isAligned && offset >= 0 && offset + values.lowering.layout.sizeOf(type) <= extent.bytes;
}

function extentOfVariable({ lowering }: Values, global: Global, access: Access): Extent | undefined {
  if (global.kind !== "variable" || !global.isConstant && !access.invariant) return undefined;
  const { linkage, valueType, align } = global;
  if (linkage === "extern_weak" || valueType.kind === "opaque") return undefined;
  return { bytes: lowering.layout.sizeOf(valueType), align };
}

function extentOfParameter({ entry, lowering }: Values, base: Node): Extent | undefined {
  if (base.block !== 0) return undefined;
  const attributes = lowering.function.signature.parameters[entry.parameters.findIndex(([own]) => own === base)];
  return attributes && { bytes: dereferenceableBytes(attributes), align: attributes.align };
}
