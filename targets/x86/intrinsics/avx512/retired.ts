/**
 * The names that earlier versions of LLVM had for AVX-512's instructions, and that llc still reads. Most took a mask as
 * an integer, where there is now a `select`.
 *
 * @module
 */

import { Op } from "../../../../core/dag/op.ts";
import { i1, integer, vector } from "../../../../core/dag/value_type.ts";
import type { IntrinsicRow } from "../../../../core/target/intrinsic_row.ts";
import { row, typeNamed } from "../../../kit/intrinsic_rows.ts";
import { byteShift } from "../retired.ts";
import { FLOATS } from "./floats.ts";
import { atLengths, building, EVERY, FULL, LONG, packed, single } from "./instruction.ts";
import { ELEMENTS, FROM_AVX2, packing, partFor, PERMUTED, SHIFTS } from "./integers.ts";
import { signatureAt } from "./notation.ts";

const LETTERS = Object.entries(ELEMENTS);

function masked(name: string, part: string, mnemonic: string, notation: string, lengths = EVERY): IntrinsicRow[] {
  return packed(lengths, `mask.${name}`, part, mnemonic, `${notation} kept M`);
}

function arithmetic(): IntrinsicRow[] {
  const each = LETTERS.flatMap(([letter, element]) => {
    const [V, part] = [`V${element}`, partFor(element)];
    const saturating = part === "bw" ? ["padds", "paddus", "psubs", "psubus"] : [];
    const bitwise = part === "bw" ? [] : ["pand", "pandn", "por", "pxor", "prolv", "prorv"];
    return [
      ...["padd", "psub", "pmaxs", "pmaxu", "pmins", "pminu", ...saturating, ...bitwise]
        .map((stem) => masked(`${stem}.${letter}`, part, `v${stem}${letter}`, `${V} ${V} ${V}`)),
      ...saturating.filter((stem) => !stem.endsWith("us"))
        .map((stem) => packed(FULL, `${stem}.${letter}`, part, `v${stem}${letter}`, `${V} ${V} ${V}`)),
      letter === "b"
        ? []
        : masked(`pmull.${letter}`, letter === "q" ? "dq" : part, `vpmull${letter}`, `${V} ${V} ${V}`),
      masked(`pabs.${letter}`, part, `vpabs${letter}`, `${V} ${V}`),
      part === "bw" ? [] : [
        ...masked(`conflict.${letter}`, "cd", `vpconflict${letter}`, `${V} ${V}`),
        ...masked(`lzcnt.${letter}`, "cd", `vplzcnt${letter}`, `${V} ${V}`),
      ],
    ];
  });
  return [
    ...each,
    ...FROM_AVX2.map(([name, mnemonic, notation]) => masked(name, "bw", mnemonic, notation)),
    masked("dbpsadbw", "bw", "vdbpsadbw", "Vi16 Vi8 Vi8 imm"),
    masked("pmul.dq", "f", "vpmuldq", "Vi64 Vi32 Vi32"),
    masked("pmulu.dq", "f", "vpmuludq", "Vi64 Vi32 Vi32"),
    masked("pmultishift.qb", "vbmi", "vpmultishiftqb", "Vi8 Vi8 Vi8"),
  ].flat();
}

/** With `mask` the other lanes keep the overwritten operand, and with `maskz` they are cleared. */
function accumulating(): IntrinsicRow[] {
  const kinds = [
    ...["h", "l"].map((half) => [`vpmadd52${half}.uq`, "ifma", `vpmadd52${half}uq`, "Vi64 +Vi64 Vi64 Vi64"]),
    ...["vpdpbusd", "vpdpbusds", "vpdpwssd", "vpdpwssds"].map((name) => [name, "vnni", name, "Vi32 +Vi32 Vi32 Vi32"]),
    ...[["d", "Vi32"], ["q", "Vi64"]]
      .map(([letter, V]) => [`pternlog.${letter}`, "f", `vpternlog${letter}`, `${V} +${V} ${V} ${V} imm`]),
    ...PERMUTED.map(([, name, suffix, V, indices, part]) => [
      `vpermt2var.${name}`,
      part,
      `vpermt2${suffix}`,
      `${V} ${indices} +${V} ${V}`,
    ]),
  ];
  return kinds.flatMap(([name, part, mnemonic, notation]) => [
    ...packed(EVERY, `mask.${name}`, part, mnemonic, `${notation} M`),
    ...packed(EVERY, `maskz.${name}`, part, mnemonic, `${notation} Z`),
  ]);
}

/** With `mask3`, the other lanes keep the addend. */
function fused(): IntrinsicRow[] {
  const stems = {
    mask: "vfmadd vfmaddsub vfnmadd vfnmsub",
    maskz: "vfmadd vfmaddsub",
    mask3: "vfmadd vfmaddsub vfmsub vfmsubadd vfnmsub",
  };
  return FLOATS.flatMap(([letter, element]) =>
    Object.entries(stems).flatMap(([kind, list]) =>
      list.split(" ").flatMap((stem) => {
        const V = `V${element}`;
        const [order, operands] = kind === "mask3" ? [231, `${V} ${V} +${V}`] : [213, `+${V} ${V} ${V}`];
        const notation = `${V} ${operands} ${kind === "maskz" ? "Z" : "M"} round`;
        return packed(EVERY, `${kind}.${stem}.p${letter}`, "f", `${stem}${order}p${letter}`, notation);
      })
    )
  );
}

function floats(): IntrinsicRow[] {
  return FLOATS.flatMap(([letter, element]) => {
    const three = `V${element} V${element} V${element}`;
    return [
      ...Object.entries({ add: "round", sub: "round", mul: "round", div: "round", min: "sae", max: "sae" })
        .map(([stem, last]) =>
          packed(EVERY, `mask.${stem}.p${letter}`, "f", `v${stem}p${letter}`, `${three} kept M ${last}`)
        ),
      ...["and", "andn", "or", "xor"].map((stem) => masked(`${stem}.p${letter}`, "dq", `v${stem}p${letter}`, three)),
      packed(EVERY, `mask.sqrt.p${letter}`, "f", `vsqrtp${letter}`, `V${element} V${element} kept M round`),
    ].flat();
  });
}

function comparisons(): IntrinsicRow[] {
  return [
    ...LETTERS.flatMap(([letter, element]) => {
      const [V, part] = [`V${element}`, partFor(element)];
      const one = (name: string, stem: string, immediate = ""): IntrinsicRow[] =>
        packed(EVERY, `${name}.${letter}`, part, `v${stem}${letter}`, `M ${V} ${V}${immediate} M`);
      return [
        ...one("mask.cmp", "pcmp", " i32=0..7"),
        ...one("mask.ucmp", "pcmpu", " i32=0..7"),
        ...one("mask.pcmpeq", "pcmpeq"),
        ...one("mask.pcmpgt", "pcmpgt"),
        ...one("ptestm", "ptestm"),
        ...one("ptestnm", "ptestnm"),
      ];
    }),
    ...packed(EVERY, "mask.vpshufbitqmb", "bitalg", "vpshufbitqmb", "M Vi8 Vi8 M"),
  ];
}

function masks(): IntrinsicRow[] {
  return [
    ...LETTERS.flatMap(([letter, element]) => {
      const part = partFor(element) === "bw" ? "bw" : "dq";
      return [
        ...packed(EVERY, `cvt${letter}2mask`, part, `vpmov${letter}2m`, `M V${element}`),
        ...atLengths(EVERY, `cvtmask2${letter}`, part, `V${element} M`, (_, bits) => (b, [mask], ...rest) => {
          const spread = building(`vpmovm2${letter}`, signatureAt(bits, `V${element} v8i1`));
          return spread(b, [b.reinterpret(mask, vector(mask.type.bits, i1))], ...rest);
        }),
      ];
    }),
    ...Object.entries({ bw: "i16", wd: "i32", dq: "i64" }).map(([suffix, word]) =>
      row(`x86.avx512.kunpck.${suffix}`, "avx512f", `${word} ${word} ${word}`, (b, [high, low], type) => {
        const half = type.bits / 2;
        return b.binary(Op.or, b.binary(Op.shl, high, half), b.resize(b.resize(low, integer(half)), type));
      })
    ),
  ];
}

function shifts(): IntrinsicRow[] {
  return [
    ...SHIFTS.flatMap(([stem]) =>
      LETTERS.slice(1).flatMap(([letter, element]) => {
        const [V, part, mnemonic] = [`V${element}`, partFor(element), `v${stem}${letter}`];
        return [
          ...masked(`${stem}.${letter}`, part, mnemonic, `${V} ${V} v${128 / typeNamed(element).bits}${element}`),
          ...masked(`${stem}.${letter}i`, part, mnemonic, `${V} ${V} imm`),
        ];
      })
    ),
    ...Object.entries({ "psllv32hi": "vpsllvw", "psrlv32hi": "vpsrlvw", "psrav32.hi": "vpsravw" })
      .map(([name, mnemonic]) => single(`mask.${name}`, "bw", mnemonic, "Vi16 Vi16 Vi16 kept M", 512)),
    ...(["psll", "psrl"] as const).map((stem) => byteShift(`avx512.${stem}.dq.512`, "avx512f", "v8i64", 1)),
  ];
}

function shuffles(): IntrinsicRow[] {
  const unpacked = ["b.w", "w.d", "d.q", "qd.q"].flatMap((suffix, i) =>
    ["punpckl", "punpckh"].flatMap((stem) => {
      const element = LETTERS[i][1];
      return masked(
        stem + suffix,
        partFor(element),
        `v${stem}${suffix.replace(".", "")}`,
        `V${element} V${element} V${element}`,
      );
    })
  );
  return [
    ...unpacked,
    ...masked("palignr", "bw", "vpalignr", "Vi8 Vi8 Vi8 i32=0..31"),
    ...masked("pshufh.w", "bw", "vpshufhw", "Vi16 Vi16 imm"),
    ...masked("pshufl.w", "bw", "vpshuflw", "Vi16 Vi16 imm"),
    ...masked("pshuf.d", "f", "vpshufd", "Vi32 Vi32 imm"),
    ...PERMUTED.flatMap(([one, two, suffix, V, indices, part]) => [
      ...packed(
        part === "f" ? LONG : EVERY,
        `mask.permvar.${one}`,
        part,
        `vperm${suffix}`,
        `${V} ${V} ${indices} kept M`,
        true,
      ),
      ...packed(EVERY, `mask.vpermi2var.${two}`, part, `vpermi2${suffix}`, `${V} ${V} +${indices} ${V} M`),
    ]),
  ];
}

function resizings(): IntrinsicRow[] {
  return [
    ...["bwH", "bdQ", "bqO", "wdH", "wqQ", "dqH"].flatMap(([narrow, wide, share]) => {
      const [from, to] = [narrow, wide].map((letter) => ELEMENTS[letter as keyof typeof ELEMENTS]);
      return ["pmovsx", "pmovzx"].flatMap((stem) =>
        masked(`${stem}${narrow}.${wide}`, partFor(to), `v${stem}${narrow}${wide}`, `V${to} ${share}${from}`)
      );
    }),
    ...LETTERS.flatMap(([letter, element]) =>
      atLengths(
        EVERY,
        `mask.pbroadcast.${letter}.gpr`,
        partFor(element),
        `V${element} ${element} kept M`,
        (signature) => {
          const broadcast = building(`vpbroadcast${letter}`, signature);
          return (b, [value, ...others], ...rest) =>
            broadcast(b, [b.resize(value, integer(Math.max(32, value.type.bits)), Op.anyext), ...others], ...rest);
        },
      )
    ),
  ];
}

function accesses(): IntrinsicRow[] {
  return PERMUTED.flatMap(([, , suffix, V]) => {
    const [part, move] = [partFor(V.slice(1)), V[1] === "f" ? `vmovu${suffix}` : `vmovdqu${V.slice(2)}`];
    return [
      ...masked(`loadu.${suffix}`, part, move, `${V} ptr`),
      ...packed(EVERY, `mask.storeu.${suffix}`, part, move, `void ptr ${V} M`),
      ...masked(`expand.load.${suffix}`, ...packing("expand", suffix), `${V} ptr`),
      ...packed(EVERY, `mask.compress.store.${suffix}`, ...packing("compress", suffix), `void ptr ${V} M`),
      ...["compress", "expand"].flatMap((stem) => masked(`${stem}.${suffix}`, ...packing(stem, suffix), `${V} ${V}`)),
    ];
  });
}

export function retiredRows(): IntrinsicRow[] {
  return [arithmetic, accumulating, fused, floats, comparisons, masks, shifts, shuffles, resizings, accesses]
    .flatMap((list) => list());
}
