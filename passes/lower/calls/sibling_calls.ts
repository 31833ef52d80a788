/**
 * Sibling calls: a call in tail position jumps if the callee's stack arguments fit where ours came.
 *
 * Where callees pop their arguments, they need not fit. The callee's are placed so that they end where ours do, and it
 * pops them in our stead. With 16 bytes of ours and 48 of its own, they start 32 bytes lower, in room that the frame leaves.
 *
 * Every argument of ours was loaded on entry, so the area is free to be overwritten, but for `byval` copies, which are
 * read where they lie. An argument that is passed on in the place where it came is not stored again.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { NO_ATTRIBUTES, type ParameterAttributes } from "../../../core/ir/module.ts";
import { hasRegister, overlaps, type Register } from "../../../core/machine/register.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { CallSite } from "../../../core/target/target.ts";
import { type Assignment, copyAlign, type Route, withStackPlaces } from "./assign.ts";
import type { Pinned } from "./call_likes.ts";
import { type Context, withHiddenArguments } from "./context.ts";
import { copyBytes } from "./in_memory.ts";
import { type Caller, shiftOfJump } from "./may_jump.ts";
import { type Destination, localCopy, scatterMember } from "./move_values.ts";
import { type Held, joinHeld } from "./preserved.ts";
import { withErrorLoaded } from "./swift_error.ts";

/** Whether the caller's caller expects the register back unchanged, so that a jump cannot pass anything new in it. */
function isKept({ convention, kept }: Caller, register: Register): boolean {
  return !hasRegister(convention.clobbers, register) || kept?.pins.some((pin) => pin.register === register) === true;
}

/** How a member came. */
interface Arrival {
  readonly route: Route;
  readonly attributes: ParameterAttributes;
}

const arrivals = new WeakMap<Caller, ReadonlyMap<Node, Arrival>>();

function arrivalOf(caller: Caller, member: Node): Arrival | undefined {
  if (!arrivals.has(caller)) {
    const { values, parameters, plan: { incoming: { routes } } } = caller;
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
  { convention, lowering }: Context,
  caller: Caller,
  member: Node,
  route: Route,
  attributes: ParameterAttributes,
  pins: readonly Pinned[],
): boolean {
  if (route.twin || route.places.some(({ pin }) => pin >= 0 && !isKept(caller, pins[pin].register))) return false;
  const arrival = arrivalOf(caller, member);
  if (!cameAlike(arrival, route, attributes)) return false;
  // A `byval` that came with too little alignment has been copied, and the function may have changed the copy.
  if (route.way === "copy" && arrival.route.places[0].align < copyAlign(attributes, convention, lowering.layout)) {
    return false;
  }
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
      if (route.places.some(({ pin }) => pin >= 0 && isKept(caller, pins[pin].register))) return undefined;
      if (route.way !== "address") moves.push({ member, route, attributes });
      else moves.push({ member, route: { ...route, way: "parts" }, attributes: NO_ATTRIBUTES });
    }
  }
  return moves;
}

/** Where a computed callee can wait while the epilogue runs. */
function waitingPlace({ convention, lowering }: Context, caller: Caller, pins: readonly Pinned[]): Pinned | undefined {
  const { tailCallRegister, spareTailCallRegister } = convention;
  const candidates = [
    [tailCallRegister, lowering.pointer] as const,
    ...spareTailCallRegister ? [spareTailCallRegister] : [],
  ];
  const free = candidates.find(([register]) =>
    !isKept(caller, register) && !pins.some((pin) => overlaps(pin.register, register)) &&
    !lowering.target.abi.reserved?.includes(register)
  );
  return free && { register: free[0], type: free[1] };
}

/** Moves each `byval` that goes by address into the copy that came in its position, which outlives our frame. */
function inOwnCopies(context: Context, { values, parameters, plan }: Caller, site: CallSite): CallSite {
  const { b, lowering } = context;
  const asides = site.arguments.map(({ members: [source], attributes }, i) => {
    const isMoved = attributes.byval && attributes.byval === parameters[i]?.attributes.byval &&
      source !== values[i][0] &&
      plan.arguments.routes[i][0].way === "address";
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
      copyAlign(value.attributes, context.convention, lowering.layout),
      align || 1,
      lowering,
    );
    return { ...value, members: values[i] };
  });
  return { ...site, arguments: moved };
}

function jumpThroughStack(
  { b, convention, callLikes, lowering }: Context,
  callee: Node,
  { pins, values }: Held,
  shift: number,
): void {
  const size = convention.stackAlign;
  const offset = shift - size;
  b.store(callee, b.newSlot(lowering.pointer, { kind: "incoming", size, align: size, offset }), plainAccess(size));
  b.terminate(Op.tailCall, values, [], callLikes.jumpThroughStack(pins, lowering, offset));
}

/** Ends the block with a jump to the callee, if it can. */
export function lowerSiblingCall(context: Context, caller: Caller, site: CallSite, isDirect: boolean): boolean {
  const { b, convention, callLikes, planner, lowering } = context;
  const plan = planner.plan(site.arguments, site.result, lowering, site.namedCount);
  const shift = shiftOfJump(context, caller, site, plan);
  if (shift === undefined) return false;
  const theirs = shift === 0
    ? plan.incoming
    : withStackPlaces(plan.incoming, (place) => ({ ...place, offset: place.offset + shift }));
  const forwarded = site.mustJump && site.arguments.length === site.namedCount ? caller.forwarded : undefined;
  if (site.mustJump && caller.forwarded && !forwarded) return false;
  if (site.mustJump) site = inOwnCopies(context, caller, site);
  if (plan.error) site = { ...site, arguments: withErrorLoaded(b, site.arguments, plan.error) };
  const computed = isDirect ? undefined : waitingPlace(context, caller, theirs.pins.concat(forwarded?.pins ?? []));
  const waitsOnStack = !isDirect && !computed && plan.poppedBytes !== undefined &&
    convention.jumpThroughStack !== undefined;
  const moves = isDirect || computed || waitsOnStack ? movesFor(context, caller, site, theirs) : undefined;
  if (!moves) return false;

  // A `byval` may lie among the arguments that are about to be overwritten.
  const sources = moves.map(({ member, route, attributes }) =>
    route.way === "copy" && theirs.stackBytes > 0
      ? localCopy(context, member, attributes, attributes.align || 1)
      : member
  );
  const to: Destination = { operands: listOf<Node>(theirs.pins.length), first: 0, area: "incoming" };
  moves.forEach(({ route, attributes }, i) => scatterMember(context, sources[i], route, attributes, to));
  const pins = forwarded
    ? theirs.pins.concat(forwarded.pins)
    : withHiddenArguments(context, theirs, site.namedCount !== undefined, to.operands);
  const operands = to.operands.concat(forwarded?.values ?? []);
  // The epilogue itself restores the other registers, or they are among those that we give back.
  const isSet = (_: unknown, i: number): boolean => !isKept(caller, pins[i].register);
  const passed = joinHeld({ pins: pins.filter(isSet), values: operands.filter(isSet) }, caller.kept);
  if (waitsOnStack) {
    jumpThroughStack(context, site.callee, passed, shift);
    return true;
  }
  const callee = computed ? b.reinterpret(site.callee, computed.type) : site.callee;
  const popsBytes = caller.plan.poppedBytes === undefined ? undefined : shift;
  const jump = callLikes.tailCall(computed, passed.pins, lowering, popsBytes, site.tracking);
  b.terminate(Op.tailCall, [callee, ...passed.values], [], jump);
  return true;
}
