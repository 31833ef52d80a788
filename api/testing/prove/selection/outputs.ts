/**
 * Runs a pattern's outputs as selection would emit them: in order, inner ones first, and a fragment afresh at each use.
 * A fragment is known only by its contract.
 *
 * @module
 */

import { Op } from "../../../../core/dag/op.ts";
import type { RegisterOperand } from "../../../../core/machine/form.ts";
import { familyOfClass, type RegisterClass } from "../../../../core/machine/register.ts";
import * as v from "../../../../core/meaning/bits.ts";
import { type Bits, NotExpressible } from "../../../../core/meaning/bits.ts";
import { type Argument, execute, registerHolding } from "../../../../core/meaning/execute.ts";
import { type Contract, NUMBER_BITS } from "../../../../core/meaning/meanings.ts";
import { anyPoison, packedBits } from "../../../../core/meaning/nodes.ts";
import type { AddressOutput, Emit, Output, Pattern } from "../../../../core/pattern/pattern.ts";
import type { Expression, Variable } from "../../../../core/pattern/term.ts";
import { nextPowerOfTwo } from "../../../../core/support/bits.ts";
import { DISPLACED, namesValue } from "../../../../passes/select/tile.ts";
import type { Guards } from "./guards.ts";
import { nodesOf } from "./instances.ts";
import { isMadeBy, type Matched, type Matching, opIn } from "./matched.ts";
import type { Proof } from "./proof.ts";

/** An address from a fragment also has the room that its contract leaves. */
export type Produced = Argument & { readonly class?: RegisterClass; readonly spare?: number };

const isVariable = (output: Output): output is Variable => typeof output === "object" && output.kind === "variable";

export function contractOf(fragment: string, { meanings }: Proof): Contract {
  const contract = meanings.fragments?.[fragment];
  if (contract === undefined) throw new NotExpressible(`the fragment ${fragment}`);
  return contract;
}

/** What a fragment's number or condition code is known to satisfy. */
export function promiseOf(
  contract: Extract<Contract, { promise: unknown }>,
  value: Bits,
  node: Bits,
  { flags }: Proof,
): Bits {
  const applies = contract.gives === "condition" && contract.onlyIf ? contract.onlyIf(node) : v.TRUE;
  return v.implies(applies, contract.promise(value, node, (name) => flags.get(name)!));
}

/** The register that holds this value of the node, with `rest` for any bits that are open. */
export function inRegister(node: Matched, value: Bits, rest: Bits, { meanings }: Proof): Bits {
  const held = { value, type: node.type, isMadeBy: (ops: readonly Op[]): Bits => isMadeBy(node, ops) };
  return registerHolding(meanings, held, rest);
}

export class Outputs {
  /** Whether some instruction went to its block. */
  taken: Bits = v.FALSE;
  readonly #registers = new Map<Matched, Produced>();
  readonly #fragments = new Map<Variable, string>();

  constructor(
    private readonly pattern: Pattern,
    private readonly matching: Matching,
    private readonly guards: Guards,
    private readonly proof: Proof,
  ) {
    for (const { term } of nodesOf(matching.root.typed)) {
      if (term.kind === "fragment") this.#fragments.set(term.name, term.fragment);
    }
  }

  /** The last output's value. */
  run(): Produced | undefined {
    return this.pattern.outputs.map((output) => this.#any(output)).at(-1);
  }

  #any(output: Output): Produced | undefined {
    if (isVariable(output) && (this.#fragments.has(output) || !namesValue(this.pattern.match, output))) {
      return this.#register(output);
    }
    if (typeof output === "object" && output.kind === "emit") return this.#instruction(output);
    return typeof output === "object" && output.kind === "address" ? this.#address(output) : this.#number(output);
  }

  registerOf(node: Matched): Produced {
    if (!this.#registers.has(node)) {
      const own = this.proof.target.legality.classes.get(node.type)!;
      const rest = this.proof.anything(this.proof.meanings.bitsIn(own.registers[0]));
      const value = inRegister(node, packedBits(node.value), rest, this.proof);
      this.#registers.set(node, { kind: "register", value, class: own });
    }
    return this.#registers.get(node)!;
  }

  #register(output: Output): Produced {
    if (!isVariable(output)) return this.#instruction(output as Emit)!;
    return this.#fragment(output) ?? this.registerOf(this.matching.bindings.get(output)!);
  }

  #number(output: Output): Produced {
    return this.#fragment(output) ?? { kind: "number", value: this.guards.number(output as Expression) };
  }

  #fragment(output: Output): Produced | undefined {
    const fragment = this.#fragments.get(output as Variable);
    if (fragment === undefined) return undefined;
    const { proof } = this;
    const contract = contractOf(fragment, proof);
    const node = this.matching.bindings.get(output as Variable)!;
    const bits = packedBits(node.value);
    const promised = (claim: Bits): void => void proof.premises.push(v.or(anyPoison(node.value), claim));
    switch (contract.gives) {
      case "address":
        return { kind: "pointer", value: bits, bytes: contract.bytes, spare: contract.spare };
      case "memory":
        return {
          kind: "pointer",
          value: proof.memory.place(proof.anyAddress(contract.align?.(proof.target)), bits).address,
        };
      case "broadcast":
        return { kind: "pointer", value: proof.memory.place(proof.anyAddress(), v.low(bits, contract.bits)).address };
      case "lowBits":
      case "register": {
        const own = proof.target.legality.classes.get(node.type)!;
        const any = proof.anything(proof.meanings.bitsIn(own.registers[0]));
        const value = contract.gives === "lowBits" ? v.inserted(any, v.low(bits, contract.bits)) : any;
        if (contract.gives === "register") promised(contract.promise(value, bits));
        return { kind: "register", value, class: own };
      }
      default: {
        const value = proof.anything(NUMBER_BITS);
        if (contract.gives === "condition") {
          proof.scrambleFlags();
          proof.premises.push(contract.isCode?.(value) ?? v.TRUE);
        }
        promised(promiseOf(contract, value, bits, proof));
        return { kind: "number", value };
      }
    }
  }

  #address(output: Output): Produced {
    if (isVariable(output)) return this.#fragment(output) ?? this.#address({ kind: "address", symbol: output });
    const { base, index, scale = 1, offset = 0, symbol, mode = "" } = output as AddressOutput;
    if (mode === DISPLACED) return this.#displaced(this.#address(base!), valueOf(this.#number(offset)));
    const [baseValue, indexValue] = [base, index].map((part) => part && valueOf(this.#register(part)));
    const named = symbol && this.matching.bindings.get(symbol);
    const own = named?.symbol ? v.sext(named.number, NUMBER_BITS) : 0;
    const parts = {
      base: baseValue,
      index: indexValue,
      scale: valueOf(this.#number(scale)),
      offset: v.add(valueOf(this.#number(offset)), own),
      symbol: named && (named.symbol ?? this.#pooled(named)),
      mode,
    };
    return { kind: "parts", parts };
  }

  #displaced(address: Produced, bytes: Bits): Produced {
    if (address.kind !== "pointer") throw new NotExpressible("a displaced address that no fragment gives");
    this.proof.require(v.within(bytes, 0, address.spare ?? 0), "an address is moved further than its fragment allows");
    return { ...address, value: v.add(address.value, v.low(bytes, this.proof.pointerBits)), spare: 0 };
  }

  #pooled(node: Matched): Bits {
    const op = opIn(node.typed);
    if (op !== Op.constant && op !== Op.vectorConstant) {
      throw new NotExpressible("a symbol that the tree does not name");
    }
    const bits = packedBits(node.value);
    const bytes = nextPowerOfTwo(Math.ceil(v.widthOf(bits) / 8));
    return this.proof.memory.place(this.proof.anyAddress(bytes), v.zext(bits, 8 * bytes)).address;
  }

  #use(output: Output, spec: RegisterOperand): Argument {
    const given = this.#register(output);
    if (given.class && familyOfClass(given.class) === familyOfClass(spec.class)) return given;
    this.proof.require(v.FALSE, `an operand in "${spec.class.name}" is given something else`);
    return { kind: "register", value: this.proof.anything(this.proof.meanings.bitsIn(spec.class.registers[0])) };
  }

  #instruction({ form, inputs }: Emit): Produced | undefined {
    const specs = form.operands;
    const operands: (Argument | undefined)[] = [];
    for (let at = 0, next = 0; at < specs.length; at++) {
      const spec = specs[at];
      if (spec.kind === "def" || spec.kind === "earlyDef") operands[at] = { kind: "register" };
      else if (spec.kind === "block" || spec.kind === "table") continue;
      else if (spec.kind === "symbol" || specs[at + 2]?.kind === "displacement") {
        operands[at] = this.#address(inputs[next++]);
        if (spec.kind !== "symbol") at += 2;
      } else operands[at] = spec.kind === "use" ? this.#use(inputs[next++], spec) : this.#number(inputs[next++]);
    }
    const { defs, taken } = execute(form, operands, this.proof.meanings, this.proof);
    this.taken = v.or(this.taken, taken);
    return defs[0] && { kind: "register", value: defs[0], class: (specs[0] as RegisterOperand).class };
  }
}

export function valueOf(produced: Produced | undefined): Bits {
  if (produced === undefined || produced.kind === "parts" || produced.value === undefined) {
    throw new NotExpressible("an output of the wrong kind");
  }
  return produced.value;
}
