/**
 * Loads and stores: of a slot through Y, of a fixed address, or through Z or X. Only Y and Z take a displacement.
 *
 * An access asks for its pointer in Z, so the allocator may keep a pointer anywhere and has a hint. `pointers.ts` moves
 * some to X. Timers latch their high byte when the low one is read or written, so that is read first and written last.
 *
 * @module
 */

import {
  add,
  address,
  all,
  at,
  bankOf,
  bitAnd,
  c,
  constant,
  def,
  type Displacement,
  displacement,
  emit,
  type Expression,
  type Form,
  i16,
  immediate,
  isFalse,
  isPlain,
  load,
  type Moves,
  named,
  NO_REGISTER,
  ofType,
  Op,
  type Operand,
  type OperandSpec,
  type Output,
  type Pattern,
  pattern,
  type Register,
  type RegisterClass,
  s,
  self,
  store,
  symbolLeaf,
  type Term,
  tree,
  typed,
  use,
  type ValueType,
  within,
  x,
  y,
  z,
} from "../../kit/mod.ts";
import { type ByteWriter, type Expansion, pseudo, registersOf, split } from "../bytes/writer.ts";
import { firstPort } from "../features.ts";
import { addToPointer, MOST_DISPLACEMENT } from "../frame.ts";
import { IN, kept, LD, LD_STEP, LDD, LDS, OUT, ST, ST_STEP, STD, STS } from "../instructions.ts";
import { bytesOf, CLASSES, PAIR, TEMPORARY, X, Y, Z } from "../registers.ts";
import { addConstant } from "./arithmetic.ts";
import { copyOf } from "./moves.ts";

const PORT_COUNT = 64;

/** How one byte is reached: a load's and a store's instruction, and the operands of the address. */
type Way = readonly [load: Form, store: Form, ...address: Operand[]];

/**
 * Calls `work` with the way to each byte of an address, unless they must be taken in rising order. `isPointerLost` says
 * that the pointer need not be kept.
 */
function reach(
  w: ByteWriter,
  [base, , place]: readonly Operand[],
  count: number,
  work: (ways: readonly Way[], isInOrder: boolean) => void,
  isPointerLost = false,
): void {
  const pointer = base as Register;
  const { symbol, offset, mode } = place as Displacement;
  const each = (way: (i: number) => Way): Way[] => Array.from({ length: count }, (_, i) => way(i));
  const displaced = (from: Register, first: number): void =>
    work(each((i) => [LDD, STD, from, BigInt(first + i)]), false);
  const absolute = (i: number): Way => {
    const port = offset + i - firstPort(w.features);
    const isPort = !symbol && port >= 0 && port < PORT_COUNT;
    return isPort
      ? [IN, OUT, BigInt(port)]
      : [LDS, STS, displacement({ symbol, offset: symbol ? offset + i : offset + i & 0xffff })];
  };
  if (pointer === NO_REGISTER) work(each(absolute), false);
  else if (bankOf(pointer) !== 0) {
    w.frame.reach(w, pointer, offset, MOST_DISPLACEMENT + 1 - count, (first) => displaced(Y, first));
  } else if (mode === "post") work(each(() => [LD_STEP, ST_STEP, pointer]), true);
  else if (pointer === Z) displaced(Z, offset);
  else {
    work(each((i) => i < count - 1 ? [LD_STEP, ST_STEP, X] : [LD, ST, X]), true);
    if (!isPointerLost && !w.isFree(X)) addToPointer(w, bytesOf(X), 1 - count);
  }
}

function loading(isVolatile: boolean): Expansion {
  return (w, [target, ...place]) => {
    const targets = registersOf(target);
    const isOverwritten = target === place[0];
    reach(w, place, targets.length, (ways) => {
      const held = isOverwritten ? [TEMPORARY, targets[1]] : targets;
      ways.forEach(([form, , ...address], i) =>
        w.emit(isVolatile && form.isPure ? kept(form) : form, held[i], ...address)
      );
      w.move(targets, held);
    }, isOverwritten);
  };
}

function storing(count: number): Expansion {
  return (w, [value, ...place]) => {
    const bytes = split(value, count);
    if (value === X && place[0] === X) {
      w.set(TEMPORARY, bytes[1]);
      w.emit(ST, X, bytes[0]);
      addToPointer(w, bytesOf(X), 1);
      w.emit(ST, X, TEMPORARY);
      return addToPointer(w, bytesOf(X), -1);
    }
    reach(w, place, count, (ways, isInOrder) => {
      const order = [...ways.keys()];
      for (const i of isInOrder || w.features.has("lowbytefirst") ? order : order.reverse()) {
        const [, form, ...address] = ways[i];
        w.inRegister(bytes[i], (source) => w.emit(form, ...address, source));
      }
    });
  };
}

/** The `targetTraits` of an access through Z that could go through X, if its offset is zero. */
export interface ThroughPointer {
  readonly throughX: Form;
}

function pointedBy(pointer: Register): OperandSpec[] {
  return [use(PAIR, pointer), ...address(PAIR).slice(1)];
}

/** The forms for one kind of access: of a slot or a fixed address, and through a pointer. */
function accessForms(kind: "load" | "store", value: OperandSpec, bytes: number, isVolatile: boolean): [Form, Form] {
  const expand = kind === "load" ? loading(isVolatile) : storing(bytes);
  // Stepping a pointer takes the low byte first, and that only matters to a store.
  const isOrdered = isVolatile && kind === "store" && bytes > 1;
  const name = `${kind}${8 * bytes}`;
  const traits = isOrdered ? {} : { memory: { kind, bytes } };
  const targetTraits = isOrdered ? {} : { throughX: pseudo(name, [value, pointedBy(X)], expand, traits) };
  return [
    pseudo(name, [value, address(PAIR)], expand),
    pseudo(name, [value, pointedBy(Z)], expand, { ...traits, targetTraits }),
  ];
}

const known = new Map<RegisterClass, Moves>();

export function movesFor(registers: RegisterClass): Moves {
  const { bytes } = registers;
  const whole = [...CLASSES.values()].find((each) => each.bytes === bytes)!;
  if (!known.has(whole)) {
    const [[load], [store]] = [
      accessForms("load", def(whole), bytes, false),
      accessForms("store", use(whole), bytes, false),
    ];
    known.set(whole, { copy: copyOf(whole), load, store });
  }
  return known.get(whole)!;
}

const slot = named(s, tree(Op.slot, []));

/** An address, what it gives, whether that has a pointer, and its guard. */
type Place = readonly [term: Term, output: Output, hasPointer: boolean, when?: Expression];

function placesFor(bytes: number): Place[] {
  return [
    [symbolLeaf, at({ symbol: s }), false],
    [constant(c), at({ offset: bitAnd(c, 0xffff) }), false],
    [slot, at({ base: s }), false],
    [add(slot, constant(c)), at({ base: s, offset: c }), false],
    [add(y, constant(c)), at({ base: y, offset: c }), true, within(c, 0, MOST_DISPLACEMENT + 1 - bytes)],
    [y, at({ base: y }), true],
  ];
}

function patternsFor(type: ValueType, registers: RegisterClass, isVolatile: boolean): Pattern[] {
  const { bytes } = registers;
  const loads = accessForms("load", def(registers), bytes, isVolatile);
  const stores = accessForms("store", use(registers), bytes, isVolatile);
  const constants = accessForms("store", immediate, bytes, isVolatile);
  return placesFor(bytes).flatMap(([term, output, hasPointer, guard]) => {
    const guards = [...isVolatile ? [isFalse(isPlain(self))] : [], ...guard ? [guard] : []];
    const options = {
      when: guards.length > 0 ? all(...guards) : undefined,
      recompute: true,
      priority: Number(isVolatile),
    };
    const which = Number(hasPointer);
    return [
      pattern(named(self, typed(type, load(term))), emit(loads[which], output), options),
      pattern(named(self, store(ofType(type, x), term)), emit(stores[which], x, output), options),
      pattern(named(self, store(typed(type, constant(z)), term)), emit(constants[which], z, output), options),
    ];
  });
}

/** Where the flags must stay, only Y can be moved without changing them. */
const takeAddress: Expansion = (w, [target, base, , place]) => {
  const targets = registersOf(target);
  w.frame.reach(w, base as Register, (place as Displacement).offset, w.live.flags ? 0 : 0x7fff, (distance) => {
    w.move(targets, bytesOf(Y));
    addConstant(w, targets, BigInt(distance));
  });
};

export function memoryPatterns(): Pattern[] {
  const addressOf = pseudo("address", [def(PAIR), address(PAIR)], takeAddress, { takesAddress: true });
  return [
    ...[...CLASSES].flatMap(([type, registers]) => [false, true].flatMap((each) => patternsFor(type, registers, each))),
    pattern(typed(i16, slot), emit(addressOf, at({ base: s }))),
    pattern(typed(i16, add(slot, constant(c))), emit(addressOf, at({ base: s, offset: c }))),
  ];
}
