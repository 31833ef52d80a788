import { assert, join } from "../../deps.ts";
import { everyMachineTest, execute, inFolder } from "../../support/toolchain.ts";

const RUNTIME = `
  #include <stdio.h>
  extern "C" {
    void throwKind(int kind) {
      if (kind == 1) throw 7;
      if (kind == 2) throw 2.5;
      if (kind == 3) throw 'c';
    }
    void say(long long value) { printf("%lld ", value); }
    long long dispatch(int, long long), filtered(int), passing(int);
  }
  int main() {
    for (int kind = 0; kind < 4; kind++) {
      try { say(dispatch(kind, 100)); } catch (char) { say(-1); }
      say(filtered(kind));
      try { say(passing(kind)); } catch (...) { say(-2); }
      puts("");
    }
  }`;

const IR = `
  @_ZTIi = external constant ptr
  @_ZTId = external constant ptr
  declare void @throwKind(i32)
  declare void @say(i64)
  declare i32 @__gxx_personality_v0(...)
  declare ptr @__cxa_begin_catch(ptr)
  declare void @__cxa_end_catch()
  declare i32 @llvm.eh.typeid.for(ptr)

  define i64 @dispatch(i32 %kind, i64 %base) personality ptr @__gxx_personality_v0 {
  entry:
    %more = mul i64 %base, 3
    invoke void @throwKind(i32 0) to label %second unwind label %pad
  second:
    invoke void @throwKind(i32 %kind) to label %done unwind label %pad
  pad:
    %seen = phi i64 [1, %entry], [%more, %second]
    %which = phi i8 [1, %entry], [2, %second]
    %caught = landingpad {ptr, i32} cleanup catch ptr @_ZTId catch ptr @_ZTIi
    %wide = zext i8 %which to i64
    call void @say(i64 %wide)
    %selector = extractvalue {ptr, i32} %caught, 1
    %known = icmp ne i32 %selector, 0
    br i1 %known, label %handle, label %onward
  handle:
    %exception = extractvalue {ptr, i32} %caught, 0
    call ptr @__cxa_begin_catch(ptr %exception)
    call void @__cxa_end_catch()
    %int = call i32 @llvm.eh.typeid.for(ptr @_ZTIi)
    %isInt = icmp eq i32 %selector, %int
    %tag = select i1 %isInt, i64 10, i64 20
    %sum = add i64 %seen, %tag
    br label %done
  onward:
    resume {ptr, i32} %caught
  done:
    %result = phi i64 [%base, %second], [%sum, %handle]
    ret i64 %result
  }

  ; A filter takes what it does not list, with a negative selector; the catch-all takes the rest.
  define i64 @filtered(i32 %kind) personality ptr @__gxx_personality_v0 {
    invoke void @throwKind(i32 %kind) to label %quiet unwind label %pad
  quiet:
    ret i64 0
  pad:
    %caught = landingpad {ptr, i32} filter [1 x ptr] [ptr @_ZTIi] catch ptr null
    %selector = extractvalue {ptr, i32} %caught, 1
    %negative = icmp slt i32 %selector, 0
    %result = select i1 %negative, i64 -5, i64 5
    ret i64 %result
  }

  ; A plain call beside an invoke lets its exception through.
  define i64 @passing(i32 %kind) personality ptr @__gxx_personality_v0 {
    invoke void @throwKind(i32 0) to label %next unwind label %pad
  next:
    call void @throwKind(i32 %kind)
    ret i64 9
  pad:
    landingpad {ptr, i32} catch ptr null
    ret i64 -9
  }`;

everyMachineTest(
  "exceptions are caught, filtered, cleaned up after and passed on",
  (machine) =>
    inFolder(async (folder) => {
      const source = join(folder, "runtime.cpp"), object = join(folder, "runtime.o");
      await Deno.writeTextFile(source, RUNTIME);
      await execute([`${machine.toolchain}-g++`, "-c", source, "-o", object]);
      for (const fileType of machine.fileTypes) {
        const printed = await machine.run(IR, { options: { fileType }, link: [object, "-lstdc++"] });
        assert.equal(printed, "100 0 9 \n2 310 5 -2 \n2 320 -5 -2 \n2 -1 -5 -2 \n");
      }
    }),
);
