/**
 * Reads a `DIExpression`. It is run on terms, and not copied, because LLVM writes it as if each operand had its type in
 * the IR, where a debugger sees whole registers.
 *
 * @module
 */

import { operandCount } from "../../../core/ir/debug/gather.ts";
import type { DebugExpression } from "../../../core/ir/debug/node.ts";
import { DW_ATE, DW_OP } from "../../emit/dwarf/constants.ts";
import { type Arithmetic, type Extension, type Term, term, type Terms } from "./terms.ts";

export interface Operation {
  readonly code: number;
  readonly first: bigint;
  readonly second: bigint;
}

/** An expression, taken apart. */
export interface Recipe {
  /** What to do with the operands. Without `DW_OP_LLVM_arg`, the only one is on the stack already. */
  readonly operations: readonly Operation[];
  /** Whether that gives the variable's address, and not its value. */
  readonly isAddress: boolean;
  /** The variable's bits that it speaks of, if not all. */
  readonly fragment: { readonly offset: number; readonly width: number } | undefined;
  /** If not, only the fragment means anything. */
  readonly isUnderstood: boolean;
}

/** LLVM writes `DW_OP_div` and `DW_OP_mod` only for the signed operations. */
const ARITHMETIC: ReadonlyMap<number, Arithmetic> = new Map([
  [DW_OP.plus, "add"],
  [DW_OP.minus, "sub"],
  [DW_OP.mul, "mul"],
  [DW_OP.and, "and"],
  [DW_OP.or, "or"],
  [DW_OP.xor, "xor"],
  [DW_OP.shl, "shl"],
  [DW_OP.shr, "lshr"],
  [DW_OP.shra, "ashr"],
  [DW_OP.div, "sdiv"],
  [DW_OP.mod, "srem"],
]);

/** LLVM itself gives up at about half as many. */
const MOST_OPERATIONS = 256;
const WIDEST_CONVERSION = 128n;

export const AS_VALUE: Recipe = { operations: [], isAddress: false, fragment: undefined, isUnderstood: true };
export const AS_ADDRESS: Recipe = { ...AS_VALUE, isAddress: true };

/** `startsFromAddress` is for a `declare`, and for the home of an `assign`. */
export function recipeOf(expression: DebugExpression, startsFromAddress: boolean): Recipe {
  if (expression.length === 0) return startsFromAddress ? AS_ADDRESS : AS_VALUE;
  const operations: Operation[] = [];
  let fragment: Recipe["fragment"];
  let isValue = false;
  for (let at = 0; at < expression.length;) {
    const code = Number(expression[at]);
    const count = operandCount(expression[at]);
    const operation = { code, first: count > 0 ? expression[at + 1] : 0n, second: count > 1 ? expression[at + 2] : 0n };
    at += 1 + count;
    if (code === DW_OP.LLVM_fragment) {
      fragment = { offset: Number(operation.first), width: Number(operation.second) };
    } else if (code === DW_OP.stack_value) isValue = true;
    else if (code !== DW_OP.LLVM_tag_offset) operations.push(operation);
  }
  if (operations.length === 1 && operations[0].code === DW_OP.LLVM_arg && operations[0].first === 0n) operations.pop();
  const last = operations.at(-1)?.code;
  const isUnderstood = operations.length <= MOST_OPERATIONS;
  if (isValue) return { operations, isAddress: false, fragment, isUnderstood };
  if (startsFromAddress) return { operations, isAddress: true, fragment, isUnderstood };
  if (last === DW_OP.deref) return { operations: operations.slice(0, -1), isAddress: true, fragment, isUnderstood };
  // Any other computation that is no stack value could be meant either way.
  return {
    operations,
    isAddress: false,
    fragment,
    isUnderstood: isUnderstood && (last === undefined || extracts(last)),
  };
}

function extracts(code: number | undefined): boolean {
  return code === DW_OP.LLVM_extract_bits_sext || code === DW_OP.LLVM_extract_bits_zext;
}

/** Whether the recipe ends by taking a bit field. At an address, that is then the variable's value. */
export function endsInField({ operations }: Recipe): boolean {
  return extracts(operations.at(-1)?.code);
}

/** What the operations leave on the stack, or `undefined` if an operand is missing or an operation is unknown. */
export function evaluate(
  { operations, isAddress }: Recipe,
  operandAt: (index: number) => Term | undefined,
  terms: Terms,
  littleEndian: boolean,
): Term | undefined {
  const stack = operations.some(({ code }) => code === DW_OP.LLVM_arg) ? [] : [operandAt(0)];
  let previous: Operation | undefined;
  for (const operation of operations) {
    const { code, first, second } = operation;
    const arithmetic = ARITHMETIC.get(code);
    let result: Term | undefined;
    if (arithmetic !== undefined) {
      const right = stack.pop();
      result = terms.binary(arithmetic, stack.pop(), right);
    } else if (code >= DW_OP.eq && code <= DW_OP.ne) {
      // Only a constant operand tells whether the comparison was signed.
      const isSigned = previous?.code === DW_OP.consts;
      if (!isSigned && previous?.code !== DW_OP.constu && code !== DW_OP.eq && code !== DW_OP.ne) return undefined;
      const right = stack.pop();
      result = terms.compared(code, stack.pop(), right, isSigned);
    } else if (code >= DW_OP.lit0 && code <= DW_OP.lit31) result = terms.constant(BigInt(code - DW_OP.lit0), 0);
    else if (code === DW_OP.constu || code === DW_OP.consts) result = terms.constant(first, 0);
    else if (code === DW_OP.LLVM_arg) result = operandAt(Number(first));
    else if (code === DW_OP.plus_uconst) result = terms.plus(stack.pop(), BigInt.asIntN(64, first));
    else if (code === DW_OP.not) result = terms.binary("xor", stack.pop(), terms.constant(-1n, 0));
    else if (code === DW_OP.neg) result = terms.binary("sub", terms.constant(0n, 0), stack.pop());
    else if (code === DW_OP.deref) result = terms.loaded(stack.pop(), terms.wordBits / 8);
    else if (code === DW_OP.deref_size) {
      const loaded = terms.loaded(stack.pop(), Number(first));
      result = loaded && term(loaded.code, terms.wordBits);
    } else if (code === DW_OP.LLVM_convert && first > 0n && first <= WIDEST_CONVERSION) {
      const extension = extensionOf(previous?.code === code ? previous.second : second);
      result = extension && terms.resized(stack.pop(), Number(first), extension);
    } else if (extracts(code) && second > 0n) {
      const [offset, width] = [Number(first), Number(second)];
      if (isAddress && !littleEndian) return undefined;
      const whole = isAddress ? terms.loaded(stack.pop(), Math.ceil((offset + width) / 8)) : stack.pop();
      const extension = code === DW_OP.LLVM_extract_bits_sext ? "sign" : "zero";
      result = terms.resized(terms.field(whole, offset, width), terms.wordBits, extension);
    }
    if (result === undefined) return undefined;
    stack.push(result);
    previous = operation;
  }
  return stack.at(-1);
}

function extensionOf(encoding: bigint): Extension | undefined {
  const number = Number(encoding);
  if (number === DW_ATE.signed || number === DW_ATE.signed_char) return "sign";
  return number === DW_ATE.unsigned || number === DW_ATE.unsigned_char || number === DW_ATE.boolean
    ? "zero"
    : undefined;
}
