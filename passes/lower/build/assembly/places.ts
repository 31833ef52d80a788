/**
 * Chooses where each operand of inline assembly goes, among the places that its constraint allows.
 *
 * A constant goes in the text if it can. Otherwise what is in memory stays there, and the rest takes a
 * register. An operand that the template cannot name, openly or by its register, may go nowhere at all.
 *
 * @module
 */

import { constantOf, type Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { none, totalBits, type ValueType } from "../../../../core/dag/value_type.ts";
import { firstUnitOf, type Register, type RegisterClass } from "../../../../core/machine/register.ts";
import { type Position, refuse } from "../../../../core/support/refusal.ts";
import type {
  Allowed,
  AssemblyRules,
  InRegister,
  OnStack,
  RegisterPair,
} from "../../../../core/target/inline_assembly.ts";
import type { Legality } from "../../../../core/target/legality.ts";
import { type AssemblyOperand, isTie } from "./constraints.ts";

export type Place =
  | InRegister & { readonly carrier: ValueType }
  | { readonly kind: "pair"; readonly bank: number; readonly pairs: readonly RegisterPair[] }
  | OnStack
  | { readonly kind: "memory" | "address" | "nowhere" }
  | { readonly kind: "constant"; readonly value: bigint }
  | { readonly kind: "symbol"; readonly symbol: Node; readonly offset: number }
  | { readonly kind: "tied"; readonly output: number };

export interface AssemblySituation {
  readonly rules: AssemblyRules;
  readonly legality: Legality;
  /** What each register of a pair holds. */
  readonly word: ValueType;
  /** The operands that the template names. */
  readonly named: ReadonlySet<number>;
  readonly isBlank: boolean;
  readonly clobberCount: number;
  readonly position: Position;
}

const NOWHERE: Place = { kind: "nowhere" };
/** Once so many registers are taken, operands that need none get none. */
const FREELY_GIVEN = 6;

/** Alternatives go together: all operands take their first, or all their second. */
export function choosePlaces(operands: readonly AssemblyOperand[], situation: AssemblySituation): readonly Place[] {
  const count = Math.max(1, ...operands.map(({ alternatives }) => alternatives.length));
  let unplaced: AssemblyOperand | undefined;
  for (let alternative = 0; alternative < count; alternative++) {
    const places = placeAll(operands, alternative, situation);
    if (places.every((place) => place !== undefined)) return places;
    unplaced ??= operands[places.indexOf(undefined)];
  }
  const { constraint, type } = unplaced!;
  const subject = type === none ? "this operand" : `this ${type.name} operand`;
  return refuse(`Cannot meet the inline assembly constraint "${constraint}" for ${subject}`, situation.position);
}

function placeAll(
  operands: readonly AssemblyOperand[],
  alternative: number,
  situation: AssemblySituation,
): (Place | undefined)[] {
  const { rules, named, isBlank, clobberCount } = situation;
  const codes = operands.map(({ alternatives }) => alternatives[alternative] ?? alternatives[0]);
  const ties = codes.map((own) => own.some(isTie) ? Number(own.find(isTie)) : -1);
  let taken = clobberCount + named.size;
  return operands.map((operand, i) => {
    const mayTie = ties.indexOf(ties[i]) === i && (operand.space ?? operands[ties[i]]?.space) === undefined;
    if (ties[i] >= 0) return mayTie ? { kind: "tied", output: ties[i] } : undefined;
    const meanings = codes[i].map(rules.allowedBy);
    const allowed = meanings.flatMap((each) => each ?? []);
    const place = placeOne(operand, allowed, ties.includes(i), situation);
    const isImplied = meanings.some((each, k) => !each && (!isBlank || codes[i][k][0] === "{")) ||
      allowed.some((each) => each.kind === "stacked" || each.kind === "register" && (each.among || each.setBy));
    if (!isImplied && operand.type.kind !== "scalable" && !named.has(i) && !named.has(ties.indexOf(i))) {
      return place && (place.kind === "register" || operand.address) && taken++ < FREELY_GIVEN ? place : NOWHERE;
    }
    return place;
  });
}

function placeOne(
  operand: AssemblyOperand,
  allowed: readonly Allowed[],
  isTied: boolean,
  { legality, word }: AssemblySituation,
): Place | undefined {
  const { type, value, address, isOutput } = operand;
  const memory = allowed.some(({ kind }) => kind === "memory") ? { kind: "memory" } as const : undefined;
  if (address && !isTied && memory) return memory;
  if (type.kind === "scalable") {
    const bank = legality.classes.get(type)?.bank;
    return inRegister(
      type,
      allowed.filter((each): each is InRegister => each.kind === "register" && each.bank === bank),
      legality,
    );
  }
  // Only the assembly's own text can reach a separate space.
  if (operand.space !== undefined) return undefined;
  if (value?.type === word && allowed.some(({ kind }) => kind === "address")) return { kind: "address" };
  const symbol = value && allowed.some(({ kind }) => kind === "symbol") ? asSymbol(value) : undefined;
  const prefersSymbol = allowed.some((each) => each.kind === "symbol" && each.isPreferred);
  const registers = allowed.filter((each): each is InRegister => each.kind === "register" && (isOutput || !each.setBy));
  return (value && asConstant(value, allowed)) ?? (prefersSymbol ? symbol : undefined) ??
    inRegister(type, registers, legality) ?? inPair(type, registers, word) ?? onStack(type, allowed) ?? symbol ??
    memory;
}

function inPair(type: ValueType, allowed: readonly InRegister[], word: ValueType): Place | undefined {
  const found = totalBits(type) === 2 * word.bits ? allowed.find(({ pairs }) => pairs?.length) : undefined;
  return found && { kind: "pair", bank: found.bank, pairs: found.pairs! };
}

function onStack(type: ValueType, allowed: readonly Allowed[]): Place | undefined {
  const isFloat = type.kind === "float" && !type.lanes && type.bits >= 32 && type.bits <= 80;
  return isFloat ? allowed.find((each) => each.kind === "stacked") : undefined;
}

/** The signed reading of its bits if that is allowed, or else the unsigned one. */
function asConstant(node: Node, allowed: readonly Allowed[]): Place | undefined {
  const signed = constantOf(node);
  const { bits, lanes } = node.type;
  if (signed === undefined || lanes || bits > 64) return undefined;
  const unsigned = BigInt.asUintN(bits, signed);
  const value = (bits === 1 ? [unsigned] : [signed, unsigned])
    .find((reading) => allowed.some((each) => each.kind === "constant" && each.accepts(reading)));
  return value === undefined ? undefined : { kind: "constant", value };
}

export function asSymbol(node: Node): Extract<Place, { kind: "symbol" }> | undefined {
  const [symbol, added] = node.op === Op.add ? [node.operands[0], constantOf(node.operands[1])] : [node, 0n];
  if (symbol.op !== Op.symbol || added === undefined) return undefined;
  const offset = symbol.attribute + Number(added);
  return offset === (offset | 0) ? { kind: "symbol", symbol, offset } : undefined;
}

function inRegister(type: ValueType, allowed: readonly InRegister[], legality: Legality): Place | undefined {
  const ownBank = legality.classes.get(type)?.bank;
  for (const each of [...allowed.filter(({ bank }) => bank === ownBank), ...allowed]) {
    const carrier = carrierOf(type, each.bank, legality);
    if (!carrier || each.holds?.(type) === false) continue;
    const registers = legality.classes.get(carrier)!;
    return { ...each, among: each.among?.map((register) => asWideAs(registers, register)), carrier };
  }
  return undefined;
}

/** The class's register that starts where the named one does, as s0 does where a `float` asks for d0. */
function asWideAs({ registers }: RegisterClass, named: Register): Register {
  return registers.find((register) => firstUnitOf(register) === firstUnitOf(named)) ?? named;
}

/** The legal type in which a bank's registers hold the bits of `type`. */
export function carrierOf(type: ValueType, bank: number, { classes }: Legality): ValueType | undefined {
  if (type === none) return undefined;
  if (classes.get(type)?.bank === bank) return type;
  const fits = (each: ValueType): boolean =>
    classes.get(each)!.bank === bank && totalBits(each) >= totalBits(type) && Number.isInteger(Math.log2(each.bits));
  return [...classes.keys()].filter(fits).sort((a, b) => totalBits(a) - totalBits(b))[0];
}
