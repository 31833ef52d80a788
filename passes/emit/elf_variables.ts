/**
 * Which ELF section each variable goes in.
 *
 * A named section has the flags that its variables need, and those that assemblers infer from its name. Where functions
 * have the same name with other flags, the variables get a second section of that name.
 *
 * @module
 */

import type { GlobalVariable, Module } from "../../core/ir/module.ts";
import type { Section } from "../../core/object/writer.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { CompileOptions } from "../../core/target/options.ts";
import { isAllZero, isMergeableString, mentionsAddress } from "./data.ts";
import { definedName } from "./elf_names.ts";
import {
  DATA,
  owned,
  ownSection,
  READ_ONLY,
  RELOCATED,
  STRINGS,
  TEXT,
  THREAD_DATA,
  THREAD_ZEROED,
  ZEROED,
} from "./elf_sections.ts";
import { isEmitted } from "./globals.ts";

const USUAL: readonly Section[] = [TEXT, READ_ONLY, RELOCATED, DATA, ZEROED, THREAD_DATA, THREAD_ZEROED];

/** Sections whose names imply a type and some flags, as do those that extend the names after a dot. */
const WELL_KNOWN: readonly Section[] = [
  ...USUAL,
  ...[".sbss", ".lbss", ".gnu.linkonce.b"].map((name) => ({ ...ZEROED, name })),
  ...(["init_array", "fini_array", "preinit_array"] as const).map((type) => ({ name: `.${type}`, flags: "aw", type })),
  { name: ".note", flags: "a", type: "note" },
  { name: ".notes", flags: "a", type: "note" },
  { name: ".llvm.offloading", flags: "", type: 0x6fff4c0b },
  { name: ".llvm.lto", flags: "", type: 0x6fff4c0c },
];

/** Tools read these from the file, so they are not loaded. */
const UNLOADED = /^(\.llvmbc|\.llvmcmd|__llvm_cov(map|fun|data|names))$/;

/** The numbers that set sections of one name apart. An associated variable adds its index to the last. */
const UNIQUE_FOR_VARIABLES = 1, UNIQUE_FOR_ASSOCIATED = 2;

function naturalSection(variable: GlobalVariable): Section {
  const { threadLocal, isConstant } = variable;
  const value = variable.initializer!;
  if (threadLocal) return isAllZero(value) ? THREAD_ZEROED : THREAD_DATA;
  if (!isConstant) return isAllZero(value) ? ZEROED : DATA;
  if (mentionsAddress(value)) return RELOCATED;
  return isMergeableString(variable) ? STRINGS : READ_ONLY;
}

function union(...flags: readonly string[]): string {
  return [..."aewxT"].filter((letter) => flags.some((each) => each.includes(letter))).join("");
}

/** The section that the variable would get if no other global named it. */
function namedSection(variable: GlobalVariable, name: string): Section {
  const known = WELL_KNOWN.find((section) => `${name}.`.startsWith(`${section.name}.`));
  const type = known?.type ?? "progbits";
  const cannot = (reason: string): never =>
    refuse(`Cannot put this variable in the section ${JSON.stringify(name)}, which ${reason}`, variable.position);
  if (type === "nobits" && !isAllZero(variable.initializer!)) cannot("holds only zeros");
  if (known?.flags.includes("T") && !variable.threadLocal) cannot("is thread-local");
  if (variable.attachments?.exclude) return { name, flags: "e", type };
  return { name, flags: UNLOADED.test(name) ? "" : union(naturalSection(variable).flags, known?.flags ?? ""), type };
}

/** The flags of the sections that have one name. */
interface Claims {
  /** Of functions, or of the section that we use ourselves. */
  fixed?: string;
  variables?: string;
}

function claimsOf({ globals }: Module): Map<string, Claims> {
  const all = new Map<string, Claims>(USUAL.map(({ name, flags }) => [name, { fixed: flags }]));
  for (const global of globals) {
    if (!global.section || !isEmitted(global)) continue;
    const claims = all.get(global.section) ?? {};
    all.set(global.section, claims);
    if (global.kind === "function") claims.fixed = TEXT.flags;
    if (global.kind !== "variable") continue;
    const { flags } = namedSection(global, global.section);
    const others = claims.variables ?? claims.fixed ?? flags;
    if (others.includes("T") !== flags.includes("T")) {
      const name = JSON.stringify(global.section);
      refuse(`Cannot put thread-local variables in the section ${name}, beside anything else`, global.position);
    }
    claims.variables = union(claims.variables ?? "", flags);
  }
  return all;
}

export function variableSections(module: Module, options: CompileOptions): (variable: GlobalVariable) => Section {
  const claims = claimsOf(module);
  const isAnyAssociated = module.globals.some(({ attachments }) => attachments?.associated);
  const globals = new Map(isAnyAssociated ? module.globals.map((global) => [global.name, global]) : []);

  function sharedWithOthers(variable: GlobalVariable, name: string): Section {
    const { variables: flags = "", fixed = flags } = claims.get(name)!;
    const unique = flags === fixed ? undefined : UNIQUE_FOR_VARIABLES;
    return owned({ ...namedSection(variable, name), flags, unique }, variable);
  }

  function byItself(variable: GlobalVariable): Section {
    if (variable.section) return sharedWithOthers(variable, variable.section);
    const section = naturalSection(variable);
    if (section !== STRINGS) return ownSection(section, variable, options.dataSections);
    return variable.linkage === "private" && !variable.attachments ? STRINGS : READ_ONLY;
  }

  return (variable) => {
    const section = byItself(variable);
    const associated = variable.attachments?.associated;
    const leader = associated === undefined ? undefined : globals.get(associated);
    // A global that is defined elsewhere has no section here to follow.
    if (!leader || !isEmitted(leader) || leader.linkage === "common") return section;
    return { ...section, linkedTo: definedName(leader), unique: UNIQUE_FOR_ASSOCIATED + variable.index };
  };
}
