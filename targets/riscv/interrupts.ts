/**
 * Interrupt handlers. One gives back every register that it or its callees may write, and returns from the trap.
 *
 * @module
 */

import { type Abi, type Features, form, refuse, registerAbi } from "../kit/mod.ts";
import { convention, fullestFloats } from "./abi.ts";
import { named, SCRATCH, type Word } from "./registers.ts";

const RETURNS: Readonly<Record<string, string | undefined>> = { machine: "mret", supervisor: "sret" };

export function withHandlers(usual: Abi, word: Word, features: Features): Abi {
  const calleeSaved = named(features.has("f") ? /^f?[ast]\d/ : /^[ast]\d/);
  const byKind = new Map(
    Object.entries(RETURNS).map(([kind, leave]) => [
      kind,
      registerAbi({
        ...convention(word, fullestFloats(features), features),
        variants: undefined,
        return: (operands, traits) => form(leave!, operands, traits),
      }),
    ]),
  );
  return {
    ...usual,
    jumpInsteadOf: undefined,
    registersOf: () => ({ calleeSaved, prologueScratch: SCRATCH }),
    lowerEntry(b, parameters, result, lowering): ReturnType<Abi["lowerEntry"]> {
      const { signature, position } = lowering.function;
      const kind = signature.attributes.get("interrupt")!;
      const cannot = (reason: string): never => refuse(`Cannot compile this interrupt handler: ${reason}`, position);
      if (parameters.length > 0 || result.members.length > 0) cannot("it must take and give nothing");
      if (features.has("zve32x")) cannot("it would have to save the vector registers");
      const own = byKind.get(kind) ?? cannot(`"${kind}" is neither "machine" nor "supervisor"`);
      return { ...own.lowerEntry(b, parameters, result, lowering), lowerTailCall: undefined };
    },
  };
}
