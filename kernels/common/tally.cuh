// Counters for profiled frames. Only a kernel's FULL variant has them.
#pragma once
#include "common/layouts.cuh"

#if FULL && !QUEUE_ONLY
#define TALLY(frame, name, amount)                                                                 \
    do {                                                                                           \
        const u64 tally_amount = (amount);                                                         \
        if ((frame).tally.length && tally_amount) atomicAdd(&(frame).tally[0].name, tally_amount); \
    } while (false)
#else
#define TALLY(frame, name, amount) ((void)0)
#endif
