/**
 * Cuts allocas into pieces, most of them scalars that `promoteAllocas` can take, and drops those that are never read.
 *
 * Each access is split where pieces meet. A copy is split where those of either side do.
 *
 * @module
 */

import { internAccess, plainAccess } from "../../../core/dag/access.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { blankConstant } from "../../../core/ir/drafts.ts";
import type { Alloca, Call, Instruction, MemoryInstruction } from "../../../core/ir/instruction.ts";
import { NO_ATTRIBUTES } from "../../../core/ir/module.ts";
import { arrayType, integerType, isAggregate, type PointerType, type Type, VOID } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import type { Parsed } from "../../inspectors.ts";
import { isLifetimeMarker } from "../../lower/build/calls.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { BYTE, constantOf } from "../simplify/constants.ts";
import { indexTypeOf } from "../simplify/pointers.ts";
import { Bits } from "./bits.ts";
import { bulkKindOf } from "./markers.ts";
import { partition, type Piece, shareSlices, staysInMemory } from "./partition.ts";
import { bytesOf, leavesOf, lengthOf, placeOf, type Slot, type Survey } from "./survey.ts";

/** Beyond this many new markers for one slot, only its pieces in memory get any. */
const MOST_MARKERS = 512;
/** The type of memory that is not cut. */
const OUTSIDE = arrayType(0, BYTE);

/** An alloca for a piece, or the memory on the far side of a copy. */
interface Home {
  readonly piece: Piece;
  readonly address: Value;
  readonly align: number;
}

/** The homes of a slot that is cut, and an offset in it. */
interface Cursor {
  readonly homes: readonly Home[];
  readonly offset: number;
}

/** Where an access and a home overlap: `size` bytes, `inner` into the home and `outer` into the access. */
interface Overlap {
  readonly home: Home;
  readonly inner: number;
  readonly outer: number;
  readonly size: number;
}

function overlaps({ homes, offset }: Cursor, size: number): Overlap[] {
  const found: Overlap[] = [];
  for (const home of homes) {
    const start = Math.max(home.piece.start, offset);
    const end = Math.min(home.piece.end, offset + size);
    if (start < end) found.push({ home, inner: start - home.piece.start, outer: start - offset, size: end - start });
  }
  return found;
}

function advanced({ homes, offset }: Cursor, bytes: number): Cursor {
  return { homes, offset: offset + bytes };
}

function alignAt(align: number, offset: number): number {
  return offset === 0 ? align : Math.min(align, offset & -offset);
}

function isWholeValue({ home: { piece }, size }: Overlap): boolean {
  return !staysInMemory(piece) && size === piece.end - piece.start;
}

/** The type in which to move the overlap's bytes. */
function typeOf(overlap: Overlap): Type {
  return isWholeValue(overlap) ? overlap.home.piece.type : integerType(8 * overlap.size);
}

/** Writes the instructions that stand for one old one. */
class Rewrite extends Bits {
  /** That of the copy that is being cut, for the accesses to its far side. */
  #tag: Call["tag"];

  load(from: Cursor, type: Type): Value {
    if (isAggregate(type)) {
      return leavesOf(type, this.layout)!.reduce((whole: Value, { path, offset, type: leaf }) => {
        return this.emit("insertvalue", type, [whole, this.load(advanced(from, offset), leaf)], path);
      }, blankConstant("undef", type));
    }
    const size = bytesOf(type, this.layout);
    const parts = overlaps(from, size).filter(({ home }) => home.piece.isWritten);
    if (parts.length === 0) return blankConstant("undef", type);
    if (parts[0].size === size) return this.#read(parts[0].home, parts[0].inner, type);
    return this.join(type, parts.map((part) => [part.outer, this.#read(part.home, part.inner, typeOf(part))]));
  }

  store(to: Cursor, value: Value): void {
    if (isAggregate(value.type)) {
      for (const { path, offset, type } of leavesOf(value.type, this.layout)!) {
        this.store(advanced(to, offset), this.emit("extractvalue", type, [value], path));
      }
      return;
    }
    const size = bytesOf(value.type, this.layout);
    for (const part of overlaps(to, size)) {
      this.#write(part.home, part.inner, part.size === size ? value : this.extract(value, part.outer, typeOf(part)));
    }
  }

  fill(call: Call, to: Cursor): void {
    const byte = call.operands[2];
    for (const part of overlaps(to, lengthOf(call))) {
      if (staysInMemory(part.home.piece)) this.#bulk(call, [part], part.size);
      else this.#write(part.home, part.inner, this.splat(byte, typeOf(part)));
    }
  }

  copy(call: Call, to: Cursor, from: Cursor): void {
    this.#tag = call.tag;
    const stores: [Overlap, Value][] = [];
    for (const written of overlaps(to, lengthOf(call))) {
      const source = advanced(from, written.outer);
      const parts = overlaps(source, written.size).filter(({ home }) => home.piece.isWritten);
      if (!staysInMemory(written.home.piece)) {
        if (parts.length > 0) stores.push([written, this.load(source, typeOf(written))]);
        continue;
      }
      for (const read of parts) {
        const part = { ...written, inner: written.inner + read.outer };
        if (staysInMemory(read.home.piece)) this.#bulk(call, [part, read], read.size);
        else stores.push([part, this.#read(read.home, read.inner, typeOf(read))]);
      }
    }
    for (const [{ home, inner }, value] of stores) this.#write(home, inner, value);
  }

  mark(marker: Call, { piece, address }: Home): void {
    const draft = this.editor.copy(marker, new Map());
    const [callee, size] = marker.operands;
    draft.operands = marker.operands.length === 2
      ? [callee, address]
      : [callee, constantOf(size.type, staysInMemory(piece) ? BigInt(piece.end - piece.start) : -1n), address];
    this.list.push(draft);
  }

  #read(home: Home, offset: number, type: Type): Value {
    if (staysInMemory(home.piece)) return this.#access(home, offset, type)!;
    return this.extract(this.#access(home, 0, home.piece.type)!, offset, type);
  }

  #write(home: Home, offset: number, value: Value): void {
    const { piece } = home;
    if (!piece.isRead) return;
    if (staysInMemory(piece)) return void this.#access(home, offset, VOID, value);
    const whole = bytesOf(value.type, this.layout) === piece.end - piece.start
      ? this.convert(value, piece.type)
      : this.insert(this.#read(home, 0, piece.type), offset, value);
    this.#access(home, 0, VOID, whole);
  }

  /** A load, or a store if there is a value. */
  #access(home: Home, offset: number, type: Type, stored?: Value): Local | undefined {
    const address = this.#address(home, offset);
    const operands = stored ? [stored, address] : [address];
    const made = this.editor.make<MemoryInstruction>(stored ? "store" : "load", type, operands, this.position);
    const { addressSpace } = address.type as PointerType;
    const access = plainAccess(alignAt(home.align, offset));
    made.access = addressSpace === 0 ? access : internAccess({ ...access, addressSpace });
    if (home.piece.type === OUTSIDE) made.tag = this.#tag;
    this.list.push(made);
    return made.result;
  }

  #address({ address }: Home, offset: number): Value {
    if (offset === 0) return address;
    const operands = [address, constantOf(indexTypeOf(address.type, this.layout), BigInt(offset))];
    const more = { sourceType: BYTE, flags: Flag.inbounds };
    return this.editor.compute(this.list, "getelementptr", address.type, operands, this.position, more);
  }

  /** A shorter call like this one. `sides` are its destination and, for a copy, its source. */
  #bulk(call: Call, sides: readonly Overlap[], size: number): void {
    if (!sides[0].home.piece.isRead) return;
    const draft = this.editor.copy(call, new Map());
    const operands = call.operands.with(3, constantOf(call.operands[3].type, BigInt(size)));
    const parameters = call.signature.parameters.slice();
    sides.forEach(({ home, inner }, i) => {
      operands[i + 1] = this.#address(home, inner);
      parameters[i] = { ...NO_ATTRIBUTES, align: alignAt(home.align, inner) };
    });
    draft.operands = operands;
    draft.signature = { ...call.signature, parameters };
    this.list.push(draft);
  }
}

class Cutter {
  readonly #homes = new Map<Slot, Home[]>();

  constructor(readonly editor: Editor, readonly places: Survey["places"], readonly plans: Map<Slot, Piece[]>) {}

  /** Appends what stands for the instruction. Requires: allocas come before their uses. */
  rewrite(instruction: Instruction, list: Instruction[]): void {
    if (!this.#isRewritten(instruction, list)) list.push(instruction);
  }

  #isRewritten(instruction: Instruction, list: Instruction[]): boolean {
    const { opcode, operands } = instruction;
    if (opcode === "alloca") return this.#allocate(instruction, list);
    if (opcode === "call") return this.#rewriteCall(instruction, list);
    const cursor = opcode === "load" || opcode === "store" ? this.#cursorAt(operands[operands.length - 1]) : undefined;
    if (cursor === undefined) return false;
    const rewrite = new Rewrite(this.editor, list, instruction.position);
    if (opcode === "load") this.editor.replace(instruction.result!, rewrite.load(cursor, instruction.type));
    else if (cursor.homes.length > 0) rewrite.store(cursor, operands[0]);
    return true;
  }

  #cursorAt(address: Value): Cursor | undefined {
    const place = placeOf(address, this.places);
    const homes = place && this.#homes.get(place.slot);
    return homes && { homes, offset: place!.offset };
  }

  #allocate(alloca: Alloca, list: Instruction[]): false {
    const slot = placeOf(alloca.result!, this.places)?.slot;
    const homes = slot && this.plans.get(slot)?.map((piece) => {
      const made = this.editor.make<Alloca>("alloca", alloca.type, [constantOf(integerType(32), 1n)], alloca.position);
      made.allocated = piece.type;
      made.align = alignAt(alloca.align, piece.start);
      list.push(made);
      return { piece, address: made.result!, align: made.align };
    });
    if (homes !== undefined) this.#homes.set(slot!, homes);
    // The old one goes when the addresses that come from it do.
    return false;
  }

  #rewriteCall(call: Call, list: Instruction[]): boolean {
    const { operands } = call;
    if (!operands.some((operand) => this.#cursorAt(operand))) return false;
    const rewrite = new Rewrite(this.editor, list, call.position);
    if (isLifetimeMarker(call)) {
      const { slot } = placeOf(operands.at(-1)!, this.places)!;
      const homes = this.#homes.get(slot)!;
      const marksAll = homes.length * slot.markerCount <= MOST_MARKERS;
      for (const home of homes) if (marksAll || staysInMemory(home.piece)) rewrite.mark(call, home);
    } else if (this.#cursorAt(operands[1])?.homes.length === 0) return true;
    else if (bulkKindOf(call) === "fill") rewrite.fill(call, this.#side(call, 0));
    else rewrite.copy(call, this.#side(call, 0), this.#side(call, 1));
    return true;
  }

  #side(call: Call, argument: number): Cursor {
    const address = call.operands[argument + 1];
    const cursor = this.#cursorAt(address);
    if (cursor !== undefined) return cursor;
    const piece = { start: 0, end: lengthOf(call), type: OUTSIDE, isRead: true, isWritten: true };
    return { homes: [{ piece, address, align: call.signature.parameters[argument].align || 1 }], offset: 0 };
  }
}

/** Requires: the survey is of this body. */
export function cutAllocas(parsed: Parsed, context: Context, { slots, places }: Survey): Parsed {
  const candidates = slots.filter((slot) => !slot.escapes && !slot.isChosen);
  shareSlices(candidates);
  const plans = new Map<Slot, Piece[]>();
  for (const slot of candidates) {
    const pieces = !slot.isRead ? [] : slot.isExact ? partition(slot, context.lowering.layout) : undefined;
    if (pieces !== undefined) plans.set(slot, pieces);
  }
  if (plans.size === 0) return parsed;
  const editor = new Editor(parsed, context);
  const cutter = new Cutter(editor, places, plans);
  for (const block of parsed.flow.order) {
    const list: Instruction[] = editor.blocks[block].instructions = [];
    for (const instruction of parsed.body.blocks[block].instructions) cutter.rewrite(instruction, list);
  }
  return editor.finish();
}
