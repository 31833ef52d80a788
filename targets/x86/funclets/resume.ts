/**
 * The stubs by which control comes back into a routine after a catch.
 *
 * The register allocator may give each call a landing pad of its own, which moves values to where they are wanted. So a
 * stub sets the selector, and goes on to the pad of the call that threw. The runtime has restored that call's registers.
 *
 * A scope table names a stub for each call. A catch funclet knows nothing of the call, so where there is a choice of
 * pads, each call first notes its own in the frame.
 *
 * Requires: blocks have been placed.
 *
 * @module
 */

import type { GlobalFunction } from "../../../core/ir/module.ts";
import {
  type Code,
  type Instruction,
  type MachineBlock,
  make,
  type Operand,
  plainBlock,
  throwingCallOf,
  unwindEdgeOf,
  withBlocks,
  withEntrances,
  withInstructions,
} from "../../../core/machine/code.ts";
import { address, block, form, immediate } from "../../../core/machine/form.ts";
import type { LinkSymbol } from "../../../core/object/symbol.ts";
import { BRANCHING } from "../instructions/control.ts";
import { GPR } from "../registers.ts";
import { type Outlined, resumeLabel } from "./outline.ts";
import { outerOf, type Routine, type Scope } from "./routines.ts";

const SELECT = form("movl {0}, %edx", [immediate]);
const NOTE = form("movl {3}, {0}", [address(GPR), immediate]);
const COMPARE = form("cmpl {3}, {0}", [address(GPR), immediate], { writesFlags: true });
const JUMP_IF_SAME = form("je {0}", [block], { control: "branch", readsFlags: true });
const TRAP = form("int3", []);

/** The scope that a landing pad stands for. */
export function scopeAt({ blocks }: Code, pad: number, { scopes }: Outlined): Scope {
  const { clauses, typeInfos } = blocks[pad].landingPad!;
  return scopes.get(typeInfos[clauses[0].types[0] - 1])!;
}

/** The landing pads that may be entered. */
function resumingPads(code: Code, outlined: Outlined): number[] {
  const pads = new Set(code.blocks.flatMap((block) => unwindEdgeOf(block)?.target ?? []));
  return [...pads].filter((pad) => outlined.resuming.has(scopeAt(code, pad, outlined)));
}

function plain(...instructions: Instruction[]): MachineBlock {
  return plainBlock(instructions, [], 0, 0);
}

function stub(label: LinkSymbol, selector: number, target: number): MachineBlock {
  return withEntrances(plain(make(SELECT, BigInt(selector)), make(BRANCHING.jump, target)), label, undefined);
}

export function withExceptStubs(code: Code, outlined: Outlined, owner: GlobalFunction): Code {
  const blocks = code.blocks.slice();
  for (const pad of resumingPads(code, outlined)) {
    for (let scope: Scope | undefined = scopeAt(code, pad, outlined); scope; scope = outerOf(scope)) {
      for (const { selector } of scope.continuations) {
        blocks.push(stub(resumeLabel(owner, selector, pad), selector, pad));
      }
    }
  }
  return withBlocks(code, blocks);
}

/** `site` is the address of the slot in which calls note their pads. */
export function withCatchStubs(
  code: Code,
  outlined: Outlined,
  routine: Routine,
  owner: GlobalFunction,
  site: readonly Operand[],
): Code {
  const pads = resumingPads(code, outlined);
  const noted = new Set(pads.length > 1 ? pads : []);
  const blocks = code.blocks.map((block) => {
    const pad = unwindEdgeOf(block)?.target ?? -1;
    if (!noted.has(pad)) return block;
    const note = make(NOTE, ...site, BigInt(pad));
    return withInstructions(block, block.instructions.toSpliced(throwingCallOf(block), 0, note));
  });
  const selectors = routine.scopes.flatMap(({ continuations }) => continuations.map(({ selector }) => selector));
  const target = pads.length === 1 ? pads[0] : blocks.length;
  for (const pad of pads.slice(1)) blocks.push(plain(make(COMPARE, ...site, BigInt(pad)), make(JUMP_IF_SAME, pad)));
  if (pads.length > 1) blocks.push(plain(make(BRANCHING.jump, pads[0])));
  // The calls may all have proved dead, but funclets still name the stubs.
  if (pads.length === 0 && selectors.length > 0) blocks.push(plain(make(TRAP)));
  for (const selector of selectors) blocks.push(stub(resumeLabel(owner, selector), selector, target));
  return withBlocks(code, blocks);
}
