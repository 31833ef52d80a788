/**
 * Constraints, register names and operand modifiers for inline assembly.
 *
 * @module
 */

import { f80 } from "../../core/dag/value_type.ts";
import { def, type Form, form, use } from "../../core/machine/form.ts";
import { bankOf, indexOf, type Register } from "../../core/machine/register.ts";
import { fitsSigned } from "../../core/support/bits.ts";
import {
  type Allowed,
  type AssemblyRules,
  commonLetters,
  constantIf,
  type InRegister,
  type PlacedOperand,
  type RegisterStack,
} from "../../core/target/inline_assembly.ts";
import type { Has } from "./features.ts";
import { asVex } from "./instructions/vex.ts";
import { X87 } from "./instructions/x87.ts";
import { GPR, MASK_BANK, RAX, RBP, RBX, RCX, RDI, RDX, registerName, RSI, RSP, XMM } from "./registers.ts";

/** In the order of their high bytes' names. */
const WITH_HIGH_BYTE = [RAX, RCX, RDX, RBX], HIGH_BYTES = ["ah", "ch", "dh", "bh"];
const CONDITION = /^\{@cc(n?(?:[abgl]e?|[ceopsz]))\}$/;
/** Nothing of ours is ever in these from one instruction to the next, unless AVX-512's rules say otherwise. */
const UNUSED = [
  /^([er]flags|df|fp[cs][rw]|mxcsr|redzone|[er]?ip|ssp|[c-gs]s|[fg]s[._]base|([cd]r|bnd|fp|t?mm|k)\d\d?)$/,
  /^([xyz]mm|r)(1[6-9]|[23]\d)[bwd]?$/,
];
const STACKED = /^st(?:\(([0-7])\)|([0-7]))?$/;
/** From address space 256 on. */
const SEGMENTS = ["gs", "fs", "ss"];
const WIDTHS: Readonly<Record<number, string>> = { 1: "b", 8: "b", 16: "w", 32: "k" };

const among = (...registers: Register[]): readonly Allowed[] => [
  { kind: "register", bank: bankOf(registers[0]), among: registers },
];
const upTo = (most: bigint): readonly Allowed[] => constantIf((value) => value >= 0n && value <= most);

function letters(): ReadonlyMap<string, readonly Allowed[]> {
  const general: InRegister = { kind: "register", bank: GPR.bank };
  const sse: InRegister = { ...general, bank: XMM.bank };
  const fitsLong = constantIf((value) => fitsSigned(value, 32));
  return new Map(Object.entries({
    ...commonLetters(general, sse),
    q: [general],
    l: [general],
    a: among(RAX),
    b: among(RBX),
    c: among(RCX),
    d: among(RDX),
    S: among(RSI),
    D: among(RDI),
    Q: among(...WITH_HIGH_BYTE),
    R: among(RAX, RCX, RDX, RSI, RDI, RBX, RBP),
    A: [{ ...general, among: [RAX, RDX], pairs: [[RAX, RDX]] }],
    "^jr": [general],
    "^jR": [general],
    f: [{ kind: "stacked" }],
    t: [{ kind: "stacked", depth: 0 }],
    u: [{ kind: "stacked", depth: 1 }],
    x: [sse],
    v: [sse],
    "^Yi": [sse],
    "^Yt": [sse],
    "^Y2": [sse],
    "^Yz": among(XMM.registers[0]),
    "^Ws": [{ kind: "symbol", isPreferred: true }],
    I: upTo(31n),
    J: upTo(63n),
    K: constantIf((value) => fitsSigned(value, 8)),
    L: constantIf((value) => value === 0xffn || value === 0xffffn || value === 0xffffffffn),
    M: upTo(3n),
    N: upTo(255n),
    O: upTo(127n),
    e: fitsLong,
    Z: upTo(0xffffffffn),
  }));
}

function registersByName(): ReadonlyMap<string, Register> {
  return new Map([
    ...[...GPR.registers, RSP].flatMap((register) =>
      ["", "k", "w", "b"].map((width) => [registerName(register, width).slice(1), register] as const)
    ),
    ...XMM.registers.flatMap((register, i) => ["x", "y", "z"].map((width) => [`${width}mm${i}`, register] as const)),
  ]);
}

let knownLetters: ReturnType<typeof letters> | undefined;
let knownNames: ReturnType<typeof registersByName> | undefined;

function allowedBy(code: string): readonly Allowed[] | undefined {
  knownLetters ??= letters();
  if (code[0] !== "{") return knownLetters.get(code);
  const condition = CONDITION.exec(code)?.[1];
  if (condition) {
    return [{
      kind: "register",
      bank: GPR.bank,
      setBy: (at) => `set${condition} {${at}:b}\nmovzbq {${at}:b}, {${at}}`,
    }];
  }
  const name = code.slice(1, -1).toLowerCase();
  const stacked = STACKED.exec(name);
  if (stacked) return [{ kind: "stacked", depth: Number(stacked[1] ?? stacked[2] ?? 0) }];
  knownNames ??= registersByName();
  const register = knownNames.get(name);
  return register === undefined ? undefined : among(register);
}

function clobbered(name: string): Register | "nothing" | undefined {
  if ([STACKED, ...UNUSED].some((names) => names.test(name))) return "nothing";
  knownNames ??= registersByName();
  return knownNames.get(name) ?? WITH_HIGH_BYTE[HIGH_BYTES.indexOf(name)];
}

function spell(operand: PlacedOperand, modifier: string, isIntel: boolean): string | undefined {
  const isOneOf = (modifiers: string): boolean => modifier.length === 1 && modifiers.includes(modifier);
  const isPlain = modifier === "" || isOneOf("bhwkq");
  if (operand.kind === "constant") {
    if (modifier === "n") return `${-operand.value}`;
    return isPlain ? `${isIntel ? "" : "$"}${operand.value}` : isOneOf("acPp") ? `${operand.value}` : undefined;
  }
  const { index } = operand;
  const register = (view: string): string => `${isIntel || modifier === "V" ? "" : "%"}{${index}:bare-${view}}`;
  const pointee = (offset: string): string =>
    isIntel ? `[${register("q")}${offset && `+${offset}`}]` : `${offset}(${register("q")})`;
  if (operand.kind === "register") {
    if (operand.bank === XMM.bank) {
      if (modifier === "" || modifier === "V") {
        return register(operand.bits > 256 ? "g" : operand.bits > 128 ? "t" : "x");
      }
      return isOneOf("xtg") ? register(modifier) : undefined;
    }
    if (operand.bank === MASK_BANK) return isPlain || modifier === "V" ? register("q") : undefined;
    if (modifier === "a") return pointee("");
    if (modifier === "A") return `${isIntel ? "" : "*"}${register("q")}`;
    if (modifier === "h" && !WITH_HIGH_BYTE.includes(operand.fixed)) return undefined;
    return modifier === "" || isOneOf("VP")
      ? register(WIDTHS[operand.bits] ?? "q")
      : isPlain
      ? register(modifier)
      : undefined;
  }
  if (operand.kind === "memory") {
    const segment = operand.space === undefined ? "" : `${isIntel ? "" : "%"}${SEGMENTS[operand.space - 256]}:`;
    return isPlain || isOneOf("Pa") ? segment + pointee("") : modifier === "H" ? segment + pointee("8") : undefined;
  }
  if (modifier === "a") return isIntel ? `[rip+{${index}}]` : `{${index}}(%rip)`;
  if (modifier === "P") return `{${index}:P}`;
  return isPlain ? `${isIntel ? "offset " : "$"}{${index}}` : isOneOf("cp") ? `{${index}}` : undefined;
}

/** A register without its `%`, for the modifier `bare-` and then one of inline assembly's. */
export function bareRegisterName(register: Register, modifier: string): string {
  const view = modifier.slice("bare-".length);
  if (bankOf(register) === XMM.bank) return `${view === "t" ? "y" : view === "g" ? "z" : "x"}mm${indexOf(register)}`;
  return view === "h" ? HIGH_BYTES[WITH_HIGH_BYTE.indexOf(register)] : registerName(register, view).slice(1);
}

function x87Stack(has: Has, x87: X87): RegisterStack {
  const encoded = (legacy: Form): Form => has("avx") ? asVex(legacy) : legacy;
  return {
    type: f80,
    // Our own arithmetic may be scheduled between the pushes, and takes the other two.
    room: 6,
    push: encoded(x87.form(x87.push(0), [use(XMM)])),
    pop: encoded(x87.form(x87.pop(0), [def(XMM)])),
    drop: form("fstp %st(0)", []),
    spell: (depth, isIntel) => `${isIntel ? "" : "%"}st(${depth})`,
  };
}

export function inlineAssembly(has: Has, x87: X87 = new X87(has)): AssemblyRules {
  let stack: RegisterStack | undefined;
  return {
    allowedBy,
    clobbered,
    spell,
    symbolModifiers: ["P"],
    stack: () => stack ??= x87Stack(has, x87),
    intel: [".intel_syntax noprefix", ".att_syntax"],
  };
}
