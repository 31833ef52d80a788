/**
 * The note that tells the loader which protections to turn on: those that every module has.
 *
 * @module
 */

import type { ElfLinking } from "../../../core/object/elf.ts";
import type { LinkedSection } from "../../../core/object/image.ts";
import { packAll } from "./pack.ts";

export const PROPERTIES = ".note.gnu.property";

const NT_GNU_PROPERTY_TYPE_0 = 5;
/** "GNU" and a zero. */
const OWNER = 0x554e47;
/** The words that a note starts with: three numbers, and its owner. */
const HEAD_WORDS = 4;

/** The linker's own modules have the markers that any protection needs, so they never turn one off. */
export function withMarkers(source: string, { protections }: ElfLinking): string {
  if (!protections) return source;
  return `${source.replace(/^(define .*) \{$/gm, `$1 ${protections.attributes} {`)}\n${protections.metadata}\n`;
}

function bitsIn({ bytes }: LinkedSection, property: number): number {
  const words = new Uint32Array(bytes.slice().buffer, 0, bytes.length >> 2);
  let bits = 0;
  for (let note = 0, end; note + HEAD_WORDS < words.length; note = end) {
    end = note + HEAD_WORDS + Math.ceil(words[note + 1] / 4);
    // Each property is a type, a size, and data that is padded to 8 bytes.
    for (let at = note + HEAD_WORDS; at < end; at += 2 + 2 * Math.ceil(words[at + 1] / 8)) {
      if (words[at] === property) bits |= words[at + 2];
    }
  }
  return bits;
}

/** `undefined` if the user's `count` modules have no protection in common. */
export function protectionNote(
  sections: readonly LinkedSection[],
  count: number,
  { protections }: ElfLinking,
): Uint8Array | undefined {
  if (!protections) return undefined;
  const each = new Array<number>(count).fill(0);
  for (const section of sections) {
    if (section.name === PROPERTIES && section.input! < count) {
      each[section.input!] |= bitsIn(section, protections.property);
    }
  }
  const common = each.reduce((a, b) => a & b);
  return common ? packAll(4, [4, 16, NT_GNU_PROPERTY_TYPE_0, OWNER, protections.property, 4, common, 0]) : undefined;
}
