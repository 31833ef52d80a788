/**
 * `deno task playground [FILE]`: bundles the compiler, and writes the playground's page.
 *
 * @module
 */

import { playgroundPage } from "./page.ts";

const [path = "playground.html"] = Deno.args;

// A page from a file cannot start a worker that is a module. Passes go by their functions' names, so those stay.
const { success, stdout } = await new Deno.Command(Deno.execPath(), {
  args: [
    "bundle",
    "-q",
    "--platform=browser",
    "--format=iife",
    "--minify",
    "--keep-names",
    import.meta.resolve("./worker.ts"),
  ],
  stderr: "inherit",
}).output();
if (!success) Deno.exit(1);

const example = await Deno.readTextFile(new URL("../../examples/hello.ll", import.meta.url));
await Deno.writeTextFile(path, playgroundPage({ worker: new TextDecoder().decode(stdout), example }));
console.log("Wrote %s", path);
