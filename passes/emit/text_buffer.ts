/**
 * Gathers a long text from many short pieces.
 *
 * @module
 */

const PIECES_PER_CHUNK = 256;

/** With `+=` alone, every piece would stay alive to the end, and the collector would copy them all. */
export class TextBuffer {
  #chunks = "";
  #pieces: string[] = [];

  add(piece: string): void {
    if (this.#pieces.push(piece) < PIECES_PER_CHUNK) return;
    this.#chunks += this.#pieces.join("");
    this.#pieces = [];
  }

  text(): string {
    return this.#chunks + this.#pieces.join("");
  }
}
