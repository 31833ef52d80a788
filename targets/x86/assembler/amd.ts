/**
 * The instructions that only AMD's processors have had: SSE4A, LWP, and those of XOP that have intrinsics.
 *
 * @module
 */

import type { CodeBuffer } from "../../../core/machine/encoding.ts";
import { family } from "../../../core/machine/variants.ts";
import type { Argument } from "../encoding/arguments.ts";
import { IN_0F, onlySse, SCALAR, STORE, suffixed, UNARY } from "../encoding/float.ts";
import {
  DIGITS,
  type Encoder,
  highBits,
  immediateOf,
  legacy,
  QUAD,
  type Variants,
  writeModRm,
} from "../encoding/formats.ts";
import { unsuitable } from "./operands.ts";

/** As VEX's longer prefix, with another first byte and maps of its own. An opcode here is its map and its byte. */
function xop(out: CodeBuffer, opcode: number, reg: Argument, second: Argument, rm: Argument, after = 0): void {
  const tail = (opcode & QUAD ? 0x80 : 0) | (~second.register & 15) << 3 | (reg.bytes === 32 ? 4 : 0);
  if (rm.segment !== 0) out.byte(rm.segment);
  out.number(3, 0x8f | ((~highBits(reg, rm) & 7) << 5 | opcode >> 8 & 15) << 8 | tail << 16);
  out.byte(opcode & 0xff);
  writeModRm(out, opcode, reg, rm, after);
}

function fields(): Variants {
  const endWith = (out: CodeBuffer, ...bytes: Argument[]): void =>
    bytes.forEach((each) => out.number(1, immediateOf(each, 1)));
  return [
    ...onlySse({ extrq: IN_0F | 0x79, insertq: SCALAR.sd | 0x79 }, "xx", UNARY),
    ...onlySse(suffixed({ movnt: 0x2b }, SCALAR), "xm", STORE),
    ["extrq", "iix", (out, position, length, target) => {
      legacy(out, IN_0F | 0x78, DIGITS[0], target);
      endWith(out, length, position);
    }],
    ["insertq", "iixx", (out, position, length, source, target) => {
      legacy(out, SCALAR.sd | 0x78, target, source);
      endWith(out, length, position);
    }],
  ];
}

// deno-fmt-ignore
function vectors(): Variants {
  const sums = { bw: 1, bd: 2, bq: 3, wd: 6, wq: 7, dq: 11 };
  const unary = {
    ...suffixed({ vfrcz: 0x980 }, { ps: 0, pd: 1, ss: 2, sd: 3 }), ...suffixed({ vphadd: 0x9c0, vphaddu: 0x9d0 }, sums),
    ...suffixed({ vphsub: 0x9e0 }, { bw: 1, wd: 2, dq: 3 }),
  };
  const shifts = suffixed({ vpshl: 0x994, vpsha: 0x998 }, { b: 0, w: 1, d: 2, q: 3 });
  const ternary = {
    ...suffixed({ vpmacss: 0x880, vpmacs: 0x890 }, { ww: 5, wd: 6, dql: 7, dd: 14, dqh: 15 }),
    vpperm: 0x8a3, vpmadcsswd: 0x8a6, vpmadcswd: 0x8b6,
  };
  return [
    ...family(unary, "[xm]x", (opcode): Encoder => (out, source, target) => xop(out, opcode, target, DIGITS[0], source)),
    ...family(shifts, "x[xm]x", (opcode): Encoder => (out, count, source, target) => xop(out, opcode, target, count, source)),
    ...family(ternary, "x[xm]xx", (opcode): Encoder => (out, third, second, first, target) => {
      xop(out, opcode, target, first, second, 1);
      out.byte(third.register << 4);
    }),
  ];
}

function profiling(): Variants {
  const width = ({ bytes }: Argument): number => bytes === 8 ? QUAD : bytes === 4 ? 0 : unsuitable();
  return [
    ...family(
      { llwpcb: 0, slwpcb: 1 },
      "r",
      (digit): Encoder => (out, block) => xop(out, width(block) | 0x912, DIGITS[digit], DIGITS[0], block),
    ),
    ...family({ lwpins: 0, lwpval: 1 }, "i[rm]r", (digit): Encoder => (out, flags, second, first) => {
      xop(out, width(first) | 0xa12, DIGITS[digit], first, (second.bytes || 4) === 4 ? second : unsuitable(), 4);
      out.number(4, immediateOf(flags, 4));
    }),
  ];
}

export function amdVariants(): Variants {
  return [...fields(), ...vectors(), ...profiling()];
}
