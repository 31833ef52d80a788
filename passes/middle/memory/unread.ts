/**
 * Removes the stack slots and allocations that are only written and freed, with all that writes and frees them.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Instruction } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { truthOf } from "../simplify/constants.ts";
import { isNullValid } from "../simplify/globals.ts";
import { isPlainStore } from "./accesses.ts";
import { markedBy, transferOf } from "./calls.ts";
import { freedBy, isAllocation } from "./heap.ts";
import { type Objects, objectsOf } from "./objects.ts";

/** An allocation that is left out cannot fail, so this comparison has a known outcome. */
function isNullTest(instruction: Instruction, object: Value, { lowering }: Context): boolean {
  if (instruction.opcode !== "icmp" || isNullValid(object.type, lowering)) return false;
  const { operands: [left, right], indices: [condition] } = instruction;
  return left === object && right.kind === "zero" && (condition === Condition.eq || condition === Condition.ne);
}

/** Whether this use of a pointer into the object can go with it. */
function isIdleUse(instruction: Instruction, operand: number, object: Value, objects: Objects): boolean {
  const { opcode, operands, result } = instruction;
  if (opcode === "getelementptr" || opcode === "phi" || opcode === "select") {
    return objects.objectOf(result!) === object;
  }
  if (isPlainStore(instruction) || transferOf(instruction)) return operand === 1;
  const ended = markedBy(instruction) ?? freedBy(instruction, objects.context.lowering);
  return ended === operands[operand] || isNullTest(instruction, object, objects.context);
}

/** Maps each object that nothing reads to the instruction that makes it and those that use it. */
function findUnread(parsed: Parsed, context: Context): Map<Value | undefined, Instruction[]> {
  const unread = new Map<Value | undefined, Instruction[]>();
  for (const { instructions } of parsed.body.blocks) {
    for (const each of instructions) {
      if (each.opcode === "alloca" || isAllocation(each, context.lowering)) unread.set(each.result, [each]);
    }
  }
  if (unread.size === 0) return unread;
  const objects = objectsOf(parsed, context);
  for (const { instructions } of parsed.body.blocks) {
    for (const instruction of instructions) {
      const { operands } = instruction;
      for (let i = 0; i < operands.length; i++) {
        const object = operands[i].kind === "local" ? objects.objectOf(operands[i]) : undefined;
        if (object === undefined || !unread.has(object)) continue;
        if (isIdleUse(instruction, i, object, objects)) unread.get(object)!.push(instruction);
        else unread.delete(object);
      }
    }
  }
  return unread;
}

export function removeUnreadObjects(parsed: Parsed, context: Context): Parsed {
  const doomed = new Set([...findUnread(parsed, context).values()].flat());
  if (doomed.size === 0) return parsed;
  const editor = new Editor(parsed, context);
  for (const instruction of doomed) {
    if (instruction.opcode !== "icmp") continue;
    editor.replace(instruction.result!, truthOf(instruction.type, instruction.indices[0] === Condition.ne));
  }
  editor.blocks.forEach((edited, block) => {
    const exit = editor.terminatorOf(block);
    if (doomed.has(exit)) editor.setTerminator(block, editor.jump(exit.targets[0], exit.position));
    edited.instructions = edited.instructions.filter((instruction) => !doomed.has(instruction));
  });
  return editor.finish();
}
