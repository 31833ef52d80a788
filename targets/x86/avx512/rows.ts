/**
 * Derives all the patterns of an EVEX instruction from one row. Its last source may be a register, memory, or one lane
 * in memory that is broadcast; and its result may be whole, zeroed under a mask, or merged under one:
 *
 *     add(x, y)                               vpaddd %zmm1, %zmm0, %zmm2
 *     select(k, add(x, splat(load a)), 0)     vpaddd (%rdi){1to16}, %zmm0, %zmm2 {%k1} {z}
 *     select(k, add(x, load a), old)          vpaddd (%rdi), %zmm0, %zmm2 {%k1}
 *     and(k, x > y)                           vpcmpgtd %zmm1, %zmm0, %k2 {%k1}
 *
 * @module
 */

import type { ValueType } from "../../../core/dag/value_type.ts";
import { address, type Form, form, immediate, type OperandSpec } from "../../../core/machine/form.ts";
import { emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import {
  constant,
  type Expression,
  fragment,
  ofType,
  type Term,
  type Tree,
  typed,
  variables,
} from "../../../core/pattern/term.ts";
import { and, select } from "../../../core/pattern/trees.ts";
import type { Has } from "../features.ts";
import { x86Traits } from "../instructions/traits.ts";
import { a, vectorMemory, x, y, z } from "../patterns/operands.ts";
import { GPR } from "../registers.ts";
import { VECTORS } from "../vectors/types.ts";
import { keptLow, overwritten, read, writeMask, written } from "./registers.ts";
import { hasLanes, hasSize, isMask, maskFor } from "./types.ts";

export const { mask, old } = variables("mask", "old");

/** Puts a scalar boolean in a mask's first lane. */
export const firstLane = fragment("firstLane");

export interface Row {
  readonly mnemonic: string;
  /** The sources' types, in Intel's order. */
  readonly sources: readonly ValueType[];
  /** The tree, given a term for each source. */
  readonly match: (...sources: Term[]) => Tree;
  readonly immediate?: Expression;
  readonly when?: Expression;
  /** How the last source may come from memory, or else the trees that read it from `a`. By default, in every way. */
  readonly memory?: "never" | "whole" | readonly Tree[];
  /** The result takes the first source's register. */
  readonly overwrites?: boolean;
  /** One value is all of the sources. */
  readonly repeats?: boolean;
  /** The type that the last source must have in a register, where the operation does not settle that. */
  readonly matchedType?: ValueType;
  readonly isOnlyFromMemory?: boolean;
  readonly commutes?: boolean;
  /** Its mask would not count in the result's lanes. */
  readonly isUnmaskable?: boolean;
  /** The shorter instruction that does the same to the first sixteen registers. */
  readonly vexMnemonic?: string;
}

type Masking = "whole" | "zeroed" | "merged";
type Source = "register" | "memory" | "broadcast";

/** The address of one lane that is loaded and then broadcast. */
const BROADCASTS: Readonly<Record<number, typeof vectorMemory>> = {
  32: fragment("broadcast32"),
  64: fragment("broadcast64"),
};

/**
 * The mnemonic for a type, if the subtarget has it. `names` has one for each of `VECTORS`, with a dash where there is
 * none. After a slash comes the part of AVX-512 that it needs, unless its lanes' width tells.
 */
export function mnemonicFor(names: string, type: ValueType, has: Has): string | undefined {
  const index = VECTORS.findIndex(({ element }) => element === type.element);
  const [name, part] = (names.split(" ")[index] ?? "-").split("/");
  const isThere = part === undefined ? hasLanes(type, has) : has(`avx512${part}` as Parameters<Has>[0]);
  return name !== "-" && isThere && hasSize(type, has) ? `v${name}` : undefined;
}

function formFor(type: ValueType, row: Row, masking: Masking, source: Source, mnemonic = row.mnemonic): Form {
  const { sources, overwrites, vexMnemonic, commutes, memory } = row;
  const specs: OperandSpec[] = [written(type)];
  if (overwrites || masking === "merged") specs.push(overwritten(type));
  const holes = ["{0}"];
  const first = specs.length;
  const given = sources.slice(overwrites ? 1 : 0);
  given.forEach((each, i) => {
    const isInMemory = i === given.length - 1 && source !== "register";
    holes.push(`{${specs.length}}${isInMemory && source === "broadcast" ? `{{1to${each.lanes}}` : ""}`);
    specs.push(...isInMemory ? address(GPR) : [read(each)]);
  });
  if (row.immediate !== undefined) holes.push(`{${specs.push(immediate) - 1}}`);
  const zeroing = masking === "zeroed" && !isMask(type) ? " {{z}" : "";
  const masked = masking === "whole" ? "" : ` {{{${specs.push(writeMask) - 1}}}${zeroing}`;
  const isFoldable = source === "register" && (memory === undefined || memory === "whole") && !row.repeats;
  const mayCommute = commutes && source === "register" && !(overwrites && masking === "merged");
  const hasVex = vexMnemonic && mnemonic !== vexMnemonic && masking === "whole" && source !== "broadcast";
  return form(
    `${mnemonic} ${holes.reverse().join(", ")}${masked}`,
    mnemonic === row.mnemonic ? specs : specs.map(keptLow),
    {
      commutes: !mayCommute ? undefined : overwrites ? [1, 2] : [first, first + 1],
      folded: isFoldable
        ? { operand: first + given.length - 1, form: formFor(type, row, masking, "memory", mnemonic) }
        : undefined,
      ...hasVex ? x86Traits({ inLowRegisters: formFor(type, row, masking, source, vexMnemonic) }) : {},
    },
  );
}

/** Each way to give the last source: how, the term that matches it, and what fills its operand. */
function lastSources(
  { sources, memory, repeats, matchedType, isOnlyFromMemory }: Row,
): (readonly [Source, Term, Output])[] {
  const last = sources.at(-1)!;
  const variable = repeats ? x : [x, y, z][sources.length - 1];
  const inRegister = ["register", matchedType ? ofType(matchedType, variable) : variable, variable] as const;
  if (memory === "never" || repeats) return [inRegister];
  if (typeof memory === "object") {
    return [...memory.map((each) => ["memory", each, a] as const), ...isOnlyFromMemory ? [] : [inRegister]];
  }
  const broadcast = memory === undefined && last.lanes > 0 ? BROADCASTS[last.bits] : undefined;
  return [...broadcast ? [["broadcast", broadcast(a), a] as const] : [], ["memory", vectorMemory(a), a], inRegister];
}

export function patternsOf(type: ValueType, row: Row, has: Has): Pattern[] {
  const { sources, repeats, overwrites, when } = row;
  const earlier = sources.slice(0, -1).map((_, i) => repeats ? x : [x, y][i]);
  const predicate = type.lanes ? ofType(maskFor(type), mask) : firstLane(mask);
  const isMasked = isMask(type) || hasLanes(type, has) && !row.isUnmaskable;
  return lastSources(row).flatMap(([source, term, last]) => {
    const match = typed(type, repeats ? row.match(term) : row.match(...earlier, term));
    const inputs = [...earlier, last, ...row.immediate === undefined ? [] : [row.immediate]];
    const on = (masking: Masking, tree: Tree, ...all: Output[]): Pattern =>
      pattern(typed(type, tree), emit(formFor(type, row, masking, source), ...all), { when });
    const whole = on("whole", match, ...inputs);
    if (!isMasked) return [whole];
    if (isMask(type)) return [whole, on("zeroed", and(mask, match), ...inputs, mask)];
    return [
      whole,
      on("zeroed", select(predicate, match, constant(0)), ...inputs, mask),
      on("merged", select(predicate, match, overwrites ? x : old), ...overwrites ? [] : [old], ...inputs, mask),
    ];
  });
}
