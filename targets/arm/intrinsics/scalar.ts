/**
 * Arithmetic in core registers: saturation, bytes and halfwords side by side, and checksums.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, i64 } from "../../../core/dag/value_type.ts";
import { def, form, type OperandSpec, tied, use } from "../../../core/machine/form.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { compute, execute } from "../../kit/instruction.ts";
import { type Build, lazily, numberOf, row } from "../../kit/intrinsic_rows.ts";
import { perform, resultOf } from "../../kit/legal.ts";
import { listOf } from "../../kit/pieces.ts";
import { remembered } from "../remembered.ts";
import { GENERAL } from "../registers.ts";
import { inMicrocontrollersWith } from "./vocabulary.ts";

const [RESULT, INPUT] = [def(GENERAL), use(GENERAL)];

/** Instructions that have the names of their intrinsics. */
function plain(names: string, count: number, run = compute, needs = ""): IntrinsicRow[] {
  return names.split(/\s+/).map((name) => {
    const made = lazily(() =>
      form(`${name} ${listOf(count + 1, (i) => `{${i}}`).join(", ")}`, [RESULT, listOf(count, () => INPUT)])
    );
    return row(`arm.${name}`, needs, "i32" + " i32".repeat(count), (b, operands) => run(b, made(), i32, ...operands));
  });
}

function parallel(...prefixes: string[]): string {
  return prefixes.flatMap((prefix) => ["add8", "add16", "sub8", "sub16", "asx", "sax"].map((stem) => prefix + stem))
    .join(" ");
}

function saturating(name: string, bits: string): IntrinsicRow {
  return row(`arm.${name}`, "", `i32 i32 i32=${bits}`, (b, [value, width]) => {
    const text = `${name} {0}, #${numberOf(width)}, {1}`;
    return compute(b, remembered(text, () => form(text, [RESULT, INPUT])), i32, value);
  });
}

/** A doubleword's two words, the lower first. */
function wordsOf(b: Parameters<Build>[0], value: Node): Node[] {
  return [value, b.binary(Op.lshr, value, 32)].map((each) => b.resize(each, i32));
}

function accumulatingLong(name: string): IntrinsicRow {
  const specs: OperandSpec[] = [RESULT, RESULT, tied(GENERAL, 0), tied(GENERAL, 1), INPUT, INPUT];
  const made = lazily(() => form(`${name} {0}, {1}, {4}, {5}`, specs));
  return row(`arm.${name}`, "", "i64 i32 i32 i64", (b, [left, right, sum]) => {
    const done = perform(b, made(), ...wordsOf(b, sum), left, right);
    const [low, high] = [0, 1].map((index) => b.resize(resultOf(b, done, i32, index), i64));
    return b.binary(Op.or, low, b.binary(Op.shl, high, 32));
  });
}

/** How many bits after the sign are equal to it. */
const countSigns: Build = (b, [value]) => {
  const { type } = value;
  const differing = b.binary(Op.xor, value, b.binary(Op.ashr, value, type.bits - 1));
  return b.resize(b.node(Op.ctlz, type, [b.binary(Op.or, b.binary(Op.shl, differing, 1), 1)], 1), i32);
};

function signalProcessingRows(): IntrinsicRow[] {
  return [
    ...plain(`qadd qsub ${parallel("q", "uq", "sh", "uh")} sxtab16 uxtab16 usad8`, 2),
    // These set or read the flags that say which lanes carried, so they keep their order.
    ...plain(`${parallel("s", "u")} sel`, 2, execute),
    ...plain("smulbb smulbt smultb smultt smulwb smulwt smuad smuadx smusd smusdx", 2),
    ...plain("smlabb smlabt smlatb smlatt smlawb smlawt smlad smladx smlsd smlsdx usada8", 3),
    ...plain("sxtb16 uxtb16", 1),
    ...["smlald", "smlaldx", "smlsld", "smlsldx"].map(accumulatingLong),
    saturating("ssat16", "1..16"),
    saturating("usat16", "0..15"),
  ];
}

export function scalarRows(): IntrinsicRow[] {
  return [
    ...signalProcessingRows().map((each) => inMicrocontrollersWith("dsp", each)),
    ...plain("crc32b crc32h crc32w crc32cb crc32ch crc32cw", 2, compute, "crc v8"),
    saturating("ssat", "1..32"),
    saturating("usat", "0..31"),
    row("arm.cls", "", "i32 i32", countSigns),
    row("arm.cls64", "", "i32 i64", countSigns),
  ];
}
