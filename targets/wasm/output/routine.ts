/**
 * Writes one function's code, as text or as bytes. It leaves a gap wherever a symbol or a type is named, since their
 * numbers and spellings belong to the whole module.
 *
 * @module
 */

import { type Displacement, displacement, type Instruction } from "../../../core/machine/code.ts";
import type { Form, RegisterOperand } from "../../../core/machine/form.ts";
import { FIRST_VIRTUAL, type RegisterClass } from "../../../core/machine/register.ts";
import { type LinkSymbol, runtimeSymbol } from "../../../core/object/symbol.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { signedLeb, unsignedLeb } from "../../../core/support/leb128.ts";
import { NO_POSITION, type Position, refuse } from "../../../core/support/refusal.ts";
import { isData } from "../symbols.ts";
import { wasmTraitsOf } from "../traits.ts";
import { CLASSES, EXNREF, type FunctionType, functionType } from "../types.ts";
import { opcodes } from "./opcodes.ts";
import type { Segment } from "./segments.ts";

export interface Gap {
  readonly at: number;
  /**
   * A function to call; an address in a constant, in an access's offset or in data; a variable's offset in its thread's
   * block; a function's number in a custom section; the type of a call or of a block; a global; or an exception's tag.
   */
  readonly kind:
    | "callee"
    | "constant"
    | "offset"
    | "word"
    | "threadLocal"
    | "index"
    | "type"
    | "blockType"
    | "global"
    | "tag";
  readonly name: string;
  readonly addend: number;
  /** Of a call, as its caller sees it; of a block; or of a global's value. */
  readonly type: FunctionType;
  /** Of a call in the text: how far it lies from its function's position, which a cached routine cannot know. */
  readonly distance?: number;
  /** The call was written with `...` in another place than its callee has it. */
  readonly isRetyped?: boolean;
  /** Of the address of an `OwnTable`. */
  readonly table?: Segment;
}

/** A variable that a pass has made for one function, and that the module does not list. */
export interface OwnTable extends LinkSymbol {
  readonly table: Segment;
}

/** Whether it stands for a function's number, and not for its address. */
export function isNumber({ kind }: Gap): boolean {
  return kind === "callee" || kind === "index";
}

/** Whether it stands for a function, a variable or a block's address. */
export function namesSymbol({ kind }: Gap): boolean {
  return kind !== "global" && kind !== "type" && kind !== "blockType" && kind !== "tag";
}

/** Whether its number is written as a signed one. */
export function isSigned({ kind }: Gap): boolean {
  return kind === "constant" || kind === "threadLocal" || kind === "blockType";
}

/** It is plain data. */
export interface Routine<Body> {
  readonly length: number;
  /** From the locals to the last `end`. */
  readonly body: Body;
  readonly gaps: readonly Gap[];
}

/** Writes instructions. Each call adds to the latest. */
export interface Medium<Body> {
  readonly length: number;
  locals(classes: readonly RegisterClass[]): void;
  instruction(mnemonic: string): void;
  /** Immediates that assembly leaves out. */
  implied(bytes: readonly number[]): void;
  /** Words that the binary format leaves out. */
  spelled(text: string): void;
  index(value: number): void;
  indexPair(first: number, second: number): void;
  indices(values: readonly number[]): void;
  constant(type: string, bits: bigint): void;
  beforeGap(): void;
  finish(): Body;
}

const bytesOf = (bits: bigint, count: number): number[] =>
  Array.from({ length: count }, (_, i) => Number(bits >> BigInt(8 * i) & 0xffn));

/** In hexadecimal, since the assembler refuses to round. Requires: it is not a NaN. */
function floatText(type: string, bits: bigint): string {
  const [fractionBits, bias] = type === "f32" ? [23, 127] : [52, 1023];
  const sign = bits < 0n ? "-" : "";
  const exponent = Number(bits >> BigInt(fractionBits)) & 2 * bias + 1;
  const fraction = BigInt.asUintN(fractionBits, bits);
  if (exponent > 2 * bias) return `${sign}infinity`;
  const significand = exponent === 0 ? fraction : fraction | 1n << BigInt(fractionBits);
  return `${sign}0x${significand.toString(16)}p${Math.max(exponent, 1) - bias - fractionBits}`;
}

export function textMedium(): Medium<string> {
  let text = "";
  function write(more: string): void {
    text += more;
  }
  return {
    get length(): number {
      return text.length;
    },
    locals(classes): void {
      if (classes.length > 0) write(`\n\t.local ${classes.map(({ name }) => name).join(", ")}`);
    },
    instruction: (mnemonic) => write(`\n\t${mnemonic}`),
    implied(): void {},
    spelled: write,
    index: (value) => write(` ${value}`),
    indexPair: (first, second) => write(` ${first}, ${second}`),
    indices: (values) => write(` {${values.join(", ")}}`),
    constant(type, bits): void {
      text += ` ${type[0] === "i" ? bits : type[0] === "f" ? floatText(type, bits) : bytesOf(bits, 16).join(", ")}`;
    },
    beforeGap: () => write(" "),
    finish: () => `${text}\n`,
  };
}

export function typeCode(registers: RegisterClass): number {
  return registers === EXNREF ? 0x69 : 0x7f - CLASSES.indexOf(registers);
}

export function binaryMedium(): Medium<Uint8Array> {
  const out = new ByteBuffer();
  const known = opcodes();
  const index = (value: number): void => value < 0x80 ? out.byte(value) : out.bytes(unsignedLeb(value));
  return {
    get length(): number {
      return out.length;
    },
    locals(classes): void {
      const starts = [...classes.keys()].filter((i) => classes[i] !== classes[i - 1]);
      index(starts.length);
      starts.forEach((start, i) =>
        out.bytes([...unsignedLeb((starts[i + 1] ?? classes.length) - start), typeCode(classes[start])])
      );
    },
    instruction: (mnemonic) => known.get(mnemonic)!.forEach((byte) => out.byte(byte)),
    implied: (bytes) => bytes.forEach((byte) => out.byte(byte)),
    spelled(): void {},
    index,
    indexPair: (first, second) => [first, second].forEach(index),
    indices: (values) => [values.length - 1, ...values].forEach(index),
    constant: (type, bits) => out.bytes(type[0] === "i" ? signedLeb(bits) : bytesOf(bits, Number(type.slice(1)) / 8)),
    beforeGap(): void {},
    finish: () => out.copy(),
  };
}

export interface Out {
  readonly medium: Medium<unknown>;
  /** Of the function that is being written. */
  readonly results: readonly RegisterClass[];
  readonly gap: (kind: Gap["kind"], target?: Displacement, type?: FunctionType, call?: Instruction) => void;
}

export type Immediates = (instruction: Instruction, out: Out) => void;

export const NO_RESULT = 0x40;
const STACK_POINTER = displacement({ symbol: runtimeSymbol("__stack_pointer") });

/** An access claims the alignment of its size. Unless it is atomic, that is only a hint, and may be untrue. */
export function access(bytes: number, at: number): Immediates {
  const align = [Math.log2(bytes)];
  return ({ operands, position }, { medium, gap }) => {
    const place = operands[at] as Displacement;
    medium.implied(align);
    if (!place.symbol) medium.index(place.offset);
    else if (isData(place.symbol)) gap("offset", place);
    else refuse("Cannot read or write code on wasm32: it is not in memory", position);
  };
}

function withLane(place: Immediates): Immediates {
  return (instruction, out) => {
    place(instruction, out);
    out.medium.spelled(",");
    out.medium.index(Number(instruction.operands.at(-1)));
  };
}

function call({ operands: specs, defCount, isTailCall }: Form, isDirect: boolean): Immediates {
  const classes = specs.map((spec) => (spec as RegisterOperand).class);
  const parameters = classes.slice(defCount + 1);
  return (instruction, { medium, results, gap }) => {
    const type = functionType({
      parameters,
      results: isTailCall ? results : classes.slice(0, defCount),
    });
    if (isDirect) {
      return gap("callee", instruction.operands[defCount] as Displacement, type, instruction);
    }
    gap("type", undefined, type);
    medium.implied([0]);
  };
}

function constant(type: string): Immediates {
  return ({ operands }, { medium, gap }) => {
    const value = operands.at(-1) as bigint | Displacement;
    if (typeof value === "bigint") medium.constant(type, value);
    else if (value.constant) medium.constant("v128", value.constant.bits);
    else if (isData(value.symbol!) || value.offset === 0) gap("constant", value);
    else {
      gap("constant", { ...value, offset: 0 });
      medium.instruction("i32.const");
      medium.constant("i32", BigInt(value.offset));
      medium.instruction("i32.add");
    }
  };
}

function immediatesOf(form: Form): Immediates | undefined {
  const { immediates, write } = wasmTraitsOf(form);
  const place = form.memory && access(form.memory.bytes, form.firstDisplacement);
  if (place) return immediates === "lane" ? withLane(place) : place;
  switch (immediates) {
    case "local":
      return ({ operands }, { medium }) => medium.index(operands[0] as number - FIRST_VIRTUAL);
    case "stackPointer":
      return (_, { gap }) => gap("global", STACK_POINTER, "i32");
    case "global": {
      const { name } = (form.operands[0] as RegisterOperand).class;
      return ({ operands }, { gap }) => gap("global", operands.at(-1) as Displacement, name);
    }
    case "memory":
      return (_, { medium }) => medium.index(0);
    case "twoMemories":
      return (_, { medium }) => medium.indexPair(0, 0);
    case "constant":
      return constant((form.operands[0] as RegisterOperand).class.name);
    case "lane":
      return ({ operands }, { medium }) => medium.index(Number(operands.at(-1)));
    case "callee":
      return call(form, true);
    case "calleeType":
      return call(form, false);
    case "depth":
      return ({ operands }, { medium }) => medium.index(operands[0] as number);
    case "depths":
      return ({ operands }, { medium }) => medium.indices(operands as readonly number[]);
    case "blockType":
      return (_, { medium }) => medium.implied([NO_RESULT]);
    case undefined:
      return write;
  }
}

interface Spelling {
  readonly mnemonic: string;
  readonly immediates: Immediates | undefined;
}

const spellings = new WeakMap<Form, Spelling>();

function spellingOf(form: Form): Spelling {
  let spelling = spellings.get(form);
  if (spelling === undefined) {
    spelling = { mnemonic: form.template.lines[0].mnemonic, immediates: immediatesOf(form) };
    spellings.set(form, spelling);
  }
  return spelling;
}

/** `locals` leaves out the parameters. `origin` is the function's position, if it has one. */
export function writeRoutine<Body>(
  medium: Medium<Body>,
  instructions: readonly Instruction[],
  locals: readonly RegisterClass[],
  results: readonly RegisterClass[],
  origin: Position = NO_POSITION,
): Routine<Body> {
  const gaps: Gap[] = [];
  function gap(kind: Gap["kind"], target?: Displacement, type = "", call?: Instruction): void {
    medium.beforeGap();
    gaps.push({
      at: medium.length,
      kind,
      name: target?.symbol?.name ?? "",
      addend: target?.offset ?? 0,
      type,
      distance: call && origin !== NO_POSITION ? call.position - origin : undefined,
      isRetyped: call && wasmTraitsOf(call.form).isRetyped === true,
      table: (target?.symbol as Partial<OwnTable> | undefined)?.table,
    });
  }
  const out = { medium, results, gap };
  medium.locals(locals);
  for (const instruction of instructions) {
    const { form } = instruction;
    const { mnemonic, immediates } = spellingOf(form);
    medium.instruction(mnemonic);
    immediates?.(instruction, out);
  }
  medium.instruction("end_function");
  return { body: medium.finish(), length: medium.length + GAP_BYTES * gaps.length, gaps };
}

/** About what the engine spends on a gap. */
const GAP_BYTES = 64;
