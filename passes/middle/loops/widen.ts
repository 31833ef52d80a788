/**
 * Widens counters that index memory to the width of a pointer, so that no extension stays in the loop.
 *
 * An extension is pushed up through the operations that cannot wrap, and through the counter's phi, until it reaches
 * values that the loop does not change. Each narrow value on the way becomes the truncation of its wide twin.
 *
 *     i = phi 0, j         I = phi 0, J
 *     j = add nsw i, 1     J = add nsw I, 1
 *     x = sext i           x = I
 *
 * @module
 */

import { isSignedCondition } from "../../../core/dag/condition.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { redraft } from "../../../core/ir/drafts.ts";
import type { Computation, Instruction, Phi } from "../../../core/ir/instruction.ts";
import { type IntegerType, integerType } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { NO_BLOCK } from "../../../core/support/control_flow.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor, incomingFrom } from "../editor.ts";
import { isNonNegative, staysInRange } from "./facts.ts";
import { nestOf } from "./form.ts";
import type { Loop, Nest } from "./loop.ts";
import { emitResized } from "./sum.ts";

const MOST_DEPTH = 8;

/** One thing for zero extension, and one for sign extension. */
type BySign<T> = readonly [T, T];

class Widener {
  readonly #type: IntegerType;
  readonly #loops: ReadonlyMap<number, Loop>;
  readonly #counts: BySign<Map<Value, boolean>> = [new Map(), new Map()];
  readonly #twins: BySign<Map<Value, Local>> = [new Map(), new Map()];
  /** By the instruction that they go before. */
  readonly #added = new Map<Instruction, Instruction[]>();
  readonly #changed = new Map<Instruction, Instruction>();
  readonly #extensions = new Map<string, Value>();
  /** Twins that have no operands yet. */
  readonly #unfilled: [narrow: Computation | Phi, isSigned: boolean, operands: Value[]][] = [];
  #lazyEditor: Editor | undefined;

  constructor(readonly nest: Nest) {
    this.#type = integerType(nest.context.lowering.pointer.bits);
    this.#loops = new Map(nest.loops.map((loop) => [loop.header, loop]));
  }

  get #editor(): Editor {
    return this.#lazyEditor ??= new Editor(this.nest.parsed, this.nest.context);
  }

  run(): Parsed | undefined {
    const { order, loop } = this.nest.parsed.flow;
    const blocks = order.filter((block) => loop[block] !== NO_BLOCK);
    for (const block of blocks) for (const instruction of this.nest.instructionsOf(block)) this.#widenUse(instruction);
    if (this.#lazyEditor === undefined) return undefined;
    for (const [narrow, isSigned, operands] of this.#unfilled) this.#fill(narrow, isSigned, operands);
    for (const block of blocks) {
      for (const each of this.nest.instructionsOf(block)) if (each.opcode === "icmp") this.#widenComparison(each);
    }
    for (const block of this.#editor.blocks) {
      block.instructions = block.instructions.flatMap((
        each,
      ) => [...this.#added.get(each) ?? [], this.#changed.get(each) ?? each]);
    }
    return this.#editor.finish();
  }

  #widenUse(user: Instruction): void {
    const { opcode, operands } = user;
    if ((opcode === "sext" || opcode === "zext") && user.type === this.#type) {
      const either = (): boolean =>
        opcode === "zext" && (user.flags & Flag.nneg) !== 0 || isNonNegative(this.nest, operands[0], user);
      const isSigned = [true, false].find((sign) =>
        this.#isCounted(operands[0], sign) && (sign === (opcode === "sext") || either())
      );
      if (isSigned !== undefined) this.#editor.replace(user.result!, this.#twinOf(operands[0], isSigned));
    } else if (opcode === "getelementptr" && operands.some((index) => this.#isCounted(index, true))) {
      const wide = operands.map((index) => this.#isCounted(index, true) ? this.#twinOf(index, true) : index);
      this.#changed.set(user, redraft(user, wide));
    }
  }

  /** Whether the value comes from a counter by operations that an extension can be pushed through. */
  #isCounted(value: Value, isSigned: boolean, depth = 0): boolean {
    if (value.kind !== "local" || value.type.kind !== "integer" || value.type.bits >= this.#type.bits) return false;
    const known = this.#counts[+isSigned];
    if (known.has(value)) return known.get(value)!;
    const definition = this.nest.definitionOf(value);
    const isCounted = definition !== undefined && depth < MOST_DEPTH &&
      (definition.opcode === "phi" ? this.#isCounter(definition, isSigned) : isArithmetic(definition) &&
        definition.operands.some((operand) => this.#isCounted(operand, isSigned, depth + 1)) &&
        this.#cannotWrap(definition, isSigned));
    known.set(value, isCounted);
    return isCounted;
  }

  #isCounter(phi: Phi, isSigned: boolean): boolean {
    const loop = this.#loops.get(this.nest.homeOf(phi.result!));
    let value = loop && incomingFrom(phi, loop.latch);
    for (let length = 0; value !== undefined && length < MOST_DEPTH; length++) {
      const step = this.nest.definitionOf(value);
      if (step?.opcode !== "add" && step?.opcode !== "sub" || !this.#cannotWrap(step, isSigned)) return false;
      const [first, second] = step.operands;
      if (first === phi.result || second === phi.result) return true;
      value = this.nest.isInvariant(loop!, first) ? second : first;
    }
    return false;
  }

  #cannotWrap(operation: Computation, isSigned: boolean): boolean {
    if (operation.opcode === "or") return (operation.flags & Flag.disjoint) !== 0;
    return isFlagged(operation, isSigned) || staysInRange(this.nest, operation, isSigned);
  }

  #listBefore(instruction: Instruction): Instruction[] {
    return this.#added.get(instruction) ?? this.#added.set(instruction, []).get(instruction)!;
  }

  /** Requires: the value is counted. */
  #twinOf(value: Value, isSigned: boolean): Local {
    const known = this.#twins[+isSigned].get(value);
    if (known !== undefined) return known;
    const editor = this.#editor;
    const narrow = this.nest.definitionOf(value) as Computation | Phi;
    const operands: Value[] = [];
    const twin = editor.make<Computation | Phi>(narrow.opcode, this.#type, operands, narrow.position);
    if (narrow.opcode === "phi") Object.assign(twin, { blocks: narrow.blocks });
    else Object.assign(twin, { flags: narrow.opcode === "or" ? Flag.disjoint : Flag.nsw });
    this.#listBefore(narrow).push(twin as Instruction);
    this.#unfilled.push([narrow, isSigned, operands]);
    this.#twins[+isSigned].set(value, twin.result!);
    if (!this.#twins[+!isSigned].has(value)) {
      const place = narrow.opcode !== "phi"
        ? narrow
        : this.nest.instructionsOf(this.nest.homeOf(value)).find(({ opcode }) => opcode !== "phi")!;
      const list: Instruction[] = [];
      const flags = isSigned ? Flag.nsw : Flag.nuw;
      editor.replace(
        value as Local,
        editor.compute(list, "trunc", value.type, [twin.result!], narrow.position, { flags }),
      );
      if (narrow.opcode === "phi") this.#listBefore(place).unshift(list[0]);
      else this.#listBefore(place).push(list[0]);
    }
    return twin.result!;
  }

  #fill(narrow: Computation | Phi, isSigned: boolean, operands: Value[]): void {
    narrow.operands.forEach((operand, i) => {
      if (narrow.opcode === "phi") {
        const from = narrow.blocks[i];
        return void operands.push(this.#wide(operand, isSigned, from, this.nest.instructionsOf(from).at(-1)!));
      }
      // Without a flag, it is the signed constant that is known not to make it wrap.
      const isSignedHere = isSigned || i === 1 && narrow.opcode !== "or" && !isFlagged(narrow, isSigned);
      operands.push(this.#wide(operand, isSignedHere, this.nest.homeOf(narrow.result!), narrow));
    });
  }

  #wide(value: Value, isSigned: boolean, block: number, user: Instruction): Value {
    return this.#isCounted(value, isSigned)
      ? this.#twinOf(value, isSigned)
      : this.#extended(value, isSigned, block, user);
  }

  /** Extends the value outside of all the loops around the user that do not change it. */
  #extended(value: Value, isSigned: boolean, block: number, user: Instruction): Value {
    const { nest } = this;
    let place = user;
    for (let loop; (loop = this.#loops.get(nest.parsed.flow.loop[block])) && nest.isInvariant(loop, value);) {
      block = loop.preheader;
      place = nest.instructionsOf(block).at(-1)!;
    }
    const key = value.kind === "local" && place !== user ? `${value.index} ${isSigned} ${block}` : undefined;
    let extension = key === undefined ? undefined : this.#extensions.get(key);
    if (extension === undefined) {
      const list: Instruction[] = [];
      extension = emitResized({ editor: this.#editor, list, at: place.position }, { value, isSigned }, this.#type.bits);
      // A twin is already in the list before its narrow instruction, and needs this first.
      const before = this.#listBefore(place);
      const twin = before.findIndex(({ opcode }) => opcode !== "trunc");
      before.splice(place === user && user.result && twin >= 0 ? twin : before.length, 0, ...list);
      if (key !== undefined) this.#extensions.set(key, extension);
    }
    return extension;
  }

  /** A comparison of a widened value with a fixed one is made wide too, so that its trip count is. */
  #widenComparison(test: Computation): void {
    const { nest } = this;
    const block = nest.homeOf(test.result!);
    const loop = this.#loops.get(nest.parsed.flow.loop[block]);
    const [condition] = test.indices;
    for (const isSigned of loop === undefined ? [] : [true, false]) {
      const twins = test.operands.map((operand) => this.#twins[+isSigned].get(operand));
      if (twins.every((twin) => twin === undefined)) continue;
      if (!test.operands.every((operand, i) => twins[i] || nest.isInvariant(loop!, operand))) continue;
      // Sign extension keeps the unsigned order too.
      if (!isSigned && isSignedCondition(condition)) continue;
      const operands = test.operands.map((operand, i) => twins[i] ?? this.#extended(operand, isSigned, block, test));
      return void this.#changed.set(test, redraft(test, operands));
    }
  }
}

function isArithmetic(instruction: Instruction): instruction is Computation {
  const { opcode } = instruction;
  return opcode === "add" || opcode === "sub" || opcode === "mul" || opcode === "or" ||
    opcode === "shl" && instruction.operands[1].kind === "scalar";
}

function isFlagged({ flags }: Computation, isSigned: boolean): boolean {
  return (flags & (isSigned ? Flag.nsw : Flag.nuw)) !== 0;
}

export function widenCounters(parsed: Parsed, context: Context): Parsed {
  // On a GPU a wide counter takes two registers, and two instructions to step.
  if (context.lowering.target.addressSpaces !== undefined) return parsed;
  const nest = nestOf(parsed, context);
  return nest.loops.length > 0 && new Widener(nest).run() || parsed;
}
