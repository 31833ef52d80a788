/**
 * Shifts and rotations. The machine moves one byte by one place, so a constant count is made of whole bytes, exchanged
 * nibbles and single steps in either direction, whichever is shortest. Any other count takes a loop.
 *
 * @module
 */

import {
  and,
  bitAnd,
  c,
  constant,
  def,
  emit,
  type Form,
  i8,
  immediate,
  lshr,
  ofType,
  Op,
  type Output,
  type Pattern,
  pattern,
  type Register,
  type RegisterClass,
  tied,
  tree,
  typed,
  use,
  type ValueType,
  x,
  y,
  zext,
} from "../../kit/mod.ts";
import { type ByteWriter, type Expansion, pseudo, registersOf } from "../bytes/writer.ts";
import { ADC, AND, ANDI, ASR, BLD, BST, bundle, DEC, EOR, LSL, LSR, ROL, ROR, SPREAD, SWAP } from "../instructions.ts";
import { BYTE, CLASSES, isUpper, TEMPORARY, ZERO } from "../registers.ts";
import { fillWithSign, resize } from "./moves.ts";

/** More steps than these become a loop, even where speed counts. */
const MOST_UNROLLED = 16;

/** Bytes are listed so that bits move toward the first. A step starts at the last, and carries on through the others. */
function stepWith(w: ByteWriter, start: Form, bytes: readonly Register[]): void {
  bytes.toReversed().forEach((byte, i) => w.emit(i === 0 ? start : start === LSL ? ROL : ROR, byte));
}

const STEPS: Readonly<Partial<Record<Op, Form>>> = { [Op.shl]: LSL, [Op.lshr]: LSR, [Op.ashr]: ASR };

function oriented(op: Op, register: Register): Register[] {
  return op === Op.shl || op === Op.rotl ? registersOf(register).reverse() : registersOf(register);
}

function repeat(times: number, write: () => void): void {
  for (let i = 0; i < times; i++) write();
}

/** Rotates by one place. */
function turn(w: ByteWriter, op: Op, bytes: readonly Register[]): void {
  if (op === Op.rotl) {
    stepWith(w, LSL, bytes);
    return w.emit(ADC, bytes.at(-1)!, ZERO);
  }
  w.set(TEMPORARY, bytes[0]);
  stepWith(w, LSR, [...bytes, TEMPORARY]);
}

function byNibbles(w: ByteWriter, op: Op, bytes: readonly Register[]): void {
  const mask = op === Op.shl ? 0xf0n : 0x0fn;
  const write = (keep: (byte: Register) => void): void => {
    w.each(SWAP, bytes);
    bytes.forEach((byte, i) => {
      if (i > 0) w.emit(EOR, bytes[i - 1], byte);
      keep(byte);
      if (i > 0) w.emit(EOR, bytes[i - 1], byte);
    });
  };
  if (bytes.every(isUpper)) write((byte) => w.emit(ANDI, byte, mask));
  else w.inRegister(mask, (held) => write((byte) => w.emit(AND, byte, held)));
}

function inLoop(w: ByteWriter, times: number, step: () => void): void {
  w.inRegister(BigInt(times), (counter) => {
    const body = w.capture(() => {
      step();
      w.emit(DEC, counter);
    });
    w.out.push(bundle(["1:", ...body, "brne 1b"], false));
  });
}

function shiftBy(w: ByteWriter, op: Op, all: readonly Register[], count: number): void {
  const bits = count % 8;
  const sources = all.slice(count >> 3);
  const kept = all.slice(0, sources.length);
  const step = (): void => stepWith(w, STEPS[op]!, kept);
  const fill = (rest: readonly Register[], top: Register): void => {
    if (op === Op.ashr && rest.length > 0) fillWithSign(w, rest.toReversed(), top);
    else w.move(rest, rest.map(() => 0n));
  };
  const afterBytes = (write: () => void) => (): void => {
    w.move(kept, sources);
    fill(all.slice(kept.length), all.at(-1)!);
    write();
  };
  // One byte too far, and then back. What is shifted in collects in r0.
  const overshooting = (): void => {
    const [back, onward] = op === Op.shl ? [LSR, ROR] : [LSL, ROL];
    if (op !== Op.ashr) w.set(TEMPORARY, ZERO);
    for (let i = bits; i < 8; i++) {
      stepWith(w, back, sources.toReversed());
      w.emit(op === Op.ashr && i === bits ? SPREAD : onward, TEMPORARY);
    }
    w.move(kept, [...sources.slice(1), TEMPORARY]);
    if (op === Op.ashr && bits === 7) w.move(all.slice(kept.length), all.slice(kept.length).map(() => TEMPORARY));
    else fill(all.slice(kept.length), TEMPORARY);
  };
  const ways = [afterBytes(() => repeat(bits, step))];
  if (bits >= 4) ways.push(overshooting);
  if (bits >= 4 && op !== Op.ashr) {
    ways.push(afterBytes(() => {
      byNibbles(w, op, kept);
      repeat(bits - 4, step);
    }));
  }
  if (bits > 1 && (w.favorsSize || bits * kept.length > MOST_UNROLLED)) {
    ways.push(afterBytes(() => inLoop(w, bits, step)));
  }
  w.shortest(ways);
}

/** Whole bytes to the nearest, and then steps either way. */
function rotateLeft(w: ByteWriter, target: Register, count: number): void {
  const bytes = registersOf(target);
  const by = (whole: number, rest: number) => (): void => {
    if (bytes.length === 1 && whole === 4) w.emit(SWAP, target);
    else w.move(bytes, bytes.map((_, i) => bytes.at((i - whole / 8) % bytes.length)!));
    const op = rest > 0 ? Op.rotl : Op.rotr;
    repeat(Math.abs(rest), () => turn(w, op, oriented(op, target)));
  };
  const unit = bytes.length === 1 ? 4 : 8;
  const below = count - count % unit;
  w.shortest([by(below, count - below), by(below + unit, count - below - unit)]);
}

function byVariable(op: Op): Expansion {
  return (w, [target, , count]) => {
    const bytes = oriented(op, target as Register);
    w.set(TEMPORARY, count as Register);
    const step = w.capture(() => STEPS[op] ? stepWith(w, STEPS[op], bytes) : turn(w, op, bytes));
    w.out.push(bundle(["rjmp 2f", "1:", ...step, "2:", ...w.capture(() => w.emit(DEC, TEMPORARY)), "brpl 1b"], false));
  };
}

const extractBit: Expansion = (w, [target, source, bit]) => {
  const targets = registersOf(target);
  w.emit(BST, registersOf(source)[Number(bit) >> 3], (bit as bigint) % 8n);
  w.move(targets, targets.map(() => 0n));
  w.emit(BLD, targets[0], 0n);
};

const keepLow: Expansion = (w, [target, , mask]) => {
  if (isUpper(target as Register)) w.emit(ANDI, target, mask);
  else w.inRegister(mask, (held) => w.emit(AND, target, held));
};

function patternsFor(type: ValueType, registers: RegisterClass): Pattern[] {
  const result = [def(registers), tied(registers)];
  const { bits } = type;
  const count = bitAnd(c, bits - 1);
  const lowByte = (value: Output): Output => type === i8 ? value : emit(resize("trunc", i8, type), value);
  const reduced = pseudo("and", [def(BYTE), tied(BYTE), immediate], keepLow);
  const bit = pseudo("bit", [def(registers), use(registers), immediate], extractBit);
  const byConstant = (op: Op): Expansion => (w, [target, , amount]) => {
    if (op === Op.rotl) rotateLeft(w, target as Register, Number(amount));
    else shiftBy(w, op, oriented(op, target as Register), Number(amount));
  };
  return [
    ...[Op.shl, Op.lshr, Op.ashr, Op.rotl].flatMap((op) => {
      const loop = pseudo(Op[op], [...result, use(BYTE)], byVariable(op));
      const looping = (steps: Output): Output => emit(loop, x, STEPS[op] ? steps : emit(reduced, steps, bits - 1));
      return [
        pattern(typed(type, tree(op, [x, y])), looping(lowByte(y))),
        ...type === i8
          ? []
          : [pattern(typed(type, tree(op, [x, zext(ofType(i8, y))])), looping(y), { recompute: true })],
        pattern(
          typed(type, tree(op, [x, constant(c)])),
          emit(pseudo(Op[op], [...result, immediate], byConstant(op)), x, count),
        ),
      ];
    }),
    pattern(typed(type, and(lshr(x, constant(c)), constant(1))), emit(bit, x, count)),
    pattern(typed(type, lshr(x, constant(bits - 1))), emit(bit, x, bits - 1), { priority: 1 }),
  ];
}

export function shiftPatterns(): Pattern[] {
  return [...CLASSES].flatMap(([type, registers]) => patternsFor(type, registers));
}
