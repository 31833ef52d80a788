import { Dice } from "../../../api/testing/dice.ts";
import { assert } from "../../deps.ts";
import { checked } from "./support.ts";

/**
 * Holds the passes against the interpreter on functions of two `i64` that `write` makes from dice.
 * `isReached` must hold of `leastShare` of the results. The variables RUNS and SEED try more of them.
 */
export function checkSeeds(write, passes, { runs, isReached, leastShare, inputs = 3, ...options }) {
  const count = Number(Deno.env.get("RUNS") ?? runs);
  const first = Number(Deno.env.get("SEED") ?? 1) * 100_000;
  let reached = 0;
  for (let seed = first; seed < first + count; seed++) {
    const dice = new Dice(seed);
    const source = write(dice);
    const argument = () => BigInt.asUintN(64, dice.oneIn(3) ? dice.bits(64) : BigInt(dice.below(9) - 2));
    const lists = Array.from({ length: inputs }, () => [argument(), argument()]);
    try {
      reached += Number(isReached(checked(source, passes, lists, options)));
    } catch (error) {
      throw new Error(`Seed ${seed}:\n${source}`, { cause: error });
    }
  }
  assert(reached >= leastShare * count, `Only ${reached} of ${count} programs reach the pass`);
}
