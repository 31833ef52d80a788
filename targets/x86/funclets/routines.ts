/**
 * Funclet colouring: finds the routines of a function, which are its main part and its funclets, and the blocks of each.
 * A block that several routines reach belongs to them all.
 *
 * Every `cleanuppad` starts a funclet, and so does a C++ `catchpad`. An `__except` block runs in the routine around it.
 *
 * Requires: the body has been verified.
 *
 * @module
 */

import { type Body, type CatchSwitch, type Instruction, padOf, terminatorOf } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { pushAt } from "../../../core/support/tables.ts";

/** `__CxxFrameHandler3` or `__C_specific_handler`. */
export type Personality = "c++" | "seh";

/** Code that runs in a frame of its own. */
export interface Routine {
  /** The main routine's is 0. */
  readonly number: number;
  /** The pad that starts it, and the scope that has that pad. The main routine has neither. */
  readonly pad: Instruction | undefined;
  readonly scope: Scope | undefined;
  /** The entry first. */
  readonly blocks: Set<number>;
  /** The scopes whose exceptions stop in its frame. */
  readonly scopes: Scope[];
}

export interface Handler {
  readonly pad: Instruction;
  readonly block: number;
  /** The routine that runs it. */
  readonly routine: Routine;
}

/** A block where a routine goes on once an exception has been caught. */
export interface Continuation {
  /** Tells it from the function's others. */
  readonly selector: number;
  /** The block that ends in a C++ `catchret`, or else the `catchswitch`'s. */
  readonly from: number;
  readonly block: number;
}

/** What an exception can unwind to: a `catchswitch` with its handlers, or a `cleanuppad`, which is its own handler. */
export interface Scope {
  readonly pad: Instruction;
  readonly block: number;
  /** The routine that it lies in. */
  readonly owner: Routine;
  readonly handlers: Handler[];
  readonly continuations: Continuation[];
  /** Where an exception goes from here. It may lie in a routine further out. */
  next: Scope | undefined;
}

export interface Routines {
  readonly personality: Personality;
  /** By number. */
  readonly all: readonly Routine[];
  /** By block: the routines that it belongs to. */
  readonly colors: readonly (readonly Routine[] | undefined)[];
  /** By block. Those that no exception reaches are left out. */
  readonly scopes: ReadonlyMap<number, Scope>;
}

export function isCleanup(scope: Scope | undefined): boolean {
  return scope?.pad.opcode === "cleanuppad";
}

/** The next scope in the same frame. */
export function outerOf({ next, owner }: Scope): Scope | undefined {
  return next?.owner === owner ? next : undefined;
}

export function findRoutines(body: Body, personality: Personality): Routines {
  const finder = new Finder(body, personality);
  finder.run();
  return finder;
}

class Finder implements Routines {
  readonly all: Routine[] = [];
  readonly colors: (Routine[] | undefined)[] = [];
  readonly scopes = new Map<number, Scope>();
  /** By a handler's token. */
  readonly #handlers = new Map<Value, readonly [Handler, Scope]>();
  readonly #waiting: (readonly [Routine, number])[] = [];
  readonly #unopened: Scope[] = [];
  #selectorCount = 0;

  constructor(private readonly body: Body, readonly personality: Personality) {}

  run(): void {
    this.#visit(this.#newRoutine(undefined, undefined), 0);
    for (const [routine, block] of this.#waiting) {
      this.#follow(routine, block);
      while (this.#unopened.length > 0) this.#open(this.#unopened.pop()!);
    }
  }

  #newRoutine(pad: Instruction | undefined, scope: Scope | undefined): Routine {
    const routine = { number: this.all.length, pad, scope, blocks: new Set<number>(), scopes: [] };
    this.all.push(routine);
    return routine;
  }

  #visit(routine: Routine, block: number): void {
    if (routine.blocks.has(block)) return;
    routine.blocks.add(block);
    pushAt(this.colors, block, routine);
    this.#waiting.push([routine, block]);
  }

  /** A `catchret` or `cleanupret` of another routine's pad cannot run here, and leads nowhere. */
  #follow(routine: Routine, block: number): void {
    const exit = terminatorOf(this.body.blocks[block]);
    const { opcode, operands, targets } = exit;
    if (opcode === "invoke") {
      this.#visit(routine, targets[0]);
      this.#unwind(routine, targets[1], exit);
    } else if (opcode === "cleanupret") {
      if (operands[0] === routine.pad?.result && targets.length > 0) this.#unwind(routine, targets[0], exit);
    } else if (opcode === "catchret") {
      const [handler, scope] = this.#handlers.get(operands[0]) ?? [];
      if (handler?.routine !== routine) return;
      if (this.personality === "c++") this.#continueAt(scope!, block, targets[0]);
      else this.#visit(routine, targets[0]);
    } else for (const target of targets) this.#visit(routine, target);
  }

  #continueAt(scope: Scope, from: number, block: number): void {
    scope.continuations.push({ selector: this.#selectorCount++, from, block });
    this.#visit(scope.owner, block);
  }

  /** Follows an exception from `routine` to a pad. Gives that pad's scope, unless the edge is never taken. */
  #unwind(routine: Routine, block: number, from: Instruction): Scope | undefined {
    const pad = padOf(this.body.blocks[block])!;
    if (pad.opcode === "landingpad") refuse("Cannot compile a landingpad with an MSVC personality", pad.position);
    const [parent] = pad.operands;
    const owner = parent.kind === "local" ? this.#handlers.get(parent)?.[0].routine : this.all[0];
    // The pad lies within one that never runs.
    if (owner === undefined) return undefined;
    if (isCleanup(owner.scope)) {
      // The C++ runtime ends the program when an exception reaches a cleanup's frame.
      if (this.personality === "c++" && pad.opcode === "cleanuppad") return undefined;
      refuse(`Cannot compile a ${pad.opcode} within a cleanuppad: the personality has no place for it`, pad.position);
    }
    const scope = this.scopes.get(block) ?? this.#newScope(pad, block, owner);
    if (owner === routine) return scope;
    // The tables give a funclet one way out.
    const left = routine.scope;
    if (isCleanup(left) && left!.next === undefined) {
      left!.next = scope;
      return this.#unwind(left!.owner, block, from);
    }
    if (left?.next !== scope) refuse(`Invalid ${from.opcode}: it unwinds elsewhere than its funclet`, from.position);
    return scope;
  }

  #newScope(pad: Instruction, block: number, owner: Routine): Scope {
    const scope = { pad, block, owner, handlers: [], continuations: [], next: undefined };
    this.scopes.set(block, scope);
    owner.scopes.push(scope);
    this.#unopened.push(scope);
    return scope;
  }

  #open(scope: Scope): void {
    if (isCleanup(scope)) return this.#addHandler(scope, scope.block);
    const { blocks: handlers, targets } = scope.pad as CatchSwitch;
    for (const block of new Set(handlers)) this.#addHandler(scope, block);
    if (targets.length > handlers.length) scope.next = this.#unwind(scope.owner, targets.at(-1)!, scope.pad);
  }

  #addHandler(scope: Scope, block: number): void {
    const pad = padOf(this.body.blocks[block])!;
    const isFunclet = this.personality === "c++" || isCleanup(scope);
    const handler = { pad, block, routine: isFunclet ? this.#newRoutine(pad, scope) : scope.owner };
    scope.handlers.push(handler);
    this.#handlers.set(pad.result!, [handler, scope]);
    if (isFunclet) this.#visit(handler.routine, block);
    else this.#continueAt(scope, scope.block, block);
  }
}
