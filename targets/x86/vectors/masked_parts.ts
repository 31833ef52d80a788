/**
 * What the masked accesses of AVX and of AVX-512 have in common.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, type ValueType, withElement } from "../../../core/dag/value_type.ts";
import { type Form, form } from "../../../core/machine/form.ts";
import { fitsSigned } from "../../../core/support/bits.ts";
import type { MaskedAccess } from "../../../core/target/legality.ts";
import { listOf, picking, piecewise, window } from "../../kit/pieces.ts";

const forms = new Map<string, Form>();

/** One form for each template and types, so that their nodes share their patterns. */
export function declared(template: string, types: readonly ValueType[], specs: Parameters<typeof form>[1]): Form {
  const key = `${template} ${types.map(({ name }) => name)}`;
  return forms.get(key) ?? forms.set(key, form(template, specs)).get(key)!;
}

export function maskFrom(b: DagBuilder, mask: Node, start: number, step: number): Node {
  const { lanes } = mask.type;
  if (start + step <= lanes) return window(b, mask, start, step);
  return picking(b, mask, b.constant(mask.type, 0), listOf(step, (i) => Math.min(start + i, lanes)));
}

export function isBlank(value: Node): boolean {
  return value.op === Op.undef || constantOf(value) === 0n;
}

/** The pieces are made in order, since a later store may overwrite an earlier. */
export function byPieces(
  b: DagBuilder,
  { value, isStore }: MaskedAccess,
  step: number,
  make: (start: number) => Node,
): Node {
  const { lanes } = value.type;
  const pieces = listOf(Math.ceil(lanes / step), (i) => make(i * step));
  return isStore ? value : piecewise(b, lanes, step, (start) => pieces[start / step]);
}

/** Addresses as an instruction takes them. Indices of 32 bits are signed. */
interface Spread {
  readonly base: Node | undefined;
  readonly indices: Node;
  readonly scale: number;
}

export function spreadOf(b: DagBuilder, addresses: Node): Spread {
  let base: Node | undefined;
  let indices = addresses;
  const scalarOf = (each: Node): Node | undefined =>
    each.op === Op.splat
      ? each.operands[0]
      : each.op === Op.constant
      ? b.constant(each.type.element, each.data as bigint)
      : undefined;
  while (indices.op === Op.add) {
    const side = indices.operands.findIndex(scalarOf);
    if (side < 0) break;
    const scalar = scalarOf(indices.operands[side])!;
    base = base ? b.binary(Op.add, scalar, base) : scalar;
    indices = indices.operands[1 - side];
  }
  if (scalarOf(indices) && !base) {
    return { base: scalarOf(indices), indices: b.constant(withElement(indices.type, i32), 0), scale: 1 };
  }
  // An unrolled loop adds constants to one vector of indices, which is then scaled only once.
  const [sum, factor] = indices.op === Op.mul || indices.op === Op.shl ? indices.operands : [];
  if (base && sum?.op === Op.add && sum.operands[1].op === Op.constant && factor.op === Op.constant) {
    base = b.binary(Op.add, base, b.binary(indices.op, scalarOf(sum.operands[1])!, scalarOf(factor)!));
    indices = b.binary(indices.op, sum.operands[0], factor);
  }
  const known = constantLanes(indices);
  if (known?.every((offset) => fitsSigned(offset, 32))) {
    return { base, indices: b.vectorConstant(withElement(indices.type, i32), known), scale: 1 };
  }
  const count = indices.op === Op.shl ? constantOf(indices.operands[1]) ?? 0n : 0n;
  const scale = count >= 1n && count <= 3n ? 1 << Number(count) : 1;
  if (scale > 1) indices = indices.operands[0];
  const { op, operands: [narrow] } = indices;
  const fits = op === Op.sext && narrow.type.bits <= 32 || op === Op.zext && narrow.type.bits < 32;
  return { base, indices: fits ? b.resize(narrow, withElement(narrow.type, i32), op) : indices, scale };
}
