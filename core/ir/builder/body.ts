/**
 * A function's body while it is being built: its blocks, its values, and where the next instruction goes.
 *
 * Each instruction is checked as it arrives. What depends on the whole graph waits for `finish`, so the calls that such
 * a check could blame leave their stacks behind, and an instruction's position is its place among those.
 *
 * @module
 */

import { groupBy } from "../../support/collections.ts";
import { NO_POSITION } from "../../support/refusal.ts";
import { type Draft, draftInstruction } from "../drafts.ts";
import type { Body, Instruction, Phi, Terminator } from "../instruction.ts";
import type { Global, GlobalFunction } from "../module.ts";
import { type Type, VOID } from "../type.ts";
import type { Local, Value } from "../value.ts";
import { verifyBody } from "../verify.ts";
import { verifyInstruction } from "../verify/instructions.ts";
import type { FunctionNotes, Showing, Variable } from "./debug/notes.ts";
import { BuilderError, checking, mistake } from "./mistake.ts";
import { localName, UniqueNames } from "./names.ts";

/** A place to branch to. */
export interface Block {
  /** Its label, which no other block or value of the function has. */
  readonly name: string;
}

interface BlockDraft extends Block {
  readonly index: number;
  readonly instructions: Instruction[];
  readonly site: Error;
  isEnded: boolean;
}

const ENDINGS: ReadonlySet<string> = new Set(["ret", "br", "switch", "resume", "unreachable", "invoke"]);

function callSite(): Error {
  return new Error("The mistake was made here");
}

/** Refuses a constant that holds the address of another module's global. */
export function checkGlobals(value: Value, globals: readonly Global[]): void {
  if (value.kind === "global" && globals[value.global.index] !== value.global) {
    mistake(`"@${value.global.name}" belongs to another module`);
  }
  if (value.kind === "aggregate") { for (const member of value.members) checkGlobals(member, globals); }
}

export class BodyDraft {
  readonly parameters: readonly Local[];
  current: BlockDraft;
  readonly #blocks: BlockDraft[] = [];
  /** The allocas of the variables, which go before all else in the entry block. */
  readonly #variables: Instruction[] = [];
  readonly #locals: { readonly local: Local; readonly home: number; name: string | undefined }[] = [];
  readonly #sites: Error[] = [];
  readonly #names = new UniqueNames();

  constructor(
    readonly owner: GlobalFunction,
    private readonly globals: readonly Global[],
    readonly notes?: FunctionNotes,
  ) {
    this.current = this.addBlock("entry");
    this.parameters = owner.signature.type.parameters.map((type) => this.#newLocal(type, 0));
  }

  addBlock(name: string): BlockDraft {
    const index = this.#blocks.length;
    const label = this.#names.take(localName(name));
    this.#blocks.push({ name: label, index, instructions: [], site: callSite(), isEnded: false });
    return this.#blocks[index];
  }

  own(block: Block): BlockDraft {
    const draft = block as BlockDraft;
    return this.#blocks[draft.index] === draft ? draft : mistake(`"%${block.name}" is a block of another function`);
  }

  target(block: Block): number {
    return this.own(block).index || mistake("Nothing may branch to the entry block");
  }

  #newLocal(type: Type, home: number): Local {
    const local: Local = { kind: "local", type, index: this.#locals.length };
    this.#locals.push({ local, home, name: undefined });
    return local;
  }

  /** Gives the block that defines the value: the entry for a constant. */
  homeOf(value: Value): number {
    if (value.kind !== "local") {
      checkGlobals(value, this.globals);
      return 0;
    }
    const known = this.#locals[value.index];
    return known?.local === value ? known.home : mistake("This value belongs to another function");
  }

  name(value: Value, name: string): void {
    this.homeOf(value);
    if (value.kind === "local") this.#locals[value.index].name = this.#names.take(localName(name));
  }

  check(instruction: Draft<Instruction>): void {
    const { index, name, isEnded } = this.current;
    const { operands, opcode } = instruction;
    if (isEnded) mistake(`Cannot add ${opcode}: the block "%${name}" has ended`);
    let mayBeBlamed = opcode === "phi" || opcode === "call" && instruction.tail === "musttail" || ENDINGS.has(opcode);
    for (const operand of operands) {
      const home = this.homeOf(operand);
      mayBeBlamed ||= home !== index && home !== 0;
    }
    checking(() => verifyInstruction(instruction, this.owner));
    if (mayBeBlamed) instruction.position = this.#sites.push(callSite()) - 1;
  }

  /** Requires: it has been checked. */
  append(instruction: Draft<Instruction>): Local | undefined {
    const { current } = this;
    const { opcode, type } = instruction;
    const last = current.instructions.at(-1);
    if ((opcode === "phi" || opcode === "landingpad") && last && last.opcode !== "phi") {
      mistake(`Invalid ${opcode}: only phis may come before it in its block`);
    }
    current.instructions.push(instruction);
    this.notes?.locate(current.index, instruction);
    current.isEnded = ENDINGS.has(opcode);
    instruction.result = type === VOID ? undefined : this.#newLocal(type, opcode === "invoke" ? -1 : current.index);
    return instruction.result;
  }

  addVariable(alloca: Draft<Instruction>): Local {
    checking(() => verifyInstruction(alloca, this.owner));
    this.#variables.push(alloca);
    alloca.result = this.#newLocal(alloca.type, 0);
    return alloca.result;
  }

  /** Tells debuggers of a value at this point. `variable` is called once the value has been checked. */
  show(kind: Showing["kind"], value: Value, variable: () => Variable): Variable {
    const { index: block, name, instructions, isEnded } = this.current;
    if (isEnded) mistake(`Cannot show a variable: the block "%${name}" has ended`);
    const home = this.homeOf(value);
    const shown = variable();
    const site = home === block || home === 0 ? NO_POSITION : this.#sites.push(callSite()) - 1;
    this.notes!.showings.push({ kind, variable: shown, value, block, after: instructions.length, site });
    return shown;
  }

  /** The body with a use of each value that is shown in another block, so that the verifier checks its dominance. */
  #withShownUses(body: Body): Body {
    const doubtful = this.notes?.showings.filter(({ site }) => site !== NO_POSITION) ?? [];
    if (doubtful.length === 0) return body;
    const byBlock = groupBy(doubtful, ({ block }) => block);
    const blocks = body.blocks.map(({ name, instructions }, block) => {
      // A value from another block is there at the end of this one just if it is at the start.
      const uses = (byBlock.get(block) ?? []).map(({ value, site }) =>
        draftInstruction("freeze", value.type, [value], site)
      );
      return { name, instructions: [...instructions.slice(0, -1), ...uses, instructions.at(-1)!] };
    });
    return { ...body, blocks };
  }

  /** IR wants a phi's value once for each edge, where people give it once for each block. */
  #forEachEdge(phi: Phi, block: number): Phi {
    const entries = phi.blocks.flatMap((from, i) => {
      const edges = (this.#blocks[from].instructions.at(-1) as Terminator).targets.filter((to) => to === block);
      return Array<number>(edges.length || 1).fill(i);
    });
    return { ...phi, blocks: entries.map((i) => phi.blocks[i]), operands: entries.map((i) => phi.operands[i]) };
  }

  finish(): Body {
    const open = this.#blocks.find(({ isEnded }) => !isEnded);
    if (open) {
      const message = `The block "%${open.name}" of "@${this.owner.name}" has no end: give it a branch or a return`;
      throw new BuilderError(message, { cause: open.site });
    }
    const body: Body = {
      parameters: this.parameters,
      blocks: this.#blocks.map(({ name, index, instructions }) => ({
        name,
        instructions: (index === 0 ? [...this.#variables, ...instructions] : instructions)
          .map((each) => each.opcode === "phi" ? this.#forEachEdge(each, index) : each),
      })),
      localCount: this.#locals.length,
      localName: ({ index }) => this.#locals[index].name ??= this.#names.take(`v${index}`),
    };
    checking(
      () => verifyBody(this.owner, this.#withShownUses(body)),
      ({ position }) => position === NO_POSITION ? undefined : this.#sites[position],
    );
    return body;
  }
}
