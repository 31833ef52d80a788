/**
 * AVX-512's intrinsics on integers and on masks, and those that move lanes.
 *
 * @module
 */

import { constantOf } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i32, i64 } from "../../../../core/dag/value_type.ts";
import { def, form } from "../../../../core/machine/form.ts";
import { allFeatures } from "../../../../core/target/features.ts";
import type { IntrinsicRow } from "../../../../core/target/intrinsic_row.ts";
import { compute } from "../../../kit/instruction.ts";
import { lazily, row, typeNamed } from "../../../kit/intrinsic_rows.ts";
import { perform, resultOf } from "../../../kit/legal.ts";
import { MASK, read } from "../../avx512/registers.ts";
import { MASKS } from "../../registers.ts";
import { FROM_SCALAR } from "../../vectors/ops.ts";
import { v2i64 } from "../../vectors/types.ts";
import { instruction, testing } from "../shapes.ts";
import { atLengths, building, checkWidth, EVERY, FULL, LONG, needsOf, packed, single } from "./instruction.ts";
import { signatureAt, spelled } from "./notation.ts";

/** By the letter that ends a mnemonic. */
export const ELEMENTS = { b: "i8", w: "i16", d: "i32", q: "i64" } as const;

/** The part of AVX-512 that has the usual operations on such an element. */
export function partFor(element: string): string {
  return element === "i8" || element === "i16" ? "bw" : "f";
}

/** The name, the mnemonic and the signature of what AVX2 has for shorter vectors. */
export const FROM_AVX2 = [
  ["packssdw", "vpackssdw", "Vi16 Vi32 Vi32"],
  ["packusdw", "vpackusdw", "Vi16 Vi32 Vi32"],
  ["packsswb", "vpacksswb", "Vi8 Vi16 Vi16"],
  ["packuswb", "vpackuswb", "Vi8 Vi16 Vi16"],
  ["pavg.b", "vpavgb", "Vi8 Vi8 Vi8"],
  ["pavg.w", "vpavgw", "Vi16 Vi16 Vi16"],
  ["pmaddubs.w", "vpmaddubsw", "Vi16 Vi8 Vi8"],
  ["pmaddw.d", "vpmaddwd", "Vi32 Vi16 Vi16"],
  ["pmul.hr.sw", "vpmulhrsw", "Vi16 Vi16 Vi16"],
  ["pmulh.w", "vpmulhw", "Vi16 Vi16 Vi16"],
  ["pmulhu.w", "vpmulhuw", "Vi16 Vi16 Vi16"],
  ["pshuf.b", "vpshufb", "Vi8 Vi8 Vi8"],
] as const;

function arithmetic(): IntrinsicRow[] {
  return [
    ...FROM_AVX2.map(([name, mnemonic, notation]) => packed(FULL, name, "bw", mnemonic, notation)),
    packed(FULL, "psad.bw", "bw", "vpsadbw", "Vi64 Vi8 Vi8"),
    packed(EVERY, "dbpsadbw", "bw", "vdbpsadbw", "Vi16 Vi8 Vi8 imm"),
    packed(EVERY, "pmultishift.qb", "vbmi", "vpmultishiftqb", "Vi8 Vi8 Vi8"),
    packed(EVERY, "vpshufbitqmb", "bitalg", "vpshufbitqmb", "K Vi8 Vi8"),
    ...[["d", "Vi32"], ["q", "Vi64"]].flatMap(([letter, V]) => [
      packed(EVERY, `conflict.${letter}`, "cd", `vpconflict${letter}`, `${V} ${V}`),
      packed(EVERY, `pternlog.${letter}`, "f", `vpternlog${letter}`, `${V} +${V} ${V} ${V} imm`),
    ]),
  ].flat();
}

/** Later processors have these without AVX-512, for short vectors and with VEX's encoding. */
function products(name: string, part: string, mnemonic: string, notation: string): IntrinsicRow[] {
  return packed(EVERY, name, part, mnemonic, notation).map((evex, i) => {
    if (EVERY[i] === 512) return evex;
    const vex = instruction(name, "", mnemonic.slice(1), evex.signature, { accumulates: true, isLateVex: true });
    return {
      ...evex,
      needs: `avx512${part}|avx${part} avx512vl|avx${part}`,
      build: (b, operands, type, lowering, call) =>
        (allFeatures(lowering).has(`avx${part}`) ? vex : evex).build(b, operands, type, lowering, call),
    };
  });
}

/** Before LLVM 22, the factors of a dot product had the type of its sum. */
function sumsOfProducts(): IntrinsicRow[] {
  return [
    ...Object.entries({ vpdpbusd: "Vi8", vpdpbusds: "Vi8", vpdpwssd: "Vi16", vpdpwssds: "Vi16" })
      .flatMap(([name, own]) => [own, "Vi32"].flatMap((V) => products(name, "vnni", name, `Vi32 +Vi32 ${V} ${V}`))),
    ...["h", "l"].flatMap((half) =>
      products(`vpmadd52${half}.uq`, "ifma", `vpmadd52${half}uq`, "Vi64 +Vi64 Vi64 Vi64")
    ),
  ];
}

function cryptography(): IntrinsicRow[] {
  const one = (name: string, needs: string, mnemonic: string, notation: string): IntrinsicRow => ({
    ...single(name, "f", mnemonic, notation, 512),
    name: `x86.${name}.512`,
    needs: `avx512f ${needs}`,
  });
  return [
    ...["aesenc", "aesenclast", "aesdec", "aesdeclast"].map((name) =>
      one(`aesni.${name}`, "vaes", `v${name}`, "Vi64 Vi64 Vi64")
    ),
    one("pclmulqdq", "vpclmulqdq", "vpclmulqdq", "Vi64 Vi64 Vi64 i8=0..255"),
    one("vgf2p8mulb", "gfni", "vgf2p8mulb", "Vi8 Vi8 Vi8"),
    ...["vgf2p8affineqb", "vgf2p8affineinvqb"].map((name) => one(name, "gfni", name, "Vi8 Vi8 Vi8 i8=0..255")),
  ];
}

export const SHIFTS = [["psll", Op.shl], ["psrl", Op.lshr], ["psra", Op.ashr]] as const;

/** A count of the lanes' width or more shifts all bits out. */
export function shiftingBy(op: Op, byVector: IntrinsicRow["build"]): IntrinsicRow["build"] {
  return (b, [value, count], type, ...rest) => {
    if (constantOf(count) === undefined) {
      return byVector(b, [value, b.node(FROM_SCALAR, v2i64, [b.resize(count, i64)])], type, ...rest);
    }
    const known = Number(BigInt.asUintN(32, constantOf(count)!));
    return known < type.bits || op === Op.ashr
      ? b.binary(op, value, Math.min(known, type.bits - 1))
      : b.constant(type, 0);
  };
}

function shifts(): IntrinsicRow[] {
  return SHIFTS.flatMap(([stem, op]) =>
    (["w", "d", "q"] as const).flatMap((letter) => {
      const element = ELEMENTS[letter];
      const [V, part, mnemonic] = [`V${element}`, partFor(element), `v${stem}${letter}`];
      const lengths = mnemonic === "vpsraq" ? EVERY : FULL;
      const notation = `${V} ${V} v${128 / typeNamed(element).bits}${element}`;
      return [
        ...packed(lengths, `${stem}.${letter}`, part, mnemonic, notation),
        ...packed(letter === "w" ? EVERY : lengths, `${stem}v.${letter}`, part, `v${stem}v${letter}`, `${V} ${V} ${V}`),
        ...atLengths(lengths, `${stem}i.${letter}`, part, `${V} ${V} i32`, (signature) =>
          shiftingBy(op, building(mnemonic, signature))),
      ];
    })
  );
}

/** The suffixes of `permvar` and of `vpermi2var`, that of the mnemonic, the lanes, the indices, and the feature. */
export const PERMUTED = [
  ["qi", "qi", "b", "Vi8", "Vi8", "vbmi"],
  ["hi", "hi", "w", "Vi16", "Vi16", "bw"],
  ["si", "d", "d", "Vi32", "Vi32", "f"],
  ["di", "q", "q", "Vi64", "Vi64", "f"],
  ["sf", "ps", "ps", "Vf32", "Vi32", "f"],
  ["df", "pd", "pd", "Vf64", "Vi64", "f"],
] as const;

function permutations(): IntrinsicRow[] {
  return PERMUTED.flatMap(([one, two, suffix, V, indices, part]) => {
    const lengths = indices === "Vi32" ? FULL : indices === "Vi64" ? LONG : EVERY;
    return [
      ...packed(lengths, `permvar.${one}`, part, `vperm${suffix}`, `${V} ${V} ${indices}`, true),
      ...packed(EVERY, `vpermi2var.${two}`, part, `vpermt2${suffix}`, `${V} +${V} ${indices} ${V}`),
      ...V[1] === "f" ? packed(FULL, `vpermilvar.${two}`, part, `vpermil${suffix}`, `${V} ${V} ${indices}`) : [],
    ];
  });
}

/** The mnemonic of `stem` for such lanes, and its feature. */
export function packing(stem: string, suffix: string): [part: string, mnemonic: string] {
  return ["bw".includes(suffix) ? "vbmi2" : "f", `v${suffix.length === 1 ? "p" : ""}${stem}${suffix}`];
}

function packings(): IntrinsicRow[] {
  return PERMUTED.flatMap(([, , suffix, V]) =>
    ["compress", "expand"].flatMap((stem) =>
      EVERY.map((bits) => single(`mask.${stem}`, ...packing(stem, suffix), `${V} ${V} kept K`, bits))
    )
  );
}

/** Each has the letters of the wide lanes and of the narrow ones, and the result's share of the length. */
function truncations(): IntrinsicRow[] {
  return ["wbH", "dbQ", "dwH", "qbO", "qwQ", "qdH"].flatMap(([wide, narrow, share]) =>
    ["pmov", "pmovs", "pmovus"].flatMap((stem) => {
      const [from, to] = [wide, narrow].map((letter) => ELEMENTS[letter as keyof typeof ELEMENTS]);
      const [name, part, mnemonic] = [`mask.${stem}.${wide}${narrow}`, partFor(from), `v${stem}${wide}${narrow}`];
      return [
        ...packed(EVERY, name, part, mnemonic, `${share}${to} V${from} kept M`),
        ...packed(EVERY, `${name}.mem`, part, mnemonic, `void ptr V${from} M`),
      ];
    })
  );
}

function masks(): IntrinsicRow[] {
  const sizes = [["b", "v8i1", "dq"], ["w", "v16i1", "dq"], ["d", "v32i1", "bw"], ["q", "v64i1", "bw"]];
  return [
    ...sizes.flatMap(([letter, K, part]) => [
      single(`kadd.${letter}`, part, `kadd${letter}`, `${K} ${K} ${K}`),
      ...Object.entries({ z: "e", c: "b" }).map(([flag, code]) => {
        const test = lazily(() => testing(`ktest${letter} {2}, {1}`, code, [read(typeNamed(K)), read(typeNamed(K))]));
        return row(
          `x86.avx512.ktest${flag}.${letter}`,
          needsOf(part),
          `i32 ${K} ${K}`,
          (b, operands) => compute(b, test(), i32, ...operands),
        );
      }),
    ]),
    ...[["b", "Vi64 i8"], ["w", "Vi32 i16"]].flatMap(([letter, notation]) =>
      atLengths(
        EVERY,
        `broadcastm${letter}`,
        "cd",
        notation,
        () => (b, [mask], type) => b.node(Op.splat, type, [b.resize(mask, type.element)]),
      )
    ),
  ];
}

/** The two results are in an even mask register and the next. */
function intersections(): IntrinsicRow[] {
  return [["d", "Vi32"], ["q", "Vi64"]].flatMap(([letter, V]) =>
    EVERY.map((bits) => {
      const [K, word] = spelled(signatureAt(bits, `K ${V}`)).split(" ");
      const source = read(typeNamed(word));
      const search = lazily(() =>
        form(`vp2intersect${letter} {3}, {2}, {0}`, [def(MASK, MASKS[2]), def(MASK, MASKS[3]), source, source])
      );
      const name = `x86.avx512.vp2intersect.${letter}.${bits}`;
      return row(name, needsOf("vp2intersect", bits), `{${K},${K}} ${word} ${word}`, (b, operands, _, lowering) => {
        checkWidth(b, lowering, [operands[0].type]);
        const found = perform(b, search(), ...operands);
        return [0, 1].map((index) => resultOf(b, found, typeNamed(K), index));
      });
    })
  );
}

export function integerRows(): IntrinsicRow[] {
  return [arithmetic, sumsOfProducts, cryptography, shifts, permutations, packings, truncations, masks, intersections]
    .flatMap((list) => list());
}
