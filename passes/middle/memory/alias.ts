/**
 * Alias analysis: whether two runs of bytes may overlap, and whether an instruction may read or write one.
 *
 * It knows of underlying objects and which have escaped, of offsets from one base, and of types.
 *
 * @module
 */

import { isPlain, synchronizes } from "../../../core/dag/access.ts";
import { storeBytes } from "../../../core/dag/value_type.ts";
import type { Call, Instruction, MemoryInstruction } from "../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import { dereferenceableBytes } from "../../../core/ir/module.ts";
import { isAggregate, scalarOf, type Type } from "../../../core/ir/type.ts";
import type { TypeTag } from "../../../core/ir/type_tag.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { NO_BLOCK } from "../../../core/support/control_flow.ts";
import { touchThrough } from "../calls/attributes.ts";
import { calledIntrinsic } from "../calls/intrinsics.ts";
import type { Editor } from "../editor.ts";
import { Touch, touchOf } from "../effects.ts";
import { type Address, addressOf, areAlwaysApart, type Definitions, distance, isSameBase } from "./address.ts";
import { byteCountOf, markedBy, transferOf } from "./calls.ts";
import { type Objects, objectsOf } from "./objects.ts";
import { tagsMayAlias } from "./type_based.ts";

/** A run of bytes. */
export interface Location {
  readonly address: Address;
  /** `Infinity` for any number from the address on, and `ANYWHERE` if they may lie before it too. */
  readonly size: number;
  readonly tag: TypeTag | undefined;
  /** What the address derives from, if that is known. */
  readonly object: Value | undefined;
}

export const ANYWHERE = NaN;

export enum Alias {
  no,
  may,
  /** The very same bytes. */
  must,
}

/** Tells whether a value is the same for both accesses. Without one, all are: both belong to one turn of any loop. */
export type IsFixed = (value: Value) => boolean;

/** It describes the body that the editor began with, and follows the editor's replacements. */
export class Aliases implements Definitions {
  readonly layout: DataLayout;
  readonly objects: Objects;
  /** By local. */
  readonly #addresses: (Address | undefined)[];
  readonly #definitions: (Instruction | undefined)[];
  readonly #homes: number[];
  /** The objects of new locals. */
  readonly #inherited = new Map<Value, Value | undefined>();

  constructor(readonly editor: Editor) {
    this.layout = editor.context.lowering.layout;
    this.objects = objectsOf(editor.parsed, editor.context);
    this.#definitions = this.objects.definitions.slice();
    this.#homes = this.objects.blocks.slice();
    this.#addresses = new Array<Address | undefined>(editor.parsed.body.localCount).fill(undefined);
  }

  resolve(value: Value): Value {
    return this.editor.resolve(value);
  }

  definitionOf(value: Value): Instruction | undefined {
    return value.kind === "local" ? this.#definitions[value.index] : undefined;
  }

  /** The block that defines the value, or `NO_BLOCK`. */
  homeOf(value: Value): number {
    return value.kind === "local" ? this.#homes[value.index] ?? NO_BLOCK : NO_BLOCK;
  }

  /** Whether the block defines a part of the address. */
  dependsOn({ base, terms }: Address, block: number): boolean {
    if (this.homeOf(base) === block) return true;
    for (const { index } of terms) if (this.homeOf(index) === block) return true;
    return false;
  }

  /** Tells of an instruction that is new, or has moved. */
  define(instruction: Instruction, block: number): void {
    const { index } = instruction.result!;
    this.#definitions[index] = instruction;
    this.#homes[index] = block;
  }

  /** Like the editor's, but a new local inherits what was known of the old one. */
  replace(local: Local, value: Value): void {
    if (value.type.kind === "pointer" && this.objectOf(value) === undefined) {
      this.#inherited.set(value, this.objectOf(local));
    }
    this.editor.replace(local, value);
  }

  objectOf(base: Value): Value | undefined {
    return this.objects.objectOf(base) ?? this.#inherited.get(base);
  }

  /** How many bytes a load or a store of the type touches. */
  sizeOf(type: Type): number {
    return isAggregate(type) ? this.layout.sizeOf(type) : storeBytes(this.layout.valueType(type));
  }

  addressOf(pointer: Value): Address {
    if (pointer.kind !== "local" || pointer.index >= this.#addresses.length) return addressOf(pointer, this);
    const known = this.#addresses[pointer.index];
    if (known !== undefined && this.resolve(known.base) === known.base && this.#hasCurrentTerms(known)) return known;
    return this.#addresses[pointer.index] = addressOf(pointer, this);
  }

  locationAt(pointer: Value, size: number, tag?: TypeTag): Location {
    const address = this.addressOf(pointer);
    return { address, size, tag, object: this.objectOf(address.base) };
  }

  relocated({ size, tag }: Location, address: Address): Location {
    return { address, size, tag, object: this.objectOf(address.base) };
  }

  /** Whether the instruction starts or ends the lifetime of the location's stack slot, which leaves it undefined. */
  endsContents(instruction: Instruction, { object }: Location): boolean {
    const marked = markedBy(instruction);
    if (marked === undefined || marked !== object || this.homeOf(marked) !== 0) return false;
    // Until LLVM 22 a marker had a size, which need not be the whole slot's.
    if (this.definitionOf(marked)?.opcode !== "alloca") return false;
    return instruction.operands.length === 2 || byteCountOf(instruction.operands[1]) >= (this.extentOf(marked) || NaN);
  }

  /** How many bytes there surely are at a base, or zero. */
  extentOf(base: Value): number {
    const definition = this.definitionOf(base);
    if (definition?.opcode === "alloca" && this.homeOf(base) === 0) {
      const count = byteCountOf(definition.operands[0]);
      return count === Infinity ? 0 : count * this.layout.sizeOf(definition.allocated);
    }
    if (base.kind === "local" && definition === undefined) return dereferenceableBytes(this.objects.attributesOf(base));
    if (base.kind !== "global" || base.global.kind !== "variable") return 0;
    const { linkage, valueType } = base.global;
    return linkage === "extern_weak" || valueType.kind === "opaque" ? 0 : this.layout.sizeOf(valueType);
  }

  /** Requires: it is no fence. */
  locationOf(access: MemoryInstruction): Location {
    const { opcode, operands, type, tag } = access;
    if (opcode === "store") return this.locationAt(operands[1], this.sizeOf(operands[0].type), tag);
    return this.locationAt(operands[0], this.sizeOf(opcode === "load" ? type : operands[1].type), tag);
  }

  /** What a `memcpy`, `memmove` or `memset` writes. */
  destinationOf(transfer: Instruction): Location {
    const { operands, tag } = transfer as Call;
    return this.locationAt(operands[1], byteCountOf(this.resolve(operands[3])), tag);
  }

  /** What a `memcpy` or `memmove` reads. */
  sourceOf(copy: Instruction): Location {
    const { operands, tag } = copy as Call;
    return this.locationAt(operands[2], byteCountOf(this.resolve(operands[3])), tag);
  }

  /** For accesses in different turns of a loop, `isFixed` must tell which values the loop does not change. */
  alias(a: Location, b: Location, isFixed?: IsFixed): Alias {
    if (isSameBase(a.address.base, b.address.base)) {
      if (isFixed === undefined || isFixed(a.address.base)) {
        const cancels = isFixed === undefined || a.address.terms.every(({ index }) => isFixed(index));
        const gap = cancels ? distance(a.address, b.address) : undefined;
        if (gap === 0 && a.size === b.size && a.size !== Infinity) return Alias.must;
        const isBounded = !Number.isNaN(a.size + b.size);
        if (isBounded && areAlwaysApart(a.address, a.size, b.address, b.size, cancels)) return Alias.no;
        // Bytes that surely overlap do so whatever their types say, as in a union.
        if (gap !== undefined) return Alias.may;
      }
    } else if (this.areDistinct(a.object, b.object)) return Alias.no;
    return tagsMayAlias(a.tag, b.tag) ? Alias.may : Alias.no;
  }

  /** Whether no pointer that derives from one object may touch the other. */
  areDistinct(a: Value | undefined, b: Value | undefined): boolean {
    if (a === undefined || b === undefined || isSameBase(a, b)) return false;
    const { objects } = this;
    if ((objects.isOwn(a) || isVariable(a)) && (objects.isOwn(b) || isVariable(b))) return true;
    return objects.isHiddenAt(a, objects.timeOfValue(b)) || objects.isHiddenAt(b, objects.timeOfValue(a));
  }

  /** What the instruction may do to the location. What orders memory between threads counts as doing both. */
  touch(instruction: Instruction, location: Location, isFixed?: IsFixed): Touch {
    const touch = this.#touch(instruction, location, isFixed);
    return isConstantMemory(location.object) ? touch & Touch.read : touch;
  }

  #touch(instruction: Instruction, location: Location, isFixed: IsFixed | undefined): Touch {
    switch (instruction.opcode) {
      case "load":
      case "store":
      case "cmpxchg":
      case "atomicrmw": {
        const { access, opcode } = instruction;
        if (synchronizes(access) && !this.objects.neverEscapes(location.object)) return Touch.both;
        if (this.alias(this.locationOf(instruction), location, isFixed) === Alias.no) return Touch.none;
        return !isPlain(access) ? Touch.both : opcode === "load" ? Touch.read : Touch.write;
      }
      case "call":
      case "invoke":
      case "callbr":
        return this.#touchByCall(instruction, location, isFixed);
      case "fence":
      case "va_arg":
      case "catchpad":
      case "catchret":
      case "cleanuppad":
      case "cleanupret":
        return this.objects.neverEscapes(location.object) ? Touch.none : Touch.both;
      default:
        return Touch.none;
    }
  }

  #touchByCall(call: Call, location: Location, isFixed: IsFixed | undefined): Touch {
    const { operands, signature } = call;
    const marked = markedBy(call);
    if (marked !== undefined) {
      return this.alias(this.locationAt(marked, ANYWHERE), location, isFixed) === Alias.no ? Touch.none : Touch.write;
    }
    if (calledIntrinsic(call) === "stackrestore") return Touch.write;
    const transfer = transferOf(call);
    if (transfer !== undefined) {
      const writes = this.alias(this.destinationOf(call), location, isFixed) !== Alias.no;
      const reads = transfer !== "memset" && this.alias(this.sourceOf(call), location, isFixed) !== Alias.no;
      return (writes ? Touch.write : Touch.none) | (reads ? Touch.read : Touch.none);
    }
    // An allocation gives the memory its first contents, which its effects do not count.
    if (call.result !== undefined && call.result === location.object && this.objects.isOwn(call.result)) {
      return Touch.both;
    }
    const { otherMemory } = this.editor.context.effectsOf(call);
    let touch = this.objects.isHiddenAt(location.object, this.objects.timeOfCall(call)) ? Touch.none : otherMemory;
    for (let i = 1; i < operands.length && touch !== Touch.both; i++) {
      const { type } = operands[i];
      if (scalarOf(type).kind !== "pointer") continue;
      const { byval } = signature.parameters[i - 1];
      const through = touchThrough(call, i - 1);
      if ((through & ~touch) === 0) continue;
      const size = byval === undefined ? ANYWHERE : this.layout.sizeOf(byval);
      if (type.kind !== "pointer" || this.alias(this.locationAt(operands[i], size), location, isFixed)) {
        touch |= through;
      }
    }
    return touch;
  }

  /** What the instruction may do to any location at all. */
  touchOfAny(instruction: Instruction): Touch {
    switch (instruction.opcode) {
      case "load":
        return isPlain(instruction.access) ? Touch.read : Touch.both;
      case "store":
        return isPlain(instruction.access) ? Touch.write : Touch.both;
      case "call":
      case "invoke":
      case "callbr":
        return touchOf(this.editor.context.effectsOf(instruction));
      case "cmpxchg":
      case "atomicrmw":
      case "fence":
      case "va_arg":
      case "catchpad":
      case "catchret":
      case "cleanuppad":
      case "cleanupret":
        return Touch.both;
      default:
        return Touch.none;
    }
  }

  #hasCurrentTerms({ terms }: Address): boolean {
    for (let i = 0; i < terms.length; i++) if (this.resolve(terms[i].index) !== terms[i].index) return false;
    return true;
  }
}

function isVariable(object: Value): boolean {
  return object.kind === "global" && object.global.kind === "variable";
}

export function isConstantMemory(object: Value | undefined): boolean {
  return object?.kind === "global" && object.global.kind === "variable" && object.global.isConstant;
}
