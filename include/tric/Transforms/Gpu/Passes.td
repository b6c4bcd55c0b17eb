include "mlir/Pass/PassBase.td"

class GpuPass<string name> : Pass<"tilegpu-" # name, "::tric::tile::KernelOp"> {
  let dependentDialects = ["::tric::gpu::TileGpuDialect"];
}

def AnnotateAccesses : GpuPass<"annotate-accesses"> {
  let summary = "Record how each global access may be vectorized";
  let description = [{
    Sets `tilegpu.access` from the contiguity and range analyses, while program ids and loops are
    still as the source wrote them. Also sets `tilegpu.phase` on shifted loads, `tilegpu.run` on
    comparisons, and `tile.brief` on a kernel with more than 256 accesses of tiles.
  }];
}

def FoldRowMasks : GpuPass<"fold-row-masks"> {
  let summary = "Turn a mask that keeps a tile's first rows into bounds that TMA can check";
  let description = [{
    It applies in kernels with a `tile.dot`, to slices of tensors of up to rank 3 whose offsets
    are known not to be negative. The new tensor has two more axes, and addresses that wrap.
  }];
}

def ChooseWarps : GpuPass<"choose-warps"> {
  let summary = "Give a kernel a number of computing warps, unless its schedule has one";
}

def ExpandDots : GpuPass<"expand-dots"> {
  let summary = "Rewrite dots that are too large, or whose precision no instruction has";
  let description = [{
    Needs the number of warps. A dot whose operands would not fit in shared memory is cut along K,
    and if need be along its other axes. A `tf32x3` dot becomes three `tf32` dots. An 8-bit float dot
    starts from zero and is added to its accumulator afterwards, unless its precision is `fast`.
  }];
}

def StageOperands : GpuPass<"stage-operands"> {
  let summary = "Choose each dot's instruction, and put its operands in shared memory";
  let description = [{
    Needs the number of warps. Replaces each `tile.dot` with a `tilegpu.wgmma` or `tilegpu.mma`. A
    tile is written to shared memory once, where it is defined; its transposes, and a load's slices
    and reshapes, are views. A left operand that comes from another dot stays in registers, and so
    may an operand that the loop decodes.
  }];
}

def PipelineLoads : GpuPass<"pipeline-loads"> {
  let summary = "Choose the loads that are made ahead of time";
  let description = [{
    Takes the loads that feed a dot or share its loop, if a producer can compute their place without
    the consumers. Each becomes a `tilegpu.tma_load` where TMA can do it, and otherwise, in a loop, a
    `tilegpu.async_load`. The general variant gets a producer only if that has the registers to
    realign rows. On a target with no producer, each becomes a `tilegpu.async_load` for
    `tilegpu-form-rings`. No load is chosen that an acquire may come before.
  }];
}

def PipelineEpilogues : GpuPass<"pipeline-epilogues"> {
  let summary = "Let the producer make the loads that follow a pipelined loop";
  let description = [{
    Each becomes one or more `tilegpu.tma_load`s that are marked `tilegpu.guest`: they take their
    turns in that loop's channel. A column of words that TMA cannot load is read before the loop.
  }];
}

def PrefetchLoads : GpuPass<"prefetch-loads"> {
  let summary = "Make a pipelined loop's small loads one iteration early";
  let description = [{
    For those that no channel took, such as a column of scales, whose place follows from the counter.
    The same goes for a loop that only spreads a few loaded vectors over large tiles. In a loop with
    no dot that reduces its tiles and carries one, loads get `tilegpu.looks_ahead`.
  }];
}

def MapGrid : GpuPass<"map-grid"> {
  let summary = "Map programs to blocks";
  let description = [{
    Adds the `tilegpu.launch`, and replaces program ids. A kernel with pipelined loads becomes
    persistent if its programs do equal work, walks a grid of tiles in bands, and pairs neighbours
    in clusters to share loads. Afterwards everything that is launch-invariant stands first.
  }];
}

def ComputeOnHost : GpuPass<"compute-on-host"> {
  let summary = "Move launch-invariant divisions to the stub";
  let description = [{
    The stub computes quotients that are launch-invariant, and a multiplier for each launch-invariant
    divisor of a small number. `tile.num_sms` comes from it too. So do the launch-invariant math
    functions of a kernel whose sizes, grid or requirements depend on one.
  }];
}

def OrderDots : GpuPass<"order-dots"> {
  let summary = "Order a loop's dots so that the tensor cores have work while results are used";
  let description = [{
    Two dots whose results the iteration needs start together, if the registers allow. Those that only
    add to a sum are queued behind them. No rounding changes.
  }];
}

def DelayLastDot : GpuPass<"delay-last-dot"> {
  let summary = "Run the last dot of a dot, math, dot loop one iteration late";
  let description = [{
    The math then overlaps that dot. The loop's first head and last tail are peeled, and no rounding
    changes.
  }];
}

def FormChannels : GpuPass<"form-channels"> {
  let summary = "Split a kernel into a producer and consumers, joined by channels";
  let description = [{
    Each pipelined load becomes a `tilegpu.take` in the consumer, and a `tilegpu.fill` or
    `tilegpu.copy` in a clone of the control flow and addresses that it needs. Slots are released by
    `tilegpu-schedule-dots`.
  }];
}

def ScheduleDots : GpuPass<"schedule-dots"> {
  let summary = "Wait for each wgmma as late as possible, and release slots after their last reader";
  let description = [{
    A wgmma is waited for at the first use of its result. One whose result only accumulates across a
    loop stays in flight into the next iteration.
  }];
}

def AssignLayouts : GpuPass<"assign-layouts"> {
  let summary = "Give every tile a layout";
  let description = [{
    Dots choose first, then memory accesses, and the choices spread through the operations between.
    Index tiles are computed again in each layout that wants them; other tiles are converted.
  }];
}

def DeferReductions : GpuPass<"defer-reductions"> {
  let summary = "Let each thread keep its own part of a sum or extreme until the loop ends";
  let description = [{
    Needs layouts. Applies to a loop's variable that is only scaled and combined with reductions. The
    loop then has no shuffle or barrier for it. This reorders a sum.
  }];
}

def UseTmaStores : GpuPass<"use-tma-stores"> {
  let summary = "Store tensor-core results by TMA";
  let description = [{ Needs layouts. Applies to a tensor that the kernel stores to once, or only adds to. }];
}

def HoldOperands : GpuPass<"hold-operands"> {
  let summary = "Read the left operand of a loop's `mma.sync` once, if it never changes";
  let description = [{ Needs layouts. Applies where the registers suffice, and frees the buffer. }];
}

def FlattenLoops : GpuPass<"flatten-loops"> {
  let summary = "Merge a short loop that loads ahead with the loop around it";
  let description = [{ Its rings then stay full from one outer iteration to the next. }];
}

def FormRings : GpuPass<"form-rings"> {
  let summary = "Have the computing warps issue their own copies ahead, where there is no producer";
  let description = [{
    Needs layouts. A `tilegpu.async_load` in a `for` loop whose place follows from the counter is
    copied some iterations early, to a ring with as many slots as shared memory has room for. Any
    other is copied where it stands, and waited for at its first reader.
  }];
}

def StaggerMma : GpuPass<"stagger-mma"> {
  let summary = "Read each step of a loop's last `mma.sync` while the one before it is multiplied";
  let description = [{
    Needs rings. The last step is carried in registers past the next iteration's barrier, and the
    copies are spread between the steps. The order of the sum stays.
  }];
}

def BatchLoads : GpuPass<"batch-loads"> {
  let summary = "Start neighbouring realigned loads together";
  let description = [{
    Needs layouts. A realigned load ends in branches that wait for it, and `ptxas` moves no later
    load above those. So loads with only arithmetic between them are brought together, as far as
    registers allow, and all but the first are marked `tilegpu.batched`.
  }];
}

def AllocateShared : GpuPass<"allocate-shared"> {
  let summary = "Place buffers, scratch and channels in shared memory";
  let description = [{
    Sets `tilegpu.offset` and the launch's size. Buffers whose lives do not overlap share memory,
    and channels shrink until everything fits. If nothing helps, the error lists the buffers.
  }];
}

def InsertBarriers : GpuPass<"insert-barriers"> {
  let summary = "Order the threads' accesses to shared and global memory";
  let description = [{
    Needs the allocation. Afterwards the threads of a block behave as the one thread of the source.
    A variant that may have guards gets one that an input is not an output of another rank, where that
    saves a barrier.
  }];
}

def TakeTurns : GpuPass<"take-turns"> {
  let summary = "Make the warpgroups issue their dots in turn";
  let description = [{
    Needs the barriers. In a loop of dots and math, one warpgroup's math then runs while another's
    dots do.
  }];
}
