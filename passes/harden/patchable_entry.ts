/**
 * What precedes a function's prologue for the sake of tracers: room to patch, and early calls to a profiler. A program
 * finds these places in the sections `__patchable_function_entries` and `__mcount_loc`, as with gcc.
 *
 * @module
 */

import { storeBytes } from "../../core/dag/value_type.ts";
import type { Instruction } from "../../core/machine/code.ts";
import type { Prefix } from "../../core/object/format.ts";
import { type Section, SectionAttribute } from "../../core/object/section.ts";
import type { Address, Writer } from "../../core/object/writer.ts";
import { alignUp } from "../../core/support/bits.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { Hardening } from "../../core/target/hardening.ts";
import type { NativeLowering } from "../../core/target/target.ts";
import { functionSection, owned } from "../emit/elf_sections.ts";
import type { EntrySites } from "../emit/function.ts";
import type { FunctionNames } from "../emit/names.ts";
import { entryHooksOf } from "./hooks.ts";

const MOST_NOPS = 65535;
/** A short jump is written over so many bytes. */
const HOT_PATCH_BYTES = 2;

const ENTRIES: Section = { name: "__patchable_function_entries", kind: "bytes", attributes: SectionAttribute.data };
const PROFILED: Section = { name: "__mcount_loc", kind: "bytes", attributes: SectionAttribute.loaded };

interface Entry {
  /** What goes after the marker for calls. */
  readonly opening: readonly Instruction[];
  readonly sites: EntrySites | undefined;
}

function refuseAttribute(name: string, reason: string, { function: { signature, position } }: NativeLowering): never {
  const value = signature.attributes.get(name);
  refuse(`Cannot compile a function with the attribute "${name}"${value ? `="${value}"` : ""}: ${reason}`, position);
}

function nopCount(name: string, lowering: NativeLowering): number {
  const count = lowering.function.signature.attributes.get(name) ?? "0";
  if (/^\d+$/.test(count) && Number(count) <= MOST_NOPS) return Number(count);
  refuseAttribute(name, `expected a number up to ${MOST_NOPS}`, lowering);
}

function nops(count: number, { nop }: Hardening): Instruction[] {
  return Array.from({ length: count }, () => nop!.instruction);
}

function profiling(hardening: Hardening, lowering: NativeLowering): readonly Instruction[] {
  const { attributes } = lowering.function.signature;
  const early = entryHooksOf(lowering).flatMap((name) => hardening.earlyProfiling?.(name) ?? []);
  if (attributes.get("fentry-call") === "true") {
    return [hardening.fentry![attributes.has("mnop-mcount") ? "nop" : "call"], ...early];
  }
  for (const name of ["mnop-mcount", "mrecord-mcount"]) {
    if (attributes.has(name)) refuseAttribute(name, 'it needs "fentry-call"', lowering);
  }
  return early;
}

export function patchableEntry(hardening: Hardening, lowering: NativeLowering): Entry {
  const { attributes } = lowering.function.signature;
  const before = nopCount("patchable-function-prefix", lowering);
  const after = nopCount("patchable-function-entry", lowering);
  const hotPatch = attributes.get("patchable-function");
  if (hotPatch !== undefined && hotPatch !== "prologue-short-redirect") {
    refuseAttribute("patchable-function", "no such kind", lowering);
  }
  const run = hotPatch ? Math.max(after, Math.floor(HOT_PATCH_BYTES / hardening.nop!.bytes)) : after;
  const opening = [...hardening.longNops?.(run) ?? nops(run, hardening), ...profiling(hardening, lowering)];
  const isRecorded = before + after > 0 || attributes.has("mrecord-mcount");
  return { opening, sites: isRecorded ? sitesOf({ before, after, run }, hardening, lowering) : undefined };
}

/** Numbers of nops. */
interface Room {
  readonly before: number;
  readonly after: number;
  /** Those that follow the entry, for whatever reason. */
  readonly run: number;
}

function sitesOf({ before, after, run }: Room, hardening: Hardening, lowering: NativeLowering): EntrySites {
  const { function: owner, options, target, pointer } = lowering;
  const { attributes } = owner.signature;
  const { tracking } = hardening;
  const { bytes: nopBytes, bits: nopBits } = hardening.nop!;
  const markerBytes = tracking?.forCalls ? tracking.markerBytes : 0;
  const prefixOf = (names: FunctionNames): string => names.label("Q", 0);
  if (target.format.family !== "elf") {
    const name = before > 0 ? "patchable-function-prefix" : after > 0 ? "patchable-function-entry" : "mrecord-mcount";
    refuseAttribute(name, "only ELF has a section for it", lowering);
  }

  /** The entry keeps its alignment. A sanitizer's signature lies between it and the nops, and prefix data before those. */
  function writePrefix(out: Writer, names: FunctionNames, align: number, data: Prefix | undefined): void {
    const bytes = (data?.bytes ?? 0) + before * nopBytes + 4 * (owner.attachments?.func_sanitize?.length ?? 0);
    out.section(functionSection(owner, options));
    out.align(align);
    out.zeros(alignUp(bytes, align) - bytes);
    data?.write();
    out.label(prefixOf(names));
    for (const nop of nops(before, hardening)) {
      if (nopBits === undefined) out.instruction(nop, names);
      else out.integer(nopBytes, nopBits);
    }
  }

  function record(out: Writer, section: Section, site: Address): void {
    out.section(owned(section, owner));
    out.align(storeBytes(pointer));
    out.address(storeBytes(pointer), site);
  }

  function writeRecords(out: Writer, names: FunctionNames): void {
    const inCode = (offset: number): Address => ({ plus: names.start, offset: BigInt(offset) });
    if (before + after > 0) {
      // A section of its own lets the linker drop the record with the function.
      const own = { ...ENTRIES, linkedTo: names.start, unique: 1 + owner.index };
      record(out, own, before > 0 ? { plus: prefixOf(names) } : inCode(markerBytes));
    }
    if (attributes.has("mrecord-mcount")) record(out, PROFILED, inCode(markerBytes + run * nopBytes));
  }

  return { writePrefix: before > 0 ? writePrefix : undefined, writeRecords };
}
