/**
 * Guesses the callee of an indirect call. The guess is tested before it is used, so a wrong one costs only time.
 *
 * @module
 */

import type { Body, Call } from "../../../core/ir/instruction.ts";
import { LIKELY_CALLEE } from "../../../core/ir/metadata.ts";
import type { Global, GlobalFunction, Module } from "../../../core/ir/module.ts";
import type { Type } from "../../../core/ir/type.ts";
import { hasLocalLinkage } from "../../../core/object/symbol.ts";
import { md5 } from "../../../core/support/md5.ts";
import { agreesWith } from "./linkage.ts";

export class Targets {
  /** `undefined` for a type that several functions have. */
  readonly #byType = new Map<Type, GlobalFunction | undefined>();
  #byHash: Map<string, GlobalFunction> | undefined;

  /** `taken` has the functions whose address the module uses. */
  constructor(private readonly module: Module, taken: Iterable<GlobalFunction>) {
    for (const owner of taken) {
      const { type } = owner.signature;
      this.#byType.set(type, this.#byType.has(type) ? undefined : owner);
    }
  }

  /** The callee that a profile names, or else the only function of the call's type whose address is taken. */
  likelyFor(call: Call, { parameters }: Body): GlobalFunction | undefined {
    const [pointer] = call.operands;
    if (pointer.kind !== "local") return undefined;
    const hash = call.signature.attributes.get(LIKELY_CALLEE);
    // A parameter is better left until the function is inlined, when it is often known.
    if (hash === undefined && parameters.includes(pointer)) return undefined;
    const target = hash === undefined ? this.#byType.get(call.signature.type) : this.#withHash(hash);
    return target && agreesWith(call, target) && pointer.type.kind === "pointer" &&
        pointer.type.addressSpace === target.addressSpace
      ? target
      : undefined;
  }

  #withHash(hash: string): GlobalFunction | undefined {
    this.#byHash ??= new Map(
      this.module.globals.flatMap((global) =>
        global.kind === "function" && !global.isDeclaration ? [[this.#hashOf(global), global] as const] : []
      ),
    );
    return this.#byHash.get(hash);
  }

  /** A profile knows a function by the first 8 bytes of its name's MD5. An internal one's name starts with its file. */
  #hashOf(global: Global): string {
    const name = hasLocalLinkage(global) ? `${this.module.sourceFileName};${global.name}` : global.name;
    const digest = md5(Uint8Array.from(name, (character) => character.charCodeAt(0)));
    return String(Number(new DataView(digest.buffer).getBigInt64(0, true)));
  }
}
