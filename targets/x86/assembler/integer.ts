/**
 * The instructions on general registers that only assembly uses.
 *
 * @module
 */

import { type CodeBuffer, isSigned, type JumpSize } from "../../../core/machine/encoding.ts";
import { family } from "../../../core/machine/variants.ts";
import type { Argument } from "../encoding/arguments.ts";
import { Fixup } from "../encoding/fixups.ts";
import {
  DIGITS,
  type Encoder,
  immediateOf,
  inOpcode,
  legacy,
  MAP_0F,
  MAP_38,
  PREFIX_66,
  PREFIX_F2,
  PREFIX_F3,
  QUAD,
  type Variants,
  vex,
  WORD,
  writeOpcode,
} from "../encoding/formats.ts";
import {
  alone,
  fromRegister,
  isAccumulator,
  shifts,
  type Size,
  sized,
  SIZES,
  toRegister,
  wideOnly,
  withImmediate,
} from "../encoding/integer.ts";
import { RDX } from "../registers.ts";
import { unsuitable } from "./operands.ts";

const SHIFTS = { rol: 0, ror: 1, rcl: 2, rcr: 3, shl: 4, shr: 5, sar: 7 };
const STRINGS = { movs: 0xa4, cmps: 0xa6, stos: 0xaa, lods: 0xac, scas: 0xae };

function writeQuad(out: CodeBuffer, value: bigint): void {
  for (const half of [value, value >> 32n]) out.number(4, Number(half & 0xffffffffn));
}

function anySize(size: Size): Variants {
  const { bytes, prefix, step } = size;
  const exchange: Encoder = (out, a, b) => {
    const other = isAccumulator(a) ? b : isAccumulator(b) ? a : undefined;
    // The short form of `xchg %eax, %eax` is `nop`, which would not clear the upper half.
    if (other === undefined || bytes === 1 || bytes === 4 && isAccumulator(other)) legacy(out, 0x86 + step, b, a);
    else inOpcode(out, (bytes === 8 && isAccumulator(other) ? 0 : prefix) | 0x90, other);
  };
  const checksum: Encoder = (out, source, target) => {
    if (target.bytes !== (bytes === 8 ? 8 : 4) && !(bytes === 1 && target.bytes === 8)) unsuitable();
    legacy(out, (target.bytes === 8 ? QUAD : 0) | PREFIX_F2 | MAP_38 | 0xf0 | step, target, source);
  };
  const far = (code: number, accumulator: Argument, address: Argument): number =>
    isAccumulator(accumulator) && address.scale === 0 ? code + step : unsuitable();
  return [
    ...shifts(size, { rcl: SHIFTS.rcl, rcr: SHIFTS.rcr }),
    ...family(SHIFTS, "[rm]", (digit) => alone(0xd0 + step, digit)),
    ...family(STRINGS, "", (code): Encoder => (out) => writeOpcode(out, code + step)),
    ...family({ xadd: 0xc0, cmpxchg: 0xb0 }, "rr", (code) => fromRegister(MAP_0F | code + step)),
    ["xchg", "rr", exchange],
    ["xchg", "mr", toRegister(0x86 + step)],
    ["crc32", "[rm]r", checksum],
    [
      "movabs",
      "mr",
      (out, source, target) => (writeOpcode(out, far(0xa0, target, source)), writeQuad(out, source.value)),
    ],
    [
      "movabs",
      "rm",
      (out, source, target) => (writeOpcode(out, far(0xa2, source, target)), writeQuad(out, target.value)),
    ],
  ];
}

/** Those of 16 bits and more. */
function wide({ prefix }: Size): Variants {
  const escaped = prefix | MAP_0F;
  const bitTests = { bt: 4, bts: 5, btr: 6, btc: 7 };
  const doubleShifts = { shld: 0xa4, shrd: 0xac };
  return [
    ...family(bitTests, "rm", (digit) => fromRegister(escaped | 0x83 + 8 * digit)),
    ...family(
      bitTests,
      "im",
      (digit): Encoder => (out, bit, target) =>
        withImmediate(out, escaped | 0xba, DIGITS[digit], target, 1, immediateOf(bit, 1)),
    ),
    ...family(doubleShifts, "r[rm]", (code) => fromRegister(escaped | code + 1)),
    ...family({ rdrand: 6, rdseed: 7 }, "r", (digit) => alone(escaped | 0xc7, digit)),
    ...family(
      { lar: 0x02, lsl: 0x03 },
      "[rm]r",
      (code): Encoder => (out, selector, target) =>
        selector.bytes === 1 ? unsuitable() : legacy(out, escaped | code, target, selector),
    ),
    ["movbe", "mr", toRegister(prefix | MAP_38 | 0xf0)],
    ["movbe", "rm", fromRegister(prefix | MAP_38 | 0xf1)],
    ["nop", "[rm]", alone(escaped | 0x1f, 0)],
    ...family({ lss: 0xb2, lfs: 0xb4, lgs: 0xb5 }, "mr", (code) => toRegister(escaped | code)),
    ["ud1", "[rm]r", toRegister(escaped | 0xb9)],
  ];
}

/** Those of 32 and 64 bits. */
function widest({ prefix }: Size): Variants {
  const bases = { rdfsbase: 0, rdgsbase: 1, wrfsbase: 2, wrgsbase: 3, ptwrite: 4 };
  return [
    ...family({ adcx: PREFIX_66, adox: PREFIX_F3 }, "[rm]r", (own) => toRegister(prefix | own | MAP_38 | 0xf6)),
    ...family(
      { mulx: PREFIX_F2 | 0xf6, pdep: PREFIX_F2 | 0xf5, pext: PREFIX_F3 | 0xf5 },
      "[rm]rr",
      (code): Encoder => (out, source, second, target) => vex(out, prefix | MAP_38 | code, target, second, source),
    ),
    ["bextr", "r[rm]r", (out, control, source, target) => vex(out, prefix | MAP_38 | 0xf7, target, control, source)],
    ["movnti", "rm", fromRegister(prefix | MAP_0F | 0xc3)],
    ["movdiri", "rm", fromRegister(prefix | MAP_38 | 0xf9)],
    ...family(bases, "r", (digit) => alone(prefix | PREFIX_F3 | MAP_0F | 0xae, digit)),
  ];
}

/** The stack's instructions have 64 bits without a prefix, and no form for 32. */
function stack({ bytes }: Size): Variants {
  const prefix = bytes === 2 ? WORD : 0;
  const ofSegment = (code: number): Encoder => (out, { register }) =>
    writeOpcode(out, register >= 4 ? prefix | MAP_0F | code + 8 * (register - 4) : unsuitable());
  return [
    ...family({ push: 0x50, pop: 0x58 }, "r", (code): Encoder => (out, only) => inOpcode(out, prefix | code, only)),
    ...family({ push: 0xa0, pop: 0xa1 }, "g", ofSegment),
    ...family({ pushf: 0x9c, popf: 0x9d }, "", (code): Encoder => (out) => writeOpcode(out, prefix | code)),
    ["push", "m", alone(prefix | 0xff, 6)],
    ["pop", "m", alone(prefix | 0x8f, 0)],
    ["push", "i", (out, pushed) => {
      const value = immediateOf(pushed, bytes);
      writeOpcode(out, prefix | (isSigned(value, 8) ? 0x6a : 0x68));
      out.number(isSigned(value, 8) ? 1 : Math.min(bytes, 4), value);
    }],
  ];
}

function ports({ step }: Size): Variants {
  const transfer = (code: number, out: CodeBuffer, port: Argument, data: Argument): void => {
    if (!isAccumulator(data) || port.bytes !== 0 && (port.register !== RDX || port.bytes !== 2)) unsuitable();
    writeOpcode(out, (port.bytes === 0 ? code : code + 8) + step);
    if (port.bytes === 0) out.number(1, immediateOf(port, 1));
  };
  return [
    ["in", "[ir]r", (out, port, data) => transfer(0xe4, out, port, data)],
    ["out", "r[ir]", (out, data, port) => transfer(0xe6, out, port, data)],
    ...family({ ins: 0x6c, outs: 0x6e }, "", (code): Encoder => (out) => writeOpcode(out, code + step)),
  ];
}

/** A jump that has only a short form. */
function shortJump(bytes: readonly number[]): Encoder {
  const only: JumpSize = { bytes: [...bytes, 0], kind: Fixup.pcRelative8, at: bytes.length, addend: -1, reach: 2 ** 7 };
  return (out, { label }) => out.jump([only], label!);
}

function control(): Variants {
  const returning = (opcode: number): Encoder => (out, count) => {
    writeOpcode(out, opcode);
    out.number(2, immediateOf(count, 2));
  };
  const loops = { loopne: [0xe0], loope: [0xe1], loop: [0xe2], jrcxz: [0xe3], jecxz: [0x67, 0xe3] };
  return [
    ...family(loops, "j", shortJump),
    ...family({ ret: 0xc2, lretl: 0xca, lretq: QUAD | 0xca }, "i", returning),
    ...family({ lcalll: 0xff, lcallq: QUAD | 0xff }, "m", (opcode) => alone(opcode, 3)),
    ...family({ ljmpl: 0xff, ljmpq: QUAD | 0xff }, "m", (opcode) => alone(opcode, 5)),
    [
      "enter",
      "ii",
      (out, size, level, c, d) => (returning(0xc8)(out, size, level, c, d), out.byte(immediateOf(level, 1))),
    ],
    ["xbegin", "f", (out, { label }) => {
      out.number(2, 0xf8c7);
      out.fixup(Fixup.pcRelative32, label!, -4);
      out.number(4, 0);
    }],
  ];
}

export function moreIntegerVariants(): Variants {
  const [, word, , quad] = SIZES;
  return [
    ...sized(SIZES, [anySize]),
    ...sized(SIZES.slice(0, 3), [ports]),
    ...sized(SIZES.slice(1), [wide]),
    ...sized(SIZES.slice(2), [widest]),
    ...sized([word], [wideOnly]).filter(([name]) => name !== "bswapw"),
    ...sized([word, quad], [stack]),
    ...control(),
  ];
}
