/**
 * Which globals each global mentions, and so which are in use.
 *
 * @module
 */

import type { Body } from "../../../core/ir/instruction.ts";
import type { Global, Module } from "../../../core/ir/module.ts";
import type { Value } from "../../../core/ir/value.ts";
import { hasLocalLinkage } from "../../../core/object/symbol.ts";
import { pushAt } from "../../../core/support/tables.ts";

/** Each list has a member for each mention. */
export interface Mentions {
  readonly called: Global[];
  /** Those whose address is used in any other way. */
  readonly taken: Global[];
}

/** The attributes that name a function for the back end to call. */
const HOOKS = ["entry", "exit", "entry-inlined", "exit-inlined"].map((when) => `instrument-function-${when}`);

/** The names that the back end may use of its own accord: the runtime's, the math library's and the collector's. */
const IMPLICIT = new RegExp(
  "^(mem(cpy|move|set|cmp)|b(cmp|zero)|_Unwind_Resume|llvm_gc_root_chain|_*(mcount|chkstk\\w*|fentry__)|" +
    "__(gc|aeabi|atomic|sync|stack_chk|tls|emutls|gnu|security)_.*|__[a-z]+[sdtxhb][fi]\\d?|" +
    "(a?(sin|cos|tan)[h2]?|sincos|(exp|log)(2|10)?|pow|sqrt|fma|fmod|fmin|fmax|floor|ceil|trunc|l*r(int|ound)|" +
    "nearbyint|roundeven|ldexp|frexp|modf)(f|l|f128)?)$",
);

export class Uses {
  readonly #byName = new Map<string, Global>();

  constructor(readonly module: Module) {
    for (const global of module.globals) this.#byName.set(global.name, global);
  }

  mentionsOf(global: Global, body: Body | undefined): Mentions {
    const called: Global[] = [];
    const taken: Global[] = [];
    const parts = global.kind === "function"
      ? [global.personality, global.prefix, global.prologue]
      : [global.kind === "variable" ? global.initializer : global.aliasee];
    for (const part of parts) if (part) this.#collect(part, taken);
    this.#collectNamed(global.attachments?.associated, taken);
    for (const { instructions } of body?.blocks ?? []) {
      for (const instruction of instructions) {
        const { opcode, operands } = instruction;
        const isCall = (opcode === "call" || opcode === "invoke") && operands[0].kind === "global";
        if (isCall) this.#collectNamed(instruction.signature.attributes.get("trap-func-name"), taken);
        for (let i = 0; i < operands.length; i++) {
          if (operands[i].kind !== "local") this.#collect(operands[i], isCall && i === 0 ? called : taken);
        }
      }
    }
    return { called, taken };
  }

  /** Those that stay even if no IR mentions them. */
  roots(): Global[] {
    const { globals, assembly, annotations, flags } = this.module;
    const roots = globals.filter((global) => !isDiscardable(global) || annotations.has(global.name));
    for (const line of assembly) this.#collectWords(line, roots);
    this.#collectNamed(flags.get("stack-protector-guard-symbol"), roots);
    for (const global of globals) {
      if (global.kind !== "function" || global.isDeclaration) continue;
      for (const key of HOOKS) this.#collectNamed(global.signature.attributes.get(key), roots);
    }
    return roots;
  }

  /** By index: whether the roots lead to it. A comdat stays or goes as a whole. */
  reachedFrom(roots: readonly Global[], mentionsOf: (global: Global) => Mentions): Uint8Array {
    const { globals } = this.module;
    const groups = new Map<string, number>();
    const members: (Global[] | undefined)[] = [];
    for (const global of globals) {
      if (global.comdat === undefined) continue;
      if (!groups.has(global.comdat.name)) groups.set(global.comdat.name, groups.size);
      pushAt(members, groups.get(global.comdat.name)!, global);
    }
    const isReached = new Uint8Array(globals.length);
    const pending = roots.slice();
    while (pending.length > 0) {
      const global = pending.pop()!;
      if (isReached[global.index]) continue;
      isReached[global.index] = 1;
      const { called, taken } = mentionsOf(global);
      const group = global.comdat ? groups.get(global.comdat.name)! : groups.size;
      for (const list of [called, taken, members[group] ?? []]) for (const other of list) pending.push(other);
      members[group] = undefined;
    }
    return isReached;
  }

  #collect(value: Value, found: Global[]): void {
    switch (value.kind) {
      case "global": {
        // A pass may have made it, outside any module.
        const own = this.module.globals[value.global.index];
        if (own?.name === value.global.name && !own.isDeclaration) found.push(own);
        break;
      }
      case "blockaddress":
        found.push(this.module.globals[value.function.index]);
        break;
      case "expression":
        for (const operand of value.operation.operands) this.#collect(operand, found);
        break;
      case "aggregate":
        for (const member of value.members) this.#collect(member, found);
        break;
      case "asm":
        this.#collectWords(value.template, found);
    }
  }

  #collectNamed(name: string | number | undefined, found: Global[]): void {
    const global = typeof name === "string" ? this.#byName.get(name) : undefined;
    if (global) found.push(global);
  }

  /** Any word of assembly may be a symbol, with or without the format's prefix. */
  #collectWords(assembly: string, found: Global[]): void {
    for (const [word] of assembly.matchAll(/(?<=")[^"]+(?=")|[\w.][\w.$]*/g)) {
      for (const name of [word, `\x01${word}`, word.replace(/^(_|\.L|L_?)/, "")]) this.#collectNamed(name, found);
    }
  }
}

/** Whether no other module can count on this one's definition. */
function isDiscardable(global: Global): boolean {
  if (global.dllStorage === "dllexport" || global.name.startsWith("llvm.") || IMPLICIT.test(global.name)) return false;
  const signature = global.kind === "function" ? global.signature : undefined;
  if (signature?.attributes.has("wasm-export-name") || signature?.convention === "ptx_kernel") return false;
  return hasLocalLinkage(global) || global.linkage.startsWith("linkonce") || global.linkage === "available_externally";
}
