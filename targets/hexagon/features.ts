/**
 * The processors and features that llc 22 lists, what each brings, and those that we refuse.
 *
 * @module
 */

import { byName, type Extensions, type ProcessorNames } from "../kit/mod.ts";

/** Each has all of the one before. */
export const VERSIONS: readonly string[] = "v5 v55 v60 v62 v65 v66 v67 v68 v69 v71 v73 v75 v79 v81".split(" ");
/** What llc takes when no processor is named. */
const USUAL_VERSION = "v68";

const USUAL = ["compound", "duplex", "memops", "nvj", "nvs", "packets"];
const HVX = ["", "-ieee-fp", "-length128b", "-length64b", "-qfloat", ...VERSIONS.slice(2)].map((name) => `hvx${name}`);

export const PROCESSOR_NAMES: ProcessorNames = {
  processors: `generic hexagonv67t hexagonv71t ${VERSIONS.map((version) => `hexagon${version}`).join(" ")}`,
  features: `audio cabac long-calls mem_noshuf noreturn-stack-elim prev65 reserved-r19 small-data tinycore zreg
    ${[...USUAL, ...HVX, ...VERSIONS].join(" ")}`.replace(/\s+/g, " "),
};

/** Those before V60, and the tiny cores, which have three slots. */
export const REFUSED_PROCESSORS = /^hexagonv(5|55|\d+t)$/;

/** A length of vectors, which Rust always names, matters only to vectors that we refuse to pass. */
export const REFUSED_FEATURES = /^(\+(hvx(?!-length).*|tinycore|small-data)|-(v5|v55|v60|compound|duplex))$/;

export const PROCESSORS: Omit<Extensions, "extend"> = {
  implies: byName(VERSIONS.slice(1).map((version, i) => [version, VERSIONS[i]])),
  ofCpu: (cpu) => [VERSIONS.find((version) => cpu === `hexagon${version}`) ?? USUAL_VERSION, ...USUAL],
  used: [
    ...VERSIONS.slice(3),
    "hvx-length64b",
    "hvx-length128b",
    "long-calls",
    "reserved-r19",
    "-memops",
    "-nvs",
    "-packets",
  ],
  derived: (_, { options: { relocationModel = "pic" } }) => relocationModel === "pic" ? [] : ["static"],
};
