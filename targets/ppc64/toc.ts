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
  form,
  type Instruction,
  type Lowering,
  make,
  type Module,
  type Node,
  Op,
  refuse,
  withBlocks,
  withInstructions,
} from "../kit/mod.ts";

const GLOBAL_ENTRY = form("addis 2, 12, (.TOC.-.)@ha\naddi 2, 2, (.TOC.-.+4)@l", []);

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
  const { kind, isDeclaration, linkage, dsoLocal, visibility, comdat } = data as Module["globals"][number];
  if (kind !== "function" || isDeclaration) return false;
  if (linkage === "internal" || linkage === "private") return true;
  return linkage === "external" && !comdat && (dsoLocal || visibility !== "default");
}
