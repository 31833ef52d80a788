// Given to `--preload`: at exit, prints the URL of every module that the process has loaded.
import { Session } from "node:inspector";

globalThis.addEventListener("unload", () => {
  const session = new Session();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => console.error(params.url));
  session.post("Debugger.enable");
});
