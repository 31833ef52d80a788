/**
 * The hints, barriers, exceptions, system registers and authenticated branches that only assembly uses.
 *
 * @module
 */

import { mistake } from "../../../core/assembler/cursor.ts";
import { family, misfit, unsignedField } from "../../../core/machine/variants.ts";
import type { Argument } from "../encoding/arguments.ts";
import { type Encoder, immediate, orStack, orZero, relocated, type Variants } from "../encoding/fields.ts";
import { Fixup } from "../encoding/fixups.ts";
import { SYSTEM_OPERATIONS, systemRegisterNamed } from "./system_names.ts";

/** A keyword's number in a list of them, with a dash for each gap. */
function numberAmong(names: string, { word }: Argument): number {
  const number = names.split(" ").indexOf(word);
  return number < 0 ? mistake(`unknown operand "${word}"`) : number;
}

const hint = (number: number): number => 0xd503201f | number << 5;
const constant = (word: number): Encoder => () => word;

// deno-fmt-ignore
function hints(): Variants {
  const numbers = {
    yield: 1, wfe: 2, wfi: 3, sev: 4, sevl: 5, dgh: 6, xpaclri: 7, pacia1716: 8, pacib1716: 10, autia1716: 12,
    autib1716: 14, esb: 16, csdb: 20, clrbhb: 22, paciaz: 24, paciasp: 25, pacibz: 26, pacibsp: 27, autiaz: 28,
    autiasp: 29, autibz: 30, autibsp: 31, bti: 32,
  };
  return [
    ...family(numbers, "", (number) => constant(hint(number))),
    ["bti", "k", (targets) => hint(32 + 2 * numberAmong("- c j jc", targets))],
    ...family({ psb: 17, tsb: 18 }, "k", (number): Encoder => (word) => hint(number + numberAmong("csync", word))),
  ];
}

function barriers(): Variants {
  const options = "- oshld oshst osh - nshld nshst nsh - ishld ishst ish - ld st sy";
  const bare = { isb: 0xd5033fdf, clrex: 0xd5033f5f, sb: 0xd50330ff, ssbb: 0xd503309f, pssbb: 0xd503349f };
  return [
    ...family(
      { dsb: 0xd503309f, dmb: 0xd50330bf },
      "k",
      (base): Encoder => (option) => base | numberAmong(options, option) << 8,
    ),
    ...family(bare, "", constant),
    ["isb", "k", (option) => bare.isb | numberAmong("sy", option)],
    ["clrex", "i", (option) => 0xd503305f | immediate(option, 4) << 8],
  ];
}

function transfers(): Variants {
  const exceptions = { svc: 0xd4000001, hvc: 0xd4000002, smc: 0xd4000003, hlt: 0xd4400000 };
  const returns = { eret: 0xd69f03e0, drps: 0xd6bf03e0, retaa: 0xd65f0bff, retab: 0xd65f0fff };
  const near = { "": Fixup.conditionalBranch };
  return [
    ...family(exceptions, "i", (base): Encoder => (number) => base | immediate(number, 16) << 5),
    ["udf", "i", (number) => immediate(number, 16)],
    ...family(returns, "", constant),
    ["ret", "x", (n) => 0xd65f0000 | orZero(n) << 5],
    ...family(
      { "b.al": 14, "b.nv": 15 },
      "l",
      (code): Encoder => (target, _, __, ___, out) => 0x54000000 | relocated(target, near, out) | code,
    ),
  ];
}

function authentication(): Variants {
  const keyed = ["pacia", "pacib", "pacda", "pacdb", "autia", "autib", "autda", "autdb"];
  const branches = { braa: 0xd71f0800, brab: 0xd71f0c00, blraa: 0xd73f0800, blrab: 0xd73f0c00 };
  return [
    ...keyed.flatMap((name, code): Variants => [
      [name, "xx", (d, n) => 0xdac10000 | code << 10 | orStack(n) << 5 | orZero(d)],
      [name.replace(/.$/, "z$&"), "x", (d) => 0xdac123e0 | code << 10 | orZero(d)],
    ]),
    ...family({ xpaci: 0xdac143e0, xpacd: 0xdac147e0 }, "x", (base): Encoder => (d) => base | orZero(d)),
    ["pacga", "xxx", (d, n, m) => 0x9ac03000 | orStack(m) << 16 | orZero(n) << 5 | orZero(d)],
    ...Object.entries(branches).flatMap(([name, base]): Variants => [
      [name, "xx", (n, m) => base | orZero(n) << 5 | orStack(m)],
      [`${name}z`, "x", (n) => base ^ 1 << 24 | orZero(n) << 5 | 31],
    ]),
  ];
}

/** Each part of the processor's state that takes an immediate: op1, op2, and the immediate's bits. */
// deno-fmt-ignore
const STATE_FIELDS: ReadonlyMap<string, readonly number[]> = new Map([
  ["spsel", [0, 5, 4]], ["daifset", [3, 6, 4]], ["daifclr", [3, 7, 4]], ["uao", [0, 3, 4]], ["pan", [0, 4, 4]],
  ["dit", [3, 2, 4]], ["ssbs", [3, 1, 4]], ["tco", [3, 4, 4]], ["allint", [1, 0, 1]],
]);

const SYSTEM = 0xd5000000;
const READS = 1 << 21;

/** `sys` and `sysl` are given their four fields as one immediate. */
function registers(): Variants {
  const register = ({ word }: Argument): number =>
    (systemRegisterNamed(word) ?? mistake(`unknown system register "${word}"`)) << 5;
  const operate = (kind: string, hasOperand: boolean): Encoder => ({ word }, t) => {
    const fields = SYSTEM_OPERATIONS.get(`${kind} ${word}`) ?? mistake(`unknown operation "${word}"`);
    // One that acts on all entries takes no address.
    return word.includes("all") === hasOperand ? misfit() : SYSTEM | fields << 5 | orZero(t);
  };
  return [
    ["mrs", "xk", (t, name) => SYSTEM | READS | register(name) | orZero(t)],
    ["msr", "kx", (name, t) => SYSTEM | register(name) | orZero(t)],
    ["msr", "ki", ({ word }, value) => {
      const [op1, op2, bits] = STATE_FIELDS.get(word) ?? mistake(`"${word}" cannot be set from an immediate`);
      return 0xd500401f | op1 << 16 | immediate(value, bits) << 8 | op2 << 5;
    }],
    ["sys", "ix?", (fields, t) => SYSTEM | 1 << 19 | immediate(fields, 14) << 5 | orZero(t)],
    ["sysl", "xi", (t, fields) => SYSTEM | READS | 1 << 19 | immediate(fields, 14) << 5 | orZero(t)],
    ...["at", "dc", "ic", "tlbi"].flatMap((kind): Variants => [
      [kind, "k", operate(kind, false)],
      [kind, "kx", operate(kind, true)],
    ]),
  ];
}

/** The fields of `sys #op1, Cn, Cm, #op2`, packed. */
export function operationFields([op1, n, m, op2]: readonly Argument[]): number {
  const control = ({ word }: Argument): number => unsignedField(/^c\d+$/.test(word) ? Number(word.slice(1)) : -1, 4);
  return immediate(op1, 3) << 11 | control(n) << 7 | control(m) << 3 | immediate(op2, 3);
}

export function systemVariants(): Variants {
  return [...hints(), ...barriers(), ...transfers(), ...authentication(), ...registers()];
}
