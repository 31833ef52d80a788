/**
 * Masked loads and stores with AVX, and gathers with AVX2, of 32 and 64-bit lanes. A lane that is off, or spare, touches
 * no memory.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, i64, none, type ValueType, vector } from "../../../core/dag/value_type.ts";
import type { MaskedAccess } from "../../../core/target/legality.ts";
import { execute } from "../../kit/instruction.ts";
import { hasPieces, picking, window } from "../../kit/pieces.ts";
import { addressed, MEMORY, overwritten, read, written, writtenEarly } from "../intrinsics/shapes.ts";
import { byPieces, declared, isBlank, maskFrom, spreadOf } from "./masked_parts.ts";
import type { Site } from "./types.ts";

export function lowerMaskedAccess(access: MaskedAccess, site: Site): Node | undefined {
  const { b } = site;
  const { value, layout, isStore } = access;
  if (!hasPieces(value.type) || value.type.bits < 32) return undefined;
  if (layout === "run" && constantOf(access.mask) === -1n) {
    return isStore
      ? b.store(value, access.address, plainAccess(access.align))
      : b.load(value.type, access.address, plainAccess(access.align));
  }
  const on = constantLanes(access.mask)?.map(Boolean);
  if (layout === "run" && on && !isStore && on.includes(true)) return loadSpanning(access, on, site);
  if (layout === "run") return on && on.filter(Boolean).length <= 2 ? undefined : inOnePlace(access, site);
  return layout === "scattered" && !isStore && site.has("avx2") ? gathered(access, site) : undefined;
}

/** The memory between two lanes that are on is there too. */
function loadSpanning({ value, address }: MaskedAccess, on: readonly boolean[], { b }: Site): Node {
  const { type } = value;
  const first = on.indexOf(true);
  const span = vector(on.lastIndexOf(true) - first + 1, type.element);
  const loaded = b.load(span, b.binary(Op.add, address, first * type.bits / 8), plainAccess(1));
  const placed = picking(b, loaded, loaded, on.map((isOn, lane) => isOn ? lane - first : -1));
  return picking(b, placed, value, on.map((isOn, lane) => isOn ? lane : type.lanes + lane));
}

/** How many lanes of so many bits one instruction takes. */
function stepFor(lanes: number, bits: number): number {
  return (lanes * bits > 128 ? 256 : 128) / bits;
}

function mnemonicOf(stem: string, { bits, kind }: ValueType, { has }: Site): string {
  return kind === "integer" && has("avx2")
    ? `vp${stem}${bits === 32 ? "d" : "q"}`
    : `v${stem}${bits === 32 ? "ps" : "pd"}`;
}

function inOnePlace(access: MaskedAccess, site: Site): Node {
  const { b } = site;
  const { value, mask, address, isStore } = access;
  const step = stepFor(value.type.lanes, value.type.bits);
  const type = vector(step, value.type.element);
  const mnemonic = mnemonicOf("maskmov", type, site);
  const signs = b.resize(mask, asInteger(value.type), Op.sext);
  const loaded = byPieces(b, access, step, (start) => {
    const operands = [maskFrom(b, signs, start, step), addressed(b.binary(Op.add, address, start * type.bits / 8))];
    if (isStore) {
      const store = declared(`${mnemonic} {0}, {1}, {2}`, [type], [read(type), read(type), MEMORY]);
      return execute(b, store, none, window(b, value, start, step), ...operands);
    }
    return execute(
      b,
      declared(`${mnemonic} {2}, {1}, {0}`, [type], [written(type), read(type), MEMORY]),
      type,
      ...operands,
    );
  });
  return isStore || isBlank(value) ? loaded : b.node(Op.select, value.type, [mask, loaded, value]);
}

/** A gather faults unless its three vector registers differ, and it clears its mask. So it takes a copy of that. */
function gathered(access: MaskedAccess, site: Site): Node {
  const { b } = site;
  const { value, mask } = access;
  const { base, indices, scale } = spreadOf(b, access.address);
  const step = stepFor(value.type.lanes, Math.max(value.type.bits, indices.type.bits));
  const [type, indexType] = [value, indices].map(({ type }) => vector(Math.max(step, 128 / type.bits), type.element));
  const mnemonic = mnemonicOf(`gather${indexType.bits === 32 ? "d" : "q"}`, type, site);
  const instruction = declared(
    `vmovaps {3}, {1}\n${mnemonic} {1}, (${base ? "{5}" : ""},{4},${scale}), {0}`,
    [type, indexType],
    [
      writtenEarly(type),
      writtenEarly(type),
      overwritten(type),
      read(type),
      read(indexType),
      ...base ? [read(i64)] : [],
    ],
  );
  const signs = b.resize(mask, asInteger(value.type), Op.sext);
  // Starting from zero cuts the dependence on the register's old value.
  const isUnread = isBlank(value) || constantOf(mask) === -1n;
  return byPieces(b, access, step, (start) =>
    execute(
      b,
      instruction,
      type,
      isUnread ? b.constant(type, 0) : window(b, value, start, type.lanes, step),
      window(b, maskFrom(b, signs, start, step), 0, type.lanes),
      window(b, indices, start, indexType.lanes, step),
      ...base ? [base] : [],
    ));
}
