// The fragment shaders of the `triangle` output. They need the primitive index, which not every
// adapter has.

@fragment
fn bare_id(bare: Bare, @builtin(primitive_index) element: u32) -> @location(0) u32 {
    return bare.first_id + element;
}

@fragment
fn masked_id(surface: Surface, @builtin(primitive_index) element: u32) -> @location(0) u32 {
    apply_mask(surface);
    return surface.first_id + element;
}
