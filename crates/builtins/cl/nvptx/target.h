// The files of this folder replace functions of the library when a kernel is compiled for an NVIDIA GPU.
// Some are the common source again, under these settings.
#pragma once

#include "intrinsics.h"
#include "overloads.h"

#define FOR_GPU
// A warp holds one sub-group, or several if the kernel requires smaller ones.
#define LANES __bh_sub_group_size()
#define SHUFFLE_LANE lane()
// The threads of a warp part at a branch, and need not have met again.
#define CONVERGE() __bh_sub_group_barrier()
// An image's description is a parameter of the kernel.
#define IMAGE_SPACE generic
// A fence costs as much as the exchange, and kernels for GPUs bring their own.
#define EXCHANGE_ORDER __ATOMIC_RELAXED
#define FAILURE_ORDER __ATOMIC_RELAXED

#define NVVM(name) __asm("llvm.nvvm." name)
