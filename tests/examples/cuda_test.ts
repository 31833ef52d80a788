import { assert, join } from "../deps.ts";
import { Device } from "../support/ptx/harness.ts";
import { execute, inFolder, toolTest } from "../support/toolchain.ts";

const here = import.meta.dirname!;

async function launch(folder: string, trouble = "none") {
  const { code, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", join(here, "../../examples/cuda/launch.ts"), join(folder, "libcuda.so")],
    env: { FOLDER: folder, TROUBLE: trouble },
  }).output();
  return `${code} ${new TextDecoder().decode(code ? stderr : stdout)}`;
}

toolTest(
  "the CUDA example drives a mock driver, and hands it a kernel that works",
  ["gcc"],
  () =>
    inFolder(async (folder) => {
      await execute(["gcc", "-shared", "-fPIC", join(here, "mock_cuda.c"), "-o", join(folder, "libcuda.so")]);
      assert.equal(await launch(folder), "0 saxpy on sm_86: all 1000 results are right\n");
      assert.equal(await launch(folder, "skip"), "1 y[1] is 999, not 1001.5\n");
      assert.equal(await launch(folder, "device"), "1 cuInit failed: there is no device\n");

      const ptx = await Deno.readTextFile(join(folder, "loaded.ptx")), device = new Device(ptx);
      const x = Float32Array.of(1, 2, 3, 4), y = Float32Array.of(10, 20, 30, 40);
      device.launch("saxpy", { grid: 2, block: 2 }, 3, Float32Array.of(0.5), device.share(x), device.share(y));
      assert.deepEqual([...y], [10.5, 21, 31.5, 40]);
      assert.match(ptx, /^\.target sm_86$/m);
    }),
);

Deno.test("the CUDA example says when there is no driver", () =>
  inFolder(async (folder) => {
    assert.match(await launch(folder), /^1 Cannot load the CUDA driver ".*libcuda.so": this needs an NVIDIA GPU/);
  }));
