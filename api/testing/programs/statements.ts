/**
 * Strings random statements together, and sees to it that every value that they make shows in the buffer.
 *
 * @module
 */

import { arrayLoop, unrolledRun } from "./arrays.ts";
import { call, guarded } from "./calls.ts";
import { branch, interpret, jumpFromAssembly, loop, switchOn, tangle } from "./control.ts";
import {
  atomicAccess,
  declareVariable,
  fillBytes,
  load,
  moveArray,
  observe,
  observeVariables,
  parkOnStack,
  store,
  storePieces,
  update,
} from "./memory.ts";
import { expression } from "./operands.ts";
import { costOf } from "./values.ts";
import type { ProgramWriter } from "./writer.ts";

type Statement = (w: ProgramWriter) => void;

const DEEPEST_STATEMENT = 2;

function compute(w: ProgramWriter): void {
  const value = expression(w, w.draft.type());
  if (!w.pool.includes(value)) w.pool.push(value);
  if (w.dice.oneIn(8)) observe(w, value);
}

/** Loads about as many values as there are registers, which then live across what follows. */
function pressure(w: ProgramWriter): void {
  const type = w.draft.type();
  for (let left = 5 + w.dice.below(20); left > 0; left -= costOf(type)) w.pool.push(w.part(() => load(w, type)));
  w.part(() => w.dice.pick([call, w.features.exceptions ? guarded : call, loop])(w));
}

function choices({ features, depth }: ProgramWriter): Statement[] {
  const allowed = [...new Array<Statement>(14).fill(compute), store, store, update, storePieces, call, call];
  if (features.library) {
    allowed.push(fillBytes, (w) => moveArray(w, () => w.part(() => w.dice.oneIn(2) ? store(w) : undefined)));
  }
  if (features.atomics) allowed.push(atomicAccess);
  if (depth >= DEEPEST_STATEMENT) return allowed;
  allowed.push(
    branch,
    branch,
    (w) => w.dice.oneIn(8) && !features.isConfined ? interpret(w) : switchOn(w),
    loop,
    loop,
    loop,
    tangle,
    pressure,
  );
  if (features.arrayLoops) allowed.push(arrayLoop, arrayLoop, unrolledRun);
  if (features.exceptions) allowed.push(guarded, guarded);
  if (features.assemblyJumps) allowed.push(jumpFromAssembly);
  if (features.dynamicAllocas) allowed.push((w) => parkOnStack(w, () => w.part(() => call(w))));
  return allowed;
}

/** At most `count`, and none once the budget is spent. */
export function statements(w: ProgramWriter, count: number): void {
  for (let i = 0; i < count && !w.draft.isSpent; i++) w.part(() => w.draft.choose(choices(w))(w));
}

/** Runs `write`, and then takes its values out of the pool. Those that nothing has read are stored. */
function closing<Result>(w: ProgramWriter, write: () => Result): Result {
  const start = w.pool.length;
  const result = write();
  for (const value of w.pool.splice(start)) if (!value.isUsed || w.dice.oneIn(12)) observe(w, value);
  return result;
}

/** For code that does not dominate what follows it. */
export function scoped<Result>(w: ProgramWriter, write: () => Result): Result {
  w.depth++;
  const result = closing(w, write);
  w.depth--;
  return result;
}

/** All of a function but its last instruction, whose operands `finish` gives. The pool holds its parameters. */
export function body<Result>(w: ProgramWriter, count: number, finish: () => Result): Result {
  const parameters = w.pool.splice(0);
  return closing(w, () => {
    w.pool.push(...parameters);
    if (w.dice.oneIn(w.depth === 0 ? 3 : 6)) w.dice.some(1, 3, () => declareVariable(w));
    statements(w, count);
    observeVariables(w);
    return finish();
  });
}
