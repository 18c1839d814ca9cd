// The base colour as it is.
#pragma once
#include "include/fragment.cuh"

DEVICE float4 shade(const Fragment& fragment) {
    return fragment.base_color();
}
