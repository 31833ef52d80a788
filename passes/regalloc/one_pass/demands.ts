/**
 * A form's register operands, sorted into the order in which they get their registers.
 *
 * @module
 */

import type { Form } from "../../../core/machine/form.ts";
import {
  addAll,
  type Family,
  familyOfClass,
  NO_REGISTER,
  type RegisterMask,
  type RegisterSet,
  registerSet,
  touchedBy,
} from "../../../core/machine/register.ts";
import { listFrom } from "../../../core/support/tables.ts";
import { maskOfClass } from "../class_masks.ts";
import { type Constraint, constraintsOf } from "../constraints.ts";

export interface Demand {
  readonly constraint: Constraint;
  readonly family: Family;
  /** The registers that it may be in, if it is not fixed. */
  readonly mask: RegisterMask;
}

export interface Demands {
  readonly fixedUses: readonly Constraint[];
  readonly plainUses: readonly Demand[];
  /** The defs that hold their registers while the uses are read, tied ones included. */
  readonly earlyDefs: readonly Demand[];
  readonly lateDefs: readonly Demand[];
  readonly uses: readonly Constraint[];
  readonly defs: readonly Constraint[];
  /** What it clobbers or has as a fixed def. */
  readonly written: RegisterSet | undefined;
  /** The registers of its fixed uses. */
  readonly pinned: RegisterSet;
  /** The use whose register operand 0 should share, or -1. */
  readonly prefersUse: number;
  /** Its tied use can change places with its only other one. */
  readonly swaps: boolean;
}

const known = new WeakMap<Form, Demands>();

export function demandsOf(form: Form): Demands {
  let demands = known.get(form);
  if (demands === undefined) {
    demands = describe(form);
    known.set(form, demands);
  }
  return demands;
}

function describe(form: Form): Demands {
  const all = constraintsOf(form);
  const defs = all.filter(({ isDef }) => isDef);
  const uses = all.filter(({ isDef }) => !isDef);
  const isFixed = ({ fixed }: Constraint): boolean => fixed !== NO_REGISTER;
  const fixedIn = (some: readonly Constraint[]): RegisterSet =>
    registerSet(some.filter(isFixed).map(({ fixed }) => fixed));
  const open = (some: readonly Constraint[], avoided: RegisterSet): Demand[] =>
    listFrom(
      some.filter((constraint) => !isFixed(constraint)).map((constraint) => ({
        constraint,
        family: familyOfClass(constraint.class),
        mask: maskOfClass(constraint.class) & ~touchedBy(familyOfClass(constraint.class), avoided),
      })),
    );
  const early = defs.filter(({ isEarly }) => isEarly);
  const written = fixedIn(defs).slice();
  addAll(written, form.clobbers ?? []);
  return {
    fixedUses: listFrom(uses.filter(isFixed)),
    plainUses: open(uses.filter(({ tie }) => tie < 0), fixedIn(early)),
    earlyDefs: open(early.toSorted((a, b) => b.tie - a.tie), written),
    lateDefs: open(defs.filter(({ isEarly }) => !isEarly), written),
    uses: listFrom(uses),
    defs: listFrom(defs),
    written: written.some((mask) => mask !== 0) ? written : undefined,
    pinned: fixedIn(uses),
    prefersUse: form.isCopy ? 1 : form.prefersTie ?? -1,
    swaps: form.commutes !== undefined && defs.length === 1 && defs[0].tie >= 0 && !all.some(isFixed) &&
      uses.length === 2 && uses[0].class === uses[1].class && uses.every(({ index }) => form.commutes!.includes(index)),
  };
}
