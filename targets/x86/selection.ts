/**
 * All patterns and fragments, gathered from their families.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import { at, emit, type Pattern, pattern, type PatternSet } from "../../core/pattern/pattern.ts";
import { tree } from "../../core/pattern/term.ts";
import type { Has } from "./features.ts";
import { FRAME } from "./frame.ts";
import { JUMP_INDIRECT, TABLE_ENTRY } from "./instructions/control.ts";
import type { IntegerForms } from "./instructions/integer.ts";
import { vexPatterns } from "./instructions/vex.ts";
import { X87 } from "./instructions/x87.ts";
import { bitManipulationPatterns } from "./patterns/bit_manipulation.ts";
import { booleanTests, carryPatterns, integerComparisons } from "./patterns/comparisons.ts";
import { asBoolean, controlPatterns } from "./patterns/control.ts";
import { floatComparisons, floatPatterns } from "./patterns/float.ts";
import { integerPatterns } from "./patterns/integer.ts";
import { memoryPatterns, symbolPatterns } from "./patterns/memory.ts";
import {
  addressPatterns,
  countPatterns,
  isNear,
  scalarMemoryPatterns,
  symbol,
  THREAD_POINTER,
  threadLocalAddresses,
  vectorMemoryPatterns,
  x,
} from "./patterns/operands.ts";
import { x87Patterns } from "./patterns/x87.ts";
import { unalignedMemoryPatterns } from "./vectors/movement_patterns.ts";
import { vectorPatterns } from "./vectors/patterns.ts";

/** What each mode selects in its own way. */
export interface OwnSelection {
  /** For symbols, thread-local variables, jump tables and the stack. */
  readonly patterns: readonly Pattern[];
  /** The fragments for addresses that name a symbol. */
  readonly addresses: readonly Pattern[];
  readonly x87: X87;
  /** Leaves out the patterns for floats and vectors. */
  readonly isForIntegers?: boolean;
}

function ofLongMode(forms: IntegerForms, has: Has): OwnSelection {
  return {
    patterns: [
      ...symbolPatterns(forms),
      pattern(tree(Op.jumpTable, [x]), emit(JUMP_INDIRECT, emit(TABLE_ENTRY, x))),
      ...FRAME.stackPatterns,
    ],
    addresses: [...threadLocalAddresses(THREAD_POINTER, "TPOFF"), pattern(symbol, at({ symbol: x }), { when: isNear })],
    x87: new X87(has),
  };
}

export function selection(forms: IntegerForms, has: Has, own: OwnSelection = ofLongMode(forms, has)): PatternSet {
  const { x87, isForIntegers } = own;
  const comparisons = [...integerComparisons(forms), ...isForIntegers ? [] : floatComparisons(x87)];
  const set: PatternSet = {
    patterns: [
      ...bitManipulationPatterns(has),
      ...integerPatterns(forms),
      ...own.patterns,
      ...memoryPatterns(forms),
      ...comparisons.map(asBoolean),
      ...controlPatterns(forms),
      ...isForIntegers
        ? []
        : [...floatPatterns(has, x87), ...x87Patterns(x87, forms.pointer.type), ...vectorPatterns(has)],
    ],
    fragments: {
      address: addressPatterns(own.addresses, has("32bit-mode") ? "l" : "q"),
      flags: [...comparisons, ...booleanTests(forms)],
      carry: carryPatterns(forms),
      count32: countPatterns(32),
      count64: countPatterns(64),
      scalarMemory: scalarMemoryPatterns(),
      vectorMemory: [...vectorMemoryPatterns(), ...has("avx") ? unalignedMemoryPatterns() : []],
    },
  };
  return has("avx") ? vexPatterns(set) : set;
}
