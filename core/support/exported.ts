/**
 * `deno doc` takes a type that is exported only through `ir` or `kit` for a private one. The entry points' signatures
 * therefore go through these aliases, which it passes over.
 *
 * @module
 */

import type * as dag from "../dag/dag.ts";
import type { ModuleBuilder } from "../ir/builder/module.ts";
import type { Type } from "../ir/type.ts";
import type * as meanings from "../meaning/meanings.ts";
import type * as rule from "../pattern/rule.ts";
import type * as target from "../target/target.ts";

/** @internal IR as text, the bytes of bitcode or of text, or an `ir.ModuleBuilder`. */
export type Source = string | Uint8Array | ModuleBuilder;
/** @internal `ir.Type`, which may be one of `ir.c`. */
export type IrType = Type;
/** @internal `kit.Dag`. */
export type Dag = dag.Dag;
/** @internal `kit.Rule`. */
export type Rule = rule.Rule;
/** @internal `kit.Lowering`. */
export type Lowering = target.Lowering;
/** @internal `kit.Target`. */
export type Target = target.Target;
/** @internal `meaning.Meanings`, of `testing.ts`. */
export type Meanings = meanings.Meanings;
