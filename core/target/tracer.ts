/**
 * What the pipeline tells someone who keeps every snapshot.
 *
 * @module
 */

import type { Dag, Node } from "../dag/dag.ts";
import type { Body } from "../ir/instruction.ts";
import type { Code, Instruction, Operand } from "../machine/code.ts";
import type { Form } from "../machine/form.ts";
import type { Register } from "../machine/register.ts";
import type { Pattern } from "../pattern/pattern.ts";
import type { Position } from "../support/refusal.ts";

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

/** Where an allocator keeps the parameters of blocks. */
export interface Homes {
  /** The code that it was given. Its blocks keep their numbers. */
  readonly before: Code;
  homeOf(block: number, index: number): { readonly register: Register; readonly slot: number };
  /** The register that an instruction writes, on a machine whose forms do not say. */
  writtenBy?(instruction: Instruction): Operand | undefined;
}

export interface Tracer {
  /** `replaced` was about to be added. The rule made the nodes whose ids are `firstId` or more. */
  rewrote(rule: string, replaced: Node, replacement: Node, firstId: number): void;
  /** The optimizer has replaced the instruction at `position` with the one at `heir`, or with a constant or a parameter. */
  simplified(rule: string, position: Position, heir: Position | undefined): void;
  /** The optimizer has put the callee's instructions in place of a call. */
  inlined(call: Position, callee: readonly Position[]): void;
  /** One of the passes that make up a phase of the optimizer has given this body. */
  passed(pass: string, body: Body): void;
  /** The DAG is built from this body. `locals` has each local's node, or its members' nodes. */
  built(body: Body, locals: readonly (Node | readonly Node[] | undefined)[]): void;
  /** The fast path has selected this body. `places` has each block's number in the code, unless it continues another. */
  selected(body: Body, places: readonly (number | undefined)[]): void;
  /** On the fast path, the register is a parameter of a block, for the instruction at `position`. */
  received(register: Register, position: Position): void;
  housed(homes: Homes): void;
  finished(phase: string, snapshot: Snapshot): void;
}

function ignore(): void {}

/** A tracer that hears only of finished phases. */
export function watchingPhases(finished: Tracer["finished"]): Tracer {
  return {
    rewrote: ignore,
    simplified: ignore,
    inlined: ignore,
    passed: ignore,
    built: ignore,
    selected: ignore,
    received: ignore,
    housed: ignore,
    finished,
  };
}
