/**
 * Finds out how IR without a triple treats a `va_list`, since systems differ. Each list is followed from `va_start`
 * through casts, offsets, local variables and direct calls.
 *
 * @module
 */

import type { GlobalFunction, Module } from "../../../core/ir/module.ts";
import { integerType } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { emittedFunctions } from "../../../passes/emit/globals.ts";

const calleeOf = (value: Value): GlobalFunction | undefined =>
  value.kind === "global" && value.global.kind === "function" ? value.global : undefined;

/**
 * Whether the module hands on a list by its address, as x86-64 Linux does. Other systems load it first. It refuses one
 * that reads a list's counts of registers, as clang's `va_arg` does for Linux: here a list is only a pointer.
 */
export function passesListsByAddress(module: Module): boolean {
  let isStarted = false;
  let isLoaded = false;
  /** Each function, with its parameters that point to a list. One that gains a parameter is visited again. */
  const known = new Map<GlobalFunction, Set<number>>();
  const pending = emittedFunctions(module).filter(({ signature }) => signature.type.variadic);
  for (const owner of pending) {
    const { parameters, blocks } = owner.readBody!();
    const instructions = blocks.flatMap((block) => block.instructions);
    const bases = new Map<Value | undefined, Value>();
    const baseOf = (value: Value): Value => bases.get(value) ?? value;
    const lists = new Set<Value | undefined>(parameters.filter((_, i) => known.get(owner)?.has(i)));
    const holders = new Set<Value>();
    for (const { opcode, result, type, operands, position } of instructions) {
      const [first, second] = operands.map(baseOf);
      if (opcode === "bitcast" || opcode === "getelementptr") bases.set(result, first);
      else if (opcode === "store" && lists.has(first) && second === operands[1]) holders.add(second);
      else if (opcode === "load" && holders.has(operands[0])) lists.add(result);
      else if (opcode === "load" && lists.has(first)) {
        if (type === integerType(32)) {
          refuse("Cannot read a va_list's fields in WebAssembly: use the va_arg instruction", position);
        }
        isLoaded = true;
      } else if (opcode === "call" || opcode === "invoke") {
        const callee = calleeOf(first);
        if (callee && /^llvm\.va_(start|copy)/.test(callee.name)) {
          lists.add(second);
          isStarted = true;
        }
        if (!callee?.readBody) continue;
        const had = known.get(callee) ?? new Set();
        const gained = [...operands.slice(1).keys()].filter((i) => !had.has(i) && lists.has(baseOf(operands[i + 1])));
        known.set(callee, new Set([...had, ...gained]));
        if (gained.length > 0) pending.push(callee);
      }
    }
  }
  return isStarted && !isLoaded;
}
