/**
 * The calling conventions that have both a number and a name.
 *
 * @module
 */

const NAMES: Readonly<Record<number, string>> = {
  0: "ccc",
  8: "fastcc",
  9: "coldcc",
  10: "ghccc",
  13: "anyregcc",
  14: "preserve_mostcc",
  15: "preserve_allcc",
  16: "swiftcc",
  17: "cxx_fast_tlscc",
  18: "tailcc",
  19: "cfguard_checkcc",
  20: "swifttailcc",
  21: "preserve_nonecc",
  64: "x86_stdcallcc",
  65: "x86_fastcallcc",
  66: "arm_apcscc",
  67: "arm_aapcscc",
  68: "arm_aapcs_vfpcc",
  69: "msp430_intrcc",
  70: "x86_thiscallcc",
  71: "ptx_kernel",
  72: "ptx_device",
  75: "spir_func",
  76: "spir_kernel",
  77: "intel_ocl_bicc",
  78: "x86_64_sysvcc",
  79: "win64cc",
  80: "x86_vectorcallcc",
  81: "hhvmcc",
  82: "hhvm_ccc",
  83: "x86_intrcc",
  84: "avr_intrcc",
  85: "avr_signalcc",
  91: "amdgpu_kernel",
  92: "x86_regcallcc",
  97: "aarch64_vector_pcs",
  98: "aarch64_sve_vector_pcs",
  107: "graalcc",
  110: "riscv_vector_cc",
};

export function numberedConvention(number: number): string {
  return NAMES[number] ?? `cc${number}`;
}
