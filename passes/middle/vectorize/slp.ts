/**
 * Superword-level parallelism, bottom up: adjacent stores become one vector store, and so on through their operands for
 * as long as those are alike. The running totals of a loop are seeds too.
 *
 *     p[0] = a[0] * k + x;  p[1] = a[1] * k + y     p[0..1] = a[0..1] * <k, k> + <x, y>
 *
 * @module
 */

import type { Instruction, MemoryInstruction, Phi } from "../../../core/ir/instruction.ts";
import type { Type } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { groupBy } from "../../../core/support/collections.ts";
import type { Lowering } from "../../../core/target/target.ts";
import type { VectorCosts } from "../../../core/target/vector_costs.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor, incomingFrom } from "../editor.ts";
import { costsFor, laneBitsOf, operationOf } from "./costs.ts";
import { areAlike, inputsOf, isLanewise } from "./lanewise.ts";
import { Survey } from "./survey.ts";
import { type Bundle, isPlainAccess, type Site, Tree } from "./tree.ts";

/** How many runs a store is tried against. */
const MOST_OPEN_RUNS = 16;
/** A stored pair of integers gains little, and a wide load stalls on narrow stores just before it. So it must gain more. */
const LEAST_GAIN = 2.5, LEAST_GAIN_OF_INTEGER_PAIRS = 6;

/** The operations that are as quick on vectors as on scalars, which matters where each trip waits for the last. */
const ACCUMULATING = ["add", "sub", "xor", "or", "and", "fadd", "fsub", "fmuladd"];
const LONGEST_ACCUMULATION = 4;

function isNumber(type: Type, lowering: Lowering): boolean {
  return (type.kind === "integer" || type.kind === "float") && laneBitsOf(type, lowering) >= 8;
}

/** For each innermost loop of one block, by type: the phis that add up something besides a constant. */
function totalsOf({ body, flow }: Parsed, lowering: Lowering): Phi[][] {
  return body.blocks.flatMap(({ instructions }, block) => {
    if (flow.loop[block] !== block || instructions[1]?.opcode !== "phi" || !flow.predecessors[block].includes(block)) {
      return [];
    }
    const definitions = new Map(instructions.map((each) => [each.result as Value, each]));
    const leadsTo = (phi: Phi, value: Value, steps: number): boolean => {
      const made = definitions.get(value);
      if (made === phi || made === undefined || steps === 0 || !ACCUMULATING.includes(operationOf(made))) {
        return made === phi;
      }
      const inputs = inputsOf(made);
      return inputs.every(({ kind }) => kind === "local") && inputs.some((input) => leadsTo(phi, input, steps - 1));
    };
    const totals = instructions.filter((each): each is Phi =>
      each.opcode === "phi" && isNumber(each.type, lowering) &&
      leadsTo(each, incomingFrom(each, block), LONGEST_ACCUMULATION)
    );
    return [...groupBy(totals, ({ type }) => type).values()].filter(({ length }) => length > 1);
  });
}

/** By block: the stores of numbers that were computed, where there are several. Mere copies are the combiner's. */
function storesOf({ body }: Parsed, lowering: Lowering): MemoryInstruction[][] {
  const isSeed = (each: Instruction): boolean => {
    if (each.opcode !== "store" || !isPlainAccess(each)) return false;
    return each.operands[0].kind === "local" && isNumber(each.operands[0].type, lowering);
  };
  const lists = body.blocks.map(({ instructions }) => instructions.filter(isSeed) as MemoryInstruction[]).filter((
    { length },
  ) => length > 1);
  if (lists.length === 0) return lists;
  const stored = new Set(lists.flat().map(({ operands }) => operands[0]));
  const makers = new Map<Value, Instruction>();
  for (const { instructions } of body.blocks) {
    for (const each of instructions) {
      if (each.result && stored.has(each.result) && (each.opcode === "phi" || isLanewise(each, lowering))) {
        makers.set(each.result, each);
      }
    }
  }
  const makerOf = ({ operands }: Instruction): Instruction => makers.get(operands[0])!;
  return lists.map((list) => list.filter(makerOf)).filter((list) =>
    list.some((store, i) =>
      list.slice(i + 1, i + MOST_OPEN_RUNS).some((other) => areAlike(makerOf(store), makerOf(other)))
    )
  );
}

/** The stores of one type at constant distances from each other, in the order of their addresses. */
function familiesOf(stores: readonly MemoryInstruction[], survey: Survey): MemoryInstruction[][] {
  const families: MemoryInstruction[][] = [];
  for (const store of stores) {
    const family = families.slice(-MOST_OPEN_RUNS).findLast(([first]) =>
      first.operands[0].type === store.operands[0].type && survey.distance(first, store) !== undefined
    );
    if (family) family.push(store);
    else families.push([store]);
  }
  return families.map((family) => family.sort((a, b) => survey.addressOf(a).offset - survey.addressOf(b).offset));
}

class Forest {
  readonly trees: Tree[] = [];
  readonly #taken = new Map<Instruction, Bundle | undefined>();

  constructor(readonly survey: Survey, readonly costs: VectorCosts) {}

  /** Takes the widest runs that pay, from the first on. */
  plant<Seed extends Instruction>(
    family: readonly Seed[],
    suits: (run: readonly Seed[], size: number) => boolean,
  ): void {
    const size = this.survey.aliases.sizeOf(family[0].operands[0].type);
    const isTaken = (start: number, lanes: number): boolean => {
      const run = family.slice(start, start + lanes);
      return run.length === lanes && suits(run, size) && this.#tryRun(run);
    };
    for (let start = 0; start < family.length;) {
      let lanes = this.costs.registerBits / 8 / size;
      while (lanes > 1 && !isTaken(start, lanes)) lanes /= 2;
      start += lanes;
    }
  }

  #tryRun(seeds: readonly Instruction[]): boolean {
    const tree = new Tree(this.survey, this.costs, this.#taken, seeds);
    const isIntegerPair = tree.stores.length === 2 && seeds[0].operands[0].type.kind === "integer";
    if (!(tree.gain >= (isIntegerPair ? LEAST_GAIN_OF_INTEGER_PAIRS : LEAST_GAIN))) return false;
    for (const [scalar, bundle] of tree.bundles) this.#taken.set(scalar, bundle);
    this.trees.push(tree);
    return true;
  }
}

function canBeOneStore(stores: readonly MemoryInstruction[], size: number, survey: Survey): boolean {
  const makers = stores.map(({ operands }) => survey.definitionOf(operands[0])!);
  return stores.every((store, lane) => survey.distance(stores[0], store) === lane * size) &&
    makers.every((maker) => areAlike(makers[0], maker)) && survey.canSink(stores, stores);
}

/** The scalars that are left unused go when the editor finishes. */
function install(editor: Editor, trees: readonly Tree[]): void {
  const stores = new Set<Instruction>(trees.flatMap((tree) => tree.stores));
  for (const [block, sites] of groupBy(trees.flatMap((tree) => tree.sites), (site) => site.block)) {
    const byIndex = groupBy(sites.toSorted((a, b) => rankOf(a) - rankOf(b)), (site) => site.index);
    editor.blocks[block].instructions = editor.blocks[block].instructions.flatMap((instruction, index) => [
      ...byIndex.get(index)?.flatMap(({ code }) => code.instructions) ?? [],
      ...stores.has(instruction) ? [] : [instruction],
    ]);
  }
  for (const tree of trees) for (const [{ result }, lane] of tree.extracted) editor.replace(result!, lane);
}

/** The lanes of phis are extracted before any other code at the same place, which may use them. */
function rankOf({ code: { instructions } }: Site): number {
  return instructions[0]?.opcode === "extractelement" ? 0 : 1;
}

export function vectorizeSuperwords(parsed: Parsed, context: Context): Parsed {
  const costs = costsFor(context.lowering);
  const seeds = costs ? storesOf(parsed, context.lowering) : [];
  const totals = costs ? totalsOf(parsed, context.lowering) : [];
  if (seeds.length + totals.length === 0) return parsed;
  const editor = new Editor(parsed, context);
  const survey = new Survey(editor);
  const forest = new Forest(survey, costs!);
  for (const family of seeds.flatMap((stores) => familiesOf(stores, survey))) {
    forest.plant(family, (stores, size) => canBeOneStore(stores, size, survey));
  }
  for (const family of totals) forest.plant(family, () => true);
  if (forest.trees.length === 0) return parsed;
  install(editor, forest.trees);
  return editor.finish();
}
