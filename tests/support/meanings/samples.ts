/**
 * Makes single instructions with random operands, and works out by their meanings what they do to a known state.
 *
 * A state is a block of 64-bit words at a fixed address: a patch of memory, the flags, whether a branch was taken, and
 * then the registers. Only what an instruction mentions is set, and all else must stay as it is.
 */

import { integer } from "../../../core/dag/value_type.ts";
import { displacement } from "../../../core/machine/code.ts";
import { hasRegister, NO_REGISTER, overlaps } from "../../../core/machine/register.ts";
import * as v from "../../../core/meaning/bits.ts";
import { execute } from "../../../core/meaning/execute.ts";
import { NUMBER_BITS } from "../../../core/meaning/meanings.ts";
import { privateSymbol } from "../../../core/object/symbol.ts";

/** Just past the program, since Bochs loads all that lies between. */
export const STATE_ADDRESS = 0x600000;
export const MEMORY_BYTES = 256;
export const FLAGS_AT = MEMORY_BYTES;
export const TAKEN_AT = FLAGS_AT + 8;
export const REGISTERS_AT = 512;
const CODE_ADDRESS = 0x400120;
/** Where accesses are aimed, well aligned. */
const AIM = STATE_ADDRESS + 64;
const STATE = privateSymbol("state");

const EDGES = [3, 4, 5, 6, 7, 8, 11, 12, 15, 16, 20, 24, 31, 32, 63].flatMap((count) =>
  [1n << BigInt(count), -1n << BigInt(count)].flatMap((power) => [power, power - 1n])
);

function someNumber(dice) {
  const kind = dice.below(10);
  if (kind < 4) return BigInt(dice.below(16));
  if (kind < 6) return BigInt(dice.below(kind === 4 ? 65 : 256));
  if (kind < 8) return dice.pick(EDGES);
  const value = dice.value(integer(dice.pick([8, 16, 32, 64]))) << BigInt(dice.pick([0, 0, 2, 3, 4, 12, 16]));
  return kind === 8 ? value : BigInt.asUintN(dice.pick([32, 64]), value);
}

/** Lanes of some width, each with an edge value or a random one. */
function someBits(dice, width) {
  const lane = dice.pick([8, 16, 32, 64, 64].filter((each) => each <= width));
  return v.packed(Array.from({ length: width / lane }, () => v.literal(dice.value(integer(lane)), lane)));
}

function someMemory(dice) {
  const random = v.literal(dice.bits(8 * MEMORY_BYTES), 8 * MEMORY_BYTES);
  return v.inserted(v.inserted(random, someBits(dice, 64)), someBits(dice, 256), 8 * (AIM - STATE_ADDRESS));
}

/** Registers that share nothing, but for those that the form ties or fixes. */
function assign(form, dice, rig) {
  const assigned = [];
  const taken = form.operands.flatMap((spec) => spec.fixed >= 0 ? [spec.fixed] : []);
  for (const index of form.registers) {
    const spec = form.operands[index];
    const isFree = (register) =>
      rig.offsetOf(register) !== undefined && !taken.some((other) => overlaps(other, register)) &&
      !hasRegister(form.clobbers ?? [], register);
    const own = spec.fixed === NO_REGISTER ? dice.pick(spec.class.registers.filter(isFree)) : spec.fixed;
    taken.push(assigned[index] = assigned[spec.tiedTo] ?? own);
  }
  return assigned;
}

/** An instruction's operands. `modes` are those that the patterns' addresses have. */
export function someOperands(form, dice, rig, modes) {
  const operands = assign(form, dice, rig);
  // Several lanes' indices would hardly ever be small enough at once.
  const areTiny = dice.oneIn(16);
  form.operands.forEach(({ kind }, index) => {
    if (kind === "immediate") operands[index] = areTiny ? BigInt(dice.below(2)) : someNumber(dice);
    else if (kind === "condition") operands[index] = dice.below(16);
    else if (kind === "block") operands[index] = 0;
    else if (kind === "symbol" || kind === "displacement") {
      const hasSymbol = kind === "symbol" || dice.oneIn(4);
      const hasIndex = kind === "displacement" && dice.oneIn(3);
      if (kind === "displacement" && !hasIndex) operands[index - 1] = NO_REGISTER;
      if (kind === "displacement" && hasSymbol && dice.oneIn(2)) operands[index - 2] = NO_REGISTER;
      operands[index] = displacement({
        symbol: hasSymbol ? STATE : undefined,
        offset: hasSymbol ? 64 * dice.below(3) : dice.oneIn(2) ? 0 : Number(BigInt.asIntN(33, someNumber(dice))),
        scale: hasIndex ? dice.pick([1, 2, 4, 8, 16]) : 1,
        mode: dice.oneIn(2) ? "" : dice.pick(modes),
      });
    }
  });
  return operands;
}

/** The same instruction with each immediate at each edge of what some field can hold. */
export function atEdges(form, operands) {
  return form.operands.flatMap(({ kind }, index) =>
    kind === "immediate"
      ? [[-1n, 0n, ...EDGES].sort((a, b) => Number(a - b)).map((each) => operands.with(index, each))]
      : []
  );
}

function argumentsOf(form, operands, valueOf) {
  const number = (value) => v.literal(value, NUMBER_BITS);
  const optional = (register) => register === NO_REGISTER ? undefined : valueOf(register);
  const parts = ({ symbol, offset, scale, mode }, base = NO_REGISTER, index = NO_REGISTER) => ({
    kind: "parts",
    parts: {
      base: optional(base),
      index: optional(index),
      scale: number(scale),
      offset: number(offset),
      symbol: symbol && v.literal(STATE_ADDRESS, 64),
      mode,
    },
  });
  return form.operands.map(({ kind }, i) => {
    if (form.operands[i + 2]?.kind === "displacement") return parts(operands[i + 2], operands[i], operands[i + 1]);
    if (form.operands[i + 1]?.kind === "displacement" || kind === "displacement") return undefined;
    if (form.registers.includes(i)) {
      return { kind: "register", register: operands[i], value: kind === "use" ? valueOf(operands[i]) : undefined };
    }
    return kind === "symbol" ? parts(operands[i]) : { kind: "number", value: number(operands[i]) };
  });
}

/** Runs the meaning. Undefined bits are all `filler`. `start` gains whatever else the lines read. */
function run(form, operands, { meanings, rig }, start, filler, dice) {
  const result = { isValid: true, stray: undefined, memory: start.memory, flags: new Map(start.flags) };
  const valueOf = (register) => {
    if (rig.offsetOf(register) === undefined) throw new v.NotExpressible("a register that the driver keeps");
    if (!start.registers.has(register)) start.registers.set(register, someBits(dice, meanings.bitsIn(register)));
    return start.registers.get(register);
  };
  const placeOf = (address, bytes) => {
    const offset = (v.unsignedValue(address) ?? 0n) - BigInt(STATE_ADDRESS);
    if (offset >= 0n && offset + BigInt(bytes) <= MEMORY_BYTES) return 8 * Number(offset);
    result.stray ??= address;
    return 0;
  };
  const memory = () => result.memory ??= start.memory ??= someMemory(dice);
  const holds = (claim) => v.unsignedValue(claim) === 1n;
  const require = (claim) => result.isValid &&= holds(claim);
  let lines = 0;
  const world = {
    flags: result.flags,
    require,
    linked: require,
    anything: (width) => v.literal(filler, width),
    initial: valueOf,
    isScratch: (register) => meanings.scratch?.includes(register) ?? false,
    nextAddress: () => v.literal(CODE_ADDRESS + 4 * lines++, 64),
    load: (address, bytes, isReached) => v.slice(memory(), holds(isReached) ? placeOf(address, bytes) : 0, 8 * bytes),
    store(address, value, isReached) {
      if (holds(isReached)) result.memory = v.inserted(memory(), value, placeOf(address, v.widthOf(value) / 8));
    },
  };
  return Object.assign(result, execute(form, argumentsOf(form, operands, valueOf), meanings, world));
}

/** Moves one of the registers that the instruction reads so that its access lies in the patch of memory. */
function aim(form, operands, machine, start, dice) {
  const { stray } = run(form, operands, machine, start, 0, dice);
  if (stray === undefined) return;
  for (const [register, value] of [...start.registers].filter(([, value]) => v.widthOf(value) === 64)) {
    start.registers.set(register, v.sub(v.add(value, AIM), stray));
    if (run(form, operands, machine, start, 0, dice).stray === undefined) return;
    start.registers.set(register, value);
  }
}

function wordsOf(at, bits) {
  return v.lanesOf(bits, 64).map((word, i) => [at / 8 + i, v.unsignedValue(word)]);
}

function stateOf({ rig }, registers, flags, memory, taken) {
  const flagBits = [...flags].map(([name, bit]) => v.shl(v.zext(bit, 64), rig.flagBits[name]));
  return new Map([
    ...memory ? wordsOf(0, memory) : [],
    ...wordsOf(FLAGS_AT, flagBits.reduce(v.or, v.literal(0, 64))),
    ...wordsOf(TAKEN_AT, v.zext(taken, 64)),
    ...[...registers].flatMap(([register, value]) => wordsOf(REGISTERS_AT + rig.offsetOf(register), value)),
  ]);
}

/**
 * One run of the instruction: the words to set, and for each word that it may change, its value and which of its bits
 * are defined. Nothing, if the meaning says that the instruction cannot be encoded, or traps.
 */
export function someTrial(form, operands, machine, dice) {
  const start = {
    registers: new Map(),
    flags: new Map((machine.meanings.flags ?? []).map((name) => [name, v.literal(dice.below(2), 1)])),
    memory: undefined,
  };
  try {
    const first = run(form, operands, machine, start, 0, dice);
    if (!first.isValid && !first.stray) return undefined;
    const [one, other] = [dice.pick([...start.registers.keys()]), dice.pick([...start.registers.keys()])];
    const areAlike = one !== undefined && machine.meanings.bitsIn(one) === machine.meanings.bitsIn(other);
    if (areAlike && dice.oneIn(3)) start.registers.set(one, start.registers.get(other));
    aim(form, operands, machine, start, dice);
    if (machine.rig.errs?.(form, [...start.registers.values()], start.memory)) return undefined;
    const ends = [0, -1].map((filler) => run(form, operands, machine, start, filler, dice));
    if (ends.some(({ isValid, stray }) => !isValid || stray)) return undefined;
    const [low, high] = ends.map(({ written, flags, memory, taken }) =>
      stateOf(machine, written, flags, memory, taken)
    );
    if ([...low.values(), ...high.values()].includes(undefined)) return undefined;
    return {
      before: stateOf(machine, start.registers, start.flags, start.memory, v.FALSE),
      after: new Map([...low].map(([word, value]) => [word, { value, defined: ~(value ^ high.get(word)) }])),
    };
  } catch (error) {
    if (error instanceof v.NotExpressible) return undefined;
    throw error;
  }
}
