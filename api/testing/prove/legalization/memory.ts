/**
 * Memory as separate objects, each a list of bytes at an unknown address.
 *
 * @module
 */

import { integer, storeBytes, type ValueType } from "../../../../core/dag/value_type.ts";
import { Op } from "../../../../core/dag/op.ts";
import * as v from "../../../../core/meaning/bits.ts";
import { type Bits, NotExpressible } from "../../../../core/meaning/bits.ts";
import type { Lane, Lanes } from "../../../../core/meaning/nodes.ts";
import { isA, type NormalForms } from "./normal_form.ts";

export interface MemoryObject {
  readonly address: Bits;
  readonly align: number;
  readonly bytes: readonly Lane[];
}

/** Where an access may start within its object, each with the claim that it does. */
interface Places {
  readonly bytes: Lane[];
  readonly starts: readonly (readonly [start: number, isThere: Bits])[];
}

function addendsOf(address: Bits): Bits[] {
  return isA(Op.add, address) ? address.operands.flatMap(addendsOf) : [address];
}

export function chosenLane(claim: Bits, yes: Lane, no: Lane): Lane {
  return { bits: v.select(claim, yes.bits, no.bits), poison: v.select(claim, yes.poison, no.poison) };
}

export class Memory {
  readonly #objects = new Map<Bits, { readonly align: number; readonly bytes: Lane[] }>();

  /** `undefinedIf` is told when an access leaves its object, or is less aligned than it says. */
  constructor(
    readonly terms: NormalForms,
    readonly littleEndian: boolean,
    readonly undefinedIf: (claim: Bits) => void,
  ) {}

  add({ address, align, bytes }: MemoryObject): void {
    this.#objects.set(address, { align, bytes: [...bytes] });
  }

  #placesOf(address: Bits, size: number, align: number): Places {
    const addends = addendsOf(this.terms.of(address));
    const base = addends.findIndex((addend) => this.#objects.has(addend));
    if (base < 0) throw new NotExpressible("an address that is no offset into an object");
    const object = this.#objects.get(addends[base])!;
    const offset = addends.toSpliced(base, 1).reduce(v.add, v.literal(0, v.widthOf(address)));
    const count = align > object.align ? 0 : Math.max(0, Math.floor((object.bytes.length - size) / align) + 1);
    const starts = Array.from({ length: count }, (_, i) => [i * align, v.eq(offset, i * align)] as const)
      .filter(([, isThere]) => v.unsignedValue(isThere) !== 0n);
    this.undefinedIf(v.not(v.either(...starts.map(([, isThere]) => isThere))));
    return { bytes: object.bytes, starts };
  }

  #laneBytes(type: ValueType): number {
    if (type.lanes && type.bits % 8 !== 0) throw new NotExpressible("lanes in memory that are not whole bytes");
    return storeBytes(integer(type.bits));
  }

  #inOrder(bytes: Lane[]): Lane[] {
    return this.littleEndian ? bytes : bytes.reverse();
  }

  /** The bits that pad a value to whole bytes are ignored. */
  load(type: ValueType, address: Bits, align: number): Lanes {
    const size = this.#laneBytes(type);
    const { bytes, starts } = this.#placesOf(address, storeBytes(type), align);
    const laneAt = (start: number): Lane => {
      const found = this.#inOrder(bytes.slice(start, start + size));
      const bits = v.low(v.packed(found.map((byte) => byte.bits)), type.bits);
      return { bits, poison: v.either(...found.map((byte) => byte.poison)) };
    };
    const lanes = Array.from(
      { length: type.lanes || 1 },
      (_, i) =>
        starts.reduce<Lane | undefined>((earlier, [start, isThere]) => {
          const lane = laneAt(start + i * size);
          return earlier ? chosenLane(isThere, lane, earlier) : lane;
        }, undefined) ?? { bits: v.literal(0, type.bits), poison: v.TRUE },
    );
    return { type, lanes };
  }

  /** The bits that pad a value to whole bytes become zeros. */
  store({ type, lanes }: Lanes, address: Bits, align: number, isReached: Bits): void {
    const size = this.#laneBytes(type);
    const written = lanes.flatMap(({ bits, poison }) =>
      this.#inOrder(v.lanesOf(v.zext(bits, 8 * size), 8).map((byte) => ({ bits: byte, poison })))
    );
    const { bytes, starts } = this.#placesOf(address, written.length, align);
    for (const [start, isThere] of starts) {
      written.forEach((byte, i) => bytes[start + i] = chosenLane(v.and(isReached, isThere), byte, bytes[start + i]));
    }
  }
}
