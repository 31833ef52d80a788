/**
 * The intrinsics behind `altivec.h`'s common functions, and a few scalar ones. Most are the instruction of their name.
 *
 * @module
 */

import {
  asm,
  compute,
  type DagBuilder,
  type Form,
  form,
  i32,
  type IntrinsicRow,
  type Node,
  numberOf,
  Op,
  perform,
  plainAccess,
  row,
  use,
  viewOf,
  x,
  y,
} from "../kit/mod.ts";
import { GENERAL, VECTOR } from "./registers.ts";
import { operate } from "./vectors/types.ts";

/** Mnemonics, by their signatures. A letter stands for a vector, by its lanes. */
const ALTIVEC: Readonly<Record<string, string>> = {
  "b b b":
    "vaddsbs vaddubs vsubsbs vsububs vavgsb vavgub vmaxsb vmaxub vminsb vminub vrlb vslb vsrb vsrab vcmpequb vcmpgtsb vcmpgtub",
  "h h h":
    "vaddshs vadduhs vsubshs vsubuhs vavgsh vavguh vmaxsh vmaxuh vminsh vminuh vrlh vslh vsrh vsrah vcmpequh vcmpgtsh vcmpgtuh",
  "w w w":
    `vaddsws vadduws vsubsws vsubuws vavgsw vavguw vmaxsw vmaxuw vminsw vminuw vrlw vslw vsrw vsraw vcmpequw vcmpgtsw vcmpgtuw
    vaddcuw vsubcuw vsl vsr vslo vsro vsum2sws vsumsws`,
  "d d d": "vmaxsd vmaxud vminsd vminud vrld vcmpequd vcmpgtsd vcmpgtud",
  "h b b": "vmulesb vmuleub vmulosb vmuloub",
  "w h h": "vmulesh vmuleuh vmulosh vmulouh",
  "d w w": "vmulesw vmuleuw vmulosw vmulouw",
  "b h h": "vpkshss vpkshus vpkuhus",
  "h w w": "vpkswss vpkswus vpkuwus vpkpx",
  "w d d": "vpksdss vpksdus vpkudus",
  "h b": "vupkhsb vupklsb",
  "w h": "vupkhsh vupklsh vupkhpx vupklpx",
  "d w": "vupkhsw vupklsw",
  "b b": "vgbbd",
  "d b b": "vbpermq",
  "w b w": "vsum4sbs vsum4ubs",
  "w h w": "vsum4shs",
  "h h h h": "vmladduhm vmhaddshs vmhraddshs",
  "w b b w": "vmsummbm vmsumubm",
  "w h h w": "vmsumshm vmsumshs vmsumuhm vmsumuhs",
  "w w w b": "vperm",
  "w w w w": "vsel",
  "s s": "vrefp vrsqrtefp vexptefp vlogefp vrfim vrfin vrfip vrfiz",
  "s s s": "vmaxfp vminfp",
  "s s s s": "vmaddfp vnmsubfp",
  "w s s": "vcmpeqfp vcmpgefp vcmpgtfp vcmpbfp",
  "s w i32=0..31": "vcfsx vcfux",
  "w s i32=0..31": "vctsxs vctuxs",
};

const CRYPTOGRAPHY: Readonly<Record<string, string>> = {
  "d d d": "vcipher vcipherlast vncipher vncipherlast vpmsumd",
  "d d": "vsbox",
  "b b b": "vpmsumb",
  "h h h": "vpmsumh",
  "w w w": "vpmsumw",
  "w w i32=0..1 i32=0..15": "vshasigmaw",
  "d d i32=0..1 i32=0..15": "vshasigmad",
};

const VSX: Readonly<Record<string, string>> = {
  "s s": "xvresp xvrsqrtesp",
  "f f": "xvredp xvrsqrtedp",
  "s s s": "xvmaxsp xvminsp xvdivsp",
  "f f f": "xvmaxdp xvmindp xvdivdp",
  "w s s": "xvcmpeqsp xvcmpgesp xvcmpgtsp",
  "d f f": "xvcmpeqdp xvcmpgedp xvcmpgtdp",
  "s f": "xvcvdpsp",
  "f s": "xvcvspdp",
  "w f": "xvcvdpsxws xvcvdpuxws",
  "f w": "xvcvsxwdp xvcvuxwdp",
  "s d": "xvcvsxdsp xvcvuxdsp",
};

const SCALAR: Readonly<Record<string, string>> = {
  "i64 i64 i64": "bpermd divde divdeu mulhd mulhdu",
  "i32 i32 i32": "divwe divweu mulhw mulhwu",
};

const TYPES: Readonly<Record<string, string>> = {
  b: "v16i8",
  h: "v8i16",
  w: "v4i32",
  d: "v2i64",
  s: "v4f32",
  f: "v2f64",
};

function spelledOut(signature: string): string {
  return signature.replaceAll(/\b[a-z]\b/g, (letter) => TYPES[letter]);
}

/** `vec_all_eq` and its kin ask about cr6, whose bits say that all lanes agreed, or none. */
function predicate(name: string, mnemonic: string, operands: string): IntrinsicRow {
  const modifier = mnemonic.startsWith("x") ? "vs" : "";
  const V = viewOf(VECTOR).as(modifier);
  const R = viewOf(GENERAL);
  return row(`${name}.p`, "", `i32 i32=0..3 ${operands}`, (b, [question, left, right]) => {
    const [isAboutAll, isInverted] = [numberOf(question) >> 1, numberOf(question) & 1];
    const { form } = asm`${mnemonic}. ${V.spare}, ${V(x)}, ${V(y)}
      mfocrf ${R.out}, 2
      rlwinm ${R.out}, ${R.out}, ${isAboutAll ? 25 : 27}, 31, 31`;
    return b.binary(Op.xor, compute(b, form, i32, left, right), isInverted);
  });
}

function instructions(prefix: string, table: Readonly<Record<string, string>>): IntrinsicRow[] {
  return Object.entries(table).flatMap(([letters, mnemonics]) => {
    const signature = spelledOut(letters);
    const [, ...parameters] = signature.split(" ");
    return mnemonics.split(/\s+/).flatMap((mnemonic) => [
      row(
        prefix + mnemonic,
        "",
        signature,
        (b, operands, type) =>
          operate(b, mnemonic, type, ...operands.map((each, i) => parameters[i].includes("=") ? numberOf(each) : each)),
      ),
      ...mnemonic.includes("vcmp") ? [predicate(prefix + mnemonic, mnemonic, parameters.join(" "))] : [],
    ]);
  });
}

/** `lvx` and `stvx` ignore an address's low bits. */
function accessesTo(loading: string, storing: string, type: string, align: number): IntrinsicRow[] {
  const place = (b: DagBuilder, address: Node): Node => align > 1 ? b.binary(Op.and, address, -align) : address;
  return [
    row(`ppc.${loading}`, "", `${type} ptr`, (b, [address], own) => b.load(own, place(b, address), plainAccess(align))),
    row(`ppc.${storing}`, "", `void ${type} ptr`, (b, [value, address]) => {
      b.store(value, place(b, address), plainAccess(align));
      return [];
    }),
  ];
}

function effects(): IntrinsicRow[] {
  const effect = (name: string, signature: string, chosen: Form): IntrinsicRow =>
    row(`ppc.${name}`, "", signature, (b, operands) => {
      perform(b, chosen, ...operands);
      return [];
    });
  return [
    ...["sync", "lwsync", "isync", "eieio"].map((name) => effect(name, "void", form(name, []))),
    ...["dcbf", "dcbst", "dcbt", "dcbtst", "dcbz"].map((name) =>
      effect(name, "void ptr", form(`${name} 0, {0}`, [use(GENERAL)]))
    ),
  ];
}

function shiftControls(): IntrinsicRow[] {
  return ["lvsl", "lvsr"].map((name) =>
    row(`ppc.altivec.${name}`, "", "v16i8 ptr", (b, [address], type) => operate(b, name, type, 0, address))
  );
}

let table: readonly IntrinsicRow[] | undefined;

export function rows(): readonly IntrinsicRow[] {
  return table ??= [
    ...instructions("ppc.altivec.", ALTIVEC),
    ...instructions("ppc.altivec.crypto.", CRYPTOGRAPHY),
    ...instructions("ppc.vsx.", VSX),
    ...instructions("ppc.", SCALAR),
    ...accessesTo("altivec.lvx", "altivec.stvx", "v4i32", 16),
    ...accessesTo("vsx.lxvw4x", "vsx.stxvw4x", "v4i32", 1),
    ...accessesTo("vsx.lxvd2x", "vsx.stxvd2x", "v2f64", 1),
    ...shiftControls(),
    ...effects(),
  ];
}
