/**
 * Finds the one object that a sequence of keys stands for.
 *
 * @module
 */

export class Trie<T> {
  value: T | undefined = undefined;
  // Most steps are the only one from where they start, and need no map.
  #firstKey: unknown = undefined;
  #first: Trie<T> | undefined = undefined;
  #others: Map<unknown, Trie<T>> | undefined = undefined;

  step(key: unknown): Trie<T> {
    if (this.#first === undefined) {
      this.#firstKey = key;
      this.#first = new Trie();
      return this.#first;
    }
    if (this.#firstKey === key) return this.#first;
    const others = this.#others ??= new Map();
    let next = others.get(key);
    if (next === undefined) {
      next = new Trie();
      others.set(key, next);
    }
    return next;
  }
}
