/**
 * The names that debug metadata has for numbers: DWARF's constants, and LLVM's own flags.
 *
 * @module
 */

function numbered(prefix: string, count: number): string {
  return Array.from({ length: count }, (_, i) => prefix + i).join(" ");
}

/** By prefix. Each name stands for one more than the last, as in an enum, and a number says where to go on from. */
const FAMILIES = {
  DW_TAG_: `0 null array_type class_type entry_point enumeration_type formal_parameter 8 imported_declaration 10 label
    lexical_block 13 member 15 pointer_type reference_type compile_unit string_type structure_type 21 subroutine_type
    typedef union_type unspecified_parameters variant common_block common_inclusion inheritance inlined_subroutine module
    ptr_to_member_type set_type subrange_type with_stmt access_declaration base_type catch_block const_type constant
    enumerator file_type friend namelist namelist_item packed_type subprogram template_type_parameter
    template_value_parameter thrown_type try_block variant_part variable volatile_type dwarf_procedure restrict_type
    interface_type namespace imported_module unspecified_type partial_unit imported_unit 0x3f condition shared_type
    type_unit rvalue_reference_type template_alias coarray_type generic_subrange dynamic_type atomic_type call_site
    call_site_parameter skeleton_unit immutable_type 0x4081 MIPS_loop
    0x4101 format_label function_template class_template GNU_BINCL GNU_EINCL GNU_template_template_param
    GNU_template_parameter_pack GNU_formal_parameter_pack GNU_call_site GNU_call_site_parameter 0x4200 APPLE_property
    0x4300 LLVM_ptrauth_type 0x6000 LLVM_annotation 0x8765 UPC_shared_type UPC_strict_type UPC_relaxed 0xa000
    PGI_kanji_type 0xa020 PGI_interface_block 0xb000 BORLAND_property BORLAND_Delphi_string BORLAND_Delphi_dynamic_array
    BORLAND_Delphi_set BORLAND_Delphi_variant`,
  DW_ATE_: `1 address boolean complex_float float signed signed_char unsigned unsigned_char imaginary_float
    packed_decimal numeric_string edited signed_fixed unsigned_fixed decimal_float UTF UCS ASCII 0x81 HP_complex_float
    HP_float128 HP_complex_float128 HP_floathpintel HP_imaginary_float90 HP_imaginary_float128`,
  DW_LANG_: `1 C89 C Ada83 C_plus_plus Cobol74 Cobol85 Fortran77 Fortran90 Pascal83 Modula2 Java C99 Ada95 Fortran95 PLI
    ObjC ObjC_plus_plus UPC D Python OpenCL Go Modula3 Haskell C_plus_plus_03 C_plus_plus_11 OCaml Rust C11 Swift Julia
    Dylan C_plus_plus_14 Fortran03 Fortran08 RenderScript BLISS Kotlin Zig Crystal 0x2a C_plus_plus_17 C_plus_plus_20 C17
    Fortran18 Ada2005 Ada2012 HIP Assembly C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL SYCL 0x3d Metal 0x40
    Ruby Move Hylo 0x8001 Mips_Assembler 0x8e57 GOOGLE_RenderScript 0xb000 BORLAND_Delphi`,
  DW_LNAME_: `1 Ada BLISS C C_plus_plus Cobol Crystal D Dylan Fortran Go Haskell Java Julia Kotlin Modula2 Modula3 ObjC
    ObjC_plus_plus OCaml OpenCL_C Pascal PLI Python RenderScript Rust Swift UPC Zig Assembly C_sharp Mojo GLSL GLSL_ES
    HLSL OpenCL_CPP CPP_for_OpenCL SYCL Ruby Move Hylo 0x2c Metal`,
  DW_CC_: `1 normal program nocall pass_by_reference pass_by_value 0x40 GNU_renesas_sh GNU_borland_fastcall_i386 0xb0
    BORLAND_safecall BORLAND_stdcall BORLAND_pascal BORLAND_msfastcall BORLAND_msreturn BORLAND_thiscall BORLAND_fastcall
    0xc0 LLVM_vectorcall LLVM_Win64 LLVM_X86_64SysV LLVM_AAPCS LLVM_AAPCS_VFP LLVM_IntelOclBicc LLVM_SpirFunction
    LLVM_DeviceKernel LLVM_Swift LLVM_PreserveMost LLVM_PreserveAll LLVM_X86RegCall LLVM_M68kRTD LLVM_PreserveNone
    LLVM_RISCVVectorCall LLVM_SwiftTail LLVM_RISCVVLSCall 0xc7 LLVM_OpenCLKernel 0xff GDB_IBM_OpenCL`,
  DW_OP_: `3 addr 6 deref 8 const1u const1s const2u const2s const4u const4s const8u const8s constu consts dup drop over
    pick swap rot xderef abs and div minus mod mul neg not or plus plus_uconst shl shr shra xor bra eq ge gt le lt ne skip
    ${numbered("lit", 32)} ${numbered("reg", 32)} ${numbered("breg", 32)} regx fbreg bregx piece deref_size xderef_size
    nop push_object_address call2 call4 call_ref form_tls_address call_frame_cfa bit_piece implicit_value stack_value
    implicit_pointer addrx constx entry_value const_type regval_type deref_type xderef_type convert reinterpret 0x1000
    LLVM_fragment LLVM_convert LLVM_tag_offset LLVM_entry_value LLVM_implicit_pointer LLVM_arg LLVM_extract_bits_sext
    LLVM_extract_bits_zext`,
  DW_VIRTUALITY_: "0 none virtual pure_virtual",
  DW_MACINFO_: "1 define undef start_file end_file 0xff vendor_ext",
  DW_APPLE_ENUM_KIND_: "0 Closed Open",
  CSK_: "1 MD5 SHA1 SHA256",
  DIFlag: `0 Zero Private Protected Public FwdDecl 8 AppleBlock 0x10 ReservedBit4 0x20 Virtual 0x40 Artificial 0x80
    Explicit 0x100 Prototyped 0x200 ObjcClassComplete 0x400 ObjectPointer 0x800 Vector 0x1000 StaticMember 0x2000
    LValueReference 0x4000 RValueReference 0x8000 ExportSymbols 0x10000 SingleInheritance 0x20000 MultipleInheritance
    0x30000 VirtualInheritance 0x40000 IntroducedVirtual 0x80000 BitField 0x100000 NoReturn 0x400000 TypePassByValue
    0x800000 TypePassByReference 0x1000000 EnumClass 0x2000000 Thunk 0x4000000 NonTrivial 0x8000000 BigEndian 0x10000000
    LittleEndian 0x20000000 AllCallsDescribed 0x40000000 NameIsSimplified 0x24 IndirectVirtualBase`,
  DISPFlag:
    `0 Zero Virtual PureVirtual 4 LocalToUnit 8 Definition 0x10 Optimized 0x20 Pure 0x40 Elemental 0x80 Recursive
    0x100 MainSubprogram 0x200 Deleted 0x800 ObjCDirect`,
  // Kinds of emission, of name table, and of fixed point.
  "": "0 NoDebug FullDebug LineTablesOnly DebugDirectivesOnly 0 Default GNU None Apple 0 Binary Decimal Rational",
};

function listNames(): Map<string, number> {
  const numbers = new Map<string, number>();
  for (const [prefix, words] of Object.entries(FAMILIES)) {
    let next = 0;
    for (const word of words.split(/\s+/)) {
      if (word < "A") next = Number(word);
      else numbers.set(prefix + word, next++);
    }
  }
  return numbers;
}

/** The number of each name, such as `DW_TAG_member`. */
export const DEBUG_NAMES: ReadonlyMap<string, number> = listNames();
