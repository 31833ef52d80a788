/**
 * The memory of a finished module that has threads. Each thread is an instance, and all import one memory.
 *
 * An active segment would be written again by every instance, so the segments are passive. The start function grows the
 * memory as far as it must, and then races for a flag. The winner fills the memory, and takes the stack and the block
 * of variables that lie in it. The others spin until that is done, since a browser's main thread may not wait.
 *
 * @module
 */

import { i32, none } from "../../../core/dag/value_type.ts";
import { displacement, type Instruction, make } from "../../../core/machine/code.ts";
import { form } from "../../../core/machine/form.ts";
import { FIRST_VIRTUAL } from "../../../core/machine/register.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { bare, DROP, GET, globalSet, integer, SET_STACK } from "../instructions.ts";
import { TAKES_NOTHING, TAKES_NUMBER } from "../output/adapters.ts";
import { counted, Kind, PAGE_BYTES, Section, section } from "../output/binary.ts";
import { imageOf, type Layout, MEMORY_LIMIT, MOST_PAGES, STACK_BYTES } from "../output/layout.ts";
import type { MemoryPlan } from "../output/module.ts";
import type { Program } from "../output/program.ts";
import { binaryMedium, NO_RESULT, writeRoutine } from "../output/routine.ts";
import { linkerGlobal } from "../output/symbol.ts";
import { wasmTraits } from "../traits.ts";
import { atomic } from "./atomics.ts";

const INIT_TLS = "__wasm_init_tls";
const SHARED_WITH_LIMIT = 3;
const PASSIVE = 1;

enum Segment {
  common,
  perThread,
}

enum Filling {
  notBegun,
  begun,
  done,
}

/** An instruction whose immediates are one byte each. */
function op(mnemonic: string, ...bytes: number[]): Instruction {
  return make(form(mnemonic, [], wasmTraits({ write: (_, { medium }) => medium.implied(bytes) })));
}

const [IF, LOOP] = ["if", "loop"].map((mnemonic) => op(mnemonic, NO_RESULT));
const END = bare("end_block");

/** Makes the block whose address `block` pushes the thread's own, with the variables' first values. */
function adoptBlock(block: Instruction, { perThread: { filledEnd, end } }: Layout): Instruction[] {
  return [
    [block, make(globalSet(i32), 0, displacement({ symbol: runtimeSymbol("__tls_base") }))],
    [block, integer(0), integer(end), op("memory.fill", 0)],
    [block, integer(0), integer(filledEnd), op("memory.init", Segment.perThread, 0)],
  ].flat();
}

function startUp(layout: Layout): Instruction[] {
  const { common, flag, firstBlock, heap } = layout;
  const pages = integer(Math.ceil(heap / PAGE_BYTES));
  const size = op("memory.size", 0);
  const onFlag = (stem: string, ...values: Filling[]): Instruction[] => [
    integer(flag),
    ...values.map(integer),
    make(atomic(`i32.atomic.${stem}`, 32, none, []), 0, 0, displacement({})),
  ];
  return [
    [size, pages, bare("i32.lt_u"), IF, pages, size, bare("i32.sub"), op("memory.grow", 0), DROP, END],
    [...onFlag("rmw.cmpxchg", Filling.notBegun, Filling.begun), IF],
    [LOOP, ...onFlag("load"), integer(Filling.done), bare("i32.ne"), op("br_if", 0), END],
    [bare("else")],
    [integer(common.start), integer(0), integer(common.filledEnd - common.start), op("memory.init", Segment.common, 0)],
    [integer(STACK_BYTES), make(SET_STACK), ...adoptBlock(integer(firstBlock), layout)],
    [...onFlag("store", Filling.done), END],
    [op("data.drop", Segment.common)],
  ].flat();
}

/** Adds the functions and globals that a linker would. */
export function sharedMemory(program: Program<Uint8Array>, layout: Layout): MemoryPlan {
  const { common, perThread } = layout;
  const adopter = program.symbolFor(INIT_TLS, TAKES_NUMBER);
  if (program.isDefined(adopter) || adopter.type !== TAKES_NUMBER) {
    refuse(`Cannot finish the module: "@${INIT_TLS}" may only be declared, as taking one pointer`, adopter.position);
  }
  program.functions.set(adopter, writeRoutine(binaryMedium(), adoptBlock(make(GET, FIRST_VIRTUAL), layout), [], []));
  program.exported.push(adopter);
  const start = program.add("start", TAKES_NOTHING, startUp(layout));
  // Until a later thread is given a stack and a block, using either traps.
  const globals = new Map([
    ["__stack_pointer", 0],
    ["__tls_base", -MEMORY_LIMIT],
    ["__tls_size", perThread.end],
    ["__tls_align", perThread.align],
  ]);
  for (const name of globals.keys()) program.globals.set(name, linkerGlobal(name));
  return {
    imports: [["env", "memory", Kind.memory, SHARED_WITH_LIMIT, 0, MOST_PAGES]],
    globals,
    sections(numbering, valueOf): ReturnType<MemoryPlan["sections"]> {
      const images = [common, perThread].map((area) => imageOf(program, area, valueOf));
      return {
        start: section(Section.start, numbering.function(start)),
        dataCount: section(Section.dataCount, images.length),
        data: section(Section.data, counted(images.map((image) => [PASSIVE, image.length, image]))),
      };
    },
  };
}
