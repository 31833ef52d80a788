/**
 * Branches, IT blocks, and the system's instructions: exceptions, hints, barriers, special registers and coprocessors.
 *
 * @module
 */

import { Code } from "../../kit/arm_family.ts";
import { COUNTER } from "../registers.ts";
import { Fixup } from "./fixups.ts";
import { armImmediate } from "./immediates.ts";
import { IN_WORDS, tableAt } from "./memory.ts";
import {
  core,
  type Details,
  type Either,
  type Field,
  field,
  general,
  LABEL,
  low,
  notCounter,
  oneOf,
  only,
  placed,
  provided,
  type Row,
  rows,
  scattered,
  UNFIT,
  unsigned,
} from "./rows.ts";

export const ALWAYS = 14;

/** By every name. */
export const CONDITIONS: ReadonlyMap<string, number> = new Map([
  ...Array.from({ length: Code.le + 1 }, (_, code) => [Code[code], code] as const),
  ["cs", Code.hs],
  ["cc", Code.lo],
  ["al", ALWAYS],
]);

const UNCONDITIONAL: Details = { isUnconditional: true };

function reaching(kind: Fixup, details: Details = {}): Details {
  return { ...details, fixup: () => kind };
}

function armBranches(): Row[] {
  return [
    ...rows({ b: 0xea000000 }, [LABEL], reaching(Fixup.armJump)),
    ...rows({ bl: 0xeb000000 }, [LABEL], reaching(Fixup.armCall, UNCONDITIONAL)),
    // A linker may turn a call into `blx`, which has no condition.
    ...rows({ bl: 0xeb000000 }, [LABEL], reaching(Fixup.armJump)),
    ...rows({ blx: 0xfa000000 }, [LABEL], reaching(Fixup.armExchange)),
    ...rows({ bx: 0xe12fff10, blx: 0xe12fff30 }, [core(0)]),
  ];
}

/** `it` and its kin. Their mask has the last bit of each further instruction's condition, and then a one. */
function blocks(): Row[] {
  const patterns = (length: number): string[] =>
    length === 0 ? [""] : patterns(length - 1).flatMap((start) => [`${start}t`, `${start}e`]);
  return [0, 1, 2, 3].flatMap(patterns).flatMap((pattern) => {
    const condition = field("k", ({ word }) => {
      const code = CONDITIONS.get(word) ?? UNFIT;
      const mask = [...pattern].reduce((sum, letter, i) => sum + (code & 1 ^ Number(letter === "e")) * (8 >> i), 0);
      return provided(code !== ALWAYS || !pattern.includes("e"), code * 16 + mask + (8 >> pattern.length));
    });
    return rows({ [`it${pattern}`]: 0xbf00 }, [condition], UNCONDITIONAL);
  });
}

function thumbBranches(): Row[] {
  return [
    ...rows({ b: 0xd000 }, [LABEL], reaching(Fixup.narrowBranch, { conditionAt: 8 })),
    ...rows({ b: 0xf0008000 }, [LABEL], reaching(Fixup.thumbBranch, { conditionAt: 22 })),
    ...rows({ b: 0xe000 }, [LABEL], reaching(Fixup.narrowJump)),
    ...rows({ b: 0xf000b800 }, [LABEL], reaching(Fixup.thumbJump)),
    ...rows({ bl: 0xf000f800 }, [LABEL], reaching(Fixup.thumbCall)),
    ...rows({ blx: 0xf000e800 }, [LABEL], reaching(Fixup.thumbExchange, { roundsCounter: true })),
    ...rows({ cbz: 0xb100, cbnz: 0xb900 }, [low(0), LABEL], reaching(Fixup.narrowSkip, UNCONDITIONAL)),
    ...rows({ bx: 0x4700, blx: 0x4780 }, [core(3)]),
    ...rows({ tbb: 0xe8d0f000 }, [tableAt(0)]),
    ...rows({ tbh: 0xe8d0f010 }, [tableAt(1)]),
    ...blocks(),
  ];
}

function exceptions(either: Either): Row[] {
  const armSplit = field("i", ({ value }) => scattered(value, [4, 0], [12, 8]));
  const thumbSplit = field("i", ({ value }) => scattered(value, [12, 0], [4, 16]));
  const breakpoint = { bkpt: either(0xe1200070, 0xbe00) };
  return [
    ...rows({ "svc swi": either(0xef000000, 0xdf00) }, [unsigned(either(24, 8))]),
    ...rows(breakpoint, [either(armSplit, unsigned(8))], UNCONDITIONAL),
    ...rows(breakpoint, [], UNCONDITIONAL),
    ...rows({ hlt: either(0xe1000070, 0xba80) }, [either(armSplit, unsigned(6))], UNCONDITIONAL),
    ...rows({ udf: either(UNFIT, 0xde00) }, [unsigned(8)], UNCONDITIONAL),
    ...rows(
      { udf: either(0xe7f000f0, 0xf7f0a000), hvc: either(0xe1400070, 0xf7e08000) },
      [either(armSplit, thumbSplit)],
      UNCONDITIONAL,
    ),
    ...rows({ smc: either(0xe1600070, 0xf7f08000) }, [unsigned(4, either(0, 16))]),
    ...rows({ eret: either(0xe160006e, 0xf3de8f00) }, []),
  ];
}

const HINTS = { nop: 0, yield: 1, wfe: 2, wfi: 3, sev: 4, sevl: 5 };
// deno-fmt-ignore
const DOMAINS = {
  oshld: 1, oshst: 2, osh: 3, nshld: 5, nshst: 6, nsh: 7, ishld: 9, ishst: 10, ish: 11, ld: 13, st: 14, sy: 15,
};

function hints(either: Either): Row[] {
  const [hint, barrier] = either([0xe320f000, 0xf57ff000], [0xf3af8000, 0xf3bf8f00]);
  const barriers = { dsb: barrier + 0x40, dmb: barrier + 0x50, isb: barrier + 0x60 };
  return [
    ...Object.entries(HINTS).flatMap(([name, number]) => [
      ...rows({ [name]: either(UNFIT, 0xbf00 + (number << 4)) }, []),
      ...rows({ [name]: hint + number }, []),
    ]),
    ...rows({ esb: hint + 16, csdb: hint + 20 }, [], UNCONDITIONAL),
    ...rows({ hint: either(UNFIT, 0xbf00) }, [unsigned(4, 4)]),
    ...rows({ hint }, [only(unsigned(8), ({ value }) => value < 0xf0)]),
    ...rows({ dbg: hint + 0xf0 }, [unsigned(4)]),
    ...rows({ clrex: barrier + either(0x1f, 0x2f) }, []),
    ...rows(barriers, [unsigned(4)]),
    ...rows({ dsb: barriers.dsb, dmb: barriers.dmb }, [oneOf(DOMAINS)]),
    ...rows({ isb: barriers.isb }, [oneOf({ sy: DOMAINS.sy })]),
    ...rows(barriers, []).map((row) => ({ ...row, opcode: row.opcode + DOMAINS.sy })),
  ];
}

/** A bit for each of the word's letters. `alphabet` starts with that of the lowest. */
function maskOfLetters(word: string, alphabet: string): number {
  const bits = [...word].map((letter) => alphabet.includes(letter) ? 1 << alphabet.indexOf(letter) : UNFIT);
  return provided(new Set(bits).size === bits.length, bits.reduce((sum, bit) => sum + bit, 0));
}

/** A microcontroller's special registers. */
// deno-fmt-ignore
const SPECIAL = {
  iapsr: 1, eapsr: 2, xpsr: 3, ipsr: 5, epsr: 6, iepsr: 7, msp: 8, psp: 9, msplim: 10, psplim: 11, primask: 16,
  basepri: 17, basepri_max: 18, faultmask: 19, control: 20,
};
const APPLICATION_MASKS = { apsr: 8, apsr_nzcvq: 8, apsr_g: 4, apsr_nzcvqg: 12 };

/** The bytes of a status register that `msr` writes. The saved register has one more bit. */
function statusBytes(at: number, savedAt: number): Field {
  const application = oneOf(APPLICATION_MASKS, at);
  return field("k", (name, all) => {
    const [, which, letters = "fc"] = /^([cs])psr(?:_(\w+))?$/.exec(name.word) ?? [];
    if (which === undefined) return application.bits(name, all);
    return maskOfLetters(letters === "all" ? "fc" : letters, "cxsf") * 2 ** at + (which === "s" ? 1 << savedAt : 0);
  });
}

function status(either: Either): Row[] {
  const savedAt = either(22, 20);
  const interrupts = (at: number): Field => field("k", ({ word }) => maskOfLetters(word, "fia") * 2 ** at);
  const changes = either({ cpsie: 0xf1080000, cpsid: 0xf10c0000 }, { cpsie: 0xf3af8400, cpsid: 0xf3af8600 });
  const [masks, setsMode] = either([interrupts(6), 1 << 17], [interrupts(5), 1 << 8]);
  const mode = field("i", ({ value }) => placed(value, 5) + setsMode);
  const writable = { ...SPECIAL, iapsr_nzcvq: SPECIAL.iapsr, eapsr_nzcvq: SPECIAL.eapsr, xpsr_nzcvq: SPECIAL.xpsr };
  return [
    ...rows({ mrs: either(0xe10f0000, 0xf3ef8000) }, [
      either(notCounter(12), general(8)),
      oneOf({ apsr: 0, cpsr: 0, spsr: 1 << savedAt, ...either<Record<string, number>>({}, SPECIAL) }),
    ]),
    ...rows({ msr: either(0xe120f000, 0xf3808000) }, [
      statusBytes(either(16, 8), savedAt),
      either(notCounter(0), general(16)),
    ]),
    ...rows({ msr: either(0xe320f000, UNFIT) }, [
      statusBytes(16, savedAt),
      field("i", ({ value }) => armImmediate(value)),
    ]),
    ...rows({ msr: either(UNFIT, 0xf3808800) }, [oneOf(writable), general(16)]),
    ...rows({ cpsie: either(UNFIT, 0xb660), cpsid: either(UNFIT, 0xb670) }, [interrupts(0)], UNCONDITIONAL),
    ...rows(changes, [masks], UNCONDITIONAL),
    ...rows(changes, [masks, mode], UNCONDITIONAL),
    ...rows({ cps: either(0xf1000000, 0xf3af8000) }, [mode], UNCONDITIONAL),
    ...rows({ setend: either(0xf1010000, 0xb650) }, [oneOf({ le: 0, be: 1 }, either(9, 3))], UNCONDITIONAL),
  ];
}

/** The same in both instruction sets. Each has a second form, which in A32 has no condition. */
function coprocessors(): Row[] {
  const numbered = (prefix: RegExp, at: number): Field =>
    field("k", ({ word }) => prefix.test(word) ? placed(Number(word.replace(prefix, "")), 4, at) : UNFIT);
  const unit = numbered(/^p(?=\d)/, 8);
  const [d, n, m] = [12, 16, 0].map((at) => numbered(/^cr?(?=\d)/, at));
  const withLast = (opcodes: Readonly<Record<string, number>>, fields: readonly Field[]): Row[] => [
    ...rows(opcodes, [...fields, unsigned(3, 5)]),
    ...rows(opcodes, fields),
  ];
  const first = [
    ...withLast({ mcr: 0xee000010, mrc: 0xee100010 }, [unit, unsigned(3, 21), notCounter(12), n, m]),
    ...withLast({ mrc: 0xee100010 }, [unit, unsigned(3, 21), oneOf({ apsr_nzcv: COUNTER }, 12), n, m]),
    ...rows({ cdp: 0xee000000 }, [unit, unsigned(4, 20), d, n, m, unsigned(3, 5)]),
    ...rows({ mcrr: 0xec400000, mrrc: 0xec500000 }, [unit, unsigned(4, 4), notCounter(12), notCounter(16), m]),
    ...rows({ stc: 0xec000000, ldc: 0xec100000, stcl: 0xec400000, ldcl: 0xec500000 }, [unit, d, IN_WORDS]),
  ];
  const second = first.map((row) => ({ ...row, name: row.name.replace(/l?$/, "2$&"), opcode: row.opcode + 2 ** 28 }));
  return [...first, ...second];
}

export function controlRows(either: Either): Row[] {
  return [
    ...either(armBranches, thumbBranches)(),
    ...exceptions(either),
    ...hints(either),
    ...status(either),
    ...coprocessors(),
  ];
}
