/**
 * The intrinsics of `vecintrin.h`, up to the z15. Each is named after its instruction.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32, none } from "../../../core/dag/value_type.ts";
import { def, form, immediate, use } from "../../../core/machine/form.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { compute, execute } from "../../kit/instruction.ts";
import { lazily, numberOf, row } from "../../kit/intrinsic_rows.ts";
import { window } from "../../kit/pieces.ts";
import { GENERAL } from "../registers.ts";
import { sizeLetter, v16i8, withHalfwordSpelled } from "../vectors/types.ts";
import { instruction, readingCode, settingCode, VECTOR_DEF, VECTOR_USE } from "./shapes.ts";

const Z13 = "vector";
const Z14 = "vector vector-enhancements-1";
const Z15 = `${Z14} vector-enhancements-2`;
const DECIMAL = "vector vector-packed-decimal";

const ANY_LANES = [8, 16, 32, 64];
const NARROW_LANES = [8, 16, 32];
const FLAGS = { writesFlags: true };

/** The type of a whole register with lanes of so many bits. */
function lanesOf(bits: number): string {
  return bits === 128 ? "i128" : `v${128 / bits}i${bits}`;
}

/** A row for each stem and each size. In the signature, `T` has lanes of that size, and `W` has them twice as wide. */
function family(
  stems: string,
  sizes: readonly number[],
  signature: string,
  make: (name: string, signature: string) => IntrinsicRow = (name, spelled) => instruction(name, Z13, spelled),
): IntrinsicRow[] {
  return stems.split(" ").flatMap((stem) =>
    sizes.map((bits) =>
      make(stem + sizeLetter(bits), signature.replaceAll("T", lanesOf(bits)).replaceAll("W", lanesOf(2 * bits)))
    )
  );
}

function each(names: string, needs: string, signature: string): IntrinsicRow[] {
  return names.split(" ").map((name) => instruction(name, needs, signature));
}

function arithmetic(): IntrinsicRow[] {
  return [
    ...family("vacc vscbi", [...ANY_LANES, 128], "T T T"),
    ...each("vaq vsq", Z13, "i128 i128 i128"),
    ...each("vacq vacccq vsbiq vsbcbiq", Z13, "i128 i128 i128 i128"),
    ...family("vavg vavgl", ANY_LANES, "T T T"),
    ...family("vmh vmlh", NARROW_LANES, "T T T"),
    ...family("vmah vmalh", NARROW_LANES, "T T T T"),
    ...family("vme vmle vmo vmlo", NARROW_LANES, "W T T"),
    ...family("vmae vmale vmao vmalo", NARROW_LANES, "W T T W"),
    ...family("vgfm", ANY_LANES, "W T T"),
    ...family("vgfma", ANY_LANES, "W T T W"),
    ...family("vsum", [8, 16], "v4i32 T T"),
    ...family("vsumg", [16, 32], "v2i64 T T"),
    ...family("vsumq", [32, 64], "i128 T T"),
    instruction("vcksm", Z13, "v4i32 v4i32 v4i32"),
    instruction("vmslg", Z14, "i128 v2i64 v2i64 i128 i32=0..15"),
  ];
}

/** These are ordinary extensions, which the combiner can see through. */
function unpacking(bits: number): IntrinsicRow[] {
  const letter = sizeLetter(bits);
  const unpack = (name: string, extension: Op, half: number): IntrinsicRow =>
    row(
      `s390.${name}`,
      Z13,
      `${lanesOf(2 * bits)} ${lanesOf(bits)}`,
      (b, [value], type) => b.resize(window(b, value, half * type.lanes, type.lanes), type, extension),
    );
  return [
    unpack(`vuph${letter}`, Op.sext, 0),
    unpack(withHalfwordSpelled("vupl", bits), Op.sext, 1),
    unpack(`vuplh${letter}`, Op.zext, 0),
    unpack(`vupll${letter}`, Op.zext, 1),
  ];
}

/** The plain form, and the one that also gives the condition code. */
function bothForms(name: string, signature: string, adjust?: (value: number) => number): IntrinsicRow[] {
  return [instruction(name, Z13, signature, adjust), settingCode(`${name}s`, Z13, signature, adjust)];
}

function moves(): IntrinsicRow[] {
  const packs = NARROW_LANES.flatMap((bits) =>
    ["vpks", "vpkls"].flatMap((stem) =>
      bothForms(stem + sizeLetter(2 * bits), [bits, 2 * bits, 2 * bits].map(lanesOf).join(" "))
    )
  );
  const insertUnderMask = (name: string, signature: string): IntrinsicRow => {
    const declared = lazily(() =>
      form(`${name} {0}, {2}, {3}, {4}`, [VECTOR_DEF, { ...VECTOR_USE, tiedTo: 0 }, VECTOR_USE, VECTOR_USE, immediate])
    );
    return row(
      `s390.${name}`,
      Z13,
      signature,
      (b, [old, value, mask, count], type) => compute(b, declared(), type, old, value, mask, numberOf(count)),
    );
  };
  return [
    ...packs,
    ...NARROW_LANES.flatMap(unpacking),
    ...family("verim", ANY_LANES, "T T T T i32=0..255", insertUnderMask),
    ...each("vsl vslb vsra vsrab vsrl vsrlb", Z13, "v16i8 v16i8 v16i8"),
    ...each("vsld vsrd", Z15, "v16i8 v16i8 v16i8 i32=0..7"),
    instruction("vsldb", Z13, "v16i8 v16i8 v16i8 i32=0..15"),
    instruction("vpdi", Z13, "v2i64 v2i64 v2i64 i32=0..15"),
    instruction("vperm", Z13, "v16i8 v16i8 v16i8 v16i8"),
    instruction("vbperm", Z14, "v2i64 v16i8 v16i8"),
  ];
}

function searches(): IntrinsicRow[] {
  // The lowest flag asks for the condition code, and the intrinsic's name has settled that.
  const withoutCode = (flags: number): number => flags & ~1;
  const search = (stems: string, signature: string): IntrinsicRow[] =>
    stems.split(" ").flatMap((stem) =>
      NARROW_LANES.flatMap((bits) =>
        bothForms(stem + sizeLetter(bits), signature.replaceAll("T", lanesOf(bits)), withoutCode)
      )
    );
  const testUnderMask = lazily(() =>
    form(`vtm {1}, {2}\n${readingCode(0)}`, [def(GENERAL), VECTOR_USE, VECTOR_USE], FLAGS)
  );
  return [
    ...family("vceq vch vchl", ANY_LANES, "T T T", (name, signature) => settingCode(`${name}s`, Z13, signature)),
    ...search("vfae vfaez", "T T T i32=0..15"),
    ...search("vfee vfeez vfene vfenez", "T T T"),
    ...search("vistr", "T T"),
    ...search("vstrc vstrcz", "T T T T i32=0..15"),
    ...family("vstrs vstrsz", NARROW_LANES, "v16i8 T T v16i8", (name, signature) => settingCode(name, Z15, signature)),
    row("s390.vtm", Z13, "i32 v16i8 v16i8", (b, operands) => compute(b, testUnderMask(), i32, ...operands)),
  ];
}

function floats(letters: string, needs: string, type: string, mask: string): IntrinsicRow[] {
  return [
    ...["vfce", "vfch", "vfche"].map((stem) => settingCode(`${stem}${letters}s`, needs, `${mask} ${type} ${type}`)),
    settingCode(`vftci${letters}`, needs, `${mask} ${type} i32=0..4095`),
    instruction(`vfi${letters}`, needs, `${type} ${type} i32=0,4 i32=0,1,3,4,5,6,7`),
    ...each(`vfmax${letters} vfmin${letters}`, Z14, `${type} ${type} ${type} i32=0,1,2,3,4,8,9,10,11,12`),
  ];
}

/** These touch only some of sixteen bytes: as many as a register says, or those up to the end of a block. */
function partialAccesses(): IntrinsicRow[] {
  const any = use(GENERAL);
  const loading = (name: string, needs: string, mnemonic: string): IntrinsicRow => {
    const declared = form(`${mnemonic} {0}, {1}, 0({2})`, [VECTOR_DEF, any, any]);
    return row(`s390.${name}`, needs, "v16i8 i32 ptr", (b, operands) => execute(b, declared, v16i8, ...operands));
  };
  const storing = (name: string, needs: string, mnemonic: string): IntrinsicRow => {
    const declared = form(`${mnemonic} {0}, {1}, 0({2})`, [VECTOR_USE, any, any]);
    return row(`s390.${name}`, needs, "void v16i8 i32 ptr", (b, operands) => execute(b, declared, none, ...operands));
  };
  const loadBlock = form("vlbb {0}, 0({1}), {2}", [VECTOR_DEF, any, immediate]);
  const countBlock = form("lcbb {0}, 0({1}), {2}", [def(GENERAL), any, immediate], FLAGS);
  return [
    loading("vll", Z13, "vll"),
    storing("vstl", Z13, "vstl"),
    loading("vlrl", DECIMAL, "vlrlr"),
    storing("vstrl", DECIMAL, "vstrlr"),
    row(
      "s390.vlbb",
      Z13,
      "v16i8 ptr i32=0..6",
      (b, [address, size]) => execute(b, loadBlock, v16i8, address, numberOf(size)),
    ),
    row(
      "s390.lcbb",
      Z13,
      "i32 ptr i32=0..6",
      (b, [address, size]) => compute(b, countBlock, i32, address, numberOf(size)),
    ),
  ];
}

export function vectorRows(): IntrinsicRow[] {
  return [
    ...arithmetic(),
    ...moves(),
    ...searches(),
    ...floats("db", Z13, "v2f64", "v2i64"),
    ...floats("sb", Z14, "v4f32", "v4i32"),
    ...partialAccesses(),
  ];
}
