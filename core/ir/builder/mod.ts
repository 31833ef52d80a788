/**
 * Builds LLVM IR by calls, so that a front end needs no string templates.
 *
 * @module
 */

export type { AtomicOperation, Ordering } from "../../dag/access.ts";
export type { Linkage } from "../../object/symbol.ts";
export { isValidCast } from "../cast.ts";
export type {
  ArrayType,
  FloatType,
  FunctionType,
  IntegerType,
  PointerType,
  ScalableType,
  StructType,
  Type,
  VectorType,
} from "../type.ts";
export type { CastOpcode, Constant, Value } from "../value.ts";
export type { Block } from "./body.ts";
export * as c from "./c/mod.ts";
export { intptr_t as intptr } from "./c/mod.ts";
export type { TargetChoice } from "./c/part.ts";
export { castFor, isLosslessCast, isNoopCast, type Signedness } from "./casts.ts";
export type { Binary, ComputationBuilder, FloatCondition, FloatFlag, IntegerCondition } from "./computations.ts";
export { bytes, constant, type Operand, poison, sizeOf, undef, zero } from "./constants.ts";
export * as debug from "./debug/mod.ts";
export type { ShowOptions, SourceOptions } from "./debug/notes.ts";
export type { DebugType } from "./debug/types.ts";
export type { AccessOptions, CallOptions, FunctionBuilder, PhiBuilder, ShownValue } from "./function.ts";
export { BuilderError } from "./mistake.ts";
export {
  type FunctionOptions,
  type GlobalOptions,
  ModuleBuilder,
  type ModuleOptions,
  type VariableOptions,
} from "./module.ts";
export type { Passing, SignatureOptions } from "./signature.ts";
export * from "./types.ts";
