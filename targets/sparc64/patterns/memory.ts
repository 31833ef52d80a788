/**
 * Addresses, loads, stores and atomics. Programs run under total store order, where only a load can pass an earlier store.
 *
 * @module
 */

import {
  accesses,
  add,
  address,
  addressPatterns,
  asm,
  at,
  constant,
  def,
  type Emit,
  emit,
  type Form,
  form,
  fragment,
  having,
  i32,
  i64,
  type Instruction,
  isFalse,
  load,
  make,
  type MemoryAccess,
  named,
  offsetFrom,
  oneOf,
  Op,
  type Operand,
  type OperandSpec,
  opOf,
  p,
  type Pattern,
  pattern,
  type Register,
  s,
  store,
  symbol,
  symbolLeaf,
  type Term,
  threadLocalPatterns,
  tree,
  truncStore,
  typed,
  use,
  type ValueType,
  x,
  y,
} from "../../kit/mod.ts";
import { lowerPart, markedLoad, type Reach, upperPart } from "../addresses.ts";
import { GENERAL, OFFSETS, SCRATCH, STACK_POINTER, THREAD_POINTER } from "../registers.ts";
import { ADD, addOffset, pseudo, PURE, TRANSFER_SLOT } from "../sequences.ts";
import { pure, R, WIDTHS } from "./integer.ts";

export const place: Term = fragment("address")(p);

/** A slot is a register and an offset already. Beside an index its address is a value, which can leave a loop. */
export function addressFragment(): Pattern[] {
  const inSlot = pattern(add(named(s, tree(Op.slot, [])), y), at({ base: y, index: s }), {
    when: isFalse(oneOf(opOf(y), Op.constant)),
    recompute: true,
  });
  return [...addressPatterns(OFFSETS, [1]), inSlot];
}

/** By the bits that they move: the load that fills with zeros, the one that fills with the sign, and the store. */
const MNEMONICS: Readonly<Record<number, readonly string[]>> = {
  8: ["ldub", "ldsb", "stb"],
  16: ["lduh", "ldsh", "sth"],
  32: ["ld", "ldsw", "st"],
  64: ["ldx", "ldx", "stx"],
};

/** The forms that move so many bits between a general register and memory. `clear` stores zeros. */
export function transfers(bits: number): Readonly<Record<"load" | "signedLoad" | "store" | "clear", Form>> {
  const [unsigned, signed, storing] = MNEMONICS[bits];
  const access = (kind: MemoryAccess["kind"], text: string, ...value: OperandSpec[]): Form =>
    form(text, [...value, address(GENERAL)], { offsets: OFFSETS, memory: { kind, bytes: bits / 8 } });
  return {
    load: access("load", `${unsigned} {1}, {0}`, def(GENERAL)),
    signedLoad: access("load", `${signed} {1}, {0}`, def(GENERAL)),
    store: access("store", `${storing} {0}, {1}`, use(GENERAL)),
    clear: access("store", `${storing} %g0, {0}`),
  };
}

function integerAccesses(type: ValueType): Pattern[] {
  const zero = typed(type, constant(0));
  return [8, 16, 32, 64].filter((bits) => bits <= type.bits).flatMap((bits) => {
    const forms = transfers(bits);
    return [
      ...accesses(type, bits, place, {
        load: emit(forms.load, p),
        signedLoad: emit(forms.signedLoad, p),
        store: emit(forms.store, x, p),
      }),
      pattern(bits === type.bits ? store(zero, place) : truncStore(bits, zero, place), emit(forms.clear, p)),
    ];
  });
}

/** The address space identifier under which the program's own memory is little-endian. */
const LITTLE_ENDIAN = 0x88;

/** Only an access can reverse bytes, so a value in a register goes through the transfer slot. */
function byteSwaps(type: ValueType): Pattern[] {
  const bytes = type.bits / 8;
  const [loading, storing] = type === i64 ? ["ldxa", "stxa"] : ["lda", "sta"];
  const reversing = form(`${loading} [{1}] ${LITTLE_ENDIAN}, {0}`, [def(GENERAL), use(GENERAL)], {
    memory: { kind: "load", bytes },
  });
  const saving = transfers(type.bits).store;
  const swap = pseudo("swap-bytes", [def(GENERAL), use(GENERAL)], {
    expand: ([target, source]) => [
      make(saving, source, ...offsetFrom(STACK_POINTER, TRANSFER_SLOT)),
      ...addOffset(SCRATCH, STACK_POINTER, TRANSFER_SLOT),
      make(reversing, target, SCRATCH),
    ],
  });
  const swapped = (value: Term): Term => typed(type, tree(Op.bswap, [value]));
  return [
    pattern(swapped(x), emit(swap, x)),
    pattern(swapped(load(p)), emit(reversing, p)),
    pattern(
      store(swapped(x), p),
      asm`${storing} ${R(x)}, [${R(p)}] ${LITTLE_ENDIAN}${having({ memory: { kind: "store", bytes } })}`,
    ),
  ];
}

function threadLocalAddresses(): Pattern[] {
  const sequence = (name: string, expand: (target: Register, label: Operand, base?: Register) => Instruction[]): Emit =>
    emit(
      pseudo(name, [def(GENERAL), symbol], {
        readsGlobalBase: name === "initial-exec",
        expand: ([target, label], { globalBase }) => expand(target as Register, label, globalBase),
      }),
      s,
    );
  const linked = [upperPart("tle_hix22"), lowerPart("xor", "tle_lox10")];
  const loaded = [upperPart("tie_hi22"), lowerPart("add", "tie_lo10"), markedLoad("tie_ldx")];
  const markedSum = form("add %g7, {1}, {0}, %tie_add({2})", [def(GENERAL), use(GENERAL), symbol], PURE);
  return threadLocalPatterns({
    pointer: asm`mov %g7, ${R.out}${pure}`,
    localexec: sequence("local-exec", (target, label) => [
      make(linked[0], target, label),
      make(linked[1], target, target, label),
      make(ADD, target, THREAD_POINTER, target),
    ]),
    initialexec: sequence("initial-exec", (target, label, base) => [
      make(loaded[0], target, label),
      make(loaded[1], target, target, label),
      make(loaded[2], target, base!, target, label),
      make(markedSum, target, target, label),
    ]),
  });
}

export function memoryPatterns(reach: Reach): Pattern[] {
  const addressOf = pseudo("symbol", [def(GENERAL), symbol], {
    readsGlobalBase: reach.readsGlobalBase,
    expand: ([target, label], frame) => reach.symbol(target as Register, label, frame),
  });
  const exchange = (type: ValueType, bits: number): Pattern =>
    pattern(
      typed(type, tree(Op.cmpxchg, [p, x, y], bits)),
      asm`${bits === 64 ? "casx" : "cas"} [${R(p)}], ${R(x)}, ${R.tied(y)}`,
    );
  return [
    pattern(symbolLeaf, emit(addressOf, s)),
    ...threadLocalAddresses(),
    ...WIDTHS.flatMap((type) => [...integerAccesses(type), ...byteSwaps(type)]),
    exchange(i32, 32),
    exchange(i64, 32),
    exchange(i64, 64),
    pattern(tree(Op.fence, []), asm`membar #StoreLoad`),
  ];
}
