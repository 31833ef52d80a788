/**
 * Runs a function of IR. It shares only the meaning of single operations with the compiler, so it
 * can judge the builder. There is one thread, a landing pad catches everything, and a global variable holds a
 * number or a vector.
 *
 * @module
 */

import { i32 } from "../dag/value_type.ts";
import { type Call, type Instruction, type Phi, type Terminator, terminatorOf } from "../ir/instruction.ts";
import type { DataLayout } from "../ir/layout.ts";
import type { Global, GlobalFunction, ParameterAttributes } from "../ir/module.ts";
import { type ArrayType, isAggregate, memberType, type StructType, type Type } from "../ir/type.ts";
import type { Operation, Value } from "../ir/value.ts";
import {
  callConstrained,
  callIntrinsic,
  compareAndExchange,
  CONSTRAINED,
  type InstructionValue,
  nextArgument,
  opNamed,
  updateAtomically,
} from "./operations.ts";
import { apply, type Lanes, lanesOf, pack, Stuck, Thrown, unpack, unsignedLane } from "./value.ts";
import type { World } from "./world.ts";

/** Is called before each instruction of the outermost function, with the locals' latest values by index. */
export type IrWatcher = (next: Instruction, block: number, locals: readonly InstructionValue[], world: World) => void;

/** Arguments and the result are unsigned bits. A `void` function gives none. */
export function interpretIr(
  owner: GlobalFunction,
  given: readonly bigint[],
  layout: DataLayout,
  world: World,
  watch?: IrWatcher,
): readonly bigint[] {
  const values = owner.signature.type.parameters.map((type, i) => unpack(layout.valueType(type), given[i]));
  return run(owner, values, layout, world, watch).map((result) => pack(result as Lanes));
}

function run(
  owner: GlobalFunction,
  given: readonly InstructionValue[],
  layout: DataLayout,
  world: World,
  watch?: IrWatcher,
): readonly InstructionValue[] {
  const { parameters, blocks } = owner.readBody!();
  const locals: InstructionValue[] = [];
  parameters.forEach(({ index }, i) => locals[index] = given[i]);
  const firstUnnamed = world.unnamed.length;
  world.unnamed.push(...given.slice(parameters.length) as Lanes[]);
  let exception = 0n;
  const lanes = (value: Value): Lanes => read(value) as Lanes;
  const unsigned = (value: Value): bigint => unsignedLane(lanes(value));

  function members(type: ArrayType | StructType): { type: Type; offset: bigint }[] {
    return Array.from({ length: type.kind === "array" ? type.length : type.fields.length }, (_, i) => ({
      type: memberType(type, i),
      offset: BigInt(type.kind === "array" ? i * layout.sizeOf(type.element) : layout.fieldOffsets(type)[i]),
    }));
  }

  function blank(type: Type): InstructionValue {
    return isAggregate(type) ? members(type).map((member) => blank(member.type)) : unpack(layout.valueType(type), 0n);
  }

  function load(type: Type, address: bigint): InstructionValue {
    if (!isAggregate(type)) return world.load(layout.valueType(type), address);
    return members(type).map((member) => load(member.type, address + member.offset));
  }

  function store(type: Type, value: InstructionValue, address: bigint): void {
    if (!isAggregate(type)) return world.store(value as Lanes, address);
    members(type).forEach((member, i) => store(member.type, (value as InstructionValue[])[i], address + member.offset));
  }

  /** A `byval` argument is the address of a copy. */
  function passed(value: Value, { byval }: ParameterAttributes): InstructionValue {
    if (byval === undefined) return read(value);
    const size = layout.sizeOf(byval);
    const copy = world.allocate(size, 16);
    world.write(copy, world.read(unsigned(value), size));
    return unpack(layout.pointer(), copy);
  }

  function read(value: Value): InstructionValue {
    const type = layout.valueType(value.type);
    switch (value.kind) {
      case "local":
        return locals[value.index];
      case "scalar":
        return lanesOf(type, () => value.value);
      case "aggregate":
        return type.lanes ? lanesOf(type, (i) => unsigned(value.members[i])) : value.members.map(read);
      case "global":
        return lanesOf(type, () => addressOf(value.global));
      case "expression":
        return compute(value.operation);
      case "zero":
      case "undef":
      case "poison":
        return blank(value.type);
      default:
        throw new Stuck(`Cannot interpret a constant of kind "${value.kind}"`);
    }
  }

  function addressOf(global: Global): bigint {
    if (global.kind !== "variable" || !global.initializer) throw new Stuck(`Cannot interpret "${global.name}"`);
    if (!world.variables.has(global.name)) {
      const address = world.allocate(layout.sizeOf(global.valueType), 16);
      world.variables.set(global.name, address);
      world.store(lanes(global.initializer), address);
    }
    return world.variables.get(global.name)!;
  }

  function elementAddress({ operands: [base, ...steps], sourceType }: Operation): bigint {
    let type = sourceType!;
    return steps.reduce((address, step, i) => {
      const outer = type;
      const index = lanes(step).lanes[0];
      if (i > 0) type = memberType(outer as StructType, Number(index));
      const isField = i > 0 && outer.kind === "struct";
      return address +
        (isField ? BigInt(layout.fieldOffsets(outer)[Number(index)]) : index * BigInt(layout.sizeOf(type)));
    }, unsigned(base));
  }

  function replaced(
    whole: InstructionValue,
    [index, ...deeper]: readonly number[],
    member: InstructionValue,
  ): InstructionValue {
    const members = whole as readonly InstructionValue[];
    return members.with(index, deeper.length ? replaced(members[index], deeper, member) : member);
  }

  function compute(operation: Operation): InstructionValue {
    const { opcode, operands, indices } = operation;
    const type = layout.valueType(operation.type);
    if (opcode === "getelementptr") return lanesOf(type, () => elementAddress(operation));
    if (opcode === "insertvalue") return replaced(read(operands[0]), indices, read(operands[1]));
    if (opcode === "extractvalue") {
      return indices.reduce((whole, i) => (whole as readonly InstructionValue[])[i], read(operands[0]));
    }
    return apply(opNamed(opcode), type, operands.map(lanes), indices[0] ?? 0, indices, world.littleEndian);
  }

  function call(instruction: Call): InstructionValue {
    const [callee, ...operands] = instruction.operands;
    if (callee.kind !== "global" || callee.global.kind !== "function") {
      throw new Stuck("Cannot interpret an indirect call");
    }
    const { global } = callee;
    if (global.readBody) {
      const given = operands.map((operand, i) => passed(operand, instruction.signature.parameters[i]));
      return run(global, given, layout, world)[0] ?? [];
    }
    const type = layout.valueType(instruction.type);
    if (global.name.startsWith(CONSTRAINED)) return callConstrained(global.name, type, operands, lanes);
    if (global.isIntrinsic) return callIntrinsic(global.name, type, operands.map(lanes), world, firstUnnamed);
    const [bits] = world.call(global.name, operands.map((operand) => pack(lanes(operand))));
    return bits === undefined ? [] : unpack(type, bits);
  }

  /** Gives the block that follows. */
  function invoke(instruction: Call): number {
    try {
      const result = call(instruction);
      if (instruction.result) locals[instruction.result.index] = result;
      return instruction.targets[0];
    } catch (error) {
      if (!(error instanceof Thrown)) throw error;
      exception = error.exception;
      return instruction.targets[1];
    }
  }

  /** Assembly that is empty jumps nowhere, and an output that is tied to its one input is that input. */
  function fallThrough({ operands: [assembly, input], result, targets }: Call): number {
    const isEmpty = assembly.kind === "asm" && assembly.template === "";
    if (!isEmpty || result && !/^=\w+,0\b/.test(assembly.constraints)) {
      throw new Stuck("Cannot interpret inline assembly");
    }
    if (result) locals[result.index] = read(input);
    return targets[0];
  }

  function execute(instruction: Instruction): InstructionValue | void {
    const { operands, type } = instruction;
    switch (instruction.opcode) {
      case "alloca": {
        const address = world.allocate(
          layout.sizeOf(instruction.allocated) * Number(unsigned(operands[0])),
          instruction.align,
        );
        return lanesOf(layout.valueType(type), () => address);
      }
      case "load":
        return load(type, unsigned(operands[0]));
      case "store":
        return store(operands[0].type, read(operands[0]), unsigned(operands[1]));
      case "atomicrmw":
        return updateAtomically(instruction.operation!, unsigned(operands[0]), lanes(operands[1]), world);
      case "cmpxchg":
        return compareAndExchange(unsigned(operands[0]), lanes(operands[1]), lanes(operands[2]), world);
      case "va_arg":
        return nextArgument(unsigned(operands[0]), world);
      case "landingpad":
        return [unpack(layout.pointer(), exception), unpack(i32, 1n)];
      case "call":
        return call(instruction);
      default:
        if (!("indices" in instruction)) throw new Stuck(`Cannot interpret "${instruction.opcode}"`);
        return compute(instruction);
    }
  }

  function successor(terminator: Terminator | Call): number {
    const { opcode, operands, targets } = terminator;
    if (terminator.opcode === "invoke") return invoke(terminator);
    if (terminator.opcode === "callbr") return fallThrough(terminator);
    if (opcode === "resume") throw new Thrown(pack((read(operands[0]) as Lanes[])[0]));
    if (opcode === "br") return targets[operands.length && !unsigned(operands[0]) ? 1 : 0];
    if (opcode !== "switch") throw new Stuck(`Cannot go on from "${opcode}"`);
    return targets[Math.max(0, operands.findLastIndex((label) => unsigned(label) === unsigned(operands[0])))];
  }

  for (let previous = -1, current = 0;; world.step()) {
    const { instructions } = blocks[current];
    const terminator = terminatorOf(blocks[current]);
    const phis = instructions.filter((each): each is Phi => each.opcode === "phi");
    const arriving = phis.map((phi) => read(phi.operands[phi.blocks.indexOf(previous)]));
    instructions.slice(0, -1).forEach((instruction, i) => {
      watch?.(instruction, current, locals, world);
      const result = arriving[i] ?? execute(instruction);
      if (instruction.result && result) locals[instruction.result.index] = result;
    });
    watch?.(terminator, current, locals, world);
    if (terminator.opcode === "ret") return terminator.operands.map(read);
    [previous, current] = [current, successor(terminator)];
  }
}
