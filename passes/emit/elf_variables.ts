/**
 * Which ELF section each variable goes in.
 *
 * A named section has the attributes that its variables need, and those that assemblers infer from its name. Where functions
 * have the same name with other attributes, the variables get a second section of that name.
 *
 * @module
 */

import type { GlobalVariable, Module } from "../../core/ir/module.ts";
import { type Section, SectionAttribute } from "../../core/object/section.ts";
import { refuse } from "../../core/support/refusal.ts";
import { movesDataApart } from "../../core/target/code_model.ts";
import type { CompileOptions } from "../../core/target/options.ts";
import { isAllZero, isMergeableString, mentionsAddress } from "./data.ts";
import { definedName } from "./elf_names.ts";
import {
  CONSTRUCTORS,
  DATA,
  DESTRUCTORS,
  inArea,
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

const { none, loaded, data, threadLocal, excluded } = SectionAttribute;

const USUAL: readonly Section[] = [TEXT, READ_ONLY, RELOCATED, DATA, ZEROED, THREAD_DATA, THREAD_ZEROED];

/** Sections whose names imply a kind and some attributes, as do those that extend the names after a dot. */
const WELL_KNOWN: readonly Section[] = [
  ...USUAL,
  ...[".sbss", ".lbss", ".gnu.linkonce.b"].map((name) => ({ ...ZEROED, name })),
  CONSTRUCTORS,
  DESTRUCTORS,
  { name: ".preinit_array", kind: "earlyConstructors", attributes: data },
  { name: ".note", kind: "note", attributes: loaded },
  { name: ".notes", kind: "note", attributes: loaded },
  { name: ".llvm.offloading", kind: "offloading", attributes: none },
  { name: ".llvm.lto", kind: "embeddedIr", attributes: none },
];

/** Tools read these from the file, so they are not loaded. */
const UNLOADED = /^(\.llvmbc|\.llvmcmd|__llvm_cov(map|fun|data|names))$/;

/** Sets variables apart from functions whose section has the same name. */
const UNIQUE_FOR_VARIABLES = 1;
/** An associated variable gets a section of its own, by adding its index to this. */
const UNIQUE_FOR_ASSOCIATED = 2;

function naturalSection(variable: GlobalVariable): Section {
  const value = variable.initializer!;
  if (variable.threadLocal) return isAllZero(value) ? THREAD_ZEROED : THREAD_DATA;
  if (!variable.isConstant) return isAllZero(value) ? ZEROED : DATA;
  if (mentionsAddress(value)) return RELOCATED;
  return isMergeableString(variable) ? STRINGS : READ_ONLY;
}

/** The section that the variable would get if no other global named it. */
function namedSection(variable: GlobalVariable, name: string): Section {
  const known = WELL_KNOWN.find((section) => `${name}.`.startsWith(`${section.name}.`));
  const { kind, attributes: implied } = known ?? { kind: "bytes" as const, attributes: none };
  const cannot = (reason: string): never =>
    refuse(`Cannot put this variable in the section ${JSON.stringify(name)}, which ${reason}`, variable.position);
  if (kind === "zeros" && !isAllZero(variable.initializer!)) cannot("holds only zeros");
  if (implied & threadLocal && !variable.threadLocal) cannot("is thread-local");
  if (variable.attachments?.exclude) return { name, kind, attributes: excluded };
  return {
    name,
    kind,
    attributes: UNLOADED.test(name) ? none : inArea(naturalSection(variable), variable).attributes | implied,
  };
}

/** The attributes of the sections that have one name. */
interface Claims {
  /** What functions need, or what the section has that we use ourselves. */
  fixed?: SectionAttribute;
  /** All that the variables need. */
  variables?: SectionAttribute;
}

function claimsOf({ globals }: Module): Map<string, Claims> {
  const all = new Map<string, Claims>(USUAL.map(({ name, attributes }) => [name, { fixed: attributes }]));
  for (const global of globals) {
    if (!global.section || !isEmitted(global)) continue;
    const claims = all.get(global.section) ?? {};
    all.set(global.section, claims);
    if (global.kind === "function") claims.fixed = inArea(TEXT, global).attributes;
    if (global.kind !== "variable") continue;
    const { attributes } = namedSection(global, global.section);
    const others = claims.variables ?? claims.fixed ?? attributes;
    if ((others & threadLocal) !== (attributes & threadLocal)) {
      const name = JSON.stringify(global.section);
      refuse(`Cannot put thread-local variables in the section ${name}, beside anything else`, global.position);
    }
    claims.variables = (claims.variables ?? none) | attributes;
  }
  return all;
}

export function variableSections(module: Module, options: CompileOptions): (variable: GlobalVariable) => Section {
  const claims = claimsOf(module);
  const isAnyAssociated = module.globals.some(({ attachments }) => attachments?.associated);
  const globals = new Map(isAnyAssociated ? module.globals.map((global) => [global.name, global]) : []);

  function sharedWithOthers(variable: GlobalVariable, name: string): Section {
    const { variables: attributes = none, fixed = attributes } = claims.get(name)!;
    const unique = attributes === fixed ? undefined : UNIQUE_FOR_VARIABLES;
    return owned({ ...namedSection(variable, name), attributes, unique }, variable);
  }

  function byItself(variable: GlobalVariable): Section {
    if (variable.section) return sharedWithOthers(variable, variable.section);
    const natural = naturalSection(variable);
    // Without a loader to relocate it, a constant stays with the code, as other modules expect.
    const isUnrelocated = natural === RELOCATED && movesDataApart(options.relocationModel);
    const section = inArea(isUnrelocated || natural === STRINGS && variable.area ? READ_ONLY : natural, variable);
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
