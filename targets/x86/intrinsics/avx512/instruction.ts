/**
 * Derives the instruction of one of AVX-512's intrinsics from its mnemonic and its signature.
 *
 * @module
 */

import type { DagBuilder } from "../../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { bf16, i1, i16, integer, totalBits, type ValueType, vector } from "../../../../core/dag/value_type.ts";
import { type Form, form, type OperandSpec } from "../../../../core/machine/form.ts";
import type { Pattern } from "../../../../core/pattern/pattern.ts";
import { refuse } from "../../../../core/support/refusal.ts";
import type { IntrinsicRow } from "../../../../core/target/intrinsic_row.ts";
import type { Lowering } from "../../../../core/target/target.ts";
import { instructionPattern } from "../../../kit/instruction.ts";
import { numberOf, row } from "../../../kit/intrinsic_rows.ts";
import type { Maskable } from "../../avx512/maskable.ts";
import { overwritten, read, writeMask, written } from "../../avx512/registers.ts";
import { isFull, isMask } from "../../avx512/types.ts";
import { type Choice, choicesFor, type Decorations, ROUNDINGS, type Sized } from "../../encoding/evex/choose.ts";
import { MEMORY } from "../shapes.ts";
import { AS_CONTROL_SAYS, type Role, type Signature, signatureAt, spelled } from "./notation.ts";

/** An instruction, apart from the nodes that it reads. */
interface Plan {
  readonly mnemonic: string;
  readonly op: Op;
  /** An instruction without one stores to its address. */
  readonly result: ValueType | undefined;
  readonly isTied: boolean;
  readonly masking: "none" | "merges" | "zeroes";
  /** In Intel's order. An address has no type. */
  readonly sources: readonly (ValueType | undefined)[];
  readonly immediate: number | undefined;
  readonly rounding: string | undefined;
  /** How many bits of a mask count. */
  readonly lanes: number;
}

/** With `broadcast`, an address among the sources has one element for so many lanes. */
function formFor(plan: Plan, folded?: Form, broadcast?: number): Form {
  const { mnemonic, result, isTied, masking, sources, immediate, rounding } = plan;
  const specs: OperandSpec[] = result ? [written(result)] : [...MEMORY];
  const add = (...more: OperandSpec[]): string => `{${specs.push(...more) - more.length}}`;
  if (isTied) add(overwritten(result!));
  const mask = masking === "none" ? "" : ` {{${add(writeMask)}}${masking === "zeroes" ? " {{z}" : ""}`;
  const spread = broadcast ? `{{1to${broadcast}}` : "";
  const texts = sources.map((type) => type ? add(read(type)) : add(...MEMORY) + spread).reverse();
  if (rounding) texts.splice(mnemonic.includes("si2") ? 1 : 0, 0, `{{${rounding}}`);
  if (immediate !== undefined) texts.unshift(`$${immediate}`);
  const traits = { folded: folded && { operand: specs.length - 1, form: folded } };
  return form(`${mnemonic} ${texts.join(", ")}, {0}${mask}`, specs, traits);
}

function sized(type: ValueType | undefined): Sized {
  if (type === undefined) return { shape: "m", bytes: 0 };
  if (type.lanes === 0 && type.kind === "integer") return { shape: "r", bytes: type.bits / 8 };
  return { shape: isMask(type) ? "k" : "x", bytes: Math.max(16, totalBits(type) / 8) };
}

/** The instruction's encoding, if it has one and its text says which. */
function choiceFor({ mnemonic, result, sources, immediate }: Plan, decorations: Decorations): Choice | undefined {
  const first = immediate === undefined ? [] : [{ shape: "i", bytes: 0 }];
  const choices = choicesFor(mnemonic, [...first, ...[result, ...sources].map(sized).reverse()], decorations);
  return choices.length === 1 ? choices[0] : undefined;
}

/** The forms that read the last source from memory, each after the fragment that finds its address. */
function foldings(plan: Plan): [fragment: string, form: Form][] {
  const last = plan.sources.at(-1);
  if (plan.op !== Op.instruction || plan.rounding || !last || last.lanes === 0 || isMask(last)) return [];
  const loading = { ...plan, sources: plan.sources.with(-1, undefined) };
  const ways = [[`broadcast${last.bits}`, last.bits, last.lanes], [
    "vectorMemory",
    totalBits(last),
    undefined,
  ]] as const;
  return ways.filter(([, bits, broadcast]) => choiceFor(loading, { broadcast })?.accessed === bits / 8)
    .map(([fragment, , broadcast]) => [fragment, formFor(loading, undefined, broadcast)]);
}

function isZeros(value: Node): boolean {
  return value.op === Op.undef || constantOf(value) === 0n;
}

class Planned implements Maskable {
  readonly form: Form;
  readonly patterns: readonly Pattern[];

  constructor(private readonly plan: Plan) {
    const { op, result, isTied, masking, sources } = plan;
    const shape = [
      ...!result ? ["address"] : isTied ? [""] : [],
      ...masking === "none" ? [] : [""],
      ...sources.map((type) => type ? "" : "address"),
    ];
    const folded = foldings(plan);
    this.form = formFor(plan, folded.find(([fragment]) => fragment === "vectorMemory")?.[1]);
    this.patterns = [
      ...folded.map(([fragment, loading]) => instructionPattern(op, loading, shape.with(-1, fragment))),
      instructionPattern(op, this.form, shape),
    ];
  }

  underMask(b: DagBuilder, { type, operands }: Node, mask: Node, other: Node): Node | undefined {
    const { plan } = this;
    if (plan.masking !== "none" || plan.lanes !== type.lanes || !choiceFor(plan, { isMasked: true })) return undefined;
    const zeroes = isZeros(other);
    if (plan.isTied && !zeroes && other !== operands[0]) return undefined;
    const [tied, sources] = plan.isTied ? [[operands[0]], operands.slice(1)] : [zeroes ? [] : [other], operands];
    const masked = patternsFor({ ...plan, isTied: tied.length > 0, masking: zeroes ? "zeroes" : "merges" });
    return b.node(plan.op, type, [...tied, mask, ...sources], 0, masked);
  }
}

const known = new Map<string, Planned>();

function patternsFor(plan: Plan): Planned {
  const names = { result: plan.result?.name, sources: plan.sources.map((type) => type?.name) };
  const key = Object.values({ ...plan, ...names }).join();
  if (!known.has(key)) known.set(key, new Planned(plan));
  return known.get(key)!;
}

/** Gives `undefined` for a mask that has all of so many lanes. Bits beyond them do not count. */
export function asMask(b: DagBuilder, given: Node, lanes: number): Node | undefined {
  const bits = constantOf(given);
  if (bits !== undefined && BigInt.asIntN(isMask(given.type) ? 1 : lanes, bits) === -1n) return undefined;
  return isMask(given.type) ? given : b.reinterpret(given, vector(given.type.bits, i1));
}

/** No vector of `bfloat` is a legal type. */
function asStored(type: ValueType): ValueType {
  return type.element === bf16 ? vector(type.lanes, i16) : type;
}

function roundingOf(mode: Node | undefined, sae: Node | undefined): string | undefined {
  if (mode && numberOf(mode) !== AS_CONTROL_SAYS) return ROUNDINGS[numberOf(mode) & 3];
  return sae && numberOf(sae) !== AS_CONTROL_SAYS ? "sae" : undefined;
}

export function checkWidth(b: DagBuilder, { target }: Lowering, types: readonly ValueType[]): void {
  if (types.every((type) => !isFull(type) || target.legality.classes.has(asStored(type)))) return;
  refuse('Cannot compile an intrinsic on 512 bits: the function\'s "min-legal-vector-width" is less', b.position);
}

/** With `swaps`, the instruction takes its two sources in the other order. */
export function building(mnemonic: string, signature: Signature, swaps = false): IntrinsicRow["build"] {
  return (b, given, type, lowering) => {
    checkWidth(b, lowering, [type, ...given.map((node) => node.type)]);
    const all = (...roles: Role[]): Node[] =>
      given.filter((_, i) => roles.includes(signature.operands[i].role))
        .map((node) => b.reinterpret(node, asStored(node.type)));
    const [[chosen], [kept], [accumulator], [immediate], [address]] = [
      all("mask", "zeroing"),
      all("kept"),
      all("overwritten"),
      all("immediate"),
      all("address"),
    ];
    const mask = chosen && asMask(b, chosen, signature.lanes);
    const zeroes = all("zeroing").length > 0 || kept && isZeros(kept);
    const tied = accumulator ?? (mask && !zeroes ? kept : undefined);
    const stores = signature.result.text === "void";
    const sources = stores ? all("source") : all("source", "address");
    if (swaps) sources.reverse();

    // Many round as the control register says, or raise exceptions.
    const op = address || lowering.function.signature.attributes.has("strictfp")
      ? Op.effectInstruction
      : Op.instruction;
    const isInteger = signature.result.role === "mask" && !isMask(type);
    const result = isInteger ? vector(Math.max(8, signature.lanes), i1) : asStored(type);
    const patterns = patternsFor({
      mnemonic,
      op,
      result: stores ? undefined : result,
      isTied: tied !== undefined,
      masking: !mask ? "none" : zeroes ? "zeroes" : "merges",
      sources: sources.map((node) => address && !stores ? undefined : node.type),
      immediate: immediate && numberOf(immediate),
      rounding: roundingOf(all("round")[0], all("sae")[0]),
      lanes: signature.lanes,
    });
    const operands = [stores ? address : tied, mask, ...sources].filter((node) => node !== undefined);
    const value = b.node(op, result, operands, 0, patterns);
    // An instruction that writes a mask clears the bits beyond its lanes.
    if (isInteger) return b.resize(b.reinterpret(value, integer(result.lanes)), type);
    return stores ? value : b.reinterpret(value, type);
  };
}

export const EVERY = [128, 256, 512];
export const LONG = [256, 512];
export const FULL = [512];
export const SHORT = [128, 256];

/** `part` is the feature without its `avx512`. Less than 512 bits needs VL too. */
export function needsOf(part: string, bits = 512): string {
  return `avx512${part}${bits < 512 ? " avx512vl" : ""}`;
}

/** A row for each length, which ends its name. `make` gives the way to build each. */
export function atLengths(
  lengths: readonly number[],
  name: string,
  part: string,
  notation: string,
  make: (signature: Signature, bits: number) => IntrinsicRow["build"],
): IntrinsicRow[] {
  return lengths.map((bits) => {
    const signature = signatureAt(bits, notation);
    return row(`x86.avx512.${name}.${bits}`, needsOf(part, bits), spelled(signature), make(signature, bits));
  });
}

export function packed(
  lengths: readonly number[],
  name: string,
  part: string,
  mnemonic: string,
  notation: string,
  swaps = false,
): IntrinsicRow[] {
  return atLengths(lengths, name, part, notation, (signature) => building(mnemonic, signature, swaps));
}

/** One row, whose name does not end in a length. */
export function single(name: string, part: string, mnemonic: string, notation: string, bits?: number): IntrinsicRow {
  const signature = signatureAt(bits, notation);
  return row(`x86.avx512.${name}`, needsOf(part, bits), spelled(signature), building(mnemonic, signature));
}
