import { assert, join } from "../deps.ts";
import { browserTest } from "../support/browser.ts";
import { MOD } from "../support/docs.ts";
import { execute, inFolder } from "../support/toolchain.ts";

browserTest("the library, bundled, compiles IR to WebAssembly and runs it", async (page) => {
  const bundle = await inFolder(async (folder) => {
    await Deno.writeTextFile(join(folder, "entry.ts"), `export * from "${MOD}";`);
    return execute([Deno.execPath(), "bundle", "-q", "--platform=browser", join(folder, "entry.ts")]);
  });
  const source = await Deno.readTextFile(new URL("examples/hello.ll", MOD));
  const results = await page.evaluate(async ([bundle, source]) => {
    const { compile, jitWasm, unwrap } = await import(
      URL.createObjectURL(new Blob([bundle], { type: "text/javascript" }))
    );
    const square = "define i64 @square(i64 %x) { %y = mul i64 %x, %x  ret i64 %y }";
    const { instance } = await WebAssembly.instantiate(unwrap(compile(square, { triple: "wasm32", fileType: "wasm" })));
    let printed = "";
    const write = (bytes) => printed += new TextDecoder().decode(bytes);
    unwrap(await jitWasm(source, { write })).functions.main();
    return [String(instance.exports.square(1n << 31n)), printed];
  }, [bundle, source]);
  assert.equal(results[0], String(2n ** 62n));
  assert.match(results[1], /fib\(9\) = 34\n$/);
});
