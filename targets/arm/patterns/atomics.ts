/**
 * Fences, and exchanges by exclusive accesses.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32 } from "../../../core/dag/value_type.ts";
import { def, type Form, form, type OperandSpec, use } from "../../../core/machine/form.ts";
import { type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { tree, typed } from "../../../core/pattern/term.ts";
import type { MoreAtomics } from "../../../core/target/legality.ts";
import { asm, having, piece } from "../../kit/asm.ts";
import { p, x, y } from "../../kit/vocabulary.ts";
import { wideAtomics } from "../../kit/wide_atomics.ts";
import type { InstructionSet } from "../instruction_set.ts";
import { GENERAL, LINK, R } from "../registers.ts";
import type { Subtarget } from "../subtarget.ts";
import { DUPLICABLE } from "./leaves.ts";

/** The loop is one form, so no spill can come between its load and its store. */
export function atomicPatterns({ isMicrocontroller }: Subtarget): Pattern[] {
  const barrier = isMicrocontroller ? "dmb sy" : "dmb ish";
  const exchanges = ([[8, "b"], [16, "h"], [32, ""]] as const).map(([bits, size]) => {
    const comparison = size
      ? piece`eor ip, ${R.early}, ${R(x)}\nlsls ip, ip, #${32 - bits}`
      : piece`cmp ${R.early}, ${R(x)}`;
    const exchange = asm`${barrier}
      1:
      ldrex${size} ${R.early}, [${R(p)}]
      ${comparison}
      bne 2f
      strex${size} ip, ${R(y)}, [${R(p)}]
      cmp ip, #0
      bne 1b
      2:
      ${barrier}${DUPLICABLE}${having({ writesFlags: true })}`;
    return pattern(typed(i32, tree(Op.cmpxchg, [p, x, y], bits)), exchange);
  });
  return [...exchanges, pattern(tree(Op.fence, []), asm`${barrier}`)];
}

/** A doubleword takes an even register and the next. The other operands are fixed too, to keep them out of those. */
export function doublewordAtomics({ onlyIf }: InstructionSet): MoreAtomics {
  const found = [def(GENERAL, 0), def(GENERAL, 1)];
  const stored = [use(GENERAL, 2), use(GENERAL, 3)];
  const place = use(GENERAL, LINK);
  const fenced = (lines: readonly string[], operands: readonly OperandSpec[]): Form =>
    form(["dmb ish", "1:", "ldrexd r0, r1, [lr]", ...lines, "dmb ish"].join("\n"), operands, {
      writesFlags: true,
      isDuplicable: true,
    });
  const tryToStore = ["strexd ip, r2, r3, [lr]", "cmp ip, #0"];
  return wideAtomics({
    load: fenced(["clrex"], [...found, place]),
    store: fenced([...tryToStore, "bne 1b"], [...found, place, ...stored]),
    compareExchange: fenced(
      ["cmp r0, r4", `${onlyIf("eq")}cmpeq r1, r5`, "bne 2f", ...tryToStore, "bne 1b", "2:"],
      [...found, place, use(GENERAL, 4), use(GENERAL, 5), ...stored],
    ),
  });
}
