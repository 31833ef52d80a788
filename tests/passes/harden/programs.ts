/** A module that arrives by every kind of indirect branch, and the C that drives it. */

const CASES = [0, 1, 2, 3, 4, 5];

/** `head` goes after each function's parameters. */
export const branching = (head: string) =>
  `declare i32 @note(i32)
  declare void @raise_error(i32)
  declare void @jump_back(ptr)
  declare i32 @_setjmp(ptr) returns_twice
  declare i32 @__gxx_personality_v0(...)
  declare ptr @__cxa_begin_catch(ptr)
  declare void @__cxa_end_catch()
  @labels = constant [2 x ptr] [ptr blockaddress(@computed, %first), ptr blockaddress(@computed, %second)]
  @local = global ptr @leaf

  define internal i32 @leaf(i32 %x) ${head} {
    %r = add i32 %x, 1
    ret i32 %r
  }
  define i32 @forward(i32 %x) ${head} {
    %f = load ptr, ptr @local
    %r = musttail call i32 %f(i32 %x)
    ret i32 %r
  }
  define i32 @table(i32 %x) ${head} {
    switch i32 %x, label %other [ ${CASES.map((i) => `i32 ${i}, label %case${i}`).join(" ")} ]
    ${
    CASES.map((i) =>
      `case${i}: %r${i} = call i32 @note(i32 ${7 * i})  %s${i} = mul i32 %r${i}, ${i + 2}  ret i32 %s${i}`
    ).join("\n")
  }
  other:
    ret i32 -1
  }
  define i32 @computed(i32 %x) ${head} {
    %at = getelementptr ptr, ptr @labels, i32 %x
    %to = load ptr, ptr %at
    indirectbr ptr %to, [label %first, label %second]
  first:
    ret i32 10
  second:
    ret i32 20
  }
  define i32 @passes_on(i32 %x) ${head} {
    %early = icmp eq i32 %x, 0
    br i1 %early, label %done, label %late
  done:
    ret i32 0
  late:
    %n = call i32 @note(i32 %x)
    call void @raise_error(i32 %n)
    ret i32 %n
  }
  define i32 @catches(i32 %x) ${head} personality ptr @__gxx_personality_v0 {
    %r = invoke i32 @passes_on(i32 %x) to label %fine unwind label %pad
  fine:
    ret i32 %r
  pad:
    %caught = landingpad { ptr, i32 } catch ptr null
    %exception = extractvalue { ptr, i32 } %caught, 0
    %thrown = call ptr @__cxa_begin_catch(ptr %exception)
    %value = load i32, ptr %thrown
    call void @__cxa_end_catch()
    %sum = add i32 %value, 100
    ret i32 %sum
  }
  define i32 @twice(i32 %x) ${head} {
    %buffer = alloca [64 x i64], align 16
    %r = call i32 @_setjmp(ptr %buffer) returns_twice
    %again = icmp ne i32 %r, 0
    br i1 %again, label %done, label %first
  first:
    call void @jump_back(ptr %buffer)
    unreachable
  done:
    ret i32 %r
  }`;

export const DRIVER = `
  #include <setjmp.h>
  #include <stdio.h>
  int forward(int), table(int), computed(int), catches(int), twice(int);
  extern char _ZTIi;
  void *__cxa_allocate_exception(long), __cxa_throw(void *, void *, void *);
  int note(int x) { return x; }
  void raise_error(int x) { int *e = __cxa_allocate_exception(4); *e = x; __cxa_throw(e, &_ZTIi, 0); }
  void jump_back(void *buffer) { _longjmp(buffer, 9); }
  int (*volatile all[])(int) = { forward, table, computed, catches, twice };
  int results[8];
  void drive(void) {
    static const int calls[8][2] = { {0, 4}, {1, 2}, {1, 5}, {2, 0}, {2, 1}, {3, 0}, {3, 3}, {4, 0} };
    for (int i = 0; i < 8; i++) results[i] = all[calls[i][0]](calls[i][1]);
  }
  void show(void) { for (int i = 0; i < 8; i++) printf("%d ", results[i]); }`;

export const RESULTS = "5 56 245 10 20 0 103 9 ";

/** Both paths through the pipeline, and both writers. */
export const waysOf = ({ fileTypes }) => [
  { optLevel: 0, fileType: "asm" },
  ...fileTypes.map((fileType) => ({ optLevel: 2, fileType })),
];
