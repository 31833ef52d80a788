import { compile, jitWasm, unwrap } from "../../../mod.ts";
import { rows } from "../../../targets/wasm/simd/intrinsics.ts";
import { assert, join } from "../../deps.ts";
import { assertRowsMatchLlc } from "../../support/intrinsic_rows.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";
import { LINKERS, wasmModule } from "../../support/wasm.ts";

const SIMD = { triple: "wasm32", features: ["+simd128"] };

async function run(driver: string, object: string, folder: string) {
  const program = join(folder, "program.wasm");
  const linking = "-Wl,--no-entry,--export=__main_void,--import-undefined";
  await execute(["clang-22", "--target=wasm32", "-O1", "-w", "-nostdlib", driver, object, linking, "-o", program]);
  let printed = "";
  const write = (_: number, start: number, length: number) => {
    printed += new TextDecoder().decode(new Uint8Array(instance.exports.memory.buffer, start, length));
  };
  const { instance } = await WebAssembly.instantiate(await Deno.readFile(program), { env: { write } });
  instance.exports.__main_void();
  return printed;
}

toolTest("each intrinsic gives what llc's code does", ["llc-22", "llvm-mc-22", ...LINKERS], () =>
  // llc no longer has the saturating differences.
  assertRowsMatchLlc(rows().filter(({ name }) => !name.includes("sub.sat")), {
    triple: "wasm32",
    features: "+simd128,+relaxed-simd",
    run,
  }));

toolTest("vectors of every shape are passed as llc passes them", ["llc-22"], () =>
  inFolder(async (folder) => {
    const types = "i1 i7 i8 i16 i24 i32 i33 i64 i128 half float double".split(" ")
      .flatMap((element) => [1, 2, 3, 4, 5, 8, 9, 16, 24, 32].map((lanes) => `<${lanes} x ${element}>`));
    const ir = types.map((type, i) => `define ${type} @f${i}(${type} %x) { ret ${type} %x }`).join("\n");
    await Deno.writeTextFile(join(folder, "in.ll"), ir);
    const signatures = (text: string) => [...new Set(text.match(/(?<=functype\s)f\d+ .*/g))].sort();
    for (const feature of ["+simd128", "-simd128"]) {
      const theirs = await execute([
        "llc-22",
        "-mtriple=wasm32",
        `-mattr=${feature}`,
        join(folder, "in.ll"),
        "-o",
        "-",
      ]);
      const ours = unwrap(compile(ir, { triple: "wasm32", features: [feature], verify: true }));
      assert.equal(signatures(ours).length, types.length);
      assert.deepEqual(signatures(ours), signatures(theirs));
    }
  }));

const INTEGERS = ["i8", "i16", "i32", "i64"], FLOATS = ["float", "double"];
const bitsOf = (element: string) => ({ float: 32, double: 64 })[element] ?? Number(element.slice(1));

/** Each loads from `%in` and stores to `%out`. */
function* bodies() {
  for (const lanes of [2, 3, 4, 8, 16]) {
    const of = (element: string, count = lanes) => `<${count} x ${element}>`;
    const loading = (element: string, count = lanes) =>
      `%x = load ${of(element, count)}, ptr %in, align 1
       %at = getelementptr inbounds i8, ptr %in, i32 264
       %y = load ${of(element, count)}, ptr %at, align 1\n`;
    const storing = (type: string, work: string) => `%r = ${work}\nstore ${type} %r, ptr %out, align 1`;
    const upper = `<${lanes} x i32> <${Array.from({ length: lanes }, (_, i) => `i32 ${lanes + i}`)}>`;
    for (const from of INTEGERS) {
      const x = `${of(from)} %x`;
      for (const to of INTEGERS.filter((each) => bitsOf(each) > bitsOf(from))) {
        for (const op of ["sext", "zext"]) {
          yield loading(from) + storing(of(to), `${op} ${x} to ${of(to)}`);
          yield loading(from, 2 * lanes) + ["x", "y"].map((name) =>
            `%${name}1 = shufflevector ${of(from, 2 * lanes)} %${name}, ${of(from, 2 * lanes)} poison, ${upper}
             %${name}2 = ${op} ${of(from)} %${name}1 to ${of(to)}\n`
          ).join("") + storing(of(to), `mul ${of(to)} %x2, %y2`);
        }
      }
      for (const to of INTEGERS.filter((each) => bitsOf(each) < bitsOf(from))) {
        const top = 1n << BigInt(bitsOf(to) - 1);
        for (const [low, high] of [[-top, top - 1n], [0n, 2n * top - 1n]]) {
          yield `${loading(from)}%a = call ${of(from)} @llvm.smin(${x}, ${of(from)} splat (${from} ${high}))
            %b = call ${of(from)} @llvm.smax(${of(from)} %a, ${of(from)} splat (${from} ${low}))
            ${storing(of(to), `trunc ${of(from)} %b to ${of(to)}`)}`;
        }
        yield `${loading(to)}%x1 = zext ${of(to)} %x to ${of(from)}\n%y1 = zext ${of(to)} %y to ${of(from)}
          %s = add ${of(from)} %x1, %y1\n%t = add ${of(from)} %s, splat (${from} 1)\n%h = lshr ${
          of(from)
        } %t, splat (${from} 1)
          ${storing(of(to), `trunc ${of(from)} %h to ${of(to)}`)}`;
      }
      for (const to of FLOATS) {
        for (const op of ["sitofp", "uitofp"]) yield loading(from) + storing(of(to), `${op} ${x} to ${of(to)}`);
      }
      for (const to of INTEGERS) {
        yield `${loading(from)}%c = icmp ult ${x}, %y\n${storing(of(to), `sext ${of("i1")} %c to ${of(to)}`)}`;
      }
      yield `${loading(from)}%c = icmp sgt ${x}, %y\n%b = bitcast ${of("i1")} %c to i${lanes}\n${
        storing("i32", `zext i${lanes} %b to i32`)
      }`;
      for (
        const work of [
          `mul ${x}, %y`,
          `sdiv ${x}, splat (${from} 7)`,
          `urem ${x}, splat (${from} 10)`,
          `call ${of(from)} @llvm.ctpop(${x})`,
        ]
      ) {
        yield loading(from) + storing(of(from), work);
      }
      yield `${loading(from)}%s = load ${from}, ptr %at\n${storing(of(from), `insertelement ${x}, ${from} %s, i32 1`)}`;
      yield loading(from) + storing(from, `extractelement ${x}, i32 1`);
    }
    const dealt = (start: number) =>
      `<${lanes} x i32> <${Array.from({ length: lanes }, (_, i) => `i32 ${2 * i + start}`)}>`;
    yield loading("i16", 2 * lanes) + [0, 1].map((start) =>
      ["x", "y"].map((name) =>
        `%${name}${start} = shufflevector ${of("i16", 2 * lanes)} %${name}, ${of("i16", 2 * lanes)} poison, ${
          dealt(start)
        }
         %${name}${start}w = sext ${of("i16")} %${name}${start} to ${of("i32")}\n`
      ).join("") + `%p${start} = mul ${of("i32")} %x${start}w, %y${start}w\n`
    ).join("") + storing(of("i32"), `add ${of("i32")} %p0, %p1`);
    for (const from of FLOATS) {
      const whole = `${loading("i32")}%i = ashr ${of("i32")} %x, %y3\n`.replace(
        "%i =",
        `%y3 = and ${of("i32")} %y, splat (i32 31)\n%i =`,
      );
      const floats = `${whole}%f = sitofp ${of("i32")} %i to ${of(from)}\n%g = fmul ${
        of(from)
      } %f, splat (${from} 2.5)\n`;
      const other = FLOATS.find((each) =>
        each !== from
      )!;
      yield floats + storing(of(other), `${from === "float" ? "fpext" : "fptrunc"} ${of(from)} %g to ${of(other)}`);
      yield `${floats}%c = fcmp olt ${of(from)} %f, %g\n${
        storing(of(from), `select ${of("i1")} %c, ${of(from)} %f, ${of(from)} %g`)
      }`;
      for (const to of INTEGERS) {
        for (const op of ["fptosi", "fptoui"]) {
          yield floats + storing(of(to), `call ${of(to)} @llvm.${op}.sat(${of(from)} %g)`);
        }
      }
    }
  }
}

toolTest("conversions, products and partial accesses give what their lanes do alone", LINKERS, async () => {
  const all = [...bodies()];
  const ir = all.map((body, i) => `define void @f${i}(ptr %in, ptr %out) {\n${body}\nret void }`).join("\n");
  const [IN, OUT, BYTES] = [1024, 2048, 136];
  const input = Uint8Array.from(
    { length: 1024 },
    (_, i) => i % 7 === 0 ? 0x80 : Math.imul(i * i + 1, 0x9e3779b1) >>> 24,
  );
  const resultsOf = (exports) =>
    all.map((_, i) => {
      const memory = new Uint8Array(exports.memory.buffer);
      memory.set(input, IN);
      memory.fill(0x55, OUT, OUT + BYTES);
      exports[`f${i}`](IN, OUT);
      return memory.subarray(OUT, OUT + BYTES).toHex();
    });
  using scalar = unwrap(await jitWasm(ir, { optLevel: 0 }));
  const expected = resultsOf({ ...scalar.functions, memory: scalar.memory });
  for (const way of [{ fileType: "wasm" }, { fileType: "wasm", optLevel: 0 }, { fileType: "asm" }]) {
    const found = resultsOf(new WebAssembly.Instance(await wasmModule(ir, { ...SIMD, ...way }, ["-msimd128"])).exports);
    assert.deepEqual(all.filter((_, i) => found[i] !== expected[i]), []);
  }
});
