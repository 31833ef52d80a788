/** Turns an instruction's modifiers and operands into the readers and writers that its step is made of. */

import { type Format, FORMATS, fromNumber, toNumber } from "./float.ts";
import { GARBAGE, WINDOWS } from "./memory.ts";
import { type Declaration, fault, type Instruction, type Operand, type Scope, type Variable } from "./syntax.ts";
import { SPECIAL_REGISTERS, type Thread } from "./thread.ts";

export type Step = (thread: Thread) => void;
export type Reader = (thread: Thread) => bigint;
export type Writer = (thread: Thread, value: bigint) => void;
/** What each mnemonic means. */
export type Meanings = Record<string, (d: Decoder) => Step>;

export interface Type {
  /** Of all lanes together. */
  bits: number;
  lanes: number;
  signed: boolean;
  format?: Format;
}

export function typeNamed(name: string): Type | undefined {
  if (name === "pred") return { bits: 1, lanes: 1, signed: false };
  const [, kind, width, pair] = /^([bsuf]|bf)(8|16|32|64|128)(x2)?$/.exec(name) ?? [], lanes = pair ? 2 : 1;
  return kind ? { bits: lanes * Number(width), lanes, signed: kind === "s", format: FORMATS[kind + width] } : undefined;
}

export const [PRED, U32, U64] = ["pred", "u32", "u64"].map((name) => typeNamed(name)!);

export function literalBits(operand: Operand & { value: bigint }, bits: number, format?: Format) {
  if (operand.kind !== "float" || operand.bits === bits) return operand.value;
  if (!format) fault(`A float of ${operand.bits} bits stands for an integer of ${bits}`);
  return fromNumber(format, toNumber(FORMATS[`f${operand.bits}`], operand.value));
}

export class Decoder {
  mnemonic: string;
  /** Those that nothing has asked for yet. Any that is left over makes the instruction unknown. */
  modifiers: string[];
  operands: Operand[];

  constructor(readonly instruction: Instruction, readonly slotOf: (variable: Variable, name: string) => number) {
    [this.mnemonic, ...this.modifiers] = instruction.opcode.split(".");
    this.operands = [...instruction.operands];
  }

  oneOf<T extends string>(...choices: T[]) {
    const index = this.modifiers.findIndex((each) => choices.includes(each as T));
    return index < 0 ? undefined : this.modifiers.splice(index, 1)[0] as T;
  }

  has = (modifier: string) => this.oneOf(modifier) !== undefined;
  need = <T extends string>(...choices: T[]) =>
    this.oneOf(...choices) ?? fault(`Expected one of .${choices.join(" .")}`);
  type = () => typeNamed(this.oneOf(...this.modifiers.filter(typeNamed)) ?? fault("Expected a type"))!;
  operand = () => this.operands.shift() ?? fault("Too few operands");

  isFloat() {
    return this.modifiers.some((each) => typeNamed(each)?.format);
  }

  /** The next operand's items, or the operand alone. */
  list() {
    const operand = this.operand();
    return operand.kind === "list" ? operand.items : [operand];
  }

  lookUp(operand: Operand): Declaration | undefined {
    if (operand.kind !== "name") return undefined;
    const [, prefix, index] = /^(.*?)(0|[1-9]\d*)?$/.exec(operand.name)!;
    for (let scope: Scope | undefined = this.instruction.scope; scope; scope = scope.parent) {
      const range = scope.names.get(`${prefix}<>`) as Variable | undefined;
      const found = scope.names.get(operand.name) ?? (range && Number(index) < range.count! ? range : undefined);
      if (found) return found;
    }
    return undefined;
  }

  declared<K extends Declaration["kind"]>(kind: K, operand = this.operand()) {
    const found = this.lookUp(operand);
    if (found?.kind !== kind) fault(`Expected a ${kind}, found "${"name" in operand ? operand.name : operand.kind}"`);
    return found as Declaration & { kind: K };
  }

  /** Only loads, stores and conversions are `loose`, taking a register wider than their type. */
  register(operand: Operand, type: Type, loose: boolean) {
    const variable = this.declared("variable", operand), { name } = operand as { name: string }, { bits } = variable;
    if (variable.space !== "reg") fault(`"${name}" is not a register`);
    if (loose ? bits < type.bits : bits !== type.bits) fault(`"${name}" has ${bits} bits, not ${type.bits}`);
    return this.slotOf(variable, name);
  }

  /** Reads the operand, as a negative number if the type is signed and its top bit is set. */
  source(type: Type, operand = this.operand(), loose = false): Reader {
    const { bits } = type, wrap = type.signed ? BigInt.asIntN : BigInt.asUintN;
    if (operand.kind === "integer" || operand.kind === "float") {
      const value = bits === 1 ? BigInt(operand.value !== 0n) : wrap(bits, literalBits(operand, bits, type.format));
      return () => value;
    }
    if (operand.kind !== "name") return fault(`Expected a value, found a ${operand.kind}`);
    const found = this.lookUp(operand), { offset } = operand;
    if (!found) {
      const read = SPECIAL_REGISTERS[operand.name] ?? fault(`"${operand.name}" is not declared`);
      return (t) => wrap(bits, BigInt(read(t)));
    }
    if (found.kind === "function") return (t) => t.device.addressOf(found);
    if (found.kind === "variable" && found.space !== "reg") {
      const window = operand.generic ? WINDOWS[found.space] : 0n;
      return (t) => wrap(bits, BigInt(t.objectOf(found).start) + offset + window);
    }
    const slot = this.register(operand, type, loose);
    if (offset) return (t) => wrap(bits, (t.registers[slot] ?? GARBAGE) + offset);
    if (operand.negated) return (t) => ~(t.registers[slot] ?? GARBAGE) & 1n;
    return (t) => wrap(bits, t.registers[slot] ?? GARBAGE);
  }

  /** Writes the operand, extending the value as its type says. */
  target(type: Type, operand = this.operand(), loose = false): Writer {
    if (operand.kind === "name" && operand.name === "_") return () => {};
    const slot = this.register(operand, type, loose), { bits } = type;
    const wrap = type.signed ? BigInt.asIntN : BigInt.asUintN;
    return (t, value) => void (t.registers[slot] = wrap(bits, value));
  }

  /** The step of an instruction that computes its first operand from the others. */
  compute(result: Type, sources: Type[], operate: (...values: bigint[]) => bigint | boolean | number): Step {
    const write = this.target(result), reads = sources.map((type) => this.source(type)), [a, b] = reads;
    if (reads.length === 2) return (t) => write(t, BigInt(operate(a(t), b(t))));
    return (t) => write(t, BigInt(operate(...reads.map((read) => read(t)))));
  }

  /** The same, with `count` sources of one type, lane by lane. */
  lanewise(type: Type, count: number, operate: (...values: bigint[]) => bigint): Step {
    const lane = (values: bigint[], index: number) => operate(...values.map((value) => laneOf(type, value, index)));
    const both = (...values: bigint[]) => BigInt.asUintN(16, lane(values, 0)) | lane(values, 1) << 16n;
    return this.compute(type, Array(count).fill(type), type.lanes === 1 ? operate : both);
  }
}

export function laneOf({ bits, lanes, signed }: Type, value: bigint, index: number) {
  return (signed ? BigInt.asIntN : BigInt.asUintN)(bits / lanes, value >> BigInt(index * bits / lanes));
}
