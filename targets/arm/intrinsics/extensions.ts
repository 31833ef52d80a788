/**
 * What ARMv8 adds to NEON: cryptography, dot products, matrices and `bfloat`.
 *
 * GNU as and LLVM's assembler take no directive in common that turns on the last three, so those instructions are
 * written as their encodings.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { f32, i32, vector } from "../../../core/dag/value_type.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { singleOf, withSingles } from "../neon/parts.ts";
import { isQuad, neon } from "../neon/views.ts";
import { STAYS_LOW } from "../registers.ts";
import { accumulating, type Build, isThumb, neonRow, writing } from "./vocabulary.ts";

const WORDS = vector(4, i32);

function inFirstLane(b: DagBuilder, word: Node): Node {
  return withSingles(b, WORDS, [b.reinterpret(word, f32)]);
}

function cryptography(): IntrinsicRow[] {
  const needs = (feature: string): string => `${feature} v8 fp-armv8d16`;
  const hash = (name: string, count: number): IntrinsicRow =>
    neonRow(name, new Array(count + 1).fill(WORDS), accumulating(`${name}.32`), needs("sha2"));
  const round = (name: string): Build => (b, [state, last, schedule]) =>
    accumulating(`${name}.32`)(b, [state, inFirstLane(b, last), schedule], WORDS);
  const rotate: Build = (b, [word]) =>
    b.reinterpret(singleOf(b, neon(b, "sha1h.32 {0}, {1}", WORDS, [inFirstLane(b, word)]), 0), i32);
  return [
    ...["aesd", "aese"].map((name) => neonRow(name, ["v16i8 v16i8 v16i8"], accumulating(`${name}.8`), needs("aes"))),
    ...["aesmc", "aesimc"].map((name) => neonRow(name, ["v16i8 v16i8"], writing(`${name}.8`), needs("aes"))),
    ...["sha1c", "sha1m", "sha1p"].map((name) => neonRow(name, ["v4i32 v4i32 i32 v4i32"], round(name), needs("sha2"))),
    neonRow("sha1h", ["i32 i32"], rotate, needs("sha2")),
    ...["sha1su1", "sha256su0"].map((name) => hash(name, 2)),
    ...["sha1su0", "sha256h", "sha256h2", "sha256su1"].map((name) => hash(name, 3)),
  ];
}

const QUAD_BIT = 0x40;

/** Adds to its first operand. No register is past d15, so each number fits in its field of four bits. */
function encoded(mnemonic: string, bits: number, hasQuadBit = false): Build {
  return (b, operands, type) => {
    const opcode = (bits + (hasQuadBit && isQuad(type) ? QUAD_BIT : 0)).toString(16);
    const text = `.inst 0x${opcode} + ({0:number} << 12) + ({2:number} << 16) + {3:number} @ ${mnemonic} {0}, {2}, {3}`;
    return neon(b, text, type, operands, { ...STAYS_LOW.traits, accumulates: true });
  };
}

function products(): IntrinsicRow[] {
  const dots = (name: string, build: Build, needs: string): IntrinsicRow[] =>
    ["v2i32 v2i32 v8i8 v8i8", "v4i32 v4i32 v16i8 v16i8"].map((words) => neonRow(name, [words], build, needs));
  const matrix = (name: string, build: Build): IntrinsicRow =>
    neonRow(name, ["v4i32 v4i32 v16i8 v16i8"], build, "i8mm");
  const ofHalves = (name: string, build: Build): IntrinsicRow => neonRow(name, ["v4f32 v4f32 v8bf16 v8bf16"], build);
  const floatDot = encoded("vdot.bf16", 0xfc000d00, true);
  return [
    ...dots("sdot", encoded("vsdot.s8", 0xfc200d00, true), "dotprod"),
    ...dots("udot", encoded("vudot.u8", 0xfc200d10, true), "dotprod"),
    ...dots("usdot", encoded("vusdot.s8", 0xfca00d00, true), "i8mm"),
    matrix("smmla", encoded("vsmmla.s8", 0xfc200c40)),
    matrix("ummla", encoded("vummla.u8", 0xfc200c50)),
    matrix("usmmla", encoded("vusmmla.s8", 0xfca00c40)),
    neonRow("bfdot", ["v2f32 v2f32 v4bf16 v4bf16"], floatDot),
    ofHalves("bfdot", floatDot),
    ofHalves("bfmmla", encoded("vmmla.bf16", 0xfc000c40)),
    ofHalves("bfmlalb", encoded("vfmab.bf16", 0xfc300810)),
    ofHalves("bfmlalt", encoded("vfmat.bf16", 0xfc300850)),
  ];
}

/** It is the only one here whose encoding is not the same in both states. */
function narrowingVector(result: string): IntrinsicRow {
  const [arm, thumb] = ["0xf3b60640", "0xffb60640"].map((opcode) => {
    const text = `.inst ${opcode} + ({0:number} << 12) + {1:number} @ vcvt.bf16.f32 {0}, {1}`;
    const build: Build = (b, operands, type) => neon(b, text, type, operands, STAYS_LOW.traits);
    return neonRow("vcvtfp2bf", [result, "v4f32"], build, "bf16");
  });
  return { ...arm, build: (...given) => (isThumb(given[3]) ? thumb : arm).build(...given) };
}

/** A single's number has its lowest bit apart. */
const narrowScalar: Build = (b, operands, type) => {
  const fields = "(({0:number} >> 1) << 12) + (({0:number} & 1) << 22) + ({1:number} >> 1) + (({1:number} & 1) << 5)";
  const narrowed = neon(
    b,
    `.inst 0xeeb30940 + ${fields} @ vcvtb.bf16.f32 {0}, {1}`,
    f32,
    operands,
    STAYS_LOW.traits,
  );
  return b.resize(b.reinterpret(narrowed, i32), type);
};

export function extensionRows(): IntrinsicRow[] {
  return [
    ...cryptography(),
    ...products(),
    ...["v4bf16", "v4i16"].map(narrowingVector),
    neonRow("vcvtbfp2bf", ["bf16 f32"], narrowScalar),
  ];
}
