/**
 * Finds the named types that a module's text will mention, since a module keeps no list of them.
 *
 * @module
 */

import { NO_POSITION, refuse } from "../../support/refusal.ts";
import type { Body } from "../instruction.ts";
import type { Global, Signature } from "../module.ts";
import type { Type } from "../type.ts";
import type { Operation, Value } from "../value.ts";
import { printFields, printType } from "./type.ts";

export class NamedTypes {
  /** Each after those that it contains. */
  readonly definitions: string[] = [];
  readonly #seen = new Set<Type>();
  readonly #names = new Set<string>();

  addGlobal(global: Global): void {
    if (global.kind === "function") {
      this.#addSignature(global.signature);
      if (global.personality) this.#addValue(global.personality);
      return;
    }
    this.#add(global.valueType);
    const content = global.kind === "variable" ? global.initializer : global.aliasee;
    if (content) this.#addValue(content);
  }

  addBody(body: Body): void {
    for (const instruction of body.blocks.flatMap((block) => block.instructions)) {
      this.#addOperation(instruction);
      if (instruction.opcode === "alloca") this.#add(instruction.allocated);
      else if (instruction.opcode === "call" || instruction.opcode === "invoke") {
        this.#addSignature(instruction.signature);
      }
    }
  }

  #addOperation(operation: Pick<Operation, "type" | "operands"> & Partial<Pick<Operation, "sourceType">>): void {
    this.#add(operation.type);
    this.#add(operation.sourceType);
    for (const operand of operation.operands) this.#addValue(operand);
  }

  #addValue(value: Value): void {
    this.#add(value.type);
    if (value.kind === "expression") this.#addOperation(value.operation);
    else if (value.kind === "aggregate") { for (const member of value.members) this.#addValue(member); }
  }

  #addSignature({ type, parameters }: Signature): void {
    this.#add(type);
    for (const { byval, elementType } of parameters) {
      this.#add(byval);
      this.#add(elementType);
    }
  }

  #add(type: Type | undefined): void {
    if (type === undefined || this.#seen.has(type)) return;
    this.#seen.add(type);
    if (type.kind === "array") this.#add(type.element);
    else if (type.kind === "function") { for (const each of [type.result, ...type.parameters]) this.#add(each); }
    else if (type.kind === "opaque") this.definitions.push(`${printType(type)} = type opaque`);
    else if (type.kind === "struct") {
      for (const field of type.fields) this.#add(field);
      if (type.name === undefined) return;
      if (this.#names.has(type.name)) refuse(`Two structs are named ${printType(type)}`, NO_POSITION);
      this.#names.add(type.name);
      this.definitions.push(`${printType(type)} = type ${printFields(type)}`);
    }
  }
}
