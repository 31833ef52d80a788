/**
 * Symbols, jump tables and thread-local variables. In static code an extender holds any address. Otherwise it holds the
 * distance from the packet, to the symbol or to the GOT.
 *
 * @module
 */

import {
  add,
  asm,
  at,
  bareSymbol,
  bindsLocally,
  constant,
  type Emit,
  emit,
  equal,
  i32,
  jumpTable,
  k,
  Op,
  type Output,
  type Pattern,
  pattern,
  s,
  shiftLeft,
  shl,
  sym,
  symbolLeaf,
  tableUnder,
  threadLocalPatterns,
  tree,
  typed,
  within,
  x,
} from "../../kit/mod.ts";
import { ADD_CONSTANT } from "../frame.ts";
import { pure, R } from "./vocabulary.ts";

/** The ways in which an access of static code can hold a symbol. */
export function absoluteAddresses(): Pattern[] {
  return [
    pattern(symbolLeaf, at({ symbol: s })),
    pattern(add(shl(x, constant(k)), symbolLeaf), at({ index: x, scale: shiftLeft(1, k), symbol: s }), {
      when: within(k, 0, 3),
      priority: 2,
    }),
    pattern(add(x, symbolLeaf), at({ base: x, symbol: s }), { priority: 1 }),
  ];
}

function absolute(): Pattern[] {
  return [
    pattern(symbolLeaf, pure`${R.out} = ##${sym(s)}`),
    pattern(typed(i32, add(x, symbolLeaf)), pure`${R.out} = add(${R(x)},##${sym(s)})`),
    pattern(tree(Op.jumpTable, [x]), asm`r28 = memw(${R(x)}<<#2+##${jumpTable})\njumpr r28`),
  ];
}

function table(): Emit {
  return pure`${R.out} = add(pc,##_GLOBAL_OFFSET_TABLE_@PCREL)`;
}

/** The loader has filled the word in, so reading it is pure. */
function entry(symbol: Output, operator: string): Emit {
  return pure`${R.out} = memw(${R(table())}+##${sym(symbol, operator)})`;
}

function independent(): Pattern[] {
  const fromGot = entry(bareSymbol, "GOT");
  return [
    pattern(symbolLeaf, pure`${R.out} = add(pc,##${sym(s, "PCREL")})`, { when: bindsLocally(s) }),
    pattern(symbolLeaf, fromGot, { when: equal(s, 0) }),
    pattern(symbolLeaf, emit(ADD_CONSTANT, fromGot, s)),
    pattern(
      tree(Op.jumpTable, [x]),
      asm`r28 = add(pc,##${tableUnder("PCREL")})
        ${R.out} = memw(r28+${R(x)}<<#2)
        r28 = add(r28,${R.out})
        jumpr r28`,
    ),
  ];
}

export function addressingPatterns(isStatic: boolean): Pattern[] {
  return [
    ...isStatic ? absolute() : independent(),
    ...threadLocalPatterns({
      pointer: pure`${R.out} = ugp`,
      localexec: pure`${R.out} = add(${R(x)},##${sym(s, "TPREL")})`,
      initialexec: entry(s, "IEGOT"),
      generaldynamic: pure`${R.out} = add(${R(table())},##${sym(s, "GDGOT")})`,
    }, { localexec: "sum" }),
  ];
}
