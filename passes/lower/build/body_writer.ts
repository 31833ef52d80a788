/**
 * Writes a function's instructions and blocks again, for the passes that change IR before it is built.
 *
 * @module
 */

import { type Access, accessAt, internAccess, plainAccess } from "../../../core/dag/access.ts";
import { Condition } from "../../../core/dag/condition.ts";
import { draftInstruction, redraft } from "../../../core/ir/drafts.ts";
import {
  type Alloca,
  type BasicBlock,
  type Body,
  type Call,
  type Computation,
  debugAfterRewriting,
  type Instruction,
  type MemoryInstruction,
  type Phi,
  type Terminator,
} from "../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import { type Global, type GlobalFunction, NO_ATTRIBUTES } from "../../../core/ir/module.ts";
import { parseModule } from "../../../core/ir/parse/module.ts";
import { printType } from "../../../core/ir/print/type.ts";
import { integerType, pointerType, type Type, VOID } from "../../../core/ir/type.ts";
import type { Constant, Local, Operation, Value } from "../../../core/ir/value.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { spaceOf } from "./pointers.ts";

export interface Place {
  readonly address: Value;
  readonly align: number;
}

interface BlockDraft extends BasicBlock {
  readonly instructions: Instruction[];
}

const BYTE = integerType(8);
const BOOLEAN = integerType(1);

export function scalar(type: Type, value: number | bigint): Constant {
  return { kind: "scalar", type, value: BigInt.asIntN(type.kind === "integer" ? type.bits : 0, BigInt(value)) };
}

export function addressOf(global: Global): Constant {
  return { kind: "global", type: pointerType(global.addressSpace), global };
}

const declared = new Map<string, Global>();

/** The global that one line of IR declares. It belongs to no module. */
export function declare<Kind extends Global = GlobalFunction>(text: string): Kind {
  if (!declared.has(text)) declared.set(text, parseModule(text, () => "").globals[0]);
  return declared.get(text) as Kind;
}

function intrinsic(name: string, operands: readonly Value[]): GlobalFunction {
  return declare(`declare void @llvm.${name}(${operands.map(({ type }) => printType(type))})`);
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
    const { parameters, localCount, localName } = this.body;
    const [entry] = this.#blocks;
    return {
      parameters,
      blocks: this.#blocks.with(0, { name: entry.name, instructions: this.#prologue.concat(entry.instructions) }),
      localCount: this.#localCount,
      localName: (local) => local.index < localCount ? localName(local) : `added.${local.index}`,
      debug: debugAfterRewriting(this.body),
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
    this.add(this.make<Phi>("phi", result, incoming.operands, { blocks: incoming.blocks }));
    return incoming;
  }

  compute(opcode: Operation["opcode"], type: Type, operands: readonly Value[], more: Partial<Operation> = {}): Local {
    const result = this.local(type);
    this.add(this.make<Computation>(opcode, result, operands, more));
    return result;
  }

  end(opcode: "br" | "unreachable", operands: readonly Value[], targets: readonly number[]): void {
    this.add(this.make<Terminator>(opcode, undefined, operands, { targets }));
  }

  temporary(allocated: Type): Place {
    const result = this.local(pointerType());
    const align = Math.max(this.layout.alignOf(allocated), this.layout.pointer().bits / 8);
    this.#prologue.push(this.make<Alloca>("alloca", result, [scalar(this.#size, 1)], { allocated, align }));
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

  make<T extends Instruction>(
    opcode: T["opcode"],
    result: Local | undefined,
    operands: readonly Value[],
    more: Partial<T>,
  ): T {
    const draft = draftInstruction<T>(opcode, result?.type ?? VOID, operands, this.position);
    return Object.assign(draft, { result }, more) as T;
  }

  load(result: Local, place: Place, isVolatile = false): Local {
    this.add(this.make<MemoryInstruction>("load", result, [place.address], { access: accessTo(place, isVolatile) }));
    return result;
  }

  store(value: Value, place: Place, isVolatile = false): void {
    const access = accessTo(place, isVolatile);
    this.add(this.make<MemoryInstruction>("store", undefined, [value, place.address], { access }));
  }

  /** With `targets`, it is an `invoke`. */
  call(callee: GlobalFunction, values: readonly Value[], result?: Local, targets: readonly number[] = []): void {
    const more = { signature: callee.signature, tail: "none", targets } as const;
    this.add(this.make<Call>(targets.length > 0 ? "invoke" : "call", result, [addressOf(callee), ...values], more));
  }

  /** In the phis of `target`, which have been written, each key of `exits` gives way to its value. */
  reroute(target: number, exits: ReadonlyMap<number, number>): void {
    const { instructions } = this.#blocks[target];
    for (let i = 0; instructions[i].opcode === "phi"; i++) {
      const phi = redraft(instructions[i] as Phi, instructions[i].operands);
      phi.blocks = phi.blocks.map((from) => exits.get(from) ?? from);
      instructions[i] = phi;
    }
  }

  copy(name: "memcpy" | "memmove", to: Place, from: Place, bytes: number): void {
    this.#callOnBlock(name, [to.address, from.address], [to.align, from.align], bytes);
  }

  fill(to: Place, byte: number, bytes: number): void {
    this.#callOnBlock("memset", [to.address, scalar(BYTE, byte)], [to.align], bytes);
  }

  #callOnBlock(name: string, first: readonly Value[], aligns: readonly number[], bytes: number): void {
    const { position } = this;
    if (bytes === 0) return;
    if (bytes >= 2 ** this.layout.pointer().bits) {
      refuse("Cannot access this value: it is larger than memory", position);
    }
    const passed = [...first, scalar(this.#size, bytes), scalar(BOOLEAN, 0)];
    const global = intrinsic(name, passed);
    const parameters = passed.map((_, i) => ({ ...NO_ATTRIBUTES, align: aligns[i] ?? 0 }));
    const signature = { ...global.signature, parameters };
    this.add(this.make<Call>("call", undefined, [addressOf(global), ...passed], { signature, tail: "none" }));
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
