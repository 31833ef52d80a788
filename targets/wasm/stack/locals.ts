/**
 * Gives each register a local, and leaves SSA form.
 *
 * A block's parameter and its arguments join one _web_ where their lives allow, which saves the move. The webs are then
 * taken in order of their starts, and each gets a local whose last web has ended. The moves that remain go through the
 * operand stack, so they happen at once. They run before a branch if the other edge cannot tell.
 *
 * Ensures: the registers are the locals, the function's parameters first, and no block has parameters.
 *
 * @module
 */

import { jumpTo, make, makeAt, NO_SLOT } from "../../../core/machine/code.ts";
import type { Code, Instruction, MachineBlock, MachineEdge, Operand } from "../../../core/machine/code.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register, type RegisterClass } from "../../../core/machine/register.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { controlOf } from "../../../passes/machine/place/exits.ts";
import { GET, SET, TEE } from "../instructions.ts";
import { CLASSES } from "../types.ts";
import { absorb, findLives, isLiveAt, type Life } from "./lives.ts";
import { remake } from "./stackify.ts";

interface Local {
  readonly class: RegisterClass;
  register: Register;
}

interface Web {
  readonly life: Life;
  readonly class: RegisterClass;
  /** They also take in the edges on which it is set. */
  start: number;
  end: number;
  local?: Local;
  /** The web that it became part of. */
  whole?: Web;
}

function wholeOf(web: Web): Web {
  while (web.whole) web = web.whole;
  return web;
}

function join(one: Web, other: Web): void {
  const [large, small] = one.life.length >= other.life.length ? [one, other] : [other, one];
  if (large === small || !absorb(large.life, small.life)) return;
  small.whole = large;
  large.start = Math.min(large.start, small.start);
  large.end = Math.max(large.end, small.end);
  large.local ??= small.local;
}

/** Gives the new locals. */
function shareLocals(webs: readonly Web[]): Local[] {
  const byStart = webs.toSorted((a, b) => a.start - b.start);
  const byEnd = webs.toSorted((a, b) => a.end - b.end);
  const added: Local[] = [];
  const free = new Map(CLASSES.map((each): [RegisterClass, Local[]] => [each, []]));
  let ended = 0;
  for (const web of byStart) {
    for (; byEnd[ended].end <= web.start; ended++) free.get(byEnd[ended].class)!.push(byEnd[ended].local!);
    web.local ??= free.get(web.class)!.pop() ?? added[added.push({ class: web.class, register: NO_REGISTER }) - 1];
  }
  return added.sort((a, b) => CLASSES.indexOf(a.class) - CLASSES.indexOf(b.class));
}

export function assignLocals(code: Code, { tracer }: Lowering): Code {
  const { blocks, virtuals } = code;
  const { lives, ends } = findLives(code);
  const webs = lives.map((life, i): Web => ({ life, class: virtuals[i].class, start: life[0], end: life.at(-1)! }));
  const webOf = (register: Operand): Web => wholeOf(webs[register as Register - FIRST_VIRTUAL]);
  const rematOf = (register: Register): Instruction | undefined => virtuals[register - FIRST_VIRTUAL].remat;

  const received = blocks[0].instructions.find(({ form }) => form.receives)!.operands;
  const parameters = received.map((register): Local =>
    webOf(register).local = { class: webOf(register).class, register: NO_REGISTER }
  );
  for (const block of Array.from(blocks.keys()).sort((a, b) => blocks[b].frequency - blocks[a].frequency)) {
    for (const { target, arguments: values } of blocks[block].edges) {
      values.forEach((value, i) => {
        const web = webOf(blocks[target].parameters[i]);
        web.start = Math.min(web.start, ends[block] - 1);
        web.end = Math.max(web.end, ends[block]);
        if (value !== NO_REGISTER && !rematOf(value)) join(web, webOf(value));
      });
    }
  }
  const locals = parameters.concat(shareLocals(webs.filter(({ life, whole }) => life.length > 0 && !whole)));
  locals.forEach((local, i) => local.register = FIRST_VIRTUAL + i);
  const localOf = (register: Operand): Register => webOf(register).local!.register;

  tracer?.housed({
    before: code,
    homeOf: (block, i) => ({
      register: webOf(blocks[block].parameters[i]).local?.register ?? NO_REGISTER,
      slot: NO_SLOT,
    }),
    writtenBy: ({ form, operands }) => form === SET || form === TEE ? operands[0] : undefined,
  });

  function movesOn({ target, arguments: values }: MachineEdge): Move[] {
    return values.map((from, i) => ({ from, to: blocks[target].parameters[i] }))
      .filter(({ from, to }) => from !== NO_REGISTER && (rematOf(from) || localOf(from) !== localOf(to)));
  }
  const codeFor = (moves: readonly Move[]): Instruction[] => [
    ...moves.flatMap(({ from }) => rematOf(from) ? remake(rematOf(from)!) : make(GET, localOf(from))),
    ...moves.map(({ to }) => make(SET, localOf(to))).reverse(),
  ];

  const added: MachineBlock[] = [];
  const moved = blocks.map((block, index): MachineBlock => {
    const instructions = block.instructions.filter(({ form }) => !form.receives).map((each) =>
      each.form === GET || each.form === SET || each.form === TEE
        ? makeAt(each.position, each.form, localOf(each.operands[0]))
        : each
    );
    const control = controlOf(block);
    const ending = control === "branch" || control === "indirect" ? instructions.splice(-1) : [];
    let mayHoist = control === "branch";
    const edges = block.edges.map((edge): MachineEdge => {
      const moves = movesOn(edge);
      const onward = { ...edge, arguments: [] };
      if (moves.length === 0) return onward;
      const isLast = ending.length === 0 && edge.kind === "normal";
      if (isLast || mayHoist && !moves.some(({ to }) => isLiveAt(webOf(to).life, ends[index] - 1))) {
        mayHoist = false;
        ending.unshift(...codeFor(moves));
        return onward;
      }
      added.push({ ...block, parameters: [], instructions: codeFor(moves), edges: [jumpTo(edge.target)] });
      return { ...onward, target: blocks.length + added.length - 1 };
    });
    return { ...block, parameters: [], instructions: instructions.concat(ending), edges };
  });
  return {
    ...code,
    blocks: moved.concat(added),
    virtuals: locals.map((local) => ({ class: local.class, remat: undefined })),
  };
}

interface Move {
  readonly from: Register;
  readonly to: Register;
}
