/**
 * Which functions are kernels, and their launch bounds. Newer IR says so with a calling convention and attributes,
 * and older IR in `!nvvm.annotations`.
 *
 * @module
 */

import type { Global, GlobalFunction, Module } from "../../core/ir/module.ts";
import { refuse } from "../../core/support/refusal.ts";

export function annotationsOf({ name }: Global, { annotations }: Module, key: string): number[] {
  return annotations.get(name)?.flatMap((each) => each[0] === key ? [each[1]] : []) ?? [];
}

export function isAnnotated(global: Global, module: Module, key: string): boolean {
  return annotationsOf(global, module, key).some((value) => value !== 0);
}

export function isKernel(fn: GlobalFunction, module: Module): boolean {
  const { convention } = fn.signature;
  return convention === "ptx_kernel" || convention === "cc71" || isAnnotated(fn, module, "kernel");
}

/** Whether the program asks for the address of the parameter itself, as a tensor map needs. */
export function isGridConstant(kernel: GlobalFunction, module: Module, index: number): boolean {
  return kernel.signature.parameters[index].keywords.has('"nvvm.grid_constant"') ||
    annotationsOf(kernel, module, "grid_constant").includes(index + 1);
}

interface Bound {
  readonly directive: string;
  /** After `nvvm.`. */
  readonly attribute: string;
  /** One for each number that it may have. */
  readonly annotations: readonly string[];
}

const inThreeAxes = (stem: string): string[] => ["x", "y", "z"].map((axis) => stem + axis);

const BOUNDS: readonly Bound[] = [
  { directive: ".reqntid", attribute: "reqntid", annotations: inThreeAxes("reqntid") },
  { directive: ".maxntid", attribute: "maxntid", annotations: inThreeAxes("maxntid") },
  { directive: ".minnctapersm", attribute: "minctasm", annotations: ["minctasm"] },
  { directive: ".maxnreg", attribute: "maxnreg", annotations: ["maxnreg"] },
  { directive: ".reqnctapercluster", attribute: "cluster_dim", annotations: inThreeAxes("cluster_dim_") },
  { directive: ".maxclusterrank", attribute: "maxclusterrank", annotations: ["maxclusterrank"] },
];

/** `ptxas` takes only one of each pair, and the exact size says more than the limit. */
const OUTRANKED: Readonly<Record<string, string>> = { ".maxntid": ".reqntid", ".maxclusterrank": ".reqnctapercluster" };

function numbersOf({ attribute, annotations }: Bound, kernel: GlobalFunction, module: Module): number[] {
  const text = kernel.signature.attributes.get(`nvvm.${attribute}`);
  if (text === undefined) {
    const given = annotations.map((key) => annotationsOf(kernel, module, key).at(-1));
    return given.slice(0, given.findLastIndex((number) => number !== undefined) + 1).map((number) => number ?? 1);
  }
  const numbers = text.split(",");
  if (numbers.length > annotations.length || !numbers.every((number) => /^\s*\d{1,9}\s*$/.test(number))) {
    const expected = annotations.length === 1 ? "a number" : "one to three numbers";
    refuse(`Cannot read the attribute "nvvm.${attribute}": expected ${expected}`, kernel.position);
  }
  return numbers.map(Number);
}

/** The lines between a kernel's parameters and its body. A size of zero leaves the choice to the launch. */
export function launchBounds(kernel: GlobalFunction, module: Module): string {
  const lines = new Map<string, string>();
  for (const bound of BOUNDS) {
    const { directive } = bound;
    const numbers = numbersOf(bound, kernel, module);
    if (numbers.length === 0) continue;
    if (directive === ".reqnctapercluster") lines.set(".explicitcluster", ".explicitcluster\n");
    if (numbers.every((number) => number > 0) && !lines.has(OUTRANKED[directive])) {
      lines.set(directive, `${directive} ${numbers.join(", ")}\n`);
    }
  }
  if (kernel.signature.attributes.has("nvvm.blocksareclusters")) lines.set("", ".blocksareclusters\n");
  return [...lines.values()].join("");
}
