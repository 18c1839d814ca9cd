// One fragment shader for each pass, except that of ids.

// A constant, so that other pipelines hold no `discard` and keep their early depth test.
override MASKED: bool = false;
override BLENDED: bool = false;

// Called after the shading, whose derivatives need all four pixels of a quad.
fn apply_mask(surface: Surface) {
    if MASKED && !passes_mask(surface) {
        discard;
    }
}

// Blend factors take straight colour; without them it goes to the image premultiplied.
fn outgoing(color: vec4f) -> vec4f {
    return select(vec4f(color.rgb * color.a, color.a), color, BLENDED);
}

fn is_wire(weights: vec3f) -> bool {
    let per_pixel = max(abs(dpdxFine(weights)), abs(dpdyFine(weights)));
    return CORNERS == 3u && any(weights <= 0.5 * view.wire_width * per_pixel);
}

fn shaded_color(surface: Surface, front: bool, tonemap: u32) -> vec4f {
    var color = base_color(surface);
    if view.lit != 0u && material.unlit == 0u {
        let normal = shading_normal(surface, front);
        let lit = lit_color(surface, color.rgb, normal);
        if CORNERS == 3u || !is_zero(normal) {
            color = vec4f(not_negative(tonemapped(lit, tonemap)), color.a);
        }
    }
    if view.wire_width > 0.0 && is_wire(surface.corner_weights) {
        color = vec4f(view.wire_color, 1.0);
    }
    apply_mask(surface);
    return outgoing(color);
}

@fragment
fn color(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return shaded_color(surface, front, view.tonemap);
}

@fragment
fn linear_color(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return shaded_color(surface, front, TONEMAP_NONE);
}

@fragment
fn albedo(surface: Surface) -> @location(0) vec4f {
    let color = base_color(surface);
    apply_mask(surface);
    return outgoing(color);
}

@fragment
fn normal(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let normal = direction(view.output_from_world * shading_normal(surface, front));
    apply_mask(surface);
    return vec4f(normal, 0.0);
}

@fragment
fn uv(surface: Surface) -> @location(0) vec4f {
    apply_mask(surface);
    return vec4f(surface.uvs.xy, 0.0, 0.0);
}

@fragment
fn barycentric(surface: Surface) -> @location(0) vec4f {
    apply_mask(surface);
    return vec4f(surface.corner_weights, 0.0);
}

@fragment
fn metallic(surface: Surface) -> @location(0) vec4f {
    let finish = texel(surface, METAL_ROUGH, metal_rough_texture, metal_rough_sampler);
    apply_mask(surface);
    return vec4f(saturate(material.metallic * finish.b));
}

@fragment
fn roughness(surface: Surface) -> @location(0) vec4f {
    let finish = texel(surface, METAL_ROUGH, metal_rough_texture, metal_rough_sampler);
    apply_mask(surface);
    return vec4f(saturate(material.roughness * finish.g));
}

@fragment
fn emission(surface: Surface) -> @location(0) vec4f {
    let color = texel(surface, EMISSIVE, emissive_texture, emissive_sampler).rgb;
    apply_mask(surface);
    return vec4f(material.emissive * color, 0.0);
}

fn pixel_index(surface: Surface) -> u32 {
    return u32(surface.position.y) * view.width + u32(surface.position.x);
}

@fragment
fn coverage(surface: Surface, @builtin(sample_mask) samples: u32) {
    if !MASKED || passes_mask(surface) {
        atomicOr(&counts[pixel_index(surface)], samples);
    }
}

@fragment
fn overdraw(surface: Surface) {
    if !MASKED || passes_mask(surface) {
        atomicAdd(&counts[pixel_index(surface)], 1u);
    }
}

@fragment
fn bare_depth() {}

@fragment
fn masked_depth(surface: Surface) {
    apply_mask(surface);
}
