/**
 * The float unit's instructions, and the moves between its registers and the core's. T32 has the same bits as A32.
 *
 * @module
 */

import { COUNTER } from "../registers.ts";
import { type Argument, NO_LANE } from "./argument.ts";
import { Fixup } from "./fixups.ts";
import { floatByte } from "./immediates.ts";
import { ADDS, BEFORE, IN_WORDS, LIST_BASE } from "./memory.ts";
import {
  type Details,
  type Either,
  exactly,
  type Field,
  field,
  LABEL,
  notCounter,
  oneOf,
  only,
  placed,
  provided,
  type Row,
  rows,
  sameAs,
  scattered,
} from "./rows.ts";

/** Where four bits of a register's number go, and where the fifth does. */
export type Slot = readonly [four: number, fifth: number];

export const D: Slot = [12, 22];
export const N: Slot = [16, 7];
export const M: Slot = [0, 5];

/** The bit that lies apart is a single's lowest, and a double's highest. */
export function inSlot({ shape, register }: Argument, [four, fifth]: Slot): number {
  const isSingle = shape === "s" || shape === "S";
  return isSingle ? register >> 1 << four | (register & 1) << fifth : (register & 15) << four | register >> 4 << fifth;
}

export function inBank(shapes: string, slot: Slot): Field {
  return field(shapes, (operand) => inSlot(operand, slot));
}

/** The same rows with data types after each name. `types` may list several ways to write them. */
export function typed(types: string, bits: number, untyped: readonly Row[]): Row[] {
  return types.split(" ").flatMap((type) =>
    untyped.map((row) => ({ ...row, name: type === "-" ? row.name : `${row.name}.${type}`, opcode: row.opcode + bits }))
  );
}

/** Each format's name, its registers, and the bits that choose it. */
const FORMATS = [["f16", "s", 0x900], ["f32", "s", 0xa00], ["f64", "d", 0xb00]] as const;

// deno-fmt-ignore
const BINARY = {
  vmla: 0xee000000, vmls: 0xee000040, vnmls: 0xee100000, vnmla: 0xee100040, vmul: 0xee200000, vnmul: 0xee200040,
  vadd: 0xee300000, vsub: 0xee300040, vdiv: 0xee800000, vfnms: 0xee900000, vfnma: 0xee900040, vfma: 0xeea00000,
  vfms: 0xeea00040, vseleq: 0xfe000000, vselvs: 0xfe100000, vselge: 0xfe200000, vselgt: 0xfe300000,
  vmaxnm: 0xfe800000, vminnm: 0xfe800040,
};

// deno-fmt-ignore
const UNARY = {
  vabs: 0xeeb000c0, vneg: 0xeeb10040, vsqrt: 0xeeb100c0, vcmp: 0xeeb40040, vcmpe: 0xeeb400c0, vrintr: 0xeeb60040,
  vrintz: 0xeeb600c0, vrintx: 0xeeb70040, vrinta: 0xfeb80040, vrintn: 0xfeb90040, vrintp: 0xfeba0040,
  vrintm: 0xfebb0040,
};

const BY_NAMED_MODE = { vcvta: 0xfebc0040, vcvtn: 0xfebd0040, vcvtp: 0xfebe0040, vcvtm: 0xfebf0040 };

function conversions([name, bank, bits]: typeof FORMATS[number]): Row[] {
  const [d, m] = [inBank(bank, D), inBank(bank, M)];
  return ["u", "s"].flatMap((sign, isSigned) => [
    ...typed(`${name}.${sign}32`, bits + isSigned * 0x80, rows({ vcvt: 0xeeb80040 }, [d, inBank("s", M)])),
    ...typed(`${sign}32.${name}`, bits + isSigned * 0x80, rows(BY_NAMED_MODE, [inBank("s", D), m])),
    ...typed(
      `${sign}32.${name}`,
      bits + isSigned * 0x10000,
      rows({ vcvt: 0xeebc00c0, vcvtr: 0xeebc0040 }, [inBank("s", D), m]),
    ),
    ...[16, 32].flatMap((size) => {
      const fraction = field(
        "i",
        ({ value }) => provided(value <= size && value >= size / 32 >> 0, scattered(size - value, [1, 5], [4, 0])),
      );
      const fixed = rows({ vcvt: 0xeeba0040 + (isSigned ? 0 : 0x10000) + (size === 32 ? 0x80 : 0) }, [
        d,
        sameAs(0, 0, bank),
        fraction,
      ]);
      return [
        ...typed(`${name}.${sign}${size}`, bits, fixed),
        ...typed(`${sign}${size}.${name}`, bits + 0x40000, fixed),
      ];
    }),
  ]);
}

function arithmetic(format: typeof FORMATS[number]): Row[] {
  const [name, bank, bits] = format;
  const [d, n, m] = [D, N, M].map((slot) => inBank(bank, slot));
  const constant = field("f", ({ value }) => scattered(floatByte(value), [4, 0], [4, 16]));
  const halves = { vcvtb: 0xeeb20040, vcvtt: 0xeeb200c0 };
  return [
    ...typed(name, bits, [
      ...rows(BINARY, [d, n, m]),
      ...rows(UNARY, [d, m]),
      ...rows({ vcmp: 0xeeb50040, vcmpe: 0xeeb500c0 }, [d, exactly(0, "if")]),
      ...rows({ vmov: 0xeeb00000 }, [d, constant]),
    ]),
    ...conversions(format),
    ...name === "f16" ? [] : [
      ...typed(bank === "s" ? "f32 -" : name, bits, rows({ vmov: 0xeeb00040 }, [d, m])),
      ...typed(`${name}.f16`, bits, rows(halves, [d, inBank("s", M)])),
      ...typed(`f16.${name}`, bits + 0x10000, rows(halves, [inBank("s", D), m])),
    ],
  ];
}

/** A lane's size and number share four bits. */
function lane(bits: number): Field {
  const mark = { 8: 8, 16: 1, 32: 0 }[bits]!;
  return field(
    "e",
    (e) =>
      inSlot(e, N) + provided(e.lane >= 0 && e.lane < 64 / bits, scattered(mark + e.lane * bits / 8, [2, 5], [2, 21])),
  );
}

const CONTROL = { fpsid: 0, fpscr: 1, mvfr2: 5, mvfr1: 6, mvfr0: 7, fpexc: 8, fpinst: 9, fpinst2: 10 };

function transfers(): Row[] {
  const [r, second] = [notCounter(12), notCounter(16)];
  const singles = (first: number): Field[] => [inBank("s", M), sameAs(first, 1, "s")];
  const spread = field("dq", (v) => inSlot(v, N) + (v.shape === "q" ? 1 << 21 : 0));
  return [
    ...rows({ "vmov vmov.32": 0xee000a10, "vmov.f16": 0xee000910 }, [inBank("s", N), r]),
    ...rows({ "vmov vmov.32": 0xee100a10, "vmov.f16": 0xee100910 }, [r, inBank("s", N)]),
    ...rows({ "vmov vmov.f64": 0xec400b10 }, [inBank("d", M), r, second]),
    ...rows({ "vmov vmov.f64": 0xec500b10 }, [r, second, inBank("d", M)]),
    ...rows({ vmov: 0xec400a10 }, [...singles(0), r, second]),
    ...rows({ vmov: 0xec500a10 }, [r, second, ...singles(2)]),
    ...rows({ "vmov vmov.32": 0xee000b10 }, [lane(32), r]),
    ...rows({ "vmov vmov.32": 0xee100b10 }, [r, lane(32)]),
    ...[8, 16].flatMap((bits) => [
      ...rows({ [`vmov.${bits}`]: 0xee000b10 }, [lane(bits), r]),
      ...rows({ [`vmov.s${bits}`]: 0xee100b10, [`vmov.u${bits}`]: 0xee900b10 }, [r, lane(bits)]),
    ]),
    ...rows({ "vdup.8": 0xeec00b10, "vdup.16": 0xee800b30, "vdup.32": 0xee800b10 }, [spread, r]),
    ...rows({ vmrs: 0xeef00a10 }, [r, oneOf(CONTROL, 16)]),
    ...rows({ vmrs: 0xeef00a10 }, [oneOf({ apsr_nzcv: COUNTER }, 12), oneOf({ fpscr: CONTROL.fpscr }, 16)]),
    ...rows({ vmsr: 0xeee00a10 }, [only(oneOf(CONTROL, 16), ({ word }) => !word.startsWith("mvfr")), r]),
  ];
}

function accesses(either: Either): Row[] {
  const address = only(IN_WORDS, ({ mode }) => !mode);
  const inHalves = field("m", (m, all) => address.bits({ ...m, value: 2 * m.value }, all));
  const label: Details = { fixup: () => either(Fixup.armFloatLoad, Fixup.thumbFloatLoad), roundsCounter: true };
  const single = { vldr: 0xec100000, vstr: 0xec000000 };
  const list = field("SD", (each) => {
    const isDouble = each.shape === "D";
    const isPlain = each.amount === 1 && each.lane === NO_LANE && (!isDouble || each.value <= 16);
    return provided(isPlain, inSlot(each, D) + (isDouble ? 0xb00 + 2 * each.value : 0xa00 + placed(each.value, 8)));
  });
  return [
    ...([["32", "s", 0xa00], ["64", "d", 0xb00]] as const).flatMap(([size, bank, bits]) =>
      typed(`- ${size}`, bits, [
        ...rows(single, [inBank(bank, D), address]),
        ...rows({ vldr: single.vldr + BEFORE + ADDS + (COUNTER << 16) }, [inBank(bank, D), LABEL], label),
      ])
    ),
    ...typed("16", 0x900, rows(single, [inBank("s", D), inHalves], { isUnconditional: true })),
    ...typed("*", 0, [
      ...rows({ vpush: 0xed2d0000, vpop: 0xecbd0000 }, [list]),
      ...rows({ "vldm vldmia": 0xec900000, "vstm vstmia": 0xec800000 }, [LIST_BASE, list]),
      ...rows({ vldmdb: 0xed100000, vstmdb: 0xed000000 }, [{ ...LIST_BASE, shapes: "u" }, list]),
    ]),
  ];
}

/** Only the conversions that every unit with halves has can have a condition. */
function computesWithHalves({ name }: Row): boolean {
  return name.includes(".f16") && !/^vcvt[bt]\./.test(name);
}

export function floatRows(either: Either): Row[] {
  const [s, d] = ["s", "d"].map((bank) => [inBank(bank, D), inBank(bank, M)]);
  return [
    ...FORMATS.flatMap(arithmetic),
    ...rows({ "vcvt.f64.f32": 0xeeb70ac0 }, [d[0], s[1]]),
    ...rows({ "vcvt.f32.f64": 0xeeb70bc0 }, [s[0], d[1]]),
    ...rows({ "vcvtb.bf16.f32": 0xeeb30940, "vcvtt.bf16.f32": 0xeeb309c0 }, s),
    ...transfers(),
    ...accesses(either),
  ].map((row) => row.opcode >= 0xf0000000 || computesWithHalves(row) ? { ...row, isUnconditional: true } : row);
}
