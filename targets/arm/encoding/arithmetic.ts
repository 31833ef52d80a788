/**
 * Sums, logic, shifts and moves, in 32 bits. Both instruction sets give each an immediate form and a shifted one.
 *
 * @module
 */

import { COUNTER, LINK, STACK_POINTER } from "../registers.ts";
import { type Argument, Shift } from "./argument.ts";
import { Fixup } from "./fixups.ts";
import { armImmediate, armSixteen, negate, thumbImmediate, thumbSixteen, thumbTwelve } from "./immediates.ts";
import {
  armShift,
  core,
  type Either,
  type Field,
  field,
  general,
  implied,
  isGeneral,
  LABEL,
  notCounter,
  only,
  provided,
  type Row,
  rows,
  thumbShift,
  UNFIT,
  unsigned,
} from "./rows.ts";

const SETS_FLAGS = 1 << 20;

const invert = (value: number): number => negate(value) - 1;

/** Each one's number in A32 and in T32, and the one that does the same with a changed immediate. */
type Operation = readonly [arm: number, thumb: number, twin?: string, change?: (value: number) => number];

const OPERATIONS: Readonly<Record<string, Operation>> = {
  and: [0, 0, "bic", invert],
  eor: [1, 4],
  sub: [2, 13, "add", negate],
  rsb: [3, 14],
  add: [4, 8, "sub", negate],
  adc: [5, 10, "sbc", invert],
  sbc: [6, 11, "adc", invert],
  rsc: [7, UNFIT],
  tst: [8, 0],
  teq: [9, 4],
  cmp: [10, 13, "cmn", negate],
  cmn: [11, 8, "cmp", negate],
  orr: [12, 2, "orn", invert],
  orn: [UNFIT, 3, "orr", invert],
  mov: [13, 2, "mvn", invert],
  bic: [14, 1, "and", invert],
  mvn: [15, 3, "mov", invert],
};

const isComparison = (name: string): boolean => /^(t..|cm.)$/.test(name);
const isMove = (name: string): boolean => name[0] === "m";

/** A32 cannot shift by a register in an instruction that names pc. */
function lacksCounter(operands: readonly Argument[]): boolean {
  return operands.every(({ register, index }) => register !== COUNTER && index !== COUNTER);
}

/** The same rows, and those that also set the flags. */
function withFlags(plain: readonly Row[]): Row[] {
  return [...plain, ...plain.map((row) => ({ ...row, name: `${row.name}s`, opcode: row.opcode + SETS_FLAGS }))];
}

/** T32 lets a sum have sp for its result only if that is its source too. */
const SUM_TARGET = only(
  core(8),
  (target, [, source]) => isGeneral(target) || target.register === STACK_POINTER && source.register === STACK_POINTER,
);

/** The fields before the last operand, and the bits for those that the instruction lacks. */
function registersOf(name: string, either: Either): readonly [Field[], number] {
  if (isComparison(name)) {
    return either([[core(16)], SETS_FLAGS], [[(name[0] === "c" ? notCounter : general)(16)], SETS_FLAGS + 0xf00]);
  }
  if (isMove(name)) return either([[core(12)], 0], [[general(8)], 0xf0000]);
  const isSum = name === "add" || name === "sub";
  return [either([core(12), core(16)], isSum ? [SUM_TARGET, notCounter(16)] : [general(8), general(16)]), 0];
}

function operation(name: string, either: Either): Row[] {
  const opcodeOf = (each: string): number => either(OPERATIONS[each][0], OPERATIONS[each][1]) * 2 ** 21;
  const [registers, absent] = registersOf(name, either);
  const [, , twin, change] = OPERATIONS[name];
  const bitsOf = either(armImmediate, thumbImmediate);
  const immediate = either(0xe2000000, 0xf0000000) + absent;
  const shifted = either(
    field(
      "rxy",
      ({ shape, register, shift, amount, index }, all) =>
        register +
        (shape === "y" ? provided(lacksCounter(all), index << 8 | shift << 5 | 0x10) : armShift(shift, amount)),
    ),
    only(field("rx", ({ register, shift, amount }) => register + thumbShift(shift, amount)), isGeneral),
  );
  if (Number.isNaN(opcodeOf(name))) return [];
  const own = [
    ...rows({ [name]: either(0xe0000000, 0xea000000) + absent + opcodeOf(name) }, [...registers, shifted]),
    ...rows({ [name]: immediate + opcodeOf(name) }, [...registers, field("i", ({ value }) => bitsOf(value))]),
  ];
  const changed = field("i", ({ value }) => bitsOf(change!(value)));
  const twins = twin ? rows({ [name]: immediate + opcodeOf(twin) }, [...registers, changed]) : [];
  if (isComparison(name)) return [...own, ...twins];
  // Other assemblers do not turn T32's `movs` into `mvns`.
  return name === "mov" && either(false, true) ? [...withFlags(own), ...twins] : withFlags([...own, ...twins]);
}

/** These are moves of a shifted register, except that T32 has an instruction of its own to shift by a register. */
function shifts(either: Either): Row[] {
  const [target, source] = either([core(12), core(0)], [general(8), general(0)]);
  const move = either(0xe1a00000, 0xea4f0000);
  const shiftBits = either(armShift, thumbShift);
  const amount = (shift: Shift): Field =>
    field("i", ({ value }) => provided(value > 0 || either(true, shift === Shift.lsl), shiftBits(shift, value)));
  const byRegister = field(
    "y",
    (y) => provided(isGeneral(y) && isGeneral({ ...y, register: y.index }), y.shift << 21 | y.register << 16 | y.index),
  );
  return withFlags([
    ...[Shift.lsl, Shift.lsr, Shift.asr, Shift.ror].flatMap((shift) => [
      ...rows({ [Shift[shift]]: move }, [target, source, amount(shift)]),
      ...rows(
        { [Shift[shift]]: either(0xe1a00010 + (shift << 5), 0xfa00f000 + (shift << 21)) },
        either([notCounter(12), notCounter(0), notCounter(8)], [target, general(16), general(0)]),
      ),
    ]),
    ...rows({ rrx: move + shiftBits(Shift.rrx, 0) }, [target, source]),
    ...rows({ mov: either(UNFIT, 0xfa00f000) }, [target, byRegister]),
    ...rows({ neg: either(0xe2600000, 0xf1c00000) }, [target, either(core, general)(16)]),
  ]);
}

/** The immediates that are plain numbers, and the instructions that make addresses. */
function wide(either: Either): Row[] {
  const target = either(notCounter(12), general(8));
  const [lower, upper] = either([0xe3000000, 0xe3400000], [0xf2400000, 0xf2c00000]);
  const sixteen = field("i", ({ value }) => either(armSixteen, thumbSixteen)(value));
  const halfFixup = ({ word, label }: Argument): Fixup =>
    either(Fixup.armLow, Fixup.thumbLow) + (word === "upper16" ? 1 : 0) + (label!.isDistance ? 2 : 0);
  return [
    ...rows({ [either("mov movw", "movw")]: lower, movt: upper }, [target, sixteen]),
    ...rows({ movw: lower, movt: upper }, [target, field("h", () => 0)], { fixup: halfFixup }),
    ...rows({ adr: either(0xe28f0000, 0xf20f0000) }, [either(core(12), general(8)), LABEL], {
      fixup: () => either(Fixup.armAddress, Fixup.thumbAddress),
      roundsCounter: true,
    }),
  ];
}

function thumbOnly(): Row[] {
  const twelve = field("i", ({ value }) => thumbTwelve(value));
  const negated = field("i", ({ value }) => thumbTwelve(negate(value)));
  return [
    ...rows({ "add addw": 0xf2000000, "sub subw": 0xf2a00000 }, [SUM_TARGET, core(16), twelve]),
    ...rows({ "sub subw": 0xf2000000, "add addw": 0xf2a00000 }, [SUM_TARGET, notCounter(16), negated]),
    ...rows({ mov: 0xea4f0000 }, [notCounter(8), notCounter(0)]),
    ...rows({ subs: 0xf3de8f00 }, [implied(COUNTER), implied(LINK), unsigned(8)]),
  ];
}

export function arithmeticRows(either: Either): Row[] {
  // Where either would do, other assemblers choose `movw` too.
  const overByte = field("i", ({ value }) => provided(value > 0xff, thumbSixteen(value)));
  return [
    ...rows({ mov: either(UNFIT, 0xf2400000) }, [general(8), overByte]),
    ...Object.keys(OPERATIONS).flatMap((name) => operation(name, either)),
    ...shifts(either),
    ...wide(either),
    ...either(() => [], thumbOnly)(),
  ];
}
