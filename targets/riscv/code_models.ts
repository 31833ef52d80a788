/**
 * The code models. The usual code is relative to its own address, as `medany` asks, and so serves for `medlow` too.
 *
 * On RV32 that reaches everything. In RV64's large model, an address is read from a word: just after the function, or if the code may move, in or beside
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
import { baseOf } from "./patterns/base.ts";
import { gotPatterns } from "./patterns/integer.ts";
import { RV64, type Word } from "./registers.ts";

function absolute({ selection, abi, format, machine }: Target): Partial<Target> {
  return {
    selection: withSymbolPatterns(selection, [pattern(symbolLeaf, baseOf(RV64).loaded(pooledAddress))]),
    abi: { ...abi, callsByAddress: true },
    format: withDataInCode(format!),
    machine: poolingAddresses(machine!),
  };
}

function independent({ selection, format, machine }: Target): Partial<Target> {
  const local = pattern(symbolLeaf, baseOf(RV64).loaded(pooledAddress), { when: bindsLocally(s) });
  return {
    selection: withSymbolPatterns(selection, [local, ...gotPatterns(baseOf(RV64))]),
    format: withDataInCode(format!),
    machine: poolingAddresses(machine!),
  };
}

function unchanged(): Partial<Target> {
  return {};
}

export function addressModels({ isWide }: Word): AddressModels {
  return {
    amendmentFor({ codeModel, relocationModel }): ReturnType<AddressModels["amendmentFor"]> {
      if (codeModel === "large" && isWide) return relocationModel === "pic" ? independent : absolute;
      return codeModel === "kernel" ? undefined : unchanged;
    },
  };
}
