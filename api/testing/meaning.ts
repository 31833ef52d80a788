/**
 * Runs a random program in the interpreter, as IR or as a DAG, and gives its buffer afterwards.
 *
 * @module
 */

import type { Dag } from "../../core/dag/dag.ts";
import { type DagWatcher, interpretDag } from "../../core/interpret/dag.ts";
import { interpretIr, type IrWatcher } from "../../core/interpret/ir.ts";
import { Thrown } from "../../core/interpret/value.ts";
import { type HostFunction, World } from "../../core/interpret/world.ts";
import type { GlobalFunction } from "../../core/ir/module.ts";
import { parseModule } from "../../core/ir/parse/module.ts";
import { toHex } from "../../core/support/hex.ts";
import type { Lowering, Target } from "../../core/target/target.ts";
import type { RandomProgram } from "./programs.ts";

/** For the first function that the source defines. */
export function loweringFor<T extends Target>(source: string, target: T): Lowering & { target: T } {
  const module = parseModule(source, () => target.dataLayout);
  const { layout } = module;
  const owner = module.globals.find((global) => global.kind === "function" && global.readBody) as GlobalFunction;
  return { target, options: {}, module, layout, pointer: layout.pointer(), function: owner, meter: { count: 0 } };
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

/** The next state of `@mix`, which is also its result. With a state, a call that is dropped, repeated or moved shows. */
export function mixed(state: bigint, a: bigint, b: bigint): bigint {
  return BigInt.asUintN(64, state * 31n + (a ^ b));
}

function bufferAfter(
  { buffer }: RandomProgram,
  littleEndian: boolean,
  run: (address: bigint, world: World) => void,
): string {
  let state = 0n;
  const mix = (a: bigint, b: bigint): bigint => state = mixed(state, a, b);
  const world = new World(littleEndian, {
    mix: (a, b) => [mix(a, b)],
    may_throw(n: bigint): bigint[] {
      if (mix(0n, n) & 2n) throw new Thrown(n & 255n);
      return [];
    },
    caught(exception: bigint): bigint[] {
      mix(1n, exception);
      return [];
    },
    __divti3: wideDivision(BigInt.asIntN, (a, b) => a / b),
    __modti3: wideDivision(BigInt.asIntN, (a, b) => a % b),
    __udivti3: wideDivision(BigInt.asUintN, (a, b) => a / b),
    __umodti3: wideDivision(BigInt.asUintN, (a, b) => a % b),
  });
  const address = world.allocate(buffer.length, 16);
  world.write(address, buffer);
  run(address, world);
  return `${toHex(Uint8Array.from(world.read(address, buffer.length)))} ${state}`;
}

export function meaningOfIr(program: RandomProgram, lowering: Lowering, watch?: IrWatcher): string {
  return bufferAfter(
    program,
    lowering.layout.littleEndian,
    (address, world) => interpretIr(lowering.function, [address], lowering.layout, world, watch),
  );
}

export function meaningOfDag(program: RandomProgram, dag: Dag, littleEndian = true, watch?: DagWatcher): string {
  return bufferAfter(program, littleEndian, (address, world) => interpretDag(dag, [address], world, watch));
}
