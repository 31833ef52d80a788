/**
 * How each kind of snapshot is shown and checked.
 *
 * @module
 */

import type { ControlFlow } from "../core/control_flow.ts";
import type { Dag } from "../core/dag/dag.ts";
import { dumpDag } from "../core/dag/dump.ts";
import { verifyDag } from "../core/dag/verify.ts";
import type { Body } from "../core/ir/instruction.ts";
import { printFunction } from "../core/ir/print.ts";
import type { Code } from "../core/machine/code.ts";
import { dumpCode, mnemonics } from "../core/machine/dump.ts";
import type { NativeLowering } from "../core/target.ts";
import type { Allocation } from "./allocate/allocate.ts";
import { checkAllocation } from "./allocate/check.ts";
import type { Piece } from "./object/object.ts";
import type { Inspector } from "./phase.ts";
import type { Selection } from "./select/select.ts";
import type { Tile } from "./select/tile.ts";

export interface Parsed {
  readonly body: Body;
  readonly flow: ControlFlow;
}

export const IR: Inspector<Parsed> = {
  dump: ({ body }, lowering) => printFunction(lowering.function, body),
};

export const DAG: Inspector<Dag> = { dump: (dag) => dumpDag(dag), faults: (dag) => verifyDag(dag) };

export const LEGAL_DAG: Inspector<Dag> = { ...DAG, faults: (dag, { target }) => verifyDag(dag, target.legality) };

function instructionsOf({ template, fragments }: Tile): string[] {
  const own = template.variant.entry.outputs.flatMap((output) =>
    typeof output === "object" && output.kind === "emit" ? [mnemonics(output.form.syntax)] : []
  );
  return [...fragments.flatMap(instructionsOf), ...own];
}

export const SELECTION: Inspector<Selection> = {
  dump: ({ dag, tiles }) =>
    dumpDag(dag, ({ id }) => tiles[id] ? `  => ${instructionsOf(tiles[id]).join("; ") || "(alias)"}` : ""),
};

export const CODE: Inspector<Code> = { dump: (code, { target }) => dumpCode(code, target.machine?.registers) };

export const ALLOCATION: Inspector<{ readonly before: Code; readonly allocation: Allocation }, NativeLowering> = {
  dump: ({ allocation }, lowering) => CODE.dump(allocation.code, lowering),
  faults: ({ before, allocation }, { target }) => checkAllocation(before, allocation, target.machine.registers),
};

export const TEXT: Inspector<string> = { dump: (text) => text };

export const PIECE: Inspector<Piece> = {
  dump: ({ parts }) =>
    parts.map(({ section, bytes }) => `${section.name}:\n${bytes.toHex().replace(/.{1,64}/g, "  $&\n")}`).join(""),
};
