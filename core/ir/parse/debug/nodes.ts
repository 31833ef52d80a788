/**
 * Reads the nodes of debug metadata from text. A numbered node's `id` is its number, and one that is written in place
 * has an `id` above those, from its position.
 *
 * Reading a node's fields moves the reader, so it must wait until a body's last instruction has been read.
 *
 * @module
 */

import type { Position } from "../../../support/refusal.ts";
import { checkExpression, NO_OPERATIONS } from "../../debug/gather.ts";
import { debugConstant, fieldNode, ID_LIMIT, LazyNode, malformed, type NodeSource } from "../../debug/graph.ts";
import { DEBUG_NAMES } from "../../debug/names.ts";
import type { DebugConstant, DebugExpression, DebugFields, DebugKind } from "../../debug/node.ts";
import { type FieldName, FIELDS, Holds, KINDS, SubprogramFlag } from "../../debug/schema.ts";
import { LIMITS, within } from "../../limits.ts";
import { skipMetadata } from "../metadata.ts";
import { internalize } from "../names.ts";
import type { Outline } from "../outline.ts";
import type { Reader } from "../reader.ts";
import { Token } from "../scanner.ts";
import { readTypedConstant } from "../values.ts";

type Member = LazyNode | DebugConstant | string | undefined;
type Written = Record<string, unknown>;

const KIND_NAMES = new Map(Object.keys(KINDS).map((kind) => [kind, kind as DebugKind]));
/** With `virtuality`, which older IR has in place of some of `spFlags`. */
const HOLDINGS = new Map<string, Holds>([...Object.entries(FIELDS), ["virtuality", Holds.number]]);
const NO_FIELDS: DebugFields = {};

export class TextNodes implements NodeSource {
  /** Above every node's number. */
  readonly #count: number;
  readonly #numbered: (LazyNode | undefined)[];
  readonly #inPlace = new Map<number, LazyNode>();
  /** By their text. */
  readonly #expressions = new Map<string, DebugExpression>();

  constructor(readonly reader: Reader, private readonly filesAt: Outline["files"]) {
    this.#count = reader.metadata.length;
    this.#numbered = new Array(Math.min(this.#count, reader.source.length));
  }

  files(): LazyNode[] {
    return Array.from(this.filesAt, ([position, number]) => this.node(number ?? this.#count + position));
  }

  /** Moves past a node or a reference to one, and gives its `id`. */
  takeId(): number {
    const { reader } = this;
    if (reader.token !== Token.metadataNumber) return this.#count + skipMetadata(reader);
    const id = this.defined(reader.number, reader.start);
    reader.next();
    return id;
  }

  /** Gives the number back, if a node has it. */
  defined(number: number, mention: Position): number {
    if (number < this.#count && this.reader.metadata[number] !== undefined) return number;
    malformed(`the node "!${number}" is not defined`, mention);
  }

  positionOf(id: number): Position {
    return id < this.#count ? this.reader.metadata[id] : id - this.#count;
  }

  /** It does not move the reader. */
  node(id: number): LazyNode {
    if (id < this.#count) return this.#numbered[id] ??= this.#create(id);
    return this.#inPlace.get(id) ?? this.#inPlace.set(id, this.#create(id)).get(id)!;
  }

  #create(id: number): LazyNode {
    const { input, codes } = this.reader;
    const position = this.positionOf(id);
    if (id >= ID_LIMIT) malformed("the numbers of its nodes are too large", position);
    if (codes[input.skipBlank(position + 1)] === Token.openBrace) return new LazyNode(id, "tuple", position, this);
    const { text } = input.spelledAt(position + 1);
    const kind = KIND_NAMES.get(text) ??
      malformed(text === "" ? "expected a node, found a string" : `"!${text}" is not supported`, position);
    if (kind === "DIFile" && !this.filesAt.has(position)) malformed("this DIFile needs a number of its own", position);
    return new LazyNode(id, kind, position, this);
  }

  fieldsOf({ kind, position }: LazyNode): DebugFields {
    const { reader } = this;
    // An earlier body may have been refused in the middle of a constant.
    reader.depth = 0;
    reader.seek(position);
    if (kind === "DIExpression") return { operations: this.takeExpression() };
    reader.next();
    if (kind === "tuple") return { members: this.#takeMembers() };
    reader.expect(Token.openParen);
    if (reader.token === Token.closeParen) return KINDS[kind] ?? NO_FIELDS;
    const fields: Written = KINDS[kind] === undefined ? {} : { ...KINDS[kind] };
    do this.#takeField(kind, fields); while (reader.accept(Token.comma));
    if (!reader.is(Token.closeParen)) reader.expected('")"');
    return kind === "DISubprogram" ? withSubprogramFlags(fields) : fields;
  }

  #takeField(kind: DebugKind, fields: Written): void {
    const { reader } = this;
    const start = reader.start;
    const label = reader.takeName(Token.label, "a field");
    let name = (label.keyword ??= internalize(label.text)) as FieldName;
    if (name === "flags" && kind === "DICompileUnit") name = "commandLine";
    else if (name === "type" && (kind === "DIMacro" || kind === "DIMacroFile")) name = "macinfo";
    const holds = name === "value" && kind === "DIEnumerator"
      ? Holds.bound
      : HOLDINGS.get(name) ?? malformed(`the field "${name}" of a ${kind} is not supported`, start);
    const value = this.#takeValue(name, holds);
    if (value !== undefined) fields[name] = value;
    else if (kind === "DISubprogram" && (name === "isDefinition" || name === "spFlags")) fields.isDefinition = false;
    else if (KINDS[kind] !== undefined) delete fields[name];
  }

  #takeValue(name: FieldName, holds: Holds): unknown {
    const { reader } = this;
    const start = reader.start;
    if (holds === Holds.number) return this.#takeNumber() || undefined;
    if (holds === Holds.string) return reader.takeString() || undefined;
    if (holds === Holds.index) return this.#takeNumber();
    if (holds === Holds.boolean) return reader.takeOneOf(["true", "false"], "true or false") === "true" || undefined;
    if (holds === Holds.anything) {
      return reader.is(Token.string) ? reader.takeString() || undefined : this.#takeMember();
    }
    if (reader.token === Token.integer && holds >= Holds.extent) {
      if (holds === Holds.discriminator) return reader.takeCount() || undefined;
      const integer = this.#takeInteger();
      return holds === Holds.extent && integer === 0n ? undefined : integer;
    }
    if (reader.acceptWord("null")) return undefined;
    if (holds >= Holds.extent && reader.token === Token.word && reader.word !== "distinct") {
      const constant = readTypedConstant(reader);
      return constant.kind === "scalar" ? constant.value : malformed(`"${name}" must be a number or a node`, start);
    }
    return fieldNode(this.node(this.takeId()), name, holds, start);
  }

  /** Numbers and their names, with `|` between them. */
  #takeNumber(): number {
    const { reader } = this;
    let number = reader.token === Token.word ? this.#takeNamed() : reader.takeCount();
    while (reader.accept(Token.bar)) {
      number = (number | (reader.token === Token.word ? this.#takeNamed() : reader.takeCount())) >>> 0;
    }
    return number;
  }

  #takeNamed(): number {
    const { reader } = this;
    const number = DEBUG_NAMES.get(reader.word) ?? malformed(`"${reader.word}" is not a known name`, reader.start);
    reader.next();
    return number;
  }

  #takeInteger(): bigint {
    const { reader } = this;
    if (reader.token !== Token.integer) reader.expected("a number");
    within(LIMITS.integerDigits, reader.end - reader.start, reader.start);
    const integer = BigInt(Number.isSafeInteger(reader.number) ? reader.number : reader.text());
    reader.next();
    return integer;
  }

  #takeMembers(): Member[] {
    const { reader } = this;
    const members: Member[] = [];
    reader.expect(Token.openBrace);
    if (reader.token === Token.closeBrace) return members;
    do members.push(this.#takeMember()); while (reader.accept(Token.comma));
    if (!reader.is(Token.closeBrace)) reader.expected('"}"');
    return members;
  }

  #takeMember(): Member {
    const { reader } = this;
    if (reader.token === Token.bang && reader.isFollowedBy(Token.string)) {
      reader.next();
      return reader.takeString() || undefined;
    }
    if (reader.codes[reader.start] === Token.bang || reader.word === "distinct") return this.node(this.takeId());
    if (reader.acceptWord("null")) return undefined;
    return debugConstant(readTypedConstant(reader), reader.layout.pointer().bits);
  }

  /** Moves past a `DIExpression` that is written in place. A module has few different ones, and many of each. */
  takeExpression(): DebugExpression {
    const { reader } = this;
    const { start, end, codes, source } = reader;
    if (codes[end] === Token.openParen && codes[end + 1] === Token.closeParen) {
      reader.seek(end + 2);
      return NO_OPERATIONS;
    }
    const closing = source.indexOf(")", end);
    const text = source.slice(end, closing);
    const known = this.#expressions.get(text);
    if (known !== undefined) {
      reader.seek(closing + 1);
      return known;
    }
    const operations: bigint[] = [];
    reader.next();
    reader.expect(Token.openParen);
    if (reader.token !== Token.closeParen) {
      do {
        if (reader.token === Token.word) operations.push(BigInt(this.#takeNamed()));
        else operations.push(BigInt.asUintN(64, this.#takeInteger()));
      } while (reader.accept(Token.comma));
    }
    checkExpression(operations, start);
    // A comment could hold a parenthesis.
    if (reader.start === closing) this.#expressions.set(text, operations);
    reader.expect(Token.closeParen);
    return operations;
  }
}

/** Without `spFlags`, a subprogram has older fields in its place, and is a definition unless they deny it. */
function withSubprogramFlags(written: Written): DebugFields {
  if (written.spFlags !== undefined && written.isDefinition === undefined) return written;
  const { isLocal, isDefinition = true, isOptimized, virtuality = 0, ...fields } = written;
  const flags = Number(virtuality) | (isLocal ? SubprogramFlag.isLocal : 0) |
    (isDefinition ? SubprogramFlag.isDefinition : 0) | (isOptimized ? SubprogramFlag.isOptimized : 0);
  return flags === 0 ? fields : { spFlags: flags, ...fields };
}
