/**
 * Random functions with many small blocks, whose branches test a few variables again and again.
 * Edges back to earlier blocks, which may enter loops anywhere, spend fuel. The variables are allocas, to be promoted.
 */

const CONDITIONS = ["eq", "eq", "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

export function flowProgram(dice) {
  const lines = [];
  let names = 0;
  const emit = (text) => (lines.push(`%v${names} = ${text}`), `%v${names++}`);
  const count = 4 + dice.below(14);
  const variable = () => dice.pick(["%x", "%x", "%y", "%z"]);
  const number = () => dice.oneIn(8) ? dice.pick([127, -128, -1, -2]) : dice.below(5);
  const load = () => emit(`load i8, ptr ${variable()}`);
  const compare = () => emit(`icmp ${dice.pick(CONDITIONS)} i8 ${load()}, ${dice.oneIn(5) ? load() : number()}`);

  function condition() {
    switch (dice.below(10)) {
      case 0:
        return emit("load i1, ptr %flag");
      case 1:
        return emit(`${dice.pick(["and", "or", "xor"])} i1 ${compare()}, ${compare()}`);
      case 2:
        return emit(
          `select i1 ${compare()}, ${dice.oneIn(2) ? `i1 true, i1 ${compare()}` : `i1 ${compare()}, i1 false`}`,
        );
      case 3:
        return emit(`icmp ${dice.pick(CONDITIONS)} i8 ${emit(`add i8 ${load()}, ${number()}`)}, ${number()}`);
      default:
        return compare();
    }
  }

  function statement() {
    switch (dice.below(9)) {
      case 0:
      case 1:
        return lines.push(`store i8 ${number()}, ptr ${variable()}`);
      case 2:
        return lines.push(`store i8 ${load()}, ptr ${variable()}`);
      case 3:
        return lines.push(
          `store i8 ${emit(`${dice.pick(["add", "xor"])} i8 ${load()}, ${number()}`)}, ptr ${variable()}`,
        );
      case 4:
        return lines.push(`store i1 ${dice.pick(["true", "false", undefined]) ?? compare()}, ptr %flag`);
      case 5:
        return lines.push(
          `store i8 ${emit(`select i1 ${compare()}, i8 ${number()}, i8 ${number()}`)}, ptr ${variable()}`,
        );
      case 6:
        return lines.push(`store i8 ${dice.oneIn(2) ? load() : number()}, ptr @${dice.pick(["g", "g", "h"])}`);
      case 7:
        return lines.push(`store i8 ${emit(`load i8, ptr @${dice.pick(["g", "h"])}`)}, ptr ${variable()}`);
      default:
        return lines.push(
          `store i64 ${emit(`add i64 ${emit(`mul i64 ${emit("load i64, ptr %sum")}, 31`)}, ${names}`)}, ptr %sum`,
        );
    }
  }

  for (let block = 0; block < count; block++) {
    lines.push(`b${block}:`);
    const ahead = () => `label %b${Math.min(count, block + 1 + dice.below(dice.pick([2, 3, 6])))}`;
    if (dice.oneIn(2)) dice.some(1, 3, statement);
    const kind = dice.below(10);
    if (kind < 3) lines.push(`br ${ahead()}`);
    else if (kind === 3) {
      const join = ahead();
      lines.push(`br i1 ${condition()}, label %b${block}.0, label %b${block}.1`);
      for (const arm of [0, 1]) {
        lines.push(`b${block}.${arm}:`);
        lines.push(`store i8 ${emit("load i8, ptr @h")}, ptr %y`);
        if (dice.oneIn(2)) statement();
        lines.push(`store i8 ${load()}, ptr @g`, `br ${join}`);
      }
    } else if (kind < 8) {
      lines.push(`br i1 ${condition()}, label %b${block + 1}, ${ahead()}${dice.oneIn(8) ? ", !prof !0" : ""}`);
    } else if (kind === 8) {
      const values = [...new Set(dice.some(1, 6, number))];
      const chooses = dice.oneIn(2);
      const cases = values.map((value, i) => `i8 ${value}, ${chooses ? `label %b${block}.${i}` : ahead()}`);
      const join = ahead();
      lines.push(`switch i8 ${load()}, ${dice.oneIn(2) ? join : ahead()} [ ${cases.join(" ")} ]`);
      const step = dice.below(3);
      for (const [i, value] of chooses ? values.entries() : []) {
        lines.push(`b${block}.${i}:`, `store i8 ${step ? (step * value + 1) % 128 : number()}, ptr %z`, `br ${join}`);
      }
    } else {
      const left = emit(`sub i8 ${emit("load i8, ptr %fuel")}, 1`);
      lines.push(`store i8 ${left}, ptr %fuel`);
      lines.push(`br i1 ${emit(`icmp sgt i8 ${left}, 0`)}, label %b${dice.below(block + 1)}, ${ahead()}`);
    }
  }
  lines.push(`b${count}:`);
  const mix = (sum, name) =>
    emit(`add i64 ${emit(`mul i64 ${sum}, 257`)}, ${emit(`zext i8 ${emit(`load i8, ptr ${name}`)} to i64`)}`);
  const observed = ["%x", "%y", "%z"].filter(() => dice.oneIn(2));
  lines.push(`ret i64 ${[...observed, "@g", "@h"].reduce(mix, emit("load i64, ptr %sum"))}`);
  return `@g = global i8 1
  @h = global i8 2
  define i64 @f(i64 %a, i64 %b) {
    ${["x", "y", "z", "fuel"].map((name) => `%${name} = alloca i8`).join("\n")}
    %flag = alloca i1
    %sum = alloca i64
    %low.a = trunc i64 %a to i8
    %low.b = trunc i64 %b to i8
    store i8 %low.a, ptr %x
    store i8 %low.b, ptr %y
    store i8 0, ptr %z
    store i8 6, ptr %fuel
    store i1 false, ptr %flag
    store i64 0, ptr %sum
    br label %b0
    ${lines.join("\n")}
  }
  !0 = !{!"branch_weights", i32 1, i32 100}`;
}
