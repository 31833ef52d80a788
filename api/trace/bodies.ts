/**
 * Turns the bodies that the optimizer makes into items.
 *
 * @module
 */

import type { Body, Instruction } from "../../core/ir/instruction.ts";
import { printInstruction } from "../../core/ir/print/instruction.ts";
import { type Explain, Numbering, withChanges } from "./compare.ts";
import type { SourceLines } from "./lines.ts";
import type { TraceBlock } from "./steps.ts";

export class Bodies {
  readonly #numbering: Numbering<Instruction>;
  #previous: readonly TraceBlock[] | undefined;

  constructor(private readonly lines: SourceLines, newId: () => number) {
    this.#numbering = new Numbering(({ position, opcode }) => `${position} ${opcode}`, newId);
  }

  next(body: Body, explain: Explain): readonly TraceBlock[] {
    const ids = this.#numbering.next(body.blocks.flatMap(({ instructions }) => instructions));
    const blocks = body.blocks.map(({ name, instructions }) => ({
      name: `${name}:`,
      items: instructions.map((each) => ({
        id: ids.get(each)!,
        text: `  ${printInstruction(each, body)}`,
        lines: this.lines.numbersAt([each.position]),
      })),
    }));
    const changed = withChanges(this.#previous ?? blocks, blocks, explain);
    this.#previous = blocks;
    return changed;
  }
}
