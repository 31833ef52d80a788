/**
 * BTF, which libbpf and the kernel read in place of DWARF. `.BTF` has the types of functions, variables and maps.
 * `.BTF.ext` ties instructions to functions, to lines, and to the numbers that the loader relocates.
 *
 * @module
 */

import type { ModuleDebugInfo } from "../../../core/ir/debug/info.ts";
import type { DebugNode } from "../../../core/ir/debug/node.ts";
import type { Global, GlobalFunction, GlobalVariable } from "../../../core/ir/module.ts";
import type { OwnDebugInfo } from "../../../core/object/format.ts";
import { SectionAttribute } from "../../../core/object/section.ts";
import type { Writer } from "../../../core/object/writer.ts";
import type { Unit } from "../../../core/target/target.ts";
import { DW_TAG } from "../../../passes/emit/dwarf/constants.ts";
import { nodesOf } from "../../../passes/emit/dwarf/describe/attributes.ts";
import { functionSection } from "../../../passes/emit/elf_sections.ts";
import { variableSections } from "../../../passes/emit/elf_variables.ts";
import { isEmitted } from "../../../passes/emit/globals.ts";
import { refuse } from "../../kit/mod.ts";
import { TRAP_FUNCTION } from "../intrinsics.ts";
import { relocatableOf } from "../relocatable.ts";
import { type FunctionNotes, noteTaker } from "./notes.ts";
import { Kind, Table, type Word, writePreamble, writeWords } from "./table.ts";
import { membersOf, Types } from "./types.ts";

enum Linkage {
  static,
  global,
  extern,
}

function linkageOf({ linkage, isDeclaration }: Global): Linkage {
  return isDeclaration
    ? Linkage.extern
    : linkage === "internal" || linkage === "private"
    ? Linkage.static
    : Linkage.global;
}

/** A function's `DISubprogram`, or a variable's `DIGlobalVariable`. */
function declarationOf(global: Global, debug: ModuleDebugInfo): DebugNode | undefined {
  if (global.kind === "alias" || global.kind === "ifunc" || global.linkage === "private") return undefined;
  const [node] = debug.attachedTo(global);
  return global.kind === "function" ? node : node?.fields.var;
}

/** A map's definition gives its key and its value as members' pointers, and a map of maps its inner one likewise. */
function typesOfMap(definition: DebugNode | undefined, depth = 0): (DebugNode | undefined)[] {
  let node = definition;
  while (node?.fields.baseType && node.fields.tag !== DW_TAG.enumeration_type) node = node.fields.baseType;
  return (node && depth < 2 ? membersOf(node) : []).flatMap(({ fields: { name, baseType } }) => [
    baseType,
    ...name === "values" ? typesOfMap(baseType, depth + 1) : [],
  ]);
}

function addTo<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  if (!lists.has(key)) lists.set(key, []);
  lists.get(key)!.push(item);
}

class Describer {
  readonly table = new Table();
  /** By section: its variables' records, and the three kinds of record of its code. */
  readonly #data = new Map<string, Word[][]>();
  readonly extensions = [0, 1, 2].map(() => new Map<string, Word[][]>());
  readonly #debug: ModuleDebugInfo;
  readonly #byName: ReadonlyMap<string, Global>;
  readonly #types: Types;

  constructor(private readonly out: Writer, private readonly unit: Unit) {
    const { globals } = unit.module;
    const debug = this.#debug = unit.module.debug!;
    this.#byName = new Map(globals.map((global) => [global.name, global]));
    const roots = globals.flatMap((global) => {
      const type = declarationOf(global, debug)?.fields.type;
      return [type, debug.accessedTypeOf?.(global), ...global.section?.startsWith(".maps") ? typesOfMap(type) : []];
    });
    this.#types = new Types(this.table, roots);
  }

  describe(functions: readonly FunctionNotes[]): void {
    const { module, options } = this.unit;
    const sectionOf = variableSections(module, options);
    for (const notes of functions) this.#describeCode(notes);
    for (const global of module.globals) {
      const node = declarationOf(global, this.#debug);
      if (node === undefined || !global.isDeclaration && !isEmitted(global)) continue;
      if (global.kind === "variable") {
        this.#addVariable(global, node, global.section ?? (global.isDeclaration ? undefined : sectionOf(global).name));
      } else if (global.isDeclaration) {
        const id = this.#addFunction(global as GlobalFunction, node, nodesOf(node.fields.retainedNodes));
        if (global.section) addTo(this.#data, global.section, [id, 0, 0]);
      }
      // The loader looks for the symbol of each declaration that is described, even if no code is left that uses it.
      if (global.isDeclaration && global.linkage === "external") this.out.scope(this.#nameOf(global), "global");
    }
    if (functions.some(({ traps }) => traps) && !this.#byName.has(TRAP_FUNCTION)) {
      const sizeOrType = this.table.add(this.#types.prototype(undefined));
      const id = this.table.add({ kind: Kind.function, name: TRAP_FUNCTION, count: Linkage.extern, sizeOrType });
      addTo(this.#data, ".ksyms", [id, 0, 0]);
    }
    // The loader fills each section's size in.
    for (const [name, all] of this.#data) {
      this.table.add({ kind: Kind.section, name, count: all.length, sizeOrType: 0, rest: all.flat() });
    }
    this.#types.finish();
  }

  #nameOf(global: Global): string {
    return this.unit.target.format!.symbolName(global);
  }

  #addVariable(variable: GlobalVariable, node: DebugNode, section: string | undefined): void {
    const { name, isDeclaration, valueType } = variable;
    const sizeOrType = this.#types.idOf(node.fields.type);
    const id = this.table.add({ kind: Kind.variable, name, sizeOrType, rest: [linkageOf(variable)] });
    this.#types.addTags(node, id);
    if (section === undefined) return;
    const size = this.unit.module.layout.sizeOf(valueType);
    addTo(this.#data, section, [id, isDeclaration ? 0 : { plus: this.#nameOf(variable) }, size]);
  }

  /** The kernel wants a name for each parameter of a definition. */
  #addFunction(owner: GlobalFunction, node: DebugNode, parameters: readonly DebugNode[]): number {
    const nameOf = (index: number): string | undefined =>
      parameters.find(({ fields }) => fields.arg === index + 1)?.fields.name ??
        (owner.isDeclaration ? undefined : `arg${index}`);
    const sizeOrType = this.table.add(this.#types.prototype(node.fields.type, nameOf));
    const id = this.table.add({ kind: Kind.function, name: owner.name, count: linkageOf(owner), sizeOrType });
    this.#types.addTags(node, id);
    for (const each of parameters) if (each.fields.arg) this.#types.addTags(each, id, each.fields.arg - 1);
    return id;
  }

  #describeCode({ name, start, parameters, lines, relocations }: FunctionNotes): void {
    const { table } = this;
    const debug = this.#debug;
    const owner = this.#byName.get(name) as GlobalFunction;
    const section = owner.section ?? functionSection(owner, this.unit.options).name;
    const [ofFunctions, ofLines, ofNumbers] = this.extensions;
    const id = this.#addFunction(owner, debug.attachedTo(owner)[0], parameters.map(debug.nodeAt));
    addTo(ofFunctions, section, [{ plus: start }, id]);
    for (const [plus, file, line, column] of lines) {
      const { filename = "", directory, source } = file === undefined ? {} : debug.nodeAt(file).fields;
      const path = directory && !filename.startsWith("/") ? `${directory}/${filename}` : filename;
      const text = source && this.#linesOf(source)[line - 1];
      addTo(ofLines, section, [
        { plus },
        table.string(path),
        table.string(text),
        line << 10 | (column < 1024 ? column : 0),
      ]);
    }
    for (const [plus, variableName] of relocations) {
      const variable = this.#byName.get(variableName)!;
      const type = debug.accessedTypeOf?.(variable) ??
        refuse(`Cannot relocate "${variableName}": it names no type`, variable.position);
      const { kind, access } = relocatableOf(variable)!;
      addTo(ofNumbers, section, [{ plus }, this.#types.idOf(type), table.string(access), kind]);
    }
  }

  readonly #sources = new Map<string, string[]>();

  #linesOf(source: string): string[] {
    if (!this.#sources.has(source)) this.#sources.set(source, source.split(/\r?\n/));
    return this.#sources.get(source)!;
  }
}

function write(out: Writer, functions: readonly FunctionNotes[], unit: Unit): void {
  const describer = new Describer(out, unit);
  describer.describe(functions);
  const { table, extensions } = describer;
  // Each part gives the size of its records, and then for each section its name, a count and the records.
  const parts = extensions.map((bySection): Word[] => {
    const lists = [...bySection].flatMap(([name, all]) => [table.string(name), all.length, ...all.flat()]);
    return lists.length === 0 ? [] : [4 * bySection.values().next().value![0].length, ...lists];
  });
  const enter = (name: string): void => out.section({ name, kind: "bytes", attributes: SectionAttribute.none });
  enter(".BTF");
  table.write(out);
  if (functions.length === 0) return;
  enter(".BTF.ext");
  writePreamble(out, 8);
  const places = parts.flatMap((part, i) => [4 * parts.slice(0, i).flat().length, 4 * part.length]);
  writeWords(out, [...places, ...parts.flat()]);
}

export const BTF_INFO: OwnDebugInfo<FunctionNotes> = { noteTaker, write };
