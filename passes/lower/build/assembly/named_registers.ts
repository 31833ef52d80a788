/**
 * `llvm.read_register` and `llvm.write_register`. Each is inline assembly with one operand: empty if that is fixed to the
 * register itself, and one instruction for a special register.
 *
 * @module
 */

import { constantOf, type Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { none } from "../../../../core/dag/value_type.ts";
import type { Call } from "../../../../core/ir/instruction.ts";
import type { Type } from "../../../../core/ir/type.ts";
import { def, type Form, form, use } from "../../../../core/machine/form.ts";
import { NO_REGISTER } from "../../../../core/machine/register.ts";
import { refuse } from "../../../../core/support/refusal.ts";
import type { Lowering } from "../../../../core/target/target.ts";
import type { Values } from "../values.ts";

export function readRegister({ b, lowering }: Values, call: Call): Node {
  const name = nameIn(call, call.type, 1, lowering);
  const read = b.node(Op.assembly, none, [], 0, { form: access(name, undefined, call, lowering) });
  return b.resize(b.node(Op.result, lowering.pointer, [read]), lowering.layout.valueType(call.type));
}

export function writeRegister(values: Values, call: Call): Node {
  const { b, lowering } = values;
  const name = nameIn(call, call.operands[2]?.type, 2, lowering);
  const value = b.resize(values.node(call.operands[2]), lowering.pointer);
  return b.node(Op.assembly, none, [value], 0, { form: access(name, value, call, lowering) });
}

/** Also checks the call's shape. `type` is that of the register's value. */
function nameIn({ operands, position }: Call, type: Type | undefined, count: number, { pointer }: Lowering): string {
  const name = operands[1]?.kind === "metadata" ? operands[1].text : undefined;
  if (name === undefined || operands.length !== count + 1 || type?.kind !== "integer" || type.bits > pointer.bits) {
    refuse("Cannot compile this access to a register: expected its name, and an integer that fits it", position);
  }
  // Old front ends end the name as C does.
  return name.replace(/\0$/, "").toLowerCase();
}

/** It reads the register unless a value is `written`. */
function access(name: string, written: Node | undefined, { position }: Call, { target, pointer }: Lowering): Form {
  const { inlineAssembly: rules, machine, legality } = target;
  const general = legality.classes.get(pointer)!;
  const operand = written ? use : def;
  const traits = { isInlineAssembly: true, clobbers: [] };
  const [allowed] = machine && rules?.allowedBy(`{${name}}`) || [];
  if (allowed?.kind === "register" && allowed.bank === general.bank && allowed.among?.length === 1) {
    const [register] = allowed.among;
    const needsFramePointer = !written && register === machine!.registers.framePointer;
    return form("", [operand(general, register)], { ...traits, namesRegister: true, needsFramePointer });
  }
  const text = allowed
    ? undefined
    : rules?.specialRegister?.(name, written !== undefined, written && constantOf(written));
  if (text === undefined) refuse(`Cannot reach the register "${name}" on ${target.name}`, position);
  return form(text, [operand(general, NO_REGISTER)], { ...traits, writesFlags: true });
}
