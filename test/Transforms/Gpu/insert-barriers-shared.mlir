// RUN: tric-opt %s --tilegpu-insert-barriers | FileCheck %s --implicit-check-not=tilegpu.barrier --implicit-check-not=tilegpu.proxy_fence

!buffer = !tilegpu.shared<64x64xf16, inner 1, panel 64 x 128>
!tile = tensor<64x64xf16>

// CHECK-LABEL: @read_after_write(
// CHECK:       tilegpu.to_shared
// CHECK-NEXT:  tilegpu.to_shared
// CHECK-NEXT:  tilegpu.barrier
// CHECK-NEXT:  tilegpu.from_shared
// CHECK-NEXT:  tilegpu.from_shared
tile.kernel @read_after_write(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %x = arith.constant dense<1.0> : !tile
  %a = tilegpu.to_shared %x {tilegpu.offset = 0} : !tile -> !buffer
  %b = tilegpu.to_shared %x {tilegpu.offset = 8192} : !tile -> !buffer
  %0 = tilegpu.from_shared %a : !buffer -> !tile
  %1 = tilegpu.from_shared %b : !buffer -> !tile
}

// CHECK-LABEL: @reused_address(
// CHECK:       tilegpu.barrier
// CHECK-NEXT:  tilegpu.from_shared
// CHECK-NEXT:  tilegpu.to_shared {{.*}}offset = 16384
// CHECK-NEXT:  tilegpu.barrier
// CHECK-NEXT:  tilegpu.to_shared {{.*}}offset = 7168
tile.kernel @reused_address(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %x = arith.constant dense<1.0> : !tile
  %a = tilegpu.to_shared %x {tilegpu.offset = 0} : !tile -> !buffer
  %0 = tilegpu.from_shared %a : !buffer -> !tile
  %apart = tilegpu.to_shared %x {tilegpu.offset = 16384} : !tile -> !buffer
  %overlapping = tilegpu.to_shared %x {tilegpu.offset = 7168} : !tile -> !buffer
}

// CHECK-LABEL: @next_iteration_overwrites(
// CHECK:       scf.for
// CHECK-NEXT:    tilegpu.barrier
// CHECK-NEXT:    tilegpu.to_shared
// CHECK-NEXT:    tilegpu.barrier
// CHECK-NEXT:    tilegpu.from_shared
tile.kernel @next_iteration_overwrites(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %x = arith.constant dense<1.0> : !tile
  scf.for %i = %n to %n step %n : i64 {
    %a = tilegpu.to_shared %x {tilegpu.offset = 0} : !tile -> !buffer
    %0 = tilegpu.from_shared %a : !buffer -> !tile
  }
}

// CHECK-LABEL: @branch_and_loop_may_be_skipped(
// CHECK:       scf.if
// CHECK-NEXT:    tilegpu.barrier
// CHECK:       scf.for
// CHECK-NEXT:    tilegpu.barrier
// CHECK:       }
// CHECK-NEXT:  tilegpu.barrier
// CHECK-NEXT:  tilegpu.from_shared
tile.kernel @branch_and_loop_may_be_skipped(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">},
                                            %c: i1 {tile.param = #tile.param<"c", in scalar "bool">}) {
  tile.grid %n, %n, %n
  %x = arith.constant dense<1.0> : !tile
  %a = tilegpu.to_shared %x {tilegpu.offset = 0} : !tile -> !buffer
  scf.if %c {
    %0 = tilegpu.from_shared %a : !buffer -> !tile
  }
  scf.for %i = %n to %n step %n : i64 {
    %0 = tilegpu.from_shared %a : !buffer -> !tile
  }
  %1 = tilegpu.from_shared %a : !buffer -> !tile
}

// CHECK-LABEL: @wgmma_needs_a_proxy_fence(
// CHECK:       tilegpu.to_shared
// CHECK-NEXT:  tilegpu.proxy_fence
// CHECK-NEXT:  tilegpu.view
// CHECK-NEXT:  tilegpu.barrier
// CHECK-NEXT:  tilegpu.wgmma
tile.kernel @wgmma_needs_a_proxy_fence(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %x = arith.constant dense<1.0> : !tile
  %zero = arith.constant dense<0.0> : tensor<64x64xf32>
  %a = tilegpu.to_shared %x {tilegpu.offset = 0} : !tile -> !buffer
  %view = tilegpu.view %a + 0 : !buffer -> !buffer
  %0 = tilegpu.wgmma %x, %view, %zero <down = 1, across = 1, blocks = 1, columns = 64> : !tile, !buffer -> tensor<64x64xf32>
}

// CHECK-LABEL: @channel_guards_its_own_slots(
tile.kernel @channel_guards_its_own_slots(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %ring = tilegpu.channel 2 of [!buffer] {tilegpu.offset = 0}
  scf.for %i = %n to %n step %n : i64 {
    %a = tilegpu.take %ring : !buffer
    %0 = tilegpu.from_shared %a : !buffer -> !tile
    tilegpu.release %ring keep 0
  }
}
