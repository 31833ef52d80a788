/**
 * Grows a tree of bundles from its seeds, writes its vector code, and says what that would save.
 *
 * A bundle is like instructions of one block, one for each lane. Its vector is made where the last of them is, so
 * nothing is scheduled and accesses only ever move down. A scalar that something else uses is extracted, or stays if
 * that use comes too early.
 *
 * @module
 */

import { isPlain } from "../../../core/dag/access.ts";
import type { Computation, Instruction, MemoryInstruction, Phi } from "../../../core/ir/instruction.ts";
import { vectorType } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { VectorCosts } from "../../../core/target/vector_costs.ts";
import { incomingFrom } from "../editor.ts";
import { VectorCode } from "./code.ts";
import { operationOf, scalarCostOf } from "./costs.ts";
import { areAlike, fastMathOf, isLanewise, operate } from "./lanewise.ts";
import { columnsOf } from "./operands.ts";
import type { Place, Survey } from "./survey.ts";

export interface Bundle {
  readonly members: readonly Instruction[];
  /** Where its vector is made. */
  readonly site: Site;
  readonly vector: Value;
}

/** Code that goes just before the instruction at a place. */
export interface Site extends Place {
  readonly code: VectorCode;
}

const DEEPEST = 16;
const MOST_SCALARS = 400;
const MOST_USERS = 64;

export function isPlainAccess(instruction: Instruction): instruction is MemoryInstruction {
  const { opcode } = instruction;
  return (opcode === "load" || opcode === "store") && isPlain(instruction.access) &&
    instruction.access.addressSpace === 0;
}

export class Tree {
  readonly stores: readonly MemoryInstruction[];
  readonly sites: Site[] = [];
  /** By scalar. There is none for a store, or for a link that a chain has absorbed. */
  readonly bundles = new Map<Instruction, Bundle | undefined>();
  /** The scalars that lanes now stand for. */
  readonly extracted = new Map<Instruction, Value>();
  readonly #definitions = new Map<Value, Instruction>();
  readonly #gathered: (readonly [Instruction, Place])[] = [];
  readonly #unfilledPhis: (() => void)[] = [];
  #savings = 0;

  /**
   * `taken` has the bundles of the trees that were kept.
   * Requires: the seeds are phis of one block, or else stores that are adjacent, in order, and may sink.
   */
  constructor(
    private readonly survey: Survey,
    private readonly costs: VectorCosts,
    private readonly taken: ReadonlyMap<Instruction, Bundle | undefined>,
    private readonly seeds: readonly Instruction[],
  ) {
    const stores = this.stores = seeds.filter(isPlainAccess);
    if (stores.length === 0) this.#grow(seeds, 0);
    else {
      const site = this.#siteOf(stores);
      const value = this.#vectorOf(stores.map(({ operands }) => operands[0]), site, 0);
      site.code.store(value, this.#addressOf(stores, site), stores[0].access.align);
      for (const store of stores) this.bundles.set(store, undefined);
    }
    for (const fill of this.#unfilledPhis) fill();
    this.#settleScalars();
  }

  /** For each time that the seeds run. */
  get gain(): number {
    const { survey } = this;
    const cost = this.sites.reduce((sum, { block, code }) => sum + code.cost * survey.frequencyOf(block), 0);
    return (this.#savings - cost) / survey.frequencyOf(survey.placeOf(this.seeds[0]).block);
  }

  /** For code that `schedule` will move to where it runs only so often. */
  #discount({ block, code }: Site, frequency: number, write: () => Value): Value {
    const { cost } = code;
    const value = write();
    const saved = Math.max(0, this.survey.frequencyOf(block) - frequency);
    if (code.cost < Infinity) this.#savings += (code.cost - cost) * saved;
    return value;
  }

  #siteAt({ block, index }: Place): Site {
    const { editor } = this.survey;
    const { position } = editor.parsed.body.blocks[block].instructions[index];
    const site = { block, index, code: new VectorCode(editor, this.costs, position, this.#definitions) };
    this.sites.push(site);
    return site;
  }

  #siteOf(members: readonly Instruction[]): Site {
    return this.#siteAt(this.survey.placeOf(this.survey.lastOf(members)));
  }

  #isFree(instruction: Instruction): boolean {
    return !this.bundles.has(instruction) && !this.taken.has(instruction);
  }

  #bundleOf(instruction: Instruction): Bundle | undefined {
    return this.bundles.get(instruction) ?? this.taken.get(instruction);
  }

  /** From the last access's pointer, which alone is sure to be known there. */
  #addressOf(accesses: readonly MemoryInstruction[], { code }: Site): Value {
    const last = this.survey.lastOf(accesses);
    return code.offset(last.operands.at(-1)!, this.survey.distance(last, accesses[0])!);
  }

  /** The vector of the values, for code at `user`. */
  #vectorOf(values: readonly Value[], user: Site, depth: number): Value {
    const { survey } = this;
    const made = values.flatMap((value) => survey.definitionOf(value) ?? []);
    const isWhole = made.length === values.length && new Set(made).size === made.length;
    const bundle = isWhole ? this.#bundleOf(made[0]) ?? this.#grow(made, depth) : undefined;
    const lanes = made.map((member) => bundle?.members.indexOf(member) ?? -1);
    if (bundle?.members.length === values.length && !lanes.includes(-1)) {
      if (lanes.every((lane, i) => lane === i)) return bundle.vector;
      user.code.charge("permute", lanes.length, user.code.bitsOf(values[0].type));
      return user.code.shuffle(lanes, bundle.vector);
    }
    for (const scalar of made) this.#gathered.push([scalar, user]);
    const isSplat = values.every((value) => value === values[0]);
    const frequency = Math.max(1, ...made.map((scalar) => survey.frequencyOf(survey.placeOf(scalar).block)));
    return this.#discount(
      user,
      frequency,
      () => isSplat ? user.code.splat(values[0], values.length) : user.code.gather(values),
    );
  }

  #grow(members: readonly Instruction[], depth: number): Bundle | undefined {
    const { survey } = this;
    const [first] = members;
    const { block } = survey.placeOf(first);
    const fits = (member: Instruction): boolean =>
      this.#isFree(member) && survey.usersOf(member).length <= MOST_USERS && survey.placeOf(member).block === block &&
      areAlike(first, member);
    if (depth > DEEPEST || this.bundles.size > MOST_SCALARS || !members.every(fits)) return undefined;
    if (members.every(isPlainAccess)) return this.#growLoads(members);
    if (first.opcode === "phi") return this.#growPhis(members as Phi[], depth);
    const { lowering } = survey.editor.context;
    return members.every((member) => isLanewise(member, lowering)) ? this.#growOperation(members, depth) : undefined;
  }

  #note(members: readonly Instruction[], site: Site, vector: Value): Bundle {
    const bundle = { members, site, vector };
    for (const member of members) this.bundles.set(member, bundle);
    return bundle;
  }

  #growLoads(loads: readonly MemoryInstruction[]): Bundle | undefined {
    const { survey, stores } = this;
    const [{ type }] = loads;
    const offsetOf = (load: Instruction): number => survey.distance(loads[0], load) ?? NaN;
    const sorted = loads.toSorted((a, b) => offsetOf(a) - offsetOf(b));
    const size = survey.aliases.sizeOf(type);
    if (type.kind === "integer" && type.bits === 1) return undefined;
    if (!sorted.every((load, lane) => offsetOf(load) === offsetOf(sorted[0]) + lane * size)) return undefined;
    const end = survey.placeOf(survey.lastOf(loads)).index;
    const isBeforeStores = stores.some((store) => survey.placeOf(store).index > end);
    if (!survey.canSink(loads, isBeforeStores ? stores : [])) return undefined;
    const site = this.#siteOf(loads);
    const vector = site.code.load(
      vectorType(loads.length, type),
      this.#addressOf(sorted, site),
      sorted[0].access.align,
    );
    return this.#note(sorted, site, vector);
  }

  /** Their operands are left until later, since they may be bundles that are still growing. */
  #growPhis(phis: readonly Phi[], depth: number): Bundle | undefined {
    const { survey } = this;
    const { editor } = survey;
    const [{ blocks, type }] = phis;
    const { block } = survey.placeOf(phis[0]);
    const instructionsOf = (block: number): readonly Instruction[] => editor.parsed.body.blocks[block].instructions;
    if (
      blocks.length > 2 || blocks[0] === blocks[1] ||
      blocks.some((from) => instructionsOf(from).at(-1)!.opcode !== "br")
    ) return undefined;
    if (type.kind === "integer" && type.bits === 1) return undefined;
    const site = this.#siteAt({ block, index: survey.phiCounts[block] });
    const phi = editor.make<Phi>("phi", vectorType(phis.length, type), [], phis[0].position);
    phi.blocks = blocks;
    this.#unfilledPhis.push(() =>
      phi.operands = blocks.map((from) => {
        const end = this.#siteAt({ block: from, index: instructionsOf(from).length - 1 });
        return this.#vectorOf(phis.map((each) => incomingFrom(each, from)), end, depth + 1);
      })
    );
    return this.#note(phis, site, this.#siteAt({ block, index: 0 }).code.add(phi));
  }

  #growOperation(members: readonly Instruction[], depth: number): Bundle {
    const { columns, absorbed } = columnsOf(
      this.survey,
      members,
      (link) => this.#isFree(link) && !members.includes(link),
    );
    for (const scalar of [...members, ...absorbed]) this.bundles.set(scalar, undefined);
    const site = this.#siteOf(members);
    const { code } = site;
    const inputs = columns.map((column) => this.#vectorOf(column, site, depth + 1));
    const { type, indices } = members[0] as Computation;
    const flags = members.reduce((common, member) => common & fastMathOf(member), -1);
    const apply = (name: string, operands: readonly Value[]): Value =>
      operate(code, name, type, operands, { flags, indices });
    const [name, opposite] = new Set(members.map(operationOf));
    const vector = absorbed.length > 0 ? inputs.reduce((a, b) => apply(name, [a, b])) : apply(name, inputs);
    if (opposite === undefined) return this.#note(members, site, vector);
    code.charge("permute", members.length, code.bitsOf(type));
    const mask = members.map(({ opcode }, lane) => opcode === name ? lane : members.length + lane);
    return this.#note(members, site, code.shuffle(mask, vector, apply(opposite, inputs)));
  }

  /** Finds the scalars that stay, extracts those that others use, and counts the rest as saved. */
  #settleScalars(): void {
    const { survey, bundles } = this;
    const staying = new Set<Instruction>();
    /** With how often. */
    const wanted = new Map<Instruction, number>();
    const uses = [...this.#gathered];
    const placeOfUse = (user: Instruction): Place =>
      user.opcode === "phi" ? { block: survey.placeOf(user).block, index: Infinity } : survey.placeOf(user);
    for (const scalar of bundles.keys()) {
      for (const user of survey.usersOf(scalar)) if (!bundles.has(user)) uses.push([scalar, placeOfUse(user)]);
    }
    for (const [scalar, { block, index }] of uses) {
      if (!bundles.has(scalar) || staying.has(scalar)) continue;
      const site = bundles.get(scalar)?.site;
      const isInTime = site && (scalar.opcode === "phi" || block !== site.block || index > site.index);
      if (isInTime && scalar.opcode !== "load") {
        wanted.set(scalar, Math.max(wanted.get(scalar) ?? 0, survey.frequencyOf(block)));
        continue;
      }
      staying.add(scalar);
      for (const operand of scalar.operands) {
        const made = survey.definitionOf(operand);
        if (made) uses.push([made, survey.placeOf(scalar)]);
      }
    }
    for (const [scalar, bundle] of bundles) {
      if (staying.has(scalar)) continue;
      this.#savings += scalarCostOf(scalar) * survey.frequencyOf(survey.placeOf(scalar).block);
      if (!wanted.has(scalar)) continue;
      const { site, vector, members } = bundle!;
      const extract = (): Value => site.code.extract(vector, members.indexOf(scalar));
      this.extracted.set(scalar, this.#discount(site, wanted.get(scalar)!, extract));
    }
  }
}
