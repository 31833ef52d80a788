/**
 * Turns one instance of a pattern into a question that is satisfiable just if the pattern is wrong.
 *
 * A pattern is right if, whenever its guard holds and its tree has defined behaviour, its instructions can be encoded,
 * touch only what they declare and what the tree does, and give the tree's value in every lane that is not poison.
 * For a fragment's pattern, its contract takes the place of that value.
 *
 * Where the tree leaves bits open, we take those that the instructions gave or found in the register. That can fail a
 * right pattern, but never pass a wrong one.
 *
 * @module
 */

import { Op } from "../../../../core/dag/op.ts";
import { i1, none, totalBits, type ValueType } from "../../../../core/dag/value_type.ts";
import * as v from "../../../../core/meaning/bits.ts";
import { type Bits, NotExpressible } from "../../../../core/meaning/bits.ts";
import { type Contract, type Meanings, NUMBER_BITS } from "../../../../core/meaning/meanings.ts";
import { anyPoison, type Lanes, packedBits } from "../../../../core/meaning/nodes.ts";
import { Guards } from "./guards.ts";
import type { Instance } from "./instances.ts";
import { type Matched, Matching, opIn } from "./matched.ts";
import type { Obligation } from "./obligations.ts";
import { contractOf, inRegister, Outputs, type Produced, promiseOf, valueOf } from "./outputs.ts";
import { Proof } from "./proof.ts";

/** A value as it should be, and as the instructions made it. */
export interface Comparison {
  readonly what: string;
  readonly type: ValueType;
  readonly wanted: Bits;
  readonly given: Bits;
}

export interface Claim {
  readonly proof: Proof;
  readonly matching: Matching;
  readonly comparisons: readonly Comparison[];
  /** It holds for just the inputs that show a fault. */
  readonly refutation: Bits;
}

/** The value, with what the instructions gave wherever it is poison. */
function filledFrom(given: Bits, { lanes, type }: Lanes): Bits {
  const whole = v.zext(given, totalBits(type));
  return v.packed(lanes.map(({ bits, poison }, i) => v.select(poison, v.slice(whole, i * type.bits, type.bits), bits)));
}

class Claimer {
  readonly comparisons: Comparison[] = [];
  readonly #flagsBefore: ReadonlyMap<string, Bits>;

  constructor(private readonly matching: Matching, private readonly outputs: Outputs, private readonly proof: Proof) {
    this.#flagsBefore = new Map(proof.flags);
  }

  run(contract: Contract | undefined): void {
    const { root, nodes } = this.matching;
    const result = this.outputs.run();
    for (const node of nodes) {
      this.#choose(node, node === root && result?.kind === "register" ? result.value : undefined);
    }
    if (contract) this.#keep(contract, result);
    else if (root.type === none) this.#haveEffects();
    else this.#give(result);
    if (contract ? contract.gives !== "condition" : root.operands.length === 0) {
      const areKept = [...this.#flagsBefore].map(([name, before]) => v.eq(this.proof.flags.get(name)!, before));
      this.proof.require(v.all(...areKept), "it changes the flags, and may come between a compare and its use");
    }
  }

  #choose({ choices, operands, type }: Matched, result: Bits | undefined): void {
    if (choices.length === 0) return;
    const source = v.zext(result ?? valueOf(this.outputs.registerOf(operands[0])), totalBits(type));
    choices.forEach((choice, i) => this.proof.premises.push(v.eq(choice, v.slice(source, i * type.bits, type.bits))));
  }

  #compare(what: string, type: ValueType, wanted: Bits, given: Bits): void {
    this.comparisons.push({ what, type, wanted, given });
    const pairs = [wanted, given].map((bits) => v.lanesOf(bits, type.lanes ? type.bits : v.widthOf(bits)));
    this.proof.require(v.all(...pairs[0].map((lane, i) => v.eq(lane, pairs[1][i]))), `${what} differs`);
  }

  #give(result: Produced | undefined): void {
    const { root } = this.matching;
    const register = valueOf(result);
    const width = totalBits(root.type);
    if (result!.kind !== "register" || v.widthOf(register) < width) {
      return this.proof.require(v.FALSE, `its result is in no register for ${root.type.name}`);
    }
    const given = v.low(register, width);
    this.#compare("the result", root.type, filledFrom(register, root.value), given);
    const isWellHeld = v.eq(inRegister(root, given, register, this.proof), register);
    this.proof.require(isWellHeld, "the rest of the result's register is not as other patterns assume");
    this.proof.require(v.not(this.outputs.taken), "it branches");
  }

  #haveEffects(): void {
    const { root, nodes } = this.matching;
    const store = nodes.find(({ typed }) => opIn(typed) === Op.store || opIn(typed) === Op.truncStore);
    if (store) {
      const { stored } = this.proof.memory;
      const { type } = store.value;
      const wanted = v.low(filledFrom(stored, store.value), v.widthOf(stored));
      this.#compare("what is stored", totalBits(type) === v.widthOf(stored) ? type : stored.type, wanted, stored);
    }
    const wanted = root === store ? v.FALSE : v.ne(packedBits(root.value), 0);
    this.#compare("whether it branches", i1, wanted, this.outputs.taken);
  }

  #keep(contract: Contract, result: Produced | undefined): void {
    const { proof, matching: { root } } = this;
    const node = packedBits(root.value);
    const promise = (claim: Bits): void => proof.require(v.or(anyPoison(root.value), claim), "it breaks its contract");
    switch (contract.gives) {
      case "address":
        return promise(v.all(...[0, contract.spare ?? 0].map((moved) => {
          return v.eq(this.#pointer(result, contract.bytes, moved), v.add(node, moved));
        })));
      case "memory": {
        const address = this.#pointer(result, undefined, 0);
        proof.require(
          v.eq(v.and(address, (contract.align?.(proof.target) ?? 1) - 1), 0),
          "its address may be misaligned",
        );
        return promise(v.eq(proof.load(address, v.widthOf(node) / 8, v.TRUE), node));
      }
      case "broadcast": {
        const lane = proof.load(this.#pointer(result, undefined, 0), contract.bits / 8, v.TRUE);
        return promise(v.eq(v.repeated(lane, v.widthOf(node)), node));
      }
      case "lowBits":
        return promise(v.eq(v.low(valueOf(result), contract.bits), v.low(node, contract.bits)));
      case "condition":
        proof.require(contract.isCode?.(valueOf(result)) ?? v.TRUE, "it gives no condition code");
        return promise(promiseOf(contract, valueOf(result), node, proof));
      default:
        return promise(promiseOf(contract, valueOf(result), node, proof));
    }
  }

  /** Where the result points, once it has been moved by so many bytes. */
  #pointer(result: Produced | undefined, bytes: number | undefined, moved: number): Bits {
    const { proof } = this;
    if (result?.kind === "pointer") {
      const suits = (result.bytes ?? bytes) === bytes && moved <= (result.spare ?? 0);
      proof.require(v.literal(suits, 1), "it passes on an address that promises less");
      return v.add(result.value, moved);
    }
    if (result?.kind !== "parts" || !proof.meanings.address) throw new NotExpressible("an address");
    const offset = v.add(result.parts.offset, v.literal(moved, NUMBER_BITS));
    return proof.meanings.address({ ...result.parts, offset }, bytes, {
      require: (claim, what) => proof.require(claim, `its address needs ${what}`),
      linked: (claim) => proof.linked(claim),
      anything: (width) => proof.anything(width),
    });
  }
}

/** Restricts a claim to some of its instance's inputs. */
export type Restriction = (matching: Matching) => Bits;

/** With `onlyGuard`, the claim is that the guard never holds. */
export function claimFor(
  { pattern, fragment, target }: Obligation,
  instance: Instance,
  meanings: Meanings,
  restriction: Restriction,
  onlyGuard = false,
): Claim {
  const proof = new Proof(target, meanings);
  const matching = new Matching(instance, proof);
  const guards = new Guards(matching, proof);
  const guard = guards.holds(pattern.when ?? 1);
  const claimer = new Claimer(matching, new Outputs(pattern, matching, guards, proof), proof);
  if (onlyGuard) proof.require(v.FALSE, "its guard holds");
  else if (v.unsignedValue(guard.claim) !== 0n) claimer.run(fragment ? contractOf(fragment, proof) : undefined);
  const fails = v.and(guard.claim, v.not(v.all(...proof.duties.map(({ claim }) => claim))));
  proof.require(v.not(guard.isUnchecked), "its guard shifts by a count that it has not checked");
  const refutation = v.all(v.or(guard.isUnchecked, fails), restriction(matching), ...proof.premises);
  return { proof, matching, comparisons: claimer.comparisons, refutation };
}
