/**
 * Type-based alias analysis. Two accesses may overlap only if one's tag lies above the other's, or in another tree.
 *
 * @module
 */

import type { MetadataField, TupleReader } from "../../../core/ir/metadata.ts";
import type { TagReader, TypeTag, TypeTags } from "../../../core/ir/type_tag.ts";

const DEEPEST = 64;
const MOST_MEMBERS = 6;

function commonAncestor(first: TypeTag | undefined, second: TypeTag | undefined): TypeTag | undefined {
  let [a, b] = [first, second];
  while (a !== b) {
    if (a === undefined || b === undefined) return undefined;
    if (a.depth > b.depth) a = a.parent;
    else b = b.parent;
  }
  return a;
}

export function tagsMayAlias(a: TypeTag | undefined, b: TypeTag | undefined): boolean {
  if (a?.members) return a.members.some((member) => tagsMayAlias(member, b));
  if (b?.members) return b.members.some((member) => tagsMayAlias(a, member));
  const common = commonAncestor(a, b);
  return common === undefined || common === a || common === b;
}

/** The tag for one access that stands for two. */
export function mergeTags(a: TypeTag | undefined, b: TypeTag | undefined): TypeTag | undefined {
  const common = commonAncestor(a, b);
  return common?.parent && common;
}

function nodeIn(field: MetadataField<number>): number | undefined {
  return typeof field === "object" && "node" in field ? field.node : undefined;
}

/** A type is a name, and then each member's type and offset. This gives the place of the last to start by `offset`. */
function memberAt(type: readonly MetadataField<number>[], offset: number): number {
  let low = 0;
  for (let high = type.length >> 1; high - low > 1;) {
    const middle = low + high >> 1;
    if (type[2 * middle + 2] as number <= offset) low = middle;
    else high = middle;
  }
  return 2 * low + 1;
}

export class TagTable implements TypeTags {
  readonly #children = new Map<TypeTag | undefined, Map<string, TypeTag>>();

  readerOf(readTuple: TupleReader<number>): TagReader {
    const tuples = new Map<number, MetadataField<number>[]>();
    const tags = new Map<number, TypeTag | undefined>();
    function tupleAt(node: number): MetadataField<number>[] {
      if (!tuples.has(node)) tuples.set(node, readTuple(node));
      return tuples.get(node)!;
    }
    return (node) => {
      if (tags.has(node)) return tags.get(node);
      const fields = tupleAt(node);
      tags.set(node, typeof fields[0] === "number" ? this.#readStruct(fields, tupleAt) : this.#read(fields, tupleAt));
      return tags.get(node);
    };
  }

  /** It lists an offset, a size and a tag for each member. */
  #readStruct(fields: readonly MetadataField<number>[], tupleAt: TupleReader<number>): TypeTag | undefined {
    const nodes = [...new Set(fields.filter((_, i) => i % 3 === 2).map(nodeIn))];
    const tags = new Set(nodes.map((node) => node === undefined ? undefined : this.#read(tupleAt(node), tupleAt)));
    const members = [...tags] as TypeTag[];
    const parent = members.reduce(commonAncestor, members.at(0));
    if (parent === undefined || tags.has(parent) || tags.size > MOST_MEMBERS) return parent?.parent && parent;
    return { name: "", offset: 0, parent, depth: parent.depth + 1, members };
  }

  /** Follows the path from the base type down to the type that is accessed, and on to the root. */
  #read([base, access, start]: MetadataField<number>[], tupleAt: TupleReader<number>): TypeTag | undefined {
    if (typeof start !== "number" || nodeIn(access) === undefined) return undefined;
    const [scalarName] = tupleAt(nodeIn(access)!);
    const path: [name: string, offset: number][] = [];
    let isScalar = false;
    let offset = start;
    for (let node = nodeIn(base); node !== undefined && path.length < DEEPEST;) {
      const type = tupleAt(node);
      const [name] = type;
      isScalar ||= name === scalarName;
      if (typeof name !== "string" || offset < 0 || isScalar && (offset !== 0 || type.length > 3)) return undefined;
      path.push([name, offset]);
      if (type.length === 1) return isScalar ? this.#intern(path) : undefined;
      const member = memberAt(type, offset);
      const memberOffset = isScalar ? 0 : type[member + 1] ?? 0;
      if (typeof memberOffset !== "number") return undefined;
      offset -= memberOffset;
      node = nodeIn(type[member]);
    }
    return undefined;
  }

  #intern(path: readonly (readonly [name: string, offset: number])[]): TypeTag | undefined {
    let parent: TypeTag | undefined;
    for (const [name, offset] of path.toReversed()) {
      if (!this.#children.has(parent)) this.#children.set(parent, new Map());
      const siblings = this.#children.get(parent)!;
      const key = `${offset} ${name}`;
      if (!siblings.has(key)) siblings.set(key, { name, offset, parent, depth: parent ? parent.depth + 1 : 0 });
      parent = siblings.get(key);
    }
    return parent;
  }
}
