/**
 * `ld3`, `st4` and their kin, for strided shuffles of wide loads and stores. The instructions need their members in
 * neighbouring registers, so each is a transfer with fixed ones.
 *
 * @module
 */

import type { Dag, Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { none } from "../../core/dag/value_type.ts";
import { def, type Form, form, use } from "../../core/machine/form.ts";
import type { Lowering } from "../../core/target/target.ts";
import { type Shape, type StructureAccesses, useStructureAccesses } from "../kit/interleave.ts";
import { listOf } from "../kit/pieces.ts";
import { GENERAL, VECTOR, vRegisters } from "./registers.ts";
import { lowHalf, VECTORS } from "./views.ts";

/** Loads take turns, so that the members of one can stay where they are during the next. */
const LOAD_GROUPS = [16, 20, 24], STORE_GROUP = 28;

const forms = new Map<string, Form>();

function structureForm(kind: "ld" | "st", { type, lanes }: Shape, members: number, first: number): Form {
  const register = VECTORS.find((each) => each.type === type)!;
  const { modifier } = lanes < type.lanes ? lowHalf(register) : register;
  const list = listOf(members, (i) => `{${i}:${modifier}}`).join(", ");
  const template = `${kind}${members} {{ ${list} }, [{${members}}]`;
  const key = template + first;
  if (!forms.has(key)) {
    const registers = vRegisters(first, first + members - 1).map((each) => (kind === "ld" ? def : use)(VECTOR, each));
    forms.set(key, form(template, [registers, use(GENERAL)]));
  }
  return forms.get(key)!;
}

const STRUCTURES: StructureAccesses = {
  // Two members are as quick to part with `uzp1` and `uzp2`, in any registers.
  fewestLoaded: 3,
  holderOf: (element) => VECTORS.find(({ type }) => type.element === element)?.type,
  load(b, address, members, shape, turn): Node[] {
    const form = structureForm("ld", shape, members, LOAD_GROUPS[turn % LOAD_GROUPS.length]);
    const load = b.node(Op.assembly, none, [address], 0, { form });
    return listOf(members, (member) => b.node(Op.result, shape.type, [load], member));
  },
  store: (b, address, members, shape) =>
    b.node(Op.assembly, none, [...members, address], 0, {
      form: structureForm("st", shape, members.length, STORE_GROUP),
    }),
};

export function interleaveAccesses(dag: Dag, lowering: Lowering): Dag {
  return useStructureAccesses(dag, lowering, STRUCTURES);
}
