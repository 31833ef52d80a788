/**
 * C on MIPS, by o32. The arguments lie as the fields of one struct would, and an aggregate's words go in whichever of a0 to
 * a3 stand for their places. All aggregates are returned through a pointer.
 *
 * @module
 */

import {
  alignUp,
  arrayType,
  BY_ADDRESS,
  type CAbi,
  type Classifier,
  direct,
  double,
  inPieces,
  integerType,
  isAggregate,
  type Shape,
  walking,
  type Way,
} from "../kit/c_abi.ts";

const WORD = integerType(32);

function alignOf({ align }: Shape): number {
  return align >= 8 ? 8 : 4;
}

function classifier(): Classifier {
  let end = 0;
  return {
    result(shape): Way {
      if (!isAggregate(shape)) return direct(shape, 32);
      end += 4;
      return BY_ADDRESS;
    },
    argument(shape): Way {
      const start = alignUp(end, alignOf(shape));
      const padding = start > end ? [{ type: WORD }] : [];
      end = start + alignUp(shape.size, 4);
      if (!isAggregate(shape)) return direct(shape, 32);
      return inPieces([...padding, { type: arrayType((end - start) / 4, WORD), offset: 0 }]);
    },
  };
}

export const O32: CAbi = {
  intBits: 32,
  longBits: 32,
  isCharSigned: true,
  longDouble: double,
  classifier,
  findVararg: walking(4, alignOf),
};
