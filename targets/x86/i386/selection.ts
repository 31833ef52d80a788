/**
 * The patterns of 32-bit mode: those of 64-bit mode that need no wider register, narrowed, and its own for symbols.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i32 } from "../../../core/dag/value_type.ts";
import { type Form, form } from "../../../core/machine/form.ts";
import { emit, type Pattern, pattern, type PatternSet } from "../../../core/pattern/pattern.ts";
import { tree } from "../../../core/pattern/term.ts";
import { type Has, lacksSse } from "../features.ts";
import { type Full, type IntegerForms, integerForms } from "../instructions/integer.ts";
import { selection as sharedSelection } from "../selection.ts";
import { GENERAL_MOVES, STACK_PATTERNS } from "./frame.ts";
import { narrowAll, narrowPatterns } from "./narrow.ts";
import { symbolAddresses, symbolPatterns } from "./symbols.ts";
import { X87WithSlot } from "./x87.ts";

/** Before the Pentium Pro, a conditional move is a jump over a plain one. */
function withoutConditionalMoves(size: Full): Full {
  const skipping = (jump: string, { operands }: Form, folded?: Form["folded"]): Form =>
    form(`${jump} 1f\nmovl {2}, {0}\n1:`, operands, { readsFlags: true, folded });
  const cmovMemory = skipping("j{5:not}", size.cmovMemory);
  const cmov = skipping("j{3:not}", size.cmov, { operand: 2, form: cmovMemory });
  return { ...size, cmov, cmovMemory, cmovMemoryUnless: skipping("j{5}", size.cmovMemoryUnless) };
}

let usual: IntegerForms | undefined;

export function formsFor(has: Has): IntegerForms {
  usual ??= narrowAll({ ...integerForms(i32), moves: GENERAL_MOVES });
  if (!has("-cmov")) return usual;
  const long = withoutConditionalMoves(usual.long);
  return { ...usual, long, legal: [long], pointer: long };
}

/** Before SSE2, any locked instruction is the fence. */
function fences(has: Has): Pattern[] {
  const locked = form("lock orl $0, (%esp)", [], { writesFlags: true, usesStack: true });
  return has("-sse2") ? [pattern(tree(Op.fence, []), emit(locked), { priority: 1, overrides: true })] : [];
}

export function selection(forms: IntegerForms, has: Has): PatternSet {
  const patterns = [...symbolPatterns(forms, has), ...STACK_PATTERNS, ...fences(has)];
  const own = { patterns, addresses: symbolAddresses(has), x87: new X87WithSlot(has), isForIntegers: lacksSse(has) };
  return narrowPatterns(sharedSelection(forms, has, own));
}
