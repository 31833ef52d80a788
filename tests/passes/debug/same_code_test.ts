import { compile, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";

const C = join(import.meta.dirname!, "../../../bench/programs/text.c");
const CPP = `#include <map>
#include <stdexcept>
#include <string>
#include <vector>
int tally(const std::vector<std::string> &words) {
  std::map<std::string, int> counts;
  for (const auto &word : words) {
    try {
      counts[word.substr(2)] += std::stoi(word);
    } catch (const std::out_of_range &) {
      counts.erase(word);
    }
  }
  return counts.size();
}`;

/** The bytes of the code and of what it reads, and the code's relocations. */
async function loadedParts(source: string, triple: string, optLevel: 0 | 2, folder: string) {
  const object = join(folder, "a.o");
  if (/^(arm|s390x)-/.test(triple)) {
    await Deno.writeTextFile(join(folder, "a.s"), unwrap(compile(source, { optLevel })));
    await execute(["clang-22", `--target=${triple}`, "-c", "a.s"], { cwd: folder });
  } else await Deno.writeFile(object, unwrap(compile(source, { optLevel, fileType: "obj" })));
  const dump = await execute(["llvm-objdump-22", "--full-contents", "--reloc", object]);
  const parts = dump.split(/^(?=Contents of section|RELOCATION RECORDS)/m).map((part) => part.trim());
  const hasDebugInfo = parts.some((part) => part.startsWith("Contents of section .debug_info"));
  const loaded = parts.filter((part) =>
    /^(Contents of section|RELOCATION RECORDS FOR) \[?\.(text|rodata|rdata|gcc_ex)/.test(part)
  );
  return { hasDebugInfo, loaded };
}

const CASES = [
  ["x86_64-linux-gnu", "C", 2],
  ["x86_64-linux-gnu", "C++", 0],
  ["aarch64-linux-gnu", "C++", 2],
  ["x86_64-w64-windows-gnu", "C++", 2],
  ["arm-linux-gnueabihf", "C", 0],
] as const;

for (const [triple, language, level] of CASES) {
  const compiler = triple.replace("-windows-gnu", "-mingw32") + "-g++";
  toolTest(
    `-g changes no byte of ${language} at -O${level} (${triple})`,
    ["clang-22", "opt-22", compiler],
    () =>
      inFolder(async (folder) => {
        await Deno.writeTextFile(join(folder, "a.cpp"), CPP);
        const flags = [
          `--target=${triple}`,
          "-w",
          "-g",
          `-O${level}`,
          "-idirafter",
          "/usr/include",
          "-S",
          "-emit-llvm",
        ];
        await execute(["clang-22", ...flags, "-o", "a.ll", language === "C" ? C : "a.cpp"], { cwd: folder });
        const stripped = await execute(["opt-22", "-strip-debug", "-S", "a.ll"], { cwd: folder });
        const plain = await loadedParts(stripped, triple, level, folder);
        const described = await loadedParts(await Deno.readTextFile(join(folder, "a.ll")), triple, level, folder);
        assert(described.hasDebugInfo && !plain.hasDebugInfo && plain.loaded.length > 1);
        assert.deepEqual(described.loaded, plain.loaded);
      }),
  );
}
