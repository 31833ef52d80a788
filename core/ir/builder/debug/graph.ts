/**
 * Makes debug metadata of a front end's notes, with the sizes and offsets of one data layout.
 *
 * @module
 */

import { hasLocalLinkage } from "../../../object/symbol.ts";
import type { Position } from "../../../support/refusal.ts";
import type { BodyDebugInfo, DebugRecord, SourceLocation } from "../../debug/info.ts";
import type { DebugFields, DebugKind, DebugNode } from "../../debug/node.ts";
import { SubprogramFlag } from "../../debug/schema.ts";
import type { Draft } from "../../drafts.ts";
import type { BasicBlock, Body } from "../../instruction.ts";
import type { DataLayout } from "../../layout.ts";
import type { Global, GlobalFunction, Module } from "../../module.ts";
import { type ArrayType, isUnion, type StructType } from "../../type.ts";
import type { FunctionNotes, Origin, Showing, Spot, Variable } from "./notes.ts";
import type { DebugType } from "./types.ts";

/** What was said of one global, at one moment. A variable has only its origin. */
export interface Notes extends Partial<Pick<FunctionNotes, "spots" | "showings">> {
  readonly origin: Origin;
}

/** Says how large types are, and where their fields lie. */
export type Sizes = Pick<DataLayout, "sizeOf" | "fieldOffsets">;

/** DWARF's `DW_TAG` numbers. */
enum Tag {
  array = 0x01,
  enumeration = 0x04,
  member = 0x0d,
  pointer = 0x0f,
  struct = 0x13,
  typedef = 0x16,
  union = 0x17,
  base = 0x24,
}

/** A debugger reads the user's expressions as C. */
const DW_LANG_C99 = 0x0c;
/** On x86-64, gdb trusts the line table for where a prologue ends only if the producer starts with this word. */
const PRODUCER = "clang compatible (seldag)";
const FULL_DEBUG = 1;
const FLAG_PROTOTYPED = 1 << 8;
const FLAG_VECTOR = 1 << 11;

const FLAGS: Module["flags"] = new Map([["Dwarf Version", 5]]);

/** A node whose fields are still being filled in, as those of a cycle must be. */
interface OpenNode extends DebugNode {
  readonly fields: Draft<DebugFields>;
}

function cached<Key, Made>(table: Map<Key, Made>, key: Key, make: () => Made): Made {
  if (!table.has(key)) table.set(key, make());
  return table.get(key)!;
}

class Graph {
  readonly nodes: DebugNode[] = [];
  readonly unit: OpenNode;
  /** Whether some size or offset differs between machines. */
  usesLayout = false;
  readonly #files = new Map<string, DebugNode>();
  readonly #types = new Map<DebugType, DebugNode>();
  readonly #globals: DebugNode[] = [];
  /** Pointers wait for their targets, which ends every cycle, and keeps a long chain of types off the stack. */
  readonly #pointers: (readonly [OpenNode, () => DebugType])[] = [];

  constructor(private readonly layout: Sizes, mainFile: string) {
    this.unit = this.add("DICompileUnit", {
      language: DW_LANG_C99,
      file: this.file(mainFile),
      producer: PRODUCER,
      emissionKind: FULL_DEBUG,
    });
  }

  add(kind: DebugKind, fields: DebugFields): OpenNode {
    const node = { id: this.nodes.length, kind, fields };
    this.nodes.push(node);
    return node;
  }

  tuple(members: readonly (DebugNode | undefined)[]): DebugNode {
    return this.add("tuple", { members });
  }

  file(filename: string): DebugNode {
    return cached(this.#files, filename, () => this.add("DIFile", { filename }));
  }

  type(type: DebugType): DebugNode {
    return cached(this.#types, type, () => this.#describe(type));
  }

  #sizeOf({ type }: DebugType): bigint {
    const isFixed = type.kind === "integer" || type.kind === "array" ||
      type.kind === "float" && type.name !== "x86_fp80";
    this.usesLayout ||= !isFixed;
    return 8n * BigInt(this.layout.sizeOf(type));
  }

  #describe(shown: DebugType): DebugNode {
    const { type, form } = shown;
    const size = this.#sizeOf(shown);
    switch (form.kind) {
      case "basic":
        return this.add("DIBasicType", { tag: Tag.base, name: form.name, size, encoding: form.encoding });
      case "alias":
        return this.add("DIDerivedType", { tag: Tag.typedef, name: form.name, baseType: this.type(form.base) });
      case "pointer": {
        const pointer = this.add("DIDerivedType", { tag: Tag.pointer, size });
        if (form.target) this.#pointers.push([pointer, form.target]);
        return pointer;
      }
      case "array": {
        const elements = this.tuple([this.add("DISubrange", { count: BigInt((type as ArrayType).length) })]);
        const flags = type.kind === "vector" ? FLAG_VECTOR : undefined;
        return this.add("DICompositeType", {
          tag: Tag.array,
          baseType: this.type(form.element),
          size,
          flags,
          elements,
        });
      }
      case "struct": {
        const struct = this.add("DICompositeType", {
          tag: isUnion(type) ? Tag.union : Tag.struct,
          name: form.name,
          size,
        });
        const offsets = this.layout.fieldOffsets(type as StructType);
        struct.fields.elements = this.tuple(form.members.map(({ name, type }, i) => {
          const extent = { size: this.#sizeOf(type), offset: 8n * BigInt(offsets[i]) };
          const baseType = this.type(type);
          return this.add("DIDerivedType", { tag: Tag.member, name, scope: struct, baseType, ...extent });
        }));
        return struct;
      }
      case "enumeration": {
        const { name, base, isUnsigned, enumerators } = form;
        const elements = this.tuple(enumerators.map((each) => this.add("DIEnumerator", { ...each, isUnsigned })));
        return this.add("DICompositeType", { tag: Tag.enumeration, name, baseType: this.type(base), size, elements });
      }
    }
  }

  global(variable: Global, { name, file, line, type }: Origin): DebugNode {
    const place = { scope: this.unit, file: this.file(file), line };
    const linkage = { isLocal: hasLocalLinkage(variable), isDefinition: true };
    const node = this.add("DIGlobalVariableExpression", {
      var: this.add("DIGlobalVariable", { name, ...place, type: this.type(type!), ...linkage }),
      expr: this.add("DIExpression", { operations: [] }),
    });
    this.#globals.push(node);
    return node;
  }

  finish(): void {
    for (const [pointer, target] of this.#pointers) pointer.fields.baseType = this.type(target());
    this.unit.fields.globals = this.tuple(this.#globals);
  }
}

/** A copy in which each instruction has a position of its own. */
function withPositions(body: Body): Body {
  let position = 0;
  const blocks = body.blocks.map(({ name, instructions }): BasicBlock => ({
    name,
    instructions: instructions.map((instruction) => ({ ...instruction, position: position++ })),
  }));
  return { ...body, blocks };
}

function describeBody(
  graph: Graph,
  owner: GlobalFunction,
  { blocks }: Body,
  { origin, spots = [], showings = [] }: Notes,
): BodyDebugInfo {
  const { name, line } = origin;
  const file = graph.file(origin.file);
  // It has no linkage name, because gdb would then know a function of C by that alone.
  const subprogram = graph.add("DISubprogram", {
    name,
    scope: file,
    file,
    line,
    scopeLine: line,
    flags: FLAG_PROTOTYPED,
    spFlags: SubprogramFlag.isDefinition | (hasLocalLinkage(owner) ? SubprogramFlag.isLocal : 0),
    unit: graph.unit,
  });
  const scopes = new Map<Spot | undefined, DebugNode>([[undefined, subprogram]]);
  const places = new Map<Spot, SourceLocation>();
  const variables = new Map<Variable, DebugNode>();

  function scopeOf(start: Spot | undefined): DebugNode {
    return cached(scopes, start, () => graph.add("DILexicalBlock", { ...start, scope: scopeOf(start!.scope), file }));
  }

  function locationOf(spot: Spot): SourceLocation {
    return cached(places, spot, () => ({ ...spot, scope: scopeOf(spot.scope), inlinedAt: undefined }));
  }

  function describeVariable({ name, type, spot, parameter }: Variable): DebugNode {
    const arg = parameter === undefined ? undefined : parameter + 1;
    const place = { scope: scopeOf(spot.scope), file, line: spot.line };
    return graph.add("DILocalVariable", { name, arg, ...place, type: graph.type(type) });
  }

  // The allocas of variables come first, and have no place in the source.
  const hoisted = blocks[0].instructions.length - spots[0].length;

  function recordOf({ kind, variable, value, block, after }: Showing): DebugRecord {
    const { instructions } = blocks[block];
    let next = block === 0 ? hoisted + after : after;
    while (instructions[next].opcode === "phi" || instructions[next].opcode === "landingpad") next++;
    return {
      kind,
      variable: cached(variables, variable, () => describeVariable(variable)),
      values: [value],
      expression: [],
      home: undefined,
      location: locationOf(variable.spot),
      before: instructions[next].position,
    };
  }

  // These come first because they meet scopes from the outside in, so that `scopeOf` never goes deep.
  const records = showings.map(recordOf).sort((a, b) => a.before - b.before);
  const locations = new Map<Position, SourceLocation>();
  blocks.forEach(({ instructions }, block) => {
    spots[block].forEach((spot, i) => {
      if (spot) locations.set(instructions[block === 0 ? hoisted + i : i].position, locationOf(spot));
    });
  });
  const parameters = [...variables.keys()].filter(({ parameter }) => parameter !== undefined)
    .sort((a, b) => a.parameter! - b.parameter!);
  const types = [origin.type, ...parameters.map(({ type }) => type)].map((type) => type && graph.type(type));
  subprogram.fields.type = graph.add("DISubroutineType", { types: graph.tuple(types) });
  subprogram.fields.retainedNodes = graph.tuple([...variables.values()]);
  return { subprogram, locations, assignments: new Map(), records };
}

export interface DescribedModule {
  readonly module: Module;
  /** Whether its metadata would be wrong for some other layout. */
  readonly usesLayout: boolean;
}

/** `notes` are by a global's index, and there is at least one. */
export function describeModule(draft: Module, notes: ReadonlyMap<number, Notes>, layout: Sizes): DescribedModule {
  const graph = new Graph(layout, notes.values().next().value!.origin.file);
  const attached: DebugNode[][] = [];
  const globals = draft.globals.map((global): Global => {
    const own = notes.get(global.index);
    if (own === undefined) return global;
    if (global.kind !== "function") {
      attached[global.index] = [graph.global(global, own.origin)];
      return global;
    }
    const plain = withPositions(global.readBody!());
    const debug = describeBody(graph, global, plain, own);
    attached[global.index] = [debug.subprogram];
    return { ...global, readBody: () => ({ ...plain, debug }) };
  });
  graph.finish();
  const debug = {
    units: [graph.unit],
    files: graph.nodes.filter(({ kind }) => kind === "DIFile"),
    attachedTo: ({ index }: Global): DebugNode[] => attached[index] ?? [],
    nodeAt: (id: number): DebugNode => graph.nodes[id],
  };
  return {
    module: { ...draft, globals, debug, flags: new Map([...draft.flags, ...FLAGS]) },
    usesLayout: graph.usesLayout,
  };
}
