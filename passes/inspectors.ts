/**
 * How each kind of snapshot is shown and checked.
 *
 * @module
 */

import type { Dag } from "../core/dag/dag.ts";
import type { Body } from "../core/ir/instruction.ts";
import type { Code } from "../core/machine/code.ts";
import type { ControlFlow } from "../core/support/control_flow.ts";
import { toHex } from "../core/support/hex.ts";
import type { NativeLowering } from "../core/target/target.ts";
import type { Snapshot } from "../core/target/tracer.ts";
import type { Chunk } from "./emit/object/chunk.ts";
import { INSPECTION } from "./parts.ts";
import type { Inspector } from "./phase.ts";
import type { Allocation } from "./regalloc/allocation.ts";
import type { Selection } from "./select/select.ts";

export interface Parsed {
  readonly body: Body;
  readonly flow: ControlFlow;
}

export const IR: Inspector<Parsed> = {
  dump: ({ body }, lowering) => INSPECTION.get().printFunction(lowering.function, body),
  open: ({ body }) => ({ kind: "ir", body }),
  freeze: ({ body }) => INSPECTION.get().freezeBody(body),
};

export const DAG: Inspector<Dag> = {
  dump: (dag) => INSPECTION.get().dumpDag(dag),
  open: (dag) => ({ kind: "dag", dag }),
  faults: (dag) => INSPECTION.get().verifyDag(dag),
  freeze: (dag) => INSPECTION.get().freezeDag(dag),
};

export const LEGAL_DAG: Inspector<Dag> = {
  ...DAG,
  faults: (dag, { target }) => INSPECTION.get().verifyDag(dag, target.legality),
};

export const SELECTION: Inspector<Selection> = {
  dump({ dag, tiles }): string {
    const { coverOf, dumpDag, mnemonicsOf } = INSPECTION.get();
    return dumpDag(dag, ({ id }) => tiles[id] ? `  => ${mnemonicsOf(coverOf(tiles[id]))}` : "");
  },
  open({ dag, tiles }): Snapshot {
    const laid = dag.blocks.flatMap(({ nodes }) => nodes).filter(({ id }) => tiles[id]);
    return { kind: "dag", dag, covers: new Map(laid.map((node) => [node, INSPECTION.get().coverOf(tiles[node.id]!)])) };
  },
  freeze({ dag, tiles }): void {
    INSPECTION.get().freezeDag(dag);
    Object.freeze(tiles).forEach(Object.freeze);
  },
};

export const CODE: Inspector<Code> = {
  dump: (code, { target }) => INSPECTION.get().dumpCode(code, target.machine),
  open: (code) => ({ kind: "code", code }),
  freeze: (code) => INSPECTION.get().freezeCode(code),
};

export const ALLOCATION: Inspector<{ readonly before: Code; readonly allocation: Allocation }, NativeLowering> = {
  dump: ({ allocation }, lowering) => CODE.dump(allocation.code, lowering),
  open: ({ allocation: { code } }) => ({ kind: "code", code }),
  freeze: ({ allocation }) => INSPECTION.get().freezeCode(allocation.code),
  faults: ({ before, allocation }, { target }) =>
    INSPECTION.get().checkAllocation(before, allocation, target.machine.registers),
};

export const TEXT: Inspector<string> = { dump: (text) => text };

export const CHUNK: Inspector<Chunk> = {
  dump: ({ contributions }) =>
    contributions.map(({ section, bytes }) => `${section.name}:\n${toHex(bytes).replace(/.{1,64}/g, "  $&\n")}`).join(
      "",
    ),
};
