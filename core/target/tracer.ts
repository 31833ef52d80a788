/**
 * What the pipeline tells someone who keeps every snapshot.
 *
 * @module
 */

import type { Dag, Node } from "../dag/dag.ts";
import type { Body } from "../ir/instruction.ts";
import type { Code } from "../machine/code.ts";
import type { Form } from "../machine/form.ts";
import type { Pattern } from "../pattern/pattern.ts";

/** A pattern as it lies over the DAG, together with its fragments. */
export interface Cover {
  readonly pattern: Pattern;
  /** The nodes whose work it does, besides its root. */
  readonly covered: readonly Node[];
  /** The nodes that it reads from registers. */
  readonly inputs: readonly Node[];
  readonly forms: readonly Form[];
}

export type Snapshot =
  | { readonly kind: "ir"; readonly body: Body }
  | { readonly kind: "dag"; readonly dag: Dag; readonly covers?: ReadonlyMap<Node, Cover> }
  | { readonly kind: "code"; readonly code: Code }
  | { readonly kind: "assembly"; readonly text: string };

export interface Tracer {
  /** `replaced` was about to be added. The rule made the nodes whose ids are `firstId` or more. */
  rewrote(rule: string, replaced: Node, replacement: Node, firstId: number): void;
  finished(phase: string, snapshot: Snapshot): void;
}
