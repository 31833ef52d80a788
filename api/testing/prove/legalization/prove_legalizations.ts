/**
 * Proves what a target's legalization makes of each integer operation.
 *
 * @module
 */

import { verifyDag } from "../../../../core/dag/verify.ts";
import { subtargetFor } from "../../../../core/target/features.ts";
import type { Meanings, Target } from "../../../../core/support/exported.ts";
import type { Lowering } from "../../../../core/target/target.ts";
import { loweringFor } from "../../meaning.ts";
import { solveEach, type Solver } from "../smt/z3.ts";
import type { Finding, Verdict } from "../verdict.ts";
import { type Subject, subjectsFor } from "./catalog.ts";
import { lowerHelperCall } from "./harness.ts";
import { type Translation, validate } from "./refinement.ts";
import { Refuter } from "./refute.ts";
import { keyOf, translationsOf } from "./translate.ts";

/** What to prove, and with what knowledge of the target. */
export interface LegalizationOptions {
  /** What the target's own operations and instructions do. A lowering that makes any other is not expressible. */
  readonly meanings?: Meanings;
  /** Only the legalizations whose names match, such as `ctpop i32` or `udiv i8 by constants`. */
  readonly filter?: RegExp;
}

/** A finding, with a key that is equal on all targets that legalize the operation alike. */
export interface KeyedFinding extends Finding {
  readonly key: string;
}

/** Helpers are called by their usual names and in a plain way. */
export function plainLowering(given: Target): Lowering {
  const target = subtargetFor(given, { options: {} });
  const abi = { ...target.abi, lowerCall: lowerHelperCall, helpers: undefined };
  return loweringFor("define void @f() { ret void }", { ...target, abi });
}

/** Remembers its verdicts, so that targets share what they have in common. */
export class LegalizationProver {
  readonly #refuter = new Refuter();
  readonly #verdicts = new Map<string, { readonly number: number; readonly verdict: Promise<Verdict> }>();

  async prove(
    target: Target,
    meanings: Meanings | undefined,
    isWanted: (name: string) => boolean,
  ): Promise<KeyedFinding[]> {
    const lowering = plainLowering(target);
    const subjects = [...subjectsFor(lowering.target.legality)].filter(({ name }) => isWanted(name));
    const findings = await solveEach(subjects, (subject, solver) => this.#find(subject, lowering, meanings, solver));
    return findings.filter((finding) => finding !== undefined);
  }

  async #find(
    subject: Subject,
    lowering: Lowering,
    meanings: Meanings | undefined,
    solver: Solver,
  ): Promise<KeyedFinding | undefined> {
    const { name, limit } = subject;
    const translations = translationsOf(subject, lowering);
    if (translations.length === 0) return undefined;
    const numbers: number[] = [];
    let outcome: Verdict = { status: "proved", detail: limit };
    for (const translation of translations) {
      const key = keyOf(translation);
      if (!this.#verdicts.has(key)) {
        const verdict = this.#decide(translation, subject, meanings, solver);
        this.#verdicts.set(key, { number: this.#verdicts.size, verdict });
      }
      const known = this.#verdicts.get(key)!;
      const verdict = await known.verdict;
      numbers.push(known.number);
      if (verdict.status === "wrong" || outcome.status === "proved" && verdict.status !== "proved") outcome = verdict;
      // Other instances would only time out as well.
      if (verdict.status === "wrong" || verdict.status === "timed out") break;
    }
    return { name, key: `${name} ${numbers}`, ...outcome };
  }

  #decide(
    translation: Translation,
    { isCombined }: Subject,
    meanings: Meanings | undefined,
    solver: Solver,
  ): Promise<Verdict> {
    const [fault] = verifyDag(
      translation.result,
      isCombined ? undefined : translation.harness.lowering.target.legality,
    );
    if (fault !== undefined) return Promise.resolve({ status: "wrong", detail: fault });
    return validate(translation, meanings, this.#refuter, solver);
  }
}

/**
 * Finds the integer operations that a target does not have as they are, legalizes each on unknown operands, and asks Z3
 * whether the result can differ from the operation. It needs `z3` on the path.
 */
export async function proveLegalizations(target: Target, options: LegalizationOptions = {}): Promise<Finding[]> {
  const findings = await new LegalizationProver().prove(
    target,
    options.meanings,
    (name) => options.filter?.test(name) ?? true,
  );
  return findings.map(({ key: _, ...finding }) => finding);
}
