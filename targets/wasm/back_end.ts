/**
 * What follows scheduling: the operand stack and locals, the frame, structured control, and then text or bytes.
 *
 * @module
 */

import type { Code, Instruction } from "../../core/machine/code.ts";
import { dumpCode } from "../../core/machine/dump.ts";
import { form, immediate } from "../../core/machine/form.ts";
import { E, identity, pipe } from "../../core/support/deps.ts";
import { toHex } from "../../core/support/hex.ts";
import { NO_POSITION, Refusal, refuse } from "../../core/support/refusal.ts";
import type { BackEnd, Lowering, Product, Target, Unit } from "../../core/target/target.ts";
import { moduleAssembly } from "../../passes/emit/module.ts";
import { forwardEmptyBlocks } from "../../passes/machine/place/forward.ts";
import { type Inspector, phasesOf } from "../../passes/phase.ts";
import { unknownProposals } from "./engine.ts";
import { DROP } from "./instructions.ts";
import { assemblyOf } from "./output/assembly.ts";
import type { Finishing } from "./output/callees.ts";
import { moduleOf } from "./output/module.ts";
import { objectOf } from "./output/object.ts";
import { Program } from "./output/program.ts";
import { binaryMedium, type Medium, type Routine, textMedium, writeRoutine } from "./output/routine.ts";
import { EXCEPTIONS } from "./parts.ts";
import { helperFor } from "./runtime/helpers.ts";
import { MOST_PARAMETERS, typeOfFunction } from "./signature.ts";
import { layOutFrame } from "./stack/frame.ts";
import { assignLocals } from "./stack/locals.ts";
import { prepare } from "./stack/prepare.ts";
import { makeReducible } from "./stack/reducible.ts";
import { stackify } from "./stack/stackify.ts";
import { structure } from "./stack/structure.ts";
import { wasmTraitsOf } from "./traits.ts";
import { partsOf } from "./types.ts";

/** Engines accept no more. */
const MOST_LOCALS = 50_000;

/** Registers are shown only where they name locals. */
const STACK_CODE: Inspector<Code> = {
  dump: (code) => dumpCode(shown(code)),
  open: (code) => ({ kind: "code", code: shown(code) }),
};

function shown(code: Code): Code {
  const blocks = code.blocks.map((block) => ({ ...block, instructions: block.instructions.map(withImmediatesOnly) }));
  return { ...code, blocks };
}

function withImmediatesOnly(instruction: Instruction): Instruction {
  const { form: { template, operands: specs }, operands } = instruction;
  if (wasmTraitsOf(instruction.form).immediates === "local") return instruction;
  const kept = operands.filter((_, i) => !(specs[i] && "class" in specs[i]));
  return { ...instruction, form: form(template, kept.map(() => immediate)), operands: kept };
}

/** A branch whose two edges then meet is dropped, and so must its condition be. */
function skipEmptyBlocks(code: Code): Code {
  const forwarded = forwardEmptyBlocks(code.blocks);
  const isIntact = (i: number): boolean => forwarded[i].edges.length === code.blocks[i].edges.length;
  return {
    ...code,
    blocks: forwarded.map((block, i) =>
      isIntact(i) ? block : { ...block, instructions: [...block.instructions, DROP] }
    ),
  };
}

function write<Body>(medium: Medium<Body>, { blocks, virtuals }: Code, lowering: Lowering): Routine<Body> {
  const { parameters, results } = partsOf(typeOfFunction(lowering.function, lowering));
  if (virtuals.length > MOST_LOCALS || parameters.length > MOST_PARAMETERS) {
    refuse(
      `Cannot compile this function: engines allow ${MOST_PARAMETERS} parameters and ${MOST_LOCALS} locals`,
      lowering.function.position,
    );
  }
  return writeRoutine(
    medium,
    blocks[0].instructions,
    virtuals.slice(parameters.length).map((local) => local.class),
    results,
    lowering.function.position,
  );
}

const NO_EXCEPTIONS = { isolateInvokes: identity<Code>, addHandlers: identity<Code>, joinTries: identity<Code> };

const NOTHING = { length: 0, gaps: [] };

function backEnd<Body>(
  medium: () => Medium<Body>,
  show: (body: Body) => string,
  join: (routines: readonly Routine<Body>[], unit: Unit) => Product,
): BackEnd<Routine<Body>> {
  return {
    reuse: identity,
    finishFunction(scheduled, _, lowering) {
      const phase = phasesOf(lowering);
      const { isolateInvokes, addHandlers, joinTries } = lowering.target.lowerFunclets
        ? EXCEPTIONS.get()
        : NO_EXCEPTIONS;
      return pipe(
        E.right(scheduled),
        phase(
          "allocate",
          (code) => assignLocals(stackify(isolateInvokes(prepare(code, lowering))), lowering),
          STACK_CODE,
        ),
        phase("frame", layOutFrame, STACK_CODE),
        phase("place", (code) => joinTries(structure(addHandlers(makeReducible(skipEmptyBlocks(code))))), STACK_CODE),
        phase("emit", (code) => write(medium(), code, lowering), { dump: ({ body }) => show(body) }),
      );
    },
    // The data names the same symbols as the code, so it waits for `join`.
    headerAndTrailer: () => ({
      header: { ...NOTHING, body: medium().finish() },
      trailer: { ...NOTHING, body: medium().finish() },
    }),
    join: (routines, _, unit) => join(routines, unit),
  };
}

function gathered<Body>(
  routines: readonly Routine<Body>[],
  unit: Unit,
  medium: () => Medium<Body>,
  finishing?: Finishing<Body>,
): Program<Body> {
  const program = new Program(routines, unit, medium, finishing);
  unit.warn?.(program.mismatches.map(({ message, position }) => new Refusal(message, position)));
  return program;
}

/** Without `finishing`, an object. With it, what `write` makes, which by default is a module that stands alone. */
export function encoded(
  routines: readonly Routine<Uint8Array>[],
  unit: Unit,
  finishing?: Finishing<Uint8Array>,
  write: (program: Program<Uint8Array>) => Uint8Array<ArrayBuffer> = moduleOf,
): { readonly program: Program<Uint8Array>; readonly bytes: Uint8Array<ArrayBuffer> } {
  if (moduleAssembly(unit.module).trim()) {
    refuse(
      "Cannot encode a module's own assembly: use -filetype=asm and an assembler",
      unit.module.assemblyPositions[0] ?? NO_POSITION,
    );
  }
  const program = gathered(routines, unit, binaryMedium, finishing);
  const bytes = finishing ? write(program) : objectOf(program);
  // An object is a module too. Only the engine's constructor says what is wrong with one.
  const isInvalid = unit.options.verify && !WebAssembly.validate(bytes) && unknownProposals(unit).length === 0;
  if (isInvalid) new WebAssembly.Module(bytes);
  return { program, bytes };
}

function binary(finishingFor: (unit: Unit) => Finishing<Uint8Array> | undefined): BackEnd<Routine<Uint8Array>> {
  const show = (bytes: Uint8Array): string => `${toHex(bytes)}\n`;
  return backEnd(binaryMedium, show, (routines, unit) => encoded(routines, unit, finishingFor(unit)).bytes);
}

export const BACK_ENDS: Target["backEnds"] = {
  asm: backEnd(textMedium, identity, (routines, unit) => assemblyOf(gathered(routines, unit, textMedium))),
  obj: binary(() => undefined),
  wasm: binary((unit) => ({ supply: (name, type) => helperFor(name, type, unit) })),
};
