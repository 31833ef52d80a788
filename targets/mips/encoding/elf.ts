/**
 * What MIPS's supplement to ELF asks of an object: flags in the header, two records about the ABI, and an order of
 * relocations in which a linker can put their addends together.
 *
 * @module
 */

import {
  type ElfMachine,
  type Features,
  type ObjectFile,
  type ObjectSection,
  type Relocation,
  SectionAttribute,
} from "../../kit/mod.ts";
import { Fixup, RELOCATIONS } from "./fixups.ts";

const EM_MIPS = 8;

enum HeaderFlag {
  noReorder = 0x1,
  positionIndependent = 0x2,
  /** It calls as position-independent code expects to be called. */
  abiCalls = 0x4,
  nan2008 = 0x400,
  o32 = 0x1000,
  mips32r2 = 0x70000000,
}

function headerFlags(features: Features): number {
  return HeaderFlag.mips32r2 | HeaderFlag.o32 | HeaderFlag.noReorder |
    (features.has("noabicalls") ? 0 : HeaderFlag.abiCalls) |
    (features.has("absolute") ? 0 : HeaderFlag.positionIndependent) |
    (features.has("nan2008") ? HeaderFlag.nan2008 : 0);
}

const SOFT_FLOAT_ABI = 3;
const FPXX_ABI = 5;
/** The code for registers of 32 bits. */
const WORD_REGISTERS = 1;

function record(name: string, kind: ObjectSection["kind"], align: number, start: readonly number[]): ObjectSection {
  const bytes = new Uint8Array(24);
  bytes.set(start);
  const attributes = SectionAttribute.loaded;
  return {
    name,
    kind,
    attributes,
    align,
    size: bytes.length,
    bytes,
    relocations: [],
    group: undefined,
    linkedTo: undefined,
  };
}

function abiFlags(features: Features): ObjectSection {
  const isSoft = features.has("soft-float");
  const version = [0, 0];
  const level = [32, 2];
  const registerSizes = [WORD_REGISTERS, isSoft ? 0 : WORD_REGISTERS, 0];
  const extensions = new Array(8).fill(0);
  const usesOddSingles = Number(!isSoft && !features.has("nooddspreg"));
  const fields = [
    ...version,
    ...level,
    ...registerSizes,
    isSoft ? SOFT_FLOAT_ABI : FPXX_ABI,
    ...extensions,
    usesOddSingles,
  ];
  return record(".MIPS.abiflags", "abiFlags", 8, fields);
}

/** It has a mask for the general registers and for each coprocessor's, and we own up to all. `$gp` is relative to zero. */
function registerUsage(features: Features): ObjectSection {
  const [all, none] = [0xff, 0].map((byte) => new Array(4).fill(byte));
  return record(".reginfo", "registerUsage", 4, [...all, ...none, ...features.has("soft-float") ? none : all]);
}

function isHighPart({ kind, symbol }: Relocation): boolean {
  return kind === Fixup.high || kind === Fixup.got && symbol.binding === "local";
}

/**
 * A high part's field has only half of its addend, and a linker takes the rest from the next low part with the same
 * symbol. So each is moved to just before a low part with its own addend: the next one, or else the last.
 */
function inPairs(relocations: readonly Relocation[]): readonly Relocation[] {
  if (!relocations.some(isHighPart)) return relocations;
  /** What waits for a low part, and what already precedes the last one. */
  type Meeting = { waiting: Relocation[]; beforeLast?: Relocation[] };
  const meetings = new Map<Relocation["symbol"], Map<number, Meeting>>();
  function meetingOf({ symbol, addend }: Relocation): Meeting {
    const byAddend = meetings.get(symbol) ?? meetings.set(symbol, new Map()).get(symbol)!;
    return byAddend.get(Number(addend)) ?? byAddend.set(Number(addend), { waiting: [] }).get(Number(addend))!;
  }

  const runs: Relocation[][] = [];
  for (const relocation of relocations) {
    if (isHighPart(relocation)) {
      meetingOf(relocation).waiting.push(relocation);
      continue;
    }
    if (relocation.kind === Fixup.low) {
      const meeting = meetingOf(relocation);
      runs.push(meeting.beforeLast = meeting.waiting);
      meeting.waiting = [];
    }
    runs.push([relocation]);
  }
  for (const { waiting, beforeLast } of [...meetings.values()].flatMap((byAddend) => [...byAddend.values()])) {
    if (beforeLast) waiting.forEach((relocation) => beforeLast.push(relocation));
    // Only assembly can leave one unmatched. The linker may still find a low part with another addend.
    else runs.unshift(waiting);
  }
  return runs.flat();
}

export function elfMachineFor(features: Features): ElfMachine {
  function amend(object: ObjectFile): ObjectFile {
    const paired = object.sections.map((section) => ({
      ...section,
      relocations: inPairs(section.relocations),
    }));
    return { ...object, sections: [...paired, registerUsage(features), abiFlags(features)] };
  }
  return { machine: EM_MIPS, addends: "rel", relocations: RELOCATIONS, flags: () => headerFlags(features), amend };
}
