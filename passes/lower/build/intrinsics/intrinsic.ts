/**
 * What an intrinsic's entry in the table holds, and the check of a declaration against it.
 *
 * A signature is a list of words, the result first, and `|` separates alternatives:
 *
 * - `int`, `float`, `pointers` and `any` are scalars or vectors, the same type wherever the word recurs;
 *   `int2` and `float2` are second ones, and `bool` is `i1`. All have the same number of lanes.
 * - `lane` is the element of the last operand, which is a vector.
 * - `size` is any scalar integer, `ptr` any pointer, and `vector` any vector.
 * - `void` and `metadata` are themselves, as are types spelled as in an intrinsic's name: `i32`, `f32`, `v2f16`, `p3`.
 * - `{a,b}` is a struct.
 *
 * @module
 */

import type { Node } from "../../../../core/dag/dag.ts";
import type { Op } from "../../../../core/dag/op.ts";
import type { ValueType } from "../../../../core/dag/value_type.ts";
import { lanesOf } from "../../../../core/ir/cast.ts";
import type { Call } from "../../../../core/ir/instruction.ts";
import type { GlobalFunction } from "../../../../core/ir/module.ts";
import { printType } from "../../../../core/ir/print/type.ts";
import { type FunctionType, integerType, scalarOf, type Type, VOID } from "../../../../core/ir/type.ts";
import { type Position, refuse } from "../../../../core/support/refusal.ts";
import type { Values } from "../values.ts";

/** `type` is the result's, or `none` if that is a struct or void. */
export type BuildIntrinsic = (values: Values, call: Call, type: ValueType) => Node | readonly Node[];

/** A signature that ends in `...` takes any operands. */
export type Intrinsic = readonly [signature: string, build: BuildIntrinsic];

/** By name, without `llvm.` and the types. */
export type IntrinsicTable = Readonly<Record<string, Intrinsic>>;

export const NOTHING: readonly Node[] = [];

/** An intrinsic's name, less the overloaded types at its end. */
export function withoutTypes(name: string): string {
  return name.replace(/\.((nx)?v\d+)?([ifp]\d|bf16|ppcf128).*/, "");
}

export function argument(values: Values, call: Call, index: number): Node {
  return values.node(call.operands[index + 1]);
}

export function argumentsOf(values: Values, call: Call): Node[] {
  return call.operands.slice(1).map((operand) => values.node(operand));
}

/** An argument that has to be a constant, unsigned. */
export function immediate(call: Call, index: number): number {
  const value = call.operands[index + 1];
  if (value.kind === "zero") return 0;
  if (value.kind !== "scalar" || value.type.kind !== "integer") {
    refuse(`Argument ${index + 1} of this intrinsic must be a constant`, call.position);
  }
  return Number(BigInt.asUintN(value.type.bits, value.value));
}

/** An intrinsic that is one node over all its arguments. */
export function direct(signature: string, op: Op): Intrinsic {
  return [
    signature,
    (values, call, type) => values.b.node(op, type, argumentsOf(values, call), 0, undefined, call.flags),
  ];
}

/** Refuses a declaration that does not have the intrinsic's signature. */
export function checkDeclaration(callee: GlobalFunction, signature: string, position: Position): void {
  const { type } = callee.signature;
  if (!matchesSignature(signature, type)) {
    refuse(`The intrinsic "@${callee.name}" cannot have the type ${printType(type)}`, position);
  }
}

/** Refuses a call that disagrees with its callee's declaration. */
export function checkCallee(call: Call, callee: GlobalFunction): void {
  if (call.signature.type !== callee.signature.type) {
    refuse(`The call does not have the type that "@${callee.name}" is declared with`, call.position);
  }
}

export function matchesSignature(signature: string, { result, parameters, variadic }: FunctionType): boolean {
  return signature.split(" | ").some((alternative) => {
    const words = alternative.split(" ");
    const matches = wordMatcher(parameters.at(-1));
    if (words[1] === "...") return matches(words[0], result);
    return !variadic && words.length === parameters.length + 1 &&
      [result, ...parameters].every((type, i) => matches(words[i], type));
  });
}

const ELEMENT_KINDS: Readonly<Record<string, readonly Type["kind"][]>> = {
  int: ["integer"],
  int2: ["integer"],
  bool: ["integer"],
  float: ["float"],
  float2: ["float"],
  pointers: ["pointer"],
  any: ["integer", "float", "pointer"],
};

function spelling(type: Type): string | undefined {
  if (type.kind === "vector") return `v${type.length}${spelling(type.element)}`;
  if (type.kind === "pointer") return `p${type.addressSpace}`;
  if (type.kind === "token") return "token";
  return type.kind === "integer" ? `i${type.bits}` : type.kind === "float" ? type.format.name : undefined;
}

function wordMatcher(last: Type | undefined): (word: string, type: Type) => boolean {
  const bound = new Map<string, Type>();
  let lanes: number | undefined;
  return function matches(word, type): boolean {
    if (word[0] === "{") {
      const fields = word.slice(1, -1).split(",");
      return type.kind === "struct" && type.fields.length === fields.length &&
        fields.every((field, i) => matches(field, type.fields[i]));
    }
    if (word === "void") return type === VOID;
    if (word === "ptr") return type.kind === "pointer";
    if (word === "vector" || word === "metadata") return type.kind === word;
    if (word === "size") return type.kind === "integer";
    if (word === "lane") return last?.kind === "vector" && last.element === type;
    if (!(word in ELEMENT_KINDS)) return word === spelling(type);
    if (!bound.has(word)) bound.set(word, type);
    if (bound.get(word) !== type) return false;
    lanes ??= lanesOf(type);
    return lanes === lanesOf(type) &&
      ELEMENT_KINDS[word].includes(scalarOf(type).kind) && (word !== "bool" || scalarOf(type) === integerType(1));
  };
}
