/**
 * Finds the convention that a function or a call asks for. Its name is the one in IR, and then those of any attributes
 * that amend it, each after a blank: `preserve_mostcc swifterror`.
 *
 * @module
 */

import type { Signature } from "../../../core/ir/module.ts";
import { holdsScalable } from "../../../core/ir/type.ts";
import { type Position, refuse } from "../../../core/support/refusal.ts";
import type { Convention } from "../../../core/target/convention.ts";
import type { CompileOptions } from "../../../core/target/options.ts";

/** The conventions that are C's, unless a target says how they differ. */
const LIKE_C = ["ccc", "fastcc", "coldcc"];
/** The amendments that change nothing on a target that lacks them. */
const OPTIONAL = ["swifterror", "nest", "tailcallopt"];
const AMENDING_KEYWORDS = ["swifterror", "nest"];
const SAVING_ATTRIBUTES = ["no_caller_saved_registers", "no_callee_saved_registers"];

function isChangedByOption(name: string, { tailCallOpt }: CompileOptions): boolean {
  return tailCallOpt === true && (name === "fastcc" || name === "ghccc");
}

/** Whether callees of this convention pop their arguments, on the machines where any do. */
export function popsArguments(name: string, options: CompileOptions): boolean {
  return name === "tailcc" || name === "swifttailcc" || isChangedByOption(name, options);
}

/** The name of a definition's convention, with its amendments. */
export function ownConvention({ convention, attributes, parameters, type }: Signature): string {
  if (holdsScalable(type)) convention += " scalable";
  for (const attribute of SAVING_ATTRIBUTES) if (attributes.has(attribute)) convention += ` ${attribute}`;
  for (let i = 0; i < parameters.length; i++) {
    const { affectsPlace, keywords } = parameters[i];
    if (affectsPlace) {
      for (const keyword of AMENDING_KEYWORDS) if (keywords.has(keyword)) convention += ` ${keyword}`;
    }
  }
  return convention;
}

function differencesOf(word: string, base: Convention): Partial<Convention> | undefined {
  const common = base.variants?.[word];
  if (common || LIKE_C.includes(word)) return common ?? {};
  const rare = base.rareVariants?.()[word];
  return rare ? rare(base) : OPTIONAL.includes(word) ? {} : undefined;
}

export function conventionNamed(
  name: string,
  standard: Convention,
  options: CompileOptions,
  position: Position,
): Convention {
  const words = name.split(" ");
  if (isChangedByOption(words[0], options)) words.push("tailcallopt");
  return words.reduce((base, word, i) => {
    const differences = differencesOf(word, base);
    if (!differences) refuse(`Cannot compile the ${i === 0 ? "calling convention" : "attribute"} "${word}"`, position);
    return { ...base, ...differences };
  }, standard);
}
