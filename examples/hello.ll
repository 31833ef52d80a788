; Prints the first Fibonacci numbers.

@format = private unnamed_addr constant [16 x i8] c"fib(%d) = %lld\0A\00"

declare i32 @printf(ptr, ...)

define i32 @main() {
entry:
  br label %loop

loop:
  %n = phi i32 [0, %entry], [%next, %loop]
  %a = phi i64 [0, %entry], [%b, %loop]
  %b = phi i64 [1, %entry], [%sum, %loop]
  call i32 (ptr, ...) @printf(ptr @format, i32 %n, i64 %a)
  %sum = add i64 %a, %b
  %next = add i32 %n, 1
  %more = icmp slt i32 %next, 10
  br i1 %more, label %loop, label %done

done:
  ret i32 0
}
