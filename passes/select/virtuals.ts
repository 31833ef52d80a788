/**
 * A function's virtual registers, as the scheduler and the fast path make them.
 *
 * @module
 */

import type { ValueType } from "../../core/dag/value_type.ts";
import { type Instruction, makeAt, type VirtualRegister } from "../../core/machine/code.ts";
import { def, form } from "../../core/machine/form.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register, type RegisterClass } from "../../core/machine/register.ts";
import type { Position } from "../../core/support/refusal.ts";
import { listOf } from "../../core/support/tables.ts";
import type { Legality } from "../../core/target/legality.ts";

export class Virtuals {
  /** What becomes `Code.virtuals`. */
  readonly list: VirtualRegister[] = listOf(0);
  readonly #classes: Legality["classes"];
  /** The last record that `add` made, which serves for as long as the class stays the same. */
  #plain: VirtualRegister | undefined = undefined;

  constructor({ classes }: Legality) {
    this.#classes = classes;
  }

  /** The register that is added next. Those after it follow in order. */
  get next(): Register {
    return this.list.length + FIRST_VIRTUAL;
  }

  addLike(virtual: VirtualRegister): Register {
    return this.list.push(virtual) - 1 + FIRST_VIRTUAL;
  }

  add(registers: RegisterClass): Register {
    if (this.#plain?.class !== registers) this.#plain = { class: registers, remat: undefined };
    return this.addLike(this.#plain);
  }

  /** Adds a register of the class that holds a legal type. */
  addFor(type: ValueType): Register {
    return this.add(this.#classes.get(type)!);
  }

  /** An instruction that takes no bytes, and defines a new register, its one operand, to hold an `undef`. */
  implicitDef(type: ValueType, position: Position): Instruction {
    const registers = this.#classes.get(type)!;
    return makeAt(position, form("", [def(registers)]), this.add(registers));
  }

  /** Lets the allocator rematerialize the register by repeating its `definition`, if that is safe. Says whether it is. */
  rematerializeBy(register: Register, definition: Instruction): boolean {
    if (!runsAnywhere(definition)) return false;
    const index = register - FIRST_VIRTUAL;
    this.list[index] = { class: this.list[index].class, remat: definition };
    return true;
  }

  isRematerializable(register: Register): boolean {
    return this.list[register - FIRST_VIRTUAL].remat !== undefined;
  }
}

/** Whether the instruction reads no register, and changes nothing but its operand 0. */
function runsAnywhere({ form: { registers, writesFlags, clobbers }, operands }: Instruction): boolean {
  for (let i = 0; i < registers.length; i++) {
    if (registers[i] > 0 && operands[registers[i]] !== NO_REGISTER) return false;
  }
  return !writesFlags && !clobbers;
}
