import { compile } from "../../../mod.ts";
import { effectRows, pureRows } from "../../../targets/nvptx/intrinsics/table.ts";
import { entriesOf, type Entry } from "../../../targets/nvptx/intrinsics/intrinsics.ts";
import { assert } from "../../deps.ts";
import { assemble, llc, ours } from "../../support/ptx/harness.ts";
import { toolTest } from "../../support/toolchain.ts";

const ENTRIES = entriesOf([...pureRows(), ...effectRows()]);
const IR_TYPES: Record<string, string> = { f16: "half", bf16: "bfloat", f32: "float", f64: "double" };

function irType(word: string): string {
  if (word[0] === "{") return `{${word.slice(1, -1).split(",").map(irType)}}`;
  if (word[0] === "p") return `ptr addrspace(${word[1]})`;
  return word.startsWith("v2") ? `<2 x ${irType(word.slice(2))}>` : IR_TYPES[word] ?? word;
}

/** A function that passes its parameters to the intrinsic. */
function callerOf({ name, signature, template }: Entry, index = 0) {
  const [result, ...types] = signature.split(" ").map(irType), callee = `${result} @llvm.nvvm.${name}`;
  const parameters = types.map((type, i) => `${type} %a${i}`), isVoid = result === "void";
  return `declare ${callee}(${types})
    define ${result} @f${index}(${parameters}) {
      ${isVoid ? "" : "%r ="} call ${callee}(${template.includes("#") ? "i32 3" : parameters})
      ret ${isVoid ? "void" : `${result} %r`}
    }\n`;
}

const PLUMBING = /^(ld\.param|st\.param|ret|and\.b|setp\.\w+\.[bsu]\d|selp|cvt\.[us]\d+\.[us]\d)/;

/** What each function does, with a register shown as the parameter that it came from, and modifiers sorted. */
function gists(ptx: string) {
  return [...ptx.matchAll(/^\{\n(.*?)^\}/gms)].map(([, body]) => {
    const origins = new Map<string, string>(), lines: string[] = [];
    for (const [, name, rest] of body.matchAll(/^\t([a-z][\w.:]*)\s*(.*);/gm)) {
      const registers = rest.match(/%(p|rs|r|rd)\d+/g) ?? [];
      if (PLUMBING.test(name)) {
        origins.set(registers[0]!, /param_?(\d)/.exec(rest)?.[1] ?? origins.get(registers[1]) ?? "r");
      } else {
        const operands = rest.replace(/%(p|rs|r|rd)\d+/g, (each) => `a${origins.get(each) ?? "r"}`).replace(
          /\s|0x|U$/g,
          "",
        );
        lines.push(`${name.split(".").sort().join(".")} ${operands}`);
      }
    }
    return lines.join("; ");
  });
}

/** The shuffles and votes that take no mask. */
function isObsolete({ template }: Entry) {
  return /^(shfl|vote)\.(?!sync)/.test(template);
}

toolTest("each row of the table is the instruction that llc makes", ["llc-22"], () => {
  for (const [cpu, version] of [["sm_60", "+ptx60"], ["sm_90", "+ptx84"]]) {
    const entries = ENTRIES.filter((entry) => isObsolete(entry) === (cpu === "sm_60")),
      ir = entries.map(callerOf).join("");
    const mine = gists(ours(ir, { cpu, features: [version] }));
    assert.equal(mine.filter(Boolean).length, entries.length);
    assert.deepEqual(mine, gists(llc(ir, `-mcpu=${cpu}`, `-mattr=${version}`)));
  }
});

toolTest("ptxas takes each row on the oldest processor and version that we allow it", ["ptxas"], async () => {
  const modules = new Map<string, Entry[]>(), triple = "nvptx64-nvidia-cuda";
  for (const entry of ENTRIES) {
    const attempt = (cpu: string) => compile(callerOf(entry), { triple, cpu, optLevel: 0 });
    const first = attempt("sm_50");
    if (first._tag === "Left") assert(first.left.message.includes(`"@llvm.nvvm.${entry.name}" for sm_50`));
    const result = first._tag === "Left" ? attempt(/-mcpu=(\w+)/.exec(first.left.message)![1]) : first;
    assert(result._tag === "Right", entry.name);
    const [, version, cpu] = /\.version (.*)\n\.target (.*)/.exec(result.right)!, key = `${cpu} ${version}`;
    modules.set(key, [...modules.get(key) ?? [], entry]);
  }
  for (const [key, entries] of modules) {
    const [cpu] = key.split(" "), arch = Number(cpu.slice(3)) < 75 ? "sm_75" : cpu;
    await assemble(ours(entries.map(callerOf).join(""), { cpu, features: [] }), arch);
  }
});
