/**
 * Sibling calls: a call in tail position jumps if the callee's stack arguments fit where ours came.
 *
 * Every argument of ours was loaded on entry, so the area is free to be overwritten, but for `byval` copies, which are
 * read where they lie. An argument that is passed on in the place where it came is not stored again.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { NO_ATTRIBUTES, type ParameterAttributes } from "../../../core/ir/module.ts";
import { hasRegister, overlaps } from "../../../core/machine/register.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { CallSite, Passed } from "../../../core/target/target.ts";
import { type Assignment, copyAlign, type Route } from "./assign.ts";
import type { Pinned } from "./call_likes.ts";
import { type Context, isResultPointer, withVariadicCount } from "./context.ts";
import { copyBytes } from "./in_memory.ts";
import { type Destination, localCopy, scatterMember } from "./move_values.ts";
import type { Plan } from "./plans.ts";

/** What the calling function has received. */
export interface Caller {
  readonly plan: Plan;
  readonly parameters: readonly Passed<ValueType>[];
  /** The members of each parameter. */
  readonly values: readonly (readonly Node[])[];
  /** The `sret` pointer, if the function must return it. */
  readonly returnedPointer: Node | undefined;
}

/** How a member came. */
interface Arrival {
  readonly route: Route;
  readonly attributes: ParameterAttributes;
}

const arrivals = new WeakMap<Caller, ReadonlyMap<Node, Arrival>>();

function arrivalOf(caller: Caller, member: Node): Arrival | undefined {
  if (!arrivals.has(caller)) {
    const { values, parameters, plan: { arguments: { routes } } } = caller;
    const entries = values.flatMap((members, i) =>
      members.map((node, k) => [node, { route: routes[i][k], attributes: parameters[i].attributes }] as const)
    );
    arrivals.set(caller, new Map(entries));
  }
  return arrivals.get(caller)!.get(member);
}

/** Whether a member came in the form in which it is to leave. */
function cameAlike(arrival: Arrival | undefined, route: Route, attributes: ParameterAttributes): arrival is Arrival {
  if (!arrival) return false;
  const { byval, align, stackAlign, extension } = arrival.attributes;
  return arrival.route.way === route.way && arrival.route.cut.type === route.cut.type &&
    extension === attributes.extension && byval === attributes.byval &&
    (!byval || align === attributes.align && stackAlign === attributes.stackAlign);
}

/** Whether a member is already in its places, each of them on the stack or in a register that outlives the epilogue. */
function isInPlace(
  { convention }: Context,
  caller: Caller,
  member: Node,
  route: Route,
  attributes: ParameterAttributes,
  pins: readonly Pinned[],
): boolean {
  if (route.places.some(({ pin }) => pin >= 0 && hasRegister(convention.clobbers, pins[pin].register))) return false;
  const arrival = arrivalOf(caller, member);
  if (!cameAlike(arrival, route, attributes)) return false;
  return route.places.every(({ type, pin, offset }, i) => {
    const came = arrival.route.places[i];
    return came?.type === type && came.offset === offset &&
      caller.plan.arguments.pins[came.pin]?.register === pins[pin]?.register;
  });
}

/** A member that has to be moved. */
interface Move {
  readonly member: Node;
  readonly route: Route;
  readonly attributes: ParameterAttributes;
}

/** The moves that a jump needs, or `undefined` if some argument would not outlive our frame. */
function movesFor(context: Context, caller: Caller, site: CallSite, { routes, pins }: Assignment): Move[] | undefined {
  const moves: Move[] = [];
  const handedOn = new Set<Node>();
  for (let index = 0; index < routes.length; index++) {
    const { members, attributes } = site.arguments[index];
    for (let i = 0; i < members.length; i++) {
      const member = members[i];
      const route = routes[index][i];
      if (route.way === "address") {
        // A copy that our caller made for us can serve as one of the callee's.
        const isOurs = attributes.byval && cameAlike(arrivalOf(caller, member), route, attributes);
        if (!isOurs || handedOn.has(member)) return undefined;
        handedOn.add(member);
      }
      if (isInPlace(context, caller, member, route, attributes, pins)) continue;
      if (route.places.some(({ pin }) => pin >= 0 && !hasRegister(context.convention.clobbers, pins[pin].register))) {
        return undefined;
      }
      if (route.way !== "address") moves.push({ member, route, attributes });
      else moves.push({ member, route: { ...route, way: "parts" }, attributes: NO_ATTRIBUTES });
    }
  }
  return moves;
}

/** Whether the callee's return does all that ours would have. */
function keepsCallersPromises({ lowering }: Context, caller: Caller, site: CallSite, { result }: Plan): boolean {
  const { extension } = lowering.function.signature.result;
  if (!result || extension !== "none" && extension !== site.result.attributes.extension) return false;
  if (caller.returnedPointer) {
    const handedOn = site.arguments.find(isResultPointer)?.members[0];
    return result.pins.length === 0 && (handedOn === caller.returnedPointer || site.mustJump === true);
  }
  return caller.plan.result?.pins.every(({ register, type }, i) =>
    result.pins[i]?.register === register && result.pins[i].type === type
  ) ?? false;
}

/** Where a computed callee can wait while the epilogue runs. */
function waitingPlace({ convention, lowering }: Context, { pins }: Assignment): Pinned | undefined {
  const { tailCallRegister, spareTailCallRegister } = convention;
  const candidates = [
    [tailCallRegister, lowering.pointer] as const,
    ...spareTailCallRegister ? [spareTailCallRegister] : [],
  ];
  const free = candidates.find(([register]) =>
    !pins.some((pin) => overlaps(pin.register, register)) && !lowering.target.abi.reserved?.includes(register)
  );
  return free && { register: free[0], type: free[1] };
}

/** Moves each `byval` into the copy that came in its position, which outlives our frame. */
function inOwnCopies(context: Context, { values, parameters }: Caller, site: CallSite): CallSite {
  const { b, lowering } = context;
  const asides = site.arguments.map(({ members: [source], attributes }, i) => {
    const isMoved = attributes.byval && attributes.byval === parameters[i]?.attributes.byval && source !== values[i][0];
    return isMoved ? localCopy(context, source, attributes, attributes.align || 1) : undefined;
  });
  const moved = site.arguments.map((value, i) => {
    const aside = asides[i];
    if (!aside) return value;
    const { byval, align } = parameters[i].attributes;
    copyBytes(
      b,
      aside,
      values[i][0],
      lowering.layout.sizeOf(byval!),
      copyAlign(value.attributes, lowering.layout),
      align || 1,
      lowering,
    );
    return { ...value, members: values[i] };
  });
  return { ...site, arguments: moved };
}

/** Ends the block with a jump to the callee, if it can. */
export function lowerSiblingCall(context: Context, caller: Caller, site: CallSite, isDirect: boolean): boolean {
  const { b, convention, callLikes, planner, lowering } = context;
  const plan = planner.plan(site.arguments, site.result, lowering, site.namedCount);
  const ours = caller.plan.arguments;
  const theirs = plan.arguments;
  const fits =
    alignUp(theirs.stackBytes, convention.stackSlotBytes) <= alignUp(ours.stackBytes, convention.stackSlotBytes) &&
    theirs.stackAlign <= Math.max(ours.stackAlign, convention.stackAlign);
  if (!fits || !keepsCallersPromises(context, caller, site, plan)) return false;
  if (site.mustJump && convention.passesCopiesByAddress) site = inOwnCopies(context, caller, site);
  const computed = isDirect ? undefined : waitingPlace(context, theirs);
  const moves = isDirect || computed ? movesFor(context, caller, site, theirs) : undefined;
  if (!moves) return false;

  // A `byval` may lie among the arguments that are about to be overwritten.
  const sources = moves.map(({ member, route, attributes }) =>
    route.way === "copy" && theirs.stackBytes > 0
      ? localCopy(context, member, attributes, attributes.align || 1)
      : member
  );
  const to: Destination = { operands: listOf<Node>(theirs.pins.length), first: 0, area: "incoming" };
  moves.forEach(({ route, attributes }, i) => scatterMember(context, sources[i], route, attributes, to));
  const pins = withVariadicCount(context, theirs, site.namedCount !== undefined, to.operands);
  // The epilogue itself restores the other registers.
  const isSet = (_: unknown, i: number): boolean => hasRegister(convention.clobbers, pins[i].register);
  const callee = computed ? b.reinterpret(site.callee, computed.type) : site.callee;
  const jump = callLikes.tailCall(computed, pins.filter(isSet), lowering, site.tracking);
  b.terminate(Op.tailCall, [callee, ...to.operands.filter(isSet)], [], jump);
  return true;
}
