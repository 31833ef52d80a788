/**
 * The back end for machines with a fixed set of registers: allocation, the frame, block order, and then
 * assembly in an object format's spelling, or an object file.
 *
 * @module
 */

import type { Body } from "../core/ir/instruction.ts";
import type { GlobalFunction } from "../core/ir/module.ts";
import type { Code } from "../core/machine/code.ts";
import type { ObjectFile, ObjectTarget } from "../core/object/file.ts";
import type { Writer } from "../core/object/writer.ts";
import { E, identity, pipe } from "../core/support/deps.ts";
import type { Position } from "../core/support/refusal.ts";
import { subtargetFor } from "../core/target/features.ts";
import { asksForHardening } from "../core/target/hardening.ts";
import {
  type BackEnd,
  favorsSize,
  type FunctionOutput,
  type Halt,
  type HeaderAndTrailer,
  type NativeLowering,
  optimizes,
  type Product,
  type Unit,
} from "../core/target/target.ts";
import type { Locator } from "./debug/locate/locator.ts";
import type { Findings } from "./debug/variables/wanted.ts";
import { AssemblyWriter } from "./emit/assembly_writer.ts";
import { type Described, described, outputOf, sharesOf } from "./emit/described.ts";
import type { FunctionShare } from "./emit/dwarf/function.ts";
import { type EntrySites, writeFunction } from "./emit/function.ts";
import { emittedFunctions } from "./emit/globals.ts";
import { dwarfVersionOf, otherSyntaxOf, positionInHeader, writeHeader, writeTrailer } from "./emit/module.ts";
import type { Chunk } from "./emit/object/chunk.ts";
import type { HardeningPlan } from "./harden/harden.ts";
import { RespellingWriter } from "./emit/respelling_writer.ts";
import { ALLOCATION, CHUNK, CODE, TEXT } from "./inspectors.ts";
import { callsReturnTwice, mayMergeTails } from "./lower/build/calls.ts";
import { layOutFrame } from "./machine/frame/lay_out_frame.ts";
import { withOwnRegisters } from "./machine/frame/own_registers.ts";
import { findNeeds, reservedRegisters } from "./machine/frame/reserved.ts";
import { placeBlocks } from "./machine/place/place_blocks.ts";
import {
  ASSEMBLER,
  DEBUG_FRAMES,
  DELAY_SLOTS,
  DWARF,
  GREEDY_ALLOCATOR,
  HARDENER,
  INLINE_ASSEMBLY,
  OBJECT_PATH,
  ONE_PASS_ALLOCATOR,
  OPTIMIZING_PATH,
  PACKETS,
  SMALL_CODE,
} from "./parts.ts";
import { type Inspector, orHalt, phasesOf } from "./phase.ts";

function reuse(code: Code, lowering: NativeLowering): Code {
  const { addAddressRemats, delaySteps, machineCse } = OPTIMIZING_PATH.get();
  const { afterReuse = identity } = lowering.target.machine;
  const merged = optimizes(lowering) ? afterReuse(machineCse(code, lowering)) : code;
  const reused = addAddressRemats(delaySteps(merged, lowering));
  return favorsSize(lowering) ? SMALL_CODE.get().withEvenFrequencies(reused, lowering) : reused;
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
  locator: Locator | undefined,
): E.Either<Halt, Code> {
  const { registers, afterFrame = identity, afterPlacing = identity, fillDelaySlots = identity } =
    lowering.target.machine;
  const phase = phasesOf(lowering);
  const mayMerge = optimizes(lowering) && mayMergeTails(body);
  const needs = findNeeds(scheduled);
  const assembly = needs.hasAssembly ? INLINE_ASSEMBLY.get() : undefined;
  return pipe(
    E.right(scheduled),
    phase("allocate", (code) => {
      const reserved = reservedRegisters(code, lowering, needs);
      const before = assembly?.unpinReserved(code, reserved, lowering) ?? code;
      const allocation = allocatorFor(lowering)(before, registers, reserved, !callsReturnTwice(body));
      lowering.tracer?.housed({ before, homeOf: allocation.homeOf });
      return { before, allocation };
    }, ALLOCATION),
    phase("frame", ({ before, allocation }) => {
      const { reserved } = allocation;
      const code = locator?.afterAllocation(before, allocation) ?? allocation.code;
      const whole = assembly?.sinkPastJumps(assembly.borrowReserved(code, reserved, lowering)) ?? code;
      const framed = afterFrame(layOutFrame(whole, lowering, mayMerge, hardening?.frame, locator), scheduled, lowering);
      return locator?.afterFrame(framed) ?? framed;
    }, locator ? { ...CODE, open: (code) => ({ kind: "code", code: locator.withPositions(code) }) } : CODE),
    phase("place", (code) => {
      const placed = afterPlacing(
        placeBlocks(code, lowering, mayMerge, hardening?.amend, locator?.noteMerge, locator?.positionOfJump),
        lowering,
      );
      const final = fillDelaySlots(placed, lowering);
      const packed = lowering.target.machine.packetize?.(final, lowering) ?? final;
      return locator?.afterPlacing(locator.afterPacking(final, packed)) ?? packed;
    }, CODE),
  );
}

/** A function's final code, and what writing it takes. */
export interface Finished {
  readonly code: Code;
  readonly lowering: NativeLowering;
  readonly sites: EntrySites | undefined;
  /** Set if the body has debug information. */
  readonly findings: Findings | undefined;
}

/** The phases from `allocate` to `place`. */
export function finishCode(
  selected: Code,
  body: Body,
  usual: NativeLowering,
): E.Either<Halt, Finished> {
  const lowering = withOwnRegisters(usual);
  const { beforeAllocation } = lowering.target.machine;
  const completed = beforeAllocation ? orHalt(() => beforeAllocation(selected, lowering)) : E.right(selected);
  if (E.isLeft(completed)) return completed;
  const scheduled = completed.right;
  const planned = hardeningPlanFor(lowering);
  if (E.isLeft(planned)) return planned;
  const wanted = body.debug && DWARF.get().wantedBy(body, scheduled, lowering.layout);
  const locator = wanted && new (DWARF.get().Locator)(body.debug!, wanted.registers, lowering);
  const code = finalCode(scheduled, body, lowering, planned.right, locator);
  if (E.isLeft(code)) return E.left(locator?.unmarked(code.left) ?? code.left);
  const findings = wanted && { ...wanted, whereabouts: locator!.whereabouts! };
  return E.right({ code: code.right, lowering, sites: planned.right?.sites, findings });
}

/** A debugger needs DWARF's description of every frame, also of those that it only passes through. */
function forDebuggers(code: Code, { module, target: { machine } }: NativeLowering): Code {
  return machine.stackStepOf && module.debug ? DEBUG_FRAMES.get().withDebugFrames(code, machine) : code;
}

/** What tells one native back end from another. */
interface Medium<Output> {
  /** Gives all that `write` writes. `id` differs between the writers of one module, and `start` is a function's position. */
  readonly written: (unit: Unit, id: number | string, write: (out: Writer) => void, start?: Position) => Output;
  readonly inspector: Inspector<Output>;
  readonly join: (functions: readonly Described<Output>[], ends: HeaderAndTrailer<Output>, unit: Unit) => Product;
  readonly requireParts?: (unit: Unit) => void;
}

function nativeBackEnd<Output extends FunctionOutput>(medium: Medium<Output>): BackEnd<Described<Output>> {
  const { written, inspector, join, requireParts } = medium;
  function emit(
    lowering: NativeLowering,
    write: (out: Writer) => readonly FunctionShare[] | void,
  ): E.Either<Halt, Described<Output>> {
    const { index, position } = lowering.function;
    let shares = undefined as ReturnType<typeof write>;
    const run = (): Output => written(lowering, index, (out) => shares = write(out), position);
    const output = phasesOf(lowering)("emit", run, inspector)(E.right(undefined));
    return E.isLeft(output) || !shares ? output : E.right(described(output.right, shares));
  }

  return {
    requireParts(lowering: NativeLowering): void {
      allocatorFor(lowering);
      if (lowering.target.machine.fillDelaySlots) DELAY_SLOTS.get();
      if (lowering.target.machine.packetize) PACKETS.get();
      requireParts?.(lowering);
    },
    reuse,
    finishFunction(scheduled: Code, body: Body, usual: NativeLowering): E.Either<Halt, Described<Output>> {
      const finished = finishCode(scheduled, body, usual);
      if (E.isLeft(finished)) return finished;
      const { code, lowering, sites, findings } = finished.right;
      return emit(lowering, (out) => {
        const share = writeFunction(out, forDebuggers(code, lowering), lowering, { body, findings }, sites);
        return share && [share];
      });
    },
    emit,
    headerAndTrailer(unit): HeaderAndTrailer<Output> {
      if (unit.module.debug) DWARF.get().describeInAdvance(unit);
      return {
        header: written(unit, "header", (out) => writeHeader(out, unit)),
        trailer: written(unit, "trailer", (out) => writeTrailer(out, unit.module, unit.target.format!, unit.options)),
      };
    },
    join,
  };
}

/** The units of the module's debug information, if it has any. They follow all else. */
function debugUnits<Output>(
  functions: readonly Described<Output>[],
  unit: Unit,
  written: Medium<Output>["written"],
): Output[] {
  if (!unit.module.debug) return [];
  return [written(unit, "debug", (out) => DWARF.get().writeUnits(out, functions.flatMap(sharesOf), unit))];
}

function printed(unit: Unit, _: number | string, write: (out: Writer) => void): string {
  const { target, module } = unit;
  const out = new (otherSyntaxOf(unit) ? RespellingWriter : AssemblyWriter)(
    target.machine!,
    target.format!,
    module.layout.littleEndian,
  );
  write(out);
  return out.finish();
}

function encoded(unit: Unit, id: number | string, write: (out: Writer) => void, start = 0): Chunk {
  return OBJECT_PATH.get().chunkOf(objectTargetOf(unit), id, start, write);
}

/** Only for a `NativeTarget`. */
export const ASSEMBLY: BackEnd<Described<string>> = nativeBackEnd({
  written: printed,
  inspector: TEXT,
  join: (functions, { header, trailer }, unit) =>
    [unit.target.format!.preamble ?? "", header].concat(
      functions.map(outputOf),
      trailer,
      debugUnits(functions, unit, printed),
    ).join(""),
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

/** Joins a module's chunks into an object, once the assembler has been through those that are still tapes. */
export function gatherObject(
  outputs: readonly Described<Chunk>[],
  ends: HeaderAndTrailer<Chunk>,
  unit: Unit,
): ObjectFile {
  const { module, options } = unit;
  const { gather, record } = OBJECT_PATH.get();
  const chunks = outputs.map(outputOf);
  const owners = emittedFunctions(module);
  const targetOf = (owner: GlobalFunction | undefined): ObjectTarget =>
    objectTargetOf({ module, target: subtargetFor(unit.target, { options, module, function: owner }) });
  // The header may name an ABI that the features decide.
  const target = targetOf(owners[0]);
  const withDebugUnits = (functions: readonly Chunk[], header: Chunk): ObjectFile =>
    gather(functions, { ...ends, header }, target, debugUnits(outputs, unit, encoded));
  if (!ends.header.tape && !chunks.some(({ tape }) => tape)) return withDebugUnits(chunks, ends.header);
  const { header, functions } = ASSEMBLER.get().assemble({
    // The module's own assembly does not start in the instruction set of its first function.
    target: target.encoding.instructionSet ? targetOf(undefined) : target,
    isPositionIndependent: (options.relocationModel ?? "pic") === "pic",
    header: ends.header.tape ?? record(target, "header", 0, (out) => writeHeader(out, unit)),
    functions: chunks,
    trailer: ends.trailer,
    positionOf: positionInHeader(module),
    describe: (i) => ({ id: owners[i].index, start: owners[i].position, target: targetOf(owners[i]) }),
  });
  return withDebugUnits(functions, header);
}

/** Object files in the target's format. Only for a `NativeTarget` whose machine has an `encoding`, and whose format a `file`. */
export const OBJECT: BackEnd<Described<Chunk>> = nativeBackEnd({
  requireParts(unit): void {
    OBJECT_PATH.get();
    objectTargetOf(unit);
  },
  written: encoded,
  inspector: CHUNK,
  join: (functions, headerAndTrailer, unit): Product =>
    unit.target.format!.file!().write(gatherObject(functions, headerAndTrailer, unit), unit.module),
});
