/**
 * The processor and the version of PTX that each instruction needs, from the notes in NVIDIA's manual.
 *
 * This is what an encoder's table of opcodes is to a native machine. It goes by an instruction's name and qualifiers, so
 * it serves a program's own inline PTX as well as our forms.
 *
 * @module
 */

import type { Template } from "../../core/machine/template.ts";

/** What one word of an instruction needs. */
export interface Requirement {
  /** The opcode, or the special register, as it is written. */
  readonly word: string;
  /** 80 for `sm_80`. */
  readonly sm: number;
  /** 73 for PTX 7.3. */
  readonly version: number;
}

/** A word has one of the `names`, unless there are none, and a qualifier from each list of `qualifiers`. */
type Row = readonly [sm: number, version: number, names: readonly string[], ...qualifiers: (readonly string[])[]];

const ANY: readonly string[] = [];
const HALVES = ["f16", "f16x2"];
const BFLOATS = ["bf16", "bf16x2"];

const ROWS: readonly Row[] = [
  [53, 60, ["add", "sub", "mul", "fma", "neg", "setp"], HALVES],
  [80, 70, ["min", "max"], ["NaN", ...HALVES]],
  [80, 70, ANY, BFLOATS],
  [52, 73, ["alloca", "stacksave", "stackrestore"]],
  [70, 77, ["cvta"], ["param"]],
  [53, 65, ["abs"], HALVES],
  [60, 60, ["atom"], ["f64"]],
  [60, 62, ["atom"], ["f16x2"]],
  [61, 60, ["dp4a"]],
  [50, 62, ["activemask"]],
  [70, 60, ["match"], ["any", "all"]],
  [70, 63, ["nanosleep"]],
  [70, 63, ["atom"], ["f16", "b16"]],
  [70, 75, ["fence"], ["proxy"], ["alias"]],
  [70, 76, ["bmsk", "szext"]],
  [70, 84, ["ld", "ldu", "st"], ["b128"]],
  [75, 70, ["ex2"], HALVES],
  [80, 70, ["redux"]],
  [80, 70, ["cp"], ["async"]],
  [80, 70, ANY, ["relu", "tf32"]],
  [80, 70, ["cvt"], ["f16x2"], ["f32"]],
  [80, 81, ANY, ["satfinite"]],
  [86, 72, ANY, ["xorsign"]],
  [89, 81, ANY, ["e4m3x2", "e5m2x2", "e2m1x2", "e2m3x2", "e3m2x2"]],
  [90, 78, ANY, ["cluster"]],
  [90, 78, ["%clusterid", "%nclusterid", "%is_explicit_cluster"]],
  [90, 78, ["%cluster_ctaid", "%cluster_nctaid", "%cluster_ctarank", "%cluster_nctarank"]],
  [90, 78, ["mapa", "getctarank", "griddepcontrol"]],
  [90, 78, ["atom", "ex2"], BFLOATS],
  [90, 78, ANY, ["rn", "rz"], ["tf32"]],
  [90, 80, ["elect"]],
  [90, 80, ["fence"], ["proxy"], ["async"]],
  [90, 80, ANY, ["arrive"], ["relaxed"]],
  [90, 81, ["%aggr_smem_size"]],
  [90, 84, ["atom"], ["b128"]],
];

/** A name with its qualifiers: `cvt.rn.f16.f32`, `%tid.x`. */
interface Word {
  readonly text: string;
  readonly name: string;
  readonly qualifiers: readonly string[];
}

const WORD = /(?:[\w.%?]|::)+/g;

function wordsOf(template: Template): Word[] {
  const texts = template.rows.flat().flatMap((segment) => typeof segment === "string" ? segment.match(WORD) ?? [] : []);
  return texts.map((written) => {
    const text = written.replace(".ftz?", "");
    const [name, ...qualifiers] = text.split(/\.|::/);
    return { text, name, qualifiers };
  });
}

function fits({ name, qualifiers }: Word, names: readonly string[], wanted: readonly (readonly string[])[]): boolean {
  if (names !== ANY && !names.includes(name)) return false;
  return wanted.every((choices) => qualifiers.some((qualifier) => choices.includes(qualifier)));
}

/** One for each row of the table that applies. */
export function requirementsOf(template: Template): Requirement[] {
  // A word with no qualifiers is a special register, or else one of the program's own names.
  const words = wordsOf(template).filter(({ name, qualifiers }) => qualifiers.length > 0 || name.startsWith("%"));
  const found: Requirement[] = [];
  for (const [sm, version, names, ...qualifiers] of ROWS) {
    const word = words.find((each) => fits(each, names, qualifiers));
    if (word !== undefined) found.push({ word: word.text, sm, version });
  }
  return found;
}

/** Whether it takes all of a warp's threads to run together, which from `sm_70` on they need not. */
export function assumesLockstep(template: Template): boolean {
  return wordsOf(template).some(({ name, qualifiers }) =>
    (name === "shfl" || name === "vote") && !qualifiers.includes("sync")
  );
}
