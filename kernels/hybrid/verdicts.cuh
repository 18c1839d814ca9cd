// What culling's verdicts mean for a cluster, and their record in a profiled or inspected frame.
#pragma once
#include "common/tally.cuh"
#include "hybrid/bounds.cuh"

DEVICE bool may_show(Verdict verdict) {
    return verdict == Verdict::Unclipped || verdict == Verdict::Unknown;
}

// Notes the last verdict on `count` clusters of the group `placed`, from its `first`.
DEVICE void note_clusters(const HybridParams& params, u32 placed, u32 first, u32 count,
                          Verdict verdict) {
    if (!FULL || !params.frame.tally.length) return;
    const u8 fate = may_show(verdict)                    ? 0
                    : verdict == Verdict::Outside        ? 1
                    : verdict == Verdict::BetweenSamples ? 2
                                                         : 3;
    TALLY(params.frame, clusters_drawn, fate == 0 ? count : 0);
    TALLY(params.frame, clusters_outside, fate == 1 ? count : 0);
    TALLY(params.frame, clusters_between_samples, fate == 2 ? count : 0);
    TALLY(params.frame, clusters_hidden, fate == 3 ? count : 0);
    const u64 start = u64(params.part.first_item + placed) * GROUP_CLUSTERS + first;
    for (u32 cluster = 0; cluster < count && params.fates.length; cluster++)
        params.fates[start + cluster] = fate;
}
