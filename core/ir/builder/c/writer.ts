/**
 * Writes the plain instructions that stand for one body of a module with C's types.
 *
 * @module
 */

import { plainAccess } from "../../../dag/access.ts";
import { NO_POSITION } from "../../../support/refusal.ts";
import { type Draft, draftInstruction } from "../../drafts.ts";
import type { Instruction } from "../../instruction.ts";
import type { DataLayout } from "../../layout.ts";
import { arrayType, type IntegerType, integerType, type Type, VOID } from "../../type.ts";
import type { Local, Value } from "../../value.ts";
import { ComputationBuilder } from "../computations.ts";
import { constant } from "../constants.ts";
import { i32, i8, ptr } from "../types.ts";

/** Adds instructions to a list. Nothing is folded or checked. */
export class CWriter extends ComputationBuilder {
  /** Where instructions go now. */
  instructions: Instruction[] = [];
  /** The allocas that go before all else in the entry block. */
  readonly temporaries: Instruction[] = [];

  /** The locals below `localCount` are taken. */
  constructor(readonly layout: DataLayout, public localCount: number) {
    super((computation) => this.append(computation));
  }

  /** The integer of a pointer's width. */
  get word(): IntegerType {
    return integerType(this.layout.pointer().bits);
  }

  #newLocal(type: Type): Local {
    return { kind: "local", type, index: this.localCount++ };
  }

  /** Gives its result, if it has one. */
  append(instruction: Draft<Instruction>): Local {
    instruction.result = instruction.type === VOID ? undefined : this.#newLocal(instruction.type);
    this.instructions.push(instruction);
    return instruction.result!;
  }

  /** Adds an instruction of any kind. */
  instruction(opcode: Instruction["opcode"], type: Type, operands: readonly Value[], more?: object): Local {
    return this.append(Object.assign(draftInstruction(opcode, type, operands, NO_POSITION), more));
  }

  /** The address of some bytes in the frame. */
  temporary(size: number, align: number): Value {
    const result = this.#newLocal(ptr);
    const alloca = draftInstruction("alloca", ptr, [constant(i32, 1)], NO_POSITION);
    this.temporaries.push(Object.assign(alloca, { allocated: arrayType(size, i8), align, result }));
    return result;
  }

  /** The address so many bytes further on. */
  offset(address: Value, bytes: number | Value): Value {
    return bytes === 0 ? address : this.elementPointer(i8, address, [bytes]);
  }

  /** The alignment is the type's own by default. */
  load(type: Type, address: Value, align = 0): Value {
    return this.instruction("load", type, [address], { access: { ...plainAccess(1), align } });
  }

  /** The alignment is the type's own by default. */
  store(value: Value, address: Value, align = 0): void {
    this.instruction("store", VOID, [value, address], { access: { ...plainAccess(1), align } });
  }
}
