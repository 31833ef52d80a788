/**
 * All that a target, a rule or a phase is written with. `docs/kit.md` is the map, and a test pins the list.
 *
 * @module
 */

// Values, operations and the DAG.
export { type Access, accessAt, internAccess, plainAccess } from "../../core/dag/access.ts";
export type { DagBuilder, Simplifier } from "../../core/dag/builder.ts";
export { Condition, INTEGER_CONDITIONS, invertCondition, swapCondition } from "../../core/dag/condition.ts";
export {
  type AtomicAccess,
  constantLanes,
  constantOf,
  type Dag,
  type Node,
  type OwnPatterns,
} from "../../core/dag/dag.ts";
export { Flag } from "../../core/dag/flags.ts";
export { defineOp, Op } from "../../core/dag/op.ts";
export { rewrite } from "../../core/dag/rewrite.ts";
export { doWhile, ifElse } from "../../core/dag/structured.ts";
export {
  asInteger,
  bf16,
  f128,
  f16,
  f32,
  f64,
  i1,
  i16,
  i32,
  i64,
  i8,
  integer,
  none,
  ppcf128,
  scalable,
  storeBytes,
  totalBits,
  type ValueType,
  vector,
} from "../../core/dag/value_type.ts";

// Rules and patterns.
export {
  addressSpace,
  alignment,
  all,
  bindsLocally,
  bitAnd,
  bitOr,
  bitXor,
  either,
  equal,
  fits,
  isAtomic,
  isFalse,
  isFunction,
  isInteger,
  isInternal,
  isInvariant,
  isPlain,
  isPowerOfTwo,
  knownZeros,
  lanes,
  less,
  log2,
  minus,
  oneOf,
  opOf,
  plus,
  shiftLeft,
  shiftRight,
  signBits,
  signed,
  synchronizes,
  times,
  unsigned,
  uses,
  width,
  within,
} from "../../core/pattern/expressions.ts";
export {
  at,
  type Emit,
  emit,
  type Output,
  type Pattern,
  pattern,
  type PatternSet,
} from "../../core/pattern/pattern.ts";
export { type Rule, rule } from "../../core/pattern/rule.ts";
export {
  constant,
  type Expression,
  fragment,
  named,
  ofType,
  primitive,
  type Term,
  type Tree,
  tree,
  typed,
  type Variable,
  variables,
} from "../../core/pattern/term.ts";
export {
  add,
  and,
  anyext,
  ashr,
  bitcast,
  branch,
  load,
  lshr,
  mul,
  neg,
  not,
  or,
  rotl,
  rotr,
  sdiv,
  select,
  setcc,
  sext,
  sextInReg,
  sextLoad,
  shl,
  srem,
  store,
  sub,
  trunc,
  truncStore,
  udiv,
  urem,
  xor,
  zext,
  zextLoad,
} from "../../core/pattern/trees.ts";
export {
  type Accesses,
  accesses,
  addressPatterns,
  bareSymbol,
  type ByOperation,
  c,
  cc,
  k,
  lookUp,
  n,
  negated,
  operations,
  p,
  s,
  self,
  symbolLeaf,
  w,
  x,
  y,
  z,
} from "./vocabulary.ts";

// What is legal, and lowerings that many machines share.
export {
  type Action,
  type ActionEntry,
  actions,
  type CustomLowering,
  type Legality,
} from "../../core/target/legality.ts";
export { splittingMisaligned } from "../../passes/legalize/expand/misaligned.ts";
export { contractProducts } from "./contract.ts";
export { FROM_HALF, halvesByInstruction, TO_HALF } from "./halves.ts";
export {
  fencingAccesses,
  legalWhereMatched,
  omittingSignalFences,
  perform,
  resultOf,
  updatingAtomically,
} from "./legal.ts";
export { wideAtomics } from "./wide_atomics.ts";
export { hasPieces, picking, piecewise, window } from "./pieces.ts";

// Intrinsics.
export type { IntrinsicRow } from "../../core/target/intrinsic_row.ts";
export { compute, execute } from "./instruction.ts";
export { numberOf, row } from "./intrinsic_rows.ts";

// Registers and instructions.
export {
  type Code,
  type Displacement,
  displacement,
  type Instruction,
  type MachineBlock,
  make,
  makeAt,
  type Operand,
  withBlocks,
  withInstructions,
} from "../../core/machine/code.ts";
export {
  address,
  block,
  condition,
  def,
  earlyDef,
  type Form,
  form,
  immediate,
  type MemoryAccess,
  type OffsetRange,
  type OperandSpec,
  type RegisterOperand,
  symbol,
  table,
  tied,
  type Traits,
  use,
} from "../../core/machine/form.ts";
export {
  bankOf,
  firstUnitOf,
  hasRegister,
  indexOf,
  NO_REGISTER,
  overlaps,
  physical,
  type Register,
  type RegisterClass,
  registerSet,
  type UnitMask,
  unitsOf,
  widthOf,
} from "../../core/machine/register.ts";
export {
  asm,
  commuting,
  cond,
  delayed,
  destination,
  having,
  imm,
  implicit,
  jumpTable,
  type Piece,
  piece,
  type RegisterView,
  sym,
  tableUnder,
  viewOf,
} from "./asm.ts";
export { delaySlotFiller, packetizer } from "./last_passes.ts";
export type { DelayRules } from "../../passes/machine/delay/hazards.ts";
export { displaced } from "../../passes/select/tile.ts";
export { assignSlots } from "../../core/machine/issue_slots.ts";
export type { Issue, PacketRules } from "../../passes/machine/packets/rules.ts";
export { isUnwindOp, unwindInstruction } from "../../core/machine/unwind.ts";
export { foldSteps, type Stepping } from "./post_increment.ts";

// Calls and frames.
export type {
  Convention,
  ConventionRule,
  NamedUse,
  PlacedMember,
  Positional,
  Situation,
} from "../../core/target/convention.ts";
export { runtimeSymbol } from "../../core/object/symbol.ts";
export { callNamed } from "../../core/target/runtime_call.ts";
export { registerAbi } from "../../passes/lower/calls/register_abi.ts";
export { offsetFrom, type StandardFrame, standardFrame } from "./frame.ts";
export type { FrameRecipe, FrameUnwinding, StackProbes, WindowRecipe } from "./frame_recipe.ts";
export { guardInThread } from "./stack_guard.ts";
export { threadLocalPatterns, threadLocals, type ThreadResults, type ThreadSequences } from "./thread_local.ts";
export { contiguousUnnamed } from "./variadic.ts";
export type { ArgumentAssigner, Place, Route } from "../../passes/lower/calls/assign.ts";
export type { Cut } from "../../passes/lower/calls/parts.ts";
export type { Pinned } from "../../passes/lower/calls/call_likes.ts";

// Scalable vectors.
export type {
  IndexedTransfer,
  ScalableBuilder,
  ScalableOperation,
  ScalableVectors,
  Transfer,
} from "../../core/target/scalable.ts";
export { passingByAddress } from "./scalable.ts";

// Assembly.
export type { Directives } from "../../core/machine/directives.ts";
export {
  type Allowed,
  type AssemblyRules,
  constantIf,
  IN_MEMORY,
  type PlacedOperand,
} from "../../core/target/inline_assembly.ts";
export { GNU_DIRECTIVES } from "../../passes/emit/gnu_directives.ts";
export { flipping, type PlainAssembly, plainAssembly, plainSyntax, symbolText } from "./syntax.ts";

// Objects.
export { isAllZero } from "../../passes/emit/data.ts";
export { type Section, SectionAttribute } from "../../core/object/section.ts";
export { ownSection } from "../../passes/emit/elf_sections.ts";
export type { ObjectFormat } from "../../core/object/format.ts";
export type { Address } from "../../core/object/writer.ts";
export { namesCode } from "../../core/ir/block_label.ts";
export {
  type CodeBuffer,
  type Encoding,
  isSigned,
  type JumpSize,
  labelOf,
  type LineEncoder,
} from "../../core/machine/encoding.ts";
export {
  groupIn,
  type Hole,
  holeIn,
  type Line,
  numberIn,
  parseOperands,
  type Segment,
  type Tokens,
  wordOf,
} from "../../core/machine/line.ts";
export { misfit, mistake, signedField, unsignedField } from "../../core/machine/variants.ts";
export type { ObjectFile, ObjectSection, Relocation } from "../../core/object/file.ts";
export { hasLocalLinkage } from "../../core/object/symbol.ts";
export type { ElfLinking, ElfMachine } from "../../core/object/elf.ts";
export {
  ABSOLUTE,
  DataFixup,
  type FixupInfo,
  type FixupKind,
  type MachineFixups,
  THREAD,
} from "../../core/object/fixup.ts";

// The built-in assembler.
export type { Cursor } from "../../core/assembler/cursor.ts";
export type { Assembler, Dialect } from "../../core/assembler/dialect.ts";
export type { PlainDialect } from "../../core/assembler/plain_dialect.ts";
export { plainDialect } from "./dialect.ts";

// Processors and systems.
export type { SeparateSpace } from "../../core/target/address_space.ts";
export {
  builtFromFeatures,
  byName,
  type Extensions,
  type Features,
  type ProcessorNames,
  usedFeatures,
} from "../../core/target/features.ts";
export type { ProcessorState } from "../../core/target/processor_state.ts";
export type { Triple } from "../../core/target/triple.ts";
export { floatAccesses, readingState } from "./state.ts";
export { type SystemDifferences, withAbi } from "./systems.ts";

// The record itself.
export type { GlobalVariable, Module } from "../../core/ir/module.ts";
export type {
  Branching,
  Frame,
  FrameLowering,
  Machine,
  Moves,
  Names,
  RegisterFile,
  RegisterWindow,
  ScaledFrame,
  Syntax,
} from "../../core/machine/machine.ts";
export { type Addressing, type AddressModels, codeModelOf } from "../../core/target/code_model.ts";
export type { CostByWidth, VectorCosts } from "../../core/target/vector_costs.ts";
export { pooledAddress, poolingAddresses, withDataInCode, withSymbolPatterns } from "./far_code.ts";
export {
  type Abi,
  favorsSize,
  type Helper,
  isNaked,
  type Lowering,
  type NativeTarget,
  optimizes,
  type Passed,
  type Target,
} from "../../core/target/target.ts";
export { ELF, elfPlacing } from "../../passes/emit/elf.ts";
export { definedName } from "../../passes/emit/elf_names.ts";
export { flatFormat } from "../../passes/emit/flat.ts";
export { ASSEMBLY, OBJECT } from "../../passes/native.ts";

// Arithmetic, refusals, and immer's functions for varying a record.
export { amended } from "../../core/target/features.ts";
export { alignUp, trailingZeros } from "../../core/support/bits.ts";
export { groupBy } from "../../core/support/collections.ts";
export { castDraft, produce } from "../../core/support/deps.ts";
export { onDemand, type Part } from "../../core/support/on_demand.ts";
export { NO_POSITION, refuse } from "../../core/support/refusal.ts";
