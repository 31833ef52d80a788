/**
 * Reads variables, aliases and the headers of functions.
 *
 * @module
 */

import type { Linkage, ThreadLocalModel } from "../../object/symbol.ts";
import { refuse } from "../../support/refusal.ts";
import { listFrom } from "../../support/tables.ts";
import { type Draft, draftGlobal } from "../drafts.ts";
import type { Body } from "../instruction.ts";
import { LIMITS, within } from "../limits.ts";
import { objectAttachment } from "../metadata.ts";
import {
  CODE_MODELS,
  type Global,
  type GlobalAlias,
  type GlobalFunction,
  type GlobalVariable,
  type ParameterAttributes,
} from "../module.ts";
import { checkVariableAttributes } from "../requests.ts";
import { internSignature } from "../signatures.ts";
import type { PointerType, Type } from "../type.ts";
import { readAlignment, readConvention, readFunctionAttributes, readParameterAttributes } from "./attributes.ts";
import { type BodyPlan, readBody } from "./body.ts";
import { readAttachmentKind, readTuple, skipMetadata } from "./metadata.ts";
import type { Name } from "./names.ts";
import { isOperation } from "./operations.ts";
import type { Entity } from "./outline.ts";
import type { Reader } from "./reader.ts";
import { Token } from "./scanner.ts";
import { readAddressSpace, readType, readValueType } from "./types.ts";
import { readConstant, readTypedConstant } from "./values.ts";

type Common = Draft<Global>;

const LINKAGES = new Set(
  "external private internal available_externally linkonce linkonce_odr weak weak_odr common appending extern_weak"
    .split(" "),
);

const THREAD_LOCAL_MODELS: readonly ThreadLocalModel[] = ["localdynamic", "initialexec", "localexec"];

/** Words that leave a global's code and data as they are. */
const IDLE_WORDS = ["dso_preemptable", "default"];
const IDLE_PROPERTIES = ["no_sanitize_address", "no_sanitize_hwaddress", "sanitize_address_dyninit"];
const UNSUPPORTED_WORDS = ["partition", "sanitize_memtag"];

export function readGlobal(reader: Reader, { name, start }: Entity, index: number): Global {
  const common: Common = draftGlobal(name.text, index, (name.address!.type as PointerType).addressSpace, start);
  reader.seek(start);
  if (reader.is(Token.word)) return readFunction(reader, common);
  reader.next();
  reader.expect(Token.equals);
  readQualifiers(reader, common);
  const kind = reader.takeOneOf(["global", "constant", "alias", "ifunc"], '"global" or "constant"');
  return kind === "alias" || kind === "ifunc" ? readAlias(reader, common, kind) : readVariable(reader, common, kind);
}

/** Reads linkage, visibility and the like, in any order. */
function readQualifiers(reader: Reader, common: Common): void {
  for (;;) {
    const word = reader.word;
    if (word === "addrspace") {
      readAddressSpace(reader);
      continue;
    }
    if (LINKAGES.has(word)) {
      common.linkage = word as Linkage;
      common.isDeclaration = word === "external" || word === "extern_weak";
    } else if (word === "dso_local") common.dsoLocal = true;
    else if (word === "externally_initialized") common.externallyInitialized = true;
    else if (word === "unnamed_addr") common.unnamedAddress = true;
    else if (word === "local_unnamed_addr") common.locallyUnnamedAddress = true;
    else if (word === "hidden" || word === "protected") common.visibility = word;
    else if (word === "dllimport" || word === "dllexport") common.dllStorage = word;
    else if (word === "thread_local") common.threadLocal = "generaldynamic";
    else if (UNSUPPORTED_WORDS.includes(word)) reader.unsupported(`a global with ${word}`);
    else if (!IDLE_WORDS.includes(word)) return;
    reader.next();
    if (word === "thread_local" && reader.accept(Token.openParen)) {
      common.threadLocal = reader.takeOneOf(THREAD_LOCAL_MODELS, "a thread-local model");
      reader.expect(Token.closeParen);
    }
  }
}

/** Reads a section, a comdat, an alignment or the like, if one is there. */
function acceptProperty(reader: Reader, common: Common): boolean {
  const start = reader.start;
  if (reader.acceptWord("align")) common.align = within(LIMITS.alignment, readAlignment(reader), start);
  else if (reader.acceptWord("section")) common.section = reader.takeString() || undefined;
  else if (reader.acceptWord("comdat")) {
    const isNamed = reader.accept(Token.openParen);
    const name = isNamed ? reader.takeName(Token.comdat, "a comdat") : reader.input.named(common.name);
    if (isNamed) reader.expect(Token.closeParen);
    common.comdat = name.comdat ?? refuse(`The comdat "$${name.text}" is not defined`, start);
  } else if (reader.acceptWord("gc")) (common as Draft<GlobalFunction>).collector = reader.takeString();
  else if (reader.acceptWord("code_model")) {
    const name = reader.takeString();
    (common as Draft<GlobalVariable>).codeModel = CODE_MODELS.find((model) => model === name) ??
      refuse(`There is no code model "${name}"`, start);
  } else if (UNSUPPORTED_WORDS.includes(reader.word)) reader.unsupported(`a global with ${reader.word}`);
  else return false;
  return true;
}

function readProperties(reader: Reader, common: Common): void {
  while (reader.accept(Token.comma)) {
    if (reader.is(Token.metadataName)) readAttachment(reader, common);
    else if (!acceptProperty(reader, common)) reader.takeOneOf(IDLE_PROPERTIES, '"align", "section" or "comdat"');
  }
}

function readVariable(reader: Reader, common: Common, kind: "global" | "constant"): GlobalVariable {
  const valueType = readValueType(reader);
  const initializer = common.isDeclaration ? undefined : readConstant(reader, valueType);
  readProperties(reader, common);
  const attributes = readFunctionAttributes(reader);
  checkVariableAttributes(attributes, common.position);
  common.align ||= reader.layout.alignOfVariable(valueType, !common.isDeclaration);
  const variable = common as Draft<GlobalVariable>;
  variable.kind = "variable";
  variable.valueType = valueType;
  variable.isConstant = kind === "constant";
  variable.initializer = initializer;
  return variable;
}

function readAlias(reader: Reader, common: Common, kind: GlobalAlias["kind"]): GlobalAlias {
  const valueType = readType(reader);
  reader.expect(Token.comma);
  // An expression's type goes unsaid here.
  const type = reader.input.named(common.name).address!.type;
  const aliasee = isOperation(reader.word) ? readConstant(reader, type) : readTypedConstant(reader);
  readProperties(reader, common);
  return Object.assign(common, { kind, isDeclaration: false, align: 1, valueType, aliasee });
}

function readAttachment(reader: Reader, common: Common): void {
  const kind = readAttachmentKind(reader);
  if (kind === "dbg") {
    const mentions = reader.debugAttachments;
    (mentions.get(common.index) ?? mentions.set(common.index, []).get(common.index)!).push(reader.start);
  } else if (kind === "llvm.preserve.access.index") reader.accessedTypes.set(common.index, [reader.start]);
  const node = skipMetadata(reader);
  const resume = reader.start;
  const attachment = objectAttachment(kind, node, (tuple) => readTuple(reader, tuple));
  if (attachment) common.attachments = { ...common.attachments, ...attachment };
  reader.seek(resume);
}

function readAttachments(reader: Reader, common: Common): void {
  while (reader.is(Token.metadataName)) readAttachment(reader, common);
}

function readFunction(reader: Reader, common: Common): GlobalFunction {
  const isDeclaration = reader.takeOneOf(["define", "declare"], "a function") === "declare";
  readAttachments(reader, common);
  readQualifiers(reader, common);
  const convention = readConvention(reader);
  const result = readParameterAttributes(reader);
  const resultType = readType(reader);
  reader.takeName(Token.global, "the function's name");

  const parameterTypes: Type[] = [];
  const parameters: ParameterAttributes[] = [];
  const parameterNames: (Name | undefined)[] = [];
  let variadic = false;
  reader.expect(Token.openParen);
  if (!reader.is(Token.closeParen)) {
    do {
      variadic = reader.acceptWord("...");
      if (variadic) break;
      parameterTypes.push(readValueType(reader));
      parameters.push(readParameterAttributes(reader, reader.keepsExtents || !isDeclaration));
      parameterNames.push(reader.is(Token.local) ? reader.takeName(Token.local, "a name") : undefined);
    } while (reader.accept(Token.comma));
  }
  reader.expect(Token.closeParen);

  readQualifiers(reader, common);
  let attributes = readFunctionAttributes(reader);
  while (acceptProperty(reader, common)) attributes = withMoreAttributes(reader, attributes);
  const prefix = reader.acceptWord("prefix") ? readTypedConstant(reader) : undefined;
  const prologue = reader.acceptWord("prologue") ? readTypedConstant(reader) : undefined;
  const personality = reader.acceptWord("personality") ? readTypedConstant(reader) : undefined;
  if (!isDeclaration) readAttachments(reader, common);
  const { position } = common;
  const parts = { convention, result, parameters, attributes, resultType, parameterTypes, variadic };
  common.isDeclaration = isDeclaration;
  common.align ||= within(LIMITS.alignment, Number(attributes.get("align")) || 1, position);
  const fn = common as Draft<GlobalFunction>;
  fn.kind = "function";
  fn.signature = internSignature(reader, parts);
  fn.isBoundEagerly = attributes.has("nonlazybind");
  fn.isIntrinsic = fn.name.startsWith("llvm.");
  fn.personality = personality;
  fn.prefix = prefix;
  fn.prologue = prologue;
  if (isDeclaration) return fn;
  // A plan lasts as long as the module, so it keeps no list that has grown and has room to spare.
  fn.readBody = bodyReader(reader, {
    index: fn.index,
    position,
    parameterTypes: fn.signature.type.parameters,
    parameterNames: listFrom(parameterNames),
    openingBrace: reader.start,
  });
  return fn;
}

function bodyReader(reader: Reader, plan: BodyPlan): () => Body {
  return () => readBody(reader, plan);
}

/** Attributes may go on after `align`. */
function withMoreAttributes(reader: Reader, earlier: ReadonlyMap<string, string>): ReadonlyMap<string, string> {
  const later = readFunctionAttributes(reader);
  return later.size === 0 ? earlier : new Map([...earlier, ...later]);
}
