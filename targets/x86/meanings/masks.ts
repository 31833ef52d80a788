/**
 * What AVX-512's instructions on mask registers do. The last letter of a name says how many bits it works on.
 *
 * @module
 */

import { type Bits, bits as v, type InstructionMeaning, type Tokens } from "../../kit/meanings.ts";
import { setAllFlags } from "./flags.ts";
import { controlByte, kindOf, read, type Table, write } from "./operands.ts";
import { LETTERS } from "./vector_line.ts";

type Sized = (bits: number) => InstructionMeaning;

/** Its sources come in the manual's order. */
function computing(apply: (...sources: Bits[]) => Bits): Sized {
  return (bits) => (cpu, operands) => {
    const [to, ...sources] = operands.toReversed();
    write(cpu, to, apply(...sources.map((each) => read(cpu, each, bits))));
  };
}

function shift(apply: v.Binary): Sized {
  return (bits) => (cpu, [count, from, to]) =>
    write(cpu, to, apply(read(cpu, from, bits), v.zext(controlByte(cpu, count), bits)));
}

const SIZED: Readonly<Record<string, Sized>> = {
  kand: computing(v.and),
  kandn: computing((a, b) => v.and(v.not(a), b)),
  kor: computing(v.or),
  kxor: computing(v.xor),
  kxnor: computing((a, b) => v.not(v.xor(a, b))),
  knot: computing(v.not),
  kshiftl: shift(v.shl),
  kshiftr: shift(v.lshr),
  kmov: (bits) => (cpu, [from, to]) => {
    const named = (operand: Tokens): number => kindOf(operand) === "general" ? Math.max(bits, 32) : bits;
    write(cpu, to, v.zext(v.low(read(cpu, from, named(from)), bits), named(to)));
  },
  kortest: (bits) => (cpu, [b, a]) => {
    const both = v.or(read(cpu, a, bits), read(cpu, b, bits));
    setAllFlags(cpu, { ZF: v.eq(both, 0), CF: v.eq(both, -1) });
  },
};

export const MASK: Table = Object.fromEntries([
  ...Object.entries(SIZED).flatMap(([stem, sized]) =>
    Object.entries(LETTERS).map(([letter, bits]) => [stem + letter, sized(bits)])
  ),
  ...["bw", "wd", "dq"].map((pair) => [`kunpck${pair}`, computing(v.join)(LETTERS[pair[0]])]),
]);
