/**
 * A module's text, apart from the bodies of its functions. PTX cannot refer ahead, so every function is declared
 * first, then come the variables, and aliases follow the definitions.
 *
 * @module
 */

import type { Global, GlobalAlias, GlobalFunction, Module } from "../../core/ir/module.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { HeaderAndTrailer, Lowering, Unit } from "../../core/target/target.ts";
import { isAllZero } from "../../passes/emit/data.ts";
import { isEmitted } from "../../passes/emit/globals.ts";
import { moduleAssembly } from "../../passes/emit/module.ts";
import { relocatable } from "../../passes/emit/relocatable.ts";
import { isKernel, launchBounds } from "./kernels.ts";
import { symbolName } from "./names.ts";
import { declareParameter, parameterName, prototypeOf, RETURN_NAME } from "./prototype.ts";
import { linkageOf, variablesText } from "./variables.ts";

export { symbolName };

/** `named` is the function or an alias of it. */
function signatureText(named: Global, fn: GlobalFunction, module: Module, onePerLine: boolean): string {
  const { parameters, result } = prototypeOf(fn, module);
  const kernel = isKernel(fn, module);
  const list = parameters.map((parameter, i) => declareParameter(parameter, parameterName(i)));
  const returns = result && !kernel ? `(${declareParameter(result, RETURN_NAME)}) ` : "";
  const takes = onePerLine && list.length > 0 ? `\n\t${list.join(",\n\t")}\n` : list.join(", ");
  const stays = !kernel && !result && fn.signature.attributes.has("noreturn") ? " .noreturn" : "";
  return `${linkageOf(named)}${kernel ? ".entry" : ".func"} ${returns}${symbolName(named)}(${takes})${stays}`;
}

/** The whole lines that go before the brace that opens the function's body. */
export function functionHead({ function: owner, module }: Lowering): string {
  return `${signatureText(owner, owner, module, true)}\n${isKernel(owner, module) ? launchBounds(owner, module) : ""}`;
}

/** The header goes after the lines that name the version, the processor and the size of addresses. */
export function headerAndTrailer({ module }: Unit): HeaderAndTrailer<string> {
  let declarations = "";
  let aliases = "";
  for (const global of module.globals) {
    if (global.kind === "variable") {
      if (/^llvm\.global_[cd]tors$/.test(global.name) && global.initializer && !isAllZero(global.initializer)) {
        refuse(`Cannot compile "@${global.name}" for nvptx64: nothing would run its functions`, global.position);
      }
    } else if (global.kind !== "function") {
      const aliasee = aliaseeOf(global, module);
      declarations += `${signatureText(global, aliasee, module, false)};\n`;
      aliases += `.alias ${symbolName(global)}, ${symbolName(aliasee)};\n`;
    } else if (!global.isIntrinsic) declarations += `${signatureText(global, global, module, false)};\n`;
  }
  const parts = [moduleAssembly(module), declarations, variablesText(module)];
  return { header: parts.map((part) => part && `\n${part}`).join(""), trailer: aliases && `\n${aliases}` };
}

function aliaseeOf(alias: GlobalAlias, module: Module): GlobalFunction {
  const cannot = (reason: string): never =>
    refuse(`Cannot write the ${alias.kind} "@${alias.name}" for nvptx64: ${reason}`, alias.position);
  let target: Global = alias;
  while (target.kind === "alias") {
    const { plus, offset, minus } = relocatable(target.aliasee, module.layout, alias.position);
    if (!plus || offset || minus) cannot("it must name a function");
    target = plus as Global;
  }
  if (target.kind !== "function" || !isEmitted(target) || isKernel(target, module)) {
    return cannot("PTX has aliases only for the module's own device functions");
  }
  return linkageOf(target) === ".weak " ? cannot("PTX has no aliases of weak functions") : target;
}
