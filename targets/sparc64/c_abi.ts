/**
 * C on 64-bit SPARC, by the SPARC Compliance Definition 2.4. An argument of up to 16 bytes, or a result of up
 * to 32, lies in its slots as in memory. Its floats go in the float registers for their places, and the rest in the integer
 * ones. An array, a union, a packed struct and a vararg go as integers alone.
 *
 * @module
 */

import {
  BY_ADDRESS,
  type CAbi,
  type Classifier,
  direct,
  float,
  fp128,
  inPieces,
  integerType,
  isAggregate,
  type Piece,
  type Shape,
  type ShapeMember,
  walking,
  type Way,
} from "../kit/c_abi.ts";

const SLOT = integerType(64);
const INTEGER_REGISTERS = 6;

function floatsIn(shape: Shape, start: number): ShapeMember[] {
  if (shape.kind === "float") return [{ offset: start, shape }];
  if (shape.kind !== "struct" || shape.isPacked) return [];
  return shape.members.flatMap((member) => floatsIn(member.shape, start + member.offset));
}

/** A slot with a `float` in it goes as two halves, which `inreg` keeps together. */
function piecesOf({ size }: Shape, floats: readonly ShapeMember[]): Piece[] {
  const floatAt = (offset: number): Shape | undefined => floats.find((each) => each.offset === offset)?.shape;
  const pieces: Piece[] = [];
  for (let offset = 0; offset < size; offset += Math.max(8, floatAt(offset)?.size ?? 8)) {
    const halves = [offset, offset + 4];
    if (halves.some((half) => floatAt(half)?.type === float)) {
      pieces.push(
        ...halves.map((half) => ({ type: floatAt(half) ? float : integerType(32), offset: half, inreg: true })),
      );
    } else pieces.push({ type: floatAt(offset)?.type ?? SLOT, offset });
  }
  return pieces;
}

/**
 * gcc takes a struct that is aligned to its size for an integer, unless one float fills it. After the integer registers
 * it then leaves its floats on the stack, where the standard and clang do not.
 */
function isLikeInteger(shape: Shape): boolean {
  return shape.size === shape.align && floatsIn(shape, 0).every((each) => each.shape.size < shape.size);
}

function classifier(): Classifier {
  let slots = 0;
  return {
    result(shape): Way {
      if (!isAggregate(shape)) return direct(shape, 64);
      if (shape.size <= 32) return inPieces(piecesOf(shape, floatsIn(shape, 0)));
      slots++;
      return BY_ADDRESS;
    },
    argument(shape, isVararg): Way {
      if (shape.size > 16) {
        slots++;
        return BY_ADDRESS;
      }
      const padding = shape.align >= 16 && slots % 2 === 1 ? [{ type: SLOT }] : [];
      const isStacked = slots + padding.length >= INTEGER_REGISTERS && isLikeInteger(shape);
      slots += padding.length + Math.ceil(shape.size / 8);
      if (!isAggregate(shape) && shape.type !== integerType(128)) return direct(shape, 64);
      return inPieces([...padding, ...piecesOf(shape, isVararg || isStacked ? [] : floatsIn(shape, 0))]);
    },
  };
}

export const SCD: CAbi = {
  intBits: 32,
  longBits: 64,
  isCharSigned: true,
  longDouble: fp128,
  classifier,
  findVararg: walking(8, ({ align }) => align),
};
