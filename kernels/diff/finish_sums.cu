// Turns the integer sums of a repeatable gradient into floats. A thread is an element.
#include "diff/sums.cuh"

namespace diff {

DEVICE void finish(const Sums& sums, u32 index) {
    if (index >= sums.values.length) return;
    sums.values[index] = as_float(sums.integers[index], sums.values[index]);
}

} // namespace diff

EACH_THREAD(Sums, finish)
