/**
 * Finds the code for what has none of its own: a label, or a statement such as `break` whose jump fell away.
 *
 * @module
 */

import type { SourceLocation } from "../../../core/ir/debug/info.ts";
import { type Body, terminatorOf } from "../../../core/ir/instruction.ts";
import type { Position } from "../../../core/support/refusal.ts";
import type { Point } from "../../debug/places.ts";

/** How many blocks without code are passed through, since they may form a loop. */
const MOST_EMPTY_BLOCKS = 8;

/** By the position of each instruction of the IR: where the next code starts that runs after it in a straight line. */
export function startsOf({ blocks }: Body, positions: Int32Array): ReadonlyMap<Position, Point | undefined> {
  const own = new Map<Position, Point>();
  for (let point = positions.length - 1; point >= 0; point--) own.set(positions[point], point);
  const firsts = blocks.map(({ instructions }) => instructions.find(({ position }) => own.has(position)));
  function startAfter(block: number): Point | undefined {
    for (let passed = 0; passed <= MOST_EMPTY_BLOCKS; passed++) {
      const { opcode, targets } = terminatorOf(blocks[block]);
      if (opcode !== "br" || targets.length !== 1) break;
      block = targets[0];
      if (firsts[block]) return own.get(firsts[block]!.position);
    }
    return undefined;
  }

  const starts = new Map<Position, Point | undefined>();
  blocks.forEach(({ instructions }, block) => {
    let start = startAfter(block);
    for (let i = instructions.length - 1; i >= 0; i--) {
      const { position } = instructions[i];
      start = own.get(position) ?? start;
      starts.set(position, start);
    }
  });
  return starts;
}

/**
 * By point: the lines that lead there, and have no instruction. A debugger would move a breakpoint on such a line to the
 * next line of the source, which may lie on another path.
 */
export function vanishedLines(body: Body, positions: Int32Array): ReadonlyMap<Point, readonly SourceLocation[]> {
  const { locations } = body.debug!;
  const lines = new Set([0]);
  for (let point = 0; point < positions.length; point++) {
    if (point === 0 || positions[point] !== positions[point - 1]) lines.add(locations.get(positions[point])?.line ?? 0);
  }
  const vanished = new Map<Point, SourceLocation[]>();
  let starts: ReturnType<typeof startsOf> | undefined;
  for (const block of body.blocks) {
    const { position } = terminatorOf(block);
    const location = locations.get(position);
    if (location === undefined || location.inlinedAt !== undefined || lines.has(location.line)) continue;
    starts ??= startsOf(body, positions);
    const point = starts.get(position);
    if (point === undefined) continue;
    lines.add(location.line);
    if (!vanished.has(point)) vanished.set(point, []);
    vanished.get(point)!.push(location);
  }
  return vanished;
}
