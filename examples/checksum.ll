; Mixes the words of a buffer into one. Try: mod.ts --explore page.html examples/checksum.ll

define i32 @checksum(ptr %words, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %sum = phi i32 [7, %entry], [%mixed, %loop]
  %place = getelementptr i32, ptr %words, i64 %i
  %word = load i32, ptr %place
  %high = shl i32 %sum, 5
  %low = lshr i32 %sum, 27
  %turned = or i32 %high, %low
  %mixed = xor i32 %turned, %word
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  %digit = urem i32 %mixed, 10
  ret i32 %digit
}
