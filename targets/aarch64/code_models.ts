/**
 * The code models besides the small one, on ELF.
 *
 * - In the tiny model all lies within 1 MiB, which one instruction reaches. The code then works at any multiple of four.
 * - In the large model an address is made 16 bits at a time, or if the code may move, is read from a word in or beside
 *   the GOT. Calls stay as they are, since the linker adds a veneer to one that falls short.
 *
 * @module
 */

import { f128 } from "../../core/dag/value_type.ts";
import { form, symbol } from "../../core/machine/form.ts";
import { bindsLocally } from "../../core/pattern/expressions.ts";
import { emit, type Pattern, pattern } from "../../core/pattern/pattern.ts";
import { constant, typed } from "../../core/pattern/term.ts";
import type { AddressModels } from "../../core/target/code_model.ts";
import type { Target } from "../../core/target/target.ts";
import { pooledAddress, poolingAddresses, withDataInCode, withSymbolPatterns } from "../kit/far_code.ts";
import { addressingPatterns, SMALL } from "./patterns/addressing.ts";
import { fromPool, type Reach } from "./patterns/leaves.ts";
import { c, s, symbolLeaf } from "./patterns/vocabulary.ts";
import { Q, X } from "./views.ts";

const TINY: Reach = {
  local: "adr {0}, {1}",
  mostOffset: 0,
  fromGot: "ldr {0}, {1:gotPage}",
  pooled: "ldr {0}, {1}",
  table: "adr x16, {1}",
};

/** It outranks the one that a subtarget without NEON adds. */
const NEAR_QUAD = pattern(typed(f128, constant(c)), fromPool(Q, TINY), { priority: 2 });

const ABSOLUTE: Reach = {
  ...SMALL,
  local: `movz {0}, :abs_g0_nc:{1}
movk {0}, :abs_g1_nc:{1}
movk {0}, :abs_g2_nc:{1}
movk {0}, :abs_g3:{1}`,
};

const INDEPENDENT: Reach = { ...SMALL, local: undefined };

/** GNU as turns a local alias into a symbol and an offset, so the GOT cannot serve for one. */
const FROM_WORD = pattern(
  symbolLeaf,
  emit(form("adrp {0}, {1:page}\nldr {0}, [{0}, {1:low}]", [X.def, symbol]), pooledAddress),
  { when: bindsLocally(s) },
);

/** No access folds a symbol any more, since that takes `adrp`. */
function reaching(reach: Reach, { selection }: Target, preferred: readonly Pattern[] = []): Partial<Target> {
  const usual = new Set(addressingPatterns(SMALL));
  const patterns = selection.patterns.filter((each) => !usual.has(each));
  return { selection: withSymbolPatterns({ ...selection, patterns }, [...preferred, ...addressingPatterns(reach)]) };
}

const AMENDMENTS = {
  small: (): Partial<Target> => ({}),
  tiny: (target: Target): Partial<Target> => reaching(TINY, target, [NEAR_QUAD]),
  absolute: (target: Target): Partial<Target> => ({
    ...reaching(ABSOLUTE, target),
    format: withDataInCode(target.format!),
  }),
  independent: (target: Target): Partial<Target> => ({
    ...reaching(INDEPENDENT, target, [FROM_WORD]),
    format: withDataInCode(target.format!),
    machine: poolingAddresses(target.machine!),
  }),
};

export const ADDRESS_MODELS: AddressModels = {
  amendmentFor({ codeModel, relocationModel }, { format }): ReturnType<AddressModels["amendmentFor"]> {
    if (codeModel === "small") return AMENDMENTS.small;
    if (codeModel === "tiny") return AMENDMENTS[format!.family === "elf" ? "tiny" : "small"];
    if (codeModel !== "large" || format!.family !== "elf") return undefined;
    return AMENDMENTS[relocationModel === "pic" ? "independent" : "absolute"];
  },
};
