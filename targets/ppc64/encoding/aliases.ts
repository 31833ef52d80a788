/**
 * The extended mnemonics, each of which is another instruction with some operands implied.
 *
 * @module
 */

import { unsignedField } from "../../kit/mod.ts";
import { asNumber } from "./fields.ts";
import type { Argument } from "./operands.ts";

export interface Alias {
  readonly mnemonic: string;
  readonly expand: (...operands: Argument[]) => Argument[];
}

type Row = readonly [name: string, mnemonic: string, expand: Alias["expand"]];

/** A shift or a mask of so many bits, as a rotation and the mask's ends. */
function rotating(name: string, mnemonic: string, bits: number, rest: (count: number) => number[]): Row {
  return [name, mnemonic, (to, from, count) => [to, from, ...rest(unsignedField(asNumber(count), Math.log2(bits)))]];
}

/** These may have a dot too. */
const RECORDING: readonly Row[] = [
  ["mr", "or", (to, from) => [to, from, from]],
  ["not", "nor", (to, from) => [to, from, from]],
  ["sub", "subf", (to, left, right) => [to, right, left]],
  ["subc", "subfc", (to, left, right) => [to, right, left]],
  ["rotlw", "rlwnm", (to, from, count) => [to, from, count, 0, 31]],
  ["rotld", "rldcl", (to, from, count) => [to, from, count, 0]],
  rotating("rotlwi", "rlwinm", 32, (count) => [count, 0, 31]),
  rotating("rotrwi", "rlwinm", 32, (count) => [-count & 31, 0, 31]),
  rotating("slwi", "rlwinm", 32, (count) => [count, 0, 31 - count]),
  rotating("srwi", "rlwinm", 32, (count) => [-count & 31, count, 31]),
  rotating("clrlwi", "rlwinm", 32, (count) => [0, count, 31]),
  rotating("clrrwi", "rlwinm", 32, (count) => [0, 0, 31 - count]),
  rotating("rotldi", "rldicl", 64, (count) => [count, 0]),
  rotating("rotrdi", "rldicl", 64, (count) => [-count & 63, 0]),
  rotating("sldi", "rldicr", 64, (count) => [count, 63 - count]),
  rotating("srdi", "rldicl", 64, (count) => [-count & 63, count]),
  rotating("clrldi", "rldicl", 64, (count) => [0, count]),
  rotating("clrrdi", "rldicr", 64, (count) => [0, 63 - count]),
];

/** What a branch asks: nothing, or that a bit be set or clear, or that the count be used up or not. */
// deno-fmt-ignore
enum Asks { always = 20, set = 12, clear = 4, countLeft = 16, countDone = 18 }

const OTHERS: readonly Row[] = [
  ["nop", "ori", () => [0, 0, 0]],
  ["li", "addi", (to, value) => [to, 0, value]],
  ["lis", "addis", (to, value) => [to, 0, value]],
  ["subi", "addi", (to, from, value) => [to, from, -asNumber(value)]],
  ["trap", "tw", () => [31, 0, 0]],
  ["sync", "sync", () => [0]],
  ["hwsync", "sync", () => [0]],
  ["lwsync", "sync", () => [1]],
  ["ptesync", "sync", () => [2]],
  ["mtcr", "mtcrf", (from) => [0xff, from]],
  ["mftb", "mfspr", (to) => [to, 268]],
  ["mftbu", "mfspr", (to) => [to, 269]],
  ["crset", "creqv", (bit) => [bit, bit, bit]],
  ["crclr", "crxor", (bit) => [bit, bit, bit]],
  ["crmove", "cror", (to, from) => [to, from, from]],
  ["crnot", "crnor", (to, from) => [to, from, from]],
  ["vmr", "vor", (to, from) => [to, from, from]],
  ["vnot", "vnor", (to, from) => [to, from, from]],
  ["xxswapd", "xxpermdi", (to, from) => [to, from, from, 2]],
  ["mffprd", "mfvsrd", (to, from) => [to, unsignedField(asNumber(from), 5)]],
  ["mtfprd", "mtvsrd", (to, from) => [unsignedField(asNumber(to), 5), from]],
];

function specialMoves(): Row[] {
  return Object.entries({ xer: 1, lr: 8, ctr: 9 }).flatMap(([name, number]): Row[] => [
    [`mf${name}`, "mfspr", (to) => [to, number]],
    [`mt${name}`, "mtspr", (from) => [number, from]],
  ]);
}

/** Without a field, they mean cr0. */
function comparisons(): Row[] {
  return ["cmp", "cmpl"].flatMap((stem) =>
    ["w", "d"].flatMap((size, isLong) =>
      ["", "i"].flatMap((i): Row[] => [
        [stem + size + i, stem + i, (left, right) => [0, isLong, left, right]],
        [stem + size + i, stem + i, (field, left, right) => [field, isLong, left, right]],
      ])
    )
  );
}

const BITS = { lt: 0, gt: 1, eq: 2, so: 3, un: 3 };
const INVERTED_BITS = { ge: 0, nl: 0, le: 1, ng: 1, ne: 2, ns: 3, nu: 3 };

/** A `+` or a `-` says that the branch is likely or unlikely. */
const HINTS = { "": 0, "-": 2, "+": 3 };

function conditionalBranches(name: string, asks: Asks, bit: number): Row[] {
  const bitIn = (field: Argument): number => 4 * unsignedField(asNumber(field), 3) + bit;
  return Object.entries(HINTS).flatMap(([hint, bits]): Row[] => [
    [`b${name}${hint}`, "bc", (to) => [asks | bits, bit, to]],
    [`b${name}${hint}`, "bc", (field, to) => [asks | bits, bitIn(field), to]],
    ...["lr", "ctr"].flatMap((through): Row[] => [
      [`b${name}${through}${hint}`, `bc${through}`, () => [asks | bits, bit]],
      [`b${name}${through}${hint}`, `bc${through}`, (field) => [asks | bits, bitIn(field)]],
    ]),
  ]);
}

function branches(): Row[] {
  return [
    ...["lr", "lrl", "ctr", "ctrl"].map((through): Row => [`b${through}`, `bc${through}`, () => [Asks.always, 0]]),
    ["bdnz", "bc", (to) => [Asks.countLeft, 0, to]],
    ["bdz", "bc", (to) => [Asks.countDone, 0, to]],
    ...Object.entries(BITS).flatMap(([name, bit]) => conditionalBranches(name, Asks.set, bit)),
    ...Object.entries(INVERTED_BITS).flatMap(([name, bit]) => conditionalBranches(name, Asks.clear, bit)),
  ];
}

/** By a name, a blank and the number of its operands. */
export function listAliases(): ReadonlyMap<string, Alias> {
  const dotted = RECORDING.map(([name, mnemonic, expand]): Row => [`${name}.`, `${mnemonic}.`, expand]);
  const rows = [...RECORDING, ...dotted, ...OTHERS, ...specialMoves(), ...comparisons(), ...branches()];
  return new Map(rows.map(([name, mnemonic, expand]) => [`${name} ${expand.length}`, { mnemonic, expand }]));
}
