/**
 * NEON's computations. The manual's groups are kept: three registers of one length or of two, a lane for the last, a
 * shift, two registers, and a constant.
 *
 * A table's entry is an opcode and the letters of its types: `s` and `u` differ in a bit, `i` is either, `-` is any.
 *
 * @module
 */

import { type Argument, NO_LANE } from "./argument.ts";
import { floatByte } from "./immediates.ts";
import { exactly, type Field, field, only, placed, provided, type Row, rows, scattered, UNFIT } from "./rows.ts";
import { structureRows } from "./structures.ts";
import { D, inBank, inSlot, M, N, type Slot, typed } from "./vfp.ts";

const UNSIGNED = 1 << 24;
const QUAD = 1 << 6;

type Entry = readonly [opcode: number, letters: string, sizes?: readonly number[]];
type Table = Readonly<Record<string, Entry>>;

const [NARROW, ALL, MIDDLE] = [[8, 16, 32], [8, 16, 32, 64], [16, 32]];
const sizeOf = (bits: number): number => Math.log2(bits) - 3;

/** The first operand decides whether all are quads. */
function first(quadBit = QUAD): Field {
  return field("dq", (v) => inSlot(v, D) + (v.shape === "q" ? quadBit : 0));
}

function alike(slot: Slot): Field {
  return only(inBank("dq", slot), ({ shape }, [result]) => shape === result.shape);
}

const [V, VN, VM] = [first(), alike(N), alike(M)];
const [DD, DN, DM] = [D, N, M].map((slot) => inBank("d", slot));
const [QD, QN, QM] = [D, N, M].map((slot) => inBank("q", slot));

/** How a group of instructions holds its operands and their size. */
interface Group {
  readonly fields: (bits: number) => readonly Field[];
  readonly sizeBits: (bits: number) => number;
  /** That of the sign, if it is not the usual one. */
  readonly unsignedBit?: number;
}

function expanded(table: Table, { fields, sizeBits, unsignedBit = UNSIGNED }: Group): Row[] {
  return Object.entries(table).flatMap(([names, [opcode, letters, sizes = NARROW]]) =>
    sizes.flatMap((bits) =>
      [...letters].flatMap((letter) =>
        typed(
          letter === "-" ? `${bits}` : letter + bits,
          sizeBits(bits) + (letter === "u" && letters.includes("s") ? unsignedBit : 0),
          rows({ [names]: opcode }, fields(bits)),
        )
      )
    )
  );
}

function ofIntegers(fields: readonly Field[], less = 0): Group {
  return { fields: () => fields, sizeBits: (bits) => sizeOf(bits) - less << 20 };
}

function ofFloats(opcodes: Readonly<Record<string, number>>, fields: readonly Field[]): Row[] {
  return [...typed("f32", 0, rows(opcodes, fields)), ...typed("f16", 1 << 20, rows(opcodes, fields))];
}

// deno-fmt-ignore
function sameLength(): Row[] {
  const [inOrder, reversed, doubles] = [[V, VN, VM], [V, VM, VN], [DD, DN, DM]];
  return [
    ...expanded({
      vhadd: [0xf2000000, "su"], vqadd: [0xf2000010, "su", ALL], vrhadd: [0xf2000100, "su"], vhsub: [0xf2000200, "su"],
      vqsub: [0xf2000210, "su", ALL], vcgt: [0xf2000300, "su"], vcge: [0xf2000310, "su"], vmax: [0xf2000600, "su"],
      vmin: [0xf2000610, "su"], vabd: [0xf2000700, "su"], vaba: [0xf2000710, "su"], vadd: [0xf2000800, "i", ALL],
      vsub: [0xf3000800, "i", ALL], vtst: [0xf2000810, "-"], vceq: [0xf3000810, "i"], vmla: [0xf2000900, "i"],
      vmls: [0xf3000900, "i"], vmul: [0xf2000910, "i"], vqdmulh: [0xf2000b00, "s", MIDDLE],
      vqrdmulh: [0xf3000b00, "s", MIDDLE], vqrdmlah: [0xf3000b10, "s", MIDDLE], vqrdmlsh: [0xf3000c10, "s", MIDDLE],
    }, ofIntegers(inOrder)),
    ...expanded({
      vshl: [0xf2000400, "su", ALL], vqshl: [0xf2000410, "su", ALL], vrshl: [0xf2000500, "su", ALL],
      vqrshl: [0xf2000510, "su", ALL], vclt: [0xf2000300, "su"], vcle: [0xf2000310, "su"],
    }, ofIntegers(reversed)),
    ...expanded({ vpmax: [0xf2000a00, "su"], vpmin: [0xf2000a10, "su"], vpadd: [0xf2000b10, "i"] }, ofIntegers(doubles)),
    ...rows({ "vmul.p8": 0xf3000910 }, inOrder),
    ...typed("*", 0, [
      ...rows({
        vand: 0xf2000110, vbic: 0xf2100110, vorr: 0xf2200110, vorn: 0xf2300110, veor: 0xf3000110, vbsl: 0xf3100110,
        vbit: 0xf3200110, vbif: 0xf3300110,
      }, inOrder),
      ...rows({ vmov: 0xf2200110 }, [V, field("dq", (v, all) => VN.bits(v, all) + VM.bits(v, all))]),
    ]),
    ...ofFloats({
      vfma: 0xf2000c10, vfms: 0xf2200c10, vadd: 0xf2000d00, vsub: 0xf2200d00, vabd: 0xf3200d00, vmla: 0xf2000d10,
      vmls: 0xf2200d10, vmul: 0xf3000d10, vceq: 0xf2000e00, vcge: 0xf3000e00, vcgt: 0xf3200e00, vacge: 0xf3000e10,
      vacgt: 0xf3200e10, vmax: 0xf2000f00, vmin: 0xf2200f00, vrecps: 0xf2000f10, vrsqrts: 0xf2200f10,
      vmaxnm: 0xf3000f10, vminnm: 0xf3200f10,
    }, inOrder),
    ...ofFloats({ vcle: 0xf3000e00, vclt: 0xf3200e00, vacle: 0xf3000e10, vaclt: 0xf3200e10 }, reversed),
    ...ofFloats({ vpadd: 0xf3000d00, vpmax: 0xf3000f00, vpmin: 0xf3200f00 }, doubles),
  ];
}

// deno-fmt-ignore
function differentLengths(): Row[] {
  return [
    ...expanded({
      vaddl: [0xf2800000, "su"], vsubl: [0xf2800200, "su"], vabal: [0xf2800500, "su"], vabdl: [0xf2800700, "su"],
      vmlal: [0xf2800800, "su"], vmlsl: [0xf2800a00, "su"], vmull: [0xf2800c00, "su"],
      vqdmlal: [0xf2800900, "s", MIDDLE], vqdmlsl: [0xf2800b00, "s", MIDDLE], vqdmull: [0xf2800d00, "s", MIDDLE],
    }, ofIntegers([QD, DN, DM])),
    ...rows({ "vmull.p8": 0xf2800e00, "vmull.p64": 0xf2a00e00 }, [QD, DN, DM]),
    ...expanded({ vaddw: [0xf2800100, "su"], vsubw: [0xf2800300, "su"] }, ofIntegers([QD, QN, DM])),
    ...expanded({
      vaddhn: [0xf2800400, "i", ALL.slice(1)], vraddhn: [0xf3800400, "i", ALL.slice(1)],
      vsubhn: [0xf2800600, "i", ALL.slice(1)], vrsubhn: [0xf3800600, "i", ALL.slice(1)],
    }, ofIntegers([DD, QN, QM], 1)),
  ];
}

/** A lane's number takes the high bits of its register's. */
function factorLane(bits: number): Field {
  const registerBits = bits === 16 ? 3 : 4;
  return field(
    "e",
    ({ register, lane }) =>
      scattered(placed(register, registerBits) + placed(lane, 5 - registerBits, registerBits), [4, 0], [1, 5]),
  );
}

// deno-fmt-ignore
function byLanes(): Row[] {
  const group = (...fields: Field[]): Group => ({ ...ofIntegers([]), fields: (bits) => [...fields, factorLane(bits)] });
  const uniform = group(first(1 << 24), VN);
  return [
    ...expanded({
      vmla: [0xf2800040, "i", MIDDLE], vmls: [0xf2800440, "i", MIDDLE], vmul: [0xf2800840, "i", MIDDLE],
      vqdmulh: [0xf2800c40, "s", MIDDLE], vqrdmulh: [0xf2800d40, "s", MIDDLE],
      vqrdmlah: [0xf2800e40, "s", MIDDLE], vqrdmlsh: [0xf2800f40, "s", MIDDLE],
    }, uniform),
    ...expanded({
      vmla: [0xf2800140, "f", MIDDLE], vmls: [0xf2800540, "f", MIDDLE], vmul: [0xf2800940, "f", MIDDLE],
    }, uniform),
    ...expanded({
      vmlal: [0xf2800240, "su", MIDDLE], vmlsl: [0xf2800640, "su", MIDDLE], vmull: [0xf2800a40, "su", MIDDLE],
      vqdmlal: [0xf2800340, "s", MIDDLE], vqdmlsl: [0xf2800740, "s", MIDDLE], vqdmull: [0xf2800b40, "s", MIDDLE],
    }, group(QD, DN)),
  ];
}

/** The size and the count share seven bits, whose highest one says the size. */
function count(isRight: boolean, bits: number, least = Number(isRight)): Field {
  return field("i", ({ value }) =>
    provided(
      value >= least && value < bits + Number(isRight),
      scattered(isRight ? 2 * bits - value : bits + value, [6, 16], [1, 7]),
    ));
}

// deno-fmt-ignore
function shifts(): Row[] {
  const group = (fields: Group["fields"]): Group => ({ fields, sizeBits: () => 0 });
  const wide = ALL.slice(1);
  const fixedPoint = (bits: number, opcode: number): Row[] => {
    const fields = [V, VM, only(count(true, 32), ({ value }) => value <= bits)];
    return ["s", "u"].flatMap((sign, isUnsigned) => [
      ...typed(`f${bits}.${sign}${bits}`, isUnsigned * UNSIGNED, rows({ vcvt: opcode }, fields)),
      ...typed(`${sign}${bits}.f${bits}`, isUnsigned * UNSIGNED + 0x100, rows({ vcvt: opcode }, fields)),
    ]);
  };
  return [
    ...expanded({
      vshr: [0xf2800010, "su", ALL], vsra: [0xf2800110, "su", ALL], vrshr: [0xf2800210, "su", ALL],
      vrsra: [0xf2800310, "su", ALL], vsri: [0xf3800410, "-", ALL],
    }, group((bits) => [V, VM, count(true, bits)])),
    ...expanded({
      vshl: [0xf2800510, "i", ALL], vsli: [0xf3800510, "-", ALL], vqshlu: [0xf3800610, "s", ALL],
      vqshl: [0xf2800710, "su", ALL],
    }, group((bits) => [V, VM, count(false, bits)])),
    ...expanded({
      vshrn: [0xf2800810, "i", wide], vrshrn: [0xf2800850, "i", wide], vqshrun: [0xf3800810, "s", wide],
      vqrshrun: [0xf3800850, "s", wide], vqshrn: [0xf2800910, "su", wide], vqrshrn: [0xf2800950, "su", wide],
    }, group((bits) => [DD, QM, count(true, bits / 2)])),
    ...expanded({ vshll: [0xf2800a10, "su"] }, group((bits) => [QD, DM, count(false, bits, 1)])),
    ...expanded({ vmovl: [0xf2800a10, "su"] }, { fields: () => [QD, DM], sizeBits: (bits) => bits << 16 }),
    ...fixedPoint(32, 0xf2800e10),
    ...fixedPoint(16, 0xf2800c10),
  ];
}

// deno-fmt-ignore
function twoRegisters(): Row[] {
  const group = (fields: Group["fields"], less = 0, unsignedBit = 0x80): Group =>
    ({ fields, sizeBits: (bits) => sizeOf(bits) - less << 18, unsignedBit });
  const [plain, withZero] = [group(() => [V, VM]), group(() => [V, VM, exactly(0)])];
  const wide = ALL.slice(1);
  const conversions = (bits: number): Row[] =>
    ["s", "u"].flatMap((sign, isUnsigned) => {
      const extra = (sizeOf(bits) << 18) + isUnsigned * 0x80;
      const toWhole = { vcvta: 0xf3b30000, vcvtn: 0xf3b30100, vcvtp: 0xf3b30200, vcvtm: 0xf3b30300, vcvt: 0xf3b30700 };
      return [
        ...typed(`${sign}${bits}.f${bits}`, extra, rows(toWhole, [V, VM])),
        ...typed(`f${bits}.${sign}${bits}`, extra, rows({ vcvt: 0xf3b30600 }, [V, VM])),
      ];
    });
  return [
    // With two lanes to a register, these do what `vtrn` does.
    ...rows({ "vuzp.32 vzip.32": 0xf3ba0080 }, [DD, DM]),
    ...expanded({
      vrev64: [0xf3b00000, "-"], vrev32: [0xf3b00080, "-", [8, 16]], vrev16: [0xf3b00100, "-", [8]],
      vpaddl: [0xf3b00200, "su"], vcls: [0xf3b00400, "s"], vclz: [0xf3b00480, "i"], vcnt: [0xf3b00500, "-", [8]],
      vpadal: [0xf3b00600, "su"], vqabs: [0xf3b00700, "s"], vqneg: [0xf3b00780, "s"], vabs: [0xf3b10300, "s"],
      vneg: [0xf3b10380, "s"], vtrn: [0xf3b20080, "-"], vuzp: [0xf3b20100, "-"], vzip: [0xf3b20180, "-"],
      vrecpe: [0xf3b30400, "u", [32]], vrsqrte: [0xf3b30480, "u", [32]],
    }, plain),
    ...expanded({
      vabs: [0xf3b10700, "f", MIDDLE], vneg: [0xf3b10780, "f", MIDDLE], vrintn: [0xf3b20400, "f", MIDDLE],
      vrintx: [0xf3b20480, "f", MIDDLE], vrinta: [0xf3b20500, "f", MIDDLE], vrintz: [0xf3b20580, "f", MIDDLE],
      vrintm: [0xf3b20680, "f", MIDDLE], vrintp: [0xf3b20780, "f", MIDDLE], vrecpe: [0xf3b30500, "f", MIDDLE],
      vrsqrte: [0xf3b30580, "f", MIDDLE],
    }, plain),
    ...["vcgt", "vcge", "vceq", "vcle", "vclt"].flatMap((name, i) => [
      ...expanded({ [name]: [0xf3b10000 + i * 0x80, name === "vceq" ? "i" : "s"] }, withZero),
      ...expanded({ [name]: [0xf3b10400 + i * 0x80, "f", MIDDLE] }, withZero),
    ]),
    ...typed("*", 0, rows({ vmvn: 0xf3b00580, vswp: 0xf3b20000 }, [V, VM])),
    ...expanded({
      vmovn: [0xf3b20200, "i", wide], vqmovun: [0xf3b20240, "s", wide], vqmovn: [0xf3b20280, "su", wide],
    }, group(() => [DD, QM], 1, 0x40)),
    ...expanded({ vshll: [0xf3b20300, "i"] }, group((bits) => [QD, DM, exactly(bits)])),
    ...MIDDLE.flatMap(conversions),
    ...rows({ "vcvt.f16.f32": 0xf3b60600, "vcvt.bf16.f32": 0xf3b60640 }, [DD, QM]),
    ...rows({ "vcvt.f32.f16": 0xf3b60700 }, [QD, DM]),
  ];
}

function permutations(): Row[] {
  const table = field(
    "D",
    (list) => provided(list.amount === 1 && list.lane === NO_LANE, inSlot(list, N) + placed(list.value - 1, 2, 8)),
  );
  const start = (bits: number): Field =>
    field("i", ({ value }, [{ shape }]) => placed(value * bits / 8, shape === "q" ? 4 : 3, 8));
  const lane = (bits: number): Field => field("e", (e) => inSlot(e, M) + placed((2 * e.lane + 1) * bits / 8, 4, 16));
  return [
    ...expanded({ vext: [0xf2b00000, "-", ALL] }, { fields: (bits) => [V, VN, VM, start(bits)], sizeBits: () => 0 }),
    ...expanded({ vdup: [0xf3b00c00, "-"] }, { fields: (bits) => [V, lane(bits)], sizeBits: () => 0 }),
    ...rows({ "vtbl.8": 0xf3b00800, "vtbx.8": 0xf3b00840 }, [DD, table, DM]),
  ];
}

function constantBits(mode: number, byte: number): number {
  return (mode << 8) + scattered(byte, [4, 0], [3, 16], [1, 24]);
}

/** A lane that has one byte, with zeros round it or, if it `mayBePadded`, with ones below it. */
function oneByte(bits: number, mayBePadded: boolean, isInverted: boolean): Field {
  return field("i", ({ exact }) => {
    if (exact !== BigInt.asUintN(bits, exact) && exact !== BigInt.asIntN(bits, exact)) return UNFIT;
    const lane = Number(BigInt.asUintN(bits, isInverted ? ~exact : exact));
    for (let at = 0; at < bits; at += 8) {
      if ((lane & ~(0xff << at)) === 0) return constantBits({ 8: 14, 16: 8, 32: 0 }[bits]! + at / 4, lane >>> at);
    }
    if (bits !== 32 || !mayBePadded) return UNFIT;
    if (lane < 0x10000) return provided(lane % 0x100 === 0xff, constantBits(12, lane >>> 8));
    return provided(lane % 0x10000 === 0xffff, constantBits(13, lane >>> 16));
  });
}

function byteMask({ exact }: Argument): number {
  const bytes = Array.from({ length: 8 }, (_, i) => Number(exact >> BigInt(8 * i) & 0xffn));
  return constantBits(14, bytes.reduce((sum, byte, i) => sum + placed(byte / 0xff, 1, i), 0));
}

function constants(): Row[] {
  const [vmov, vmvn, vorr, vbic] = [0xf2800010, 0xf2800030, 0xf2800110, 0xf2800130];
  return [
    ...MIDDLE.flatMap((bits) =>
      typed(`i${bits}`, 0, [
        ...rows({ vmov, vmvn }, [V, oneByte(bits, true, false)]),
        ...rows({ vorr, vbic }, [V, oneByte(bits, false, false)]),
        ...rows({ vand: vbic }, [V, oneByte(bits, false, true)]),
      ])
    ),
    ...typed("i32", 0, rows({ vmov: vmvn }, [V, oneByte(32, true, true)])),
    ...rows({ "vmov.i8": vmov }, [V, oneByte(8, false, false)]),
    ...rows({ "vmov.i64": vmvn }, [V, field("i", byteMask)]),
    ...rows({ "vmov.f32": vmov }, [V, field("f", ({ value }) => constantBits(15, floatByte(value)))]),
  ];
}

// deno-fmt-ignore
function cryptography(): Row[] {
  return [
    ...typed("8", 0, rows({ aese: 0xf3b00300, aesd: 0xf3b00340, aesmc: 0xf3b00380, aesimc: 0xf3b003c0 }, [QD, QM])),
    ...typed("32", 0, [
      ...rows({ sha1h: 0xf3b902c0, sha1su1: 0xf3ba0380, sha256su0: 0xf3ba03c0 }, [QD, QM]),
      ...rows({
        sha1c: 0xf2000c40, sha1p: 0xf2100c40, sha1m: 0xf2200c40, sha1su0: 0xf2300c40, sha256h: 0xf3000c40,
        sha256h2: 0xf3100c40, sha256su1: 0xf3200c40,
      }, [QD, QN, QM]),
    ]),
  ];
}

/** Complex numbers, dot products and matrices. These have the same bits in T32, and no condition. */
// deno-fmt-ignore
function extensions(): Row[] {
  const turn = (least: number, step: number, bits: number, at: number): Field =>
    field("i", ({ value }) => placed((value - least) / step, bits, at));
  const complex = [
    ...rows({ vcadd: 0xfc800800 }, [V, VN, VM, turn(90, 180, 1, 24)]),
    ...rows({ vcmla: 0xfc200800 }, [V, VN, VM, turn(0, 90, 2, 23)]),
  ];
  return [
    ...typed("f16", 0, complex),
    ...typed("f32", 1 << 20, complex),
    ...rows({
      "vsdot.s8": 0xfc200d00, "vudot.u8": 0xfc200d10, "vusdot.s8": 0xfca00d00, "vdot.bf16": 0xfc000d00,
    }, [V, VN, VM]),
    ...rows({ "vsdot.s8": 0xfe200d00, "vudot.u8": 0xfe200d10 }, [V, VN, factorLane(32)]),
    ...rows({
      "vsmmla.s8": 0xfc200c40, "vummla.u8": 0xfc200c50, "vusmmla.s8": 0xfca00c40, "vmmla.bf16": 0xfc000c40,
      "vfmab.bf16": 0xfc300810, "vfmat.bf16": 0xfc300850,
    }, [QD, QN, QM]),
  ].map((row) => ({ ...row, isUnconditional: true }));
}

export function neonRows(): Row[] {
  const groups = [sameLength, differentLengths, byLanes, shifts, twoRegisters, permutations, constants, cryptography];
  const usual = [...groups, structureRows].flatMap((group) => group());
  return [...usual.map((row) => ({ ...row, isNeon: true })), ...extensions()];
}
