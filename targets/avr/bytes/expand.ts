/**
 * Takes allocated code apart into the machine's own instructions, improves those, and puts the frame round them.
 *
 * Selection and allocation see whole values, so a carry chain is one instruction, and nothing can come between its
 * links. But much of a wide value is often zero, a copy or never read, and that shows only byte by byte:
 *
 *     allocated               expanded              improved
 *
 *     r18:19 = zext r22       mov r18, r22
 *                             mov r19, r1
 *     r24:25 += r18:19        add r24, r18          add r24, r22
 *                             adc r25, r19          adc r25, r1
 *
 * @module
 */

import {
  type Code,
  favorsSize,
  type Features,
  type Instruction,
  isNaked,
  type Lowering,
  type MachineBlock,
  makeAt,
  NO_POSITION,
  optimizes,
  refuse,
  unitsOf,
  withBlocks,
  withInstructions,
} from "../../kit/mod.ts";
import { FrameAccess, layoutIn } from "../frame.ts";
import { CLR, RETI } from "../instructions.ts";
import { COPY, expandCopy } from "../patterns/moves.ts";
import { endsFor, handlerKind } from "../prologue.ts";
import { ZERO } from "../registers.ts";
import { fuse } from "./fuse.ts";
import {
  type BlockPass,
  isForeign,
  isWanted,
  type Live,
  liveAfterEach,
  liveAtEnds,
  unitsMentioned,
  unitsWritten,
} from "./liveness.ts";
import { pairMoves, propagate } from "./propagate.ts";
import { retarget } from "./retarget.ts";
import { ByteWriter, expansionOf } from "./writer.ts";

type Blocks = readonly MachineBlock[];

function through(blocks: Blocks, pass: BlockPass): Blocks {
  const ends = liveAtEnds(blocks);
  return blocks.map((block, index) =>
    withInstructions(block, pass(block.instructions, liveAfterEach(block.instructions, ends[index]), index))
  );
}

const removeDead: BlockPass = (instructions, after) => instructions.filter((each, i) => isWanted(each, after[i]));

/** A debugger finds variables by Y, so unoptimized code brings it back after each access. */
function expandBlock(
  w: ByteWriter,
  instructions: readonly Instruction[],
  after: readonly Live[],
  isLazy: boolean,
): void {
  instructions.forEach((instruction, i) => {
    const { form, operands, position } = instruction;
    // The copies round inline assembly have lost their traits.
    const expand = expansionOf(form) ?? (form.template.equals(COPY.template) ? expandCopy : undefined);
    w.position = position;
    w.live = after[i];
    w.taken = unitsMentioned(instruction);
    if (form.control || form.writesFlags) w.frame.settle(w, form.readsFlags === true);
    if (expand) expand(w, operands);
    else w.out.push(instruction);
    if (isForeign(instruction) && unitsWritten(instruction) & unitsOf(ZERO)) w.emit(CLR, ZERO);
    if (!isLazy) w.frame.settle(w, w.live.flags);
  });
  w.frame.settle(w, false);
}

function improved(blocks: Blocks): Blocks {
  const cleaned = (some: Blocks): Blocks => through(through(some, propagate(some)), removeDead);
  return cleaned(through(cleaned(blocks), retarget));
}

export function expandFunction(code: Code, scheduled: Code, lowering: Lowering, features: Features): Code {
  const [entry, ...rest] = code.blocks;
  const w = new ByteWriter(features, new FrameAccess(layoutIn(entry.instructions)), favorsSize(lowering));
  const isOptimized = optimizes(lowering);
  let blocks = through(
    [withInstructions(entry, entry.instructions.slice(1)), ...rest],
    (instructions, after) => w.capture(() => expandBlock(w, instructions, after, isOptimized)),
  );
  if (isOptimized) blocks = improved(blocks);
  if (features.has("movw")) blocks = through(blocks, pairMoves(blocks));
  blocks = through(blocks, fuse);
  if (isNaked(lowering)) {
    if (w.frame.isUsed) refuse("Cannot compile this naked function: it needs a frame", lowering.function.position);
    return withBlocks(code, blocks);
  }

  w.position = NO_POSITION;
  w.live = { units: 0, flags: false };
  const ends = endsFor(w, blocks, scheduled.slots.some(({ kind }) => kind === "incoming"), lowering);
  const [prologue, epilogue] = [ends.prologue, ends.epilogue].map((each) => fuse(each, each.map(() => w.live)));
  const isHandler = handlerKind(lowering) !== undefined;
  const leaving = (exit: Instruction): Instruction[] => [
    ...epilogue.map(({ form, operands }) => makeAt(exit.position, form, ...operands)),
    isHandler ? makeAt(exit.position, RETI) : exit,
  ];
  return withBlocks(
    code,
    blocks.map((block, index) => {
      const body = block.instructions.flatMap((each) => each.form.control === "return" ? leaving(each) : each);
      return withInstructions(block, index === 0 ? [...prologue, ...body] : body);
    }),
  );
}
