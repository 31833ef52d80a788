/**
 * Funclets for the MSVC personalities, by outlining.
 *
 * The runtime calls a handler or a cleanup as a function, while the frames that threw are still on the stack. So each
 * becomes a function in IR, and takes the usual phases, which know nothing of funclets. The main routine goes first,
 * since the others reach into its frame.
 *
 *     escapes     lowers `llvm.localescape` and its relatives
 *     routines    finds the funclets and their blocks, and `states` numbers their scopes
 *     demote      puts in memory what passes between routines, and `locals` lists that memory
 *     outline     writes a routine as a function, and `locate` learns its frame's layout
 *     resume      adds the stubs to which the runtime returns
 *     write       writes all the routines, with their `tables`
 *
 * @module
 */

import { type Body, firstFunclet } from "../../../core/ir/instruction.ts";
import type { FunctionAttributes, GlobalFunction } from "../../../core/ir/module.ts";
import { verifyBody } from "../../../core/ir/verify.ts";
import { E, pipe } from "../../../core/support/deps.ts";
import { refuse } from "../../../core/support/refusal.ts";
import {
  backEndOf,
  type FunctionOutput,
  type Halt,
  type NativeLowering,
  type Scheduler,
} from "../../../core/target/target.ts";
import { declare } from "../../../passes/lower/build/body_writer.ts";
import type { Code } from "../../../core/machine/code.ts";
import type { Findings } from "../../../passes/debug/variables/wanted.ts";
import { finishCode } from "../../../passes/native.ts";
import { andThen, orHalt } from "../../../passes/phase.ts";
import { demote, splitEdges } from "./demote.ts";
import { lowerEscapes, usesEscapes } from "./escapes.ts";
import { findLocals } from "./locals.ts";
import { locate, type Location, withLocate } from "./locate.ts";
import { outline, type Whole } from "./outline.ts";
import { withCatchStubs, withExceptStubs } from "./resume.ts";
import { findRoutines, isCleanup, type Personality, type Routine } from "./routines.ts";
import { numberStates } from "./states.ts";
import { type Compiled, writeRoutines } from "./write.ts";

const PERSONALITIES: ReadonlyMap<string, Personality> = new Map([
  ["__CxxFrameHandler3", "c++"],
  ["__C_specific_handler", "seh"],
]);

const CATCH = declare("declare ptr @catch(ptr, ptr)");
const CLEANUP = declare("declare void @cleanup(ptr, ptr)");

/** The attributes that are about a function's own entry, frame or return. */
const NOT_FOR_FUNCLETS = /^(ssp|instrument-function|patchable-|no_calle|noreturn$|returns_twice$|memory$)/;

function personalityOf({ personality }: GlobalFunction): Personality | undefined {
  return personality?.kind === "global" ? PERSONALITIES.get(personality.global.name) : undefined;
}

/** Gives `undefined` for a function that needs none of this. */
export function compileFunclets(
  body: Body,
  usual: NativeLowering,
  schedule: Scheduler,
): E.Either<Halt, FunctionOutput> | undefined {
  if (!firstFunclet(body) && !usesEscapes(body) && !personalityOf(usual.function)) return undefined;
  const lowering = { ...usual, target: withLocate(usual.target) };
  return pipe(
    orHalt(() => prepare(withoutVariables(body), lowering)),
    andThen((whole) => {
      const compiled: Compiled[] = [];
      for (const routine of whole.routines.all) {
        const each = compileRoutine(whole, routine, compiled[0]?.locations, lowering, schedule);
        if (E.isLeft(each)) return each;
        compiled.push(each.right);
      }
      return backEndOf(lowering).emit!(lowering, (out) => writeRoutines(out, whole, compiled));
    }),
  );
}

/** Routines number their blocks and locals afresh, so only lines and scopes stay true. */
function withoutVariables(body: Body): Body {
  return body.debug ? { ...body, debug: { ...body.debug, records: [] } } : body;
}

function prepare(written: Body, { function: owner, layout }: NativeLowering): Whole {
  const personality = personalityOf(owner);
  const pad = firstFunclet(written) ??
    written.blocks.flatMap(({ instructions }) => instructions).find(({ opcode }) => opcode === "landingpad");
  if (pad && (!personality || pad.opcode === "landingpad")) {
    const names = [...PERSONALITIES.keys()].map((name) => `"@${name}"`).join(" or ");
    const rule = pad.opcode === "landingpad"
      ? `with "@llvm.localescape", ${names}`
      : `but for the personality ${names}`;
    refuse(`Cannot compile a ${pad.opcode} ${rule}`, pad.position);
  }
  const escapes = lowerEscapes(written, layout, personality === "seh");
  const split = splitEdges(escapes.body, verifyBody(owner, escapes.body), layout);
  const routines = findRoutines(split, personality ?? "seh");
  const states = numberStates(routines);
  const body = demote(split, verifyBody(owner, split), routines, layout);
  return { owner, body, layout, routines, states, locals: findLocals(body, routines, escapes) };
}

/** Functions share a few lists of attributes, and each list is checked only once. */
const funcletAttributes = new WeakMap<FunctionAttributes, FunctionAttributes>();

/** It keeps its function's name, for messages and sections. */
function asFunclet(owner: GlobalFunction, { scope }: Routine): GlobalFunction {
  const all = owner.signature.attributes;
  if (!funcletAttributes.has(all)) {
    funcletAttributes.set(all, new Map([...all].filter(([name]) => !NOT_FOR_FUNCLETS.test(name))));
  }
  const attributes = funcletAttributes.get(all)!;
  const signature = { ...(isCleanup(scope) ? CLEANUP : CATCH).signature, attributes };
  return { ...owner, signature, align: 0, prefix: undefined, prologue: undefined };
}

function compileRoutine(
  whole: Whole,
  routine: Routine,
  shared: ReadonlyMap<unknown, Location> | undefined,
  main: NativeLowering,
  schedule: Scheduler,
): E.Either<Halt, Compiled> {
  const { owner, routines: { personality } } = whole;
  const lowering = routine.pad ? { ...main, function: asFunclet(owner, routine) } : main;
  const outlining = orHalt(() => outline(whole, routine, shared));
  if (E.isLeft(outlining)) return outlining;
  const outlined = outlining.right;
  const scheduled = schedule(outlined.body, lowering);
  if (E.isLeft(scheduled)) return scheduled;
  const { code: marked, lowering: watched, locations } = locate(scheduled.right, outlined.requests, lowering);
  return pipe(
    finishCode(marked, outlined.body, watched),
    E.map((finished) => {
      const code = personality === "seh"
        ? withExceptStubs(finished.code, outlined, owner)
        : withCatchStubs(finished.code, outlined, routine, owner, locations.get("site")?.operands ?? []);
      const findings = finished.findings && keepingSlots(finished.findings, finished.code, code);
      return { ...finished, code, findings, routine, outlined, locations };
    }),
  );
}

/** Registers' places go by the numbers of instructions, so they are void if any was put in between. */
function keepingSlots(findings: Findings, located: Code, { blocks }: Code): Findings {
  if (located.blocks.every((block, index) => block === blocks[index])) return findings;
  return { ...findings, whereabouts: { ...findings.whereabouts, placesOf: () => [] } };
}
