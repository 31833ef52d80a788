/**
 * Build attributes: what an object says of the processor that it needs, and of the ABI's variant that it follows. A
 * linker chooses its stubs by the first, and refuses to mix the second.
 *
 * @module
 */

import type { Module } from "../../../core/ir/module.ts";
import type { ObjectSection } from "../../../core/object/file.ts";
import { type Section, SectionAttribute } from "../../../core/object/section.ts";
import { attributeBytes } from "../../kit/attributes.ts";
import { architectureOf, extensionsOf, unitOf } from "../directives.ts";
import type { Subtarget } from "../subtarget.ts";

/** As the ABI names them, after `Tag_`. */
export enum Tag {
  CPU_arch = 6,
  CPU_arch_profile,
  ARM_ISA_use,
  THUMB_ISA_use,
  FP_arch,
  Advanced_SIMD_arch = 12,
  ABI_PCS_wchar_t = 18,
  ABI_align_needed = 24,
  ABI_align_preserved,
  ABI_enum_size,
  ABI_HardFP_use,
  ABI_VFP_args,
  FP_HP_extension = 36,
  DIV_use = 44,
  DSP_extension = 46,
}

/** Until the object is saved, this holds those that assembly gave: a word for each tag, and one for its value. */
export const GIVEN_ATTRIBUTES: Section = {
  name: '"given attributes"',
  kind: "buildAttributes",
  attributes: SectionAttribute.none,
};

/** Any other is ARMv8-A or later. */
const ARCHITECTURES: Readonly<Record<string, number | undefined>> = {
  "armv7-a": 10,
  "armv7-m": 10,
  "armv7e-m": 13,
  "armv8-m.main": 17,
};
const ARMV8_A = 14;

function unitAttributes(unit: string): [Tag, number][] {
  const version = /armv8|fpv5/.test(unit) ? 7 : unit.includes("fpv4") ? 5 : 3;
  return [
    [Tag.FP_arch, version + Number(unit.includes("d16"))],
    [Tag.Advanced_SIMD_arch, unit.includes("neon") ? (version - 1) / 2 : 0],
    [Tag.ABI_HardFP_use, Number(unit.includes("-sp-"))],
    [Tag.FP_HP_extension, Number(unit.includes("fp16"))],
  ];
}

function attributesOf(subtarget: Subtarget, { flags }: Module): [Tag, number][] {
  const [architecture, unit, extensions] = [architectureOf(subtarget), unitOf(subtarget), extensionsOf(subtarget)];
  const profile = subtarget.isMicrocontroller ? "M" : "A";
  const wideCharacter = flags.get("wchar_size");
  const enumeration = flags.get("min_enum_size");
  return [
    [Tag.CPU_arch, ARCHITECTURES[architecture] ?? ARMV8_A],
    [Tag.CPU_arch_profile, profile.charCodeAt(0)],
    [Tag.ARM_ISA_use, Number(profile === "A")],
    [Tag.THUMB_ISA_use, architecture === "armv8-m.main" ? 3 : 2],
    ...unit ? unitAttributes(unit) : [],
    [Tag.ABI_PCS_wchar_t, typeof wideCharacter === "number" ? wideCharacter : 0],
    [Tag.ABI_enum_size, typeof enumeration !== "number" ? 0 : enumeration === 1 ? 1 : 2],
    [Tag.ABI_VFP_args, Number(subtarget.isHardFloat)],
    [Tag.DIV_use, extensions.includes("idiv") ? 2 : 0],
    [Tag.DSP_extension, Number(extensions.includes("dsp"))],
  ];
}

/** `given` is what assembly put in `GIVEN_ATTRIBUTES`. An attribute that is left out is zero. */
export function attributesSection(subtarget: Subtarget, module: Module, given: Uint8Array | undefined): ObjectSection {
  const values = new Map(attributesOf(subtarget, module).filter(([, value]) => value !== 0));
  const words = new Uint32Array(given?.slice().buffer ?? new ArrayBuffer(0));
  for (let i = 0; i < words.length; i += 2) values.set(words[i], words[i + 1]);
  const bytes = attributeBytes("aeabi", values, true);
  const nowhere = { group: undefined, linkedTo: undefined, relocations: [] };
  return { ...GIVEN_ATTRIBUTES, ...nowhere, name: ".ARM.attributes", align: 1, size: bytes.length, bytes };
}
