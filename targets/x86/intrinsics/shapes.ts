/**
 * Derives an intrinsic's instruction from its mnemonic and its signature, in SSE's encoding and in AVX's.
 *
 * @module
 */

import type { Node, OwnPatterns } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import {
  address,
  def,
  earlyDef,
  type Form,
  form,
  immediate,
  type OperandSpec,
  type RegisterOperand,
  spelledAs,
  tied,
  use,
} from "../../../core/machine/form.ts";
import type { Register, RegisterClass } from "../../../core/machine/register.ts";
import { onDemand } from "../../../core/support/on_demand.ts";
import { allFeatures } from "../../../core/target/features.ts";
import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { instructionPattern } from "../../kit/instruction.ts";
import { numberOf, row, typeNamed } from "../../kit/intrinsic_rows.ts";
import { GPR, XMM, YMM } from "../registers.ts";

export const AVX512_TABLE = onDemand(() => import("./avx512/table.ts"), "rare");

export const MEMORY = address(GPR);

export function hasAvx(lowering: Lowering): boolean {
  return allFeatures(lowering).has("avx");
}

/** These do the same under AVX-512, where they reach all registers, take a mask for their result's lanes, and broadcast. */
const IN_EVEX = /^(p(ack|avg|mulh|madd[wu]|shufb|s..v|erm)|(min|max|fmaddsub213)p|cvtt?ps2dq|gf2p8)/;

function hasEvexForm(mnemonic: string, lowering: Lowering): boolean {
  const features = allFeatures(lowering);
  return features.has("avx512vl") && features.has("avx512bw") && IN_EVEX.test(mnemonic);
}

function classOf(type: ValueType): RegisterClass {
  return type.lanes === 0 ? GPR : totalBits(type) > 128 ? YMM : XMM;
}

function sized(type: ValueType, spec: RegisterOperand): RegisterOperand {
  const modifier = spec.class === YMM ? "t" : spec.class === GPR && type.bits <= 32 ? "k" : "";
  return spelledAs(modifier, spec);
}

/** These operands are spelled at their type's size. */
export const written = (type: ValueType, fixed?: Register): RegisterOperand => sized(type, def(classOf(type), fixed));
export const writtenEarly = (type: ValueType): RegisterOperand => sized(type, earlyDef(classOf(type)));
export const read = (type: ValueType, fixed?: Register): RegisterOperand => sized(type, use(classOf(type), fixed));
export const overwritten = (type: ValueType): RegisterOperand => sized(type, tied(classOf(type)));

/** Makes each encoding's form when it is first needed. `v` is the letter that starts a mnemonic under AVX. */
export function encodings<T>(make: (v: "" | "v") => T): (lowering: Lowering) => T {
  const made: { ""?: T; v?: T } = {};
  return (lowering) => {
    const v = hasAvx(lowering) ? "v" : "";
    return made[v] ??= make(v);
  };
}

/** How an instruction differs from the usual. */
export interface Manner {
  /** It has no VEX encoding. */
  readonly isLegacy?: boolean;
  /** It does not read a whole vector from memory, or its mnemonic would not say how long that is. */
  readonly takesRegisters?: boolean;
  /** It has one operand in IR, which also gives the lanes that it leaves alone. */
  readonly merges?: boolean;
  /** It overwrites its first source under AVX too. */
  readonly accumulates?: boolean;
  /** Its mnemonic alone stands for AVX-512's encoding. */
  readonly isLateVex?: boolean;
}

function formFor(
  mnemonic: string,
  [result, ...sources]: readonly ValueType[],
  hasImmediate: boolean,
  overwrites: boolean,
  folded?: Form | "memory",
): Form {
  const last = sources.length;
  const specs: (OperandSpec | readonly OperandSpec[])[] = sources.map((type, i) =>
    i === 0 && overwrites ? overwritten(type) : i === last - 1 && folded === "memory" ? MEMORY : read(type)
  );
  const holes = sources.map((_, i) => i + 1).slice(overwrites ? 1 : 0).reverse();
  const first = hasImmediate ? [last + (folded === "memory" ? 3 : 1)] : [];
  return form(
    `${mnemonic} ${[...first, ...holes, 0].map((index) => `{${index}}`).join(", ")}`,
    [written(result), ...specs, ...hasImmediate ? [immediate] : []],
    { folded: typeof folded === "object" ? { operand: last, form: folded } : undefined },
  );
}

/** An intrinsic that is one instruction on registers, with its operands in Intel's order and any immediate last. */
export function instruction(
  name: string,
  needs: string,
  mnemonic: string,
  signature: string,
  { isLegacy, takesRegisters, merges, accumulates, isLateVex }: Manner = {},
): IntrinsicRow {
  const hasImmediate = signature.includes("=");
  const known = new Map<string, OwnPatterns>();

  function patternsFor(op: Op, isVex: boolean, count: number | undefined): OwnPatterns {
    const given = signature.split(" ").filter((word) => !word.includes("=")).map(typeNamed);
    const types = merges ? [...given, given[1]] : given;
    const overwrites = accumulates || !isVex && types.length > 2;
    const make = (folded?: Form | "memory"): Form =>
      formFor(isVex ? `${isLateVex ? "{{vex} " : ""}v${mnemonic}` : mnemonic, types, hasImmediate, overwrites, folded);
    const fromMemory = takesRegisters || merges || isLegacy ? undefined : make("memory");
    const inRegisters = make(fromMemory);
    const shape = (
      last: string,
    ): (string | number)[] => [...types.slice(2).map(() => ""), last, ...count === undefined ? [] : [count]];
    const folding = fromMemory && op === Op.instruction
      ? [instructionPattern(op, fromMemory, shape("vectorMemory"))]
      : [];
    return { form: inRegisters, patterns: [...folding, instructionPattern(op, inRegisters, shape(""))] };
  }

  return row(`x86.${name}`, needs, signature, (b, operands, type, lowering, call) => {
    if (hasEvexForm(mnemonic, lowering)) {
      return AVX512_TABLE.get().inEvex(mnemonic, signature, accumulates)(b, operands, type, lowering, call);
    }
    // Many round as the control register says, or raise exceptions.
    const op = lowering.function.signature.attributes.has("strictfp") ? Op.effectInstruction : Op.instruction;
    const isVex = !isLegacy && hasAvx(lowering);
    const count = hasImmediate ? numberOf(operands.at(-1)!) : undefined;
    const key = `${op} ${isVex} ${count}`;
    if (!known.has(key)) known.set(key, patternsFor(op, isVex, count));
    const sources = hasImmediate ? operands.slice(0, -1) : operands;
    return b.node(op, type, merges ? [...sources, ...sources] : sources, 0, known.get(key));
  });
}

/** The signature with vectors of twice the length. */
export function doubled(signature: string): string {
  return signature.replaceAll(/\bv(\d+)/g, (_, lanes) => `v${2 * lanes}`);
}

/** Most names start with the feature that they need. */
export function featureIn(name: string): string {
  return name.split(".")[0].replace(/^sse4(\d)/, "sse4.$1").replace("aesni", "aes");
}

/** Gives an `i32` the result of `setcc`, after instructions that set the flags. Operand 0 is the result. */
export function testing(test: string, condition: string, specs: readonly OperandSpec[]): Form {
  return form(`xorl {0}, {0}\n${test}\nset${condition} {0:b}`, [writtenEarly(i32), ...specs], { writesFlags: true });
}

export function addressed(pointer: Node): { fragment: string; node: Node } {
  return { fragment: "address", node: pointer };
}
