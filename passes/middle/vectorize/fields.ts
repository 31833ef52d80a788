/**
 * Finds structures whose fields are all computed alike, as a pixel's channels often are. Those need never be parted: the
 * first field's code serves for all, on vectors that hold whole structures.
 *
 *     out[3i] = in[3i] * k;  out[3i + 1] = in[3i + 1] * k;  out[3i + 2] = in[3i + 2] * k
 *
 * @module
 */

import type { Instruction } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { areSameValues, isSameValue } from "../simplify/constants.ts";
import type { Group } from "./accesses.ts";
import type { FlatBody } from "./flatten.ts";
import { areAlike, fastMathOf, inputsOf, isLanewise, MODULAR } from "./lanewise.ts";

/** The leaves of the first field's code, by what they stand for in the other fields. */
export interface Likeness {
  /** The same field of a group of loads. */
  readonly loads: Map<Value, Group>;
  /** Values that the loop does not change, one for each field. */
  readonly invariants: Map<Value, readonly Value[]>;
  /** Itself, though it changes from trip to trip. */
  readonly shared: Set<Value>;
  /** The other fields' instructions, which are saved. */
  readonly twins: Set<Instruction>;
}

/** `fields` has the value that is stored in each. */
export function likenessOf(fields: readonly Value[], groups: readonly Group[], body: FlatBody): Likeness | undefined {
  const likeness: Likeness = { loads: new Map(), invariants: new Map(), shared: new Set(), twins: new Set() };
  const seen = new Map<Value, readonly Value[]>();

  function areFieldsOf({ shape, members, offset }: Group, values: readonly Value[]): boolean {
    const [{ size, stream }] = members;
    const isField = (value: Value, field: number): boolean =>
      members.some((member) => member.instruction.result === value && member.offset === offset + field * size);
    return shape === "interleaved" && stream.stride === values.length * size && values.every(isField);
  }

  /** `needsOne` says that their user looks at a constant's value, so that it must be the same in all fields. */
  function match(values: readonly Value[], needsOne: boolean): boolean {
    const [first] = values;
    const isOne = values.every((value) => isSameValue(value, first));
    if (needsOne && !isOne && body.isInvariant(first)) return false;
    if (seen.has(first)) return areSameValues(seen.get(first)!, values);
    seen.set(first, values);
    if (isOne) {
      if (!body.isInvariant(first)) likeness.shared.add(first);
      return true;
    }
    if (values.every((value) => body.isInvariant(value))) {
      likeness.invariants.set(first, values);
      return true;
    }
    if (values.some((value) => body.isInvariant(value))) return false;
    const made = values.map((value) => body.definitionOf(value)!);
    if (made[0].opcode === "load") {
      const group = groups.find((group) => areFieldsOf(group, values));
      if (group) likeness.loads.set(first, group);
      return group !== undefined;
    }
    const isTwin = (each: Instruction): boolean =>
      each.opcode === made[0].opcode && areAlike(made[0], each) && fastMathOf(each) === fastMathOf(made[0]);
    if (!isLanewise(made[0], body.editor.context.lowering) || !made.every(isTwin)) return false;
    for (const twin of made.slice(1)) likeness.twins.add(twin);
    const isPlain = first.type.kind === "float" || MODULAR.includes(made[0].opcode);
    return inputsOf(made[0]).every((_, place) => match(made.map((each) => inputsOf(each)[place]), !isPlain));
  }

  return match(fields, false) ? likeness : undefined;
}
