/**
 * What the command asks of a compiler, whether that is in this process or is the server.
 *
 * @module
 */

import type { Product } from "../core/target/target.ts";

export interface Input {
  readonly bytes: Uint8Array;
  readonly fileName: string;
  readonly onProgress: ((fraction: number) => void) | undefined;
}

export interface Outcome {
  /** Warnings and errors that have not been shown yet, in order. */
  readonly messages: readonly string[];
  /** Missing if the input was refused. */
  readonly product?: Product;
}

export interface Compiler extends Disposable {
  compile(input: Input): Promise<Outcome>;
  /** Makes one image of all the inputs. Only the first is told of progress. */
  link(inputs: readonly Input[]): Promise<Outcome>;
  /** Shows what was gathered over all inputs. */
  summarize?(): void;
}
