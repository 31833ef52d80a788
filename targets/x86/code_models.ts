/**
 * The code models besides the small one.
 *
 * - The kernel model lies in the top 2 GiB, which addresses relative to the instruction pointer reach as they are.
 * - In the medium model, large variables lie in sections of their own, which a linker puts out of the others' way.
 * - In the large model, so does the code, and nothing is known to be near but the function's own tables.
 *
 * What is far has its address in a 64-bit immediate: whole, or as its distance from the GOT.
 *
 * @module
 */

import type { Global } from "../../core/ir/module.ts";
import { verifySized } from "../../core/ir/verify/types.ts";
import { def, form, immediate, symbol as symbolOperand, use } from "../../core/machine/form.ts";
import type { Area } from "../../core/object/symbol.ts";
import { all, bindsLocally, isFalse, isRemote } from "../../core/pattern/expressions.ts";
import { at, type Emit, emit, type Pattern, pattern } from "../../core/pattern/pattern.ts";
import { E } from "../../core/support/deps.ts";
import { attempt } from "../../core/support/refusal.ts";
import { type Addressing, type AddressModels, LARGE_SECTIONS } from "../../core/target/code_model.ts";
import type { Target } from "../../core/target/target.ts";
import { withDataInCode, withSymbolPatterns } from "../kit/far_code.ts";
import { bareSymbol, symbol, x } from "./patterns/operands.ts";
import { GPR } from "./registers.ts";

/** In the medium model, a variable of more bytes is large, unless the module says otherwise. */
const USUAL_THRESHOLD = 65536;

/** The linker may put these symbols of its own anywhere. */
const FROM_LINKER = /^(__ehdr_start$|__start_|__stop_)/;

const out = def(GPR);
const WHOLE = form("movabsq ${1}, {0}", [out, symbolOperand]);
const SUM = form("leaq ({1},{2}), {0}", [out, use(GPR), use(GPR)], { isPure: true });
const PLUS = form("leaq {2:c}({1}), {0}", [out, use(GPR), immediate], { isPure: true });
const ENTRY = form("movq ({1},{2}), {0}", [out, use(GPR), use(GPR)]);

const NEAR_GOT = emit(form("leaq _GLOBAL_OFFSET_TABLE_(%rip), {0}", [out], { isPure: true }));
/** An assembler takes this name for the GOT's distance from the instruction that mentions it. */
const FAR_GOT = emit(form(
  "1:\nmovabsq $_GLOBAL_OFFSET_TABLE_, {1}\nleaq 1b(%rip), {0}\nleaq ({0},{1}), {0}",
  [out, out],
  { isDuplicable: true },
));

function fromGot(got: Emit): Emit {
  return emit(SUM, got, emit(WHOLE, at({ symbol: x, mode: "GOTOFF" })));
}

/** Whatever another library may define is still reached through the GOT, which is near. */
function withLargeData(address: Emit): (target: Target) => Partial<Target> {
  const isFar = all(isRemote(x), bindsLocally(x));
  const far = pattern(symbol, address, { when: isFar });
  return ({ selection }) => ({ selection: withSymbolPatterns(selection, [far], isFalse(isFar)) });
}

function withLargeCode(addresses: readonly Pattern[]): (target: Target) => Partial<Target> {
  return ({ selection, abi, format }) => ({
    selection: withSymbolPatterns(selection, addresses),
    abi: { ...abi, callsByAddress: true },
    format: withDataInCode(format!),
  });
}

function independentAddresses(): Pattern[] {
  const entry = emit(ENTRY, FAR_GOT, emit(WHOLE, bareSymbol("GOT")));
  return [
    pattern(symbol, fromGot(FAR_GOT), { when: bindsLocally(x) }),
    pattern(symbol, entry, { when: isFalse(x) }),
    pattern(symbol, emit(PLUS, entry, x)),
  ];
}

const ABSOLUTE = { data: withLargeData(emit(WHOLE, x)), code: withLargeCode([pattern(symbol, emit(WHOLE, x))]) };
const INDEPENDENT = { data: withLargeData(fromGot(NEAR_GOT)), code: withLargeCode(independentAddresses()) };

function isLarge(global: Global, { codeModel, module: { flags, layout } }: Addressing): boolean {
  if (global.threadLocal) return false;
  if (global.kind === "variable" && global.codeModel) return global.codeModel === "large";
  if (global.section) return LARGE_SECTIONS.test(global.section);
  if (global.kind !== "variable") return codeModel === "large";
  if (codeModel !== "medium" && codeModel !== "large") return false;
  if (global.isDeclaration && FROM_LINKER.test(global.name)) return true;
  const threshold = flags.get("Large Data Threshold") ?? (codeModel === "medium" ? USUAL_THRESHOLD : 0);
  // A declaration without a size may stand for an array of any length.
  const size = E.isRight(attempt(() => verifySized(global.valueType, global.position)))
    ? layout.sizeOf(global.valueType)
    : 0;
  return size === 0 || size > Number(threshold);
}

export const ADDRESS_MODELS: AddressModels = {
  amendmentFor: ({ codeModel, relocationModel }) =>
    (relocationModel === "pic" ? INDEPENDENT : ABSOLUTE)[codeModel === "large" ? "code" : "data"],
  areaOf: (global, addressing): Area | undefined => isLarge(global, addressing) ? "large" : undefined,
};
