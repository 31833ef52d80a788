/**
 * What `!llvm.loop` says. Only the optimizer has readers keep it.
 *
 * @module
 */

import type { TupleReader } from "./metadata.ts";

export interface LoopHints {
  /** The loop ends, or has effects. */
  readonly mustProgress?: boolean;
  /** How many copies of the body are asked for: 1 forbids unrolling, and `Infinity` asks for all trips. */
  readonly unroll?: number;
  /** Unrolling is asked for, by a factor of our choice. */
  readonly wantsUnrolling?: boolean;
  /** It may not be unrolled with a remainder. */
  readonly forbidsRemainder?: boolean;
  readonly vectorize?: boolean;
  /** How many lanes are asked for. */
  readonly width?: number;
}

function hintNamed(name: unknown, value: number): LoopHints | undefined {
  switch (name) {
    case "llvm.loop.mustprogress":
      return { mustProgress: true };
    case "llvm.loop.unroll.disable":
      return { unroll: 1 };
    case "llvm.loop.unroll.count":
      return value > 0 ? { unroll: value } : undefined;
    case "llvm.loop.unroll.full":
      return { unroll: Infinity };
    case "llvm.loop.unroll.enable":
      return { wantsUnrolling: true };
    case "llvm.loop.unroll.runtime.disable":
      return { forbidsRemainder: true };
    case "llvm.loop.isvectorized":
      return value !== 0 ? { vectorize: false } : undefined;
    case "llvm.loop.vectorize.enable":
      return { vectorize: value !== 0 };
    case "llvm.loop.vectorize.width":
      return value === 1 ? { vectorize: false } : value > 1 ? { width: value } : undefined;
    default:
      return undefined;
  }
}

export function loopHintsIn(node: number, tupleAt: TupleReader<number>): LoopHints | undefined {
  let hints: LoopHints | undefined;
  // The first member is the node itself.
  for (const member of tupleAt(node).slice(1)) {
    if (typeof member !== "object" || !("node" in member)) continue;
    const [name, value] = tupleAt(member.node);
    const hint = hintNamed(name, typeof value === "number" ? value : 0);
    if (hint !== undefined) hints = hints?.vectorize === false ? { ...hints, ...hint, vectorize: false } : { ...hints, ...hint };
  }
  return hints;
}

export function printLoopHints({ mustProgress, unroll, wantsUnrolling, forbidsRemainder, vectorize, width }: LoopHints): string {
  const hints = [
    mustProgress && 'mustprogress"',
    unroll && (unroll === 1 ? 'unroll.disable"' : unroll === Infinity ? 'unroll.full"' : `unroll.count", i32 ${unroll}`),
    wantsUnrolling && 'unroll.enable"',
    forbidsRemainder && 'unroll.runtime.disable"',
    vectorize !== undefined && `vectorize.enable", i1 ${Number(vectorize)}`,
    width && `vectorize.width", i32 ${width}`,
  ];
  return `!{null${hints.filter(Boolean).map((hint) => `, !{!"llvm.loop.${hint}}`).join("")}}`;
}
