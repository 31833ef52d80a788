/**
 * The back end for machines with a fixed set of registers: allocation, the frame, block order, and then
 * assembly in an object format's spelling, or an object file.
 *
 * @module
 */

import type { Body } from "../core/ir/instruction.ts";
import type { Code } from "../core/machine/code.ts";
import type { ObjectTarget } from "../core/object/file.ts";
import type { Writer } from "../core/object/writer.ts";
import { E, identity, pipe } from "../core/support/deps.ts";
import { subtargetFor } from "../core/target/features.ts";
import { asksForHardening } from "../core/target/hardening.ts";
import {
  type BackEnd,
  type Halt,
  type NativeLowering,
  optimizes,
  type Product,
  type Unit,
} from "../core/target/target.ts";
import { AssemblyWriter } from "./emit/assembly_writer.ts";
import { dwarfVersionOf } from "./emit/debug_lines.ts";
import { writeFunction } from "./emit/function.ts";
import { emittedFunctions } from "./emit/globals.ts";
import { writeHeader, writeTrailer } from "./emit/module.ts";
import type { Chunk } from "./emit/object/chunk.ts";
import type { HardeningPlan } from "./harden/harden.ts";
import { ALLOCATION, CHUNK, CODE, TEXT } from "./inspectors.ts";
import { callsReturnTwice, mayMergeTails } from "./lower/build/calls.ts";
import { layOutFrame } from "./machine/frame/lay_out_frame.ts";
import { reservedRegisters } from "./machine/frame/reserved.ts";
import { placeBlocks } from "./machine/place/place_blocks.ts";
import { GREEDY_ALLOCATOR, HARDENER, OBJECT_PATH, ONE_PASS_ALLOCATOR, OPTIMIZING_PATH } from "./parts.ts";
import { type Inspector, orHalt, phasesOf } from "./phase.ts";

function reuse(code: Code, lowering: NativeLowering): Code {
  const { addAddressRemats, delaySteps, machineCse } = OPTIMIZING_PATH.get();
  return addAddressRemats(delaySteps(machineCse(code, lowering), lowering));
}

function allocatorFor(lowering: NativeLowering): ReturnType<typeof GREEDY_ALLOCATOR.get>["allocate"] {
  return optimizes(lowering) ? GREEDY_ALLOCATOR.get().allocate : ONE_PASS_ALLOCATOR.get().allocateInOnePass;
}

function hardeningPlanFor(lowering: NativeLowering): E.Either<Halt, HardeningPlan | undefined> {
  return asksForHardening(lowering) ? orHalt(() => HARDENER.get().planHardening(lowering)) : E.right(undefined);
}

function finalCode(
  scheduled: Code,
  body: Body,
  lowering: NativeLowering,
  hardening: HardeningPlan | undefined,
): E.Either<Halt, Code> {
  const { registers, afterFrame = identity } = lowering.target.machine;
  const phase = phasesOf(lowering);
  const mayMerge = optimizes(lowering) && mayMergeTails(body);
  return pipe(
    E.right(scheduled),
    phase("allocate", (before) => ({
      before,
      allocation: allocatorFor(lowering)(
        before,
        registers,
        reservedRegisters(before, lowering),
        !callsReturnTwice(body),
      ),
    }), ALLOCATION),
    phase(
      "frame",
      ({ allocation }) => afterFrame(layOutFrame(allocation.code, lowering, mayMerge, hardening?.frame), scheduled),
      CODE,
    ),
    phase("place", (code) => placeBlocks(code, lowering, mayMerge, hardening?.amend), CODE),
  );
}

/** What tells one native back end from another. */
interface Medium<Output> {
  /** `id` differs between the writers of one module. */
  readonly writer: (unit: Unit, id: number | string) => Writer & { finish(): Output };
  readonly inspector: Inspector<Output>;
  readonly join: BackEnd<Output>["join"];
  readonly requireParts?: (unit: Unit) => void;
}

function nativeBackEnd<Output>({ writer, inspector, join, requireParts }: Medium<Output>): BackEnd<Output> {
  function written(unit: Unit, id: number | string, write: (out: Writer) => void): Output {
    const out = writer(unit, id);
    write(out);
    return out.finish();
  }

  return {
    requireParts(lowering: NativeLowering): void {
      allocatorFor(lowering);
      requireParts?.(lowering);
    },
    reuse,
    finishFunction(scheduled: Code, body: Body, lowering: NativeLowering): E.Either<Halt, Output> {
      const planned = hardeningPlanFor(lowering);
      if (E.isLeft(planned)) return planned;
      const hardening = planned.right;
      const emit = (code: Code): Output =>
        written(
          lowering,
          lowering.function.index,
          (out) => writeFunction(out, code, lowering, body.debugLocations, hardening?.sites),
        );
      return pipe(finalCode(scheduled, body, lowering, hardening), phasesOf(lowering)("emit", emit, inspector));
    },
    headerAndTrailer: (unit) => ({
      header: written(unit, "header", (out) => writeHeader(out, unit.module, unit.target.format!)),
      trailer: written(unit, "trailer", (out) => writeTrailer(out, unit.module, unit.target.format!, unit.options)),
    }),
    join,
  };
}

/** Only for a `NativeTarget`. */
export const ASSEMBLY: BackEnd<string> = nativeBackEnd({
  writer: ({ target, module }) => new AssemblyWriter(target.machine!, target.format!, module.layout.littleEndian),
  inspector: TEXT,
  join: (functions, { header, trailer }) => [header].concat(functions, trailer).join(""),
});

/** What a unit's objects are made for. Its target is a `NativeTarget`. */
export function objectTargetOf({ target, module }: Pick<Unit, "target" | "module">): ObjectTarget {
  const machine = target.machine!;
  const format = target.format!;
  const encoding = typeof machine.encoding === "function" ? machine.encoding() : machine.encoding!;
  return {
    machine,
    encoding,
    format,
    file: format.file!(),
    layout: module.layout,
    dwarfVersion: dwarfVersionOf(module),
  };
}

/** Object files in the target's format. Only for a `NativeTarget` whose machine has an `encoding`, and whose format a `file`. */
export const OBJECT: BackEnd<Chunk> = nativeBackEnd({
  requireParts(unit): void {
    OBJECT_PATH.get();
    objectTargetOf(unit);
  },
  writer: (unit, id) => new (OBJECT_PATH.get().ObjectWriter)(objectTargetOf(unit), id),
  inspector: CHUNK,
  join(functions, headerAndTrailer, { module, target: base, options }): Product {
    // The header may name an ABI that the features decide.
    const target = subtargetFor(base, { options, module, function: emittedFunctions(module)[0] });
    const objectTarget = objectTargetOf({ target, module });
    return objectTarget.file.write(OBJECT_PATH.get().gather(functions, headerAndTrailer, objectTarget), module);
  },
});
