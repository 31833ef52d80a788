/**
 * What a target's instructions do, and what its patterns assume of each other. The compiler never reads this: the prover
 * does, and so do the tests that hold it against the real instructions.
 *
 * @module
 */

import type { Op } from "../dag/op.ts";
import type { ValueType } from "../dag/value_type.ts";
import type { Form } from "../machine/form.ts";
import type { Line, Token, Tokens } from "../machine/line.ts";
import type { Register } from "../machine/register.ts";
import type { Target } from "../target/target.ts";
import type { Bits } from "./bits.ts";

/** Immediates, condition codes and offsets are signed numbers of this width, which holds any that a pattern computes. */
export const NUMBER_BITS = 128;

/** An address as a pattern spelled it out. */
export interface AddressParts {
  /** The whole base register. */
  readonly base?: Bits;
  /** The whole index register. */
  readonly index?: Bits;
  /** A number. */
  readonly scale: Bits;
  /** A number. */
  readonly offset: Bits;
  /** The address of the symbol or of the pooled constant, without the offset. */
  readonly symbol?: Bits;
  /** As in a `Displacement`. */
  readonly mode: string;
}

/** What may be said of an instruction's operands, and what it leaves open. */
export interface Conditions {
  /** The instruction cannot be encoded, or traps, unless this holds. `what` completes "needs". */
  require(claim: Bits, what: string): void;
  /** The linker refuses a program unless this holds, as it does when a symbol is out of reach. */
  linked(claim: Bits): void;
  /** Bits that the manual leaves undefined. */
  anything(width: number): Bits;
}

/** The processor, as one line of a form sees it. An operand is one of the line's, or one token of it. */
export interface Processor extends Conditions {
  /** The form that the line is part of. */
  readonly form: Form;
  /** The line's own address. */
  readonly here: Bits;
  /** A whole register: a hole's, or one that the line names. */
  register(operand: Tokens | Token | Register): Bits;
  /** Writes a whole register. */
  setRegister(operand: Tokens | Token | Register, value: Bits): void;
  /** The number in an immediate's or a condition's hole, or one that the line spells out. */
  number(operand: Tokens | Token): Bits;
  /** Where the address in a hole points, for an access of so many bytes. */
  address(operand: Tokens | Token, bytes?: number): Bits;
  /** The parts of an address or a symbol in a hole, for an instruction that puts them together in its own way. */
  parts(operand: Tokens | Token): AddressParts;
  /** One bit. */
  flag(name: string): Bits;
  /** Writes some of the flags. */
  setFlags(values: Readonly<Record<string, Bits>>): void;
  /** The integer that lies at an address. */
  load(address: Bits, bytes: number): Bits;
  /** Puts an integer of whole bytes at an address. */
  store(address: Bits, value: Bits): void;
  /** Goes to a block, or forward to a local label, if the claim holds. */
  jump(operand: Tokens | Token, claim: Bits): void;
  /** The first instruction after an earlier local label, such as `1b`, and its address. */
  labelled(label: string): { readonly line: Line; readonly address: Bits };
}

/** What the lines with one mnemonic do. */
export type InstructionMeaning = (cpu: Processor, operands: readonly Tokens[], line: Line) => void;

/**
 * What a fragment's value has to do with the node that it matched. Each of the fragment's patterns is proved to keep the
 * contract, and the patterns that use the fragment know nothing else of it.
 */
export type Contract =
  /** A register, of which the promise holds. */
  | { readonly gives: "register"; readonly promise: (register: Bits, node: Bits) => Bits }
  /** A register whose low bits, so many of them, are the node's. A shift by it then needs no reasoning. */
  | { readonly gives: "lowBits"; readonly bits: number }
  /** A number, of which the promise holds. */
  | { readonly gives: "number"; readonly promise: (number: Bits, node: Bits) => Bits }
  /** A condition code, of which and of the flags the promise holds. No other kind of fragment may change the flags. */
  | {
    readonly gives: "condition";
    readonly promise: (code: Bits, node: Bits, flag: Processor["flag"]) => Bits;
    /** What holds of the code whatever the node is. */
    readonly isCode?: (code: Bits) => Bits;
    /** The promise is made only for a node of which this holds. */
    readonly onlyIf?: (node: Bits) => Bits;
  }
  /** The node's value as an address: for an access of `bytes`, if that matters, and up to `spare` bytes further on. */
  | { readonly gives: "address"; readonly bytes?: number; readonly spare?: number }
  /** An address at which the node's value lies, and which is a multiple of what `align` gives for the processor. */
  | { readonly gives: "memory"; readonly align?: (target: Target) => number }
  /** An address at which so many bits lie, of which the node's value is copies. */
  | { readonly gives: "broadcast"; readonly bits: number };

/** One way in which an operation occurs. */
export interface Shape {
  /** Its result's type. */
  readonly type: ValueType;
  /** Its operands' types. */
  readonly operands: readonly ValueType[];
  /** Every attribute that it can have; only 0 by default. */
  readonly attributes?: readonly number[];
}

/** A node, less its operands' values. */
export interface Occurrence {
  /** Its result's type. */
  readonly type: ValueType;
  /** Its operands' types. */
  readonly operands: readonly ValueType[];
  /** Its attribute. */
  readonly attribute: number;
  /** Set in its place, to stand for all of them, if the operation has `attributeBits`. */
  readonly anyAttribute?: Bits;
}

/** A pure operation of a target's own. */
export interface OperationMeaning {
  /** Every way in which the target's lowerings make it. */
  readonly shapes: readonly Shape[];
  /** Its meaning never asks how its operands are cut into lanes, so one of their types can stand for all of that size. */
  readonly ignoresLanes?: boolean;
  /** Its attribute has so many bits, and its meaning can take an unknown one. One question then covers them all. */
  readonly attributeBits?: number;
  /** Its result. Vectors are packed, the first lane lowest. `open` gives a whole result's bits that may be anything. */
  readonly apply: (operands: readonly Bits[], node: Occurrence, open: () => Bits) => Bits;
}

/** A value that is to lie in a register. */
export interface Held {
  /** Its bits. A vector's are packed, the first lane lowest. */
  readonly value: Bits;
  /** Its type. */
  readonly type: ValueType;
  /** Whether its node is of one of these operations, for a machine on which that says more about the register. */
  readonly isMadeBy: (ops: readonly Op[]) => Bits;
}

/** The meaning of one machine. */
export interface Meanings {
  /** By mnemonic, which leaves out holes: that of `cmov{3}l` is `cmovl`. */
  readonly instructions: Readonly<Record<string, InstructionMeaning | undefined>>;
  /** The width of a register. */
  readonly bitsIn: (register: Register) => number;
  /** The register that a line names, if it names one. */
  readonly registerNamed?: (name: string) => Register | undefined;
  /** The registers that any instruction may overwrite without declaring it. */
  readonly scratch?: readonly Register[];
  /** The names of the flags. */
  readonly flags?: readonly string[];
  /**
   * The register that holds a value, with `rest` for any bits that may be anything. By default those are all above the
   * value's own. Patterns assume this of their inputs, and must make it so for their results.
   */
  readonly inRegister?: (held: Held, rest: Bits) => Bits;
  /** Where an address points. It requires whatever an access of so many bytes needs to encode it. */
  readonly address?: (parts: AddressParts, bytes: number | undefined, conditions: Conditions) => Bits;
  /** By the fragment's name. */
  readonly fragments?: Readonly<Record<string, Contract | undefined>>;
  /** The target's own operations, by name. */
  readonly operations?: Readonly<Record<string, OperationMeaning | undefined>>;
  /**
   * The target's own primitives, by name, from numbers to a number or a truth. One that only ever gets conditions or
   * other attributes needs none, since the prover calls it with each.
   */
  readonly primitives?: Readonly<Record<string, ((...numbers: Bits[]) => Bits) | undefined>>;
}
