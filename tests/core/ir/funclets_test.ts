/** Reading, printing and verifying the instructions of funclets. */

import { compile, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";
import { assertRefused, reprint } from "./samples.ts";

const inFunction = (body: string) =>
  `define void @f(ptr %p) personality ptr @__gxx_wasm_personality_v0 { ${body} } declare i32 @__gxx_wasm_personality_v0(...)`;

/** Some tokens are used before they are defined. */
const EVERY_FORM = inFunction(`
    invoke void %p() to label %done unwind label %switch
  late:
    cleanupret from %inner unwind label %outer
  handler:
    %catch = catchpad within %first [ptr @f, ptr null]
    %exception = call ptr @llvm.wasm.get.exception(token %catch)
    invoke void %p(ptr %exception) [ "funclet"(token %catch) ] to label %leave unwind label %nested
  leave:
    catchret from %catch to label %done
  switch:
    %first = catchswitch within none [label %handler] unwind label %outer
  nested:
    %inner = cleanuppad within %catch []
    call void %p() [ "funclet"(token %inner) ]
    br label %late
  outer:
    %last = cleanuppad within none [i32 1]
    cleanupret from %last unwind to caller
  done:
    ret void`);

toolTest(
  "funclets compile alike from text, from printed text and from bitcode",
  ["llvm-as-22"],
  () =>
    inFolder(async (folder) => {
      const printed = reprint(EVERY_FORM).replace(/^target datalayout.*/m, "");
      await Deno.writeTextFile(join(folder, "in.ll"), printed);
      await execute(["llvm-as-22", "in.ll"], { cwd: folder });
      const [expected, ...others] = [EVERY_FORM, printed, await Deno.readFile(join(folder, "in.bc"))]
        .map((source) => unwrap(compile(source, { triple: "wasm32", features: ["+exception-handling"] })));
      assert.match(expected, /catch_ref[^]*throw_ref/);
      assert.deepEqual(others, [expected, expected]);
    }),
);

const UNWIND = "invoke void %p() to label %done unwind label %a done: ret void a:";
const SWITCH = `${UNWIND} %s = catchswitch within none [label %b] unwind to caller b:`;

const FAULTS: [string, RegExp][] = [
  ["%c = cleanuppad within none [] unreachable", /entry block/],
  [`${UNWIND} fence seq_cst %c = cleanuppad within none [] unreachable`, /must start with|only phis/],
  ["br label %a a: %c = cleanuppad within none [] unreachable", /only be unwound to/],
  [`${UNWIND} %c = catchpad within none [] unreachable`, /entered by a catchswitch/],
  [`${UNWIND} %s = catchswitch within none [] unwind to caller`, /needs a handler/],
  [`${SWITCH} %c = cleanuppad within none [] unreachable`, /only be unwound to/],
  [`${SWITCH} %c = catchpad within none [] unreachable`, /must come from catchswitch/],
  [`${SWITCH} %c = catchpad within %s [] cleanupret from %c unwind to caller`, /must come from cleanuppad/],
  [`${SWITCH} %c = catchpad within %s [] call void %p() ["funclet"(token %s)] unreachable`, /must come from/],
  [`${UNWIND} %c = cleanuppad within none [] catchret from %c to label %done`, /must come from catchpad/],
  ["ret void a: %x = cleanuppad within %y [] unreachable b: %y = cleanuppad within %x [] unreachable", /within itself/],
  [
    `${UNWIND} %x = cleanuppad within none [] cleanupret from %x unwind label %b b: %y = cleanuppad within %x [] unreachable`,
    /is not in/,
  ],
  [
    `${UNWIND} %x = cleanuppad within none [] cleanupret from %x unwind label %b b: landingpad i8 cleanup unreachable`,
    /has funclets/,
  ],
];

Deno.test("funclets that nest wrongly are refused", () => {
  for (const [body, message] of FAULTS) assertRefused(inFunction(body), message);
  assertRefused("define void @f() { ret void a: %c = cleanuppad within none [] unreachable }", /personality/);
});
