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
import type { NormalForms } from "./normal_form.ts";
import { isA } from "./terms.ts";

/** A byte remembers the value that it was cut from, so that a load of all that value's bytes gives it back whole. */
export interface Byte extends Lane {
  readonly whole?: Bits;
  readonly place?: number;
}

export interface MemoryObject {
  readonly address: Bits;
  readonly align: number;
  readonly bytes: readonly Byte[];
}

/** Where an access may start within its object, each with the claim that it does. */
interface Places {
  readonly bytes: Byte[];
  readonly starts: readonly (readonly [start: number, isThere: Bits])[];
}

function addendsOf(address: Bits): Bits[] {
  return isA(Op.add, address) ? address.operands.flatMap(addendsOf) : [address];
}

export function chosenLane(claim: Bits, yes: Lane, no: Lane): Lane {
  if (claim.kind === "constant") return claim.value === 0n ? no : yes;
  return { bits: v.select(claim, yes.bits, no.bits), poison: v.select(claim, yes.poison, no.poison) };
}

/** The bits that pad a lane to whole bytes are zeros. */
export function bytesOf(lanes: readonly Lane[], littleEndian: boolean): Byte[] {
  return lanes.flatMap(({ bits, poison }) => {
    const whole = v.zext(bits, 8 * storeBytes(bits.type));
    const bytes = v.lanesOf(whole, 8).map((byte, place) => ({ bits: byte, poison, whole, place }));
    return littleEndian ? bytes : bytes.reverse();
  });
}

/** The least significant comes first. */
function valueOf(bytes: readonly Byte[]): Bits {
  const [{ whole }] = bytes;
  const isIntact = whole !== undefined && bytes.every((byte, i) => byte.whole === whole && byte.place === i);
  return isIntact ? v.low(whole, 8 * bytes.length) : v.packed(bytes.map(({ bits }) => bits));
}

export class Memory {
  readonly #objects = new Map<Bits, { readonly align: number; readonly bytes: Byte[] }>();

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

  /** The bits that pad a value to whole bytes are ignored. */
  load(type: ValueType, address: Bits, align: number): Lanes {
    const size = this.#laneBytes(type);
    const { bytes, starts } = this.#placesOf(address, storeBytes(type), align);
    const laneAt = (start: number): Lane => {
      const found = bytes.slice(start, start + size);
      const bits = v.low(valueOf(this.littleEndian ? found : found.reverse()), type.bits);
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

  store({ type, lanes }: Lanes, address: Bits, align: number, isReached: Bits): void {
    const written = bytesOf(lanes, this.littleEndian);
    const { bytes, starts } = this.#placesOf(address, lanes.length * this.#laneBytes(type), align);
    for (const [start, isThere] of starts) {
      written.forEach((byte, i) => bytes[start + i] = chosenLane(v.and(isReached, isThere), byte, bytes[start + i]));
    }
  }
}
