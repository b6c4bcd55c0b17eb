// RUN: tric-opt %s --tilegpu-allocate-shared --verify-diagnostics

!kib32 = !tilegpu.shared<256x64xf16, inner 1, panel 256 x 128>
!tile = tensor<8x64xf16, #tilegpu.layout<rank 2, reg [(4, 1, 1)], lane [(16, 1, 4), (2, 0, 1)], warp [(4, 0, 2)]>>

// expected-error @below {{this kernel needs 262256 bytes of shared memory, but sm_90 has 232448}}
tile.kernel @ring_cannot_shrink_enough(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  tilegpu.launch blocks %n cluster %n threads 128
  // expected-note @below {{229488 bytes for the pipeline of this load}}
  %ring = tilegpu.channel 8 of [!kib32] {least_slots = 7 : i64}
  %x = arith.constant dense<1.0> : !tile
  // expected-note @below {{32768 bytes for this operand of a dot}}
  %a = tilegpu.to_shared %x : !tile -> !kib32
}
