/**
 * The families of devices, and what each has. A device has what its family does. Without one, the family is avr2.
 *
 * @module
 */

import { byName, type Extensions, type Features, type ProcessorNames } from "../kit/mod.ts";
import { DEVICES, FEATURES, SMALL_STACKS } from "./processor_names.ts";

const words = (text: string): string[] => text.match(/\S+/g) ?? [];

/** Two names are our own: `newcore` for the XMEGA's core, and `ramp` for pointers that reach beyond 64 KiB of data. */
const FAMILIES: readonly (readonly [string, string])[] = [
  ["avr2", ""],
  ["avr25", "movw lpmx"],
  ["avr3", "jmpcall"],
  ["avr31", "avr3 elpm"],
  ["avr35", "avr3 movw lpmx"],
  ["avr4", "movw lpmx mul"],
  ["avr5", "avr4 jmpcall"],
  ["avr51", "avr5 elpm elpmx"],
  ["avr6", "avr51 eijmpcall"],
  ["xmega3", "avr5 lowbytefirst newcore"],
  ["xmega2 avrxmega1 avrxmega2 avrxmega3", "xmega3"],
  ["xmega4 avrxmega4", "xmega3 elpm elpmx"],
  ["xmega xmegau avrxmega6", "xmega4 eijmpcall"],
  ["avrxmega5", "xmega4 ramp"],
  ["avrxmega7", "xmega ramp"],
];

/** avr1 has no memory for a stack, and avrtiny half the registers and another convention. */
export const REFUSED_PROCESSORS = new RegExp(
  `^(${words(`avr1 avrtiny ${DEVICES.avr1} ${DEVICES.avrtiny}`).join("|")})$`,
);
export const REFUSED_FEATURES = /^(\+(avrtiny|tinyencoding)|-(sram|ijmpcall|addsubiw|lpm|avr[012]|memmappedregs))$/;

export function processorNames(): ProcessorNames {
  return { processors: Object.entries(DEVICES).flat().join(" "), features: FEATURES };
}

export function processors(): Omit<Extensions, "extend"> {
  const familyOf = new Map(
    Object.entries(DEVICES).flatMap(([family, devices]) => words(`${family} ${devices}`).map((each) => [each, family])),
  );
  const small = words(SMALL_STACKS);
  const tag = (family: string): string => `family:${family.replace("avrxmega", "10").replace("avr", "")}`;
  return {
    implies: byName(FAMILIES),
    ofCpu(cpu): readonly string[] {
      const family = familyOf.get(cpu);
      return family ? [family, tag(family), ...small.includes(cpu) ? ["smallstack"] : []] : [];
    },
    used: [
      ...words("movw lpmx mul jmpcall elpm elpmx eijmpcall lowbytefirst newcore ramp smallstack"),
      ...Object.keys(DEVICES).map(tag),
    ],
  };
}

/** The family's number in an ELF header. */
export function familyNumber(features: Features): number {
  return Number([...features].find((name) => name.startsWith("family:"))?.slice("family:".length) ?? 2);
}

/** The address of the first I/O register. Before the XMEGA, the general registers come first in memory. */
export function firstPort(features: Features): number {
  return features.has("newcore") ? 0 : 0x20;
}

/** The I/O registers that belong to the core. */
export enum Port {
  RAMPD = 0x38,
  RAMPX,
  RAMPY,
  RAMPZ,
  EIND,
  SP_L,
  SP_H,
  SREG,
}
