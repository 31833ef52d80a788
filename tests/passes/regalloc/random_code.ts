/** Random SSA code for the toy machine, with loops of any shape, jump tables and landing pads. */

import type { Code, EdgeKind, Instruction, MachineBlock, VirtualRegister } from "../../../core/machine/code.ts";
import type { Form, RegisterOperand } from "../../../core/machine/form.ts";
import { FIRST_VIRTUAL, type RegisterClass } from "../../../core/machine/register.ts";
import { analyzeControlFlow } from "../../../core/support/control_flow.ts";
import * as toy from "./toy_machine.ts";

export function randomCode(seed: number): Code {
  let state = seed;
  const below = (limit: number): number => {
    state = state + 0x9e3779b9 | 0;
    const mixed = Math.imul(state ^ state >>> 16, 0x21f0aaad);
    return (Math.imul(mixed ^ mixed >>> 15, 0x735a2d97) >>> 8) % limit;
  };
  const pick = <T>(items: readonly T[]): T => items[below(items.length)];

  const count = 1 + below(14), blockLength = 2 + below(10), reach = 3 + below(20);
  // A third of the programs keep to registers that do not overlap, and a third mostly to those that do.
  const mix = below(3);
  const operations = [toy.OPERATIONS, [...toy.OPERATIONS, ...toy.OVERLAPPING], toy.OVERLAPPING][mix];
  const plainClasses = [toy.INT, toy.INT, toy.FLOAT, toy.WIDE];
  const overlappingClasses = [toy.HALF, toy.HALF, toy.PAIR, toy.PAIR, toy.QUAD];
  const classes = [plainClasses, [...plainClasses, ...overlappingClasses], overlappingClasses][mix];
  // Each block leads to the next, save that one before a landing pad only unwinds to it.
  const isPad = Array.from({ length: count }, (_, block) => block > 0 && block < count - 1 && below(6) === 0);
  const plain = isPad.flatMap((pad, block) => pad || block === 0 ? [] : [block]);
  const pads = isPad.flatMap((pad, block) => pad ? [block] : []);
  const successors = isPad.map((_, block): number[] => {
    if (block === count - 1) return [];
    if (isPad[block + 1]) return [pick(plain), block + 1];
    if (pads.length > 0 && below(4) === 0) return [block + 1, pick(pads)];
    return [block + 1, ...Array.from({ length: pick([0, 1, 1, 1, 3]) }, () => pick(plain))];
  });
  const flow = analyzeControlFlow(successors);

  const virtuals: VirtualRegister[] = [];
  const fresh = (registers: RegisterClass, remat?: Instruction): number =>
    FIRST_VIRTUAL + virtuals.push({ class: registers, remat }) - 1;
  const parameters = isPad.map((_, block) =>
    Array.from({ length: block === 0 ? 0 : below(6) }, () => fresh(pick(classes)))
  );
  const constant = (): Instruction => ({ form: toy.CONSTANT, operands: [-1, BigInt(below(1000))], position: 0 });
  const passedOn: number[][] = [];

  const blocks = flow.order.map((block): MachineBlock => {
    const visible = [...passedOn[flow.dominator[block]] ?? [], ...parameters[block]], instructions: Instruction[] = [];
    const choose = (registers: RegisterClass, isMoved: boolean): number => {
      if (isMoved && registers === toy.INT && below(8) === 0) return fresh(registers, constant());
      const fitting = visible.filter((value) => {
        const { bank, bytes } = virtuals[value - FIRST_VIRTUAL].class;
        return bank === registers.bank && bytes === registers.bytes;
      });
      return pick(below(5) === 0 ? fitting : fitting.slice(-reach));
    };
    const emit = (form: Form): void => {
      const specs = form.operands as readonly RegisterOperand[];
      const operands = specs.map((spec) =>
        spec.kind === "use" ? choose(spec.class, spec.fixed >= 0 || spec.tiedTo >= 0) : fresh(spec.class)
      );
      instructions.push({ form, operands, position: 0 });
      if (form !== toy.INDIRECT) visible.push(...operands.filter((_, index) => specs[index].kind !== "use"));
    };
    const edgeTo = (target: number, kind: EdgeKind = "normal") => ({
      kind,
      target: flow.rank[target],
      arguments: parameters[target].map((parameter) => choose(virtuals[parameter - FIRST_VIRTUAL].class, true)),
      probability: 1 / successors[block].length,
    });

    if (block === 0 || isPad[block]) emit(block === 0 ? toy.RECEIVE : toy.CATCH);
    for (let left = below(blockLength); left > 0; left--) {
      if (below(8) > 0) emit(pick(operations));
      else {
        const remat = constant();
        visible.push(fresh(toy.INT, remat));
        instructions.push({ ...remat, operands: remat.operands.with(0, visible.at(-1)!) });
      }
    }
    const next = successors[block], unwinds = isPad[next[1]] ?? false;
    const unwinding = unwinds ? [edgeTo(next[1], "unwind")] : [];
    passedOn[block] = visible.slice();
    if (unwinds) emit(toy.CALL);
    if (unwinds && below(2) === 0) emit(toy.ADD);
    if (!unwinds && next.length !== 1) {
      emit(next.length === 0 ? toy.RETURN : next.length === 2 ? toy.BRANCH : toy.INDIRECT);
    }
    return {
      parameters: parameters[block],
      instructions,
      edges: unwinds ? [edgeTo(next[0]), ...unwinding] : next.map((target) => edgeTo(target)),
      frequency: pick([0.01, 0.5, 1, 1, 4]) * 8 ** flow.loopDepth[block],
      loopDepth: flow.loopDepth[block],
      label: undefined,
      landingPad: isPad[block] ? { cleanup: true, clauses: [], typeInfos: [] } : undefined,
    };
  });
  const tables = blocks.flatMap(({ edges }, block) => edges.length > 2 ? [{ block, edges: [...edges.keys()] }] : []);
  return { blocks, virtuals, slots: [], tables };
}
