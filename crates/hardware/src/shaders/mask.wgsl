// Alpha masks decide ids, so they use the software sampler of docs/reference/shading.md, not texture units.

// The values of MaterialRecord's base_wrap and base_filters.
const MIRROR = 1u;
const CLAMP = 2u;
const NEAREST = 1u;
const LINEAR = 2u;

fn alpha_at(place: vec2f, size: vec2f, level: u32) -> f32 {
    let in_pair = place - 2.0 * size * floor((place + 0.5) / (2.0 * size));
    let repeated = select(in_pair, in_pair - size, in_pair >= size);
    let mirrored = min(in_pair, 2.0 * size - 1.0 - in_pair);
    let tiled = select(repeated, mirrored, material.base_wrap == vec2u(MIRROR));
    let wrapped = select(tiled, place, material.base_wrap == vec2u(CLAMP));
    return textureLoad(base_texture, vec2u(clamp(wrapped, vec2f(0.0), size - 1.0)), level).a;
}

fn alpha_in_level(uv: vec2f, level: u32, filtering: u32) -> f32 {
    let size = vec2f(max(textureDimensions(base_texture) >> vec2u(level), vec2u(1u)));
    if filtering == NEAREST {
        return alpha_at(floor(uv * size), size, level);
    }
    let low = floor(uv * size - 0.5);
    let t = uv * size - 0.5 - low;
    let left = vec2f(alpha_at(low, size, level), alpha_at(low + vec2f(0.0, 1.0), size, level));
    let right = vec2f(alpha_at(low + vec2f(1.0, 0.0), size, level), alpha_at(low + 1.0, size, level));
    let rows = left + (right - left) * t.x;
    return rows.x + (rows.y - rows.x) * t.y;
}

fn texture_alpha(uv: vec2f, inverse_w: f32) -> f32 {
    let size = vec2f(textureDimensions(base_texture));
    // uv / w and 1 / w are linear in the image, so their differences give the exact derivatives.
    let dx = (dpdxFine(uv * inverse_w) - uv * dpdxFine(inverse_w)) / inverse_w * size;
    let dy = (dpdyFine(uv * inverse_w) - uv * dpdyFine(inverse_w)) / inverse_w * size;
    let major = max(dot(dx, dx), dot(dy, dy));
    let filtering = select(material.base_filters.y, material.base_filters.x, major <= 1.0);
    let wanted = f32(bitcast<i32>(major) - bitcast<i32>(1.0f)) * 0x1p-24f;
    var level = clamp(wanted, 0.0, f32(textureNumLevels(base_texture) - 1u));
    if material.base_filters.z != LINEAR {
        level = select(0.0, floor(level + 0.5), material.base_filters.z == NEAREST);
    }
    var alpha = alpha_in_level(uv, u32(level), filtering);
    if fract(level) > 0.0 {
        alpha += (alpha_in_level(uv, u32(level) + 1u, filtering) - alpha) * fract(level);
    }
    return alpha;
}

fn passes_mask(surface: Surface) -> bool {
    var alpha = 1.0;
    if has_texture(BASE) {
        alpha = texture_alpha(coordinates(surface, BASE), surface.position.w);
    }
    return alpha * material.base_color.a * surface.color.a >= material.cutoff;
}
