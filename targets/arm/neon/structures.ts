/**
 * `vld2` to `vst4`, which move arrays of small structures with a register for each member. Those must be neighbours, so
 * they are fixed ones. An instruction lists at most four double registers, so quads may take two.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { type ValueType, vector } from "../../../core/dag/value_type.ts";
import { def, type Form, form, use } from "../../../core/machine/form.ts";
import type { StructureAccesses } from "../../kit/interleave.ts";
import { perform, resultOf } from "../../kit/legal.ts";
import { listOf } from "../../kit/pieces.ts";
import { GENERAL } from "../registers.ts";
import { VECTORS } from "../vector_types.ts";
import { remembered } from "../remembered.ts";
import { classFor, isQuad } from "./views.ts";

/** Which structures an access moves: one for each lane, one into every lane, or one for the lane with this number. */
export type Lanes = "each" | "every" | number;

/** The members are operands 0 and up. Lanes of 64 bits need no parting. */
function lines(verb: string, type: ValueType, count: number, lanes: Lanes, address: string): string {
  const perDouble = 64 / type.bits;
  const mnemonic = `${verb}${type.bits === 64 ? 1 : count}.${type.bits}`;
  const suffix = lanes === "each" || type.bits === 64 ? "" : lanes === "every" ? "[]" : `[${lanes % perDouble}]`;
  const line = (registers: string[], from = address): string => `${mnemonic} {{${registers.join(", ")}}, [${from}]`;
  if (!isQuad(type)) return line(listOf(count, (member) => `{${member}}${suffix}`));
  const halves = (half: number): string[] => listOf(count, (member) => `{${member}:d${half}}${suffix}`);
  if (typeof lanes === "number") return line(halves(Math.floor(lanes / perDouble)));
  if (lanes === "every") return `${line(halves(0))}\n${line(halves(1))}`;
  if (count === 2) return line(["{0:d0}", "{0:d1}", "{1:d0}", "{1:d1}"]);
  return `add ip, ${address}, #${8 * count}\n${line(halves(0))}\n${line(halves(1), "ip")}`;
}

function structureForm(verb: "vld" | "vst", type: ValueType, count: number, lanes: Lanes, first: number): Form {
  return remembered(`${verb} ${type.name} ${count} ${lanes} ${first}`, () => {
    const own = classFor(type);
    const fixed = own.registers.slice(first, first + count);
    const results = verb === "vld" ? fixed.map((register) => def(own, register)) : [];
    const inputs = verb === "vst" || typeof lanes === "number" ? fixed.map((register) => use(own, register)) : [];
    return form(lines(verb, type, count, lanes, `{${results.length + inputs.length}}`), [
      results,
      inputs,
      use(GENERAL),
    ]);
  });
}

/** A load into one lane keeps the other lanes of `old`. Loads take turns between the two halves of q0 to q3. */
export function loadStructures(
  b: DagBuilder,
  address: Node,
  type: ValueType,
  count: number,
  { lanes = "each", old = [], turn = 0 }: { lanes?: Lanes; old?: readonly Node[]; turn?: number },
): Node[] {
  const first = turn % 2 * (isQuad(type) ? count === 2 ? 2 : 0 : 4);
  const load = perform(b, structureForm("vld", type, count, lanes, first), ...old, address);
  return listOf(count, (member) => resultOf(b, load, type, member));
}

export function storeStructures(b: DagBuilder, address: Node, members: readonly Node[], lanes: Lanes = "each"): Node {
  return perform(b, structureForm("vst", members[0].type, members.length, lanes, 0), ...members, address);
}

export const STRUCTURES: StructureAccesses = {
  fewestLoaded: 2,
  holderOf: (element, lanes) => VECTORS.find((type) => type === vector(lanes, element) && type.bits < 64),
  load: (b, address, members, { type }, turn) => loadStructures(b, address, type, members, { turn }),
  store: (b, address, members) => storeStructures(b, address, members),
};
