/**
 * The subtargets that lack SSE, the x87, or both. Floats are passed as `llc` passes them.
 *
 * | SSE | x87 | `float` and `double`                                        | `x86_fp80`                 |
 * | --- | --- | ----------------------------------------------------------- | -------------------------- |
 * | no  | no  | Soft: in general registers, and computed by the runtime     | Only loaded and stored     |
 * | no  | yes | Passed on the stack, never returned, and computed by the x87 | Likewise                   |
 * | yes | no  | As usual                                                    | Only loaded and stored     |
 *
 * @module
 */

import { plainAccess } from "../../core/dag/access.ts";
import { f32, f64, f80, i32, i64, type ValueType } from "../../core/dag/value_type.ts";
import { earlyDef, form, use } from "../../core/machine/form.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { Convention, ConventionRule } from "../../core/target/convention.ts";
import type { Abi, Helper, NativeTarget } from "../../core/target/target.ts";
import { perform, resultOf } from "../kit/legal.ts";
import { holdingOnly, isScalarInteger, passingBy, withSoftFloats } from "../kit/soft_float.ts";
import { systemV } from "./abi.ts";
import type { Has } from "./features.ts";
import { x86Traits } from "./instructions/traits.ts";
import { GPR } from "./registers.ts";

/** GCC's name for each float, its suffix in the x87's instructions, and its suffix in C's math library. */
const X87_FLOATS = [["sf", "s", "f"], ["df", "l", ""], ["xf", "t", "l"]] as const;
const ON_X87: readonly ValueType[] = [f32, f64, f80];

const OPERAND_BYTES = 16;

/**
 * Stands where a helper's call would be. Its operands are stored in a slot, whose address is in {1}. A float result is
 * read from the start of that, and an integer from {0}.
 */
function onX87(...lines: string[]): Helper {
  const declared = form(lines.join("\n"), [earlyDef(GPR), use(GPR)], {
    writesFlags: true,
    ...x86Traits({ usesX87: true }),
  });
  return (b, operands, [type]) => {
    const slot = b.newSlot(i64, { kind: "local", size: OPERAND_BYTES * operands.length, align: 8, offset: 0 });
    operands.forEach((operand, i) => b.store(operand, b.offset(slot, OPERAND_BYTES * i), plainAccess(8)));
    const integer = resultOf(b, perform(b, declared, slot), i32);
    return [type.kind === "float" ? b.load(type, slot, plainAccess(8)) : integer];
  };
}

function x87Helpers(): Record<string, Helper> {
  const helpers: Record<string, Helper> = {};
  X87_FLOATS.forEach(([mode, suffix, mathSuffix], rank) => {
    const first = `fld${suffix} ({1})`;
    const second = `fld${suffix} ${OPERAND_BYTES}({1})`;
    const result = `fstp${suffix} ({1})`;
    for (const stem of ["add", "sub", "mul", "div"]) {
      helpers[`__${stem}${mode}3`] = onX87(second, first, `f${stem} %st(1), %st`, result, "fstp %st(0)");
    }
    helpers[`sqrt${mathSuffix}`] = onX87(first, "fsqrt", result);
    for (const [narrow, narrowSuffix] of X87_FLOATS.slice(0, rank)) {
      helpers[`__extend${narrow}${mode}2`] = onX87(`fld${narrowSuffix} ({1})`, result);
      helpers[`__trunc${mode}${narrow}2`] = onX87(first, `fstp${narrowSuffix} ({1})`);
    }

    const compare = ["xorl {0:k}, {0:k}", "fucomip %st(1), %st", "fstp %st(0)"];
    // 1 for above, 0 for equal, and -1 for below or unordered.
    const order = [...compare, "seta {0:b}", "sbbl $0, {0:k}"];
    for (const stem of ["eq", "ne", "gt", "ge"]) helpers[`__${stem}${mode}2`] = onX87(second, first, ...order);
    for (const stem of ["lt", "le"]) helpers[`__${stem}${mode}2`] = onX87(first, second, ...order, "negl {0:k}");
    helpers[`__unord${mode}2`] = onX87(second, first, ...compare, "setp {0:b}");
  });
  return helpers;
}

function withoutX87(convention: Convention): Convention {
  const kept = (rules: readonly ConventionRule[]): ConventionRule[] => rules.filter(({ extendsTo }) => !extendsTo);
  const variants = Object.entries(convention.variants ?? {}).map(([name, variant]) => [
    name,
    variant?.results ? { ...variant, results: kept(variant.results) } : variant,
  ]);
  return {
    ...convention,
    results: kept(convention.results),
    variants: Object.fromEntries(variants),
    obstacleToScalar: (type) => type === f80 ? "the x87 is turned off" : undefined,
  };
}

function withFloatsOnStack(convention: Convention): Convention {
  const onStack: ConventionRule = {
    types: [i32, i64],
    registers: [],
    keepsTogether: ["integer"],
    alignOnStack: ({ member }) => member.element === f80 ? 16 : 8,
    when: ({ member }) => ON_X87.includes(member.element),
  };
  return {
    ...convention,
    arguments: [onStack, ...convention.arguments],
    obstacleToScalar: (type, isResult) =>
      isResult && ON_X87.includes(type) ? "a float cannot be returned with SSE turned off" : undefined,
  };
}

/** With the first SSE alone, `llc` keeps only some floats in its registers, and cannot pass the others. */
function withoutPassingFloats(convention: Convention): Convention {
  const obstacle = "SSE without SSE2 is not supported";
  return {
    ...convention,
    obstacleToScalar: ({ kind }) => kind === "float" ? obstacle : undefined,
    saveVarargs: (b) => refuse(`Cannot compile a variadic function: ${obstacle}`, b.position),
  };
}

/** `usual` was built without any vector extension, unless it lacks only the x87. */
export function restricted(usual: NativeTarget, has: Has): NativeTarget {
  const isSoft = has("soft-float") || has("use-soft-float") || has("-sse") && has("-x87");
  const passing = (convention: Convention): Abi => passingBy(convention, usual.abi);
  if (!isSoft && !has("-sse2")) {
    const legality = { ...holdingOnly(usual.legality, (type) => type !== f80), vectors: usual.legality.vectors };
    return { ...usual, legality, abi: passing(withoutX87(systemV(has))) };
  }

  const legality = holdingOnly(usual.legality, isScalarInteger);
  const convention = withSoftFloats(systemV(has));
  const plain = { ...usual, legality };
  if (isSoft) return { ...plain, abi: passing(withoutX87(convention)) };
  const abi = passing(has("-sse") ? withFloatsOnStack(convention) : withoutPassingFloats(convention));
  return {
    ...plain,
    legality: { ...legality, convertsIntegersInline: true },
    state: () => ({ ...usual.state!(), obstacleToFloats: "SSE is turned off" }),
    abi: has("-x87") ? abi : { ...abi, helpers: { ...abi.helpers, ...x87Helpers() } },
  };
}
