/**
 * The options for the linker that modules carry in `llvm.linker.options`, such as those of `#pragma comment`.
 *
 * @module
 */

import type { Module } from "../../../core/ir/module.ts";
import { LinkRefusal } from "../../../core/object/image.ts";

export interface Options {
  readonly libraries: readonly string[];
  /** The symbols that are wanted even if nothing uses them. */
  readonly included: readonly string[];
  readonly stackBytes: number;
  /** `undefined` leaves it to the function that the program starts in. */
  readonly hasConsole: boolean | undefined;
}

/** As on the other systems, so that a program recurses as deeply here. Only the pages that it touches take memory. */
const STACK_BYTES = 8 * 2 ** 20;

/** They are about static libraries and editing tools, of which there are none. */
const IDLE = /^(nodefaultlib|disallowlib|editandcontinue)$/;

export function optionsOf(modules: readonly Module[]): Options {
  const libraries: string[] = [];
  const included: string[] = [];
  const promises = new Map<string, string>();
  let stackBytes = STACK_BYTES;
  let hasConsole: boolean | undefined;
  for (const [input, module] of modules.entries()) {
    const words = module.namedStrings("llvm.linker.options").flat().join(" ").match(/("[^"]*"|\S)+/g) ?? [];
    for (const word of words.map((each) => each.replaceAll('"', ""))) {
      const [, name = "", value = ""] = /^[-/](\w+):?(.*)/s.exec(word) ?? [];
      const option = name.toLowerCase();
      const refuse = (reason: string): never => {
        throw new LinkRefusal(`Cannot link with the option "${word}": ${reason}`, input, word);
      };
      if (word.startsWith("-l")) libraries.push(word.slice(2));
      else if (option === "defaultlib") libraries.push(value);
      else if (option === "include") included.push(value);
      else if (option === "stack" && Number(value.split(",")[0]) > 0) stackBytes = Number(value.split(",")[0]);
      else if (option === "subsystem" && /^(console|windows)\b/i.test(value)) hasConsole = /^c/i.test(value);
      else if (option === "failifmismatch") {
        const [key] = value.split("=");
        if ((promises.get(key) ?? value) !== value) refuse(`another module has "${promises.get(key)}"`);
        promises.set(key, value);
      } else if (!IDLE.test(option)) refuse("it is not supported");
    }
  }
  return { libraries, included, stackBytes, hasConsole };
}
