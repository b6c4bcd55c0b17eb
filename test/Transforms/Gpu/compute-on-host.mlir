// RUN: tric-opt %s --tilegpu-compute-on-host | FileCheck %s

// CHECK-LABEL: @invariant_quotient(
// CHECK:       %[[QUOTIENT:.*]] = tile.floordiv
// CHECK-NEXT:  %[[PASSED:.*]] = tilegpu.host %[[QUOTIENT]]
// CHECK-NOT:   tile.floordiv
// CHECK:       tile.print {{.*}} %[[PASSED]] :
tile.kernel @invariant_quotient(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">},
                                %d: i64 {tile.param = #tile.param<"d", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %0 = tile.floordiv %n, %d : i64
  tile.print ["", ""] unsigned [false], %0 : i64
}

// CHECK-LABEL: @count_of_sms(
// CHECK:       %[[SMS:.*]] = tile.num_sms
// CHECK-NEXT:  %[[PASSED:.*]] = tilegpu.host %[[SMS]]
// CHECK:       tile.print {{.*}} %[[PASSED]] :
tile.kernel @count_of_sms(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %0 = tile.num_sms
  tile.print ["", ""] unsigned [false], %0 : i64
}

// A quotient and a remainder share their multiplier and shift.
// CHECK-LABEL:   @small_dividend(
// CHECK-COUNT-2: tilegpu.host
// CHECK-NOT:     {{tilegpu.host|tile.floor}}
// CHECK:         arith.muli
// CHECK:         arith.shrui
// CHECK-NOT:     tile.floor
tile.kernel @small_dividend(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %d = tile.bounded %n from 1 to 2147483647 : i64
  %id = tile.program_id 0
  %0 = tile.floordiv %id, %d : i64
  %1 = tile.floormod %id, %d : i64
  tile.print ["", "", ""] unsigned [false, false], %0, %1 : i64, i64
}

// CHECK-LABEL: @dividend_past_31_bits(
// CHECK-NOT:   tilegpu.host
// CHECK:       tile.floordiv
tile.kernel @dividend_past_31_bits(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %d = tile.bounded %n from 1 to 2147483647 : i64
  %id = tile.program_id 0
  %twice = arith.addi %id, %id : i64
  %0 = tile.floordiv %twice, %d : i64
  tile.print ["", ""] unsigned [false], %0 : i64
}

// CHECK-LABEL: @divisor_may_be_negative(
// CHECK-NOT:   tilegpu.host
// CHECK:       tile.floordiv
tile.kernel @divisor_may_be_negative(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">},
                                     %m: i64 {tile.param = #tile.param<"m", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %d = tile.bounded %m from -9 to 9 : i64
  %id = tile.program_id 0
  %0 = tile.floordiv %id, %d : i64
  tile.print ["", ""] unsigned [false], %0 : i64
}

// CHECK-LABEL: @varying_or_constant_divisor(
// CHECK-NOT:   tilegpu.host
tile.kernel @varying_or_constant_divisor(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %x = tile.program_id 0
  %y = tile.program_id 1
  %seven = arith.constant 7 : i64
  %0 = tile.floordiv %x, %y : i64
  %1 = tile.floordiv %n, %seven : i64
  tile.print ["", "", ""] unsigned [false, false], %0, %1 : i64, i64
}

// CHECK-LABEL: @only_the_stub_needs_it(
// CHECK-NOT:   tilegpu.host
tile.kernel @only_the_stub_needs_it(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  %sms = tile.num_sms
  %0 = tile.floordiv %n, %sms : i64
  tile.grid %0, %n, %n
}
