/**
 * The intrinsics that load and store vectors: masked, gathered, and across cache lines.
 *
 * @module
 */

import { i64, none } from "../../../core/dag/value_type.ts";
import { form } from "../../../core/machine/form.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { execute } from "../../kit/instruction.ts";
import { lazily, numberOf, row, typeNamed } from "../../kit/intrinsic_rows.ts";
import { RDI } from "../registers.ts";
import { v16i8 } from "../vectors/types.ts";
import { addressed, doubled, encodings, featureIn, MEMORY, read, written, writtenEarly } from "./shapes.ts";

/** By the suffix of a name: the lanes, and the integers of their size. */
const LANES = { ps: ["f32", 32], pd: ["f64", 64], d: ["i32", 32], q: ["i64", 64] } as const;
const SIZES = [["", 128], [".256", 256]] as const;

function unaligned(): IntrinsicRow[] {
  return [["sse3.ldu.dq", "v16i8"], ["avx.ldu.dq.256", doubled("v16i8")]].map(([name, word]) => {
    const load = encodings((v) => form(`${v}lddqu {1}, {0}`, [written(typeNamed(word)), MEMORY]));
    return row(
      `x86.${name}`,
      featureIn(name),
      `${word} ptr`,
      (b, [pointer], type, lowering) => execute(b, load(lowering), type, addressed(pointer)),
    );
  });
}

function masked(): IntrinsicRow[] {
  return Object.entries(LANES).flatMap(([suffix, [lane, bits]]) =>
    SIZES.flatMap(([size, total]) => {
      const [set, mnemonic] = lane[0] === "f" ? ["avx", `vmaskmov${suffix}`] : ["avx2", `vpmaskmov${suffix}`];
      const [word, mask] = [`v${total / bits}${lane}`, `v${total / bits}i${bits}`];
      const type = typeNamed(word);
      const load = lazily(() => form(`${mnemonic} {2}, {1}, {0}`, [written(type), read(type), MEMORY]));
      const store = lazily(() => form(`${mnemonic} {0}, {1}, {2}`, [read(type), read(type), MEMORY]));
      return [
        row(`x86.${set}.maskload.${suffix}${size}`, set, `${word} ptr ${mask}`, (b, [pointer, signs]) =>
          execute(b, load(), type, signs, addressed(pointer))),
        row(`x86.${set}.maskstore.${suffix}${size}`, set, `void ptr ${mask} ${word}`, (b, [pointer, signs, value]) =>
          execute(b, store(), none, value, signs, addressed(pointer))),
      ];
    })
  );
}

function maskedBytes(): IntrinsicRow {
  const store = encodings((v) => form(`${v}maskmovdqu {1}, {0}`, [read(v16i8), read(v16i8), read(i64, RDI)]));
  return row(
    "x86.sse2.maskmov.dqu",
    "sse2",
    "void v16i8 v16i8 ptr",
    (b, operands, _, lowering) => execute(b, store(lowering), none, ...operands),
  );
}

const SCALES = [1, 2, 4, 8];

/** A gather faults unless its three registers differ, and it clears its mask. So it works on copies. */
function gathers(): IntrinsicRow[] {
  return Object.entries(LANES).flatMap(([suffix, [lane, bits]]) =>
    ([["d", 32], ["q", 64]] as const).flatMap(([letter, indexBits]) =>
      SIZES.map(([size, total]) => {
        const lanes = total / Math.max(bits, indexBits);
        const word = `v${Math.max(lanes, 128 / bits)}${lane}`;
        const indices = `v${Math.max(lanes, 128 / indexBits)}i${indexBits}`;
        const type = typeNamed(word);
        const mnemonic = `v${lane[0] === "f" ? "" : "p"}gather${letter}${suffix}`;
        const specs = [
          writtenEarly(type),
          writtenEarly(type),
          read(type),
          read(i64),
          read(typeNamed(indices)),
          read(type),
        ];
        const forms = lazily(() =>
          SCALES.map((scale) =>
            form(`vmovaps {2}, {0}\nvmovaps {5}, {1}\n${mnemonic} {1}, ({3},{4},${scale}), {0}`, specs)
          )
        );
        const signature = `${word} ${word} ptr ${indices} ${word} i8=${SCALES}`;
        return row(`x86.avx2.gather.${letter}.${suffix}${size}`, "avx2", signature, (b, operands) =>
          execute(b, forms()[SCALES.indexOf(numberOf(operands[4]))], type, ...operands.slice(0, 4)));
      })
    )
  );
}

export function memoryRows(): IntrinsicRow[] {
  return [...unaligned(), ...masked(), maskedBytes(), ...gathers()];
}
