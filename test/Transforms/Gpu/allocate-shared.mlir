// RUN: tric-opt %s --tilegpu-allocate-shared | FileCheck %s

!kib1 = !tilegpu.shared<8x64xf16, inner 1, panel 8 x 128>
!kib8 = !tilegpu.shared<64x64xf16, inner 1, panel 64 x 128>
!kib32 = !tilegpu.shared<256x64xf16, inner 1, panel 256 x 128>
!tile = tensor<8x64xf16, #tilegpu.layout<rank 2, reg [(4, 1, 1)], lane [(16, 1, 4), (2, 0, 1)], warp [(4, 0, 2)]>>

// CHECK-LABEL: @successive_buffers_share(
// CHECK:       tilegpu.launch {{.*}}shared_bytes = 8192
// CHECK:       tilegpu.to_shared {{.*}}offset = 0
// CHECK:       tilegpu.to_shared {{.*}}offset = 0
tile.kernel @successive_buffers_share(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  tilegpu.launch blocks %n cluster %n threads 128
  %x = arith.constant dense<1.0> : !tile
  %a = tilegpu.to_shared %x : !tile -> !kib8
  %0 = tilegpu.from_shared %a : !kib8 -> !tile
  %b = tilegpu.to_shared %x : !tile -> !kib8
  %1 = tilegpu.from_shared %b : !kib8 -> !tile
}

// CHECK-LABEL: @small_buffers_do_not(
// CHECK:       tilegpu.to_shared {{.*}}offset = 0
// CHECK:       tilegpu.to_shared {{.*}}offset = 1024
tile.kernel @small_buffers_do_not(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  tilegpu.launch blocks %n cluster %n threads 128
  %x = arith.constant dense<1.0> : !tile
  %a = tilegpu.to_shared %x : !tile -> !kib1
  %0 = tilegpu.from_shared %a : !kib1 -> !tile
  %b = tilegpu.to_shared %x : !tile -> !kib1
  %1 = tilegpu.from_shared %b : !kib1 -> !tile
}

// CHECK-LABEL: @small_buffers_keep_apart_within_a_large_one(
// CHECK:       tilegpu.launch {{.*}}shared_bytes = 8192
// CHECK:       tilegpu.to_shared {{.*}}offset = 0
// CHECK:       tilegpu.to_shared {{.*}}offset = 1024
// CHECK:       tilegpu.to_shared {{.*}}offset = 0
tile.kernel @small_buffers_keep_apart_within_a_large_one(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  tilegpu.launch blocks %n cluster %n threads 128
  %x = arith.constant dense<1.0> : !tile
  %a = tilegpu.to_shared %x : !tile -> !kib1
  %0 = tilegpu.from_shared %a : !kib1 -> !tile
  %b = tilegpu.to_shared %x : !tile -> !kib1
  %1 = tilegpu.from_shared %b : !kib1 -> !tile
  %c = tilegpu.to_shared %x : !tile -> !kib8
  %2 = tilegpu.from_shared %c : !kib8 -> !tile
}

// CHECK-LABEL: @but_not_at_the_cost_of_more_memory(
// CHECK:       tilegpu.launch {{.*}}shared_bytes = 9216
// CHECK:       tilegpu.to_shared {{.*}}offset = 0
// CHECK:       tilegpu.to_shared {{.*}}offset = 8192
// CHECK:       tilegpu.to_shared {{.*}}offset = 8192
tile.kernel @but_not_at_the_cost_of_more_memory(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  tilegpu.launch blocks %n cluster %n threads 128
  %x = arith.constant dense<1.0> : !tile
  %c = tilegpu.to_shared %x : !tile -> !kib8
  %a = tilegpu.to_shared %x : !tile -> !kib1
  %0 = tilegpu.from_shared %a : !kib1 -> !tile
  %b = tilegpu.to_shared %x : !tile -> !kib1
  %1 = tilegpu.from_shared %b : !kib1 -> !tile
  %2 = tilegpu.from_shared %c : !kib8 -> !tile
}

// CHECK-LABEL: @view_keeps_its_buffer_alive(
// CHECK:       tilegpu.launch {{.*}}shared_bytes = 16384
// CHECK:       tilegpu.to_shared {{.*}}offset = 0
// CHECK:       tilegpu.to_shared {{.*}}offset = 8192
tile.kernel @view_keeps_its_buffer_alive(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  tilegpu.launch blocks %n cluster %n threads 128
  %x = arith.constant dense<1.0> : !tile
  %a = tilegpu.to_shared %x : !tile -> !kib8
  %view = tilegpu.view %a + 1024 : !kib8 -> !kib8
  %b = tilegpu.to_shared %x : !tile -> !kib8
  %0 = tilegpu.from_shared %b : !kib8 -> !tile
  %1 = tilegpu.from_shared %view : !kib8 -> !tile
}

// CHECK-LABEL: @next_iteration_reads_it_again(
// CHECK:       tilegpu.to_shared {{.*}}offset = 0
// CHECK:       tilegpu.to_shared {{.*}}offset = 8192
tile.kernel @next_iteration_reads_it_again(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  tilegpu.launch blocks %n cluster %n threads 128
  %x = arith.constant dense<1.0> : !tile
  %a = tilegpu.to_shared %x : !tile -> !kib8
  scf.for %i = %n to %n step %n : i64 {
    %0 = tilegpu.from_shared %a : !kib8 -> !tile
    %b = tilegpu.to_shared %0 : !tile -> !kib8
    %1 = tilegpu.from_shared %b : !kib8 -> !tile
  }
}

// Slots come first, then buffers, then 16 bytes of barriers for each slot.
// CHECK-LABEL: @ring_that_fits(
// CHECK:       tilegpu.launch {{.*}}shared_bytes = 139328
// CHECK-NEXT:  tilegpu.channel 4 of {{.*}} {tilegpu.barriers = 139264 : i64, tilegpu.offset = 0 : i64}
// CHECK:       tilegpu.to_shared {{.*}}offset = 131072
tile.kernel @ring_that_fits(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  tilegpu.launch blocks %n cluster %n threads 128
  %ring = tilegpu.channel 4 of [!kib32]
  %x = arith.constant dense<1.0> : !tile
  %a = tilegpu.to_shared %x : !tile -> !kib8
}

// A block has 227 KiB, which is 7 of these slots.
// CHECK-LABEL: @longest_ring_shrinks(
// CHECK:       tilegpu.channel 5 of
// CHECK-NEXT:  tilegpu.channel 2 of
tile.kernel @longest_ring_shrinks(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  tilegpu.launch blocks %n cluster %n threads 128
  %long = tilegpu.channel 8 of [!kib32]
  %short = tilegpu.channel 2 of [!kib32]
}

// CHECK-LABEL: @ring_keeps_its_least_slots(
// CHECK:       tilegpu.channel 6 of
// CHECK-NEXT:  tilegpu.channel 1 of
tile.kernel @ring_keeps_its_least_slots(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  tilegpu.launch blocks %n cluster %n threads 128
  %long = tilegpu.channel 8 of [!kib32] {least_slots = 6 : i64}
  %short = tilegpu.channel 2 of [!kib32]
}

// CHECK-LABEL: @two_resident_blocks_get_half_each(
// CHECK:       tilegpu.channel 3 of
tile.kernel @two_resident_blocks_get_half_each(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  tilegpu.launch blocks %n cluster %n threads 128 {resident = 2 : i64}
  %ring = tilegpu.channel 8 of [!kib32]
}
