/**
 * Infers a function's attributes from its body: what memory it touches, whether it unwinds and returns, and what it
 * does with its pointers. Its calls already say as much of their callees.
 *
 * @module
 */

import { isPlain } from "../../../core/dag/access.ts";
import { type Call, type Instruction, isFuncletPad, padOf } from "../../../core/ir/instruction.ts";
import type { GlobalFunction } from "../../../core/ir/module.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Parsed } from "../../inspectors.ts";
import { calleeOf } from "../../lower/build/calls.ts";
import { Touch } from "../effects.ts";
import { effectsOf, printMemory, touchThrough } from "./attributes.ts";
import type { Facts } from "./facts.ts";
import { hasCycle } from "./legality.ts";
import { ANY_PARAMETER, findOrigins, Origin, originOfParameter, type Origins } from "./origins.ts";

class Inference {
  /** The origins of the memory that is read. */
  #read = 0;
  #written = 0;
  #hidden = Touch.none;
  #mayUnwind = false;
  #mayStall = false;
  #callsItself = false;

  constructor(
    private readonly parsed: Parsed,
    private readonly owner: GlobalFunction,
    private readonly origins: Origins,
  ) {}

  run(): Facts {
    for (const { instructions } of this.parsed.body.blocks) for (const each of instructions) this.#visit(each);
    const { origins, owner: { signature } } = this;
    // An inner call's arguments may point anywhere.
    const inner = this.#callsItself ? this.#touchOf(ANY_PARAMETER) : Touch.none;
    const memory = {
      argumentMemory: this.#touchOf(ANY_PARAMETER | Origin.unknown),
      hiddenMemory: this.#hidden,
      otherMemory: this.#touchOf(Origin.global | Origin.fresh | Origin.unknown) | inner,
    };
    const writes = ((memory.argumentMemory | memory.hiddenMemory | memory.otherMemory) & Touch.write) !== 0;
    const attributes: Record<string, string> = {};
    if (printMemory(memory) !== "readwrite") attributes.memory = printMemory(memory);
    if (!this.#mayUnwind) attributes.nounwind = "";
    const ends = !this.#mayStall && !this.#callsItself && !hasCycle(this.parsed);
    if (ends || !writes && signature.attributes.has("mustprogress")) attributes.willreturn = "";
    const isFresh = origins.returned === Origin.fresh && (origins.escaping & Origin.fresh) === 0;
    return {
      attributes,
      parameters: signature.parameters.map((_, i) => this.#keywordsOf(i)),
      result: isFresh ? ["noalias"] : [],
    };
  }

  #touchOf(origins: number): Touch {
    return (this.#read & origins ? Touch.read : Touch.none) | (this.#written & origins ? Touch.write : Touch.none);
  }

  #keywordsOf(index: number): string[] {
    const origin = originOfParameter(index);
    const { of, escaping, returned } = this.origins;
    if (origin === 0 || of(this.parsed.body.parameters[index]) !== origin || escaping & origin) return [];
    const keywords = [["readnone"], ["readonly"], ["writeonly"], []][this.#touchOf(origin)];
    return returned & origin ? keywords : ["nocapture", ...keywords];
  }

  #touch(origins: number, touch: Touch): void {
    if (touch & Touch.read) this.#read |= origins;
    if (touch & Touch.write) this.#written |= origins;
  }

  #touchAt(address: Value, touch: Touch): void {
    this.#touch(this.origins.of(address) || Origin.unknown, touch);
  }

  #visit(instruction: Instruction): void {
    switch (instruction.opcode) {
      case "load":
      case "store":
        if (!isPlain(instruction.access)) return this.#doAnything();
        return this.#touchAt(instruction.operands.at(-1)!, instruction.opcode === "load" ? Touch.read : Touch.write);
      case "call":
      case "invoke":
        return this.#visitCall(instruction);
      case "cmpxchg":
      case "atomicrmw":
      case "fence":
      case "va_arg":
        return this.#doAnything();
      default:
        if (instruction.opcode === "resume" || instruction.opcode === "callbr" || isFuncletPad(instruction)) {
          this.#mayUnwind = true;
          this.#doAnything();
        }
    }
  }

  #doAnything(): void {
    this.#touch(~0, Touch.both);
    this.#hidden = Touch.both;
    this.#mayStall = true;
  }

  #visitCall(call: Call): void {
    if (calleeOf(call)?.index === this.owner.index && call.signature.type === this.owner.signature.type) {
      this.#callsItself = true;
      // Each pointer that is passed has escaped, but the copy for `byval` is made here.
      call.signature.parameters.forEach(({ byval }, i) => byval && this.#touchAt(call.operands[i + 1], Touch.read));
      return;
    }
    const { hiddenMemory, otherMemory, mayUnwind, willReturn } = effectsOf(call);
    this.#hidden |= hiddenMemory;
    this.#touch(Origin.unknown, otherMemory);
    for (let i = 1; i < call.operands.length; i++) {
      const { type } = call.operands[i];
      const isPointer = (type.kind === "vector" ? type.element : type).kind === "pointer";
      if (isPointer) this.#touchAt(call.operands[i], touchThrough(call, i - 1));
    }
    this.#mayUnwind ||= mayUnwind && !this.#catchesAll(call);
    this.#mayStall ||= !willReturn;
  }

  /** Otherwise the unwinder's search goes on to the callers, whatever the handler would do. */
  #catchesAll({ opcode, targets }: Call): boolean {
    const pad = opcode === "invoke" ? padOf(this.parsed.body.blocks[targets[1]]) : undefined;
    return pad?.opcode === "landingpad" &&
      pad.clauses.some((clause, i) => clause === "catch" && pad.operands[i].kind === "zero");
  }
}

/** Requires: this body is the one that runs. */
export function inferFacts(parsed: Parsed, owner: GlobalFunction): Facts | undefined {
  const origins = findOrigins(parsed, owner.signature);
  return origins && new Inference(parsed, owner, origins).run();
}
