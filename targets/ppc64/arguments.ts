/**
 * Where arguments go. They are laid out one after another in an image of memory, the _parameter save area_. Its first
 * eight doublewords travel in r3 to r10. A float or a vector goes in the next register of its own kind while there is
 * one, and leaves its part of the image unused. With `(int, double, int)`:
 *
 *     offset   0    8    16
 *            | r3 | f1 | r5 |
 *
 * clang writes a homogeneous aggregate as an array, whose floats lie four bytes apart.
 * The caller provides the area only if some argument is in it, or the callee is variadic.
 * In `fastcc`, an argument that is in a register takes no part of the image.
 *
 * @module
 */

import {
  alignUp,
  type ArgumentAssigner,
  bf16,
  type Convention,
  type Cut,
  f32,
  i64,
  type Passed,
  type Pinned,
  type Place,
  ppcf128,
  type Register,
  type Route,
  storeBytes,
  type ValueType,
} from "../kit/mod.ts";
import { HEADER_BYTES } from "./frame.ts";
import { floats, generals, vectors } from "./registers.ts";

export const WORDS: readonly Register[] = generals(3, 10);
const FLOATS = floats(1, 13);
const VECTORS = vectors(2, 13);
const STATIC_CHAIN: Register = 11;

const WORD = 8;
const REGISTER_BYTES = WORD * WORDS.length;

type Facts = Parameters<ArgumentAssigner>[2];

function isVector(part: ValueType): boolean {
  return storeBytes(part) === 16;
}

/** The alignment in the image of a part of an array's member. */
function alignInArray(member: ValueType, { type, count }: Cut, isFirst: boolean): number {
  if (isFirst && count > 1 && member !== ppcf128) return 2 ** Math.floor(Math.log2(storeBytes(member)));
  return type === i64 && member.bits <= 32 || type === bf16 ? 4 : storeBytes(type);
}

class Image {
  readonly pins: Pinned[] = [];
  /** The bytes that have been laid out. */
  offset = 0;
  isInMemory = false;
  readonly #freeFloats = [...FLOATS];
  readonly #freeVectors = [...VECTORS];
  /** Only in `fastcc`, where the offset does not tell. */
  readonly #freeWords: Register[] | undefined;

  constructor(private readonly facts: Facts, isFast: boolean) {
    this.#freeWords = isFast ? [...WORDS] : undefined;
  }

  #inRegister(type: ValueType, register: Register): Place {
    if (!this.pins.some((pin) => pin.register === register)) this.pins.push({ register, type });
    const pin = this.pins.findIndex((each) => each.register === register);
    return { type, isExtended: false, pin, offset: 0, bytes: storeBytes(type), align: 1 };
  }

  #onStack(type: ValueType, offset: number): Place {
    const bytes = storeBytes(type);
    this.isInMemory = true;
    return { type, isExtended: false, pin: -1, offset, bytes, align: Math.min(bytes, offset & -offset || bytes) };
  }

  /** Steps over a part, and gives its offset. Alignments count from the frame's start. */
  #take(bytes: number, align: number): number {
    const start = alignUp(HEADER_BYTES + this.offset, align) - HEADER_BYTES;
    this.offset = start + bytes;
    return start;
  }

  /** A part at this offset of the image. */
  #at(type: ValueType, offset: number, isPacked: boolean): Place {
    const register = WORDS[Math.floor(offset / WORD)];
    if (register === undefined) return this.#onStack(type, offset);
    const place = this.#inRegister(i64, register);
    return isPacked ? { ...place, bytes: 4, shift: 8 * (offset % WORD) } : place;
  }

  chain(): Route {
    return { way: "parts", cut: { type: i64, count: 1 }, places: [this.#inRegister(i64, STATIC_CHAIN)] };
  }

  /** A variadic callee may look for a float or a vector in the image, so it goes there too. */
  member(member: ValueType, cut: Cut, isInArray: boolean): Route {
    const type = cut.type === bf16 ? f32 : cut.type;
    const free = type === i64 ? this.#freeWords : isVector(type) ? this.#freeVectors : this.#freeFloats;
    const isPacked = isInArray && type === f32;
    const bytes = isPacked ? 4 : Math.max(WORD, storeBytes(type));
    const places: Place[] = [];
    const twins: Place[] = [];
    for (let i = 0; i < cut.count; i++) {
      const align = isInArray ? alignInArray(member, cut, i === 0) : bytes;
      const own = free?.shift();
      if (this.#freeWords) {
        places.push(own === undefined ? this.#onStack(type, this.#take(bytes, align)) : this.#inRegister(type, own));
        continue;
      }
      const offset = this.#take(bytes, align);
      places.push(own === undefined ? this.#at(type, offset, isPacked) : this.#inRegister(type, own));
      if (!this.facts.isVariadic || type === i64) continue;
      if (isVector(type)) twins.push(this.#at(i64, offset, false), this.#at(i64, offset + WORD, false));
      else twins.push(this.#at(type, offset, isPacked));
    }
    if (cut.type === bf16 && places[0].type === f32) places[0] = { ...places[0], isExtended: true };
    const twinCut = isVector(type) ? { type: i64, count: twins.length, vectors: cut } : cut;
    const isTwinned = twins.length > 0 && places.some(({ pin, type }) => pin >= 0 && type !== i64);
    return { way: "parts", cut, places, twin: isTwinned ? { way: "parts", cut: twinCut, places: twins } : undefined };
  }

  /** The registers hold a `byval`'s first words, and the callee stores them in front of the rest. */
  copy({ byval, align: asked, stackAlign }: Passed<ValueType>["attributes"]): Route {
    const { layout } = this.facts;
    const cut = { type: i64, count: 1 };
    const bytes = alignUp(layout.sizeOf(byval!), WORD);
    // As llc has it, an array's alignment does not count.
    const align = byval!.kind === "array" ? WORD : Math.max(WORD, stackAlign || asked || byvalAlign(byval!));
    const offset = this.#take(bytes, align);
    const count = bytes / WORD;
    const registers = this.#freeWords?.splice(0, count) ?? WORDS.slice(offset / WORD, offset / WORD + count);
    const home = { type: i64, isExtended: false, pin: -1, offset, bytes, align: Math.min(align, 16) };
    const lacksHome = registers.length === count;
    this.isInMemory ||= !lacksHome || this.#freeWords !== undefined;
    return { way: "copy", cut, places: [home, ...registers.map((each) => this.#inRegister(i64, each))], lacksHome };
  }
}

type Type = NonNullable<Passed<ValueType>["type"]>;

/** A copy that states no alignment has 16 bytes' if it has a vector with 128 bits of numbers, or more. */
function byvalAlign(type: Type): number {
  if (type.kind === "array") return byvalAlign(type.element);
  if (type.kind === "struct") return type.fields.reduce((most, each) => Math.max(most, byvalAlign(each)), WORD);
  if (type.kind !== "vector") return WORD;
  const { element, length } = type;
  const bits = element.kind === "integer" ? element.bits : element.kind === "float" ? element.format.bits : 0;
  return length * bits >= 128 ? 16 : WORD;
}

/** `isFast` says whether a convention is `fastcc`. */
export function argumentAssigner(isFast: (convention: Convention) => boolean): ArgumentAssigner {
  return (values, cut, facts) => {
    const image = new Image(facts, isFast(facts.convention) && !facts.isVariadic);
    const routes = values.map(({ members, type, attributes }) => {
      if (attributes.byval) return [image.copy(attributes)];
      if (attributes.keywords.has("nest")) return [image.chain()];
      const own = members.map((member) => image.member(member, cut(member), type?.kind === "array"));
      image.offset = alignUp(image.offset, WORD);
      return own;
    });
    const { pins, offset, isInMemory } = image;
    return {
      routes,
      pins,
      registers: pins.map(({ register }) => register),
      position: offset,
      stackBytes: isInMemory || facts.isVariadic ? Math.max(offset, REGISTER_BYTES) : 0,
      stackAlign: 16,
    };
  };
}
