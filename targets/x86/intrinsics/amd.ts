/**
 * The intrinsics that only AMD's processors have had: those of SSE4A, XOP and TBM.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1, withElement } from "../../../core/dag/value_type.ts";
import { form, immediate } from "../../../core/machine/form.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { compute } from "../../kit/instruction.ts";
import { lazily, numberOf, row, typeNamed } from "../../kit/intrinsic_rows.ts";
import { v2i64 } from "../vectors/types.ts";
import { comparing } from "./retired.ts";
import { doubled, instruction, overwritten, read, written } from "./shapes.ts";

const WORDS: Readonly<Record<string, string>> = { b: "v16i8", w: "v8i16", d: "v4i32", q: "v2i64" };
const LETTERS = Object.keys(WORDS);

/** The immediates are a field's length and its position. */
function fields(): IntrinsicRow[] {
  const specs = [written(v2i64), overwritten(v2i64)];
  const one = (name: string, operands: string, template: string, sources: number): IntrinsicRow => {
    const immediates = name.endsWith("i") ? [immediate, immediate] : [];
    const made = lazily(() => form(template, [...specs, ...sources === 2 ? [read(v2i64)] : [], ...immediates]));
    return row(
      `x86.sse4a.${name}`,
      "sse4a",
      `v2i64 v2i64 ${operands}`,
      (b, given, type) => compute(b, made(), type, ...given.slice(0, sources), ...given.slice(sources).map(numberOf)),
    );
  };
  return [
    one("extrq", "v16i8", "extrq {2}, {0}", 2),
    one("insertq", "v2i64", "insertq {2}, {0}", 2),
    one("extrqi", "i8=0..255 i8=0..255", "extrq {3}, {2}, {0}", 1),
    one("insertqi", "v2i64 i8=0..255 i8=0..255", "insertq {4}, {3}, {2}, {0}", 2),
  ];
}

/** The control's low byte is the field's position, and the next its length. */
function extractions(): IntrinsicRow[] {
  return [32, 64].map((bits) =>
    row(
      `x86.tbm.bextri.u${bits}`,
      "tbm",
      `i${bits} i${bits} i${bits}=0..${Math.min(2 ** bits - 1, Number.MAX_SAFE_INTEGER)}`,
      (b, [value, control], type) => {
        const [start, length] = [0, 8].map((shift) => numberOf(control) >> shift & 0xff);
        if (start >= bits) return b.constant(type, 0);
        return b.binary(Op.and, b.binary(Op.lshr, value, start), (1n << BigInt(length)) - 1n);
      },
    )
  );
}

function instructions(): IntrinsicRow[] {
  const one = (name: string, signature: string): IntrinsicRow =>
    instruction(`xop.v${name}`, "xop", name.replace(/\.|256/g, ""), signature, { takesRegisters: true });
  const sums = ["bw", "bd", "bq", "wd", "wq", "dq"].flatMap((sizes) => [`phadd${sizes}`, `phaddu${sizes}`]);
  const products = ["pmacs", "pmacss"].flatMap((stem) => ["ww", "wd", "dd", "dql", "dqh"].map((end) => [stem, end]));
  return [
    ...[["s", "v4f32"], ["d", "v2f64"]].flatMap(([letter, X]) => [
      one(`frcz.s${letter}`, `${X} ${X}`),
      one(`frcz.p${letter}`, `${X} ${X}`),
      one(`frcz.p${letter}.256`, doubled(`${X} ${X}`)),
    ]),
    ...[...sums, "phsubbw", "phsubwd", "phsubdq"].map((name) =>
      one(name, `${WORDS[name.at(-1)!]} ${WORDS[name.at(-2)!]}`)
    ),
    ...[...products, ["pmadcs", "wd"], ["pmadcss", "wd"]].map(([stem, end]) => {
      const [from, to] = [WORDS[end[0]], WORDS[end[1]]];
      return one(stem + end, `${to} ${from} ${from} ${to}`);
    }),
    ...["psha", "pshl"].flatMap((stem) =>
      LETTERS.map((letter) => one(stem + letter, `${WORDS[letter]} `.repeat(3).trim()))
    ),
    one("pperm", "v16i8 v16i8 v16i8 v16i8"),
  ];
}

/** Bit 2 of each index chooses the source. If the immediate has bit 1, a lane is cleared unless its bit 3 is that one's bit 0. */
function permutations(): IntrinsicRow[] {
  return [["ps", "v4f32 v4i32"], ["pd", "v2f64 v2i64"]].flatMap(([suffix, words]) =>
    [["", words], [".256", doubled(words)]].map(([size, pair]) => {
      const [X, I] = pair.split(" ");
      const { build } = instruction("", "avx", `permil${suffix}`, `${X} ${X} ${I}`);
      const signature = `${X} ${X} ${X} ${I} i8=0..3`;
      return row(`x86.xop.vpermil2${suffix}${size}`, "xop", signature, (b, [x, y, indices, control], type, ...rest) => {
        const where = (mask: number, bits: number): Node => {
          const operands = [b.binary(Op.and, indices, mask), b.constant(typeNamed(I), bits)];
          return b.node(Op.setcc, withElement(type, i1), operands, Condition.eq);
        };
        const sources = [x, y].map((source) => build(b, [source, indices], type, ...rest) as Node);
        const chosen = b.node(Op.select, type, [where(4, 0), ...sources]);
        if (numberOf(control) < 2) return chosen;
        return b.node(Op.select, type, [where(8, numberOf(control) % 2 * 8), chosen, b.constant(type, 0)]);
      });
    })
  );
}

/** The last two predicates are false and true. */
function comparisons(): IntrinsicRow[] {
  const { slt, sle, sgt, sge, ult, ule, ugt, uge, eq, ne } = Condition;
  return Object.entries({ vpcom: [slt, sle, sgt, sge, eq, ne], vpcomu: [ult, ule, ugt, uge, eq, ne] })
    .flatMap(([stem, conditions]) =>
      Object.entries(WORDS).map(([letter, X]) =>
        row(`x86.xop.${stem}${letter}`, "xop", `${X} ${X} ${X} i8=0..7`, (b, [x, y, predicate], type) => {
          const number = numberOf(predicate);
          return number < 6 ? comparing(b, conditions[number], [x, y], type) : b.constant(type, 6 - number);
        })
      )
    );
}

export function amdRows(): IntrinsicRow[] {
  return [fields, extractions, instructions, permutations, comparisons].flatMap((list) => list());
}
