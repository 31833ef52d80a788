/**
 * Masked loads and stores: of neighbouring lanes, of packed ones, and of scattered ones. A vector is cut into pieces
 * that fill a register each, and the mask is off in any spare lanes, so that they touch no memory.
 *
 * @module
 */

import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, i64, integer, none, type ValueType } from "../../../core/dag/value_type.ts";
import { address as memory, def, tied } from "../../../core/machine/form.ts";
import type { MaskedAccess } from "../../../core/target/legality.ts";
import { execute } from "../../kit/instruction.ts";
import { hasPieces, window } from "../../kit/pieces.ts";
import { GPR } from "../registers.ts";
import type { Site } from "../vectors/types.ts";
import { LETTERS } from "./movement_rows.ts";
import { keptLow, overwritten, read, WRITE_MASK, writeMask, written } from "./registers.ts";
import { byPieces, declared, isBlank, maskFrom, spreadOf } from "../vectors/masked_parts.ts";
import { maskedMove } from "./selection.ts";
import { hasLanes, sized, stepFor } from "./types.ts";

function suffixOf({ kind, bits }: ValueType): string {
  return kind === "float" ? bits === 32 ? "ps" : "pd" : LETTERS[bits];
}

function mnemonicOf(stem: string, type: ValueType): string {
  return `v${type.kind === "float" ? "" : "p"}${stem}${suffixOf(type)}`;
}

export function lowerMaskedAccess(access: MaskedAccess, site: Site): Node | undefined {
  const { b, has } = site;
  const { value, layout, isStore } = access;
  const type = value.type.bits === 16 ? asInteger(value.type) : value.type;
  const isThere = type.bits >= 32 ||
    (layout === "packed" ? has("avx512vbmi2") : layout === "run" && hasLanes(type, has));
  if (!hasPieces(type) || !isThere) return undefined;
  const given = { ...access, value: b.reinterpret(value, type) };
  const result = layout === "scattered" ? scattered(given, site) : inOnePlace(given, site);
  return isStore ? value : b.reinterpret(result, value.type);
}

function inOnePlace(access: MaskedAccess, site: Site): Node {
  const { b } = site;
  const { value, mask, layout, isStore } = access;
  const step = stepFor(site.has, value.type.lanes, value.type.bits);
  const type = sized(value.type, step * value.type.bits);
  const mnemonic = layout === "run" ? maskedMove(type) : mnemonicOf(isStore ? "compress" : "expand", type);
  const place = memory(GPR);
  let next = access.address;
  return byPieces(b, access, step, (start) => {
    const on = maskFrom(b, mask, start, step);
    const lanes = window(b, value, start, step);
    const at = { fragment: "address", node: next };
    const taken = layout === "run"
      ? b.constant(i64, step)
      : b.node(Op.ctpop, i64, [b.resize(b.reinterpret(on, integer(step)), i64)]);
    next = b.binary(Op.add, next, b.binary(Op.mul, taken, type.bits / 8));
    if (isStore) {
      return execute(
        b,
        declared(`${mnemonic} {0}, {1} {{{4}}`, [type], [read(type), place, writeMask]),
        none,
        lanes,
        at,
        on,
      );
    }
    if (isBlank(value)) {
      return execute(
        b,
        declared(`${mnemonic} {1}, {0} {{{4}} {{z}`, [type], [written(type), place, writeMask]),
        type,
        at,
        on,
      );
    }
    const merging = declared(`${mnemonic} {2}, {0} {{{5}}`, [type], [
      written(type),
      overwritten(type),
      place,
      writeMask,
    ]);
    return execute(b, merging, type, lanes, at, on);
  });
}

/** These instructions clear their mask as they go, and a gather faults if it would overwrite its indices. */
function scattered(access: MaskedAccess, site: Site): Node {
  const { b } = site;
  const { value, mask, isStore } = access;
  const { base, indices, scale } = spreadOf(b, access.address);
  const step = stepFor(site.has, value.type.lanes, Math.max(value.type.bits, indices.type.bits));
  const [type, indexType] = [value, indices].map((each) => sized(each.type, Math.max(128, step * each.type.bits)));
  const mnemonic = mnemonicOf(`${isStore ? "scatter" : "gather"}${LETTERS[indexType.bits]}`, type);
  // Bochs, which tests us, takes no index from a later register.
  const sources = [keptLow(read(indexType)), ...base ? [read(i64)] : []];
  const place = (first: number): string => `(${base ? `{${first + 1}}` : ""},{${first}},${scale})`;
  const instruction = isStore
    ? declared(`${mnemonic} {1}, ${place(3)} {{{0}}`, [type, indexType], [
      def(WRITE_MASK),
      read(type),
      tied(WRITE_MASK),
      sources,
    ])
    : declared(`${mnemonic} ${place(4)}, {0} {{{1}}`, [type, indexType], [
      { ...written(type), kind: "earlyDef" },
      def(WRITE_MASK),
      overwritten(type),
      tied(WRITE_MASK, 1),
      sources,
    ]);
  // Starting from zero cuts the dependence on the register's old value.
  const isUnread = !isStore && (isBlank(value) || constantOf(mask) === -1n);
  return byPieces(b, access, step, (start) =>
    execute(
      b,
      instruction,
      isStore ? none : type,
      isUnread ? b.constant(type, 0) : window(b, value, start, type.lanes, step),
      maskFrom(b, mask, start, step),
      window(b, indices, start, indexType.lanes, step),
      ...base ? [base] : [],
    ));
}
