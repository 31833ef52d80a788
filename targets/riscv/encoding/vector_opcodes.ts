/**
 * The V extension's instructions, with those of Zvbb and Zvbc: each one's fixed bits, and a letter for each operand.
 *
 * `D`, `T` and `S` are the vector registers vd, vs2 and vs1. `d`, `s` and `t` are integer registers, `a` is one in
 * parentheses, and `F` and `f` are float registers in the places of `d` and `s`. `i` and `u` are immediates of five bits,
 * with a sign and without, and `r` is one of six. `0` is `v0`, and `y` a whole `vtype`. `m` is `v0.t`, which may be left
 * out.
 *
 * @module
 */

import type { Opcode } from "./opcodes.ts";

type Row = [string, Opcode];

const ARITHMETIC = 0x57;
const LOAD = 0x07;
const STORE = 0x27;
export const UNMASKED = 1 << 25;

/** By the second letter of a suffix such as `.vx`: its `funct3`. */
type Group = Readonly<Record<string, number>>;
const INTEGER: Group = { v: 0, s: 0, i: 3, x: 4 };
const MULTIPLY: Group = { v: 2, s: 2, m: 2, x: 6 };
const FLOAT: Group = { v: 1, s: 1, f: 5 };

/** A `u` stands for an `i` that has no sign. */
const SOURCES: Readonly<Record<string, string>> = { v: "S", s: "S", m: "S", x: "s", f: "f", i: "i", u: "u" };

/** These name the multiplier before the multiplicand. */
const ACCUMULATES = /^vf?w?n?m(acc|sac|add|sub)(u|su|us)?$/;

function bitsOf(funct6: number, funct3: number): number {
  return funct6 << 26 | funct3 << 12 | ARITHMETIC;
}

/** Each line has a `funct6`, the suffixes, and names that count up from it, with a dash for a gap. */
function binary(group: Group, lines: string): Row[] {
  return lines.trim().split(/\s*[;\n]\s*/).flatMap((line) => {
    const [first, suffixes, ...names] = line.split(" ");
    return names.flatMap((name, i) =>
      name === "-" ? [] : suffixes.split(",").map((suffix): Row => {
        const spelled = suffix.replace("u", "i");
        const bits = bitsOf(Number(first) + i, group[spelled[1]]);
        const sources = ACCUMULATES.test(name) ? `${SOURCES[suffix[1]]}T` : `T${SOURCES[suffix[1]]}`;
        if (suffix.length === 3) return [`${name}.${spelled}`, [bits, `D${sources}0`]];
        const isMaskable = suffix[1] !== "m" && name !== "vmadc" && name !== "vmsbc";
        return [`${name}.${spelled}`, [bits | UNMASKED, `D${sources}${isMaskable ? "m" : ""}`]];
      })
    );
  });
}

/** The names are told apart by what stands in the place of vs1, which counts up from `first`. */
function unary(funct6: number, funct3: number, first: number, names: string, letters = "DTm"): Row[] {
  return names.split(" ").flatMap((name, i): Row[] =>
    name === "-" ? [] : [[name, [bitsOf(funct6, funct3) | UNMASKED | first + i << 15, letters]]]
  );
}

function integers(): Row[] {
  return [
    ...binary(
      INTEGER,
      `0 vv,vx,vi vadd; 1 vv,vx vandn vsub - vminu vmin vmaxu vmax; 3 vx,vi vrsub; 9 vv,vx,vi vand vor vxor
      12 vv,vx,vu vrgather; 14 vv vrgatherei16; 14 vx,vu vslideup vslidedown; 20 vv,vx vror vrol
      16 vvm,vxm,vim vadc vmadc - - - - - vmerge; 17 vv,vx,vi vmadc; 18 vvm,vxm vsbc vmsbc; 19 vv,vx vmsbc
      24 vv,vx,vi vmseq vmsne - - vmsleu vmsle - - vsaddu vsadd; 26 vv,vx vmsltu vmslt; 30 vx,vi vmsgtu vmsgt
      34 vv,vx vssubu vssub - - - vsmul; 37 vv,vx,vu vsll - - vsrl vsra vssrl vssra
      44 wv,wx,wu vnsrl vnsra vnclipu vnclip; 48 vs vwredsumu vwredsum; 53 vv,vx,vu vwsll`,
    ),
    ...binary(
      MULTIPLY,
      `0 vs vredsum vredand vredor vredxor vredminu vredmin vredmaxu vredmax
      8 vv,vx vaaddu vaadd vasubu vasub vclmul vclmulh; 14 vx vslide1up vslide1down; 23 vm vcompress
      24 mm vmandn vmand vmor vmxor vmorn vmnand vmnor vmxnor
      32 vv,vx vdivu vdiv vremu vrem vmulhu vmul vmulhsu vmulh - vmadd - vnmsub - vmacc - vnmsac
      48 vv,vx vwaddu vwadd vwsubu vwsub; 52 wv,wx vwaddu vwadd vwsubu vwsub
      56 vv,vx vwmulu - vwmulsu vwmul vwmaccu vwmacc - vwmaccsu; 62 vx vwmaccus`,
    ),
    ["vror.vi", [bitsOf(20, 3) | UNMASKED, "DTrm"]],
    ...unary(23, 0, 0, "vmv.v.v", "DS"),
    ...unary(23, 4, 0, "vmv.v.x", "Ds"),
    ...unary(23, 3, 0, "vmv.v.i", "Di"),
    ...unary(39, 3, 0, "vmv1r.v vmv2r.v - vmv4r.v - - - vmv8r.v", "DT"),
    ...unary(16, 2, 0, "vmv.x.s", "dT"),
    ...unary(16, 6, 0, "vmv.s.x", "Ds"),
    ...unary(16, 2, 16, "vcpop.m vfirst.m", "dTm"),
    ...unary(18, 2, 2, "vzext.vf8 vsext.vf8 vzext.vf4 vsext.vf4 vzext.vf2 vsext.vf2"),
    ...unary(18, 2, 8, "vbrev8.v vrev8.v vbrev.v - vclz.v vctz.v vcpop.v"),
    ...unary(20, 2, 1, "vmsbf.m vmsof.m vmsif.m"),
    ...unary(20, 2, 16, "viota.m"),
    ...unary(20, 2, 17, "vid.v", "Dm"),
  ];
}

function floats(): Row[] {
  const conversions = (first: number, name: string, kinds: string, suffix: string): Row[] =>
    unary(18, 1, first, `xu.f x.f f.xu f.x ${kinds} rtz.xu.f rtz.x.f`.replace(/[\w.]+/g, `${name}.$&.${suffix}`));
  return [
    ...binary(
      FLOAT,
      `0 vv,vf vfadd - vfsub - vfmin - vfmax - vfsgnj vfsgnjn vfsgnjx
      1 vs vfredusum - vfredosum - vfredmin - vfredmax; 14 vf vfslide1up vfslide1down; 23 vfm vfmerge
      24 vv,vf vmfeq vmfle - vmflt vmfne - - - vfdiv - - - vfmul; 29 vf vmfgt - vmfge - vfrdiv; 39 vf vfrsub
      40 vv,vf vfmadd vfnmadd vfmsub vfnmsub vfmacc vfnmacc vfmsac vfnmsac vfwadd - vfwsub
      49 vs vfwredusum - vfwredosum; 52 wv,wf vfwadd - vfwsub; 56 vv,vf vfwmul - - - vfwmacc vfwnmacc vfwmsac vfwnmsac`,
    ),
    ...unary(23, 5, 0, "vfmv.v.f", "Df"),
    ...unary(16, 1, 0, "vfmv.f.s", "FT"),
    ...unary(16, 5, 0, "vfmv.s.f", "Df"),
    ...conversions(0, "vfcvt", "- -", "v"),
    ...conversions(8, "vfwcvt", "f.f -", "v"),
    ...conversions(16, "vfncvt", "f.f rod.f.f", "w"),
    ...unary(19, 1, 0, "vfsqrt.v - - - vfrsqrt7.v vfrec7.v"),
    ...unary(19, 1, 16, "vfclass.v"),
  ];
}

/** The accesses to elements, or with indices, of so many bits. */
function accesses(bits: number, width: number): Row[] {
  return ([["l", LOAD], ["s", STORE]] as const).flatMap(([way, major]) => {
    const row = (name: string, fields: number, mode: number, kind: number, letters: string): Row => [
      `v${way}${name}.v`,
      [fields - 1 << 29 | mode << 26 | UNMASKED | kind << 20 | width << 12 | major, letters],
    ];
    const segments = [1, 2, 3, 4, 5, 6, 7, 8].flatMap((fields) => {
      const segment = fields === 1 ? "" : `seg${fields}`;
      return [
        row(`${segment}e${bits}`, fields, 0, 0, "Dam"),
        row(`ux${segment}ei${bits}`, fields, 1, 0, "DaTm"),
        row(`s${segment}e${bits}`, fields, 2, 0, "Datm"),
        row(`ox${segment}ei${bits}`, fields, 3, 0, "DaTm"),
        ...way === "l" ? [row(`${segment}e${bits}ff`, fields, 0, 16, "Dam")] : [],
      ];
    });
    const whole = [1, 2, 4, 8].flatMap((count) => [
      ...way === "l" ? [row(`${count}re${bits}`, count, 0, 8, "Da")] : [],
      ...bits === 8 ? [row(`${count}r`, count, 0, 8, "Da")] : [],
    ]);
    return [...segments, ...whole, ...bits === 8 ? [row("m", 1, 0, 11, "Da")] : []];
  });
}

export const VECTOR_OPCODES: ReadonlyMap<string, Opcode> = new Map([
  ["vsetvli", [bitsOf(0, 7), "dsy"]],
  ["vsetivli", [bitsOf(0b110000, 7), "duy"]],
  ["vsetvl", [bitsOf(0b100000, 7), "dst"]],
  ...integers(),
  ...floats(),
  ...[[8, 0], [16, 5], [32, 6], [64, 7]].flatMap(([bits, width]) => accesses(bits, width)),
]);
