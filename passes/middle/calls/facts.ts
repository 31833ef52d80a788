/**
 * Writes what is known of a callee on a call, as attributes. They go wherever the call is copied, and every pass reads
 * them as it does a front end's.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import type { Call } from "../../../core/ir/instruction.ts";
import type { ParameterAttributes, Signature } from "../../../core/ir/module.ts";
import { withAttribute } from "../../../core/ir/signatures.ts";

export interface Facts {
  readonly attributes: Readonly<Record<string, string>>;
  /** The keywords of each parameter. */
  readonly parameters: readonly (readonly string[])[];
  readonly result: readonly string[];
}

export const NO_FACTS: Facts = { attributes: {}, parameters: [], result: [] };

const descriptions = new WeakMap<Facts, string>();
/** By the unmarked signature, and then by the facts' description, as the back end plans each signature only once. */
const signatures = new WeakMap<Signature, Map<string, Signature>>();
const markedSignatures = new WeakSet<Signature>();

function withKeywords(old: ParameterAttributes, words: readonly string[] = []): ParameterAttributes {
  return words.reduce((attributes, word) => withAttribute(attributes, word), old);
}

function withFacts(old: Signature, facts: Facts): Signature {
  return {
    type: old.type,
    convention: old.convention,
    result: withKeywords(old.result, facts.result),
    parameters: old.parameters.map((each, i) => withKeywords(each, facts.parameters[i])),
    attributes: new Map([...Object.entries(facts.attributes), ...old.attributes]),
    isCold: old.isCold,
    returnsTwice: old.returnsTwice,
    isUnmergeable: old.isUnmergeable,
  };
}

export function describeFacts(facts: Facts): string {
  if (!descriptions.has(facts)) descriptions.set(facts, JSON.stringify(facts));
  return descriptions.get(facts)!;
}

export function marked(call: Call, facts: Facts): Call {
  if (!signatures.has(call.signature)) signatures.set(call.signature, new Map());
  const description = describeFacts(facts);
  const known = signatures.get(call.signature)!;
  if (!known.has(description)) known.set(description, withFacts(call.signature, facts));
  const draft = redraft(call, call.operands);
  draft.signature = known.get(description)!;
  markedSignatures.add(draft.signature);
  return draft;
}

/** Whether the inliner has looked at the call, and left it. */
export function isMarked({ signature }: Call): boolean {
  return markedSignatures.has(signature);
}
