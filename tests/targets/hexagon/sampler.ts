import { kit } from "../../../mod.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { CALLS, type Sampler } from "../../support/encodings/sampler.ts";
import { MUSL } from "./board.ts";

const { NO_REGISTER } = kit;
const away = runtimeSymbol("away");

const FRAMES = `
  declare void @use(ptr)
  define void @large(i32 %n) {
    %large = alloca [9000 x i8], align 64
    %varying = alloca i8, i32 %n
    call void @use(ptr %large)
    call void @use(ptr %varying)
    %cycles = call i64 @llvm.readcyclecounter()
    %time = call i64 @llvm.readsteadycounter()
    ret void
  }`;

export default {
  triple: MUSL,
  folder: "hexagon",
  leastForms: 290,
  mcFlags: ["-mcpu=hexagonv68"],
  modules: [[CALLS + FRAMES], [CALLS, { relocationModel: "static", features: ["+long-calls"] }]],
  // What reads a new value exists only within a packet, and those are tested whole.
  includes: (text) => !/\.new|^(\{\{|\}|address|[a-z]+-[a-z]+ )/.test(text),
  immediate({ pick, text }) {
    if (text.startsWith("allocframe")) return pick([0n, 8n, 248n, 256n, 16376n]);
    // Patterns give these their values as unsigned.
    if (/gtu|mpyi|##/.test(text)) return pick([0n, 1n, 31n, 63n, 127n, 255n, 256n, 511n, 512n, 0xfffffff0n]);
  },
  address({ pick, form }, [base], { registers }) {
    const { step = 4, most, withStep } = form.offsets ?? {}, index = pick(registers), scale = pick([1, 2, 4, 8]);
    const near = (counts) => [base, NO_REGISTER, { offset: step * pick(counts) }];
    if (!withStep) return near(most ? [0, 1, 15, 63] : [0, 1, 100]);
    return pick([
      near([0, 1, -1, 1023, -1024]),
      near([1024, -1025, 100_000]),
      [base, NO_REGISTER, { offset: step * pick([-8, -1, 1, 7]), mode: "post" }],
      [base, index, { scale }],
      [base, NO_REGISTER, { symbol: away, offset: 3 }],
      [NO_REGISTER, index, { symbol: away, scale }],
      [NO_REGISTER, NO_REGISTER, { symbol: away, offset: -8 }],
    ]);
  },
  symbol: ({ pick, modifier }) => ({ symbol: away, offset: /GOT/.test(modifier) ? 0 : pick([0, 12]) }),
} satisfies Sampler;
