// The base colour as it is.

DEVICE float4 shade(const Fragment& fragment) {
    return fragment.base_color();
}
