/**
 * Just enough of the CUDA driver's API to run one kernel on the first GPU. The driver compiles PTX by itself, so no
 * toolkit is needed. What is allocated here lasts until the process ends.
 *
 * @module
 */

const FUNCTIONS = {
  cuInit: { parameters: ["u32"], result: "i32" },
  cuGetErrorString: { parameters: ["i32", "buffer"], result: "i32" },
  cuDeviceGet: { parameters: ["buffer", "i32"], result: "i32" },
  cuDeviceGetAttribute: { parameters: ["buffer", "i32", "i32"], result: "i32" },
  cuDevicePrimaryCtxRetain: { parameters: ["buffer", "i32"], result: "i32" },
  cuCtxSetCurrent: { parameters: ["u64"], result: "i32" },
  cuCtxSynchronize: { parameters: [], result: "i32" },
  cuModuleLoadData: { parameters: ["buffer", "buffer"], result: "i32" },
  cuModuleGetFunction: { parameters: ["buffer", "u64", "buffer"], result: "i32" },
  cuMemAlloc_v2: { parameters: ["buffer", "usize"], result: "i32" },
  cuMemcpyHtoD_v2: { parameters: ["u64", "buffer", "usize"], result: "i32" },
  cuMemcpyDtoH_v2: { parameters: ["buffer", "u64", "usize"], result: "i32" },
  cuLaunchKernel: {
    parameters: ["u64", "u32", "u32", "u32", "u32", "u32", "u32", "u32", "pointer", "buffer", "pointer"],
    result: "i32",
  },
} as const;

const CAPABILITY_MAJOR = 75;
const CAPABILITY_MINOR = 76;

type Driver = Deno.DynamicLibrary<typeof FUNCTIONS>["symbols"];
type Data = ArrayBufferView<ArrayBuffer>;

export class GpuError extends Error {}

function open(library: string): Driver {
  try {
    return Deno.dlopen(library, FUNCTIONS).symbols;
  } catch (error) {
    const reason = (error as Error).message;
    throw new GpuError(`Cannot load the CUDA driver "${library}": this needs an NVIDIA GPU and its driver\n${reason}`);
  }
}

function cString(text: string): Data {
  return new TextEncoder().encode(`${text}\0`);
}

export class Gpu {
  /** As `-mcpu` names it. */
  readonly processor: string;
  readonly #driver: Driver;

  constructor(library: string) {
    this.#driver = open(library);
    this.#call("cuInit", 0);
    const device = Number(this.#get("cuDeviceGet", 0));
    const attribute = (which: number): bigint => this.#get("cuDeviceGetAttribute", which, device);
    this.processor = `sm_${attribute(CAPABILITY_MAJOR)}${attribute(CAPABILITY_MINOR)}`;
    this.#call("cuCtxSetCurrent", this.#get("cuDevicePrimaryCtxRetain", device));
  }

  /** Copies the array to the GPU, and gives its address there. */
  upload(array: Data): bigint {
    const size = BigInt(array.byteLength);
    const address = this.#get("cuMemAlloc_v2", size);
    this.#call("cuMemcpyHtoD_v2", address, array, size);
    return address;
  }

  download(array: Data, address: bigint): void {
    this.#call("cuMemcpyDtoH_v2", array, address, BigInt(array.byteLength));
  }

  /** Runs a kernel to its end. Each of `values` is the bytes of one argument. */
  launch(ptx: string, name: string, blocks: number, threads: number, values: readonly Data[]): void {
    const kernel = this.#get("cuModuleGetFunction", this.#get("cuModuleLoadData", cString(ptx)), cString(name));
    const addresses = BigUint64Array.from(values, (value) => Deno.UnsafePointer.value(Deno.UnsafePointer.of(value)));
    this.#call("cuLaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, 0, null, addresses, null);
    this.#call("cuCtxSynchronize");
  }

  #call(name: keyof Driver, ...values: unknown[]): void {
    const status = (this.#driver[name] as (...values: unknown[]) => number)(...values);
    if (status === 0) return;
    const address = new BigUint64Array(1);
    this.#driver.cuGetErrorString(status, address);
    const text = Deno.UnsafePointer.create(address[0]);
    throw new GpuError(`${name} failed: ${text ? Deno.UnsafePointerView.getCString(text) : `error ${status}`}`);
  }

  /** For a function that writes its answer through its first parameter. */
  #get(name: keyof Driver, ...values: unknown[]): bigint {
    const answer = new BigUint64Array(1);
    this.#call(name, answer, ...values);
    return answer[0];
  }
}
