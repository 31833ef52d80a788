/**
 * A function's own labels. Each holds the function's number, so functions are printed independently.
 *
 * @module
 */

import type { PoolConstant } from "../../core/machine/code.ts";
import type { Names } from "../../core/machine/machine.ts";
import { type LinkSymbol, privateSymbol } from "../../core/symbol.ts";
import { symbolName } from "./text.ts";

const symbolNames = new WeakMap<LinkSymbol, string>();

export class FunctionNames implements Names {
  /** Each pooled constant's label, by its size and bits. */
  readonly pool = new Map<string, PoolConstant & { readonly label: string }>();

  constructor(readonly functionIndex: number) {}

  symbol(symbol: LinkSymbol): string {
    let name = symbolNames.get(symbol);
    if (name === undefined) symbolNames.set(symbol, name = symbolName(symbol));
    return name;
  }

  constant({ bits, bytes }: PoolConstant): string {
    const key = `${bytes} ${bits}`;
    if (!this.pool.has(key)) this.pool.set(key, { bits, bytes, label: this.label("C", this.pool.size) });
    return this.pool.get(key)!.label;
  }

  block(index: number): string {
    return this.label("B", index);
  }

  table(index: number): string {
    return this.label("T", index);
  }

  get start(): string {
    return this.label("F", 0);
  }

  get end(): string {
    return this.label("F", 1);
  }

  label(kind: string, index: number): string {
    return `.L${kind}${this.functionIndex}_${index}`;
  }
}

/** The word through which a module's functions find their personality routine. */
export function personalityPointer(routine: LinkSymbol): string {
  return symbolName(privateSymbol(`personality\0${routine.name}`));
}
