/**
 * Loads and stores of core registers, in 32 bits.
 *
 * @module
 */

import { NO_REGISTER } from "../../../core/machine/register.ts";
import { COUNTER, LINK, STACK_POINTER } from "../registers.ts";
import { type Argument, Shift } from "./argument.ts";
import { Fixup } from "./fixups.ts";
import {
  armShift,
  core,
  type Details,
  type Either,
  type Field,
  field,
  general,
  isGeneral,
  LABEL,
  notCounter,
  only,
  placed,
  provided,
  type Row,
  rows,
  sameAs,
  scattered,
  UNFIT,
  unlike,
} from "./rows.ts";

/** The offset applies before the access, it is added, and the base is written back. */
export const BEFORE = 1 << 24;
export const ADDS = 1 << 23;
export const WRITES_BACK = 1 << 21;
const FROM_COUNTER = COUNTER << 16;

type Opcodes = Readonly<Record<string, number>>;

function memory(bits: (memory: Argument) => number): Field {
  return field("m", (m) => provided(m.align === 0, (m.register << 16) + bits(m)));
}

function changed(opcodes: Opcodes, bits: number, suffix = ""): Opcodes {
  return Object.fromEntries(Object.entries(opcodes).map(([name, opcode]) => [name + suffix, opcode + bits]));
}

/** A32 implies the write after an access. */
function armMode({ mode, isSubtracted }: Argument): number {
  return (mode === "post" ? 0 : BEFORE) + (mode === "pre" ? WRITES_BACK : 0) + (isSubtracted ? 0 : ADDS);
}

/** Up to 255 words from a base, as coprocessors and T32's pairs have it. */
export const IN_WORDS: Field = memory((m) =>
  provided(m.index === NO_REGISTER, armMode(m) + (m.mode === "post" ? WRITES_BACK : 0) + placed(m.value / 4, 8))
);

/** A base that is stepped cannot also be one of the registers that are moved. */
function apart(address: Field): Field {
  return only(address, (m, all) => !m.mode || all.every((each) => each === m || each.register !== m.register));
}

function armSingles(): Row[] {
  const far = memory((m) =>
    armMode(m) + (m.index === NO_REGISTER ? placed(m.value, 12) : (1 << 25) + m.index + armShift(m.shift, m.amount))
  );
  const near = memory((m) =>
    armMode(m) + provided(armShift(m.shift, m.amount) === 0) +
    (m.index === NO_REGISTER ? (1 << 22) + scattered(m.value, [4, 0], [4, 8]) : m.index)
  );
  /** These access memory as a user would. They always step their base, if only by nothing. */
  const unprivileged = ({ bits }: Field): Field =>
    field(
      "m",
      (m, all) =>
        provided(
          m.mode === "post" || !m.mode && !m.value && m.index === NO_REGISTER,
          bits({ ...m, mode: "post" }, all),
        ),
    );
  const words = { ldr: 0xe4100000, str: 0xe4000000 };
  const bytes = { ldrb: 0xe4500000, strb: 0xe4400000 };
  const shortLoads = { ldrh: 0xe01000b0, ldrsb: 0xe01000d0, ldrsh: 0xe01000f0 };
  const shorts = { ...shortLoads, strh: 0xe00000b0 };
  const pair = [only(core(12), ({ register }) => register % 2 === 0 && register < LINK), sameAs(0, 1)];
  const literal = BEFORE + ADDS + FROM_COUNTER;
  const preloads = { pld: 0xf550f000 - BEFORE, pldw: 0xf510f000 - BEFORE, pli: 0xf450f000 - BEFORE };
  const [farLabel, nearLabel] = [Fixup.armLoad, Fixup.armShortLoad].map((kind): Details => ({ fixup: () => kind }));
  return [
    ...rows(words, [core(12), apart(far)]),
    ...rows(bytes, [notCounter(12), apart(far)]),
    ...rows(shorts, [notCounter(12), apart(near)]),
    ...rows({ ldrd: 0xe00000d0, strd: 0xe00000f0 }, [...pair, apart(near)]),
    ...rows(changed({ ...words, ...bytes }, WRITES_BACK, "t"), [notCounter(12), apart(unprivileged(far))]),
    ...rows(changed(shorts, WRITES_BACK, "t"), [notCounter(12), apart(unprivileged(near))]),
    ...rows(preloads, [only(far, ({ mode }) => !mode)]),
    ...rows({ ldr: words.ldr + literal }, [core(12), LABEL], farLabel),
    ...rows({ ldrb: bytes.ldrb + literal }, [notCounter(12), LABEL], farLabel),
    ...rows({ pld: preloads.pld + literal }, [LABEL], farLabel),
    ...rows(changed(shortLoads, literal + (1 << 22)), [notCounter(12), LABEL], nearLabel),
    ...rows({ ldrd: 0xe04000d0 + literal }, [...pair, LABEL], nearLabel),
  ];
}

function thumbOffset({ register, index, shift, amount, value, mode, isSubtracted }: Argument): number {
  if (index !== NO_REGISTER) {
    const isPlain = !mode && !isSubtracted && shift === Shift.lsl && index !== STACK_POINTER && index !== COUNTER;
    return provided(isPlain && register !== COUNTER, placed(amount, 2, 4) + index);
  }
  if (register === COUNTER || !mode && !isSubtracted) {
    return provided(!mode, placed(value, 12) + (isSubtracted ? 0 : ADDS));
  }
  return 0x800 + (mode === "post" ? 0 : 0x400) + (isSubtracted ? 0 : 0x200) + (mode ? 0x100 : 0) + placed(value, 8);
}

function thumbSingles(): Row[] {
  const anywhere = apart(memory(thumbOffset));
  const isWritable = ({ register }: Argument): boolean => register !== COUNTER;
  const unprivileged = memory((m) =>
    provided(m.index === NO_REGISTER && !m.mode && !m.isSubtracted && isWritable(m), placed(m.value, 8))
  );
  const loads = { ldrb: 0xf8100000, ldrh: 0xf8300000, ldrsb: 0xf9100000, ldrsh: 0xf9300000 };
  const stores = { strb: 0xf8000000, strh: 0xf8200000 };
  const [ldr, str] = [0xf8500000, 0xf8400000];
  const pair = [general(12), general(8)];
  const loadedPair = [pair[0], unlike(pair[1], 0)];
  const literal = ADDS + FROM_COUNTER;
  const label: Details = { fixup: () => Fixup.thumbLoad, roundsCounter: true };
  return [
    ...rows({ ldr }, [core(12), anywhere]),
    ...rows(loads, [general(12), anywhere]),
    ...rows({ str }, [notCounter(12), only(anywhere, isWritable)]),
    ...rows(stores, [general(12), only(anywhere, isWritable)]),
    ...rows(changed({ ldr, str, ...loads, ...stores }, 0xe00, "t"), [general(12), unprivileged]),
    ...rows({ pld: 0xf810f000, pldw: 0xf830f000, pli: 0xf910f000 }, [only(anywhere, ({ mode }) => !mode)]),
    ...rows({ ldrd: 0xe8500000 }, [...loadedPair, apart(IN_WORDS)]),
    ...rows({ strd: 0xe8400000 }, [...pair, only(apart(IN_WORDS), isWritable)]),
    ...rows({ ldr: ldr + literal }, [core(12), LABEL], label),
    ...rows(changed(loads, literal), [general(12), LABEL], label),
    ...rows({ pld: 0xf810f000 + literal }, [LABEL], label),
    ...rows({ ldrd: 0xe8500000 + BEFORE + literal }, [...loadedPair, LABEL], {
      ...label,
      fixup: () => Fixup.thumbFloatLoad,
    }),
  ];
}

/** A register that is a base, and may be written back. */
export const LIST_BASE: Field = field(
  "ru",
  ({ shape, register }) => provided(register !== COUNTER, (register << 16) + (shape === "u" ? WRITES_BACK : 0)),
);

/** A list of one register is pushed or popped by a plain store or load. */
function multiples(either: Either): Row[] {
  const isSingle = (mask: number): boolean => (mask & mask - 1) === 0;
  const single = (barred: number): Field =>
    field("L", ({ value }) => provided(isSingle(value) && (value & barred) === 0, Math.log2(value) << 12));
  const list = (barred: number): Field =>
    either(
      field("LC", ({ shape, value }) => value + (shape === "C" ? 1 << 22 : 0)),
      field("L", ({ value }) => provided(!isSingle(value) && (value & barred) === 0 && value >> LINK !== 3, value)),
    );
  const [unloaded, unstored] = [1 << STACK_POINTER, 1 << STACK_POINTER | 1 << COUNTER];
  const [loaded, stored] = [list(unloaded), list(unstored)];
  /** A base that is written back is not also moved, nor is it written back with a user's registers. */
  const base = (isLoad: boolean): Field =>
    only(LIST_BASE, ({ shape, register }, [, { value: mask, shape: kind }]) =>
      shape === "r" ||
      (!isLoad && either(true, false) || (mask >> register & 1) === 0) &&
        (kind === "L" || isLoad && mask >> COUNTER > 0));
  const inArm = (opcode: number): number => either(opcode, UNFIT);
  return [
    ...rows({ push: either(0xe52d0004, 0xf84d0d04) }, [single(unstored)]),
    ...rows({ pop: either(0xe49d0004, 0xf85d0b04) }, [single(unloaded)]),
    ...rows({ push: 0xe92d0000 }, [{ ...stored, shapes: "L" }]),
    ...rows({ pop: 0xe8bd0000 }, [{ ...loaded, shapes: "L" }]),
    ...rows({
      "stm stmia stmea": 0xe8800000,
      "stmdb stmfd": 0xe9000000,
      stmda: inArm(0xe8000000),
      stmib: inArm(0xe9800000),
    }, [base(false), stored]),
    ...rows({
      "ldm ldmia ldmfd": 0xe8900000,
      "ldmdb ldmea": 0xe9100000,
      ldmda: inArm(0xe8100000),
      ldmib: inArm(0xe9900000),
    }, [base(true), loaded]),
  ];
}

/** Exclusive accesses, and those that acquire or release. */
function ordered(either: Either): Row[] {
  const based = (bits: number): Field =>
    memory((m) =>
      provided(
        m.index === NO_REGISTER && !m.mode && !m.isSubtracted && m.register !== COUNTER,
        placed(m.value / 4, bits),
      )
    );
  const bare = based(0);
  const at = (arm: number, thumb: number): Field => either(notCounter(arm), general(thumb));
  const isApart = (status: Argument, all: readonly Argument[]): boolean =>
    all.every((each, i) => i === 0 || each.register !== status.register);
  const [loaded, stored, status] = [at(12, 12), at(0, 12), only(at(12, 0), isApart)];
  const pair = (first: Field, index: number): Field[] =>
    either([only(first, (r) => r.register % 2 === 0 && r.register < LINK), sameAs(index, 1)], [first, general(8)]);
  /** For a word, a byte and a halfword. */
  const sized = (name: string, arm: number, thumb: number): Opcodes => ({
    [name]: either(arm, thumb + 0x20),
    [`${name}b`]: either(arm + 0x400000, thumb),
    [`${name}h`]: either(arm + 0x600000, thumb + 0x10),
  });
  const shortLoads = { ...sized("ldrex", 0xe1900f9f, 0xe8d00f4f), ldrex: UNFIT };
  const shortStores = { ...sized("strex", 0xe1800f90, 0xe8c00f40), strex: UNFIT };
  return [
    ...rows({ ldrex: either(0xe1900f9f, 0xe8500f00) }, [loaded, based(either(0, 8))]),
    ...rows({ strex: either(0xe1800f90, 0xe8400000) }, [only(at(12, 8), isApart), stored, based(either(0, 8))]),
    ...rows({ ...shortLoads, ...sized("ldaex", 0xe1900e9f, 0xe8d00fcf) }, [loaded, bare]),
    ...rows({ ...shortStores, ...sized("stlex", 0xe1800e90, 0xe8c00fc0) }, [status, stored, bare]),
    ...rows(sized("lda", 0xe1900c9f, 0xe8d00f8f), [loaded, bare]),
    ...rows(sized("stl", 0xe180fc90, 0xe8c00f8f), [stored, bare]),
    ...rows({ ldrexd: either(0xe1b00f9f, 0xe8d0007f), ldaexd: either(0xe1b00e9f, 0xe8d000ff) }, [
      ...pair(loaded, 0),
      bare,
    ]),
    ...rows({ strexd: either(0xe1a00f90, 0xe8c00070), stlexd: either(0xe1a00e90, 0xe8c000f0) }, [
      status,
      ...pair(stored, 1),
      bare,
    ]),
  ];
}

/** The table of `tbb` or `tbh`, whose index is shifted by so much. */
export function tableAt(scale: number): Field {
  return memory((m) => {
    const isPlain = !m.mode && !m.isSubtracted && m.shift === Shift.lsl && m.amount === scale;
    return provided(isPlain && isGeneral({ ...m, register: m.index }), placed(m.index, 4));
  });
}

export function memoryRows(either: Either): Row[] {
  return [...either(armSingles, thumbSingles)(), ...multiples(either), ...ordered(either)];
}
