/**
 * What the tables of every machine's intrinsics are written with.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import { constantOf, type Node } from "../../core/dag/dag.ts";
import { bf16, f16, f32, f64, integer, none, type ValueType, vector } from "../../core/dag/value_type.ts";
import type { Immediates, IntrinsicRow } from "../../core/target/intrinsic_row.ts";

const FLOATS: Readonly<Record<string, ValueType | undefined>> = { f16, bf16, f32, f64 };

/** The type of a signature's word. A pointer has 64 bits. */
export function typeNamed(word: string): ValueType {
  if (word === "void") return none;
  const [, lanes, name] = /^(?:v(\d+))?(.*)$/.exec(word)!;
  const element = FLOATS[name] ?? integer(name[0] === "p" ? 64 : Number(name.slice(1)));
  return lanes ? vector(Number(lanes), element) : element;
}

/**
 * A row whose signature shows its immediates: `i32=0..15` is a range, and `i8=1,2,4,8` a list.
 */
export function row(name: string, needs: string, signature: string, build: IntrinsicRow["build"]): IntrinsicRow {
  const immediates: Record<number, Immediates> = {};
  signature.split(" ").forEach((word, index) => {
    const [, values] = word.split("=");
    if (values === undefined) return;
    const numbers = values.split(/,|\.\./).map(Number);
    const only = values.includes("..") ? undefined : numbers;
    immediates[index - 1] = { least: numbers[0], most: numbers.at(-1)!, only };
  });
  return { name, needs, signature: signature.replaceAll(/=\S+/g, ""), immediates, build };
}

/** The unsigned value of an operand that its row lists as an immediate. */
export function numberOf(immediate: Node): number {
  return Number(BigInt.asUintN(immediate.type.bits, constantOf(immediate)!));
}

/** Builds a row's result, where the rest of `TargetIntrinsic.build`'s arguments are of no use. */
export type Build = (b: DagBuilder, operands: readonly Node[], type: ValueType) => Node | readonly Node[];

/** Makes a value when it is first asked for. A table declares thousands of forms, and a module uses a few. */
export function lazily<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => made ??= make();
}
