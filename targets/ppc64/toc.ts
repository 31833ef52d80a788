/**
 * The table of contents (TOC): r2 points into each image's GOT, and code reaches the image's data from there.
 *
 * A function that needs r2 has two entry points. The _global_ one computes r2 from r12, where callers through a pointer
 * or a stub leave its address. The _local_ one follows, for callers that have the same r2. Any other call may change r2,
 * so it is followed by a load of it, or by a `nop` that the linker turns into one.
 *
 * @module
 */

import {
  type Code,
  def,
  type Displacement,
  type Form,
  form,
  type Instruction,
  type Lowering,
  make,
  makeAt,
  type Module,
  type Node,
  Op,
  refuse,
  symbol,
  withBlocks,
  withInstructions,
} from "../kit/mod.ts";
import { GENERAL } from "./registers.ts";

type Global = Module["globals"][number];

const GLOBAL_ENTRY = form("addis 2, 12, (.TOC.-.)@ha\naddi 2, 2, (.TOC.-.+4)@l", []);

/** Operands: the result, and a symbol of this image. */
export const NEAR_ADDRESS: Form = form("addis {0}, 2, {1:toc@ha}\naddi {0}, {0}, {1:toc@l}", [def(GENERAL), symbol]);
const POOLED_ADDRESS = form("addis {0}, 2, {1:toc@ha}\nld {0}, {1:toc@l}({0})", [def(GENERAL), symbol]);

function isIndirect(global: Global): boolean {
  while (global.kind === "alias" && global.aliasee.kind === "global") global = global.aliasee.global;
  return global.kind === "ifunc";
}

/**
 * Replaces the `NEAR_ADDRESS` of an ifunc, for which GNU ld would give the resolver's. lld cannot reach its entry in the
 * GOT, so it gets a word of its own.
 */
export function resolvingIfunc({ operands, position }: Instruction): Instruction[] | undefined {
  const place = operands[1] as Displacement;
  if (!isIndirect(place.symbol as Global)) return undefined;
  const word = { bits: BigInt(place.offset), bytes: 8, symbol: place.symbol };
  return [makeAt(position, POOLED_ADDRESS, operands[0], { ...place, symbol: undefined, offset: 0, constant: word })];
}

/** A direct call counts, since its callee or its stub may need r2. */
function needsToc({ form }: Instruction): boolean {
  if (form.isInlineAssembly) return !form.template.isOnlyComments("#");
  return form.operands.some(({ kind }) => kind === "symbol" || kind === "table");
}

/** Nothing jumps to a function's first instruction, so no branch gets longer. */
export function withGlobalEntry(code: Code, { function: owner }: Lowering): Code {
  const { blocks } = code;
  if (owner.signature.attributes.has("naked")) return code;
  if (!blocks.some(({ instructions }) => instructions.some(needsToc))) return code;
  if (owner.prologue) refuse("Cannot compile prologue data in a function that needs the TOC", owner.position);
  return withBlocks(code, blocks.with(0, withInstructions(blocks[0], [make(GLOBAL_ENTRY), ...blocks[0].instructions])));
}

export function hasTwoEntries({ blocks }: Code): boolean {
  return blocks[0].instructions[0]?.form === GLOBAL_ENTRY;
}

/** Whether the callee is one of this module's functions that nothing can replace, and so returns with r2 as it was. */
export function sharesToc({ op, attribute, data }: Node): boolean {
  if (op !== Op.symbol || attribute !== 0) return false;
  const { kind, isDeclaration, linkage, dsoLocal, visibility, comdat } = data as Global;
  if (kind !== "function" || isDeclaration) return false;
  if (linkage === "internal" || linkage === "private") return true;
  return linkage === "external" && !comdat && (dsoLocal || visibility !== "default");
}
