/**
 * Scalar replacement of aggregates: cuts allocas into scalars, and promotes those.
 *
 * Promoting a slot that held another's address frees that one, so the steps repeat a few times.
 *
 * @module
 */

import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { splitChosenLoads } from "./chosen.ts";
import { dropConstantCopies } from "./constant_copies.ts";
import { cutAllocas } from "./cut.ts";
import { promoteAllocas } from "./promote.ts";
import { survey } from "./survey.ts";

const MOST_ROUNDS = 6;

export function scalarize(input: Parsed, context: Context): Parsed {
  let parsed = promoteAllocas(input, context);
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const found = survey(parsed, context.lowering.layout);
    if (found === undefined) break;
    let next = dropConstantCopies(parsed, context, found);
    if (next === parsed) next = cutAllocas(parsed, context, found);
    if (next === parsed) next = splitChosenLoads(parsed, context, found);
    if (next === parsed) break;
    parsed = promoteAllocas(next, context);
  }
  return parsed;
}
