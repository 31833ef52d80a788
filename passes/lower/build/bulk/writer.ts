/**
 * Writes the instructions and blocks of a function whose bulky values move into memory.
 *
 * @module
 */

import { type Access, accessAt, internAccess, plainAccess } from "../../../../core/dag/access.ts";
import { Condition } from "../../../../core/dag/condition.ts";
import { draftInstruction } from "../../../../core/ir/drafts.ts";
import type {
  Alloca,
  BasicBlock,
  Body,
  Call,
  Computation,
  Instruction,
  MemoryInstruction,
  Phi,
  Terminator,
} from "../../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../../core/ir/layout.ts";
import { type GlobalFunction, NO_ATTRIBUTES } from "../../../../core/ir/module.ts";
import { parseModule } from "../../../../core/ir/parse/module.ts";
import { printType } from "../../../../core/ir/print/type.ts";
import { integerType, pointerType, type Type, VOID } from "../../../../core/ir/type.ts";
import type { Local, Operation, Value } from "../../../../core/ir/value.ts";
import { NO_POSITION, refuse } from "../../../../core/support/refusal.ts";
import { spaceOf } from "../pointers.ts";

export interface Place {
  readonly address: Value;
  readonly align: number;
}

interface BlockDraft extends BasicBlock {
  readonly instructions: Instruction[];
}

const BYTE = integerType(8);
const BOOLEAN = integerType(1);

export function scalar(type: Type, value: number | bigint): Value {
  return { kind: "scalar", type, value: BigInt.asIntN(type.kind === "integer" ? type.bits : 0, BigInt(value)) };
}

const declared = new Map<string, GlobalFunction>();

function intrinsic(name: string, operands: readonly Value[]): GlobalFunction {
  const text = `declare void @llvm.${name}(${operands.map(({ type }) => printType(type))})`;
  if (!declared.has(text)) declared.set(text, parseModule(text, () => "").globals[0] as GlobalFunction);
  return declared.get(text)!;
}

export class BodyWriter {
  /** The function's own keep their numbers. */
  readonly #blocks: BlockDraft[];
  /** What runs before the entry block's own instructions. */
  readonly #prologue: Instruction[] = [];
  readonly #size: Type;
  #output: Instruction[] = [];
  #localCount: number;
  block = 0;
  position = NO_POSITION;

  constructor(private readonly body: Body, readonly layout: DataLayout) {
    this.#blocks = body.blocks.map(({ name }) => ({ name, instructions: [] }));
    this.#size = integerType(layout.pointer().bits);
    this.#localCount = body.localCount;
  }

  finish(): Body {
    const { parameters, localCount, localName, debugLocations } = this.body;
    const [entry] = this.#blocks;
    return {
      parameters,
      blocks: this.#blocks.with(0, { name: entry.name, instructions: this.#prologue.concat(entry.instructions) }),
      localCount: this.#localCount,
      localName: (local) => local.index < localCount ? localName(local) : `bulk.${local.index}`,
      debugLocations,
    };
  }

  /** Its name has a NUL, which no label has. */
  newBlock(): number {
    return this.#blocks.push({ name: `\0${this.#blocks.length}`, instructions: [] }) - 1;
  }

  moveTo(block: number): void {
    this.block = block;
    this.#output = this.#blocks[block].instructions;
  }

  /** Requires: `work` adds no block. */
  inPrologue(work: () => void): void {
    const output = this.#output;
    this.#output = this.#prologue;
    work();
    this.#output = output;
  }

  add(instruction: Instruction): void {
    this.#output.push(instruction);
  }

  local(type: Type): Local {
    return { kind: "local", type, index: this.#localCount++ };
  }

  /** Adds a phi whose lists the caller goes on to fill. */
  phi(result: Local): { readonly operands: Value[]; readonly blocks: number[] } {
    const incoming = { operands: [], blocks: [] };
    this.add(this.#make<Phi>("phi", result, incoming.operands, { blocks: incoming.blocks }));
    return incoming;
  }

  compute(opcode: Operation["opcode"], type: Type, operands: readonly Value[], more: Partial<Operation> = {}): Local {
    const result = this.local(type);
    this.add(this.#make<Computation>(opcode, result, operands, more));
    return result;
  }

  end(opcode: "br" | "unreachable", operands: readonly Value[], targets: readonly number[]): void {
    this.add(this.#make<Terminator>(opcode, undefined, operands, { targets }));
  }

  temporary(allocated: Type): Place {
    const result = this.local(pointerType());
    const align = Math.max(this.layout.alignOf(allocated), this.layout.pointer().bits / 8);
    this.#prologue.push(this.#make<Alloca>("alloca", result, [scalar(this.#size, 1)], { allocated, align }));
    return { address: result, align };
  }

  offset(place: Place, bytes: number): Place {
    return bytes === 0 ? place : this.element(place, BYTE, scalar(this.#size, bytes), bytes);
  }

  /** The element's offset is a multiple of `step`. */
  element({ address, align }: Place, type: Type, index: Value, step = this.layout.sizeOf(type)): Place {
    return {
      address: this.compute("getelementptr", address.type, [address, index], { sourceType: type }),
      align: accessAt(plainAccess(align), step).align,
    };
  }

  #make<T extends Instruction>(
    opcode: T["opcode"],
    result: Local | undefined,
    operands: readonly Value[],
    more: Partial<T>,
  ): T {
    const draft = draftInstruction<T>(opcode, result?.type ?? VOID, operands, this.position);
    return Object.assign(draft, { result }, more) as T;
  }

  load(result: Local, place: Place, isVolatile = false): Local {
    this.add(this.#make<MemoryInstruction>("load", result, [place.address], { access: accessTo(place, isVolatile) }));
    return result;
  }

  store(value: Value, place: Place, isVolatile = false): void {
    const access = accessTo(place, isVolatile);
    this.add(this.#make<MemoryInstruction>("store", undefined, [value, place.address], { access }));
  }

  copy(name: "memcpy" | "memmove", to: Place, from: Place, bytes: number): void {
    this.#call(name, [to.address, from.address], [to.align, from.align], bytes);
  }

  fill(to: Place, byte: number, bytes: number): void {
    this.#call("memset", [to.address, scalar(BYTE, byte)], [to.align], bytes);
  }

  #call(name: string, first: readonly Value[], aligns: readonly number[], bytes: number): void {
    const { position } = this;
    if (bytes === 0) return;
    if (bytes >= 2 ** this.layout.pointer().bits) {
      refuse("Cannot access this value: it is larger than memory", position);
    }
    const passed = [...first, scalar(this.#size, bytes), scalar(BOOLEAN, 0)];
    const global = intrinsic(name, passed);
    const parameters = passed.map((_, i) => ({ ...NO_ATTRIBUTES, align: aligns[i] ?? 0 }));
    const callee: Value = { kind: "global", type: pointerType(), global };
    const signature = { ...global.signature, parameters };
    this.add(this.#make<Call>("call", undefined, [callee, ...passed], { signature, tail: "none" }));
  }

  /** Requires: `count` is positive. */
  repeat(count: number, work: (index: Value) => void): void {
    const before = this.block;
    const header = this.newBlock();
    const exit = this.newBlock();
    const index = this.local(this.#size);
    this.end("br", [], [header]);
    this.moveTo(header);
    const { operands, blocks } = this.phi(index);
    work(index);
    const next = this.compute("add", this.#size, [index, scalar(this.#size, 1)]);
    const again = this.compute("icmp", BOOLEAN, [next, scalar(this.#size, count)], { indices: [Condition.ne] });
    operands.push(scalar(this.#size, 0), next);
    blocks.push(before, this.block);
    this.end("br", [again], [header, exit]);
    this.moveTo(exit);
  }
}

function accessTo({ address, align }: Place, volatile: boolean): Access {
  return internAccess({ ...plainAccess(align), volatile, addressSpace: spaceOf(address.type) });
}
