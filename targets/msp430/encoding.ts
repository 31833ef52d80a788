/**
 * The MSP430 as bytes. An instruction is one word, and then one more for each operand that has a number or an address.
 *
 * @module
 */

import {
  ABSOLUTE,
  type CodeBuffer,
  DataFixup,
  type Displacement,
  type Encoding,
  type FixupInfo,
  groupIn,
  holeIn,
  isSigned,
  labelOf,
  type Line,
  type LineEncoder,
  misfit,
  NO_REGISTER,
  numberIn,
  type Operand,
  parseOperands,
  plainDialect,
  type Tokens,
  wordOf,
} from "../kit/mod.ts";
import { registerNamed } from "./inline_assembly.ts";

enum Fixup {
  jump,
  address,
  relative,
}

/** The four ways to reach an operand. A destination has only the first two. */
enum Mode {
  register,
  indexed,
  indirect,
  stepping,
}

/** A number, or an offset from a label. */
type Value = readonly [offset: number, label?: string];

interface Place {
  readonly register: number;
  readonly mode: Mode;
  readonly extra?: Value;
}

type Reader<T> = (operands: readonly Operand[], out: CodeBuffer) => T;

const [COUNTER, STATUS, GENERATOR] = [0, 2, 3];

/** These need no word of their own. */
const GENERATED = new Map<number, Place>([
  ...[0, 1, 2, -1].map((value, mode) => [value, { register: GENERATOR, mode }] as const),
  [4, { register: STATUS, mode: Mode.indirect }],
  [8, { register: STATUS, mode: Mode.stepping }],
]);

/** In the order of their opcodes. */
const ON_TWO = "mov add addc subc sub cmp dadd bit bic bis xor and".split(" ");
const ON_ONE = "rrc swpb rra sxt push call".split(" ");
const JUMPS = "jne|jnz jeq|jz jlo|jnc jhs|jc jn jge jl jmp".split(" ").map((names) => names.split("|"));
const RETURN_FROM_INTERRUPT = 0x1300;

/** The instructions that stand for others. `_` is their own operand. */
// deno-fmt-ignore
const EMULATED: Readonly<Record<string, string | undefined>> = {
  ret: "mov @sp+ pc", pop: "mov @sp+ _", br: "mov _ pc", nop: "mov #0 cg", clr: "mov #0 _", tst: "cmp #0 _",
  inc: "add #1 _", incd: "add #2 _", dec: "sub #1 _", decd: "sub #2 _", adc: "addc #0 _", sbc: "subc #0 _",
  dadc: "dadd #0 _", inv: "xor #-1 _", rla: "add _ _", rlc: "addc _ _", clrc: "bic #1 sr", setc: "bis #1 sr",
  clrz: "bic #2 sr", setz: "bis #2 sr", clrn: "bic #4 sr", setn: "bis #4 sr", dint: "bic #8 sr", eint: "bis #8 sr",
};

function valueOf(place: Displacement, out: CodeBuffer): Value {
  return place.symbol ? [place.offset, labelOf(place, out)] : [place.offset];
}

function valueReader(tokens: Tokens): Reader<Value> {
  const { index, holds } = holeIn(tokens) ?? {};
  if (index === undefined) {
    const number = numberIn(tokens);
    return (_, out) => number === undefined ? [0, out.numbered(wordOf(tokens[0])!)] : [Number(number)];
  }
  if (holds === "block" || holds === "table") return (all, out) => [0, out.names[holds](all[index] as number)];
  return (all, out) => holds === "symbol" ? valueOf(all[index] as Displacement, out) : [Number(all[index])];
}

function registerReader([token]: Tokens): Reader<number> | undefined {
  if (token?.kind === "hole") return token.holds === "register" ? (all) => all[token.index] as number : undefined;
  const register = registerNamed(wordOf(token) ?? "");
  return register === undefined ? undefined : () => register;
}

/** As `SYNTAX` writes an address. */
function addressReader(index: number, isSource: boolean): Reader<Place> {
  return (all, out) => {
    const register = all[index] as number;
    const place = all[index + 2] as Displacement;
    const extra = valueOf(place, out);
    if (register === NO_REGISTER) return { register: STATUS, mode: Mode.indexed, extra };
    if (place.mode === "post") return { register, mode: Mode.stepping };
    return isSource && !place.symbol && place.offset === 0
      ? { register, mode: Mode.indirect }
      : { register, mode: Mode.indexed, extra };
  };
}

/** `mayGenerate` is false for the target of a call or a branch. */
function placeReader(tokens: Tokens, mayGenerate: boolean): Reader<Place> {
  const [first, ...rest] = tokens;
  if (first.kind === "hole" && first.holds === "address") return addressReader(first.index, first.modifier === "from");
  const direct = registerReader(tokens);
  if (direct) return (all, out) => ({ register: direct(all, out), mode: Mode.register });
  const sign = wordOf(first);
  if (sign === "@") {
    const base = registerReader(rest) ?? misfit();
    const mode = wordOf(rest[1]) === "+" ? Mode.stepping : Mode.indirect;
    return (all, out) => ({ register: base(all, out), mode });
  }
  const value = valueReader(tokens);
  if (sign === "#") {
    return (all, out) => {
      const extra = value(all, out);
      const generated = mayGenerate && extra[1] === undefined ? GENERATED.get(extra[0]) : undefined;
      return generated ?? { register: COUNTER, mode: Mode.stepping, extra };
    };
  }
  const inner = groupIn(tokens)?.operands[0];
  const base = inner ? registerReader(inner) ?? misfit() : (): number => sign === "&" ? STATUS : COUNTER;
  return (all, out) => ({ register: base(all, out), mode: Mode.indexed, extra: value(all, out) });
}

function writeExtra({ register, mode, extra }: Place, out: CodeBuffer): void {
  if (extra === undefined) return;
  const [offset, label] = extra;
  if (label === undefined) return out.number(2, offset >= -0x8000 && offset <= 0xffff ? offset : misfit());
  out.fixup(register === COUNTER && mode === Mode.indexed ? Fixup.relative : Fixup.address, label, offset);
  out.number(2, 0);
}

function jumpEncoder(condition: number, target: Tokens): LineEncoder {
  const value = valueReader(target);
  return (all, out) => {
    const [offset, label] = value(all, out);
    out.fixup(Fixup.jump, label ?? misfit(), offset);
    out.number(2, 0x23ff | condition << 10);
  };
}

function withoutEmulation(name: string, operands: readonly Tokens[]): [string, readonly Tokens[]] {
  const [real, ...parts] = EMULATED[name]?.split(" ") ?? [];
  if (real === undefined || operands.length !== Number(parts.includes("_"))) return [name, operands];
  return [real, parts.map((part) => part === "_" ? operands[0] : parseOperands([part])[0])];
}

function encoderFor(line: Line): LineEncoder | undefined {
  const [written, size = "w"] = line.mnemonic.split(".");
  const [name, operands] = withoutEmulation(written, line.operands);
  const condition = JUMPS.findIndex((names) => names.includes(name));
  if (condition >= 0) return operands.length === 1 ? jumpEncoder(condition, operands[0]) : undefined;
  if (name === "reti") return (_, out) => out.number(2, RETURN_FROM_INTERRUPT);
  if (![undefined, ON_ONE, ON_TWO][operands.length]?.includes(name) || size !== "w" && size !== "b") return undefined;
  const [source, destination] = operands.map((tokens) => placeReader(tokens, written !== "br" && written !== "call"));
  const base = Number(size === "b") << 6 |
    (operands.length === 2 ? ON_TWO.indexOf(name) + 4 << 12 : 0x1000 | ON_ONE.indexOf(name) << 7);
  return (all, out) => {
    const from = source(all, out);
    const to = destination?.(all, out);
    if (to && to.mode > Mode.indexed) misfit();
    out.number(2, base | from.mode << 4 | (to ? from.register << 8 | to.mode << 7 | to.register : from.register));
    writeExtra(from, out);
    if (to) writeExtra(to, out);
  };
}

/** It counts words, from the one after the jump. */
const JUMP: FixupInfo = {
  via: "address",
  isRelative: true,
  apply(view, at, target, place): boolean {
    const words = (target - place) / 2 - 1;
    view.setUint16(at, view.getUint16(at, true) & ~0x3ff | words & 0x3ff, true);
    return Number.isInteger(words) && isSigned(words, 10);
  },
};

export const ENCODING: Encoding = {
  encoderFor,
  dialect: plainDialect({
    comment: ";",
    integers: { ".word": 2 },
    alignsInBytes: false,
    isReserved: (word) => registerNamed(word) !== undefined,
    encoderFor,
    dwarfRegister: registerNamed,
  }),
  fixups: new Map([[Fixup.jump, JUMP], [Fixup.address, ABSOLUTE], [Fixup.relative, ABSOLUTE]]),
  // `nop`.
  padding: (bytes) => Array.from({ length: bytes }, (_, i) => (bytes - i) % 2 === 0 ? 0x03 : 0x43),
  cie: { codeAlign: 1, dataAlign: -2, returnColumn: COUNTER, pushedBytes: 2 },
  lacksUnwindTables: true,
  elf: {
    machine: 105,
    addends: "rela",
    relocations: new Map<number, number>([
      [DataFixup.none, 0], // R_MSP430_NONE
      [DataFixup.absolute32, 1], // R_MSP430_32
      [Fixup.jump, 2], // R_MSP430_10_PCREL
      [DataFixup.absolute16, 5], // R_MSP430_16_BYTE
      [Fixup.address, 5],
      [Fixup.relative, 6], // R_MSP430_16_PCREL_BYTE
      [DataFixup.absolute8, 9], // R_MSP430_8
    ]),
  },
};
