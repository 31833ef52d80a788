/**
 * The subtargets that kernels and firmware ask for: without NEON, without any float registers, or without misaligned
 * accesses.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import { f128, f32, f64, i32, i64 } from "../../core/dag/value_type.ts";
import { form } from "../../core/machine/form.ts";
import type { Machine } from "../../core/machine/machine.ts";
import { bankOf } from "../../core/machine/register.ts";
import { emit, type Pattern, pattern } from "../../core/pattern/pattern.ts";
import { constant, typed } from "../../core/pattern/term.ts";
import type { Features } from "../../core/target/features.ts";
import { actions, type Legality } from "../../core/target/legality.ts";
import type { NativeTarget } from "../../core/target/target.ts";
import { splittingMisaligned } from "../../passes/legalize/expand/misaligned.ts";
import { contractProducts } from "../kit/contract.ts";
import { holdingOnly, isScalarInteger, passingBy } from "../kit/soft_float.ts";
import { AAPCS64, narrowedTo } from "./abi.ts";
import { movesFor } from "./instructions.ts";
import { SMALL } from "./patterns/addressing.ts";
import { fromPool } from "./patterns/leaves.ts";
import { c } from "./patterns/vocabulary.ts";
import { GENERAL_BANK, VECTOR } from "./registers.ts";
import { D, pure, Q } from "./views.ts";

/** The float instructions reach a register's upper half only from a general register. */
const COPY_QUAD = form(
  "fmov x16, {1:v}.d[1]\nfmov {0:d}, {1:d}\nfmov {0:v}.d[1], x16",
  [Q.def, Q.use],
  { isCopy: true },
);

function withoutNeon(machine: Machine, hasFloats: boolean): Machine {
  const quadMoves = { ...movesFor(VECTOR), copy: COPY_QUAD };
  const { registers } = machine;
  return {
    ...machine,
    registers: {
      ...registers,
      calleeSaved: registers.calleeSaved.filter((register) => hasFloats || bankOf(register) === GENERAL_BANK),
      movesFor: (each) => each.bytes > 8 ? quadMoves : movesFor(each),
    },
  };
}

/** These outrank the patterns that use `movi`. */
function constantsWithoutNeon(): Pattern[] {
  const zero = emit(pure("fmov {0}, xzr", [D.def]));
  return [
    ...[f32, f64].map((type) => pattern(typed(type, constant(0)), zero, { priority: 1 })),
    pattern(typed(f128, constant(c)), fromPool(Q, SMALL), { priority: 1 }),
  ];
}

function legalityFor(usual: Legality, features: Features): Legality {
  let legality = usual;
  if (features.has("-neon")) {
    legality = holdingOnly(legality, features.has("-fp-armv8") ? isScalarInteger : ({ lanes }) => !lanes);
    const needingNeon = [
      actions("expand", [Op.ctpop, Op.copysign], [i32, i64, f32, f64]),
      actions("expand", [Op.select], [f128]),
    ];
    legality = { ...legality, actions: [...legality.actions, ...needingNeon] };
  }
  if (!features.has("strict-align")) return legality;
  const splitting = splittingMisaligned([...legality.classes.keys()]);
  return { ...legality, actions: [...legality.actions, splitting], needsAlignment: true };
}

export function restricted(usual: NativeTarget, features: Features): NativeTarget {
  // No accesses are interleaved: `ld2` and its kin need NEON, and aligned lanes.
  const beforeLegalizing = features.has("-fp-armv8") ? undefined : contractProducts;
  const target = { ...usual, legality: legalityFor(usual.legality, features), beforeLegalizing };
  if (!features.has("-neon")) return target;
  const { selection } = usual;
  return {
    ...target,
    selection: { ...selection, patterns: [...constantsWithoutNeon(), ...selection.patterns] },
    abi: passingBy(narrowedTo(target.legality, AAPCS64), usual.abi),
    machine: withoutNeon(usual.machine, !features.has("-fp-armv8")),
  };
}
