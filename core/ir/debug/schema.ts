/**
 * What each field of debug metadata may hold, whatever it was read from.
 *
 * @module
 */

import type { DebugFields, DebugKind } from "./node.ts";

export enum Holds {
  /** Zero is left out. */
  number,
  /** Zero means something. */
  index,
  /** False is left out. */
  boolean,
  string,
  node,
  tuple,
  file,
  /** A `Bound`, of which zero is left out. */
  extent,
  bound,
  /** A number or a node. */
  discriminator,
  /** A node, a constant or a string. */
  anything,
}

export type FieldName = Exclude<keyof DebugFields, "members" | "operations">;

export const FIELDS: Readonly<Record<FieldName, Holds>> = {
  tag: Holds.number,
  name: Holds.string,
  linkageName: Holds.string,
  scope: Holds.node,
  file: Holds.file,
  line: Holds.number,
  column: Holds.number,
  flags: Holds.number,
  type: Holds.node,
  annotations: Holds.tuple,

  filename: Holds.string,
  directory: Holds.string,
  checksumkind: Holds.number,
  checksum: Holds.string,
  source: Holds.string,

  language: Holds.number,
  sourceLanguageName: Holds.number,
  sourceLanguageVersion: Holds.number,
  producer: Holds.string,
  isOptimized: Holds.boolean,
  commandLine: Holds.string,
  runtimeVersion: Holds.number,
  splitDebugFilename: Holds.string,
  emissionKind: Holds.number,
  enums: Holds.tuple,
  retainedTypes: Holds.tuple,
  globals: Holds.tuple,
  imports: Holds.tuple,
  macros: Holds.tuple,
  dwoId: Holds.extent,
  splitDebugInlining: Holds.boolean,
  debugInfoForProfiling: Holds.boolean,
  nameTableKind: Holds.number,
  rangesBaseAddress: Holds.boolean,
  sysroot: Holds.string,
  sdk: Holds.string,

  unit: Holds.node,
  scopeLine: Holds.number,
  spFlags: Holds.number,
  virtualIndex: Holds.number,
  thisAdjustment: Holds.extent,
  containingType: Holds.node,
  declaration: Holds.node,
  retainedNodes: Holds.tuple,
  thrownTypes: Holds.tuple,
  templateParams: Holds.tuple,
  targetFuncName: Holds.string,
  keyInstructions: Holds.boolean,

  inlinedAt: Holds.node,
  isImplicitCode: Holds.boolean,
  atomGroup: Holds.number,
  atomRank: Holds.number,
  discriminator: Holds.discriminator,

  arg: Holds.number,
  isLocal: Holds.boolean,
  isDefinition: Holds.boolean,
  isArtificial: Holds.boolean,
  coroSuspendIdx: Holds.index,
  var: Holds.node,
  expr: Holds.node,

  baseType: Holds.node,
  size: Holds.extent,
  offset: Holds.extent,
  align: Holds.number,
  dataSize: Holds.number,
  encoding: Holds.number,
  extraData: Holds.anything,
  dwarfAddressSpace: Holds.index,
  elements: Holds.tuple,
  runtimeLang: Holds.number,
  enumKind: Holds.index,
  vtableHolder: Holds.node,
  identifier: Holds.string,
  specification: Holds.node,
  num_extra_inhabitants: Holds.number,
  types: Holds.tuple,
  cc: Holds.number,

  dataLocation: Holds.node,
  associated: Holds.node,
  allocated: Holds.node,
  rank: Holds.bound,
  bitStride: Holds.bound,
  stringLength: Holds.node,
  stringLengthExpression: Holds.node,
  stringLocationExpression: Holds.node,
  kind: Holds.number,
  factor: Holds.extent,
  numerator: Holds.extent,
  denominator: Holds.extent,

  count: Holds.bound,
  lowerBound: Holds.bound,
  upperBound: Holds.bound,
  stride: Holds.bound,
  bias: Holds.bound,
  value: Holds.anything,
  isUnsigned: Holds.boolean,
  defaulted: Holds.boolean,

  exportSymbols: Holds.boolean,
  entity: Holds.node,
  configMacros: Holds.string,
  includePath: Holds.string,
  apinotes: Holds.string,
  isDecl: Holds.boolean,
  setter: Holds.string,
  getter: Holds.string,
  attributes: Holds.number,
  macinfo: Holds.number,
  nodes: Holds.tuple,
};

/** Each kind, with the fields that are not zero when the text leaves them out. */
export const KINDS: Readonly<Record<DebugKind, DebugFields | undefined>> = {
  tuple: undefined,
  DICompileUnit: { splitDebugInlining: true },
  DIFile: undefined,
  DINamespace: undefined,
  DIModule: undefined,
  DICommonBlock: undefined,
  DIImportedEntity: undefined,
  DISubprogram: undefined,
  DILexicalBlock: undefined,
  DILexicalBlockFile: undefined,
  DILocation: undefined,
  DILocalVariable: undefined,
  DILabel: undefined,
  DIGlobalVariable: { isDefinition: true },
  DIGlobalVariableExpression: undefined,
  DIExpression: undefined,
  DIAssignID: undefined,
  DIBasicType: { tag: 0x24 },
  DIFixedPointType: { tag: 0x24 },
  DIStringType: { tag: 0x12 },
  DIDerivedType: undefined,
  DICompositeType: undefined,
  DISubroutineType: undefined,
  DISubrange: undefined,
  DISubrangeType: undefined,
  DIGenericSubrange: undefined,
  DIEnumerator: undefined,
  DITemplateTypeParameter: undefined,
  DITemplateValueParameter: { tag: 0x30 },
  DIObjCProperty: undefined,
  DIMacro: undefined,
  DIMacroFile: { macinfo: 3 },
};

/** The bits of `spFlags` that older IR has as fields. */
export enum SubprogramFlag {
  isLocal = 4,
  isDefinition = 8,
  isOptimized = 16,
}
