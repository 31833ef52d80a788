/**
 * Folds a load from a constant whose initializer is known, as when a short string is copied.
 *
 * @module
 */

import type { Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import type { DataLayout } from "../../../../core/ir/layout.ts";
import type { Global } from "../../../../core/ir/module.ts";
import type { Constant } from "../../../../core/ir/value.ts";
import type { Context } from "../context.ts";
import { addressOf, baseOf, distance, isPlainLoad } from "./alias.ts";

/** Under any other linkage, another definition may take this one's place. */
const FINAL_LINKAGES = ["private", "internal", "linkonce_odr", "weak_odr"];
const MOST_FIELDS = 64;

/** Only for scalars that an instruction can hold: a float or a vector would be loaded from a pool anyway. */
export function readConstant(load: Node, { b, lowering: { layout, pointer } }: Context): Node | undefined {
  const { type } = load;
  const base = baseOf(addressOf(load));
  if (base.op !== Op.symbol || type.kind !== "integer" || type.lanes !== 0 || type.bits % 8 !== 0) return undefined;
  const global = base.data as Global;
  if (global.kind !== "variable" || !global.isConstant || !global.initializer || !isPlainLoad(load)) return undefined;
  if (!FINAL_LINKAGES.includes(global.linkage) || global.externallyInitialized || type.bits > pointer.bits) {
    return undefined;
  }
  const start = base.attribute + distance(base, addressOf(load));
  const bytes = type.bits / 8;
  if (start < 0 || start + bytes > layout.sizeOf(global.valueType)) return undefined;
  let bits = 0n;
  for (let i = 0; i < bytes; i++) {
    const byte = byteOf(global.initializer, start + (layout.littleEndian ? bytes - 1 - i : i), layout);
    if (byte === undefined) return undefined;
    bits = bits << 8n | byte;
  }
  return b.constant(type, bits);
}

/** `undefined` for padding, and for what only the linker knows. */
function byteOf(constant: Constant, offset: number, layout: DataLayout): bigint | undefined {
  const { type } = constant;
  if (offset >= layout.sizeOf(type)) return undefined;
  switch (constant.kind) {
    case "zero":
      return 0n;
    case "bytes":
      return BigInt(constant.bytes[offset]);
    case "scalar": {
      const bytes = layout.valueType(type).bits / 8;
      if (!Number.isInteger(bytes) || offset >= bytes) return undefined;
      return constant.value >> BigInt(8 * (layout.littleEndian ? offset : bytes - 1 - offset)) & 0xffn;
    }
    case "aggregate": {
      if (type.kind === "array") {
        const stride = layout.sizeOf(type.element);
        return byteOf(constant.members[Math.floor(offset / stride)], offset % stride, layout);
      }
      if (type.kind !== "struct" || type.fields.length > MOST_FIELDS) return undefined;
      const offsets = layout.fieldOffsets(type);
      const field = offsets.findLastIndex((start) => start <= offset);
      return byteOf(constant.members[field], offset - offsets[field], layout);
    }
    default:
      return undefined;
  }
}
