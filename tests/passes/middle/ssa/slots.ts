/**
 * Random functions that use stack slots through overlapping accesses of many types, in loops and branches.
 */

// deno-fmt-ignore
const SIZES = {
  "i8": 1, "i16": 2, "i24": 3, "i32": 4, "i64": 8, "i128": 16, "float": 4, "double": 8, "<2 x float>": 8,
  "<4 x i32>": 16, "<4 x i8>": 4, "ptr": 8, "{ i8, i32 }": 8, "[2 x i16]": 4,
};

export const BULK = `
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)`;

export function slotProgram(dice) {
  const lines = [];
  let names = 0;
  const emit = (text) => (lines.push(`%v${names} = ${text}`), `%v${names++}`);
  const slots = dice.some(1, 4, () => {
    const size = dice.pick([16, 16, 24, 32, 64]);
    return { size, name: emit(`alloca [${size} x i8], align 16`) };
  });
  const types = dice.some(1, 4, () => dice.pick(Object.keys(SIZES)));
  const step = dice.pick([1, 4, 4, 8]);
  const address = (size, slot = dice.pick(slots.filter((each) => each.size >= size))) =>
    emit(
      `getelementptr inbounds i8, ptr ${slot.name}, i64 ${
        step * dice.below(Math.floor((slot.size - size) / step) + 1)
      }`,
    );
  const sum = () => emit("load i64, ptr %sum");
  const resized = (value, from, to) =>
    from === to ? value : emit(`${from < to ? "zext" : "trunc"} i${from} ${value} to i${to}`);
  const mix = (value) =>
    lines.push(`store i64 ${emit(`add i64 ${emit(`mul i64 ${sum()}, 1099511628211`)}, ${value}`)}, ptr %sum`);
  const members = (type) => type[0] === "{" ? ["i8", "i32"] : ["i16", "i16"];

  function make(type) {
    if ("{[".includes(type[0])) {
      return members(type).reduce(
        (all, each, i) => emit(`insertvalue ${type} ${all}, ${each} ${make(each)}, ${i}`),
        "undef",
      );
    }
    mix(1);
    const bits = 8 * SIZES[type];
    const value = emit(`mul i${bits} ${resized(sum(), 64, bits)}, ${dice.bits(bits) | 1n}`);
    return type[0] === "i" ? value : emit(`${type === "ptr" ? "inttoptr" : "bitcast"} i${bits} ${value} to ${type}`);
  }

  function observe(type, value) {
    if ("{[".includes(type[0])) {
      return members(type).forEach((each, i) => observe(each, emit(`extractvalue ${type} ${value}, ${i}`)));
    }
    const bits = 8 * SIZES[type];
    const whole = type[0] === "i"
      ? value
      : emit(`${type === "ptr" ? "ptrtoint" : "bitcast"} ${type} ${value} to i${bits}`);
    mix(resized(whole, bits, 64));
    if (bits > 64) mix(resized(emit(`lshr i128 ${whole}, 64`), 128, 64));
  }

  const load = (type, from = address(SIZES[type])) => observe(type, emit(`load ${type}, ptr ${from}, align 1`));
  const coin = () => emit(`trunc i64 ${emit(`lshr i64 ${sum()}, ${dice.below(20)}`)} to i1`);
  const fill = (to, size) => {
    const byte = dice.pick([0, 0, -86, undefined]) ?? make("i8");
    lines.push(`call void @llvm.memset.p0.i64(ptr ${to}, i8 ${byte}, i64 ${size}, i1 false)`);
  };

  function statement(depth) {
    const type = dice.pick(types);
    const size = dice.pick([0, 3, 8, 12, 16, dice.pick(slots).size]);
    const label = `b${names++}`;
    switch (dice.below(depth > 1 ? 10 : 13)) {
      case 0:
      case 1:
      case 2:
        return lines.push(`store ${type} ${make(type)}, ptr ${address(SIZES[type])}, align 1`);
      case 3:
      case 4:
        return load(type);
      case 5:
      case 6:
        return lines.push(
          `call void @llvm.memmove.p0.p0.i64(ptr ${address(size)}, ptr ${address(size)}, i64 ${size}, i1 false)`,
        );
      case 7:
        return fill(address(size), size);
      case 8:
        return load(type, emit(`select i1 ${coin()}, ptr ${address(SIZES[type])}, ptr ${address(SIZES[type])}`));
      case 9: {
        if (dice.oneIn(3)) {
          return load(
            "i8",
            emit(`getelementptr i8, ptr ${dice.pick(slots).name}, i64 ${emit(`and i64 ${sum()}, 15`)}`),
          );
        }
        lines.push(`store ptr ${address(SIZES[type])}, ptr %pointer`);
        return load(type, emit("load ptr, ptr %pointer"));
      }
      case 10:
      case 11:
        lines.push(`store ptr ${address(SIZES[type])}, ptr %pointer`);
        lines.push(`br i1 ${coin()}, label %${label}.then, label %${label}.end`, `${label}.then:`);
        dice.some(1, 3, () => statement(depth + 1));
        lines.push(`store ptr ${address(SIZES[type])}, ptr %pointer`, `br label %${label}.end`, `${label}.end:`);
        return dice.oneIn(3) && load(type, emit("load ptr, ptr %pointer"));
      default: {
        lines.push(`store i8 0, ptr %count${depth}`, `br label %${label}`, `${label}:`);
        dice.some(1, 4, () => statement(depth + 1));
        const next = emit(`add i8 ${emit(`load i8, ptr %count${depth}`)}, 1`);
        lines.push(`store i8 ${next}, ptr %count${depth}`);
        lines.push(`br i1 ${emit(`icmp ult i8 ${next}, 3`)}, label %${label}, label %${label}.end`, `${label}.end:`);
      }
    }
  }

  lines.push("store i64 %a, ptr %sum");
  mix("%b");
  for (const { name, size } of slots) {
    lines.push(`call void @llvm.lifetime.start.p0(i64 ${size}, ptr ${name})`);
    fill(name, size);
  }
  dice.some(4, 14, () => statement(0));
  dice.some(2, 6, () => load(dice.pick(types)));
  for (const { name, size } of slots) lines.push(`call void @llvm.lifetime.end.p0(i64 ${size}, ptr ${name})`);
  lines.push(`ret i64 ${sum()}`);
  return `define i64 @f(i64 %a, i64 %b) {
    %sum = alloca i64
    %pointer = alloca ptr
    %count0 = alloca i8
    %count1 = alloca i8
    ${lines.join("\n")}
  }${BULK}`;
}
