/**
 * Where a call's arguments and results go. That depends only on their types and a few attributes, and a
 * program has few combinations of those, so each is worked out once.
 *
 * @module
 */

import type { CallLike, Node } from "../../../core/dag/dag.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import { Trie } from "../../../core/support/trie.ts";
import type { Convention } from "../../../core/target/convention.ts";
import type { Lowering, Passed } from "../../../core/target/target.ts";
import { type ArgumentAssigner, assign, type Assignment, finished, withStackPlaces } from "./assign.ts";
import { breakDown } from "./breakdown.ts";
import { type ErrorPlace, findErrorPlace } from "./swift_error.ts";

export interface Plan {
  readonly arguments: Assignment;
  /** The arguments as the callee may count on finding them. A tail call that moves them keeps only the stack's alignment. */
  readonly incoming: Assignment;
  /** `undefined` if it does not fit in registers. */
  readonly result: Assignment | undefined;
  /** How many bytes the callee takes off the stack, if its convention is one that does. */
  readonly poppedBytes: number | undefined;
  /** How many it takes off otherwise, if any. */
  readonly droppedBytes: number | undefined;
  /** How much of the stack is the callee's although no argument need fill it. */
  readonly ownedBytes: number;
  /** Where the `swifterror` argument goes and comes back, if there is one. */
  readonly error: ErrorPlace | undefined;
  /** The instructions that have been declared for it, by `CallLikeKind`. */
  readonly callLikes: (CallLike | undefined)[];
}

/** A call's kind is the sum of its traits. */
export enum CallLikeKind {
  call = 0,
  direct = 1,
  unwinding = 2,
  receive = 4,
  return = 5,
}

type Member = Node | ValueType;

export class Planner {
  readonly #byLayout = new WeakMap<DataLayout, Trie<Plan>>();

  constructor(readonly convention: Convention, private readonly assigner?: ArgumentAssigner) {}

  /** `namedCount` is for a variadic function. */
  plan(values: readonly Passed<Member>[], result: Passed<ValueType>, lowering: Lowering, namedCount?: number): Plan {
    let known = this.#byLayout.get(lowering.layout);
    if (known === undefined) {
      known = new Trie();
      this.#byLayout.set(lowering.layout, known);
    }
    known = stepOver(known.step(lowering.target.legality), result);
    for (let i = 0; i < values.length; i++) known = stepOver(known, values[i]);
    if (namedCount !== undefined) known = known.step(namedCount);
    return known.value ??= this.#workOut(values, result, lowering, namedCount);
  }

  #workOut(
    values: readonly Passed<Member>[],
    result: Passed<ValueType>,
    lowering: Lowering,
    namedCount: number | undefined,
  ): Plan {
    const { convention } = this;
    const returned = assign(
      [result],
      convention.results,
      convention,
      lowering,
      namedCount === undefined ? undefined : 1,
    );
    const types = values.map(({ members, type, attributes }) => ({ members: members.map(typeOf), type, attributes }));
    const placed = this.assigner?.(types, (member) => breakDown(member, convention, lowering), {
      convention,
      layout: lowering.layout,
      isVariadic: namedCount !== undefined,
    });
    const assigned = placed
      ? finished(types, placed)
      : assign(types, convention.arguments, convention, lowering, namedCount);
    const poppedBytes = namedCount === undefined ? convention.poppedBytes?.(assigned.stackBytes) : undefined;
    return {
      arguments: assigned,
      incoming: poppedBytes === undefined
        ? assigned
        : withStackPlaces(assigned, (place) => ({ ...place, align: Math.min(place.align, convention.stackAlign) })),
      poppedBytes,
      droppedBytes: convention.droppedBytes?.(assigned.stackBytes, startsWithResultPointer(values, assigned)) ||
        undefined,
      ownedBytes: poppedBytes ?? ownedBytesOf(assigned, convention),
      error: findErrorPlace(types, assigned, convention),
      result: returned.stackBytes > 0 ? undefined : returned,
      callLikes: new Array(CallLikeKind.return + 1).fill(undefined),
    };
  }
}

function startsWithResultPointer([first]: readonly Passed<Member>[], { routes }: Assignment): boolean {
  return first !== undefined && first.attributes.keywords.has("sret") && routes[0][0].places[0].pin < 0;
}

function ownedBytesOf({ stackBytes }: Assignment, { calleeOwnsStart, stackStart }: Convention): number {
  return calleeOwnsStart ? stackStart! + stackBytes : 0;
}

export function typeOf(member: Member): ValueType {
  return "type" in member ? member.type : member;
}

function stepOver(known: Trie<Plan>, { members, type, attributes }: Passed<Member>): Trie<Plan> {
  if (attributes.affectsPlace) known = known.step(attributes);
  if (type) return known.step(type);
  for (let i = 0; i < members.length; i++) known = known.step(typeOf(members[i]));
  return known.step("end");
}
