/**
 * C on AArch64, by AAPCS64, and Apple's changes to it. Up to four floats of one type go in vector registers,
 * any other aggregate of up to 16 bytes in general ones, and the rest by address.
 *
 * @module
 */

import type { CWriter } from "../../core/ir/builder/c/writer.ts";
import { pointerType } from "../../core/ir/type.ts";
import type { Value } from "../../core/ir/value.ts";
import { alignUp } from "../../core/support/bits.ts";
import {
  arrayType,
  BY_ADDRESS,
  type CAbi,
  type Classifier,
  coerced,
  direct,
  double,
  fp128,
  homogeneous,
  integerType,
  inWords,
  isAggregate,
  refuseVararg,
  roundedUp,
  type Shape,
  walking,
  type Way,
} from "../kit/c_abi.ts";

function classifierFor(isApple: boolean): Classifier {
  function classify(shape: Shape, isResult: boolean, isVararg = false): Way {
    if (!isAggregate(shape)) return direct(shape, isApple ? 32 : 0);
    const align = (isApple ? shape.align : shape.naturalAlign) >= 16 ? 16 : 8;
    const floats = homogeneous(shape);
    if (floats && floats.count <= 4) {
      // clang's callers ignore the alignment, and its `va_arg` heeds it.
      if (isApple && isVararg && align > 8) refuseVararg("over-aligned floats", "Apple's arm64");
      return coerced(arrayType(floats.count, floats.base.type), isApple || isResult ? undefined : align);
    }
    return shape.size > 16 ? BY_ADDRESS : inWords(shape, align);
  }
  return { result: (shape) => classify(shape, true), argument: (shape, isVararg) => classify(shape, false, isVararg) };
}

/** Where a `va_list` has its pointer into the stack, and for each bank the end of its save area and an offset from that. */
const STACK = 0;
const GENERAL = { top: 8, offset: 24, step: 8 };
const VECTOR = { top: 16, offset: 28, step: 16 };

/** The standard's `va_arg`, with selects for its branches. Each part is copied from a save area or from the stack. */
function findVararg(out: CWriter, list: Value, shape: Shape): Value {
  const ptr = pointerType();
  const floats = homogeneous(shape);
  const { top, offset, step } = floats ? VECTOR : GENERAL;
  const [part, partBytes] = floats ? [floats.base.type, floats.base.size] : [integerType(64), 8];
  const count = Math.ceil(shape.size / partBytes);
  const isPaired = shape.naturalAlign >= 16;

  const old = out.load(integerType(32), out.offset(list, offset));
  const first = isPaired ? out.and(out.add(old, 15), -16) : old;
  const next = out.add(first, count * step);
  const fits = out.icmp("sle", next, 0);
  out.store(out.select(out.icmp("slt", old, 0), next, old), out.offset(list, offset));

  const before = out.load(ptr, out.offset(list, STACK));
  const stacked = roundedUp(out, before, isPaired ? 16 : 1);
  out.store(out.select(fits, before, out.offset(stacked, alignUp(shape.size, 8))), out.offset(list, STACK));

  const saved = out.offset(out.load(ptr, out.offset(list, top)), first);
  const copy = out.temporary(count * partBytes, 16);
  for (let i = 0; i < count; i++) {
    const from = out.select(fits, out.offset(saved, i * step), out.offset(stacked, i * partBytes));
    out.store(out.load(part, from), out.offset(copy, i * partBytes));
  }
  return copy;
}

export const AAPCS64: CAbi = {
  intBits: 32,
  longBits: 64,
  isCharSigned: false,
  longDouble: fp128,
  classifier: () => classifierFor(false),
  findVararg,
};

export const APPLE: CAbi = {
  intBits: 32,
  longBits: 64,
  isCharSigned: true,
  longDouble: double,
  classifier: () => classifierFor(true),
  findVararg: walking(8, ({ align }) => align),
};
