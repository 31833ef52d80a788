/** A machine with few registers, some of which overlap, and every kind of operand constraint, and an interpreter for its code. */

import { type Code, type Displacement, type Instruction, throwingCallOf } from "../../../core/machine/code.ts";
import { address, def, earlyDef, type Form, form, immediate, tied, use } from "../../../core/machine/form.ts";
import type { RegisterFile } from "../../../core/machine/machine.ts";
import {
  bankOf,
  FIRST_VIRTUAL,
  hasRegister,
  indexOf,
  isVirtual,
  NO_REGISTER,
  physical,
  type RegisterClass,
  registerSet,
  widthOf,
} from "../../../core/machine/register.ts";

export const INT: RegisterClass = { name: "int", bank: 0, registers: [0, 1, 2, 3, 4, 5], bytes: 4 };
export const LOW: RegisterClass = { name: "low", bank: 0, registers: [1, 2, 3], bytes: 4 };
export const FLOAT: RegisterClass = { name: "float", bank: 1, registers: [32, 33, 34], bytes: 2 };
export const WIDE: RegisterClass = { name: "wide", bank: 1, registers: [32, 33, 34], bytes: 4 };

/** Bank 2 has eight units of one byte, which are also four pairs and two quads. */
export const half = (index) => physical(2, index);
export const pair = (index) => physical(2, index, 2);
export const quad = (index) => physical(2, index, 4);
export const HALF: RegisterClass = { name: "half", bank: 2, registers: [0, 1, 2, 3, 4, 5, 6, 7].map(half), bytes: 1 };
export const PAIR: RegisterClass = { name: "pair", bank: 2, registers: [0, 1, 2, 3].map(pair), bytes: 2 };
export const QUAD: RegisterClass = { name: "quad", bank: 2, registers: [0, 1].map(quad), bytes: 4 };
const CLASSES = [INT, LOW, FLOAT, WIDE, HALF, PAIR, QUAD];

const MOVES = new Map(CLASSES.map((registers) => [registers, {
  copy: form(`copy ${registers.bytes}`, [def(registers), use(registers)], { isCopy: true }),
  load: form(`load ${registers.bytes}`, [def(registers), address(INT)]),
  store: form(`store ${registers.bytes}`, [use(registers), address(INT)]),
}]));

export const TOY: RegisterFile = {
  movesFor: (registers) => MOVES.get(registers)!,
  calleeSaved: [4, 5, pair(3)],
  stackPointer: 7,
  framePointer: 5,
  basePointer: 4,
  nameOf: (register) => bankOf(register) === 2 ? `${" hp q"[widthOf(register)]}${indexOf(register)}` : `r${register}`,
};

/** A call destroys one half of p2. */
const clobbers = registerSet([0, 1, 2, 3, 32, 33, quad(0), half(4)]);

export const CONSTANT = form("constant", [def(INT), immediate]);
export const RECEIVE = form("receive", [
  def(INT, 1),
  def(INT, 0),
  def(INT, 2),
  def(FLOAT, 32),
  def(WIDE, 33),
  def(HALF, half(1)),
  def(PAIR, pair(1)),
  def(QUAD, quad(1)),
], {
  receives: true,
});
/** Calls preserve r4, but the unwinder does not. */
export const CATCH = form("receive", [def(INT, 0), def(INT, 4), def(HALF, half(1))], { receives: true });
export const CALL = form("call", [def(INT, 0), use(INT, 1), use(INT, 0), use(WIDE, 32), use(INT)], {
  control: "call",
  clobbers,
});
export const BRANCH = form("branch", [use(INT), use(INT)], { control: "branch" });
export const INDIRECT = form("indirect", [earlyDef(INT), use(INT)], { control: "indirect" });
export const RETURN = form("return", [use(INT, 0), use(FLOAT, 32)], { control: "return" });
export const ADD = form("add", [def(INT), tied(INT), use(INT)], {
  commutes: [1, 2],
  folded: { operand: 2, form: form("add", [def(INT), tied(INT), address(INT)]) },
});

export const OPERATIONS: readonly Form[] = [
  ADD,
  ADD,
  CALL,
  MOVES.get(INT)!.copy,
  form("add", [def(INT), use(INT), use(INT)], { commutes: [1, 2], prefersTie: 1 }),
  form("add", [def(WIDE), tied(WIDE), use(WIDE)], { commutes: [1, 2] }),
  form("subtract", [def(INT), tied(INT), use(INT)], {
    folded: { operand: 2, form: form("subtract", [def(INT), tied(INT), address(INT)]) },
  }),
  form("subtract", [def(FLOAT), tied(FLOAT), use(FLOAT)]),
  form("three", [def(INT), use(INT), use(INT), use(INT)]),
  form("early", [earlyDef(INT), use(INT), use(INT)]),
  form("pair", [def(INT), def(INT), use(INT), tied(INT, 1)]),
  form("shift", [def(INT), tied(INT), use(INT, 1)]),
  form("divide", [def(INT, 0), { ...def(INT, 2), kind: "earlyDef" }, tied(INT), use(INT)]),
  form("narrow", [def(LOW), use(INT), use(LOW)]),
  form("convert", [def(FLOAT), use(INT)]),
  form("convert", [def(INT), use(WIDE), use(FLOAT)]),
  form("convert", [def(WIDE), use(FLOAT)], { prefersTie: 1 }),
  form("convert", [def(FLOAT), use(WIDE)], { prefersTie: 1 }),
  form("observe", [use(INT), use(WIDE)]),
];

/** Operations on registers that overlap. */
export const OVERLAPPING: readonly Form[] = [
  MOVES.get(PAIR)!.copy,
  form("call", [def(HALF, half(1)), def(PAIR, pair(1)), use(PAIR, pair(0)), use(HALF, half(3)), use(HALF, half(2))], {
    control: "call",
    clobbers,
  }),
  form("shuffle", [def(PAIR, pair(0)), use(HALF, half(1)), use(HALF, half(0)), use(PAIR, pair(1))]),
  form("shuffle", [def(HALF, half(2)), def(HALF, half(3)), use(QUAD, quad(0)), use(PAIR, pair(2))]),
  form("add", [def(PAIR), tied(PAIR), use(PAIR)], {
    commutes: [1, 2],
    folded: { operand: 2, form: form("add", [def(PAIR), tied(PAIR), address(INT)]) },
  }),
  form("subtract", [def(HALF), tied(HALF), use(HALF)]),
  form("subtract", [def(QUAD), tied(QUAD), use(PAIR)]),
  form("join", [def(PAIR), use(HALF), use(HALF)], { prefersTie: 1 }),
  form("join", [earlyDef(PAIR), use(HALF), use(PAIR)]),
  form("join", [def(QUAD), use(PAIR), use(HALF)]),
  form("split", [def(HALF), def(HALF), use(PAIR)]),
  form("split", [earlyDef(HALF), def(PAIR), use(QUAD)]),
  form("convert", [def(HALF), use(INT)]),
  form("convert", [def(INT), use(HALF), use(PAIR)]),
  form("observe", [use(HALF), use(PAIR), use(HALF)]),
  form("observe", [use(QUAD)]),
];

const POISON = -1;

function truncate(value: number, bytes: number): number {
  return bytes === 4 ? value >>> 0 : value & (1 << 8 * bytes) - 1;
}

const isInBytes = (register) => !isVirtual(register) && bankOf(register) === 2;
const bytesOf = (register) =>
  Array.from({ length: widthOf(register) }, (_, i) => half(indexOf(register) * widthOf(register) + i));

/** Runs virtual or allocated code for a while, and lists what its calls, observations and return saw. */
export function run(code: Code, seed: number): number[] {
  const registers = new Map<number, number>(), slots = new Map<number, number>(), seen: number[] = [];
  const read = (register: number): number => {
    const remat = isVirtual(register) ? code.virtuals[register - FIRST_VIRTUAL].remat : undefined;
    if (remat) return Number(remat.operands[1]);
    if (!isInBytes(register)) return registers.get(register) ?? POISON;
    return bytesOf(register).reduce((sum, unit, i) => sum | ((registers.get(unit) ?? POISON) & 255) << 8 * i, 0) >>> 0;
  };
  const write = (register: number, value: number): void => {
    if (!isInBytes(register)) registers.set(register, value);
    else bytesOf(register).forEach((unit, i) => registers.set(unit, value >>> 8 * i & 255));
  };
  const arrive = (): void =>
    [0, 1, 2, 4, 32, 33, ...HALF.registers].forEach((at) => write(at, seed + at + seen.length));
  const unwind = (): void => [0, 4, half(1)].forEach((at) => write(at, seed + at + seen.length));

  /** Gives a hash of the instruction's inputs. */
  function execute({ form, operands }: Instruction, throws: (hash: number) => boolean): number {
    const [name, width] = form.template.summary.split(" "), first = operands[0] as number;
    const slotAt = (base: number): number => (operands[base + 2] as Displacement).slot;
    if (name === "copy") write(first, truncate(read(operands[1] as number), +width));
    else if (name === "load") write(first, truncate(slots.get(slotAt(1)) ?? POISON, +width));
    else if (name === "store") slots.set(slotAt(1), truncate(read(first), +width));
    else if (name === "constant") write(first, Number(operands[1]));
    if (width !== undefined || name === "constant") return 0;

    const inputs: number[] = [], defs: [number, number, number][] = [];
    for (let i = 0; i < operands.length; i++) {
      const spec = form.operands[i], register = operands[i] as number;
      if (!("class" in spec)) continue;
      if (spec.kind !== "use") {
        defs.push([register, spec.class.bytes, spec.fixed]);
        if (spec.kind === "earlyDef") write(register, POISON);
      } else if (form.operands[i + 2]?.kind === "displacement") inputs.push(slots.get(slotAt(i++)) ?? POISON);
      else inputs.push(truncate(register === NO_REGISTER ? 0 : read(register), spec.class.bytes));
    }
    if (name === "add") inputs.sort((a, b) => a - b);
    const hash = inputs.reduce((sum, input) => Math.imul(sum ^ sum >>> 15 ^ input, 0x2c1b3c6d) >>> 1, 1 + seen.length);
    if (defs.length === 0 || name === "call") seen.push(hash);
    for (const register of registers.keys()) {
      if (form.clobbers && !isVirtual(register) && hasRegister(form.clobbers, register)) registers.delete(register);
    }
    if (name === "call" && throws(hash)) return hash;
    defs.forEach(([register, bytes, fixed], index) => {
      write(register, truncate(name === "receive" ? read(fixed) : hash + index, bytes));
    });
    return hash;
  }

  arrive();
  for (let block = code.blocks[0]; seen.length < 200;) {
    const call = block.instructions[throwingCallOf(block)];
    let taken = 0;
    for (const instruction of block.instructions) {
      const throws = (hash: number): boolean => instruction === call && (hash >> 8) % 3 === 0;
      const hash = execute(instruction, throws);
      if (instruction.form === RETURN) return seen;
      if (instruction.form === BRANCH || instruction.form === INDIRECT) taken = (hash >> 8) % block.edges.length;
      if (instruction.form === INDIRECT) seen.push(hash);
      if (!throws(hash)) continue;
      taken = 1;
      unwind();
      break;
    }
    const edge = block.edges[taken], values = edge.arguments.map(read);
    block = code.blocks[edge.target];
    block.parameters.forEach((parameter, index) => registers.set(parameter, values[index]));
  }
  return seen.slice(0, 200);
}
