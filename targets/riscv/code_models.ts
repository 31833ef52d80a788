/**
 * The code models. The usual code is relative to its own address, as `medany` asks, and so serves for `medlow` too.
 *
 * In the large model, an address is read from a word: just after the function, or if the code may move, in or beside
 * the GOT.
 *
 * @module
 */

import {
  type AddressModels,
  bindsLocally,
  pattern,
  pooledAddress,
  poolingAddresses,
  s,
  symbolLeaf,
  type Target,
  withDataInCode,
  withSymbolPatterns,
} from "../kit/mod.ts";
import { gotPatterns, loaded } from "./patterns/integer.ts";

function absolute({ selection, abi, format, machine }: Target): Partial<Target> {
  return {
    selection: withSymbolPatterns(selection, [pattern(symbolLeaf, loaded(pooledAddress))]),
    abi: { ...abi, callsByAddress: true },
    format: withDataInCode(format!),
    machine: poolingAddresses(machine!),
  };
}

function independent({ selection, format, machine }: Target): Partial<Target> {
  const local = pattern(symbolLeaf, loaded(pooledAddress), { when: bindsLocally(s) });
  return {
    selection: withSymbolPatterns(selection, [local, ...gotPatterns()]),
    format: withDataInCode(format!),
    machine: poolingAddresses(machine!),
  };
}

function unchanged(): Partial<Target> {
  return {};
}

export const ADDRESS_MODELS: AddressModels = {
  amendmentFor({ codeModel, relocationModel }): ReturnType<AddressModels["amendmentFor"]> {
    if (codeModel === "large") return relocationModel === "pic" ? independent : absolute;
    return codeModel === "kernel" ? undefined : unchanged;
  },
};
