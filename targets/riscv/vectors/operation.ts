/**
 * An operation on legal vectors, be they fixed or scalable.
 *
 * @module
 */

import type { Node, ScalableOperation } from "../../kit/mod.ts";
import type { VectorBuilder } from "./builder.ts";

export type VectorOperation = Pick<ScalableOperation, "verb" | "type" | "operands" | "attribute">;

/** By verb: what gives the instructions for it, or `undefined` for the default expansion. */
export type Lowerings = Readonly<
  Record<number | string, ((v: VectorBuilder, operation: VectorOperation) => Node | undefined) | undefined>
>;
