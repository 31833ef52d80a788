/**
 * Moves values between registers and the parameter space.
 *
 * A value is cut into chunks that each fit a register and are aligned to their size. Neighbours of one width then
 * share a `v2` or `v4` access, as far as the variable's alignment allows.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { i1, i16, integer, storeBytes, totalBits, type ValueType } from "../../core/dag/value_type.ts";
import { alignUp, nextPowerOfTwo } from "../../core/support/bits.ts";
import type { Lowering, Passed } from "../../core/target/target.ts";
import { membersOf } from "../../passes/lower/build/members.ts";
import { cutOf, join, split } from "../../passes/lower/calls/parts.ts";
import type { Parameter } from "./prototype.ts";

const WIDEST_ACCESS = 16;

export interface Chunk {
  /** A legal type, which for one byte is wider than the chunk. */
  readonly type: ValueType;
  readonly bytes: number;
  readonly offset: number;
}

/** How one value crosses: `take` gives a node for each chunk, and `assemble` undoes that. */
export interface Crossing {
  readonly chunks: readonly Chunk[];
  readonly take: (b: DagBuilder, members: readonly Node[]) => readonly Node[];
  readonly assemble: (b: DagBuilder, parts: readonly Node[]) => readonly Node[];
}

function alignAt(align: number, offset: number): number {
  return Math.min(align, offset & -offset || align);
}

function integerChunk(bytes: number, offset: number): Chunk {
  return { type: bytes === 1 ? i16 : integer(bytes * 8), bytes, offset };
}

/** All of `size` bytes, whatever they hold. */
export function rawChunks(size: number, align: number): Chunk[] {
  const chunks: Chunk[] = [];
  for (let offset = 0, bytes = Math.min(align, 8); offset < size; offset += bytes) {
    while (offset + bytes > size) bytes /= 2;
    chunks.push(integerChunk(bytes, offset));
  }
  return chunks;
}

/** Each takes one member. */
function sideBySide(crossings: readonly Crossing[]): Crossing {
  return {
    chunks: crossings.flatMap(({ chunks }) => chunks),
    take: (b, members) => crossings.flatMap(({ take }, i) => take(b, [members[i]])),
    assemble: (b, parts) => {
      let taken = 0;
      return crossings.flatMap(({ chunks, assemble }) => {
        const own = parts.slice(taken, taken + chunks.length);
        taken += chunks.length;
        return assemble(b, own);
      });
    },
  };
}

/** A register's worth. In a packed struct it goes in several chunks. */
function ofPart(whole: Chunk, align: number): Crossing {
  const { type, bytes, offset } = whole;
  const step = Math.min(bytes, alignAt(align, offset));
  if (step === bytes && bytes > 1) return { chunks: [whole], take: (_, nodes) => nodes, assemble: (_, nodes) => nodes };
  const chunks = Array.from({ length: bytes / step }, (_, i) => integerChunk(step, offset + i * step));
  const bits = integer(totalBits(type));
  return {
    chunks,
    take: (b, [value]) => {
      const all = b.reinterpret(value, bits);
      return chunks.map((chunk, i) => b.resize(i ? b.binary(Op.lshr, all, i * step * 8) : all, chunk.type));
    },
    assemble: (b, parts) => {
      const all = parts.map((part) => b.resize(step === 1 ? b.node(Op.assertZext, i16, [part], 8) : part, bits))
        .reduce((low, part, i) => b.binary(Op.or, low, b.binary(Op.shl, part, i * step * 8)));
      return [b.reinterpret(all, type)];
    },
  };
}

/** Each lane takes a power of two of bytes. Where there is no room for that, the lanes are packed as in memory. */
function ofMember(member: ValueType, offset: number, align: number, lowering: Lowering): Crossing {
  const { type, count } = cutOf(member, lowering);
  const bytes = type.lanes ? storeBytes(type) : Math.min(storeBytes(type), nextPowerOfTwo(storeBytes(member.element)));
  if (member.lanes && bytes * count > alignUp(storeBytes(member), lowering.layout.alignOfValue(member))) {
    const packed = integer(totalBits(member));
    const { chunks, take, assemble } = ofMember(packed, offset, align, lowering);
    return {
      chunks,
      take: (b, [value]) => take(b, [b.reinterpret(value, packed)]),
      assemble: (b, parts) => [b.reinterpret(assemble(b, parts)[0], member)],
    };
  }
  const { chunks, take, assemble } = sideBySide(
    Array.from({ length: count }, (_, i) => ofPart({ type, bytes, offset: offset + i * bytes }, align)),
  );
  return {
    chunks,
    take: (b, [value]) => take(b, split(b, value, Op.anyext, lowering)),
    assemble: (b, parts) => [join(b, assemble(b, parts), member, lowering)],
  };
}

/** The sender extends a narrow integer, and the receiver trusts only its own bits. */
function widened(type: ValueType, { size }: Parameter, extension: Op): Crossing {
  const chunk = integerChunk(size, 0);
  return {
    chunks: [chunk],
    take: (b, [value]) => [b.resize(value, chunk.type, extension)],
    assemble: (b, [part]) => [b.resize(size === 1 && type !== i1 ? b.node(Op.assertZext, i16, [part], 8) : part, type)],
  };
}

/** For anything but a `byval` argument. */
export function crossingOf({ type, attributes }: Passed<unknown>, parameter: Parameter, lowering: Lowering): Crossing {
  const { types, offsets } = membersOf(type!, lowering.layout);
  if (parameter.scalar && types[0].kind === "integer") {
    return widened(types[0], parameter, attributes.extension === "signext" ? Op.sext : Op.zext);
  }
  return sideBySide(types.map((member, i) => ofMember(member, offsets[i], parameter.align, lowering)));
}

/** The chunks in order, in runs that one access can move. */
export function accessesOf(chunks: readonly Chunk[], { align }: Parameter): (readonly Chunk[])[] {
  const accesses: (readonly Chunk[])[] = [];
  for (let first = 0; first < chunks.length; first += accesses.at(-1)!.length) {
    const { bytes, offset } = chunks[first];
    const room = Math.min(WIDEST_ACCESS, alignAt(align, offset));
    const isRun = (length: number): boolean =>
      length * bytes <= room && first + length <= chunks.length &&
      chunks.slice(first, first + length).every((chunk, i) =>
        chunk.bytes === bytes && chunk.offset === offset + i * bytes
      );
    accesses.push(chunks.slice(first, first + ([4, 2].find(isRun) ?? 1)));
  }
  return accesses;
}

/** A line of a form's template, whose registers are the operands from `first` on. */
export function accessLine(verb: "ld" | "st", name: string, access: readonly Chunk[], first: number): string {
  const { length, 0: { bytes, offset } } = access;
  const holes = access.map((_, i) => `{${first + i}}`).join(", ");
  const opcode = `${verb}.param${length > 1 ? `.v${length}` : ""}.b${bytes * 8}`;
  const address = `[${name}${offset ? `+${offset}` : ""}]`;
  const registers = length > 1 ? `{{${holes}}` : holes;
  return verb === "ld" ? `${opcode} ${registers}, ${address};` : `${opcode} ${address}, ${registers};`;
}

/** The lines that move all of a variable's chunks. */
export function accessLines(
  verb: "ld" | "st",
  name: string,
  chunks: readonly Chunk[],
  parameter: Parameter,
  first: number,
): string[] {
  return accessesOf(chunks, parameter).map((access) => {
    const line = accessLine(verb, name, access, first);
    first += access.length;
    return line;
  });
}
