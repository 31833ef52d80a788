/** Random C++ programs that nest `try`, `catch`, destructors and loops, and change their variables in all of those. */

const PRELUDE = `
  extern "C" int printf(const char *, ...);
  typedef unsigned Lanes __attribute__((vector_size(32)));
  static unsigned state;
  __attribute__((noinline)) unsigned mix(unsigned value) { return (state = state * 1664525 + value + 1) >> 12; }
  __attribute__((noinline)) unsigned risk(unsigned value) {
    unsigned drawn = mix(value);
    if (drawn % 8 == 0) throw drawn;
    if (drawn % 8 == 1) throw (short)drawn;
    if (drawn % 16 == 2) throw (char)drawn;
    return drawn;
  }
  struct Guard {
    unsigned &watched, step;
    ~Guard() { watched += mix(watched + step); }
  };`;

const VARIABLES = 8;
const CAUGHT = ["unsigned caught", "const short &caught", "char caught"];

export function randomNests(seed: number, count: number) {
  const below = (limit: number) => (seed = Math.imul(seed, 1103515245) + 12345 >>> 0, (seed >>> 16) % limit);
  const variable = () => `v${below(VARIABLES)}`;

  function handlers(depth: number, inLoop: boolean) {
    const typed = CAUGHT.filter(() => below(2)).map((caught) =>
      `catch (${caught}) { ${variable()} += caught; ${block(depth, inLoop, true)} }`
    );
    return typed.join(" ") + (typed.length === 0 || below(3) === 0 ? ` catch (...) ${block(depth, inLoop, true)}` : "");
  }

  function statement(depth: number, inLoop: boolean, inCatch: boolean): string {
    const exits = [`return ${variable()}`, ...inLoop ? ["break", "continue"] : [], ...inCatch ? ["throw"] : []];
    switch (below(depth > 0 ? 11 : 6)) {
      case 0:
        return below(3) ? `${variable()} = ${variable()} * 3 + ${variable()};` : `lanes = lanes * 3 + ${variable()};`;
      case 1:
        return `real = real / 2 + ${variable()} % 64;`;
      case 2:
        return `if (${variable()} % 5 == 0) ${exits[below(exits.length)]};`;
      case 3:
      case 4:
      case 5:
        return `${variable()} = risk(${variable()} + (unsigned)real);`;
      case 6:
        return `for (int i = 0; i < 3; i++) { ${variable()} += i; ${block(depth - 1, true, inCatch)} }`;
      case 7:
        return `{ Guard guard{${variable()}, ${variable()}}; ${block(depth - 1, inLoop, inCatch)} }`;
      default:
        return `try ${block(depth - 1, inLoop, inCatch)} ${handlers(depth - 1, inLoop)}`;
    }
  }

  function block(depth: number, inLoop: boolean, inCatch: boolean) {
    return `{\n${Array.from({ length: 1 + below(3) }, () => statement(depth, inLoop, inCatch)).join("\n")}\n}`;
  }

  const names = Array.from({ length: VARIABLES }, (_, i) => `v${i}`);
  const functions = Array.from({ length: count }, (_, i) =>
    `unsigned f${i}(unsigned v) {
      unsigned ${names.map((name, i) => `${name} = v * ${2 * i + 3}`)};
      double real = v;
      Lanes lanes = {v, 1, 2, 3, 4, 5, 6, 7};
      try ${block(3, false, false)} ${handlers(3, false)}
      return ${names.join(" * 7 + ")} + (unsigned)real + lanes[v % 8];
    }`);
  return `${PRELUDE}\n${functions.join("\n")}
    int main() {
      unsigned (*functions[])(unsigned) = {${functions.map((_, i) => `f${i}`)}};
      for (auto each : functions) {
        for (unsigned v = 0; v < 40; v++) try { mix(each(v)); } catch (...) { mix(1); }
        printf("%u\\n", state);
      }
    }`;
}
