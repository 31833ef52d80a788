/**
 * Copy and constant propagation over single registers, by value numbering within extended basic blocks.
 *
 * Each read goes to the register that has held its value the longest, which for zero is r1. The later copies then
 * mostly die. An instruction that leaves its register as it was is dropped.
 *
 * @module
 */

import {
  type Form,
  type Instruction,
  type MachineBlock,
  makeAt,
  type Register,
  type RegisterOperand,
  unitsOf,
  widthOf,
} from "../../kit/mod.ts";
import {
  ADD,
  AND,
  ANDI,
  CLR,
  EOR,
  LDI,
  LSL,
  LSR,
  MOV,
  MOVW,
  MUL,
  opcodeOf,
  OR,
  ORI,
  ST_STEP,
  SUB,
  SWAP,
} from "../instructions.ts";
import { numberOf, numbersFrom, r, Y, ZERO } from "../registers.ts";
import { type BlockPass, type Live, unitsWritten } from "./liveness.ts";

/** A constant is its own number. Those from here on stand for what is not known. */
const FIRST_UNKNOWN = 256;
const ALL = numbersFrom(0, 31).map((number) => r(number));

/** What each register holds, and since when. Both are by the register. */
class Contents {
  constructor(
    private readonly clock: { now: number },
    readonly values = ALL.map(() => clock.now++),
    readonly since = ALL.map(() => 0),
  ) {
    this.values[ZERO] = 0;
    this.since[ZERO] = -1;
  }

  copy(): Contents {
    return new Contents(this.clock, this.values.slice(), this.since.slice());
  }

  #set(register: Register, value = this.clock.now++): void {
    this.values[register] = value;
    this.since[register] = register === ZERO && value === 0 ? -1 : this.clock.now++;
  }

  /** What a move puts in its register, or `undefined` for any other instruction. */
  movedBy({ form, operands }: Instruction): number | undefined {
    return form === MOV ? this.values[operands[1] as Register] : form === LDI ? Number(operands[1]) : undefined;
  }

  run(instruction: Instruction): void {
    const { form, operands } = instruction;
    const isZero = form === CLR || form === MUL && operands.some((each) => this.values[each as Register] === 0);
    const value = isZero ? 0 : this.movedBy(instruction);
    const written = unitsWritten(instruction);
    if (written !== 0) { for (const register of ALL) if (written & unitsOf(register)) this.#set(register, value); }
  }

  /** The one of `choices` that has had the register's value for longest. Y may be anywhere in the frame. */
  oldest(register: Register, choices: readonly Register[]): Register {
    let best = register;
    for (const other of choices) {
      const isOlder = this.values[other] === this.values[register] && this.since[other] < this.since[best];
      if (isOlder && (unitsOf(other) & unitsOf(Y)) === 0) best = other;
    }
    return best;
  }
}

/** Runs `work` on each block, with what its registers hold at the start. `work` must bring that up to the end. */
function withContents(
  blocks: readonly MachineBlock[],
  work: (instructions: readonly Instruction[], after: readonly Live[], held: Contents) => Instruction[],
): BlockPass {
  const clock = { now: FIRST_UNKNOWN };
  const entries = blocks.map((): number[] => []);
  blocks.forEach(({ edges }, index) => edges.forEach(({ target }) => entries[target].push(index)));
  const ends: (Contents | undefined)[] = [];
  return (instructions, after, index) => {
    const inherited = entries[index].length === 1 ? ends[entries[index][0]] : undefined;
    const held = ends[index] = inherited?.copy() ?? new Contents(clock);
    return work(instructions, after, held);
  };
}

function readingOldest(instruction: Instruction, held: Contents): Instruction {
  const { form, operands, position } = instruction;
  // Storing a part of the pointer that is stepped is undefined.
  if (!opcodeOf(form) || form === ST_STEP) return instruction;
  const isByteRead = (index: number): boolean =>
    form.operands[index].kind === "use" && widthOf(operands[index] as Register) === 1;
  const oldest = (index: number): Register =>
    held.oldest(operands[index] as Register, (form.operands[index] as RegisterOperand).class.registers);
  return makeAt(position, form, ...operands.map((operand, index) => isByteRead(index) ? oldest(index) : operand));
}

const ZERO_IS_NEUTRAL: readonly Form[] = [ADD, OR, EOR];
const KEEP_ZERO: readonly Form[] = [AND, ANDI, LSL, LSR, SWAP];

/** A move that gives the same result, if there is one. Requires: the flags are dead. */
function asMove({ form, operands, position }: Instruction, { values }: Contents): Instruction | undefined {
  const [target, source] = operands as Register[];
  const copyOf = (register: Register): Instruction => makeAt(position, MOV, target, register);
  if (KEEP_ZERO.includes(form) && values[target] === 0) return copyOf(target);
  if ((ZERO_IS_NEUTRAL.includes(form) || form === SUB) && values[source] === 0) return copyOf(target);
  if (ZERO_IS_NEUTRAL.includes(form) && values[target] === 0) return copyOf(source);
  if (form === AND && values[source] === 0) return copyOf(source);
  if (form !== ANDI && form !== ORI || values[target] >= FIRST_UNKNOWN) return undefined;
  const known = BigInt(values[target]);
  return makeAt(position, LDI, target, form === ANDI ? known & operands[1] as bigint : known | operands[1] as bigint);
}

export function propagate(blocks: readonly MachineBlock[]): BlockPass {
  return withContents(blocks, (instructions, after, held) =>
    instructions.flatMap((original, i) => {
      const read = readingOldest(original, held);
      const instruction = !after[i].flags && asMove(read, held) || read;
      const moved = held.movedBy(instruction);
      if (moved !== undefined && moved === held.values[instruction.operands[0] as Register]) return [];
      held.run(instruction);
      return [instruction];
    }));
}

/** The `movw` that does what two moves do, from any pair that has both values. */
function asPair(first: Instruction, second: Instruction, held: Contents): Instruction | undefined {
  const [one, other] = [first, second].map((each) => held.movedBy(each));
  if (one === undefined || other === undefined || second.operands[1] === first.operands[0]) return undefined;
  const [from, to] = [first, second].map(({ operands }) => numberOf(operands[0] as Register));
  if ((from ^ to) !== 1) return undefined;
  const [low, high] = from < to ? [one, other] : [other, one];
  // r0 and r1 come last, so that a handler does not save them for this.
  const source = ALL.findLastIndex((register, n) =>
    n % 2 === 0 && held.values[register] === low && held.values[r(n + 1)] === high
  );
  return source < 0 ? undefined : makeAt(second.position, MOVW, r(from & ~1, 2), r(source, 2));
}

/** Joins neighbouring moves into `movw`. */
export function pairMoves(blocks: readonly MachineBlock[]): BlockPass {
  return withContents(blocks, (instructions, _, held) => {
    const out: Instruction[] = [];
    for (let i = 0; i < instructions.length; i++) {
      const pair = i + 1 < instructions.length ? asPair(instructions[i], instructions[i + 1], held) : undefined;
      out.push(pair ?? instructions[i]);
      held.run(instructions[i]);
      if (pair) held.run(instructions[++i]);
    }
    return out;
  });
}
