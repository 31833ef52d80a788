/**
 * The vector ABI. Eight named vectors go in registers, a short one at the left of its own. On the stack a vector is
 * aligned to 8 bytes, and a short one takes only those.
 *
 * @module
 */

import { f16, f32, f64, i16, i32, i64, i8, totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { nextPowerOfTwo } from "../../../core/support/bits.ts";
import type { Convention, ConventionRule, Situation } from "../../../core/target/convention.ts";
import type { Cut } from "../../../passes/lower/calls/parts.ts";
import { NEXT_ON_STACK } from "../abi.ts";
import { float } from "../registers.ts";
import { filledWith, v16i8, VECTORS } from "./types.ts";

const PASSING = [24, 26, 28, 30, 25, 27, 29, 31].map(float);
const HASKELL = [16, 17, 18, 19, 20, 21].map(float);
const HALVES = filledWith(f16);
const TYPES = [...VECTORS, HALVES];
const ELEMENTS = [i8, i16, i32, i64, f32, f64];

/** An integer of over 128 bits is passed by address, in a multiple of so many. */
function exception({ element, lanes, bits, kind }: ValueType): Cut | undefined {
  if (lanes === 0) {
    return kind === "integer" && bits > 128 ? { type: i64, count: 2 * Math.ceil(bits / 128) } : undefined;
  }
  if (element === f16) return { type: HALVES, count: Math.ceil(lanes / HALVES.lanes) };
  return lanes === 1 && bits === 128 ? { type: v16i8, count: 1 } : undefined;
}

function widened(type: ValueType): ValueType | undefined {
  const { element, lanes } = type;
  const isShort = lanes === nextPowerOfTwo(lanes) && totalBits(type) < 128;
  return isShort && ELEMENTS.includes(element) ? filledWith(element) : undefined;
}

/** Lanes that were made wider, as booleans are, fill the whole part. */
function typeOnStack({ member, part }: Situation): ValueType {
  return totalBits(member) <= 64 && member.element === part.element ? vector(part.lanes / 2, part.element) : part;
}

export function withVectors(base: Convention): Convention {
  const named: ConventionRule = { types: TYPES, registers: PASSING, when: ({ isVararg }) => !isVararg, typeOnStack };
  const { ghccc, ...others } = base.rareVariants!();
  return {
    ...base,
    arguments: [...base.arguments, named, { types: TYPES, registers: [], typeOnStack }],
    results: [...base.results, { types: TYPES, registers: PASSING }],
    partTypes: { extra: [...base.partTypes!.extra!, HALVES], widened, exception },
    findVararg: (b, list, part, count, onStack) =>
      part.lanes ? onStack(b.offset(list, NEXT_ON_STACK)) : base.findVararg!(b, list, part, count, onStack),
    rareVariants: () => ({
      ...others,
      ghccc(standard): Partial<Convention> {
        const variant = ghccc!(standard);
        return { ...variant, arguments: [...variant.arguments!, { types: TYPES, registers: HASKELL }] };
      },
    }),
  };
}
