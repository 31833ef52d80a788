/**
 * The operations that work lane by lane: which they are, and their vector forms with their prices.
 *
 * @module
 */

import { Flag } from "../../../core/dag/flags.ts";
import type { Call, Computation, Instruction } from "../../../core/ir/instruction.ts";
import { scalarOf, type Type } from "../../../core/ir/type.ts";
import type { Operation, Value } from "../../../core/ir/value.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { BOOLEAN, integerOf, truthOf } from "../simplify/constants.ts";
import { lanesOf, shapedLike, type VectorCode } from "./code.ts";
import { type CostRow, laneBitsOf, operationOf } from "./costs.ts";

function byRow(rows: Partial<Record<CostRow, string>>): Map<string, CostRow> {
  return new Map(
    Object.entries(rows).flatMap(([row, names]) => names.split(" ").map((name) => [name, row as CostRow])),
  );
}

const OPCODES = byRow({
  add: "add sub and or xor freeze bitcast",
  multiply: "mul",
  shift: "shl lshr",
  signedShift: "ashr",
  divideByConstant: "udiv sdiv urem srem",
  compare: "icmp",
  select: "select",
  float: "fadd fsub fmul fneg fcmp",
  floatDivide: "fdiv",
  convert: "sitofp fptosi",
  convertLarge: "uitofp fptoui",
  resize: "zext sext trunc",
  resizeFloat: "fpext fptrunc",
});

const INTRINSICS = byRow({
  shift: "fshl fshr",
  minMax: "smin smax umin umax abs",
  saturate: "sadd.sat uadd.sat ssub.sat usub.sat",
  ctpop: "ctpop",
  bswap: "bswap",
  float: "fmuladd fabs copysign",
  floatDivide: "sqrt",
  floatMinMax: "minnum maxnum",
  round: "floor ceil ftrunc rint nearbyint",
});

/** The operations that take several of their row's steps, or none. */
const STEPS: Readonly<Record<string, number | undefined>> = {
  freeze: 0,
  bitcast: 0,
  fmuladd: 2,
  copysign: 3,
  fshl: 3,
  fshr: 3,
};

/** The low bits of their results depend only on the low bits of their operands. */
export const MODULAR: readonly string[] = ["add", "sub", "mul", "and", "or", "xor"];

/** The operations that may take turns in one vector. Both are done, and a shuffle picks. */
const OPPOSITES: Readonly<Record<string, string | undefined>> = { fadd: "fsub", fsub: "fadd" };

/** Promises about integers may not hold of a narrower lane, or of a sum in another order. */
const FAST_MATH = Flag.nnan | Flag.ninf | Flag.nsz | Flag.arcp | Flag.contract | Flag.afn | Flag.reassoc;

export function fastMathOf(instruction: Instruction): number {
  return (instruction as Computation | Call).flags & FAST_MATH;
}

/** The operands that become vectors. */
export function inputsOf(instruction: Instruction): readonly Value[] {
  if (instruction.opcode !== "call") return instruction.operands;
  return instruction.operands.slice(1, operationOf(instruction) === "abs" ? 2 : undefined);
}

/** Whether it is on scalars that fit in lanes, and has a vector form. None of those can trap. */
export function isLanewise(instruction: Instruction, lowering: Lowering): boolean {
  const name = operationOf(instruction);
  const row = instruction.opcode === "call" ? INTRINSICS.get(name) : OPCODES.get(name);
  if (row === undefined) return false;
  const inputs = inputsOf(instruction);
  if (![instruction, ...inputs].every(({ type }) => type.kind !== "vector" && laneBitsOf(type, lowering) > 0)) {
    return false;
  }
  if (row === "divideByConstant") return (integerOf(inputs[1]) ?? 0n) > 0n;
  return name !== "fshl" && name !== "fshr" || inputs[2].kind === "scalar";
}

/** Whether they may be lanes of one vector. */
export function areAlike(a: Instruction, b: Instruction): boolean {
  const name = operationOf(a);
  return a.type === b.type && (name === operationOf(b) || OPPOSITES[name] === b.opcode) &&
    inputsOf(a).at(-1)?.type === inputsOf(b).at(-1)?.type &&
    (a as Computation).indices[0] === (b as Computation).indices[0];
}

/** Whether each lane is known to be the extension of one that is half as wide. */
function isHalfWide(code: VectorCode, value: Value, bits: number): boolean {
  const number = integerOf(value);
  if (number !== undefined) return BigInt.asIntN(bits / 2, number) === number;
  const made = code.definitions.get(value);
  const constant = made?.operands.length === 2 ? integerOf(made.operands[1]) ?? -1n : -1n;
  if (made?.opcode === "and") return constant >> BigInt(bits / 2) === 0n;
  if (made?.opcode === "lshr") return constant >= bits / 2;
  return made?.opcode === "zext" || made?.opcode === "sext" && bits < 64;
}

function chargeMask(code: VectorCode, mask: Value, bits: number): void {
  if (mask.type.kind === "vector") code.chargeResize(mask.type.length, code.maskBitsOf(mask), bits);
}

function charge(code: VectorCode, name: string, type: Type, inputs: readonly Value[]): void {
  const last = inputs.at(-1)!;
  const lanes = lanesOf(last);
  const bits = Math.max(code.bitsOf(type), code.bitsOf(last.type));
  let row = INTRINSICS.get(name) ?? OPCODES.get(name)!;
  let steps = STEPS[name] ?? 1;
  if (bits === 1 && /^(and|or|xor|select|freeze)$/.test(name)) {
    const held = code.maskBitsOf(inputs[0]);
    for (const other of inputs.slice(1)) if (other.kind === "local") chargeMask(code, other, held);
    return code.charge("add", lanes, held);
  }
  if (row === "select") chargeMask(code, inputs[0], bits);
  else if ((row === "shift" || row === "signedShift") && !code.isSplat(last)) row = "shiftByLanes";
  else if (row === "multiply" && bits > 16 && inputs.every((input) => isHalfWide(code, input, bits))) row = "add";
  else if (row === "convert" && code.bitsOf(name === "sitofp" ? last.type : type) !== 32) row = "convertLarge";
  else if (row === "divideByConstant") {
    const divisor = integerOf(last);
    if (divisor === undefined) steps = Infinity;
    else if ((divisor & divisor - 1n) === 0n) [row, steps] = name[0] === "s" ? ["signedShift", 4] : ["shift", 1];
  }
  if (steps > 0) code.charge(row, lanes, bits, steps);
  code.hold(lanes, bits);
}

/** Writes an operation, as `operationOf` names it, on vectors. `element` is the type of the result's lanes. */
export function operate(
  code: VectorCode,
  name: string,
  element: Type,
  inputs: readonly Value[],
  { flags = 0, indices = [] }: Partial<Pick<Operation, "flags" | "indices">> = {},
): Value {
  if (OPCODES.get(name) === "resize") return code.resize(inputs[0], code.bitsOf(element), name as "zext" | "sext");
  const type = shapedLike(inputs.at(-1)!, element);
  if (type.kind === "vector") charge(code, name, type, inputs);
  if (OPCODES.has(name)) return code.compute(name as Operation["opcode"], type, inputs, { flags, indices });
  const operands = name === "abs" ? [inputs[0], truthOf(BOOLEAN, false)] : inputs;
  return code.call(name === "ftrunc" ? "trunc" : name, type, operands, flags);
}

/** Writes the vector form of a scalar instruction. */
export function operateLike(code: VectorCode, scalar: Instruction, inputs: readonly Value[]): Value {
  const { indices } = scalar as Computation;
  return operate(code, operationOf(scalar), scalarOf(scalar.type), inputs, { flags: fastMathOf(scalar), indices });
}
