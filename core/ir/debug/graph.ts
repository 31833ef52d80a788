/**
 * The nodes that readers make. Each reads its fields when they are first asked for, and checks them then.
 *
 * Ensures: following `scope`, or `baseType`, from any node comes to an end; and a field that should be a file or a list
 * is one.
 *
 * @module
 */

import { type Position, refuse } from "../../support/refusal.ts";
import type { Global, Module } from "../module.ts";
import type { Constant } from "../value.ts";
import type { ModuleDebugInfo } from "./info.ts";
import type { DebugConstant, DebugFields, DebugKind, DebugNode } from "./node.ts";
import { type FieldName, Holds } from "./schema.ts";

/** Every `id` is less, so that whoever writes it can pack a few bits beside it. */
export const ID_LIMIT = 2 ** 29;

/** One module's metadata, in one format. */
export interface NodeSource {
  fieldsOf(node: LazyNode): DebugFields;
}

/** The links that must not go round, as bits. */
enum Link {
  scope = 1,
  baseType = 2,
  both = 3,
}

export class LazyNode implements DebugNode {
  readonly #source: NodeSource;
  #fields: DebugFields | undefined = undefined;
  /** The links that are known to come to an end from here. */
  #checked = 0;
  #subprogram: LazyNode | undefined = undefined;

  constructor(readonly id: number, readonly kind: DebugKind, readonly position: Position, source: NodeSource) {
    this.#source = source;
  }

  get fields(): DebugFields {
    if (this.#checked !== Link.both) {
      this.#checkChain(Link.scope);
      this.#checkChain(Link.baseType);
    }
    return this.#fields!;
  }

  /** For a scope within a function: that function's. */
  get subprogram(): LazyNode {
    if (this.#subprogram !== undefined) return this.#subprogram;
    const blocks: LazyNode[] = [];
    // deno-lint-ignore no-this-alias
    let scope: LazyNode = this;
    while (scope.#subprogram === undefined && scope.kind !== "DISubprogram") {
      const isBlock = scope.kind === "DILexicalBlock" || scope.kind === "DILexicalBlockFile";
      const outer = isBlock ? scope.fields.scope : undefined;
      blocks.push(scope);
      scope = outer as LazyNode ?? malformed(`this ${scope.kind} is used as a scope within a function`, scope.position);
    }
    const subprogram = scope.#subprogram ??= scope;
    for (const block of blocks) block.#subprogram = subprogram;
    return subprogram;
  }

  #follow(link: Link): LazyNode | undefined {
    const fields = this.#fields ??= this.#source.fieldsOf(this);
    const next = (link === Link.scope ? fields.scope : fields.baseType) as LazyNode | undefined;
    return next === undefined || next.#checked & link ? undefined : next;
  }

  /** Brent's algorithm: a chain that goes round comes back to the node that was noted at the last power of two. */
  #checkChain(link: Link): void {
    const first = this.#follow(link);
    let noted: LazyNode | undefined;
    for (let node = first, steps = 1; node !== undefined; node = node.#follow(link), steps++) {
      if (node === noted) malformed(`following "${Link[link]}" from this ${node.kind} leads back to it`, node.position);
      if ((steps & steps - 1) === 0) noted = node;
    }
    for (let node = first; node !== undefined; node = node.#follow(link)) node.#checked |= link;
    this.#checked |= link;
  }
}

export function malformed(fault: string, position: Position): never {
  refuse(`Cannot read the debug information: ${fault}`, position);
}

/** `role` says what the node is used as. */
export function expectKind(node: LazyNode, kind: DebugKind, role: string, position: Position): LazyNode {
  return node.kind === kind ? node : malformed(`${role} must be a ${kind}, but is a ${node.kind}`, position);
}

/** Checks the node that a field mentions. */
export function fieldNode(node: LazyNode, name: FieldName, holds: Holds, position: Position): LazyNode {
  const { kind } = node;
  if (holds === Holds.file && kind !== "DIFile") expectKind(node, "DIFile", `"${name}"`, position);
  if (holds === Holds.tuple && kind !== "tuple") expectKind(node, "tuple", `"${name}"`, position);
  if (holds === Holds.node && kind === "tuple") malformed(`"${name}" cannot be a tuple`, position);
  return node;
}

/** Nothing for a constant that DWARF could not hold. */
export function debugConstant(constant: Constant, pointerBits: number): DebugConstant | undefined {
  const { type } = constant;
  if (constant.kind === "global") return { global: constant.global.name };
  if (constant.kind === "zero" && type.kind === "pointer") return { bits: 0n, width: pointerBits };
  if (constant.kind !== "scalar") return undefined;
  const width = type.kind === "float" ? type.format.bits : type.kind === "integer" ? type.bits : pointerBits;
  return { bits: BigInt.asUintN(width, constant.value), width };
}

/** As in `llc`, metadata of any other version is ignored. */
export function hasKnownVersion(flags: Module["flags"]): boolean {
  return flags.get("Debug Info Version") === 3;
}

/** `listed` is `llvm.dbg.cu`. A unit whose `emissionKind` is `NoDebug` is only there for the optimizer's remarks. */
export function moduleDebugInfo(
  listed: readonly LazyNode[],
  files: readonly LazyNode[],
  attachments: (global: Global, kind: string) => readonly LazyNode[],
  nodeAt: ModuleDebugInfo["nodeAt"],
): ModuleDebugInfo | undefined {
  for (const unit of listed) expectKind(unit, "DICompileUnit", 'a member of "llvm.dbg.cu"', unit.position);
  const units = [...new Set(listed)].filter(({ fields }) => fields.emissionKind !== undefined);
  const attachedTo = (global: Global): DebugNode[] => {
    const kind = global.kind === "function" ? "DISubprogram" : "DIGlobalVariableExpression";
    return attachments(global, "dbg").map((node) =>
      expectKind(node, kind, `the "!dbg" of "@${global.name}"`, global.position)
    );
  };
  const accessedTypeOf = (global: Global): DebugNode | undefined =>
    global.kind === "variable" ? attachments(global, "llvm.preserve.access.index")[0] : undefined;
  return units.length === 0 ? undefined : { units, files, attachedTo, accessedTypeOf, nodeAt };
}
