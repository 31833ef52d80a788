/**
 * Finds what is constant for the whole module, though the IR does not say so: internal variables that nothing writes,
 * and parameters of internal functions for which every call passes the same constant.
 *
 * @module
 */

import { isPlain } from "../../../core/dag/access.ts";
import type { Body, Call, Instruction } from "../../../core/ir/instruction.ts";
import type { Global, GlobalFunction } from "../../../core/ir/module.ts";
import type { Constant, Value } from "../../../core/ir/value.ts";
import { hasLocalLinkage } from "../../../core/object/symbol.ts";
import type { Parsed } from "../../inspectors.ts";
import { calleeOf } from "../../lower/build/calls.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { Touch } from "../effects.ts";
import { isSameValue } from "../simplify/constants.ts";
import { isVolatileTransfer, mayCapture, touchThrough } from "./attributes.ts";
import { agreesWith } from "./linkage.ts";

/** Whether only this module's code could change the variable. */
export function isOwnVariable(global: Global): boolean {
  return global.kind === "variable" && !global.isConstant && hasLocalLinkage(global) && !global.externallyInitialized &&
    global.section === undefined && global.addressSpace === 0 && global.comdat === undefined;
}

function onlyReads(instruction: Instruction, index: number): boolean {
  if (instruction.opcode === "load") return isPlain(instruction.access);
  if (instruction.opcode !== "call" && instruction.opcode !== "invoke") return false;
  return index > 0 && !mayCapture(instruction, index - 1) && touchThrough(instruction, index - 1) === Touch.read &&
    !isVolatileTransfer(instruction);
}

/** The module's own variables that the body mentions only to read them, once for each such mention. */
export function readingMentions({ body, flow }: Parsed): Global[] {
  const bases = new Map<Value, Global>();
  const mentions: Global[] = [];
  const otherwiseUsed = new Set<Global>();
  function baseOf(value: Value): Global | undefined {
    if (value.kind === "local") return bases.get(value);
    if (value.kind === "global") return isOwnVariable(value.global) ? value.global : undefined;
    const isOffset = value.kind === "expression" && value.operation.opcode === "getelementptr";
    return isOffset ? baseOf(value.operation.operands[0]) : undefined;
  }
  function visit(instruction: Instruction): void {
    instruction.operands.forEach((operand, i) => {
      const base = baseOf(operand);
      if (base === undefined) return;
      if (operand.kind !== "local") mentions.push(base);
      if (instruction.opcode === "getelementptr") bases.set(instruction.result!, base);
      else if (!onlyReads(instruction, i)) otherwiseUsed.add(base);
    });
  }
  // A phi's operands may be defined after it.
  const instructions = flow.order.flatMap((block) => body.blocks[block].instructions);
  for (const instruction of instructions) if (instruction.opcode !== "phi") visit(instruction);
  for (const instruction of instructions) if (instruction.opcode === "phi") visit(instruction);
  return mentions.filter((global) => !otherwiseUsed.has(global));
}

export interface FixedArgument {
  readonly value: Constant;
  /** A function whose text leads to the value. */
  readonly witness: GlobalFunction;
}

/** By parameter. */
export type FixedArguments = readonly (FixedArgument | undefined)[];

function isFixable(value: Value): value is Constant {
  if (value.kind === "global") return value.global.threadLocal === undefined;
  return value.kind === "scalar" || value.kind === "zero";
}

/** Gathers the arguments of calls, from the callers down. */
export class ArgumentSurvey {
  /** By index: what all the calls so far agree on. */
  readonly #agreed = new Map<number, FixedArguments>();
  readonly #counts = new Map<number, number>();

  /** Requires: nothing takes the function's address, and it has `callCount` calls, its own included. */
  fixedFor(owner: GlobalFunction, body: Body, callCount: number): FixedArguments {
    const agreed = this.#agreed.get(owner.index) ?? [];
    if (!agreed.some(Boolean)) return [];
    const inner = callsIn(body).filter((call) => calleeOf(call) === owner && agreesWith(call, owner));
    if (this.#counts.get(owner.index)! + inner.length !== callCount) return [];
    return agreed.map((fixed, i) => {
      const keeps = ({ operands }: Call): boolean =>
        operands[i + 1] === body.parameters[i] || isSameValue(operands[i + 1], fixed!.value);
      return fixed && inner.every(keeps) ? fixed : undefined;
    });
  }

  /** `own` is what is fixed of the caller's parameters. */
  addCalls(caller: GlobalFunction, body: Body, own: FixedArguments): void {
    for (const call of callsIn(body)) {
      const callee = calleeOf(call);
      if (callee === undefined || callee === caller || !hasLocalLinkage(callee) || !agreesWith(call, callee)) continue;
      const earlier = this.#agreed.get(callee.index);
      const agreed = callee.signature.parameters.map(({ affectsPlace }, i) => {
        const value = call.operands[i + 1];
        if (affectsPlace || earlier && earlier[i] === undefined) return undefined;
        const passed = isFixable(value) ? { value, witness: caller } : own.find((_, k) => body.parameters[k] === value);
        return earlier && passed ? (isSameValue(passed.value, earlier[i]!.value) ? earlier[i] : undefined) : passed;
      });
      this.#agreed.set(callee.index, agreed);
      this.#counts.set(callee.index, (this.#counts.get(callee.index) ?? 0) + 1);
    }
  }
}

export function callsIn({ blocks }: Body): Call[] {
  const calls: Call[] = [];
  for (const { instructions } of blocks) {
    for (const each of instructions) if (each.opcode === "call" || each.opcode === "invoke") calls.push(each);
  }
  return calls;
}

export function withFixedArguments(parsed: Parsed, fixed: FixedArguments, context: Context): Parsed {
  if (!fixed.some(Boolean)) return parsed;
  const editor = new Editor(parsed, context);
  fixed.forEach((argument, i) => argument && editor.replace(parsed.body.parameters[i], argument.value));
  return editor.finish();
}
