// RUN: tric-opt %s --tilegpu-schedule-dots | FileCheck %s

!buffer = !tilegpu.shared<64x64xf16, inner 1, panel 64 x 128>
!sum = tensor<64x64xf32>

// CHECK-LABEL: @waits_at_the_first_use(
// CHECK:       %[[FIRST:.*]] = tilegpu.wgmma
// CHECK-NEXT:  %[[SECOND:.*]] = tilegpu.wgmma
// CHECK-NEXT:  math.sin
// CHECK-NEXT:  %[[DONE:.*]] = tilegpu.wgmma_wait pending 1, %[[FIRST]] : {{.*}} buffers
// CHECK-NEXT:  math.exp2 %[[DONE]]
// CHECK-NEXT:  %[[DONE:.*]] = tilegpu.wgmma_wait pending 0, %[[SECOND]] : {{.*}} buffers
// CHECK-NEXT:  math.exp2 %[[DONE]]
tile.kernel @waits_at_the_first_use(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %x = arith.constant dense<1.0> : tensor<64x64xf16>
  %zero = arith.constant dense<0.0> : !sum
  %b = tilegpu.to_shared %x : tensor<64x64xf16> -> !buffer
  %first = tilegpu.wgmma %b, %b, %zero <down = 1, across = 1, blocks = 1, columns = 64> : !buffer, !buffer -> !sum
  %second = tilegpu.wgmma %b, %b, %zero <down = 1, across = 1, blocks = 1, columns = 64> : !buffer, !buffer -> !sum
  %0 = math.sin %zero : !sum
  %1 = math.exp2 %first : !sum
  %2 = math.exp2 %second : !sum
}

// CHECK-LABEL: @chain_waits_once(
// CHECK:       tilegpu.wgmma %
// CHECK-NEXT:  tilegpu.wgmma %
// CHECK-NEXT:  tilegpu.wgmma_wait pending 0
// CHECK-NEXT:  tilegpu.release %{{.*}} keep 0
// CHECK-NEXT:  math.exp2
tile.kernel @chain_waits_once(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %zero = arith.constant dense<0.0> : !sum
  %ring = tilegpu.channel 4 of [!buffer]
  %b = tilegpu.take %ring : !buffer
  %first = tilegpu.wgmma %b, %b, %zero <down = 1, across = 1, blocks = 1, columns = 64> : !buffer, !buffer -> !sum
  %second = tilegpu.wgmma %b, %b, %first <down = 1, across = 1, blocks = 1, columns = 64> : !buffer, !buffer -> !sum
  %0 = math.exp2 %second : !sum
}

// CHECK-LABEL: @sum_stays_in_flight(
// CHECK:       %[[RING:.*]] = tilegpu.channel 4 {{.*}}least_slots = 2
// CHECK:       %[[SUM:.*]] = scf.for
// CHECK:         tilegpu.wgmma %
// CHECK-NEXT:    tilegpu.wgmma_wait pending 1
// CHECK-NEXT:    tilegpu.release %[[RING]] keep 1
// CHECK-NEXT:    scf.yield
// CHECK:       %[[DONE:.*]] = tilegpu.wgmma_wait pending 0, %[[SUM]]
// CHECK-NEXT:  tilegpu.release %[[RING]] keep 0
// CHECK-NEXT:  math.exp2 %[[DONE]]
tile.kernel @sum_stays_in_flight(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %zero = arith.constant dense<0.0> : !sum
  %ring = tilegpu.channel 4 of [!buffer]
  %sum = scf.for %i = %n to %n step %n iter_args(%acc = %zero) -> !sum : i64 {
    %b = tilegpu.take %ring : !buffer
    %next = tilegpu.wgmma %b, %b, %acc <down = 1, across = 1, blocks = 1, columns = 64> : !buffer, !buffer -> !sum
    scf.yield %next : !sum
  }
  %0 = math.exp2 %sum : !sum
}

// CHECK-LABEL: @one_slot_cannot_be_held(
// CHECK:       tilegpu.wgmma %
// CHECK-NEXT:  %[[DONE:.*]] = tilegpu.wgmma_wait pending 0
// CHECK-NEXT:  tilegpu.release %{{.*}} keep 0
// CHECK-NEXT:  scf.yield %[[DONE]]
tile.kernel @one_slot_cannot_be_held(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %zero = arith.constant dense<0.0> : !sum
  %ring = tilegpu.channel 1 of [!buffer]
  %sum = scf.for %i = %n to %n step %n iter_args(%acc = %zero) -> !sum : i64 {
    %b = tilegpu.take %ring : !buffer
    %next = tilegpu.wgmma %b, %b, %acc <down = 1, across = 1, blocks = 1, columns = 64> : !buffer, !buffer -> !sum
    scf.yield %next : !sum
  }
}

// CHECK-LABEL: @next_iteration_scales_the_sum(
// CHECK:       tilegpu.wgmma %
// CHECK-NEXT:  %[[DONE:.*]] = tilegpu.wgmma_wait pending 0
// CHECK:       scf.yield %[[DONE]]
tile.kernel @next_iteration_scales_the_sum(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %zero = arith.constant dense<0.0> : !sum
  %ring = tilegpu.channel 4 of [!buffer]
  %sum = scf.for %i = %n to %n step %n iter_args(%acc = %zero) -> !sum : i64 {
    %b = tilegpu.take %ring : !buffer
    %scaled = arith.addf %acc, %acc : !sum
    %next = tilegpu.wgmma %b, %b, %scaled <down = 1, across = 1, blocks = 1, columns = 64> : !buffer, !buffer -> !sum
    scf.yield %next : !sum
  }
}

// CHECK-LABEL: @waits_before_its_buffer_is_written_again(
// CHECK:       %[[SUM:.*]] = scf.for
// CHECK-NEXT:    tilegpu.wgmma_wait pending 0
// CHECK-NEXT:    tilegpu.to_shared
// CHECK-NEXT:    tilegpu.wgmma %
// CHECK-NEXT:    scf.yield
// CHECK:       tilegpu.wgmma_wait pending 0, %[[SUM]]
tile.kernel @waits_before_its_buffer_is_written_again(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %x = arith.constant dense<1.0> : tensor<64x64xf16>
  %zero = arith.constant dense<0.0> : !sum
  %sum = scf.for %i = %n to %n step %n iter_args(%acc = %zero) -> !sum : i64 {
    %b = tilegpu.to_shared %x : tensor<64x64xf16> -> !buffer
    %next = tilegpu.wgmma %b, %b, %acc <down = 1, across = 1, blocks = 1, columns = 64> : !buffer, !buffer -> !sum
    scf.yield %next : !sum
  }
}

// CHECK-LABEL: @released_after_the_last_reader(
// CHECK:       tilegpu.take
// CHECK-NEXT:  tilegpu.from_shared
// CHECK-NEXT:  tilegpu.from_shared
// CHECK-NEXT:  tilegpu.release %{{.*}} keep 0
// CHECK-NEXT:  arith.addf
tile.kernel @released_after_the_last_reader(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %ring = tilegpu.channel 2 of [!buffer] {plain_reads}
  %b = tilegpu.take %ring : !buffer
  %0 = tilegpu.from_shared %b : !buffer -> tensor<64x64xf16>
  %1 = tilegpu.from_shared %b : !buffer -> tensor<64x64xf16>
  %2 = arith.addf %0, %1 : tensor<64x64xf16>
}

// Changing places would copy registers that are still being written.
// CHECK-LABEL: @sums_that_change_places(
// CHECK:       scf.for
// CHECK-NOT:   tilegpu.wgmma_wait
// CHECK:       %[[DONE:.*]]:2 = tilegpu.wgmma_wait pending 0
// CHECK:       scf.yield %[[DONE]]#0, %[[DONE]]#1
tile.kernel @sums_that_change_places(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %zero = arith.constant dense<0.0> : !sum
  %ring = tilegpu.channel 4 of [!buffer]
  %sums:2 = scf.for %i = %n to %n step %n iter_args(%y = %zero, %z = %zero) -> (!sum, !sum) : i64 {
    %b = tilegpu.take %ring : !buffer
    %0 = tilegpu.wgmma %b, %b, %z <down = 1, across = 1, blocks = 1, columns = 64> : !buffer, !buffer -> !sum
    %1 = tilegpu.wgmma %b, %b, %y <down = 1, across = 1, blocks = 1, columns = 64> : !buffer, !buffer -> !sum
    scf.yield %0, %1 : !sum, !sum
  }
}
