/** Runs a random program in the interpreter, as IR or as a DAG, and gives its buffer afterwards. */

import type { Dag } from "../../core/dag/dag.ts";
import { interpretDag } from "../../core/interpret/dag.ts";
import { interpretIr } from "../../core/interpret/ir.ts";
import { lanesOf, unsignedLane } from "../../core/interpret/value.ts";
import { type HostFunction, World } from "../../core/interpret/world.ts";
import type { GlobalFunction } from "../../core/ir/module.ts";
import { parseModule } from "../../core/ir/parse/module.ts";
import type { Lowering, Target } from "../../core/target.ts";
import { i8, vector } from "../../core/value_type.ts";
import { BUFFER_BYTES, type Program } from "./programs.ts";

const BUFFER = vector(BUFFER_BYTES, i8);

/** For the first function that the source defines. */
export function loweringFor<T extends Target>(source: string, target: T): Lowering & { target: T } {
  const module = parseModule(source, () => target.dataLayout), { layout } = module;
  const owner = module.globals.find((global) => global.kind === "function" && global.readBody) as GlobalFunction;
  return { target, options: {}, module, layout, pointer: layout.pointer(), function: owner };
}

function wideDivision(
  wrap: (bits: number, value: bigint) => bigint,
  operate: (a: bigint, b: bigint) => bigint,
): HostFunction {
  return (aLow, aHigh, bLow, bHigh) => {
    const result = operate(wrap(128, aHigh << 64n | aLow), wrap(128, bHigh << 64n | bLow));
    return [result, result >> 64n];
  };
}

/** `mix` has state, so a call that is dropped, repeated or moved shows. */
export const MIX_IN_C =
  "#include <stdint.h>\nuint64_t state; uint64_t mix(uint64_t a, uint32_t b) { return state = state * 31 + (a ^ b); }";

function bufferAfter({ buffer }: Program, littleEndian: boolean, run: (address: bigint, world: World) => void) {
  let state = 0n;
  const world = new World(littleEndian, {
    mix: (a, b) => [state = BigInt.asUintN(64, state * 31n + (a ^ b))],
    __divti3: wideDivision(BigInt.asIntN, (a, b) => a / b),
    __modti3: wideDivision(BigInt.asIntN, (a, b) => a % b),
    __udivti3: wideDivision(BigInt.asUintN, (a, b) => a / b),
    __umodti3: wideDivision(BigInt.asUintN, (a, b) => a % b),
  });
  const address = world.allocate(BUFFER_BYTES, 16);
  world.store(lanesOf(BUFFER, (i) => BigInt(buffer[i])), address);
  run(address, world);
  const after = world.load(BUFFER, address);
  return `${after.lanes.map((_, i) => unsignedLane(after, i).toString(16).padStart(2, "0")).join("")} ${state}`;
}

export function meaningOfIr(program: Program, lowering: Lowering) {
  return bufferAfter(
    program,
    lowering.layout.littleEndian,
    (address, world) => interpretIr(lowering.function, [address], lowering.layout, world),
  );
}

export function meaningOfDag(program: Program, dag: Dag) {
  return bufferAfter(program, true, (address, world) => interpretDag(dag, [address], world));
}
