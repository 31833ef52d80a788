/**
 * The address spaces whose pointers are offsets in a segment. An access is a move of an integer, with the segment's
 * prefix. A value that is no such integer crosses in pieces, by way of a slot.
 *
 * @module
 */

import { type Access, accessAt, plainAccess } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import { constantOf, type Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { i32, i64, integer, storeBytes, totalBits, type ValueType } from "../../core/dag/value_type.ts";
import { def, form, type OperandSpec, tied, type Traits, use } from "../../core/machine/form.ts";
import type { SeparateSpace } from "../../core/target/address_space.ts";
import { perform, resultOf } from "../kit/legal.ts";
import { GPR, RAX } from "./registers.ts";

/** By bits: an instruction's suffix, a register's modifier, and the load that clears the rest of the register. */
const SIZES: Readonly<Record<number, readonly [suffix: string, modifier: string, load: string] | undefined>> = {
  8: ["b", "b", "movzbl"],
  16: ["w", "w", "movzwl"],
  32: ["l", "k", "movl"],
  64: ["q", "q", "movq"],
};

const SLOT = plainAccess(8);

function isShort(node: Node): boolean {
  const value = constantOf(node);
  return value !== undefined && BigInt.asIntN(32, value) === value;
}

/** The register that an address needs, if any, and what is added to it. */
function splitAddress(address: Node): [base: readonly Node[], offset: bigint] {
  if (isShort(address)) return [[], constantOf(address)!];
  const hasOffset = address.op === Op.add && isShort(address.operands[1]);
  return hasOffset ? [[address.operands[0]], constantOf(address.operands[1])!] : [[address], 0n];
}

function registerType({ bits }: ValueType): ValueType {
  return bits === 64 ? i64 : i32;
}

/** The widest integers that make up the type's bytes, each with its offset. */
function piecesOf(type: ValueType, pointer: ValueType): [piece: ValueType, offset: number][] {
  const pieces: [ValueType, number][] = [];
  const size = storeBytes(type);
  for (let offset = 0, bytes = storeBytes(pointer); offset < size; offset += bytes) {
    while (offset + bytes > size) bytes /= 2;
    pieces.push([integer(8 * bytes), offset]);
  }
  return pieces;
}

function slotFor(b: DagBuilder, type: ValueType, pointer: ValueType): Node {
  return b.newSlot(pointer, { kind: "local", size: storeBytes(type), align: SLOT.align, offset: 0 });
}

function segment(name: string): SeparateSpace {
  /** `spell` is given the memory operand. The address's register follows the other operands. */
  function reach(
    b: DagBuilder,
    address: Node,
    spell: (place: string) => string,
    specs: readonly OperandSpec[],
    values: readonly Node[],
    traits?: Traits,
  ): Node {
    const [base, offset] = splitAddress(address);
    const place = base.length === 0 ? `%${name}:${offset}` : `%${name}:${offset || ""}({${specs.length}})`;
    const inputs = values.map((value) => b.resize(value, registerType(value.type), Op.anyext));
    return perform(b, form(spell(place), [specs, base.map(() => use(GPR))], traits), ...inputs, ...base);
  }

  function load(b: DagBuilder, type: ValueType, address: Node): Node {
    const word = integer(totalBits(type));
    const size = word.bits > address.type.bits ? undefined : SIZES[word.bits];
    if (size === undefined) {
      const slot = slotFor(b, type, address.type);
      for (const [piece, offset] of piecesOf(type, address.type)) {
        b.store(load(b, piece, b.offset(address, offset)), b.offset(slot, offset), accessAt(SLOT, offset));
      }
      return b.load(type, slot, SLOT);
    }
    const loaded = reach(b, address, (place) => `${size[2]} ${place}, {0:${word === i64 ? "q" : "k"}}`, [def(GPR)], []);
    return b.reinterpret(b.resize(resultOf(b, loaded, registerType(word)), word), type);
  }

  function store(b: DagBuilder, value: Node, address: Node, access: Access): void {
    const word = integer(totalBits(value.type));
    const size = word.bits > address.type.bits ? undefined : SIZES[word.bits];
    if (size === undefined) {
      const slot = slotFor(b, value.type, address.type);
      b.store(value, slot, SLOT);
      for (const [piece, offset] of piecesOf(value.type, address.type)) {
        store(b, b.load(piece, b.offset(slot, offset), accessAt(SLOT, offset)), b.offset(address, offset), access);
      }
      return;
    }
    // Only a later load can overtake a store, and an exchange prevents that.
    const [stem, specs] = access.ordering === "seq_cst" ? ["xchg", [def(GPR), tied(GPR)]] : ["mov", [use(GPR)]];
    reach(b, address, (place) => `${stem}${size[0]} {0:${size[1]}}, ${place}`, specs, [b.reinterpret(value, word)]);
  }

  function compareExchange(b: DagBuilder, address: Node, expected: Node, replacement: Node): Node {
    const { type } = expected;
    const [suffix, modifier] = SIZES[type.bits]!;
    const spell = (place: string): string => `lock cmpxchg${suffix} {2:${modifier}}, ${place}`;
    const specs = [def(GPR, RAX), use(GPR, RAX), use(GPR)];
    const exchange = reach(b, address, spell, specs, [expected, replacement], { writesFlags: true });
    return b.resize(resultOf(b, exchange, registerType(type)), type);
  }

  return { load, store, compareExchange };
}

/** Address spaces 256, 257 and 258. */
export const SEGMENTS: readonly SeparateSpace[] = ["gs", "fs", "ss"].map(segment);
