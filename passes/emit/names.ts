/**
 * A function's own labels. Each holds the function's number, so functions are printed independently.
 *
 * @module
 */

import type { PoolConstant } from "../../core/machine/code.ts";
import type { Names } from "../../core/machine/machine.ts";
import type { ObjectFormat, Spelling } from "../../core/object/format.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";

/** Formats share the runtime's symbols, so each remembers its own spellings. */
const spellings = new Map<Spelling, WeakMap<LinkSymbol, string>>();

export class FunctionNames implements Names {
  /** Each pooled constant's label, by its size and bits. Most functions have none. */
  pool: Map<string, PoolConstant & { readonly label: string }> | undefined = undefined;

  readonly #symbols: WeakMap<LinkSymbol, string>;
  readonly #blockPrefix: string;

  constructor(
    readonly functionIndex: number | string,
    readonly format: ObjectFormat,
    readonly spell: Spelling = format.symbolName,
  ) {
    if (!spellings.has(spell)) spellings.set(spell, new WeakMap());
    this.#symbols = spellings.get(spell)!;
    this.#blockPrefix = `${format.labelPrefix}B${functionIndex}_`;
  }

  symbol(symbol: LinkSymbol): string {
    let name = this.#symbols.get(symbol);
    if (name === undefined) {
      name = this.spell(symbol);
      this.#symbols.set(symbol, name);
    }
    return name;
  }

  constant({ bits, bytes, symbol }: PoolConstant): string {
    const key = symbol ? `${bytes} ${bits} ${this.symbol(symbol)}` : `${bytes} ${bits}`;
    this.pool ??= new Map();
    if (!this.pool.has(key)) this.pool.set(key, { bits, bytes, symbol, label: this.dataLabel("C", this.pool.size) });
    return this.pool.get(key)!.label;
  }

  block(index: number): string {
    return this.#blockPrefix + index;
  }

  table(index: number): string {
    return this.dataLabel("T", index);
  }

  get lsda(): string {
    return this.dataLabel("E", 0);
  }

  get start(): string {
    return this.label("F", 0);
  }

  get end(): string {
    return this.label("F", 1);
  }

  label(kind: string, index: number): string {
    return `${this.format.labelPrefix}${kind}${this.functionIndex}_${index}`;
  }

  dataLabel(kind: string, index: number): string {
    return `${this.format.dataPrefix}${kind}${this.functionIndex}_${index}`;
  }
}
