/**
 * Shorter instructions that may be slower, for functions that ask to be small.
 *
 * An immediate takes four bytes in a `mov`, so a forward walk notes which registers hold constants, and others are then
 * copied or worked out from those. A store of a constant goes through a register if one is free and that is shorter.
 *
 * Requires: the block is final. It may have been cut in two, so the flags may be live at a plain jump.
 *
 * @module
 */

import { type Instruction, type MachineBlock, makeAt, mentions, withInstructions } from "../../../core/machine/code.ts";
import { def, type Form, form, immediate, use } from "../../../core/machine/form.ts";
import { hasRegister, type Register } from "../../../core/machine/register.ts";
import { fitsSigned } from "../../../core/support/bits.ts";
import { type Lowering, minimizesSize } from "../../../core/target/target.ts";
import { POP, SHRINK } from "../frame.ts";
import { GPR_MOVES } from "../instructions/control.ts";
import type { IntegerForms } from "../instructions/integer.ts";
import { x86TraitsOf } from "../instructions/traits.ts";
import { CALLER_SAVED, GPR, R8, RBX, RCX } from "../registers.ts";

/** How many instructions a search looks ahead. */
const WINDOW = 16;

const COPY = form("movl {1:k}, {0:k}", [def(GPR), use(GPR)]);
const LOW_BYTE = form("xorl {0:k}, {0:k}\nmovb {1}, {0:b}", [def(GPR), immediate], { writesFlags: true });
const ONE = form("xorl {0:k}, {0:k}\nincl {0:k}", [def(GPR)], { writesFlags: true });
const ONES_32 = form("orl $-1, {0:k}", [def(GPR)], { writesFlags: true });
const ONES_64 = form("orq $-1, {0}", [def(GPR)], { writesFlags: true });

const ALL_32 = 0xffffffffn;

export function shortener(forms: IntegerForms): (block: MachineBlock, lowering: Lowering) => MachineBlock {
  return (block, lowering) => withInstructions(block, new Shortener(block.instructions, lowering, forms).run());
}

class Shortener {
  readonly #out: Instruction[] = [];
  /** The registers whose 64 bits are known, as signed numbers. */
  readonly #known = new Map<Register, bigint>();

  constructor(
    private readonly code: readonly Instruction[],
    private readonly lowering: Lowering,
    private readonly forms: IntegerForms,
  ) {}

  run(): Instruction[] {
    const { code, forms: { word, long, quad } } = this;
    for (let at = 0; at < code.length; at++) {
      const instruction = code[at];
      const { form, operands, position } = instruction;
      const value = this.#constantOf(instruction);
      const stored = [word, long, quad].find(({ storeImmediate }) => storeImmediate === form);
      if (value !== undefined) this.#set(operands[0] as Register, value, instruction, at);
      else if (stored) this.#store(stored.store, stored.type.bits, at);
      else {
        this.#forget(instruction);
        const pops = form === SHRINK && operands[0] === 8n && this.#mayLoseRcx(at);
        const shorter = x86TraitsOf(form).shorter;
        this.#out.push(
          pops ? makeAt(position, POP, RCX) : shorter ? { form: shorter, operands, position } : instruction,
        );
      }
    }
    return this.#out;
  }

  #constantOf({ form, operands }: Instruction): bigint | undefined {
    const { clear, move32, move64, moveAbsolute } = this.forms;
    if (form === clear) return 0n;
    if (form === move32) return BigInt.asUintN(32, operands[1] as bigint);
    return form === move64 || form === moveAbsolute ? BigInt.asIntN(64, operands[1] as bigint) : undefined;
  }

  /** Frame code names the registers that it writes as uses, so only a store is trusted to leave its own alone. */
  #forget(instruction: Instruction): void {
    const { form } = instruction;
    const { byte, word, long, quad } = this.forms;
    if (form.clobbers || form.isInlineAssembly || form.control) return this.#known.clear();
    if ([byte, word, long, quad].some(({ store }) => store === form)) return;
    for (const register of this.#known.keys()) if (mentions(instruction, register)) this.#known.delete(register);
  }

  #set(register: Register, value: bigint, usual: Instruction, at: number): void {
    if (usual.form === this.forms.clear) this.#out.push(usual);
    else if (this.#known.get(register) !== value) this.#out.push(this.#shortest(register, value, usual, at));
    this.#known.set(register, value);
  }

  #shortest(register: Register, value: bigint, usual: Instruction, at: number): Instruction {
    const { long, quad } = this.forms;
    const { position } = usual;
    const isShort = value === (value & ALL_32);
    for (const [other, held] of this.#known) {
      if (held === value) return makeAt(position, isShort ? COPY : GPR_MOVES.copy, register, other);
    }
    for (const [other, held] of this.#known) {
      const step = BigInt.asIntN(isShort ? 32 : 64, value - held);
      if (fitsSigned(step, 8)) return makeAt(position, (isShort ? long : quad).sumImmediate, register, other, step);
    }
    if (!minimizesSize(this.lowering) || !this.#areFlagsFree(at + 1)) return usual;
    if (value === -1n || value === ALL_32) return makeAt(position, isShort ? ONES_32 : ONES_64, register);
    // The other registers need a prefix, twice.
    if (value === 1n && register < R8) return makeAt(position, ONE, register);
    return value > 0n && value < 128n && register <= RBX ? makeAt(position, LOW_BYTE, register, value) : usual;
  }

  #store(fromRegister: Form, bits: number, at: number): void {
    const usual = this.code[at];
    const { operands, position } = usual;
    const value = BigInt.asIntN(bits, operands[0] as bigint);
    let register = [...this.#known].find(([, held]) => BigInt.asIntN(bits, held) === value)?.[0];
    if (register === undefined && value === 0n && bits > 16 && this.#areFlagsFree(at)) {
      register = CALLER_SAVED.find((each) => this.#isFree(each, at));
      if (register !== undefined) this.#set(register, 0n, makeAt(position, this.forms.clear, register), at);
    }
    this.#out.push(
      register === undefined ? usual : { form: fromRegister, operands: operands.with(0, register), position },
    );
  }

  /** Whether the flags are written before they are read, from this instruction on. */
  #areFlagsFree(from: number): boolean {
    for (const { form } of this.code.slice(from, from + WINDOW)) {
      if (form.readsFlags || form.isInlineAssembly) return false;
      if (form.writesFlags || form.control === "return") return true;
    }
    return false;
  }

  /** Whether the register is written before it is read, from this instruction on. */
  #isFree(register: Register, from: number): boolean {
    const { long, quad, clear, move32, move64 } = this.forms;
    const overwriting = [GPR_MOVES.copy, GPR_MOVES.load, long.load, quad.load, quad.lea, clear, move32, move64];
    for (const instruction of this.code.slice(from, from + WINDOW)) {
      const { form, operands } = instruction;
      if (form.isInlineAssembly) return false;
      if (mentions(instruction, register)) {
        const isRead = form.registers.some((index) =>
          form.operands[index].kind === "use" && operands[index] === register
        );
        return !isRead && (overwriting.includes(form) || form.control === "call");
      }
      if (form.control === "call" && form.clobbers && hasRegister(form.clobbers, register)) return true;
    }
    return false;
  }

  /** Whether nothing needs rcx from this instruction on, since the function returns by C's convention. */
  #mayLoseRcx(from: number): boolean {
    const { convention, attributes } = this.lowering.function.signature;
    if (convention !== "ccc" && convention !== "fastcc") return false;
    if (attributes.has("no_caller_saved_registers") || attributes.has("zero-call-used-regs")) return false;
    const rest = this.code.slice(from, from + 2 * WINDOW);
    return rest.at(-1)!.form.control === "return" && !rest.some((each) => mentions(each, RCX));
  }
}
