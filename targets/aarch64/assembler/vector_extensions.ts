/**
 * The instructions on vectors that later architectures and optional features add, other than those on halves.
 *
 * @module
 */

import { misfit, unsignedField } from "../../../core/machine/variants.ts";
import type { Argument } from "../encoding/arguments.ts";
import { type Encoder, immediate, vectors } from "../encoding/fields.ts";
import { binaryFloats, integers, laneField, unaryFloats, whole } from "../encoding/vector.ts";
import { added, type Entry, FLOATS, over } from "./signatures.ts";

const plain = (word: number): Encoder => (d, n, m) => word | vectors(d, n, m);
const unary = (word: number): Encoder => (d, n) => word | vectors(d, n);
/** For those whose lanes have one size only. */
const eitherLength = (word: number): Encoder => (d, n, m) => word | whole(d) | vectors(d, n, m);
const withLane = (word: number): Encoder => (d, n, m) => word | laneField(m) | vectors(d, n);
const eitherLengthWithLane = (word: number): Encoder => (d, n, m) => word | whole(d) | laneField(m) | vectors(d, n);

function cryptography(): Entry[] {
  const withFourth = (word: number): Encoder => (d, n, m, a) => word | a.register << 10 | vectors(d, n, m);
  return [
    ...added({ aese: 0x4e284800, aesd: 0x4e285800, aesmc: 0x4e286800, aesimc: 0x4e287800 }, ["16b,16b"], unary),
    ...added({ sha1c: 0x5e000000, sha1p: 0x5e001000, sha1m: 0x5e002000 }, ["q,s,4s"], plain),
    ...added({ sha1su0: 0x5e003000, sha256su1: 0x5e006000 }, ["4s,4s,4s"], plain),
    ...added({ sha256h: 0x5e004000, sha256h2: 0x5e005000 }, ["q,q,4s"], plain),
    ...added({ sha1h: 0x5e280800 }, ["s,s"], unary),
    ...added({ sha1su1: 0x5e281800, sha256su0: 0x5e282800 }, ["4s,4s"], unary),
    ...added({ sha512h: 0xce608000, sha512h2: 0xce608400 }, ["q,q,2d"], plain),
    ...added({ sha512su1: 0xce608800, rax1: 0xce608c00 }, ["2d,2d,2d"], plain),
    ...added({ sha512su0: 0xcec08000 }, ["2d,2d"], unary),
    ...added({ eor3: 0xce000000, bcax: 0xce200000 }, ["16b,16b,16b,16b"], withFourth),
    ...added({ sm3partw1: 0xce60c000, sm3partw2: 0xce60c400, sm4ekey: 0xce60c800 }, ["4s,4s,4s"], plain),
    ...added({ sm4e: 0xcec08400 }, ["4s,4s"], unary),
    ...added({ sm3ss1: 0xce400000 }, ["4s,4s,4s,4s"], withFourth),
    ...added(
      { sm3tt1a: 0xce408000, sm3tt1b: 0xce408400, sm3tt2a: 0xce408800, sm3tt2b: 0xce408c00 },
      ["4s,4s,.s"],
      (word) => (d, n, m) => word | unsignedField(m.amount, 2) << 12 | vectors(d, n, m),
    ),
    ["xar 2d,2d,2d,i", (d, n, m, count) => 0xce800000 | immediate(count, 6) << 10 | vectors(d, n, m)],
  ];
}

// deno-fmt-ignore
function sumsOfProducts(): Entry[] {
  const ofHalves = { fmlal: 0x0e20ec00, fmlsl: 0x0ea0ec00, fmlal2: 0x2e20cc00, fmlsl2: 0x2ea0cc00 };
  const ofOneHalf = { fmlal: 0x0f800000, fmlsl: 0x0f804000, fmlal2: 0x2f808000, fmlsl2: 0x2f80c000 };
  const ofOneWord = { sdot: 0x0f80e000, udot: 0x2f80e000, usdot: 0x0f80f000, sudot: 0x0f00f000 };
  return [
    ...added({ sdot: 0x0e809400, udot: 0x2e809400, usdot: 0x0e809c00 }, ["2s,8b,8b", "4s,16b,16b"], eitherLength),
    ...added(ofOneWord, ["2s,8b,.4b", "4s,16b,.4b"], eitherLengthWithLane),
    ...added({ smmla: 0x4e80a400, ummla: 0x6e80a400, usmmla: 0x4e80ac00 }, ["4s,16b,16b"], plain),
    ...added(ofHalves, ["2s,2h,2h", "4s,4h,4h"], eitherLength),
    ...added(ofOneHalf, ["2s,2h,.h", "4s,4h,.h"], eitherLengthWithLane),
    ...added({ bfdot: 0x2e40fc00 }, ["2s,4h,4h", "4s,8h,8h"], eitherLength),
    ...added({ bfdot: 0x0f40f000 }, ["2s,4h,.2h", "4s,8h,.2h"], eitherLengthWithLane),
    ...added({ bfmlalb: 0x2ec0fc00, bfmlalt: 0x6ec0fc00, bfmmla: 0x6e40ec00 }, ["4s,8h,8h"], plain),
    ...added({ bfmlalb: 0x0fc0f000, bfmlalt: 0x4fc0f000 }, ["4s,8h,.h"], withLane),
  ];
}

function complexNumbers(): Entry[] {
  const quarterTurns = ({ value }: Argument): number => unsignedField(Number(value) / 90, 2);
  const add = (word: number): Encoder => (d, n, m, angle) =>
    word | integers(d) | unsignedField((quarterTurns(angle) - 1) / 2, 1) << 12 | vectors(d, n, m);
  const multiply = (word: number): Encoder => (d, n, m, angle) =>
    word | integers(d) | quarterTurns(angle) << 11 | vectors(d, n, m);
  // A lane here is a pair of floats, and lies within as many bits as the other operands have.
  const multiplyByLane = (word: number): Encoder => (d, n, m, angle) => {
    if (!d.isWide && m.amount > 1) misfit();
    return word | integers(d) | quarterTurns(angle) << 13 | laneField({ ...m, size: m.size + 1 }) | vectors(d, n);
  };
  return [
    ...added({ fcadd: 0x2e00e400 }, over(FLOATS, "A,A,A,i"), add),
    ...added({ fcmla: 0x2e00c400 }, over(FLOATS, "A,A,A,i"), multiply),
    ...added({ fcmla: 0x2f001000 }, over(["4h", "8h", "4s"], "A,A,.L,i"), multiplyByLane),
  ];
}

// deno-fmt-ignore
function onFloats(): Entry[] {
  const roundings = { frint32z: 0x0e21e800, frint32x: 0x2e21e800, frint64z: 0x0e21f800, frint64x: 0x2e21f800 };
  const ofScalars = { frint32z: 0x1e284000, frint32x: 0x1e28c000, frint64z: 0x1e294000, frint64x: 0x1e29c000 };
  return [
    ...added(roundings, over(["2s", "4s", "2d"], "A,A"), unaryFloats),
    ...added(ofScalars, ["s,s", "d,d"], (word) => (d, n) => word | d.size - 2 << 22 | vectors(d, n)),
    ...added({ famax: 0x0ea0dc00, famin: 0x2ea0dc00, fscale: 0x2ea0fc00 }, over(FLOATS, "A,A,A"), binaryFloats),
    ...added({ bfcvtn: 0x0ea16800 }, ["4h,4s"], unary),
    ...added({ bfcvtn2: 0x4ea16800 }, ["8h,4s"], unary),
    ...added({ bfcvt: 0x1e634000 }, ["h,s"], unary),
  ];
}

export function extensionEntries(): Entry[] {
  return [cryptography, sumsOfProducts, complexNumbers, onFloats].flatMap((list) => list());
}
