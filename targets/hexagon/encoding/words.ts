/**
 * Writes one packet. Its words go from the highest slot down, each after its extender if it has one, and a duplex is last.
 * Two bits of each word say whether the packet ends there. A distance counts from the packet's start, so a fixup adds its
 * own place in the packet.
 *
 * @module
 */

import { type CodeBuffer, type FixupKind, type JumpSize, misfit } from "../../kit/mod.ts";
import { deposit, NOT_EXTENDED, wordOf } from "../isa/opcode.ts";
import type { Operation } from "../isa/operation.ts";
import { type Duplex, fuse, inSlotOrder, MOST_WORDS, suitMemory } from "../isa/packet.ts";
import { EXTENDER_MASK, OPERATORS, REACHES } from "./fixups.ts";

/** An operation whose label has its name in the object. */
export type Named = Operation<string>;

interface Word {
  readonly bits: number;
  readonly isDuplex?: boolean;
  readonly fixup?: {
    readonly kind: FixupKind;
    readonly label: string;
    readonly addend: number;
    readonly isRelative: boolean;
  };
  /** It jumps to a label within the function, with a field of this width. */
  readonly jump?: { readonly label: string; readonly width: number };
}

const GOES_ON = 0x4000;
const ENDS = 0xc000;

/** The word that holds an operation's `bits`, after its extender. `width` is that of the field which is extended. */
function wordsOf({ statement: { values, reference }, opcode, extended }: Named, own: Word, width?: number): Word[] {
  if (reference === undefined) {
    return extended === NOT_EXTENDED ? [own] : [{ bits: deposit(values[extended] >> 6, EXTENDER_MASK) }, own];
  }
  const { at, label, operator, isLocal } = reference;
  const field = opcode.fields[at];
  const reach = field.kind === "distance" ? REACHES.get(field.width) : undefined;
  const isRelative = reach !== undefined || operator === "PCREL";
  const fixed = (word: Word, kind: FixupKind | undefined): Word => ({
    ...word,
    fixup: { kind: kind ?? misfit(), label, addend: values[at], isRelative },
  });
  if (reach && operator !== "" && operator !== "PLT" || !reach && extended !== at) misfit();
  if (reach && extended === NOT_EXTENDED) {
    return [isLocal ? { ...own, jump: { label, width: field.width } } : fixed(own, reach.plain)];
  }
  const kinds = OPERATORS[reach ? "PCREL" : operator] ?? misfit();
  const low = reach?.low ?? kinds.low[operator === "" ? width ?? field.width : field.width];
  return [fixed({ bits: 0 }, kinds.high), fixed(own, low)];
}

function duplexWords({ high, low, code }: Duplex<string>): Word[] {
  const [upper, lower] = [high, low].map(({ half, statement, extended }) => wordOf(half!.opcode, statement, extended));
  return wordsOf(high, { bits: code >> 1 << 29 | (code & 1) << 13 | upper << 16 | lower, isDuplex: true }, 6);
}

/** A new value is named by twice the number of instructions back to its producer. */
function bitsOf(operation: Named, earlier: readonly Named[]): number {
  const { opcode, statement, extended } = operation;
  const at = opcode.fields.findIndex(({ kind }) => kind === "producer");
  if (at < 0) return wordOf(opcode, statement, extended);
  const producer = earlier.findIndex(({ statement: { shape, values } }) =>
    /^R[-+&|^]?=/.test(shape) && values[0] === statement.values[at]
  );
  if (producer < 0) misfit();
  return wordOf(opcode, { ...statement, values: statement.values.with(at, 2 * (earlier.length - producer)) }, extended);
}

function finished(words: readonly Word[]): number[] {
  return words.map(({ bits, isDuplex }, i) => isDuplex ? bits : bits | (i === words.length - 1 ? ENDS : GOES_ON));
}

/** The packet as it is, and then with an extender before its jump if it has room for one. */
function jumpSizes(words: readonly Word[], index: number): JumpSize[] {
  const { width } = words[index].jump!;
  const { plain, both } = REACHES.get(width)!;
  const size = (all: readonly Word[], kind: FixupKind, reach: number): JumpSize => {
    const bytes = finished(all).flatMap((word) => [word & 255, word >> 8 & 255, word >> 16 & 255, word >>> 24]);
    return { bytes, kind, at: 4 * index, addend: 4 * index, reach };
  };
  const near = size(words, plain, 2 ** (width + 1));
  return words.length === MOST_WORDS ? [near] : [near, size(words.toSpliced(index, 0, { bits: 0 }), both, 2 ** 31)];
}

/** Gives false if the operations cannot share a packet. */
export function writePacket(operations: readonly Named[], out: CodeBuffer): boolean {
  const fused = fuse(operations);
  const singles = inSlotOrder(fused);
  if (singles === undefined || !suitMemory(operations)) return false;
  const words = singles.flatMap((each, i) => wordsOf(each, { bits: bitsOf(each, singles.slice(0, i)) }));
  if (fused.duplex) words.push(...duplexWords(fused.duplex));
  if (words.length > MOST_WORDS) return false;

  const jump = words.findIndex(({ jump }) => jump);
  if (jump >= 0 && words.some(({ fixup }) => fixup)) return false;
  const bits = finished(words);
  words.forEach(({ fixup }, i) => {
    if (fixup) out.fixup(fixup.kind, fixup.label, fixup.addend + (fixup.isRelative ? 4 * i : 0));
    if (jump < 0) out.number(4, bits[i]);
  });
  if (jump >= 0) out.jump(jumpSizes(words, jump), words[jump].jump!.label);
  return true;
}
