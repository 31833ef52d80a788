/**
 * Symbolic execution of one instruction: each line of its form in turn, by the target's meanings.
 *
 * Lines may jump forward, so each write is guarded by the condition under which its line is reached. The form's own
 * declaration is held to what the lines do: a register or a flag that it writes must be declared, and a use that it
 * reads late sees whichever def the allocator may have put in the same register.
 *
 * @module
 */

import type { Form, RegisterOperand } from "../machine/form.ts";
import { type Hole, type Line, type Token, type Tokens, wordOf } from "../machine/line.ts";
import { familyOfClass, hasRegister, NO_REGISTER, type Register } from "../machine/register.ts";
import * as v from "./bits.ts";
import { type Bits, NotExpressible } from "./bits.ts";
import {
  type AddressParts,
  type Conditions,
  type Held,
  type Meanings,
  NUMBER_BITS,
  type Processor,
} from "./meanings.ts";

/** All that lasts from one instruction to the next, besides their operands. */
export interface World extends Conditions {
  readonly flags: Map<string, Bits>;
  /** What a register holds that is no operand. */
  initial(register: Register): Bits;
  /** Whether any instruction may overwrite the register without saying so. */
  isScratch(register: Register): boolean;
  nextAddress(): Bits;
  load(address: Bits, bytes: number, isReached: Bits): Bits;
  store(address: Bits, value: Bits, isReached: Bits): void;
}

/** What fills one operand of a form. An address's is at the index of its base. */
export type Argument =
  /** A def has no value. `register` is set once one has been assigned. */
  | { readonly kind: "register"; readonly value?: Bits; readonly register?: Register }
  | { readonly kind: "number"; readonly value: Bits }
  | { readonly kind: "parts"; readonly parts: AddressParts }
  /** An address of which only a fragment's contract is known. */
  | { readonly kind: "pointer"; readonly value: Bits; readonly bytes?: number };

export interface Outcome {
  readonly defs: readonly Bits[];
  /** The registers that it named or was assigned, as it left them. */
  readonly written: ReadonlyMap<Register, Bits>;
  /** Whether it went to its block. */
  readonly taken: Bits;
}

/** One register, physical or not. */
interface Place {
  /** The def that it is, or else the use. */
  spec: RegisterOperand | undefined;
  readonly register: Register;
  /** What a use brought. */
  input: Bits | undefined;
  value: Bits;
  isWritten: Bits;
}

export function execute(
  form: Form,
  operands: readonly (Argument | undefined)[],
  meanings: Meanings,
  world: World,
): Outcome {
  return new Execution(form, operands, meanings, world).run();
}

export function sharesFlags({ fragments = {} }: Meanings): boolean {
  return Object.values(fragments).some((contract) => contract?.gives === "condition");
}

/** The register that holds a value, with `rest` for any bits that may be anything. */
export function registerHolding({ inRegister }: Meanings, held: Held, rest: Bits): Bits {
  return inRegister?.(held, rest) ?? v.inserted(rest, held.value);
}

function tokensOf(operand: Tokens | Token): Tokens {
  return "kind" in operand ? [operand] : operand;
}

function holeWithin(operand: Tokens | Token): Hole | undefined {
  const inner = (token: Token): Tokens => token.kind === "group" ? token.operands.flat().flatMap(inner) : [token];
  return tokensOf(operand).flatMap(inner).find((token) => token.kind === "hole");
}

class Execution implements Processor {
  here: Bits = v.FALSE;
  /** By operand. A tied use has its def's. */
  readonly #places = new Map<number, Place>();
  readonly #physical = new Map<Register, Place>();
  readonly #labels = new Map<string, { line: Line; address: Bits }>();
  /** For each label ahead, when it is jumped to. */
  readonly #arrivals = new Map<string, Bits>();
  #isReached = v.TRUE;
  #taken = v.FALSE;
  #hasSetFlags = false;

  constructor(
    readonly form: Form,
    private readonly operands: readonly (Argument | undefined)[],
    private readonly meanings: Meanings,
    private readonly world: World,
  ) {
    for (const index of form.registers) {
      const given = operands[index];
      if (given?.kind === "register") this.#bind(index, form.operands[index] as RegisterOperand, given);
    }
  }

  #bind(index: number, spec: RegisterOperand, { value, register = spec.fixed }: Argument & { kind: "register" }): void {
    const place = this.#places.get(spec.tiedTo) ?? this.#placeAt(register, spec);
    place.spec ??= spec;
    if (value !== undefined) place.value = place.input = value;
    this.#places.set(index, place);
  }

  #placeAt(register: Register, spec?: RegisterOperand): Place {
    const known = this.#physical.get(register);
    if (known) return known;
    const value = register === NO_REGISTER
      ? this.anything(this.meanings.bitsIn(spec!.class.registers[0]))
      : this.world.initial(register);
    const place = { spec, register, input: undefined, value, isWritten: v.FALSE };
    if (register !== NO_REGISTER) this.#physical.set(register, place);
    return place;
  }

  run(): Outcome {
    const { lines } = this.form.template;
    let label: string | undefined;
    for (const line of lines) {
      if (line.kind === "label") {
        label = line.mnemonic;
        this.#isReached = v.or(this.#isReached, this.#arrivals.get(`${label}f`) ?? v.FALSE);
        this.#arrivals.delete(`${label}f`);
        continue;
      }
      const meaning = this.meanings.instructions[line.mnemonic];
      if (meaning === undefined) throw new NotExpressible(`the instruction ${line.mnemonic}`);
      this.here = this.world.nextAddress();
      if (label !== undefined) this.#labels.set(`${label}b`, { line, address: this.here });
      label = undefined;
      meaning(this, line.operands, line);
    }
    if (this.#arrivals.size > 0) throw new NotExpressible("a jump backward, or out of the instruction");
    const written = [...this.#physical].filter(([, { isWritten }]) => isWritten !== v.FALSE);
    return {
      defs: this.form.registers.slice(0, this.form.defCount).map((index) => this.#places.get(index)!.value),
      written: new Map(written.map(([register, { value }]) => [register, value])),
      taken: this.#taken,
    };
  }

  require(claim: Bits, what: string): void {
    this.world.require(v.implies(this.#isReached, claim), `${this.form.template.quoted} needs ${what}`);
  }

  linked(claim: Bits): void {
    this.world.linked(claim);
  }

  anything(width: number): Bits {
    return this.world.anything(width);
  }

  #placeOf(operand: Tokens | Token | Register): Place {
    if (typeof operand === "number") return this.#placeAt(operand);
    const hole = holeWithin(operand);
    const name = tokensOf(operand).map(wordOf).join("");
    const named = hole ? undefined : this.meanings.registerNamed?.(name);
    const place = named === undefined ? hole && this.#places.get(hole.index) : this.#placeAt(named);
    if (place === undefined) throw new NotExpressible(`the operand ${name} of ${this.form.template.quoted}`);
    return place;
  }

  /** The places written so far that the allocator may have made one with a use's. An address's use has no place. */
  #overwriters(use: Place | undefined, spec: RegisterOperand): Place[] {
    const assigned = use?.register ?? NO_REGISTER;
    return [...new Set([...this.#places.values(), ...this.#physical.values()])].filter((other) => {
      if (other === use || other.isWritten === v.FALSE || other.spec?.kind === "earlyDef") return false;
      if (other.register === NO_REGISTER) return familyOfClass(other.spec!.class) === familyOfClass(spec.class);
      return assigned === NO_REGISTER && spec.class.registers.includes(other.register);
    });
  }

  register(operand: Tokens | Token | Register): Bits {
    const place = this.#placeOf(operand);
    if (place.spec?.kind !== "use") return place.value;
    return this.#overwriters(place, place.spec).reduce((value, other) => {
      // A def that overwrites another use shares only if the two uses are one value.
      const mayShare = other.input === undefined ? v.TRUE : v.eq(other.input, place.input!);
      return v.select(v.all(mayShare, other.isWritten, this.anything(1)), other.value, value);
    }, place.value);
  }

  setRegister(operand: Tokens | Token | Register, value: Bits): void {
    const place = this.#placeOf(operand);
    const { spec, register } = place;
    const isDestroyed = register !== NO_REGISTER &&
      (hasRegister(this.form.clobbers ?? [], register) || this.world.isScratch(register));
    this.require(v.literal(spec !== undefined && spec.kind !== "use" || isDestroyed, 1), "to declare what it writes");
    place.value = v.select(this.#isReached, value, place.value);
    place.isWritten = v.or(place.isWritten, this.#isReached);
  }

  #argument(operand: Tokens | Token): Argument | undefined {
    return this.operands[holeWithin(operand)?.index ?? -1];
  }

  number(operand: Tokens | Token): Bits {
    const given = this.#argument(operand);
    if (given?.kind === "number") return given.value;
    const text = wordOf(tokensOf(operand).find(({ kind }) => kind === "number"));
    if (text === undefined) throw new NotExpressible(`an operand of ${this.form.template.quoted} as a number`);
    return v.literal(text.startsWith("-") ? -BigInt(text.slice(1)) : BigInt(text), NUMBER_BITS);
  }

  /** What an address's registers made, unless a def that was written since may be in one of them. */
  #unlessOverwritten(operand: Tokens | Token, value: Bits): Bits {
    const spec = this.form.operands[holeWithin(operand)!.index];
    if (!("class" in spec)) return value;
    // Once registers are assigned, it is plain which are shared.
    const isUnassigned = ({ register, spec: own }: Place): boolean => register === (own?.fixed ?? register);
    const suspects = this.#overwriters(undefined, spec).filter(isUnassigned).map(({ isWritten }) => isWritten);
    return suspects.length === 0 ? value : v.select(v.either(...suspects), this.anything(v.widthOf(value)), value);
  }

  address(operand: Tokens | Token, bytes?: number): Bits {
    const given = this.#argument(operand);
    if (given?.kind === "pointer") {
      this.require(v.literal((given.bytes ?? bytes) === bytes, 1), `an address for ${bytes} bytes`);
      return this.#unlessOverwritten(operand, given.value);
    }
    if (this.meanings.address === undefined) throw new NotExpressible("an address");
    return this.meanings.address(this.parts(operand), bytes, this);
  }

  parts(operand: Tokens | Token): AddressParts {
    const given = this.#argument(operand);
    if (given?.kind !== "parts") throw new NotExpressible(`the parts of an address in ${this.form.template.quoted}`);
    const { base, index } = given.parts;
    const current = (value: Bits | undefined): Bits | undefined => value && this.#unlessOverwritten(operand, value);
    return { ...given.parts, base: current(base), index: current(index) };
  }

  /** Where no fragment leaves a condition in the flags, they never outlive an instruction, and nothing asks about them. */
  #requireTrait(trait: "readsFlags" | "writesFlags"): void {
    this.require(v.literal(this.form[trait] === true || !sharesFlags(this.meanings), 1), `the trait ${trait}`);
  }

  flag(name: string): Bits {
    if (!this.#hasSetFlags) this.#requireTrait("readsFlags");
    return this.world.flags.get(name)!;
  }

  setFlags(values: Readonly<Record<string, Bits>>): void {
    const { flags } = this.world;
    this.#requireTrait("writesFlags");
    this.#hasSetFlags = true;
    for (const [name, value] of Object.entries(values)) {
      flags.set(name, v.select(this.#isReached, value, flags.get(name)!));
    }
  }

  load(address: Bits, bytes: number): Bits {
    return this.world.load(address, bytes, this.#isReached);
  }

  store(address: Bits, value: Bits): void {
    this.world.store(address, value, this.#isReached);
  }

  jump(operand: Tokens | Token, claim: Bits): void {
    const isTaken = v.and(this.#isReached, claim);
    const label = tokensOf(operand).map(wordOf).join("");
    if (holeWithin(operand)?.holds === "block") this.#taken = v.or(this.#taken, isTaken);
    else this.#arrivals.set(label, v.or(this.#arrivals.get(label) ?? v.FALSE, isTaken));
    this.#isReached = v.and(this.#isReached, v.not(claim));
  }

  labelled(label: string): { readonly line: Line; readonly address: Bits } {
    const found = this.#labels.get(label);
    if (found === undefined) throw new NotExpressible(`the label ${label}`);
    return found;
  }
}
