/**
 * Reads variables, aliases and the headers of functions. Older and shorter records lack their last fields, which are
 * then zero.
 *
 * @module
 */

import type { Linkage } from "../../object/symbol.ts";
import { NO_POSITION } from "../../support/refusal.ts";
import { numberedConvention } from "../conventions.ts";
import { type Draft, draftGlobal } from "../drafts.ts";
import { LIMITS, within } from "../limits.ts";
import {
  CODE_MODELS,
  type Global,
  type GlobalAlias,
  type GlobalFunction,
  type GlobalVariable,
  NO_ATTRIBUTES,
} from "../module.ts";
import { checkVariableAttributes } from "../requests.ts";
import { internSignature } from "../signatures.ts";
import { readBody } from "./body.ts";
import { alignmentOf, memberAt, optionalAt, unsupported } from "./fields.ts";
import type { Entity, Outline } from "./outline.ts";
import type { ModuleTables } from "./tables.ts";
import { addressSpaceOf } from "./types.ts";

/** The fields of each kind of record, after the two that give its name. */
const LAYOUTS = {
  variable: `type marks initializer linkage align section visibility threadLocal unnamedAddress externallyInitialized
    dllStorage comdat attributes dsoLocal partition partitionLength sanitizer codeModel`,
  function: `type convention isDeclaration linkage attributes align section visibility collector unnamedAddress prologue
    dllStorage comdat prefix personality dsoLocal addressSpace partition partitionLength`,
  alias: `type addressSpace aliasee linkage visibility dllStorage threadLocal unnamedAddress dsoLocal partition
    partitionLength`,
  ifunc: "type addressSpace aliasee linkage visibility dsoLocal partition partitionLength",
} as const;

type WordsOf<Text extends string> = Text extends `${infer First}${" " | "\n"}${infer Rest}`
  ? WordsOf<First> | WordsOf<Rest>
  : Text;

/** Gives a field by its name, or zero. */
type Fields = (name: WordsOf<typeof LAYOUTS[Global["kind"]]>) => number;

const INDICES = new Map(
  Object.entries(LAYOUTS).map(([kind, names]) => [kind, new Map(names.split(/\s+/).map((name, i) => [name, i + 2]))]),
);

/** LLVM itself no longer writes 1, 4, 10 and 11, but Zig does. */
const LINKAGES: Readonly<Record<number, Linkage>> = {
  0: "external",
  1: "weak",
  2: "appending",
  3: "internal",
  4: "linkonce",
  7: "extern_weak",
  8: "common",
  9: "private",
  10: "weak_odr",
  11: "linkonce_odr",
  12: "available_externally",
  16: "weak",
  17: "weak_odr",
  18: "linkonce",
  19: "linkonce_odr",
};

const VISIBILITIES = ["default", "hidden", "protected"] as const;
const DLL_STORAGES = ["dllimport", "dllexport"] as const;
const THREAD_LOCAL_MODELS = ["generaldynamic", "localdynamic", "initialexec", "localexec"] as const;

/** The bits of a variable's `marks`. Its address space lies above them. */
const IS_CONSTANT = 1;
const HAS_OWN_TYPE = 2;
/** The bit of a variable's `sanitizer`. */
const IS_TAGGED = 4;

function fieldsOf({ kind, record }: Entity): Fields {
  const indices = INDICES.get(kind)!;
  return (name) => record.fields[indices.get(name)!] ?? 0;
}

/** Reads what the kinds have in common, which mentions no other global. */
export function beginGlobal(outline: Outline, entity: Entity, index: number): Draft<Global> {
  const field = fieldsOf(entity);
  const space = addressSpaceOf(entity.kind === "variable" ? field("marks") >>> 2 : field("addressSpace"));
  const global = draftGlobal(entity.name, index, space, entity.position);
  const linkage = LINKAGES[field("linkage")] ?? unsupported(`the linkage with the code ${field("linkage")}`);
  if (field("partitionLength")) unsupported("a global with partition");
  if (field("sanitizer") & IS_TAGGED) unsupported("a global with sanitize_memtag");
  global.kind = entity.kind;
  global.linkage = linkage;
  global.visibility = memberAt(VISIBILITIES, field("visibility"), "visibility");
  // Text leaves it out where the linkage or the visibility implies it.
  const isLocalAnyway = linkage === "private" || linkage === "internal" ||
    global.visibility !== "default" && linkage !== "extern_weak";
  global.dsoLocal = field("dsoLocal") !== 0 && !isLocalAnyway;
  global.dllStorage = optionalAt(DLL_STORAGES, field("dllStorage"), "DLL storage class");
  global.threadLocal = optionalAt(THREAD_LOCAL_MODELS, field("threadLocal"), "thread-local model");
  global.unnamedAddress = field("unnamedAddress") === 1;
  global.locallyUnnamedAddress = field("unnamedAddress") === 2;
  global.externallyInitialized = field("externallyInitialized") !== 0;
  global.align = within(LIMITS.alignment, alignmentOf(field("align")), NO_POSITION);
  global.section = optionalAt(outline.sections, field("section"), "section") || undefined;
  global.comdat = optionalAt(outline.comdats, field("comdat"), "comdat");
  return global;
}

export function finishGlobal(tables: ModuleTables, entity: Entity, global: Draft<Global>): void {
  const field = fieldsOf(entity);
  if (global.kind === "variable") finishVariable(tables, field, global);
  else if (global.kind === "function") finishFunction(tables, field, global, entity);
  else finishAlias(tables, field, global);
}

function finishVariable(tables: ModuleTables, field: Fields, variable: Draft<GlobalVariable>): void {
  const { types, values, attributes, layout } = tables;
  if ((field("marks") & HAS_OWN_TYPE) === 0) unsupported("bitcode that is older than LLVM 14");
  checkVariableAttributes(attributes.at(field("attributes")).own, NO_POSITION);
  variable.valueType = types.valueTypeAt(field("type"));
  variable.isConstant = (field("marks") & IS_CONSTANT) !== 0;
  variable.isDeclaration = field("initializer") === 0;
  if (!variable.isDeclaration) {
    variable.initializer = values.typedConstantAt(field("initializer") - 1, variable.valueType);
  }
  variable.align ||= layout.alignOfVariable(variable.valueType, !variable.isDeclaration);
  variable.codeModel = optionalAt(CODE_MODELS, field("codeModel"), "code model");
}

function finishAlias({ types, values }: ModuleTables, field: Fields, alias: Draft<GlobalAlias>): void {
  alias.valueType = types.at(field("type"));
  alias.aliasee = values.constantAt(field("aliasee"));
  alias.align = 1;
}

function finishFunction(tables: ModuleTables, field: Fields, fn: Draft<GlobalFunction>, { body }: Entity): void {
  const { types, values, outline } = tables;
  const type = types.functionTypeAt(field("type"));
  const { own, result, parameters: declared } = tables.attributes.at(field("attributes"));
  const parameters = body ? tables.attributes.definedParametersAt(field("attributes")) : declared;
  fn.signature = internSignature(tables, {
    convention: numberedConvention(field("convention")),
    result,
    parameters: type.parameters.map((_, i) => parameters[i] ?? NO_ATTRIBUTES),
    attributes: own,
    resultType: type.result,
    parameterTypes: type.parameters,
    variadic: type.variadic,
  });
  fn.isDeclaration = body === undefined;
  fn.align ||= 1;
  fn.isBoundEagerly = own.has("nonlazybind");
  fn.isIntrinsic = fn.name.startsWith("llvm.");
  fn.collector = optionalAt(outline.collectors, field("collector"), "collector");
  for (const data of ["personality", "prefix", "prologue"] as const) {
    if (field(data) !== 0) fn[data] = values.constantAt(field(data) - 1);
  }
  if (body) fn.readBody = () => readBody(tables, body, type, fn.position);
}
