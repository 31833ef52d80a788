/**
 * Position independence without a GOT. With `ropi`, code and constants are reached from the program counter. With
 * `rwpi`, variables are reached from the static base in r9. All else has a fixed address. Every code model is the same,
 * since an address has only 32 bits.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import type { Register } from "../../core/machine/register.ts";
import { type LinkSymbol, runtimeSymbol } from "../../core/object/symbol.ts";
import { all, equal, isFalse, isRemote } from "../../core/pattern/expressions.ts";
import { type Emit, type Pattern, pattern } from "../../core/pattern/pattern.ts";
import type { Expression } from "../../core/pattern/term.ts";
import { refuse } from "../../core/support/refusal.ts";
import { type AddressModels, movesDataApart, type RelocationModel } from "../../core/target/code_model.ts";
import type { Abi, Target } from "../../core/target/target.ts";
import { guardAccess } from "../../passes/lower/build/stack_protector.ts";
import { asm, piece, sym } from "../kit/asm.ts";
import { withSymbolPatterns } from "../kit/far_code.ts";
import { bareSymbol, s, symbolLeaf } from "../kit/vocabulary.ts";
import { type InstructionSet, poolable, relativeAddress } from "./instruction_set.ts";
import { absoluteAddress, plusOffset, skipping } from "./patterns/leaves.ts";
import { R } from "./registers.ts";
import { instructionSetOf } from "./target.ts";

const STATIC_BASE: Register = 9;

const NAME = sym(bareSymbol);

/** Gives the address of the symbol `s`, without its offset. */
type Way = (set: InstructionSet) => Emit;

const fixed: Way = () => asm`${absoluteAddress(NAME)}`;
const fromCode: Way = (set) => asm`${relativeAddress(set, R.out, NAME)}${poolable("relative")}`;
const fromBase: Way = (set) =>
  asm`ldr ${R.out}, 2f\nadd ${R.out}, r9, ${R.out}\n${skipping(set, piece`.word ${NAME}(sbrel)`)}`;

const GUARD: LinkSymbol = { ...runtimeSymbol("__stack_chk_guard"), area: "writable" };

const loadStackGuard: Abi["loadStackGuard"] = (b, lowering) =>
  b.load(lowering.pointer, b.leaf(Op.symbol, lowering.pointer, 0, GUARD), guardAccess(lowering));

function reaching(constants: Way, variables: Way): (target: Target) => Partial<Target> {
  return ({ selection, abi, machine }) => {
    const set = instructionSetOf(machine!);
    const addresses = (way: Way, applies: Expression): Pattern[] => [
      pattern(symbolLeaf, way(set), { when: all(applies, equal(s, 0)) }),
      ...plusOffset(set, way(set), applies),
    ];
    const patterns = [...addresses(constants, isFalse(isRemote(s))), ...addresses(variables, isRemote(s))];
    const reserved = [...abi.reserved ?? [], ...variables === fromBase ? [STATIC_BASE] : []];
    return { selection: withSymbolPatterns(selection, patterns), abi: { ...abi, loadStackGuard, reserved } };
  };
}

const AMENDMENTS: Partial<Record<RelocationModel, (target: Target) => Partial<Target>>> = {
  "ropi": reaching(fromCode, fixed),
  "rwpi": reaching(fixed, fromBase),
  "ropi-rwpi": reaching(fromCode, fromBase),
};

function unchanged(): Partial<Target> {
  return {};
}

export const ADDRESS_MODELS: AddressModels = {
  amendmentFor({ relocationModel, module }): (target: Target) => Partial<Target> {
    if (movesDataApart(relocationModel) && module.flags.has("stack-protector-guard")) {
      const position = module.namedMetadata.get("llvm.module.flags")!;
      refuse(`Cannot compile with the module flag "stack-protector-guard" for ${relocationModel}`, position);
    }
    return AMENDMENTS[relocationModel] ?? unchanged;
  },
  areaOf: (global, { relocationModel }) =>
    movesDataApart(relocationModel) && global.kind === "variable" && !global.isConstant ? "writable" : undefined,
};
