/**
 * All that a target, a rule or a phase is written with. `docs/writing-a-target.md` and `docs/plugins.md` show how.
 *
 * @module
 */

// Values, operations, and what is legal.
export { plainAccess } from "../../core/dag/access.ts";
export { Condition, INTEGER_CONDITIONS, swapCondition } from "../../core/dag/condition.ts";
export type { ProcessorNames } from "../../core/target/features.ts";
export type { DagBuilder, Simplifier } from "../../core/dag/builder.ts";
export { constantOf, type Dag, type Node } from "../../core/dag/dag.ts";
export { defineOp, Op } from "../../core/dag/op.ts";
export { rewrite } from "../../core/dag/rewrite.ts";
export { doWhile, ifElse } from "../../core/dag/structured.ts";
export { Flag } from "../../core/dag/flags.ts";
export {
  type Action,
  type ActionEntry,
  actions,
  type CustomLowering,
  type Legality,
} from "../../core/target/legality.ts";
export { f128, f32, f64, i16, i32, i64, i8, none, type ValueType, vector } from "../../core/dag/value_type.ts";
export { splittingMisaligned } from "../../passes/legalize/expand/misaligned.ts";
export { fencingAccesses, legalWhereMatched, perform, resultOf } from "./legal.ts";

// Registers and instructions.
export { type Displacement, type Instruction, make, type Operand } from "../../core/machine/code.ts";
export {
  address,
  block,
  def,
  earlyDef,
  type Form,
  form,
  immediate,
  type OffsetRange,
  symbol,
  tied,
  type Traits,
  use,
} from "../../core/machine/form.ts";
export { NO_REGISTER, physical, type Register, type RegisterClass, registerSet } from "../../core/machine/register.ts";
export {
  asm,
  commuting,
  cond,
  destination,
  having,
  imm,
  jumpTable,
  type Piece,
  piece,
  type RegisterView,
  sym,
  viewOf,
} from "./asm.ts";

// Patterns.
export * from "../../core/pattern/expressions.ts";
export { at, emit, type Output, type Pattern, pattern, type PatternSet } from "../../core/pattern/pattern.ts";
export { type Rule, rule } from "../../core/pattern/rule.ts";
export {
  constant,
  type Expression,
  fragment,
  named,
  ofType,
  primitive,
  type Term,
  tree,
  typed,
  variables,
} from "../../core/pattern/term.ts";
export * from "../../core/pattern/trees.ts";
export * from "./vocabulary.ts";

// Calls and frames.
export type { Convention, ConventionRule } from "../../core/target/convention.ts";
export { callNamed } from "../../core/target/runtime_call.ts";
export { registerAbi } from "../../passes/lower/calls/register_abi.ts";
export { offsetFrom, type StandardFrame, standardFrame } from "./frame.ts";
export type { FrameRecipe, FrameUnwinding, StackProbes } from "./frame_recipe.ts";
export { threadLocalPatterns, threadLocals, type ThreadResults, type ThreadSequences } from "./thread_local.ts";
export { contiguousUnnamed } from "./variadic.ts";

// The machine, its assembly, and the record itself.
export type { Directives } from "../../core/machine/directives.ts";
export type { Branching, Frame, Machine, RegisterFile, Syntax } from "../../core/machine/machine.ts";
export type { Abi, Lowering, Target } from "../../core/target/target.ts";
export { ELF } from "../../passes/emit/elf.ts";
export { flatFormat } from "../../passes/emit/flat.ts";
export { ASSEMBLY } from "../../passes/native.ts";
export { foldSteps, type Stepping } from "./post_increment.ts";
export { flipping, type PlainAssembly, plainAssembly, plainSyntax, symbolText } from "./syntax.ts";

// immer's, for varying a record.
export { castDraft, produce } from "../../core/support/deps.ts";
