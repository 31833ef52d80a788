/**
 * Assembly can leave macros, symbols and labels for any later function, so it must be read in order. A function that has
 * some is therefore only recorded, as the calls that its writer got, with the compiler's own instructions already
 * encoded. Such a tape is plain data that depends on its function alone, so workers and the cache treat it as any other
 * chunk. The assembler plays all the tapes when the module is joined.
 *
 * @module
 */

import type { Instruction } from "../../../core/machine/code.ts";
import type { InstructionSet, JumpSize, SectionCode } from "../../../core/machine/encoding.ts";
import type { Names } from "../../../core/machine/machine.ts";
import type { ObjectTarget } from "../../../core/object/file.ts";
import type { FixupKind } from "../../../core/object/fixup.ts";
import type { Writer } from "../../../core/object/writer.ts";
import type { Position } from "../../../core/support/refusal.ts";
import { printInstruction } from "../instruction.ts";
import type { Chunk } from "./chunk.ts";
import { encodeInstruction, type LineBuffer, NeedsAssembler, needsAssembler } from "./lines.ts";
import { ObjectWriter, RECORD_BYTES } from "./object_writer.ts";

type Recorded =
  & Omit<Writer, "instruction" | "comment" | "directive" | "fixup" | "measure" | "currentSection">
  & Pick<SectionCode, "fixup" | "jump" | "openCode" | "closeCode">;

/** A method of `ObjectWriter`, and its arguments. */
export type Call = { [Method in keyof Recorded]: readonly [Method, ...Parameters<Recorded[Method]>] }[keyof Recorded];

/** The position of an instruction's `text` counts from its function's, which may move while the tape is in the cache. */
export type Tape = readonly Call[];

class Recorder implements LineBuffer {
  names!: Names;
  readonly calls: Call[] = [];
  /** The argument of the last call, if that is to `bytes`. */
  #run: number[] | undefined;
  /** How often each numeric label has been placed. */
  readonly #placed = new Map<string, number>();

  constructor(
    private readonly target: ObjectTarget,
    private readonly prefix: string,
    private readonly start: Position,
  ) {}

  add(call: Call): void {
    this.calls.push(call);
    this.#run = undefined;
  }

  instruction(instruction: Instruction, names: Names): void {
    const { form, operands, position } = instruction;
    this.names = names;
    if (!needsAssembler(form, this.target)) return encodeInstruction(instruction, this.target, this);
    const pieces: string[] = [];
    printInstruction(form, operands, this.target.machine.syntax, names, pieces);
    this.add(["text", pieces.join(""), position - this.start]);
  }

  byte(value: number): void {
    if (this.#run === undefined) {
      this.#run = [];
      this.calls.push(["bytes", this.#run]);
    }
    this.#run.push(value & 0xff);
  }

  number(bytes: number, value: number): void {
    const { littleEndian } = this.target.layout;
    for (let i = 0; i < bytes; i++) this.byte(value >> 8 * (littleEndian ? i : bytes - 1 - i));
  }

  label(name: string): void {
    this.add(["label", name]);
  }

  here(): string {
    const name = `${this.prefix}${this.calls.length}`;
    this.add(["label", name]);
    return name;
  }

  numbered(reference: string): string {
    const number = reference.slice(0, -1);
    const placed = this.#placed.get(number) ?? 0;
    return `${this.prefix}${number}_${reference.endsWith("f") ? placed : placed - 1}`;
  }

  place(number: string): void {
    this.add(["label", this.numbered(`${number}f`)]);
    this.#placed.set(number, (this.#placed.get(number) ?? 0) + 1);
  }

  fixup(kind: FixupKind, label: string, addend: number, minus?: string): void {
    this.add(["fixup", kind, label, addend, minus]);
  }

  align(bytes: number): void {
    this.add(["align", bytes]);
  }

  openCode(set: InstructionSet, align: number): void {
    this.add(["openCode", set, align]);
  }

  closeCode(): void {
    this.add(["closeCode"]);
  }

  jump(sizes: readonly JumpSize[], label: string): void {
    this.add(["jump", sizes, label]);
  }
}

/** Records all that `write` does. `start` is the position of its function. */
export function record(target: ObjectTarget, id: number | string, start: Position, write: (out: Writer) => void): Tape {
  const recorder = new Recorder(target, `${target.format.labelPrefix}R${id}_`, start);
  const own = {
    instruction: recorder.instruction.bind(recorder),
    comment: undefined,
    directive: undefined,
    measure: undefined,
    currentSection: undefined,
  };
  const recording = (method: keyof Recorded) => (...given: Parameters<Recorded[keyof Recorded]>) =>
    recorder.add([method, ...given] as Call);
  const get = (_: Writer, method: keyof Recorded): unknown =>
    method in own ? Reflect.get(own, method) : recording(method);
  write(new Proxy(own as Writer, { get }));
  return recorder.calls;
}

/** The chunk of all that `write` does, which is only a tape if that includes assembly. */
export function chunkOf(
  target: ObjectTarget,
  id: number | string,
  start: Position,
  write: (out: Writer) => void,
): Chunk {
  try {
    const out = new ObjectWriter(target, id);
    write(out);
    return out.finish();
  } catch (error) {
    if (!(error instanceof NeedsAssembler)) throw error;
  }
  const tape = record(target, id, start, write);
  const length = tape.reduce((sum, [, first]) => sum + RECORD_BYTES + (Array.isArray(first) ? 8 * first.length : 0), 0);
  return { ...new ObjectWriter(target, id).finish(), length, tape };
}
