/**
 * The values and labels of one body. Either may be mentioned before it is defined: a value's mention
 * carries its type, and a label gets a provisional number that `close` turns into its block's index.
 *
 * @module
 */

import { NO_POSITION, type Position, refuse } from "../../support/refusal.ts";
import { printType } from "../print/type.ts";
import type { Type } from "../type.ts";
import type { Local } from "../value.ts";
import { type Name, NO_LABEL } from "./names.ts";
import type { Text } from "./text.ts";

export class Scope {
  /** By the local's index. */
  readonly localNames: Name[] = [];
  /** How many locals have been mentioned, but not defined. */
  #awaited = 0;
  readonly #labels: { readonly name: Name; readonly position: Position; block: number }[] = [];
  readonly #labelLists: number[][] = [];
  #nextNumber = 0;

  constructor(readonly input: Text) {}

  use(name: Name, type: Type, position: Position): Local {
    const local = name.local ?? this.#create(name, type, position);
    if (local.type !== type) {
      refuse(`"%${name.text}" has type ${printType(local.type)}, but is used as ${printType(type)}`, position);
    }
    return local;
  }

  define(written: Name | undefined, type: Type, position: Position): Local {
    const name = this.#claim(written, position);
    const local = name.local;
    if (name.label !== NO_LABEL) refuse(`"%${name.text}" names both a value and a block`, position);
    if (local === undefined) return this.#create(name, type, NO_POSITION);
    const mention = name.awaitedAt;
    if (mention === NO_POSITION) refuse(`"%${name.text}" is defined twice`, position);
    if (local.type !== type) {
      refuse(`"%${name.text}" has type ${printType(type)}, but is used as ${printType(local.type)}`, mention);
    }
    name.awaitedAt = NO_POSITION;
    this.#awaited--;
    return local;
  }

  /** The label's provisional number. */
  useLabel(name: Name, position: Position): number {
    if (name.label === NO_LABEL) name.label = this.#labels.push({ name, position, block: NO_LABEL }) - 1;
    return name.label;
  }

  defineLabel(written: Name | undefined, block: number, position: Position): Name {
    const name = this.#claim(written, position);
    const label = this.#labels[this.useLabel(name, position)];
    if (name.local !== undefined) refuse(`"%${name.text}" names both a value and a block`, position);
    if (label.block !== NO_LABEL) refuse(`The label "%${name.text}" is defined twice`, position);
    label.block = block;
    return name;
  }

  /** Has `close` rewrite these provisional numbers in place. */
  resolveLater(labels: number[]): readonly number[] {
    this.#labelLists.push(labels);
    return labels;
  }

  close(): void {
    const labels = this.#labels;
    const lists = this.#labelLists;
    if (this.#awaited > 0) {
      const { text, awaitedAt } = this.localNames.find((name) => name.awaitedAt !== NO_POSITION)!;
      refuse(`The value "%${text}" is not defined`, awaitedAt);
    }
    for (let i = 0; i < labels.length; i++) {
      if (labels[i].block === NO_LABEL) {
        refuse(`The label "%${labels[i].name.text}" is not defined`, labels[i].position);
      }
    }
    for (let i = 0; i < lists.length; i++) {
      const list = lists[i];
      for (let k = 0; k < list.length; k++) list[k] = labels[list[k]].block;
    }
  }

  /** Frees the names for the next body. */
  forget(): void {
    const names = this.localNames;
    const labels = this.#labels;
    for (let i = 0; i < names.length; i++) names[i].local = undefined;
    for (let i = 0; i < labels.length; i++) labels[i].name.label = NO_LABEL;
  }

  #create(name: Name, type: Type, mention: Position): Local {
    name.awaitedAt = mention;
    if (mention !== NO_POSITION) this.#awaited++;
    name.local = { kind: "local", type, index: this.localNames.push(name) - 1 };
    return name.local;
  }

  /** What has no name takes the next number, and numbers only go up. */
  #claim(name: Name | undefined, position: Position): Name {
    if (name === undefined) return this.input.numbered(this.#nextNumber++);
    if (name.number < 0) return name;
    if (name.number < this.#nextNumber) {
      refuse(
        `Expected "%${this.#nextNumber}" or higher, found "%${name.text}": unnamed blocks and results count`,
        position,
      );
    }
    this.#nextNumber = name.number + 1;
    return name;
  }
}
