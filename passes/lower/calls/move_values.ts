/**
 * Takes values to the places that a convention gave them, and fetches them from there.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { integer, storeBytes, type ValueType } from "../../../core/dag/value_type.ts";
import type { ParameterAttributes } from "../../../core/ir/module.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Convention } from "../../../core/target/convention.ts";
import type { Lowering, Passed } from "../../../core/target/target.ts";
import { type Assignment, copyAlign, isWholeInRegister, type Place, type Route } from "./assign.ts";
import { fromParts, intoRegister, outOfRegister, outOfWords, toParts } from "./breakdown.ts";
import { copyBytes, copyWithoutCall, loadMembers, slotFor, storeMembers } from "./in_memory.ts";

export interface Mover {
  readonly b: DagBuilder;
  readonly convention: Convention;
  readonly lowering: Lowering;
}

/** Where values are sent. */
export interface Destination {
  /** Takes what goes in registers, from `first` on. */
  readonly operands: Node[];
  readonly first: number;
  readonly area: "incoming" | "outgoing";
  /** If set, it takes what would write to the stack, to be run later. */
  readonly deferred?: (() => void)[];
}

const EXTENSIONS = { none: Op.anyext, signext: Op.sext, zeroext: Op.zext } as const;

function stackAddress({ b, convention, lowering }: Mover, kind: Destination["area"], place: Place): Node {
  const offset = place.offset + (convention.stackStart ?? 0);
  return b.newSlot(lowering.pointer, { kind, size: place.bytes, align: place.align, offset });
}

/** Notes what the sender has promised about the spare bits. */
function trusted({ b, convention }: Mover, part: Node, member: ValueType, { extension }: ParameterAttributes): Node {
  if (!convention.trustsExtension || extension === "none" || member.lanes || member.bits >= part.type.bits) return part;
  return b.node(extension === "signext" ? Op.assertSext : Op.assertZext, part.type, [part], member.bits);
}

/** A copy in our own frame of what a `byval` points at. */
export function localCopy(
  { b, convention, lowering }: Mover,
  source: Node,
  attributes: ParameterAttributes,
  known: number,
): Node {
  const { pointer, layout } = lowering;
  const size = layout.sizeOf(attributes.byval!);
  const align = copyAlign(attributes, convention, layout);
  const copy = b.newSlot(pointer, { kind: "local", size: size || 1, align, offset: 0 });
  copyBytes(b, source, copy, size, known, align, lowering);
  return copy;
}

function fetchPart(mover: Mover, place: Place, part: ValueType, received: readonly Node[]): Node {
  const { b, lowering } = mover;
  const held = place.pin < 0
    ? b.load(place.type, stackAddress(mover, "incoming", place), plainAccess(place.align))
    : received[place.pin];
  if (place.shift) return outOfRegister(b, b.binary(Op.lshr, held, place.shift), part, lowering);
  return place.isExtended ? b.node(Op.fptrunc, part, [held]) : outOfRegister(b, held, part, lowering);
}

/** A copy that starts in registers is made whole by storing them below the rest. */
function gatherCopy(mover: Mover, route: Route, attributes: ParameterAttributes, received: readonly Node[]): Node {
  const { b, lowering } = mover;
  const [home, ...words] = route.places;
  const address = route.lacksHome
    ? b.newSlot(lowering.pointer, { kind: "local", size: home.bytes || 1, align: home.align, offset: 0 })
    : stackAddress(mover, "incoming", home);
  words.forEach(({ pin, bytes }, i) => b.store(received[pin], b.offset(address, i * bytes), plainAccess(bytes)));
  return home.align < copyAlign(attributes, mover.convention, lowering.layout)
    ? localCopy(mover, address, attributes, home.align)
    : address;
}

function gatherMember(
  mover: Mover,
  member: ValueType,
  route: Route,
  attributes: ParameterAttributes,
  received: readonly Node[],
): Node {
  const { b, lowering } = mover;
  const { way, cut, places } = route;
  if (way === "copy") return gatherCopy(mover, route, attributes, received);
  if (way === "address") {
    const addresses = places.map((place) => fetchPart(mover, place, lowering.pointer, received));
    if (attributes.byval) return addresses[0];
    const share = new Array(cut.count / places.length).fill(cut.type);
    return fromParts(b, addresses.flatMap((address) => loadMembers(b, share, address, lowering)), member, lowering);
  }
  const parts = places.map((place) => fetchPart(mover, place, cut.type, received));
  const fillsRegister = cut.count === 1 && places[0].pin >= 0 && places[0].shift === undefined;
  if (fillsRegister) parts[0] = trusted(mover, parts[0], member, attributes);
  return fromParts(b, outOfWords(b, parts, cut), member, lowering);
}

/** Puts together values that arrived as `received` and on the stack. */
export function gather(
  mover: Mover,
  values: readonly Passed<ValueType>[],
  { routes, isOneToOne }: Assignment,
  received: readonly Node[],
): Node[][] {
  const gathered = listOf<Node[]>(values.length);
  if (isOneToOne) {
    for (let index = 0; index < values.length; index++) gathered[index] = [received[index]];
    return gathered;
  }
  for (let index = 0; index < values.length; index++) {
    const { members, attributes } = values[index];
    gathered[index] = listOf<Node>(members.length);
    for (let i = 0; i < members.length; i++) {
      const route = routes[index][i];
      gathered[index][i] = isWholeInRegister(members[i], route)
        ? received[route.places[0].pin]
        : gatherMember(mover, members[i], route, attributes, received);
    }
  }
  return gathered;
}

function sendPart(mover: Mover, part: Node, place: Place, { operands, first, area, deferred }: Destination): void {
  const { b, convention, lowering } = mover;
  const held = place.isExtended
    ? b.node(Op.fpext, place.type, [part])
    : intoRegister(b, part, place.type, convention, lowering);
  if (place.pin < 0 && deferred) deferred.push(() => storePart(mover, held, area, place));
  else if (place.pin < 0) storePart(mover, held, area, place);
  else if (place.shift === undefined) operands[first + place.pin] = held;
  else operands[first + place.pin] = sharing(b, held, place, operands[first + place.pin]);
}

/** A register's value, with a part in its place among any `others` that are there. */
function sharing(b: DagBuilder, part: Node, { type, bytes, shift }: Place, others: Node | undefined): Node {
  const bits = b.resize(b.resize(part, integer(8 * bytes)), type);
  const placed = shift ? b.binary(Op.shl, bits, shift) : bits;
  return others ? b.binary(Op.or, others, placed) : placed;
}

function storePart(mover: Mover, part: Node, area: Destination["area"], place: Place): void {
  mover.b.store(part, stackAddress(mover, area, place), plainAccess(place.align));
}

/** A word of which only `bytes` may be read. */
function loadWord({ b, lowering }: Mover, word: ValueType, address: Node, bytes: number, align: number): Node {
  if (bytes === 0) return b.leaf(Op.undef, word);
  const loaded = b.resize(b.load(integer(8 * bytes), address, plainAccess(align)), word);
  return lowering.layout.littleEndian ? loaded : b.binary(Op.shl, loaded, word.bits - 8 * bytes);
}

function scatterCopy(mover: Mover, source: Node, route: Route, attributes: ParameterAttributes, to: Destination): void {
  const { b, lowering } = mover;
  const [home, ...words] = route.places;
  const size = lowering.layout.sizeOf(attributes.byval!);
  const step = storeBytes(lowering.pointer);
  const known = attributes.align || 1;
  words.forEach(({ type, pin }, i) => {
    const bytes = Math.min(step, size - i * step);
    to.operands[to.first + pin] = loadWord(mover, type, b.offset(source, i * step), bytes, Math.min(known, step));
  });
  const held = words.length * step;
  if (held >= home.bytes) return;
  const rest = held ? { ...home, offset: home.offset + held, bytes: home.bytes - held, align: step } : home;
  const copy = stackAddress(mover, to.area, rest);
  const ends = [b.offset(source, held), copy, size - held, Math.min(known, rest.align), rest.align] as const;
  if (to.deferred) to.deferred.push(() => copyWithoutCall(b, ...ends, lowering));
  else copyBytes(b, ...ends, lowering);
}

/** Stores what goes on the stack, and puts what goes in registers among the destination's operands. */
export function scatterMember(
  mover: Mover,
  member: Node,
  route: Route,
  attributes: ParameterAttributes,
  to: Destination,
): void {
  if (isWholeInRegister(member.type, route)) to.operands[to.first + route.places[0].pin] = member;
  else {
    scatterParts(mover, member, route, attributes, to);
    if (route.twin) scatterParts(mover, member, route.twin, attributes, to);
  }
}

function scatterParts(
  mover: Mover,
  member: Node,
  route: Route,
  attributes: ParameterAttributes,
  to: Destination,
): void {
  const { b, convention, lowering } = mover;
  const { way, cut, places } = route;
  if (way === "copy") {
    scatterCopy(mover, member, route, attributes, to);
  } else if (attributes.byval) {
    sendPart(mover, localCopy(mover, member, attributes, attributes.align || 1), places[0], to);
  } else {
    const parts = toParts(b, member, cut, EXTENSIONS[attributes.extension], convention, lowering);
    if (way === "parts") return parts.forEach((part, i) => sendPart(mover, part, places[i], to));
    places.forEach((place, i) => {
      const share = places.length > 1 ? [parts[i]] : parts;
      const slot = slotFor(b, share.map(({ type }) => type), lowering);
      storeMembers(b, share, slot, lowering);
      sendPart(mover, slot, place, to);
    });
  }
}

export function scatter(
  mover: Mover,
  values: readonly Passed<Node>[],
  { routes, isOneToOne }: Assignment,
  to: Destination,
): void {
  if (isOneToOne) {
    for (let index = 0; index < values.length; index++) to.operands[to.first + index] = values[index].members[0];
    return;
  }
  if (mover.convention.stacksHelperArguments) to = { ...to, deferred: [] };
  for (let index = 0; index < values.length; index++) {
    const { members, attributes } = values[index];
    for (let i = 0; i < members.length; i++) scatterMember(mover, members[i], routes[index][i], attributes, to);
  }
  to.deferred?.reverse().forEach((write) => write());
}
