// One fragment shader for each output that is interpolated over a surface.

// A constant, so that other pipelines hold no `discard` and keep their early depth test.
override MASKED: bool = false;

// Called after the shading, whose derivatives need all four pixels of a quad.
fn apply_mask(surface: Surface) {
    if MASKED && !passes_mask(surface) {
        discard;
    }
}

fn premultiply(color: vec4f) -> vec4f {
    return vec4f(color.rgb * color.a, color.a);
}

@fragment
fn color(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    var color = base_color(surface);
    if view.lit != 0u && material.unlit == 0u {
        let normal = shading_normal(surface, front);
        let lit = lit_color(surface, color.rgb, normal);
        if CORNERS == 3u || !is_zero(normal) {
            color = vec4f(select(lit, tonemap(lit), view.tonemapped != 0u), color.a);
        }
    }
    apply_mask(surface);
    return premultiply(color);
}

@fragment
fn albedo(surface: Surface) -> @location(0) vec4f {
    let color = base_color(surface);
    apply_mask(surface);
    return premultiply(color);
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
fn bare_depth() {}

@fragment
fn masked_depth(surface: Surface) {
    apply_mask(surface);
}
