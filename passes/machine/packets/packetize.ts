/**
 * The packetizer: bottom-up list scheduling of final code, which fills one packet at a time.
 *
 * A block is cut into runs that end at a call or a branch. That goes in the run's last packet, with whatever can be
 * forwarded to it. Each packet first takes the instructions that are shorter together, and then the others that are
 * ready, the deepest first. One that is still waiting for a partner is left for an earlier packet if it has time.
 *
 *     r2 = load [r0]                    { r2 = load [r0]; r4 = 1 }
 *     r3 = r2 + r1            =>        { r3 = r2 + r1; store [r0] = r3.new; return }
 *     store [r0] = r3
 *     r4 = 1; return
 *
 * Requires: blocks are placed, and no form reads or writes the flags.
 * Ensures: the instructions are still right if they run one by one, so later passes need not know of packets. Each
 * packet of several follows an instruction that `opensPacket`.
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  type MachineBlock,
  make,
  throwingCallOf,
  withBlocks,
  withInstructions,
} from "../../../core/machine/code.ts";
import { type Form, form, immediate } from "../../../core/machine/form.ts";
import { isUnwindOp } from "../../../core/machine/unwind.ts";
import { type Lowering, optimizes } from "../../../core/target/target.ts";
import { dependencesOf, type GraphNode, type Member, MOST_NODES, passesControl } from "./dependences.ts";
import { assignSlots } from "../../../core/machine/issue_slots.ts";
import type { Issue, PacketRules } from "./rules.ts";

interface Packet<Own extends Issue> {
  /** A bit for each member's index in the run. */
  readonly mask: number;
  /** In the program's order. */
  readonly indices: readonly number[];
  readonly members: readonly Member<Own>[];
  readonly savedBytes: number;
}

const EMPTY: Packet<never> = { mask: 0, indices: [], members: [], savedBytes: 0 };

/** Schedules one run. */
class Scheduler<Own extends Issue> {
  readonly #graph: readonly GraphNode[];
  /** The indices of the instructions that have no packet yet, the deepest first. */
  #waiting: number[];
  #waitingMask: number;

  constructor(private readonly run: readonly Member<Own>[], private readonly rules: PacketRules<Own>) {
    const graph = dependencesOf(run);
    this.#graph = graph;
    this.#waiting = run.map((_, i) => i).sort((a, b) => graph[b].depth - graph[a].depth || b - a);
    this.#waitingMask = (1 << run.length) - 1;
  }

  /** The packets, in the order in which they run. */
  schedule(): Packet<Own>[] {
    const packets: Packet<Own>[] = [];
    while (this.#waiting.length > 0) {
      const packet = this.#fill();
      packets.push(packet);
      this.#waitingMask &= ~packet.mask;
      this.#waiting = this.#waiting.filter((i) => (packet.mask >> i & 1) === 0);
    }
    return packets.reverse();
  }

  #fill(): Packet<Own> {
    let packet: Packet<Own> = EMPTY;
    for (let larger; (larger = this.#withFusion(packet) ?? this.#withUrgent(packet));) packet = larger;
    return packet;
  }

  /** The packet with one or two more members, which make it shorter than they all would be apart. */
  #withFusion(packet: Packet<Own>): Packet<Own> | undefined {
    const singles: Packet<Own>[] = [];
    for (const i of this.#waiting) {
      const larger = this.run[i].issue.mayFuse ? this.#with(packet, i) : undefined;
      if (larger === undefined) continue;
      if (larger.savedBytes > packet.savedBytes) return larger;
      singles.push(larger);
    }
    for (const single of singles) {
      for (const i of this.#waiting) {
        const larger = this.run[i].issue.mayFuse ? this.#with(single, i) : undefined;
        if (larger !== undefined && larger.savedBytes > packet.savedBytes) return larger;
      }
    }
    return undefined;
  }

  /** The packet with the deepest instruction that gains nothing by waiting. An empty packet takes any that is ready. */
  #withUrgent(packet: Packet<Own>): Packet<Own> | undefined {
    let patient: Packet<Own> | undefined;
    for (const i of this.#waiting) {
      const larger = this.#with(packet, i);
      if (larger === undefined) continue;
      if (!this.#mayWait(i, packet)) return larger;
      patient ??= larger;
    }
    return packet === EMPTY ? patient : undefined;
  }

  /** Whether the instruction may yet find a partner: one that it need not follow by a whole packet. */
  #mayWait(index: number, packet: Packet<Own>): boolean {
    const graph = this.#graph;
    if (!this.run[index].issue.mayFuse) return false;
    return this.#waiting.some((i) =>
      i !== index && (packet.mask >> i & 1) === 0 && this.run[i].issue.mayFuse &&
      ((graph[i].strict | graph[i].consumers) >> index & 1) === 0 && graph[i].depth >= graph[index].depth
    );
  }

  /** The packet with one more instruction, if that is ready, may share it, and spoils no fusion. */
  #with(packet: Packet<Own>, index: number): Packet<Own> | undefined {
    const { rules } = this;
    const { successors, strict, consumers } = this.#graph[index];
    const isReady = (successors & this.#waitingMask & ~packet.mask) === 0;
    if (!isReady || ((strict | 1 << index) & packet.mask) !== 0) return undefined;
    const added = this.run[index];
    const members = packet.members.slice();
    for (let k = 0; k < members.length; k++) {
      if ((consumers >> packet.indices[k] & 1) === 0) continue;
      const { instruction: old, unwinding } = members[k];
      const instruction = rules.forwarded(old, added.instruction);
      if (instruction === undefined) return undefined;
      if (instruction !== old) members[k] = { instruction, issue: rules.issueOf(instruction)!, unwinding };
    }
    const place = packet.indices.findLastIndex((each) => each < index) + 1;
    members.splice(place, 0, added);
    const issues = members.map(({ issue }) => issue);
    const savedBytes = packet === EMPTY ? 0 : assignSlots(issues.map(({ slots }) => slots)) && rules.savedBy(issues);
    if (savedBytes === undefined || savedBytes < packet.savedBytes) return undefined;
    return { mask: packet.mask | 1 << index, indices: packet.indices.toSpliced(place, 0, index), members, savedBytes };
  }
}

function packBlock<Own extends Issue>(block: MachineBlock, rules: PacketRules<Own>, opener: Form): MachineBlock {
  const packed: Instruction[] = [];
  let run: Member<Own>[] = [];

  /** A long run is cut from its end, so that a branch stays with its comparison. */
  function endRun(): void {
    for (let end = run.length % MOST_NODES; end <= run.length; end += MOST_NODES) {
      if (end === 0) continue;
      for (const { members } of new Scheduler(run.slice(Math.max(0, end - MOST_NODES), end), rules).schedule()) {
        if (members.length > 1) packed.push(make(opener, BigInt(members.length)));
        for (const { instruction, unwinding } of members) packed.push(instruction, ...unwinding);
      }
    }
    run = [];
  }

  // The exception table's labels go round this call alone.
  const throwingCall = throwingCallOf(block);
  block.instructions.forEach((instruction, at) => {
    const { form } = instruction;
    if (isUnwindOp(instruction)) return void (run.at(-1)?.unwinding ?? packed).push(instruction);
    // Only a prologue comes before this, and leaves the registers that arrive alone.
    if (form.receives && form.template.isEmpty) return void packed.push(instruction);
    const issue = at === throwingCall || form.isInlineAssembly ? undefined : rules.issueOf(instruction);
    if (issue) run.push({ instruction, issue, unwinding: [] });
    if (!issue || passesControl(form)) endRun();
    if (!issue) packed.push(instruction);
  });
  endRun();
  return withInstructions(block, packed);
}

/** A machine's `packetize`, which groups the instructions of optimized code into packets. */
export function packetizer<Own extends Issue>(rules: PacketRules<Own>): (code: Code, lowering: Lowering) => Code {
  const writtenAs = rules.brackets.map((line) => form(line, []));
  const opener = form("", [immediate], { opensPacket: true, writtenAs });
  return (code, lowering) =>
    optimizes(lowering) ? withBlocks(code, code.blocks.map((block) => packBlock(block, rules, opener))) : code;
}
