/**
 * Puts one NEON instruction in the DAG, given values of any of the types that intrinsics have.
 *
 * A value is _held_ in a legal type that fills the same bits of a vector register: an `i32` as a `float`, a vector of
 * 64 bits as the lower half of a whole one, and a vector of halves or bfloats as one of integers.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node, OwnPatterns } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, f32, f64, i16, i32, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { type Form, form, type Traits } from "../../../core/machine/form.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { compute, execute } from "../../kit/instruction.ts";
import { window } from "../../kit/pieces.ts";
import { extensionFor } from "../extensions.ts";
import { FLOAT, GENERAL, VECTOR } from "../registers.ts";
import { view } from "../views.ts";

/** One of an instruction's registers, or a lane of it. */
export interface Source {
  /** It is of a legal type. */
  readonly held: Node;
  /** As in assembly: `4s`, `d`, `w` or `.h[3]`. */
  readonly spelling: string;
  readonly registers?: RegisterClass;
}

export interface Operation {
  readonly mnemonic: string;
  /** How the result is spelled. */
  readonly spelling: string;
  /** The held value that the instruction reads from its result's register. */
  readonly accumulator?: Node;
  readonly sources: readonly Source[];
  /** The last operand, if that is a number. */
  readonly immediate?: number;
  /** The feature that brings it. */
  readonly feature: string;
  /** It rounds or raises exceptions in a function that minds, so it keeps its place. */
  readonly isStrict?: boolean;
}

export function letterOf({ bits }: ValueType): string {
  return "bhsdq"[Math.log2(bits / 8)];
}

/** A vector of one lane is spelled as a scalar. */
export function spellingOf(type: ValueType): string {
  return type.lanes > 1 ? `${type.lanes}${letterOf(type)}` : letterOf(type);
}

export function heldType(type: ValueType): ValueType {
  if (type.lanes > 0) return vector(128 / type.bits, type.bits === 16 ? i16 : type.element);
  return type.kind === "float" ? type : type.bits === 64 ? f64 : f32;
}

export function hold(b: DagBuilder, value: Node): Node {
  const { type } = value;
  const held = heldType(type);
  if (held.lanes) return window(b, b.reinterpret(value, vector(type.lanes, held.element)), 0, held.lanes);
  return b.reinterpret(type.bits < held.bits ? b.resize(value, i32, Op.anyext) : value, held);
}

/** The inverse of `hold`. */
export function release(b: DagBuilder, held: Node, type: ValueType): Node {
  if (held.type.lanes) return b.reinterpret(window(b, held, 0, type.lanes), type);
  return type.bits < held.type.bits
    ? b.resize(b.reinterpret(held, asInteger(held.type)), type)
    : b.reinterpret(held, type);
}

export function sourceFor(b: DagBuilder, value: Node, spelling = spellingOf(value.type)): Source {
  return { held: hold(b, value), spelling };
}

export function isStrict(lowering: Lowering): boolean {
  return lowering.function.signature.attributes.has("strictfp");
}

function classOf({ lanes, kind }: ValueType): RegisterClass {
  return lanes ? VECTOR : kind === "float" ? FLOAT : GENERAL;
}

const forms = new Map<string, Form>();

/** One form for each `key`, so that equal instructions merge. */
export function formNamed(key: string, make: () => Form): Form {
  if (!forms.has(key)) forms.set(key, make());
  return forms.get(key)!;
}

/** An operation, less its values. */
type Outline = Omit<Operation, "accumulator" | "sources"> & { readonly sources: readonly Omit<Source, "held">[] };

const outlines = new WeakMap<Form, Outline>();

function formFor(operation: Operation, type: ValueType): Form {
  const { accumulator, sources: given, ...rest } = operation;
  const { mnemonic, spelling, immediate, feature } = rest;
  const sources = given.map(({ held, spelling, registers = classOf(held.type) }) => ({ spelling, registers }));
  const holes = sources.map(({ spelling }, i) => {
    const index = i + (accumulator ? 2 : 1);
    return spelling[0] === "." ? `{${index}:v}${spelling}` : `{${index}:${spelling}}`;
  });
  const template = `${mnemonic} ${
    [`{0:${spelling}}`, ...holes, ...immediate === undefined ? [] : [`#${immediate}`]].join(", ")
  }`;
  const result = view(classOf(type), spelling);
  return formNamed([template, classOf(type).name, ...sources.map(({ registers }) => registers.name)].join(), () => {
    const uses = sources.map(({ registers }) => view(registers, "").use);
    // Processors fuse the two halves of a round of AES only if they use one register.
    const traits: Traits = { extension: extensionFor(feature), prefersTie: mnemonic.endsWith("mc") ? 1 : undefined };
    const made = form(template, [result.def, ...accumulator ? [result.tied] : [], ...uses], {
      ...traits,
      isPure: true,
    });
    if (!accumulator) outlines.set(made, { ...rest, sources, isStrict: false });
    return made;
  });
}

/** The operation's result, as the legal `type`. */
export function operate(b: DagBuilder, operation: Operation, type: ValueType): Node {
  const { accumulator, sources, isStrict } = operation;
  const inputs = [...accumulator ? [accumulator] : [], ...sources.map(({ held }) => held)];
  return (isStrict ? execute : compute)(b, formFor(operation, type), type, ...inputs);
}

/** The operation that made the node, if it is pure and has no accumulator. */
export function operationOf({ op, data, operands }: Node): Operation | undefined {
  const outline = op === Op.instruction ? outlines.get((data as OwnPatterns).form) : undefined;
  return outline && { ...outline, sources: outline.sources.map((source, i) => ({ ...source, held: operands[i] })) };
}
