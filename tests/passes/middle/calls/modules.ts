/**
 * Random modules whose functions call each other, as a front end writes them: with variables in memory, early returns,
 * pointers to locals, tail recursion, and nested handlers and cleanups.
 */

const PAIR = "{ptr, i32}";
const COUNT = 5;

function writeFunction(dice, index, heads) {
  const lines = ["%a = alloca i64", "%b = alloca i64", `%thrown = alloca ${PAIR}`];
  lines.push("store i64 %x, ptr %a", "store i64 1, ptr %b");
  let serial = 0;
  const label = () => `l${serial++}`;
  const value = (text) => {
    lines.push(`%t${serial} = ${text}`);
    return `%t${serial++}`;
  };
  const place = () => dice.pick(["%a", "%a", "%b", "%b", "%p", "@written"]);
  const read = () => dice.oneIn(5) ? `${dice.below(4)}` : value(`load i64, ptr ${dice.oneIn(12) ? "@fixed" : place()}`);
  const write = (text) => lines.push(`store i64 ${value(text)}, ptr ${place()}`);
  const callTo = (callee, depth) =>
    `i64 @g${callee}(i64 ${read()}, ptr ${heads[callee].passing} ${place()}, i64 ${depth})`;

  /** `handler` has the labels of the landing pad and of the code behind it. */
  function call(text, handler) {
    const next = label();
    const whole = handler ? `invoke ${text} to label %${next} unwind label %${handler.pad}\n${next}:` : `call ${text}`;
    return text.startsWith("void") ? void lines.push(whole) : value(whole);
  }

  function branch(then) {
    const [yes, no] = [label(), label()];
    lines.push(`br i1 ${value(`trunc i64 ${read()} to i1`)}, label %${yes}, label %${no}`, `${yes}:`);
    then(no);
    lines.push(`${no}:`);
  }

  function guarded(depth, outer) {
    const handler = { pad: label(), code: label(), catches: dice.oneIn(2) };
    const [done, cleansUp] = [label(), !handler.catches];
    handler.catches ||= outer?.catches;
    statements(depth + 1, handler);
    lines.push(`br label %${done}`, `${handler.pad}:`);
    const pair = value(`landingpad ${PAIR} ${cleansUp ? "cleanup" : ""} ${handler.catches ? "catch ptr null" : ""}`);
    lines.push(`store ${PAIR} ${pair}, ptr %thrown`, `br label %${handler.code}`, `${handler.code}:`);
    write(`call i64 @mix(i64 ${read()}, i32 0)`);
    if (!cleansUp) {
      lines.push(`call void @caught(ptr ${value("load ptr, ptr %thrown")})`);
      statements(depth + 2, outer);
    }
    if (cleansUp && !outer) lines.push(`resume ${PAIR} ${value(`load ${PAIR}, ptr %thrown`)}`);
    else lines.push(`br label %${cleansUp ? outer.code : done}`);
    lines.push(`${done}:`);
  }

  function recurse(onward) {
    const again = label();
    lines.push(`br i1 ${value("icmp eq i64 %n, 0")}, label %${onward}, label %${again}`, `${again}:`);
    const other = read();
    const result = value(`call ${callTo(index, value("add i64 %n, -1"))}`);
    lines.push(
      `ret i64 ${dice.oneIn(2) ? result : value(`${dice.pick(["add", "mul", "sub"])} i64 ${result}, ${other}`)}`,
    );
  }

  function statements(depth, handler) {
    for (let left = 1 + dice.below(3); left > 0; left--) {
      const kind = dice.below(depth < 2 ? 12 : 7);
      if (kind < 3 && index + 1 < COUNT) {
        const callee = index + 1 + dice.below(COUNT - index - 1);
        write(`add i64 ${call(callTo(callee, 1 + dice.below(2)), handler)}, 0`);
      } else if (kind < 6) write(`${dice.pick(["add", "xor", "mul"])} i64 ${read()}, ${read()}`);
      else if (kind === 6) call(`void @may_throw(i32 ${value(`trunc i64 ${read()} to i32`)})`, handler);
      else if (kind < 9) guarded(depth, handler);
      else if (kind === 9 && !handler) branch(recurse);
      else {
        branch((onward) => {
          statements(depth + 1, handler);
          lines.push(dice.oneIn(2) ? `ret i64 ${read()}` : `br label %${onward}`);
        });
      }
    }
  }

  statements(0, undefined);
  lines.push(`ret i64 ${read()}`);
  const { linkage, passing, wish } = heads[index];
  const personality = lines.some((line) => line.includes("landingpad")) ? "personality ptr @personality" : "";
  return `define ${linkage} i64 @g${index}(i64 %x, ptr ${passing} %p, i64 %n) ${wish} ${personality} {
${lines.join("\n")}
}`;
}

/** Its `@f` takes a buffer of three `i64`. */
export function randomModule(dice) {
  const heads = Array.from({ length: COUNT }, (_, i) => ({
    linkage: dice.pick(["", "internal", "internal", "linkonce_odr"]),
    passing: i > 0 && dice.oneIn(4) ? "byval(i64)" : "",
    wish: dice.pick(["", "", "alwaysinline", "noinline"]),
  }));
  return `@written = internal global i64 5
@fixed = internal global i64 6
declare i64 @mix(i64, i32) nounwind
declare void @caught(ptr) nounwind
declare void @may_throw(i32)
declare i32 @personality(...)
define void @f(ptr %buffer) personality ptr @personality {
  %x = load i64, ptr %buffer
  %p = getelementptr i64, ptr %buffer, i64 1
  %y = invoke i64 @g0(i64 %x, ptr %p, i64 2) to label %done unwind label %pad
pad:
  landingpad ${PAIR} catch ptr null
  br label %done
done:
  %z = phi i64 [%y, %0], [-1, %pad]
  store i64 %z, ptr %buffer
  %w = load i64, ptr @written
  %q = getelementptr i64, ptr %buffer, i64 2
  store i64 %w, ptr %q
  ret void
}
${heads.map((_, i) => writeFunction(dice, i, heads)).join("\n")}`;
}
