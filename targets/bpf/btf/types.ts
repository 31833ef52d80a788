/**
 * Describes debug information's types in BTF.
 *
 * One kernel struct leads to thousands of others. So a struct that is reached only through a member's pointer stays a
 * forward declaration, as it does with llc. A work list finds those that are needed whole.
 *
 * @module
 */

import type { DebugNode } from "../../../core/ir/debug/node.ts";
import { DW_TAG } from "../../../passes/emit/dwarf/constants.ts";
import { nodesOf } from "../../../passes/emit/dwarf/describe/attributes.ts";
import { Kind, type Table, type TypeRecord } from "./table.ts";

const FORWARD_DECLARATION = 1 << 2;
const STATIC_MEMBER = 1 << 12;
const BIT_FIELD = 1 << 19;

const DERIVED: Readonly<Record<number, Kind | undefined>> = {
  [DW_TAG.pointer_type]: Kind.pointer,
  [DW_TAG.reference_type]: Kind.pointer,
  [DW_TAG.rvalue_reference_type]: Kind.pointer,
  [DW_TAG.typedef]: Kind.typedef,
  [DW_TAG.volatile_type]: Kind.volatile,
  [DW_TAG.const_type]: Kind.const,
  [DW_TAG.restrict_type]: Kind.restrict,
};
const AGGREGATES: Readonly<Record<number, Kind | undefined>> = {
  [DW_TAG.structure_type]: Kind.struct,
  [DW_TAG.class_type]: Kind.struct,
  [DW_TAG.union_type]: Kind.union,
};

/** DWARF's encodings. */
const [BOOLEAN, COMPLEX, FLOAT, SIGNED, SIGNED_CHAR] = [2, 3, 4, 5, 6];

const bitsOf = (bound: unknown): number => typeof bound === "bigint" ? Number(bound) : 0;

export function membersOf({ fields }: DebugNode): DebugNode[] {
  return nodesOf(fields.elements).filter(({ fields: { tag, flags = 0 } }) =>
    tag === DW_TAG.member && !(flags & STATIC_MEMBER)
  );
}

/** The result, and then the parameters. A hole is `void`, or the `...`. */
function signatureOf({ fields }: DebugNode): readonly (DebugNode | undefined)[] {
  return (fields.types?.fields.members ?? []) as (DebugNode | undefined)[];
}

/** The values of the attribute with this name. */
function tagsOf({ fields }: DebugNode, name: string): string[] {
  return nodesOf(fields.annotations).flatMap(({ fields: { members = [] } }) =>
    members[0] === name ? [members[1] as string] : []
  );
}

/** How a type was reached: not through a member, through one, or then through a pointer too. */
type Reach = "directly" | "member" | "pointee";

/** The structs and unions that the roots need whole. */
function wholeAggregates(roots: readonly (DebugNode | undefined)[]): Set<DebugNode> {
  const whole = new Set<DebugNode>();
  const seen = new Set<string>();
  const work = roots.map((root): [DebugNode | undefined, Reach] => [root, "directly"]);
  for (const [node, reach] of work) {
    if (node === undefined || seen.size === seen.add(`${node.id} ${reach}`).size) continue;
    const { tag = 0, name, baseType, annotations } = node.fields;
    if (node.kind === "DISubroutineType") {
      for (const each of signatureOf(node)) work.push([each, reach === "directly" ? reach : "member"]);
    } else if (AGGREGATES[tag] === undefined) {
      const isPointer = DERIVED[tag] === Kind.pointer && !annotations;
      const isElement = tag === DW_TAG.array_type;
      work.push([baseType, reach === "directly" ? reach : isPointer ? "pointee" : isElement ? "member" : reach]);
    } else if (reach !== "pointee" || name === undefined) {
      whole.add(node);
      for (const member of membersOf(node)) work.push([member.fields.baseType, "member"]);
    }
  }
  return whole;
}

export class Types {
  readonly #ids = new Map<DebugNode, number>();
  readonly #pending: DebugNode[] = [];
  readonly #whole: ReadonlySet<DebugNode>;
  #indexType: number | undefined;

  /** `roots` are all the types that will be asked for. */
  constructor(private readonly table: Table, roots: readonly (DebugNode | undefined)[]) {
    this.#whole = wholeAggregates(roots);
  }

  /** What BTF cannot say, such as a complex number, is `void`. */
  idOf(given: DebugNode | undefined): number {
    let node = given;
    while (node?.fields.tag === DW_TAG.atomic_type) node = node.fields.baseType;
    if (node === undefined || !isDescribable(node)) return 0;
    if (!this.#ids.has(node)) {
      this.#ids.set(node, this.table.reserve());
      this.#pending.push(node);
    }
    return this.#ids.get(node)!;
  }

  /** A function's type. Its parameters get these names, if it has any. */
  prototype(type: DebugNode | undefined, nameOf: (index: number) => string | undefined = () => undefined): TypeRecord {
    const [result, ...parameters] = type ? signatureOf(type) : [];
    const rest = parameters.flatMap((each, i) => [this.table.string(each && nameOf(i)), this.idOf(each)]);
    return { kind: Kind.prototype, count: parameters.length, sizeOrType: this.idOf(result), rest };
  }

  /** Adds the `btf_decl_tag`s of a declaration, or of its member or parameter with this index. */
  addTags(node: DebugNode, id: number, index = -1): void {
    for (const name of tagsOf(node, "btf_decl_tag")) {
      this.table.add({ kind: Kind.declarationTag, name, sizeOrType: id, rest: [index] });
    }
  }

  /** Writes the record of each type that has been given an id. */
  finish(): void {
    for (const node of this.#pending) this.table.add(this.#recordOf(node), this.#ids.get(node));
  }

  #recordOf(node: DebugNode): TypeRecord {
    const { tag = 0, name, baseType } = node.fields;
    if (node.kind === "DISubroutineType") return this.prototype(node);
    if (node.kind === "DIBasicType") return basicRecord(node);
    if (tag === DW_TAG.array_type) return this.#array(node);
    if (tag === DW_TAG.enumeration_type) return this.#enumeration(node);
    const kind = DERIVED[tag];
    if (kind === undefined) return this.#aggregate(node);
    if (kind === Kind.typedef) this.addTags(node, this.#ids.get(node)!);
    const tagged = tagsOf(node, "btf_type_tag").reduce(
      (inner, name) => this.table.add({ kind: Kind.typeTag, name, sizeOrType: inner }),
      this.idOf(baseType),
    );
    return { kind, name: kind === Kind.typedef ? name : undefined, sizeOrType: tagged };
  }

  /** Each dimension is an array of the next. */
  #array({ fields }: DebugNode): TypeRecord {
    this.#indexType ??= this.table.add({ kind: Kind.int, name: "__ARRAY_SIZE_TYPE__", sizeOrType: 4, rest: [32] });
    const of = (element: number, range: DebugNode | undefined): TypeRecord => ({
      kind: Kind.array,
      sizeOrType: 0,
      rest: [element, this.#indexType!, Math.max(0, bitsOf(range?.fields.count))],
    });
    const [outermost, ...inner] = nodesOf(fields.elements);
    return of(
      inner.reduceRight((element, range) => this.table.add(of(element, range)), this.idOf(fields.baseType)),
      outermost,
    );
  }

  #enumeration({ fields }: DebugNode): TypeRecord {
    const bytes = bitsOf(fields.size) / 8 || 4;
    const enumerators = nodesOf(fields.elements);
    const rest = enumerators.flatMap(({ fields: { name, value } }) => {
      const halves = [0n, 32n].map((shift) => Number(BigInt.asUintN(32, value as bigint >> shift)));
      return [this.table.string(name), ...bytes > 4 ? halves : [halves[0]]];
    });
    const flag = enumerators.some((each) => !each.fields.isUnsigned);
    return {
      kind: bytes > 4 ? Kind.wideEnum : Kind.enum,
      name: fields.name,
      count: enumerators.length,
      flag,
      sizeOrType: bytes,
      rest,
    };
  }

  #aggregate(node: DebugNode): TypeRecord {
    const { tag, name, size, flags = 0 } = node.fields;
    const kind = AGGREGATES[tag!]!;
    if (!this.#whole.has(node) || flags & FORWARD_DECLARATION) {
      return { kind: Kind.forward, name, flag: kind === Kind.union, sizeOrType: 0 };
    }
    const id = this.#ids.get(node)!;
    const members = membersOf(node);
    const widthOf = ({ fields }: DebugNode): number => (fields.flags ?? 0) & BIT_FIELD ? bitsOf(fields.size) : 0;
    this.addTags(node, id);
    const rest = members.flatMap((member, i) => {
      this.addTags(member, id, i);
      const { name, baseType, offset } = member.fields;
      return [this.table.string(name), this.idOf(baseType), widthOf(member) << 24 | bitsOf(offset)];
    });
    return { kind, name, count: members.length, flag: members.some(widthOf), sizeOrType: bitsOf(size) / 8, rest };
  }
}

function isDescribable({ kind, fields: { tag = 0, encoding = 0, size } }: DebugNode): boolean {
  if (kind === "DIBasicType") return encoding !== COMPLEX && bitsOf(size) > 0;
  return kind === "DISubroutineType" || tag in DERIVED || tag in AGGREGATES || tag === DW_TAG.array_type ||
    tag === DW_TAG.enumeration_type;
}

function basicRecord({ fields: { name, size, encoding } }: DebugNode): TypeRecord {
  const bits = bitsOf(size);
  if (encoding === FLOAT) return { kind: Kind.float, name, sizeOrType: bits / 8 };
  const traits = encoding === BOOLEAN ? 4 : encoding === SIGNED || encoding === SIGNED_CHAR ? 1 : 0;
  return { kind: Kind.int, name, sizeOrType: Math.ceil(bits / 8), rest: [traits << 24 | bits] };
}
