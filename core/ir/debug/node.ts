/**
 * LLVM's debug metadata, as a graph whose nodes are read when they are first asked for. Kinds and fields have the names
 * that they have in the text of IR. Constants such as `DW_TAG_member` and `DIFlagPublic` are their numbers.
 *
 * @module
 */

export type DebugKind =
  | "tuple"
  | "DICompileUnit"
  | "DIFile"
  | "DINamespace"
  | "DIModule"
  | "DICommonBlock"
  | "DIImportedEntity"
  | "DISubprogram"
  | "DILexicalBlock"
  | "DILexicalBlockFile"
  | "DILocation"
  | "DILocalVariable"
  | "DILabel"
  | "DIGlobalVariable"
  | "DIGlobalVariableExpression"
  | "DIExpression"
  | "DIAssignID"
  | "DIBasicType"
  | "DIFixedPointType"
  | "DIStringType"
  | "DIDerivedType"
  | "DICompositeType"
  | "DISubroutineType"
  | "DISubrange"
  | "DISubrangeType"
  | "DIGenericSubrange"
  | "DIEnumerator"
  | "DITemplateTypeParameter"
  | "DITemplateValueParameter"
  | "DIObjCProperty"
  | "DIMacro"
  | "DIMacroFile";

/** One node. A module has one object for each, so nodes are compared by identity. */
export interface DebugNode {
  /** Unique in the module, and the same for every thread that reads it. */
  readonly id: number;
  readonly kind: DebugKind;
  readonly fields: DebugFields;
}

/** A constant of the IR within metadata: an integer or a float by its bits, or a global's address. */
export type DebugConstant = { readonly bits: bigint; readonly width: number } | { readonly global: string };

/** An array's bound: a number, a variable that holds it, or an expression. */
export type Bound = bigint | DebugNode;

/** `DW_OP` codes, each followed by its operands. */
export type DebugExpression = readonly bigint[];

/**
 * The fields of all kinds. Strings hold bytes. One that is absent, null, false, empty or zero is `undefined`, but zero is
 * kept in an array's bounds, an enumerator's `value` and `dwarfAddressSpace`.
 */
export interface DebugFields {
  /** Of a tuple. */
  readonly members?: readonly (DebugNode | DebugConstant | string | undefined)[];
  /** Of a `DIExpression`. */
  readonly operations?: DebugExpression;

  readonly tag?: number;
  readonly name?: string;
  readonly linkageName?: string;
  readonly scope?: DebugNode;
  readonly file?: DebugNode;
  readonly line?: number;
  readonly column?: number;
  readonly flags?: number;
  readonly type?: DebugNode;
  readonly annotations?: DebugNode;

  readonly filename?: string;
  readonly directory?: string;
  readonly checksumkind?: number;
  readonly checksum?: string;
  readonly source?: string;

  readonly language?: number;
  readonly producer?: string;
  readonly isOptimized?: boolean;
  readonly emissionKind?: number;
  readonly enums?: DebugNode;
  readonly retainedTypes?: DebugNode;
  readonly globals?: DebugNode;
  readonly imports?: DebugNode;
  readonly macros?: DebugNode;
  /** DWARF 6's way to name a language, which a unit has in place of `language`. */
  readonly sourceLanguageName?: number;
  readonly sourceLanguageVersion?: number;
  /** What the text calls a unit's `flags`. */
  readonly commandLine?: string;
  readonly runtimeVersion?: number;
  readonly splitDebugFilename?: string;
  readonly dwoId?: bigint;
  readonly splitDebugInlining?: boolean;
  readonly debugInfoForProfiling?: boolean;
  readonly nameTableKind?: number;
  readonly rangesBaseAddress?: boolean;
  readonly sysroot?: string;
  readonly sdk?: string;

  readonly unit?: DebugNode;
  readonly scopeLine?: number;
  /** Older IR has `isLocal`, `isDefinition`, `isOptimized` and `virtuality` instead, which readers put in here. */
  readonly spFlags?: number;
  readonly virtualIndex?: number;
  readonly containingType?: DebugNode;
  readonly declaration?: DebugNode;
  readonly retainedNodes?: DebugNode;
  readonly thrownTypes?: DebugNode;
  readonly templateParams?: DebugNode;
  readonly thisAdjustment?: bigint;
  readonly targetFuncName?: string;
  readonly keyInstructions?: boolean;

  readonly inlinedAt?: DebugNode;
  readonly isImplicitCode?: boolean;
  readonly atomGroup?: number;
  readonly atomRank?: number;
  /** A number for a `DILexicalBlockFile`, and for a variant part the member that tells the variants apart. */
  readonly discriminator?: number | DebugNode;

  readonly arg?: number;
  readonly isLocal?: boolean;
  readonly isDefinition?: boolean;
  readonly isArtificial?: boolean;
  readonly coroSuspendIdx?: number;
  readonly var?: DebugNode;
  readonly expr?: DebugNode;

  readonly baseType?: DebugNode;
  /** In bits, as are `offset` and `align`. */
  readonly size?: Bound;
  readonly offset?: Bound;
  readonly align?: number;
  readonly encoding?: number;
  readonly extraData?: DebugNode | DebugConstant;
  readonly dwarfAddressSpace?: number;
  readonly elements?: DebugNode;
  readonly vtableHolder?: DebugNode;
  readonly identifier?: string;
  readonly types?: DebugNode;
  readonly cc?: number;
  readonly dataSize?: number;
  readonly runtimeLang?: number;
  readonly enumKind?: number;
  readonly specification?: DebugNode;
  readonly num_extra_inhabitants?: number;

  readonly dataLocation?: DebugNode;
  readonly associated?: DebugNode;
  readonly allocated?: DebugNode;
  readonly rank?: Bound;
  readonly bitStride?: Bound;
  readonly stringLength?: DebugNode;
  readonly stringLengthExpression?: DebugNode;
  readonly stringLocationExpression?: DebugNode;
  /** Of a `DIFixedPointType`, as are the next three. */
  readonly kind?: number;
  readonly factor?: bigint;
  readonly numerator?: bigint;
  readonly denominator?: bigint;

  readonly count?: Bound;
  readonly lowerBound?: Bound;
  readonly upperBound?: Bound;
  readonly stride?: Bound;
  readonly bias?: Bound;
  /** A `bigint` for an enumerator. */
  readonly value?: bigint | DebugNode | DebugConstant | string;
  readonly isUnsigned?: boolean;
  readonly defaulted?: boolean;

  readonly exportSymbols?: boolean;
  readonly entity?: DebugNode;
  readonly configMacros?: string;
  readonly includePath?: string;
  readonly apinotes?: string;
  readonly isDecl?: boolean;
  readonly setter?: string;
  readonly getter?: string;
  readonly attributes?: number;
  /** What the text calls a macro's `type`. */
  readonly macinfo?: number;
  readonly nodes?: DebugNode;
}
