/**
 * T32's encodings of 16 bits, but for those of branches and of the system's instructions.
 *
 * @module
 */

import { NO_REGISTER } from "../../../core/machine/register.ts";
import { COUNTER, LINK, STACK_POINTER } from "../registers.ts";
import { type Argument, Shift } from "./argument.ts";
import { Fixup } from "./fixups.ts";
import { negate } from "./immediates.ts";
import {
  core,
  exactly,
  type Field,
  field,
  implied,
  LABEL,
  low,
  notCounter,
  only,
  placed,
  provided,
  type Row,
  rows,
  sameAs,
  scattered,
  shiftFields,
  unsigned,
} from "./rows.ts";

const SP = implied(STACK_POINTER);
/** Any register, with its fourth bit apart. */
const HIGH = field("r", ({ register }) => scattered(register, [3, 0], [1, 7]));

/** These set the flags outside an IT block, and keep them inside one. */
function flagging(opcodes: Readonly<Record<string, number>>, fields: readonly Field[]): Row[] {
  const inside = rows(opcodes, fields, { block: "inside" });
  return [...inside, ...inside.map((row): Row => ({ ...row, name: `${row.name}s`, block: "outside" }))];
}

function negative(bits: number, at = 0, step = 1): Field {
  return field("i", ({ value }) => provided(value !== 0, placed(negate(value) / step, bits, at)));
}

/** A shift's opcode and amount. One by nothing would be `movs`, which no IT block may have. */
function shiftBits(shift: Shift, amount: number): number {
  return provided(shift < Shift.ror && amount !== 0, (shift << 11) + shiftFields(shift, amount)[1] * 2 ** 6);
}

const BY_REGISTER = [0x4080, 0x40c0, 0x4100, 0x41c0];

function shifts(): Row[] {
  const inPlace = field(
    "y",
    ({ register, shift, index }, [first]) =>
      provided(register === first.register, BY_REGISTER[shift] + placed(index, 3, 3)),
  );
  return [
    ...rows({ lsls: 0 }, [low(0), low(3), exactly(0)], { block: "outside" }),
    ...[Shift.lsl, Shift.lsr, Shift.asr, Shift.ror].flatMap((shift) => [
      ...shift === Shift.ror
        ? []
        : flagging({ [Shift[shift]]: 0 }, [low(0), low(3), field("i", ({ value }) => shiftBits(shift, value))]),
      ...flagging({ [Shift[shift]]: BY_REGISTER[shift] }, [low(0), sameAs(0), low(3)]),
    ]),
    ...flagging({ mov: 0 }, [low(0), field("x", (x) => placed(x.register, 3, 3) + shiftBits(x.shift, x.amount))]),
    ...flagging({ mov: 0 }, [low(0), inPlace]),
  ];
}

/** A negative immediate turns either into the other. */
function sums(): Row[] {
  const [words, lessWords] = [unsigned(7, 0, 4), negative(7, 0, 4)];
  return [
    ...flagging({ add: 0x3000, sub: 0x3800 }, [low(8), unsigned(8)]),
    ...flagging({ add: 0x1c00, sub: 0x1e00 }, [low(0), low(3), unsigned(3, 6)]),
    ...flagging({ sub: 0x1c00, add: 0x1e00 }, [low(0), low(3), negative(3, 6)]),
    ...flagging({ add: 0x3000, sub: 0x3800 }, [low(8), sameAs(0), unsigned(8)]),
    ...flagging({ sub: 0x3000, add: 0x3800 }, [low(8), sameAs(0), negative(8)]),
    ...rows({ add: 0xa800 }, [low(8), SP, unsigned(8, 0, 4)]),
    ...rows({ add: 0xb000, sub: 0xb080 }, [SP, SP, words]),
    ...rows({ sub: 0xb000, add: 0xb080 }, [SP, SP, lessWords]),
    ...rows({ add: 0x4400 }, [HIGH, core(3)]),
    ...flagging({ add: 0x1800, sub: 0x1a00 }, [low(0), low(3), low(6)]),
    ...rows({ add: 0x4400 }, [HIGH, sameAs(0), core(3)]),
    ...rows({ add: 0x4400 }, [HIGH, core(3), sameAs(0)]),
    ...flagging({ rsb: 0x4240 }, [low(0), low(3), exactly(0)]),
    ...flagging({ neg: 0x4240 }, [low(0), low(3)]),
  ];
}

function arithmetic(): Row[] {
  const commuting = { and: 0x4000, eor: 0x4040, adc: 0x4140, orr: 0x4300, mul: 0x4340 };
  return [
    ...shifts(),
    ...sums(),
    ...flagging({ ...commuting, sbc: 0x4180, bic: 0x4380 }, [low(0), sameAs(0), low(3)]),
    ...flagging(commuting, [low(0), low(3), sameAs(0)]),
    ...flagging({ mvn: 0x43c0 }, [low(0), low(3)]),
    ...flagging({ mov: 0x2000 }, [low(8), unsigned(8)]),
    ...flagging({ mvn: 0x2000 }, [
      low(8),
      field("i", ({ value }) => provided(value !== -1, placed(negate(value) - 1, 8))),
    ]),
    ...rows({ movs: 0 }, [low(0), low(3)], { block: "outside" }),
    ...rows({ mov: 0x4600 }, [HIGH, core(3)]),
    ...rows({ cmp: 0x2800 }, [low(8), unsigned(8)]),
    ...rows({ tst: 0x4200, cmp: 0x4280, cmn: 0x42c0 }, [low(0), low(3)]),
    ...rows({ cmp: 0x4500 }, [only(HIGH, ({ register }) => register !== COUNTER), notCounter(3)]),
    ...rows({ sxth: 0xb200, sxtb: 0xb240, uxth: 0xb280, uxtb: 0xb2c0 }, [low(0), low(3)]),
    ...rows({ rev: 0xba00, rev16: 0xba40, revsh: 0xbac0 }, [low(0), low(3)]),
  ];
}

/** Memory that adds to its base, and leaves that alone. */
function plain(bits: (memory: Argument) => number): Field {
  return field("m", (memory) => provided(!memory.mode && !memory.isSubtracted && !memory.align, bits(memory)));
}

function offset(bytes: number): Field {
  return plain(({ register, index, value }) =>
    provided(index === NO_REGISTER, placed(register, 3, 3) + placed(value / bytes, 5, 6))
  );
}

function from(base: number): Field {
  return plain(({ register, index, value }) =>
    provided(register === base && index === NO_REGISTER, placed(value / 4, 8))
  );
}

/** Some of r0 to r7, and perhaps one other register. */
function listWith(other?: number): Field {
  const extra = other === undefined ? 0 : 1 << other;
  return field("L", ({ value }) => placed(value & ~extra, 8) + (value & extra ? 0x100 : 0));
}

function memory(): Row[] {
  const indexed = plain(({ register, index, shift, amount }) =>
    provided(shift === Shift.lsl && amount === 0, placed(register, 3, 3) + placed(index, 3, 6))
  );
  const stepped = field("u", ({ register }) => placed(register, 3, 8));
  const isListed = ({ register }: Argument, [, list]: readonly Argument[]): boolean => (list.value >> register & 1) > 0;
  return [
    ...rows({ str: 0x6000, ldr: 0x6800 }, [low(0), offset(4)]),
    ...rows({ strb: 0x7000, ldrb: 0x7800 }, [low(0), offset(1)]),
    ...rows({ strh: 0x8000, ldrh: 0x8800 }, [low(0), offset(2)]),
    ...rows({ str: 0x9000, ldr: 0x9800 }, [low(8), from(STACK_POINTER)]),
    ...rows({ ldr: 0x4800 }, [low(8), from(COUNTER)]),
    ...rows({ ldr: 0x4800, adr: 0xa000 }, [low(8), LABEL], { fixup: () => Fixup.narrowLoad, roundsCounter: true }),
    ...rows({ str: 0x5000, strh: 0x5200, strb: 0x5400, ldrsb: 0x5600 }, [low(0), indexed]),
    ...rows({ ldr: 0x5800, ldrh: 0x5a00, ldrb: 0x5c00, ldrsh: 0x5e00 }, [low(0), indexed]),
    ...rows({ push: 0xb400 }, [listWith(LINK)]),
    ...rows({ pop: 0xbc00 }, [listWith(COUNTER)]),
    ...rows({ "stm stmia stmea": 0xc000 }, [stepped, listWith()]),
    // A load steps its base unless it loads that.
    ...rows({ "ldm ldmia ldmfd": 0xc800 }, [only(stepped, (base, all) => !isListed(base, all)), listWith()]),
    ...rows({ "ldm ldmia ldmfd": 0xc800 }, [only(low(8), isListed), listWith()]),
  ];
}

export function narrowRows(): Row[] {
  return [...arithmetic(), ...memory()];
}
