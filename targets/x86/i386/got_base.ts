/**
 * The global base register: gives position-independent code the GOT's address, in a virtual register like any other.
 *
 * It is computed once, in the nearest block that dominates all its readers and lies in no loop. Addresses get it as their
 * base, and calls through the PLT take it in ebx. An instruction that reads it can no longer be repeated anywhere, so a
 * value that had only such a `remat`, and no def, gets one before each use.
 *
 * Requires: SSA form, with the flags dead at the start of each block.
 *
 * @module
 */

import {
  type Code,
  type Displacement,
  displacement,
  type Instruction,
  type MachineBlock,
  makeAt,
  throwingCallOf,
  type VirtualRegister,
  withBlocks,
  withExits,
  withInstructions,
} from "../../../core/machine/code.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import { type LinkSymbol, needsStub } from "../../../core/object/symbol.ts";
import { controlFlowOf, dominates, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { NO_POSITION, type Position } from "../../../core/support/refusal.ts";
import { receiverIn } from "../../../passes/regalloc/constraints.ts";
import { x86TraitsOf } from "../instructions/traits.ts";
import { FIND_GOT, GENERAL_MOVES } from "./frame.ts";
import { GENERAL } from "./registers.ts";
import { GOT_ADDRESS } from "./symbols.ts";

/** A function that is chosen on loading, or that a program may give another address, has its address in the GOT. */
function isOnlyInTable(symbol: LinkSymbol): boolean {
  return needsStub(symbol) || symbol.visibility === "protected" && "signature" in symbol;
}

/** The instruction as it is with the GOT's address in `base`, or `undefined` if it does not need that. */
function fromBase({ form, operands, position }: Instruction, base: Register): Instruction | undefined {
  const { throughStub } = x86TraitsOf(form);
  if (throughStub) {
    const symbol = (operands[form.defCount] as Displacement).symbol!;
    return symbol.threadLocal || needsStub(symbol) ? makeAt(position, throughStub, ...operands, base) : undefined;
  }
  const at = form.firstDisplacement;
  if (at < 0 || operands[at - 2] !== NO_REGISTER) return undefined;
  const place = operands[at] as Displacement;
  const { symbol, constant, offset, mode } = place;
  if (!symbol && !constant) return undefined;
  const isLoaded = form.takesAddress && symbol && offset === 0 && isOnlyInTable(symbol);
  const placed = displacement({ ...place, mode: isLoaded ? "GOT" : mode || "GOTOFF" });
  return {
    form: isLoaded ? GENERAL_MOVES.load : form,
    operands: operands.with(at - 2, base).with(at, placed),
    position,
  };
}

/** The index before which a block must have made what its edges pass. */
function endOf(block: MachineBlock): number {
  const { instructions } = block;
  const call = throwingCallOf(block);
  const control = instructions.at(-1)?.form.control;
  return call >= 0 ? call : instructions.length - (control === "branch" || control === "indirect" ? 1 : 0);
}

class Rebaser {
  readonly virtuals: VirtualRegister[];
  readonly base: Register;
  /** The values that have no def, each with its `remat` as it is now, or with `GOT_ADDRESS` if it is the base. */
  readonly #floating = new Map<Register, Instruction>();

  constructor({ virtuals, blocks }: Code) {
    this.virtuals = virtuals.slice();
    this.base = this.#newRegister({ class: GENERAL, remat: undefined });
    virtuals.forEach(({ class: registers, remat }, index) => {
      const rebased = remat && fromBase(remat, this.base);
      if (!rebased) return;
      this.virtuals[index] = { class: registers, remat: undefined };
      this.#floating.set(FIRST_VIRTUAL + index, rebased);
    });
    for (const { instructions } of this.#floating.size > 0 ? blocks : []) {
      for (const { form, operands } of instructions) {
        if (form.defCount > 0) this.#floating.delete(operands[0] as Register);
      }
    }
  }

  #newRegister(like: VirtualRegister): Register {
    return FIRST_VIRTUAL + this.virtuals.push(like) - 1;
  }

  /** The register to read instead, whose def is added to `out` if it needs one. */
  #defined(register: Register, out: Instruction[], position: Position): Register {
    const remat = this.#floating.get(register);
    if (remat === undefined) return register;
    if (remat.form === GOT_ADDRESS) return this.base;
    const fresh = this.#newRegister(this.virtuals[register - FIRST_VIRTUAL]);
    out.push({ form: remat.form, operands: remat.operands.with(0, fresh), position });
    return fresh;
  }

  #rebase(given: Instruction, out: Instruction[]): void {
    if (given.form === GOT_ADDRESS) return void this.#floating.set(given.operands[0] as Register, given);
    const instruction = fromBase(given, this.base) ?? given;
    const { form, operands, position } = instruction;
    if (!form.registers.some((index) => this.#floating.has(operands[index] as Register))) {
      return void out.push(instruction);
    }
    const changed = operands.slice();
    for (const index of form.registers) changed[index] = this.#defined(operands[index] as Register, out, position);
    out.push({ form, operands: changed, position });
  }

  rebase(block: MachineBlock): MachineBlock {
    const { instructions } = block;
    const out: Instruction[] = [];
    const end = endOf(block);
    for (let i = 0; i < end; i++) this.#rebase(instructions[i], out);
    const position = (instructions[end] ?? instructions[end - 1])?.position ?? NO_POSITION;
    const edges = block.edges.map((edge) =>
      edge.arguments.some((value) => this.#floating.has(value))
        ? { ...edge, arguments: edge.arguments.map((value) => this.#defined(value, out, position)) }
        : edge
    );
    for (let i = end; i < instructions.length; i++) this.#rebase(instructions[i], out);
    return withExits(block, out, edges);
  }
}

function firstReaderIn({ instructions }: MachineBlock, register: Register): number {
  return instructions.findIndex(({ form, operands }) => form.registers.some((index) => operands[index] === register));
}

/** The nearest block that dominates these, and runs at most once. */
function blockAbove(readers: readonly number[], blocks: readonly MachineBlock[]): number {
  if (readers[0] === 0) return 0;
  const flow = controlFlowOf(blocks);
  let above = readers[0];
  for (const reader of readers) while (!dominates(flow, above, reader)) above = flow.dominator[above];
  while (above !== 0 && flow.loop[above] !== NO_BLOCK) above = flow.dominator[above];
  return above;
}

/** The last index up to `limit` before which the flags are dead. */
function withDeadFlags(instructions: readonly Instruction[], limit: number): number {
  let isLive = false;
  for (let index = instructions.length; index > 0; index--) {
    if (index <= limit && !isLive) return index;
    const { readsFlags, writesFlags } = instructions[index - 1].form;
    isLive = readsFlags === true || isLive && !writesFlags;
  }
  return 0;
}

export function withGotBase(code: Code): Code {
  const rebaser = new Rebaser(code);
  const { base, virtuals } = rebaser;
  const blocks = code.blocks.map((block) => rebaser.rebase(block));
  const readers = blocks.flatMap((block, index) => firstReaderIn(block, base) < 0 ? [] : [index]);
  if (readers.length === 0) return code;

  const home = blockAbove(readers, blocks);
  const { instructions } = blocks[home];
  const reader = firstReaderIn(blocks[home], base);
  const limit = Math.min(endOf(blocks[home]), reader < 0 ? Infinity : reader);
  const at = Math.max(withDeadFlags(instructions, limit), receiverIn(instructions) + 1);
  const slots = [...code.slots, { kind: "incoming", size: 0, align: 4, offset: 0 } as const];
  const position = instructions[at]?.position ?? NO_POSITION;
  const find = makeAt(position, FIND_GOT, base, NO_REGISTER, NO_REGISTER, displacement({ slot: slots.length - 1 }));
  blocks[home] = withInstructions(blocks[home], instructions.toSpliced(at, 0, find));
  return withBlocks(code, blocks, virtuals, slots);
}
