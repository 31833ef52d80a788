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

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { NO_ATTRIBUTES, type ParameterAttributes } from "../../../core/ir/module.ts";
import { hasRegister, overlaps, type Register } from "../../../core/machine/register.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Convention } from "../../../core/target/convention.ts";
import type { CallSite, Passed } from "../../../core/target/target.ts";
import { type Assignment, copyAlign, type Route } from "./assign.ts";
import type { Pinned } from "./call_likes.ts";
import { type Context, isResultPointer, withHiddenArguments } from "./context.ts";
import { copyBytes } from "./in_memory.ts";
import { type Destination, localCopy, scatterMember } from "./move_values.ts";
import type { Plan } from "./plans.ts";
import type { Held } from "./preserved.ts";
import { withErrorLoaded } from "./swift_error.ts";

/** What the calling function has received. */
export interface Caller {
  readonly convention: Convention;
  readonly plan: Plan;
  readonly parameters: readonly Passed<ValueType>[];
  /** The members of each parameter. */
  readonly values: readonly (readonly Node[])[];
  /** The `sret` pointer, if the function must return it. */
  readonly returnedPointer: Node | undefined;
  /** What it must give back although its frame does not save it. */
  readonly kept: Held | undefined;
  /** What it must hand on for the `...` of a `musttail` call. */
  readonly forwarded: Held | undefined;
}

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
  caller: Caller,
  member: Node,
  route: Route,
  attributes: ParameterAttributes,
  pins: readonly Pinned[],
): boolean {
  if (route.places.some(({ pin }) => pin >= 0 && !isKept(caller, pins[pin].register))) return false;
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
function movesFor(caller: Caller, site: CallSite, { routes, pins }: Assignment): Move[] | undefined {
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
      if (isInPlace(caller, member, route, attributes, pins)) continue;
      if (route.places.some(({ pin }) => pin >= 0 && isKept(caller, pins[pin].register))) return undefined;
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
  if (!caller.plan.result) {
    return site.arguments.find(isResultPointer)?.members[0] === caller.values[0][0] && !site.result.type;
  }
  return caller.plan.result.pins.every(({ register, type }, i) =>
    result.pins[i]?.register === register && result.pins[i].type === type
  );
}

/** Whether the callee keeps every register that we must, and gives back an error just if we must. */
function keepsCallersRegisters(
  { convention, lowering }: Context,
  caller: Caller,
  site: CallSite,
  { error }: Plan,
): boolean {
  const ours = caller.plan.error;
  if (ours || error) {
    const isHandedOn = ours && error && site.arguments[error.index].members[0] === caller.values[ours.index][0];
    if (!isHandedOn) return false;
  }
  if (caller.kept) return site.mustJump === true && site.convention === lowering.function.signature.convention;
  const { clobbers } = caller.convention;
  return convention.clobbers === clobbers ||
    convention.clobbers.every((units, bank) => (units & ~clobbers[bank]) === 0);
}

/** How far above the start of our stack arguments the callee's are to start, or `undefined` if they have no room. */
function shiftFor({ convention }: Context, caller: Caller, plan: Plan): number | undefined {
  const ours = caller.plan;
  const { stackAlign } = plan.arguments;
  if (stackAlign > Math.max(ours.arguments.stackAlign, convention.stackAlign)) return undefined;
  if (ours.poppedBytes !== undefined && plan.poppedBytes !== undefined) {
    const shift = ours.poppedBytes - plan.poppedBytes;
    return shift % stackAlign === 0 ? shift : undefined;
  }
  // Our caller has no frame pointer, so it could not be unwound after a callee that moves the arguments.
  if (ours.poppedBytes || plan.poppedBytes !== undefined) return undefined;
  const endOf = ({ stackStart = 0, stackSlotBytes }: Convention, { stackBytes }: Assignment): number =>
    stackStart + alignUp(stackBytes, stackSlotBytes);
  const fits = endOf(convention, plan.arguments) <= endOf(caller.convention, ours.arguments);
  return fits && (convention.stackStart === caller.convention.stackStart || plan.arguments.stackBytes === 0)
    ? 0
    : undefined;
}

function shifted(assignment: Assignment, shift: number): Assignment {
  if (shift === 0) return assignment;
  const shiftRoute = (route: Route): Route => ({
    ...route,
    places: route.places.map((place) => place.pin < 0 ? { ...place, offset: place.offset + shift } : place),
  });
  return { ...assignment, routes: assignment.routes.map((routes) => routes.map(shiftRoute)) };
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
  const shift = shiftFor(context, caller, plan);
  if (shift === undefined || !keepsCallersPromises(context, caller, site, plan)) return false;
  if (!keepsCallersRegisters(context, caller, site, plan)) return false;
  if (plan.arguments.pins.some(({ register }) => register === convention.lostInEpilogue)) return false;
  const theirs = shifted(plan.arguments, shift);
  const forwarded = site.mustJump && site.arguments.length === site.namedCount ? caller.forwarded : undefined;
  if (site.mustJump && caller.forwarded && !forwarded) return false;
  if (site.mustJump) site = inOwnCopies(context, caller, site);
  if (plan.error) site = { ...site, arguments: withErrorLoaded(b, site.arguments, plan.error) };
  const computed = isDirect ? undefined : waitingPlace(context, caller, theirs.pins.concat(forwarded?.pins ?? []));
  const moves = isDirect || computed ? movesFor(caller, site, theirs) : undefined;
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
  const { kept } = caller;
  const callee = computed ? b.reinterpret(site.callee, computed.type) : site.callee;
  const popsBytes = caller.plan.poppedBytes === undefined ? undefined : shift;
  const jump = callLikes.tailCall(
    computed,
    pins.filter(isSet).concat(kept?.pins ?? []),
    lowering,
    popsBytes,
    site.tracking,
  );
  b.terminate(Op.tailCall, [callee, ...operands.filter(isSet), ...kept?.values ?? []], [], jump);
  return true;
}
