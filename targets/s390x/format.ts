/**
 * ELF as SystemZ has it: the machine that the assembler must accept, and a note of which way vectors are passed.
 *
 * @module
 */

import type { Module } from "../../core/ir/module.ts";
import type { ObjectFormat } from "../../core/object/format.ts";
import { SectionAttribute } from "../../core/object/section.ts";
import type { Writer } from "../../core/object/writer.ts";
import { cpuOf, enabledFeatures, type Features, featuresOf } from "../../core/target/features.ts";
import type { CompileOptions } from "../../core/target/options.ts";
import { ELF } from "../../passes/emit/elf.ts";
import { attributeBytes } from "../kit/attributes.ts";
import { PROCESSORS, vectorLevelOf } from "./features.ts";

/** The latest first. Older assemblers do not know the z17. */
const MACHINES = Object.entries({
  z16: "nnp-assist",
  z15: "vector-enhancements-2",
  z14: "vector-enhancements-1",
  z13: "vector",
  zEC12: "transactional-execution",
});

const VECTOR_ABI_TAG = 8;
const IN_SOFTWARE = 1, IN_HARDWARE = 2;

/** Those that the options give, and those of each kind of function. */
function featuresIn({ globals }: Module, options: CompileOptions): Features[] {
  const functions = globals.filter((global) => global.kind === "function");
  const kinds = new Map(functions.map((each) => [each.signature.attributes, each]));
  return [undefined, ...kinds.values()].map((owner) => {
    const request = { options, function: owner };
    return enabledFeatures(PROCESSORS, cpuOf(request), featuresOf(request));
  });
}

function writeAttribute(out: Writer, tag: number, value: number): void {
  if (out.directive) return out.directive(`\t.gnu_attribute\t${tag}, ${value}\n`);
  out.section({ name: ".gnu.attributes", kind: "gnuAttributes", attributes: SectionAttribute.none });
  out.string(attributeBytes("gnu", new Map([[tag, value]]), false));
}

export const FORMAT: ObjectFormat = {
  ...ELF,
  threadOperand: { bytes: 8, origin: "thread" },
  openModule(out, module, options = {}): void {
    const all = featuresIn(module, options);
    const [machine] = MACHINES.find(([, feature]) => all.some((features) => features.has(feature))) ?? ["z196"];
    out.directive?.(`\t.machine\t${machine}\n`);
    // The linker warns where objects disagree on this. A module that names no processor does not say.
    const isKnown = all.length > 1 || options.cpu !== undefined || all[0].has("vector");
    if (module.flags.get("s390x-visible-vector-ABI") && isKnown) {
      writeAttribute(out, VECTOR_ABI_TAG, all.some(vectorLevelOf) ? IN_HARDWARE : IN_SOFTWARE);
    }
    ELF.openModule(out, module);
  },
};
