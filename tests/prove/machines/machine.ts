/**
 * A machine whose patterns are proved.
 *
 * @module
 */

import type { Meanings } from "../../../core/meaning/meanings.ts";
import type { Target } from "../../../core/target/target.ts";

export interface ProvedMachine {
  /** As the tests' toolchains know it. */
  readonly name: string;
  readonly meanings: Meanings;
  /** Processors that between them have every pattern. */
  readonly targets: () => readonly Target[];
}
