/**
 * State numbering. A state says which scopes are open at a call, and the unwind map leads from each to the one around it.
 * Scopes are numbered in preorder, so that the states within a `try` are a range, and those of its handlers the next.
 *
 *     D d;              0, leads to -1 by way of ~D
 *     try {             1, leads to 0       tried: 1 to 2
 *       E e;            2, leads to 1 by way of ~E
 *     } catch (...) {   3, leads to 0       handled: 3 to 4
 *       F f;            4, leads to 3 by way of ~F
 *     }
 *
 * @module
 */

import { groupBy } from "../../../core/support/collections.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { isCleanup, outerOf, type Routine, type Routines, type Scope } from "./routines.ts";

/** The state in which no scope is open. */
export const NO_STATE = -1;

export interface Transition {
  readonly to: number;
  readonly cleanup: Routine | undefined;
}

export interface TryBlock {
  readonly scope: Scope;
  readonly firstTried: number;
  readonly lastTried: number;
  lastHandled: number;
}

export interface States {
  /** By state. */
  readonly unwindMap: readonly Transition[];
  /** In the order that the runtime expects: after those in its `try`, and before those in its handlers. */
  readonly tryBlocks: readonly TryBlock[];
  /** The state of a call that unwinds to a scope, and that of any other call in a catch funclet. */
  readonly stateOf: ReadonlyMap<Scope | Routine, number>;
}

/** Refuses scopes that unwind to one another in a circle. */
export function numberStates({ all, scopes }: Routines): States {
  const inner = groupBy(scopes.values(), (scope): Scope | Routine => outerOf(scope) ?? scope.owner);
  const unwindMap: Transition[] = [];
  const tryBlocks: TryBlock[] = [];
  const stateOf = new Map<Scope | Routine, number>();
  // A function may have more nested scopes than the stack has room for.
  const steps: (() => void)[] = [];

  function enter(outer: Scope | Routine, state: number): void {
    stateOf.set(outer, state);
    for (const scope of inner.get(outer)?.toReversed() ?? []) steps.push(() => numberScope(scope, state));
  }

  function numberScope(scope: Scope, to: number): void {
    const cleanup = isCleanup(scope) ? scope.handlers[0].routine : undefined;
    const state = unwindMap.push({ to, cleanup }) - 1;
    if (!cleanup) steps.push(() => numberHandlers(scope, to));
    enter(scope, state);
  }

  function numberHandlers(scope: Scope, to: number): void {
    const state = unwindMap.push({ to, cleanup: undefined }) - 1;
    const tryBlock = { scope, firstTried: stateOf.get(scope)!, lastTried: state - 1, lastHandled: state };
    tryBlocks.push(tryBlock);
    steps.push(() => tryBlock.lastHandled = unwindMap.length - 1);
    for (const { routine } of scope.handlers.toReversed()) if (routine !== scope.owner) enter(routine, state);
  }

  enter(all[0], NO_STATE);
  while (steps.length > 0) steps.pop()!();
  const circular = [...scopes.values()].find((scope) => !stateOf.has(scope));
  if (circular) refuse(`Invalid ${circular.pad.opcode}: it unwinds to itself`, circular.pad.position);
  return { unwindMap, tryBlocks, stateOf };
}
