/**
 * What a machine says about its packets: groups of instructions that issue together. All of a packet's members read
 * their registers before any of them writes, and a transfer of control happens last.
 *
 * @module
 */

import type { Instruction } from "../../../core/machine/code.ts";
import type { RegisterSet } from "../../../core/machine/register.ts";

/** What one instruction asks of a packet. A machine adds what its own rules need. */
export interface Issue {
  /** A bit for each slot that can run it. */
  readonly slots: number;
  /** It may take fewer bytes beside the right partner. */
  readonly mayFuse: boolean;
  /** The registers that it reads and writes without their being operands. */
  readonly implicit?: { readonly reads: RegisterSet; readonly writes: RegisterSet };
}

/** A machine's packets. */
export interface PacketRules<Own extends Issue> {
  /** The lines that go before and after a packet of several instructions. */
  readonly brackets: readonly [open: string, close: string];
  /** `undefined` if the instruction must stand alone. Nothing then moves past it. */
  readonly issueOf: (instruction: Instruction) => Own | undefined;
  /** What takes the consumer's place so that it sees the producer's result within one packet, if anything can. */
  readonly forwarded: (consumer: Instruction, producer: Instruction) => Instruction | undefined;
  /**
   * How many bytes fusing saves in a packet of these members, or `undefined` if they may not share one. They come in the
   * program's order, and have a slot each.
   */
  readonly savedBy: (members: readonly Own[]) => number | undefined;
}
