/**
 * Underlying objects and escape analysis.
 *
 * A pointer's object is the value that it derives from by offsets, selects and phis. A phi of several objects is an
 * object of its own, and lets them escape. Instructions are numbered in dominator order, and an object has escaped
 * from the least number that can be reached from any place that lets it.
 *
 * @module
 */

import type { Call, Instruction } from "../../../core/ir/instruction.ts";
import type { ParameterAttributes } from "../../../core/ir/module.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import type { ControlFlow } from "../../../core/support/control_flow.ts";
import { intTable } from "../../../core/support/tables.ts";
import type { Parsed } from "../../inspectors.ts";
import { mayCapture, returnsFresh } from "../calls/attributes.ts";
import type { Context } from "../context.ts";
import { isSameBase } from "./address.ts";
import { isCall } from "./calls.ts";

export const NEVER = 2 ** 30;

/** How often phis on cycles are assumed to keep to one object, before all are given up. */
const OPTIMISTIC_ROUNDS = 3;

/** By block: the block of least rank that it reaches by one edge or more, or -1. */
function earliestReached({ order, predecessors }: ControlFlow): Int32Array {
  const earliest = intTable(predecessors.length, -1);
  const pending: number[] = [];
  for (const target of order) {
    pending.push(target);
    while (pending.length > 0) {
      const sources = predecessors[pending.pop()!];
      for (let i = 0; i < sources.length; i++) {
        const block = sources[i];
        if (earliest[block] >= 0) continue;
        earliest[block] = target;
        pending.push(block);
      }
    }
  }
  return earliest;
}

export class Objects {
  /** By local. */
  readonly definitions: (Instruction | undefined)[];
  /** By local: the block that defines it, or -1. */
  readonly blocks: number[];
  /** Control may come back to a `setjmp` by edges that the graph lacks. */
  returnsTwice = false;
  readonly #times: Int32Array;
  readonly #callTimes = new Map<Instruction, number>();
  readonly #escapes: Int32Array;
  readonly #objects: (Value | undefined)[];

  constructor(readonly parsed: Parsed, readonly context: Context) {
    const { localCount } = parsed.body;
    this.definitions = new Array<Instruction | undefined>(localCount).fill(undefined);
    this.blocks = new Array<number>(localCount).fill(-1);
    this.#times = intTable(localCount);
    this.#escapes = intTable(localCount, NEVER);
    this.#objects = new Array<Value | undefined>(localCount).fill(undefined);
    const mixed = new Set<Instruction>();
    for (let round = 1; !this.#findObjects(mixed, round <= OPTIMISTIC_ROUNDS); round++) this.#objects.fill(undefined);
    this.#findEscapes();
  }

  /** `undefined` for a local that is newer than the analysis. */
  objectOf(pointer: Value): Value | undefined {
    if (pointer.kind === "local") return this.#objects[pointer.index];
    let base: Value = pointer;
    while (base.kind === "expression" && base.operation.opcode === "getelementptr") base = base.operation.operands[0];
    return base;
  }

  /** Whether the object is the function's own: at first, no pointer leads to it but those that derive from it. */
  isOwn(object: Value): object is Local {
    if (object.kind !== "local") return false;
    const definition = this.definitions[object.index];
    if (definition !== undefined) {
      return definition.opcode === "alloca" || isCall(definition) && returnsFresh(definition);
    }
    return this.parameterHas(object, "noalias") || this.parameterHas(object, "byval");
  }

  /** There are none unless the value is a parameter. */
  attributesOf(value: Value): ParameterAttributes | undefined {
    if (value.kind !== "local" || this.definitions[value.index] !== undefined) return undefined;
    const { parameters } = this.parsed.body;
    const index = parameters[value.index] === value ? value.index : parameters.indexOf(value);
    return this.context.lowering.function.signature.parameters[index];
  }

  parameterHas(value: Value, keyword: string): boolean {
    const attributes = this.attributesOf(value);
    return keyword === "byval" ? attributes?.byval !== undefined : attributes?.keywords.has(keyword) === true;
  }

  /** Whether no other object's pointers can lead into this one by that time. */
  isHiddenAt(object: Value | undefined, time: number): boolean {
    return object !== undefined && this.isOwn(object) && this.#escapes[object.index] > time && !this.returnsTwice;
  }

  neverEscapes(object: Value | undefined): boolean {
    return this.isHiddenAt(object, NEVER - 1);
  }

  /** Parameters and constants come first. */
  timeOfValue(value: Value): number {
    return value.kind === "local" ? this.#times[value.index] : 0;
  }

  timeOfCall(call: Call): number {
    return this.#callTimes.get(call) ?? NEVER - 1;
  }

  /** Tells whether every phi that was assumed to keep to one object does. If not, `mixed` gains the others. */
  #findObjects(mixed: Set<Instruction>, isOptimistic: boolean): boolean {
    const { body, flow } = this.parsed;
    const objects = this.#objects;
    const assumed: Instruction[] = [];
    for (const parameter of body.parameters) objects[parameter.index] = parameter;
    for (const block of flow.order) {
      const { instructions } = body.blocks[block];
      for (let at = 0; at < instructions.length; at++) {
        const instruction = instructions[at];
        const { result, opcode, operands } = instruction;
        if (result === undefined) continue;
        this.definitions[result.index] = instruction;
        this.blocks[result.index] = block;
        if (result.type.kind !== "pointer") continue;
        let object: Value | undefined;
        if (opcode === "getelementptr" || opcode === "bitcast" && operands[0].type === result.type) {
          object = this.objectOf(operands[0]);
        } else if (opcode === "select") object = this.#commonObject(operands.slice(1), false);
        else if (opcode === "phi" && !mixed.has(instruction)) {
          object = this.#commonObject(operands, isOptimistic);
          if (object !== undefined) assumed.push(instruction);
        }
        objects[result.index] = object ?? result;
      }
    }
    const before = mixed.size;
    for (const phi of assumed) if (this.#commonObject(phi.operands, false) === undefined) mixed.add(phi);
    return mixed.size === before;
  }

  #commonObject(pointers: readonly Value[], skipsUnknown: boolean): Value | undefined {
    let common: Value | undefined;
    for (const pointer of pointers) {
      const object = this.objectOf(pointer);
      if (object === undefined && skipsUnknown) continue;
      if (object === undefined || common !== undefined && !isSameBase(common, object)) return undefined;
      common = object;
    }
    return common;
  }

  #findEscapes(): void {
    const { body, flow } = this.parsed;
    const earliest = earliestReached(flow);
    const starts = intTable(body.blocks.length, NEVER);
    let time = 0;
    for (const block of flow.order) {
      starts[block] = ++time;
      const cycleStart = earliest[block] < 0 ? NEVER : starts[earliest[block]];
      const { instructions } = body.blocks[block];
      for (let at = 0; at < instructions.length; at++) {
        const instruction = instructions[at];
        const { result, operands } = instruction;
        time++;
        if (result !== undefined) this.#times[result.index] = time;
        if (isCall(instruction)) {
          this.#callTimes.set(instruction, time);
          this.returnsTwice ||= instruction.signature.returnsTwice || callsReturningTwice(instruction);
        }
        for (let i = 0; i < operands.length; i++) {
          const operand = operands[i];
          if (operand.kind !== "local" || operand.type.kind !== "pointer") continue;
          const object = this.#objects[operand.index];
          if (object?.kind !== "local" || !this.#letsEscape(instruction, i, object)) continue;
          const from = instruction.opcode === "phi" ? starts[block] : time;
          this.#escapes[object.index] = Math.min(this.#escapes[object.index], from, cycleStart);
        }
      }
    }
  }

  #letsEscape(instruction: Instruction, operand: number, object: Local): boolean {
    switch (instruction.opcode) {
      case "load":
        return instruction.access.volatile;
      case "store":
        return operand === 0 || instruction.access.volatile;
      case "icmp":
        return false;
      case "getelementptr":
      case "bitcast":
      case "select":
      case "phi":
        return this.#objects[instruction.result!.index] !== object;
      case "call":
      case "invoke":
        return operand === 0 || mayCapture(instruction, operand - 1);
      default:
        return true;
    }
  }
}

function callsReturningTwice({ operands: [callee] }: Call): boolean {
  if (callee.kind !== "global" || callee.global.kind !== "function") return false;
  return callee.global.signature.returnsTwice || callee.global.name === "llvm.eh.sjlj.setjmp";
}

/** Passes that follow one which changed nothing share its analysis. */
export function objectsOf(parsed: Parsed, context: Context): Objects {
  const { latest } = context;
  if (latest.objects?.parsed !== parsed) latest.objects = new Objects(parsed, context);
  return latest.objects;
}
