/**
 * Takes values to the places that a convention gave them, and fetches them from there.
 *
 * @module
 */

import { plainAccess } from "../../core/access.ts";
import type { Convention } from "../../core/convention.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import type { ParameterAttributes } from "../../core/ir/module.ts";
import { listOf } from "../../core/tables.ts";
import type { Lowering, Passed } from "../../core/target.ts";
import { asInteger, i1, storeBytes, type ValueType } from "../../core/value_type.ts";
import { type Assignment, holdsCarrier, type Place } from "./assign.ts";
import { copyBytes } from "./in_memory.ts";
import { cutOf, join, split } from "./parts.ts";

export interface Mover {
  readonly b: DagBuilder;
  readonly convention: Convention;
  readonly lowering: Lowering;
}

type Area = "incoming" | "outgoing";

const EXTENSIONS = { none: Op.anyext, signext: Op.sext, zeroext: Op.zext } as const;

function stackAddress({ b, convention, lowering }: Mover, kind: Area, { bytes, align, offset }: Place): Node {
  return b.newSlot(lowering.pointer, { kind, size: bytes, align, offset: offset + (convention.stackStart ?? 0) });
}

function isWholeInRegister(member: ValueType, { type, pin, isUpper }: Place): boolean {
  return type === member && pin >= 0 && !isUpper;
}

function halvesOf({ convention }: Mover): NonNullable<Convention["arguments"][number]["halves"]> {
  return convention.arguments.find(({ halves }) => halves)!.halves!;
}

/** Notes what the sender has promised about the spare bits. */
function trusted({ b, convention }: Mover, part: Node, member: ValueType, { extension }: ParameterAttributes): Node {
  if (!convention.trustsExtension || extension === "none" || member.lanes || member.bits >= part.type.bits) return part;
  return b.node(extension === "signext" ? Op.assertSext : Op.assertZext, part.type, [part], member.bits);
}

/** A copy that starts in registers is made whole by storing them below the rest. */
function gatherCopy(mover: Mover, [home, ...words]: readonly Place[], received: readonly Node[]): Node {
  const { b } = mover, address = stackAddress(mover, "incoming", home);
  words.forEach(({ pin, bytes }, i) => b.store(received[pin], b.offset(address, i * bytes), plainAccess(bytes)));
  return address;
}

/** Puts together values that arrived as `received` and on the stack. */
export function gather(
  mover: Mover,
  values: readonly Passed<ValueType>[],
  { places }: Assignment,
  received: readonly Node[],
): Node[][] {
  const { b, lowering } = mover, gathered = listOf<Node[]>(values.length);
  for (let index = 0; index < values.length; index++) {
    const { members, attributes } = values[index], own = places[index];
    if (attributes.byval) {
      gathered[index] = [gatherCopy(mover, own, received)];
      continue;
    }
    const nodes = gathered[index] = listOf<Node>(members.length);
    for (let i = 0, next = 0; i < members.length; i++) {
      const member = members[i], { carrier, pin } = own[next];
      if (isWholeInRegister(member, own[next]) && received[pin].type === member) {
        nodes[i] = received[own[next++].pin];
        continue;
      }
      const { count } = cutOf(carrier, lowering), parts = listOf<Node>(count);
      for (let k = 0; k < count; k++) {
        const place = own[next++], type = holdsCarrier(place, count) ? carrier : place.type, held = received[place.pin];
        parts[k] = place.pin < 0
          ? b.load(type, stackAddress(mover, "incoming", place), plainAccess(place.align))
          : held.type === place.type
          ? held
          : halvesOf(mover).split(b, held, place.isUpper);
      }
      if (count === 1 && pin >= 0) parts[0] = trusted(mover, parts[0], member, attributes);
      const whole = join(b, parts, carrier, lowering);
      nodes[i] = carrier === member ? whole : b.reinterpret(b.resize(whole, asInteger(member)), member);
    }
  }
  return gathered;
}

function scatterCopy(
  mover: Mover,
  { members: [source], attributes }: Passed<Node>,
  [home, ...words]: readonly Place[],
  area: Area,
): Node[] {
  const { b, lowering } = mover, held = words.length * storeBytes(lowering.pointer), known = attributes.align || 1;
  const size = lowering.layout.sizeOf(attributes.byval!);
  const loaded = words.map(({ type, bytes }, i) =>
    b.load(type, b.offset(source, i * bytes), plainAccess(Math.min(known, bytes)))
  );
  if (held > 0 && held >= size) return loaded;
  const rest = {
    ...home,
    offset: home.offset + held,
    bytes: home.bytes - held,
    align: held ? words[0].bytes : home.align,
  };
  copyBytes(
    b,
    b.offset(source, held),
    stackAddress(mover, area, rest),
    size - held,
    held ? Math.min(known, rest.align) : known,
    rest.align,
    lowering,
  );
  return loaded;
}

/** An `int` that no attribute describes is a helper's, and those are signed. */
function inCarrier({ b }: Mover, member: Node, carrier: ValueType, extension: Op): Node {
  const { type } = member;
  if (type === carrier) return member;
  const usual = type === i1 ? Op.zext : type.bits === 32 ? Op.sext : Op.anyext;
  return b.resize(b.reinterpret(member, asInteger(type)), carrier, extension === Op.anyext ? usual : extension);
}

/** Stores what goes on the stack, and puts what goes in registers in `operands`, from `first` on. */
export function scatter(
  mover: Mover,
  values: readonly Passed<Node>[],
  { places }: Assignment,
  operands: Node[],
  first: number,
  area: Area,
): void {
  const { b, lowering } = mover;
  for (let index = 0; index < values.length; index++) {
    const { members, attributes } = values[index], own = places[index], extension = EXTENSIONS[attributes.extension];
    if (attributes.byval) {
      scatterCopy(mover, values[index], own, area).forEach((word, i) => operands[first + own[i + 1].pin] = word);
      continue;
    }
    for (let i = 0, next = 0; i < members.length; i++) {
      if (isWholeInRegister(members[i].type, own[next])) {
        operands[first + own[next++].pin] = members[i];
        continue;
      }
      const carried = inCarrier(mover, members[i], own[next].carrier, extension),
        parts = split(b, carried, extension, lowering);
      for (const part of parts) {
        const place = own[next++], at = first + place.pin;
        if (place.pin >= 0) operands[at] = place.isUpper ? halvesOf(mover).join(b, operands[at], part) : part;
        else {b.store(
            holdsCarrier(place, parts.length) ? carried : part,
            stackAddress(mover, area, place),
            plainAccess(place.align),
          );}
      }
    }
  }
}
