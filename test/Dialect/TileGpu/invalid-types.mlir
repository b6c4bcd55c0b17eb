// RUN: tric-opt %s --split-input-file --verify-diagnostics

// Too few lanes.
// expected-error @below {{a layout needs 32 lanes, and each axis's digits must form a mixed radix}}
#layout = #tilegpu.layout<rank 1, reg [], lane [(16, 0, 1)], warp []>

// -----

// A gap between two digits.
// expected-error @below {{a layout needs 32 lanes, and each axis's digits must form a mixed radix}}
#layout = #tilegpu.layout<rank 1, reg [(2, 0, 1)], lane [(32, 0, 4)], warp []>

// -----

// Two digits with one stride.
// expected-error @below {{a layout needs 32 lanes, and each axis's digits must form a mixed radix}}
#layout = #tilegpu.layout<rank 1, reg [(2, 0, 1)], lane [(32, 0, 1)], warp []>

// -----

// An axis that the layout lacks.
// expected-error @below {{a layout needs 32 lanes, and each axis's digits must form a mixed radix}}
#layout = #tilegpu.layout<rank 1, reg [], lane [(32, 1, 1)], warp []>

// -----

// A digit with no values.
// expected-error @below {{a layout needs 32 lanes, and each axis's digits must form a mixed radix}}
#layout = #tilegpu.layout<rank 1, reg [(0, 0, 32)], lane [(32, 0, 1)], warp []>

// -----

// A negative rank.
// expected-error @below {{a layout needs 32 lanes, and each axis's digits must form a mixed radix}}
#layout = #tilegpu.layout<rank -1, reg [], lane [(32)], warp []>

// -----

// A huge rank.
// expected-error @below {{a layout needs 32 lanes, and each axis's digits must form a mixed radix}}
#layout = #tilegpu.layout<rank 1000000000000, reg [], lane [(32)], warp []>

// -----

// No rank.
// expected-error @below {{expected 'rank'}}
#layout = #tilegpu.layout<reg [], lane [(32)], warp []>

// -----

// Levels out of order.
// expected-error @below {{expected 'reg'}}
#layout = #tilegpu.layout<rank 1, lane [(32)], reg [], warp []>

// -----

// A digit with no size.
// expected-error @below {{expected integer value}}
#layout = #tilegpu.layout<rank 1, reg [()], lane [(32)], warp []>

// -----

// A digit with no stride.
// expected-error @below {{expected ','}}
#layout = #tilegpu.layout<rank 1, reg [], lane [(32, 0)], warp []>

// -----

// A digit with too much.
// expected-error @below {{expected ')'}}
#layout = #tilegpu.layout<rank 1, reg [], lane [(32, 0, 1, 1)], warp []>

// -----

// A fourth level.
// expected-error @below {{expected '>'}}
#layout = #tilegpu.layout<rank 1, reg [], lane [(32)], warp [], block []>

// -----

// An access that lacks a field.
// expected-error @below {{expected ','}}
#access = #tilegpu.access<axis = 0, run = 1, width = 1, inside = 0>

// -----

// A split with an unknown field.
// expected-error @below {{duplicate or unknown struct parameter name: rows}}
#split = #tilegpu.split<down = 1, across = 1, blocks = 1, rows = 64>

// -----

// An inner axis past the last.
// expected-error @below {{a shared buffer holds numbers, and its inner axis must exist}}
!shared = !tilegpu.shared<8x64xf16, inner 2, panel 8 x 128>

// -----

// A negative inner axis.
// expected-error @below {{a shared buffer holds numbers, and its inner axis must exist}}
!shared = !tilegpu.shared<8x64xf16, inner -1, panel 8 x 128>

// -----

// An empty inner axis.
// expected-error @below {{a shared buffer holds numbers, and its inner axis must exist}}
!shared = !tilegpu.shared<8x0xf16, inner 1, panel 8 x 128>

// -----

// Pointers.
// expected-error @below {{a shared buffer holds numbers, and its inner axis must exist}}
!shared = !tilegpu.shared<8x64x!tile.ptr<f16>, inner 1, panel 8 x 128>

// -----

// Rows that no swizzle has.
// expected-error @below {{a panel has rows of 32, 64 or 128 bytes}}
!shared = !tilegpu.shared<8x64xf16, inner 1, panel 8 x 48>

// -----

// Rows that are no multiple of 8.
// expected-error @below {{a panel has rows of 32, 64 or 128 bytes}}
!shared = !tilegpu.shared<8x64xf16, inner 1, panel 12 x 128>

// -----

// Fewer rows than the tile has.
// expected-error @below {{a panel has rows of 32, 64 or 128 bytes}}
!shared = !tilegpu.shared<16x64xf16, inner 1, panel 8 x 128>

// -----

// A side that is not known.
// expected-error @below {{expected static shape}}
!shared = !tilegpu.shared<?x64xf16, inner 1, panel 8 x 128>

// -----

// No inner axis.
// expected-error @below {{expected 'inner'}}
!shared = !tilegpu.shared<8x64xf16, panel 8 x 128>

// -----

// No row size.
// expected-error @below {{expected 'x'}}
!shared = !tilegpu.shared<8x64xf16, inner 1, panel 8>
