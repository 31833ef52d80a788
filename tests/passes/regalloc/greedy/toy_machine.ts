/** A machine with few registers and every kind of operand constraint, and an interpreter for its code. */

import { type Code, type Displacement, type Instruction, throwingCallOf } from "../../../../core/machine/code.ts";
import { address, def, earlyDef, type Form, form, immediate, tied, use } from "../../../../core/machine/form.ts";
import type { RegisterFile } from "../../../../core/machine/machine.ts";
import {
  FIRST_VIRTUAL,
  hasRegister,
  isVirtual,
  NO_REGISTER,
  type RegisterClass,
  registerSet,
} from "../../../../core/machine/register.ts";

export const INT: RegisterClass = { name: "int", bank: 0, registers: [0, 1, 2, 3, 4, 5], bytes: 4 };
export const LOW: RegisterClass = { name: "low", bank: 0, registers: [1, 2, 3], bytes: 4 };
export const FLOAT: RegisterClass = { name: "float", bank: 1, registers: [32, 33, 34], bytes: 2 };
export const WIDE: RegisterClass = { name: "wide", bank: 1, registers: [32, 33, 34], bytes: 4 };
const CLASSES = [INT, LOW, FLOAT, WIDE];

const MOVES = new Map(CLASSES.map((registers) => [registers, {
  copy: form(`copy ${registers.bytes}`, [def(registers), use(registers)], { isCopy: true }),
  load: form(`load ${registers.bytes}`, [def(registers), address(INT)]),
  store: form(`store ${registers.bytes}`, [use(registers), address(INT)]),
}]));

export const TOY: RegisterFile = {
  movesFor: (registers) => MOVES.get(registers)!,
  calleeSaved: [4, 5],
  stackPointer: 7,
  framePointer: 5,
  basePointer: 4,
  nameOf: (register) => `r${register}`,
};

const clobbers = registerSet([0, 1, 2, 3, 32, 33]);

export const CONSTANT = form("constant", [def(INT), immediate]);
export const RECEIVE = form("receive", [def(INT, 1), def(INT, 0), def(INT, 2), def(FLOAT, 32), def(WIDE, 33)], {
  receives: true,
});
/** Calls preserve r4, but the unwinder does not. */
export const CATCH = form("receive", [def(INT, 0), def(INT, 4)], { receives: true });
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

const POISON = -1;

function truncate(value: number, bytes: number): number {
  return bytes === 4 ? value >>> 0 : value & 0xffff;
}

/** Runs virtual or allocated code for a while, and lists what its calls, observations and return saw. */
export function run(code: Code, seed: number): number[] {
  const registers = new Map<number, number>(), slots = new Map<number, number>(), seen: number[] = [];
  const read = (register: number): number => {
    const remat = isVirtual(register) ? code.virtuals[register - FIRST_VIRTUAL].remat : undefined;
    return remat ? Number(remat.operands[1]) : registers.get(register) ?? POISON;
  };
  const arrive = (): void => [0, 1, 2, 4, 32, 33].forEach((at) => registers.set(at, seed + at + seen.length));

  /** Gives a hash of the instruction's inputs. */
  function execute({ form, operands }: Instruction, throws: (hash: number) => boolean): number {
    const [name, width] = form.template.summary.split(" "), first = operands[0] as number;
    const slotAt = (base: number): number => (operands[base + 2] as Displacement).slot;
    if (name === "copy") registers.set(first, truncate(read(operands[1] as number), +width));
    else if (name === "load") registers.set(first, truncate(slots.get(slotAt(1)) ?? POISON, +width));
    else if (name === "store") slots.set(slotAt(1), truncate(read(first), +width));
    else if (name === "constant") registers.set(first, Number(operands[1]));
    if (width !== undefined || name === "constant") return 0;

    const inputs: number[] = [], defs: [number, number, number][] = [];
    for (let i = 0; i < operands.length; i++) {
      const spec = form.operands[i], register = operands[i] as number;
      if (!("class" in spec)) continue;
      if (spec.kind !== "use") {
        defs.push([register, spec.class.bytes, spec.fixed]);
        if (spec.kind === "earlyDef") registers.set(register, POISON);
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
      registers.set(register, truncate(name === "receive" ? read(fixed) : hash + index, bytes));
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
      arrive();
      break;
    }
    const edge = block.edges[taken], values = edge.arguments.map(read);
    block = code.blocks[edge.target];
    block.parameters.forEach((parameter, index) => registers.set(parameter, values[index]));
  }
  return seen.slice(0, 200);
}
