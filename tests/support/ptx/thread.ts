/**
 * Threads, and the running of a block of them. Each takes a turn until it ends, reaches a meeting (a barrier, a shuffle
 * or a vote) or has run for long enough. A meeting ends once every live thread that it expects has come.
 */

import type { Step } from "./decode.ts";
import type { Device } from "./device.ts";
import { Allocation, Space, spaceOf, undefinedBytes, WINDOWS } from "./memory.ts";
import { Fault, fault, type Instruction, type Routine, type Variable } from "./syntax.ts";

export interface Block {
  grid: number[];
  size: number[];
  position: number[];
  spaces: Record<string, Space>;
  /** Its shared variables, and the kernel's parameters. */
  objects: Map<Variable, Allocation>;
  dynamicShared: Allocation;
}

interface Frame {
  routine: Routine;
  steps: Step[];
  next: number;
  registers: bigint[];
  carry: bigint;
  objects: Map<Variable, Allocation>;
  stackTop: number;
  deliver: (result: Uint8Array) => void;
}

interface Meeting {
  key: string;
  instruction: Instruction;
  /** Without this, the meeting is of whoever has come when no thread can go further. */
  expects?: (other: Thread) => boolean;
  /** How many threads it waits for, if not for all. */
  count?: number;
  /** The thread is counted, but does not wait. */
  passes?: boolean;
  value: bigint;
  finish: (party: Thread[]) => void;
}

const TURN = 200;

export class Thread {
  frames: Frame[] = [];
  frame!: Frame;
  registers: bigint[] = [];
  meeting?: Meeting;
  spaces: Record<string, Space>;
  lane: number;

  constructor(readonly device: Device, readonly block: Block, readonly index: number) {
    this.spaces = { ...block.spaces, local: new Space("local") };
    this.lane = index & 31;
  }

  objectOf(variable: Variable): Allocation {
    const found = this.frame.objects.get(variable) ?? this.block.objects.get(variable);
    if (found) return found;
    const { space, bytes, alignment } = variable;
    if (space === "global" || space === "const") return this.device.objectOf(variable);
    if (space === "shared") {
      const defined = this.device.definitionOf(variable);
      if (defined.linkage === ".extern") return this.block.dynamicShared;
      if (defined !== variable) return this.objectOf(defined);
      return this.block.objects.set(variable, this.spaces.shared.add(undefinedBytes(bytes!), alignment)).get(variable)!;
    }
    // What is left is an argument or a result, which has no address.
    return this.frame.objects.set(variable, new Allocation(undefinedBytes(bytes!), alignment)).get(variable)!;
  }

  enter(routine: Routine, values: Uint8Array[], deliver: Frame["deliver"]) {
    if (!routine.body) return deliver(this.device.callHost(routine, values, this));
    if (this.frames.length > 100_000) fault("The stack overflows");
    const { local } = this.spaces, stackTop = local.top, { steps, locals } = this.device.codeOf(routine);
    const objects = new Map(locals.map((each) => [each, local.add(undefinedBytes(each.bytes!), each.alignment)]));
    values.forEach((bytes, i) => objects.set(routine.parameters[i], local.add(bytes, routine.parameters[i].alignment)));
    this.registers = [];
    this.frame = { routine, steps, next: 0, registers: this.registers, carry: 1n, objects, stackTop, deliver };
    this.frames.push(this.frame);
  }

  leave() {
    const { routine: { results }, stackTop, deliver } = this.frames.pop()!;
    const result = results.length ? this.objectOf(results[0]).bytes : new Uint8Array();
    this.spaces.local.release(stackTop);
    this.frame = this.frames.at(-1) ?? this.frame;
    this.registers = this.frame.registers;
    deliver(result);
  }

  /** The rest of the object at a generic address, for functions of the host. */
  bytesAt(generic: bigint) {
    const space = spaceOf(generic),
      address = Number(generic - WINDOWS[space]),
      object = this.spaces[space].find(address);
    return object.bytes.subarray(object.offsetOf(address, 1));
  }

  takeTurn() {
    if ((this.device.stepsLeft -= TURN) < 0) fault("The program runs for too long");
    for (let left = TURN; left > 0 && this.frames.length && !this.meeting; left--) {
      (this.frame.steps[this.frame.next++] ?? fault("Execution runs off the function's end"))(this);
    }
  }

  /** Adds this thread's place to any fault in `work`. */
  blame(work: () => void) {
    try {
      work();
    } catch (error) {
      const { routine: { name, body }, next } = this.frame, at = body![next - 1];
      if (error instanceof Fault) {
        error.message += `, in thread ${this.index} of "${name}"${at ? ` at line ${at.line} (${at.opcode})` : ""}`;
      }
      throw error;
    }
  }
}

export function runBlock(threads: Thread[]) {
  const parties = new Map<string, Thread[]>();
  for (let live = threads; live.length;) {
    const running = live.filter((t) => !t.meeting);
    for (const t of running) {
      t.blame(() => t.takeTurn());
      const { meeting } = t;
      if (!meeting) continue;
      parties.set(meeting.key, [...parties.get(meeting.key) ?? [], meeting.passes ? standIn(t) : t]);
    }
    live = live.filter((t) => t.frames.length);
    const complete = [...parties].filter(([key, party]) => {
      const { expects, count } = party[0].meeting!;
      if (count) return party.length >= count;
      return expects ? live.every((t) => !expects(t) || t.meeting?.key === key) : !running.length;
    });
    if (!running.length && !complete.length) live[0].blame(() => fault("Deadlock: threads wait at different places"));
    for (const [key, party] of complete) {
      for (const t of party) t.blame(() => t.meeting!.finish(party));
      for (const t of party) t.meeting = undefined;
      parties.delete(key);
    }
  }
}

/** Leaves a copy of the thread at its meeting, and lets it go on. */
function standIn(thread: Thread): Thread {
  const copy = Object.assign(Object.create(thread), { meeting: thread.meeting });
  thread.meeting = undefined;
  return copy;
}

export function coordinatesOf(index: number, [width, height]: number[]) {
  return [index % width, Math.floor(index / width) % height, Math.floor(index / width / height)];
}

const triple = (name: string, read: (t: Thread) => number[]) =>
  Object.fromEntries([..."xyz"].map((axis, i) => [`%${name}.${axis}`, (t: Thread) => read(t)[i]]));
const clock = (t: Thread) => 2 ** 40 - t.device.stepsLeft--;

export const SPECIAL_REGISTERS: Record<string, (t: Thread) => number> = {
  ...triple("tid", (t) => coordinatesOf(t.index, t.block.size)),
  ...triple("ntid", (t) => t.block.size),
  ...triple("ctaid", (t) => t.block.position),
  ...triple("nctaid", (t) => t.block.grid),
  WARP_SZ: () => 32,
  "%laneid": (t) => t.lane,
  "%warpid": (t) => t.index >> 5,
  "%nwarpid": () => 64,
  "%smid": () => 0,
  "%nsmid": () => 1,
  "%gridid": () => 1,
  "%lanemask_eq": (t) => 2 ** t.lane,
  "%lanemask_lt": (t) => 2 ** t.lane - 1,
  "%lanemask_le": (t) => 2 ** (t.lane + 1) - 1,
  "%lanemask_ge": (t) => -(2 ** t.lane),
  "%lanemask_gt": (t) => -(2 ** (t.lane + 1)),
  "%dynamic_smem_size": (t) => t.block.dynamicShared.bytes.length,
  "%clock": clock,
  "%clock64": clock,
  "%globaltimer": clock,
};
