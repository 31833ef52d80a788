/**
 * Runs a function of IR. It shares only the meaning of single operations with the compiler, so it
 * can judge the builder. It knows no global variables, atomics or exceptions.
 *
 * @module
 */

import { Op } from "../dag/op.ts";
import { type Call, type Instruction, type Phi, type Terminator, terminatorOf } from "../ir/instruction.ts";
import type { DataLayout } from "../ir/layout.ts";
import type { GlobalFunction } from "../ir/module.ts";
import { isAggregate, memberType, type StructType, type Type } from "../ir/type.ts";
import type { Operation, Value } from "../ir/value.ts";
import { i1, withElement } from "../value_type.ts";
import { apply, type Lanes, lanesOf, pack, Stuck, unpack, unsignedLane } from "./value.ts";
import type { World } from "./world.ts";

type Result = Lanes | readonly Result[];

const OPS_BY_OPCODE: Readonly<Record<string, Op>> = {
  icmp: Op.setcc,
  fcmp: Op.setcc,
  ptrtoint: Op.zext,
  inttoptr: Op.zext,
  extractelement: Op.extractElement,
  insertelement: Op.insertElement,
  shufflevector: Op.shuffle,
};

function opNamed(name: string): Op {
  const op: Op | undefined = OPS_BY_OPCODE[name] ?? Op[name as keyof typeof Op];
  if (op === undefined) throw new Stuck(`Cannot interpret "${name}"`);
  return op;
}

/** Arguments and the result are unsigned bits. A `void` function gives none. */
export function interpretIr(
  owner: GlobalFunction,
  given: readonly bigint[],
  layout: DataLayout,
  world: World,
): readonly bigint[] {
  const { parameters, blocks } = owner.readBody!(), locals: Result[] = [];
  parameters.forEach(({ index, type }, i) => locals[index] = unpack(layout.valueType(type), given[i]));
  const lanes = (value: Value): Lanes => read(value) as Lanes;
  const unsigned = (value: Value): bigint => unsignedLane(lanes(value));

  function blank(type: Type): Result {
    if (!isAggregate(type)) return lanesOf(layout.valueType(type), () => 0n);
    return Array.from(
      { length: type.kind === "array" ? type.length : type.fields.length },
      (_, i) => blank(memberType(type, i)),
    );
  }

  function read(value: Value): Result {
    const type = layout.valueType(value.type);
    switch (value.kind) {
      case "local":
        return locals[value.index];
      case "scalar":
        return lanesOf(type, () => value.value);
      case "aggregate":
        return type.lanes ? lanesOf(type, (i) => unsigned(value.members[i])) : value.members.map(read);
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

  function elementAddress({ operands: [base, ...steps], sourceType }: Operation): bigint {
    let type = sourceType!;
    return steps.reduce((address, step, i) => {
      const outer = type, index = lanes(step).lanes[0];
      if (i > 0) type = memberType(outer as StructType, Number(index));
      const isField = i > 0 && outer.kind === "struct";
      return address +
        (isField ? BigInt(layout.fieldOffsets(outer)[Number(index)]) : index * BigInt(layout.sizeOf(type)));
    }, unsigned(base));
  }

  function replaced(whole: Result, [index, ...deeper]: readonly number[], member: Result): Result {
    const members = whole as readonly Result[];
    return members.with(index, deeper.length ? replaced(members[index], deeper, member) : member);
  }

  function compute(operation: Operation): Result {
    const { opcode, operands, indices } = operation, type = layout.valueType(operation.type);
    if (opcode === "getelementptr") return lanesOf(type, () => elementAddress(operation));
    if (opcode === "insertvalue") return replaced(read(operands[0]), indices, read(operands[1]));
    if (opcode === "extractvalue") {
      return indices.reduce((whole, i) => (whole as readonly Result[])[i], read(operands[0]));
    }
    return apply(opNamed(opcode), type, operands.map(lanes), indices[0] ?? 0, indices, world.littleEndian);
  }

  function intrinsic(name: string, { type, operands }: Call): Result {
    const values = operands.slice(1).map(lanes), [, first, second, third] = name.split(".");
    const run = (op: Op, result = layout.valueType(type), attribute = 0): Lanes =>
      apply(op, result, values, attribute, [], true);
    if (second === "with") {
      return [
        run(opNamed(first.slice(1)), values[0].type),
        run(opNamed(`${first}Overflow`), withElement(values[0].type, i1)),
      ];
    }
    if (second === "reduce") return run(Op.reduce, undefined, opNamed(third));
    return run(opNamed(second === "sat" ? `${first}Sat` : first === "trunc" ? "ftrunc" : first));
  }

  function call(instruction: Call): Result {
    const [callee, ...operands] = instruction.operands;
    if (callee.kind !== "global" || callee.global.kind !== "function") {
      throw new Stuck("Cannot interpret an indirect call");
    }
    const { global } = callee;
    if (global.name.startsWith("llvm.")) return intrinsic(global.name, instruction);
    const values = operands.map((operand) => pack(lanes(operand)));
    const [bits] = global.readBody ? interpretIr(global, values, layout, world) : world.call(global.name, values);
    return bits === undefined ? [] : unpack(layout.valueType(instruction.type), bits);
  }

  function execute(instruction: Instruction): Result | void {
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
        return world.load(layout.valueType(type), unsigned(operands[0]));
      case "store":
        return world.store(lanes(operands[0]), unsigned(operands[1]));
      case "call":
        return call(instruction);
      default:
        if (!("indices" in instruction)) throw new Stuck(`Cannot interpret "${instruction.opcode}"`);
        return compute(instruction);
    }
  }

  function successor({ opcode, operands, targets }: Terminator | Call): number {
    if (opcode === "br") return targets[operands.length && !unsigned(operands[0]) ? 1 : 0];
    if (opcode !== "switch") throw new Stuck(`Cannot go on from "${opcode}"`);
    return targets[Math.max(0, operands.findLastIndex((label) => unsigned(label) === unsigned(operands[0])))];
  }

  for (let previous = -1, current = 0;; world.step()) {
    const { instructions } = blocks[current], terminator = terminatorOf(blocks[current]);
    const phis = instructions.filter((each): each is Phi => each.opcode === "phi");
    const arriving = phis.map((phi) => read(phi.operands[phi.blocks.indexOf(previous)]));
    instructions.slice(0, -1).forEach((instruction, i) => {
      const result = arriving[i] ?? execute(instruction);
      if (instruction.result && result) locals[instruction.result.index] = result;
    });
    if (terminator.opcode === "ret") return terminator.operands.map((operand) => pack(lanes(operand)));
    [previous, current] = [current, successor(terminator)];
  }
}
