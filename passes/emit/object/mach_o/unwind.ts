/**
 * Compact unwind. Each function has a record, with one word that describes its frame between the prologue and the
 * epilogues. A function whose frame no such word describes is sent on to DWARF's tables.
 *
 * @module
 */

import type { Register } from "../../../../core/machine/register.ts";
import type { ObjectTarget, UnwindTables, UnwoundFunction } from "../../../../core/object/file.ts";
import type { MachOMachine, SettledFrame } from "../../../../core/object/mach_o.ts";
import { COMPACT_UNWIND, EH_FRAME, FRAME_POINTERS } from "../../mach_o_sections.ts";
import { dwarfUnwindTables } from "../dwarf_cfi.ts";

const POINTER_BYTES = 8;
/** A record has the address, the size and the encoding of a function, its personality and its LSDA. */
export const RECORD_BYTES = 32;
const HAS_LSDA = 1 << 30;

/** A program's compact tables have room for only three personalities, so that is left to the system's own. */
const COMPACT_PERSONALITIES: ReadonlySet<string> = new Set(["___gxx_personality_v0", "___objc_personality_v0"]);

const DWARF = dwarfUnwindTables(EH_FRAME, FRAME_POINTERS);

/** The frame that the prologue builds, or `undefined` if anything but an epilogue takes it down or moves it. */
function settledFrame({ changes }: UnwoundFunction, { machine, encoding }: ObjectTarget): SettledFrame | undefined {
  const { stackPointer } = machine.registers;
  const saved = new Map<Register, number>();
  let base = stackPointer;
  let offset = encoding.cie.pushedBytes;
  let isInEpilogue = false;
  for (const op of changes.flatMap(({ ops }) => ops)) {
    if (op.kind === "encoded") return undefined;
    if (op.kind === "beginEpilogue" || op.kind === "endEpilogue") isInEpilogue = op.kind === "beginEpilogue";
    else if (isInEpilogue) continue;
    else if (op.kind === "saved" && !saved.has(op.register)) saved.set(op.register, op.offset);
    else if (op.kind === "cfaOffset" && base === stackPointer && op.offset >= offset) offset = op.offset;
    else if (op.kind === "cfa" && base === stackPointer && op.register !== base) {
      [base, offset] = [op.register, op.offset];
    } else return undefined;
  }
  return { base, offset, saved };
}

/** Compact tables for a machine, with DWARF's behind them. */
export function compactUnwindTables({ compactEncoding, dwarfEncoding }: MachOMachine): UnwindTables {
  return {
    writeShared: DWARF.writeShared,
    writeFunction(out, code, target): void {
      const { label, size, handling } = code;
      const frame = !handling || COMPACT_PERSONALITIES.has(handling.personality)
        ? settledFrame(code, target)
        : undefined;
      const compact = frame && compactEncoding(frame);
      if (compact === undefined) DWARF.writeFunction(out, code, target);
      const listed = compact === undefined ? [] : handling ? [handling.personality, handling.lsda] : [];
      out.section(COMPACT_UNWIND);
      out.align(POINTER_BYTES);
      out.address(POINTER_BYTES, { plus: label });
      out.integer(4, BigInt(size));
      out.integer(4, BigInt((compact ?? dwarfEncoding) | (listed.length > 0 ? HAS_LSDA : 0)));
      for (const plus of listed) out.address(POINTER_BYTES, { plus });
      out.zeros((2 - listed.length) * POINTER_BYTES);
    },
  };
}
