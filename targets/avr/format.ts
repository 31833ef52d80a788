/**
 * ELF as avr-libc's start-up code and linker scripts expect it.
 *
 * @module
 */

import {
  ELF,
  elfPlacing,
  type GlobalVariable,
  isAllZero,
  NO_POSITION,
  type ObjectFormat,
  ownSection,
  refuse,
  type Section,
  SectionAttribute,
} from "../kit/mod.ts";
import { Port } from "./features.ts";
import { bankOfSpace } from "./program_memory.ts";

const inFlash = (name: string): Section => ({ name, kind: "bytes", attributes: SectionAttribute.loaded });

/** The scripts put these first, where `lpm` reaches them. */
const JUMP_TABLES = inFlash(".progmem.gcc_sw_table");
const USUAL_PRIORITY = 65535;

/** The names that inline assembly takes for granted. */
export const STANDING_NAMES: Readonly<Record<string, number>> = {
  __tmp_reg__: 0,
  __zero_reg__: 1,
  __CCP__: 0x34,
  ...Object.fromEntries(
    Object.entries(Port).flatMap(([name, port]) => typeof port === "number" ? [[`__${name}__`, port]] : []),
  ),
};

function sectionInFlash({ addressSpace }: GlobalVariable): Section | undefined {
  const bank = bankOfSpace(addressSpace);
  return bank === undefined ? undefined : inFlash(`.progmem${bank || ""}.data`);
}

/** The routine in libgcc that readies a variable before `main`. It is linked only if some module names it. */
function starterOf(variable: GlobalVariable): string | undefined {
  const { name, section, initializer, isConstant } = variable;
  if (!initializer) return undefined;
  if (name.startsWith("llvm.")) {
    return /^llvm\.global_[cd]tors$/.test(name) && !isAllZero(initializer) ? `__do_${name.slice(5)}` : undefined;
  }
  if (section ? !/^\.((ro)?data|bss)/.test(section) : sectionInFlash(variable)) return undefined;
  const isZeroed = section ? section.startsWith(".bss") : !isConstant && isAllZero(initializer);
  return isZeroed ? "__do_clear_bss" : "__do_copy_data";
}

export function format(): ObjectFormat {
  return {
    ...elfPlacing(sectionInFlash),
    closeModule(out, module): void {
      const starters = module.globals.flatMap((global) => global.kind === "variable" && starterOf(global) || []);
      for (const starter of new Set(starters)) out.scope(starter, "global");
      ELF.closeModule(out, module);
    },
    libraryName: undefined,
    preamble: Object.entries(STANDING_NAMES).map(([name, value]) => `${name} = ${value}\n`).join(""),
    image: undefined,
    // The linker counts code in bytes, and data from 0x800000.
    debugAddressBytes: 4,
    openAuxiliary: (out, _, owner, { functionSections }) =>
      out.section(ownSection(JUMP_TABLES, owner, functionSections)),
    reversesInitializers: true,
    initializerSection(when, priority, key): Section {
      if (priority !== USUAL_PRIORITY) {
        refuse("Cannot give a constructor or a destructor a priority on avr", NO_POSITION);
      }
      return { ...ELF.initializerSection(when, priority, key), ...inFlash(when === "start" ? ".ctors" : ".dtors") };
    },
  };
}
