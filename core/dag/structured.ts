/**
 * Conditionals and loops, for expansions that need blocks of their own.
 *
 * @module
 */

import type { DagBuilder } from "./builder.ts";
import { type Edge, NO_NODES, type Node } from "./dag.ts";
import { Op } from "./op.ts";
import type { ValueType } from "./value_type.ts";

export function edgeTo(target: number, values: readonly Node[] = NO_NODES, weight = 1): Edge {
  return { target, arguments: values.length === 0 ? NO_NODES : values, weight };
}

function addParameters(b: DagBuilder, block: number, types: readonly ValueType[]): readonly Node[] {
  const parameters = types.map((type) => b.parameter(block, type));
  b.setParameters(block, parameters);
  return parameters;
}

/** Runs one of two arms, the first `odds` times as often as the second, and gives the values of the one that ran. */
export function ifElse(
  b: DagBuilder,
  condition: Node,
  whenTrue: () => readonly Node[],
  whenFalse: () => readonly Node[],
  odds = 1,
): readonly Node[] {
  const yes = b.newBlock();
  const no = b.newBlock();
  const join = b.newBlock();
  let values: readonly Node[] = [];
  b.terminate(Op.branch, [condition], [edgeTo(yes, [], odds), edgeTo(no)]);
  b.fillConditional(yes, () => {
    values = whenTrue();
    b.jump(join, values);
  });
  b.fillConditional(no, () => b.jump(join, whenFalse()));
  b.continueIn(join);
  return addParameters(b, join, values.map((value) => value.type));
}

/** Runs `body` at least once, feeding it its own `next` while `again` holds, and gives the last `next`. */
export function doWhile(
  b: DagBuilder,
  initial: readonly Node[],
  body: (values: readonly Node[]) => { readonly next: readonly Node[]; readonly again: Node },
): readonly Node[] {
  const header = b.newBlock();
  const exit = b.newBlock();
  b.jump(header, initial);
  b.continueIn(header);
  const { next, again } = body(addParameters(b, header, initial.map((value) => value.type)));
  b.terminate(Op.branch, [again], [edgeTo(header, next, 7), edgeTo(exit)]);
  b.continueIn(exit);
  return next;
}
