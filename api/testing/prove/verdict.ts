/**
 * What became of an attempt at a proof.
 *
 * @module
 */

/** The outcome for one rule, legalization or pattern. */
export interface Verdict {
  /** Only `wrong` says that there is a fault. */
  readonly status: "proved" | "timed out" | "not expressible" | "wrong";
  /** What is wrong, the types that timed out, or what has no meaning. For a proof, any limits that it has. */
  readonly detail?: string;
  /** For what is wrong: a function in IR, with the arguments that show it in comments. */
  readonly counterexample?: string;
}

/** A verdict, and what it is about. */
export interface Finding extends Verdict {
  /** The rule, the legalization or the pattern, as text. */
  readonly name: string;
}
