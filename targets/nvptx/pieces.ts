/**
 * Moves values between registers and the parameter space.
 *
 * A value is cut into pieces that each fit a register and are aligned to their size. Neighbours of one width then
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

export interface Piece {
  /** A legal type, which for one byte is wider than the piece. */
  readonly type: ValueType;
  readonly bytes: number;
  readonly offset: number;
}

/** How one value crosses: `take` gives a node for each piece, and `assemble` undoes that. */
export interface Crossing {
  readonly pieces: readonly Piece[];
  readonly take: (b: DagBuilder, members: readonly Node[]) => readonly Node[];
  readonly assemble: (b: DagBuilder, parts: readonly Node[]) => readonly Node[];
}

function alignAt(align: number, offset: number): number {
  return Math.min(align, offset & -offset || align);
}

function integerPiece(bytes: number, offset: number): Piece {
  return { type: bytes === 1 ? i16 : integer(bytes * 8), bytes, offset };
}

/** All of `size` bytes, whatever they hold. */
export function rawPieces(size: number, align: number): Piece[] {
  const pieces: Piece[] = [];
  for (let offset = 0, bytes = Math.min(align, 8); offset < size; offset += bytes) {
    while (offset + bytes > size) bytes /= 2;
    pieces.push(integerPiece(bytes, offset));
  }
  return pieces;
}

/** Each takes one member. */
function sideBySide(crossings: readonly Crossing[]): Crossing {
  return {
    pieces: crossings.flatMap(({ pieces }) => pieces),
    take: (b, members) => crossings.flatMap(({ take }, i) => take(b, [members[i]])),
    assemble: (b, parts) => {
      let taken = 0;
      return crossings.flatMap(({ pieces, assemble }) => assemble(b, parts.slice(taken, taken += pieces.length)));
    },
  };
}

/** A register's worth. In a packed struct it goes in several pieces. */
function ofPart(whole: Piece, align: number): Crossing {
  const { type, bytes, offset } = whole;
  const step = Math.min(bytes, alignAt(align, offset));
  if (step === bytes && bytes > 1) return { pieces: [whole], take: (_, nodes) => nodes, assemble: (_, nodes) => nodes };
  const pieces = Array.from({ length: bytes / step }, (_, i) => integerPiece(step, offset + i * step));
  const bits = integer(totalBits(type));
  return {
    pieces,
    take: (b, [value]) => {
      const all = b.reinterpret(value, bits);
      return pieces.map((piece, i) => b.resize(i ? b.binary(Op.lshr, all, i * step * 8) : all, piece.type));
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
    const { pieces, take, assemble } = ofMember(packed, offset, align, lowering);
    return {
      pieces,
      take: (b, [value]) => take(b, [b.reinterpret(value, packed)]),
      assemble: (b, parts) => [b.reinterpret(assemble(b, parts)[0], member)],
    };
  }
  const { pieces, take, assemble } = sideBySide(
    Array.from({ length: count }, (_, i) => ofPart({ type, bytes, offset: offset + i * bytes }, align)),
  );
  return {
    pieces,
    take: (b, [value]) => take(b, split(b, value, Op.anyext, lowering)),
    assemble: (b, parts) => [join(b, assemble(b, parts), member, lowering)],
  };
}

/** The sender extends a narrow integer, and the receiver trusts only its own bits. */
function widened(type: ValueType, { size }: Parameter, extension: Op): Crossing {
  const piece = integerPiece(size, 0);
  return {
    pieces: [piece],
    take: (b, [value]) => [b.resize(value, piece.type, extension)],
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

/** The pieces in order, in runs that one access can move. */
export function accessesOf(pieces: readonly Piece[], { align }: Parameter): (readonly Piece[])[] {
  const accesses: (readonly Piece[])[] = [];
  for (let first = 0; first < pieces.length; first += accesses.at(-1)!.length) {
    const { bytes, offset } = pieces[first];
    const room = Math.min(WIDEST_ACCESS, alignAt(align, offset));
    const isRun = (length: number): boolean =>
      length * bytes <= room && first + length <= pieces.length &&
      pieces.slice(first, first + length).every((piece, i) =>
        piece.bytes === bytes && piece.offset === offset + i * bytes
      );
    accesses.push(pieces.slice(first, first + ([4, 2].find(isRun) ?? 1)));
  }
  return accesses;
}

/** A line of a form's syntax, whose registers are the operands from `first` on. */
export function accessLine(verb: "ld" | "st", name: string, access: readonly Piece[], first: number): string {
  const { length, 0: { bytes, offset } } = access;
  const holes = access.map((_, i) => `{${first + i}}`).join(", ");
  const opcode = `${verb}.param${length > 1 ? `.v${length}` : ""}.b${bytes * 8}`;
  const address = `[${name}${offset ? `+${offset}` : ""}]`;
  const registers = length > 1 ? `{{${holes}}` : holes;
  return verb === "ld" ? `${opcode} ${registers}, ${address};` : `${opcode} ${address}, ${registers};`;
}

/** The lines that move all of a variable's pieces. */
export function accessLines(
  verb: "ld" | "st",
  name: string,
  pieces: readonly Piece[],
  parameter: Parameter,
  first: number,
): string[] {
  return accessesOf(pieces, parameter).map((access) =>
    accessLine(verb, name, access, (first += access.length) - access.length)
  );
}
