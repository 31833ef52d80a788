/** Finds the instructions that a target's custom lowerings put straight into the DAG, and that no pattern lists. */

import { subjectsFor } from "../../../api/testing/prove/legalization/catalog.ts";
import { plainLowering } from "../../../api/testing/prove/legalization/prove_legalizations.ts";
import { translationsOf } from "../../../api/testing/prove/legalization/translate.ts";
import { Op } from "../../../core/dag/op.ts";

/** Those of the legalizations whose names match. */
export function loweredForms(target, names) {
  const lowering = plainLowering(target);
  return [...subjectsFor(target.legality)].filter(({ name }) => names.test(name))
    .flatMap((subject) => translationsOf(subject, lowering))
    .flatMap(({ result }) => result.blocks.flatMap(({ nodes }) => nodes))
    .filter(({ op }) => op === Op.instruction || op === Op.effectInstruction)
    .map(({ data: { form } }) => ({ form, syntax: target.machine.syntax }));
}
