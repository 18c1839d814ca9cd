// Textures and normals, as in docs/reference/shading.md.

fn has_texture(slot: i32) -> bool {
    return material.textures[slot].present != 0u;
}

fn coordinates(surface: Surface, slot: i32) -> vec2f {
    let record = material.textures[slot];
    let uv = vec3f(select(surface.uvs.xy, surface.uvs.zw, record.uv_set != 0u), 1.0);
    return vec2f(dot(record.u_row, uv), dot(record.v_row, uv));
}

fn texel(surface: Surface, slot: i32, picture: texture_2d<f32>, filtering: sampler) -> vec4f {
    if !has_texture(slot) {
        return vec4f(1.0);
    }
    return textureSample(picture, filtering, coordinates(surface, slot));
}

// Takes NaN to 0 too.
fn not_negative(color: vec3f) -> vec3f {
    return select(vec3f(0.0), color, color > vec3f(0.0));
}

// Straight alpha.
fn base_color(surface: Surface) -> vec4f {
    let factor = material.base_color * surface.color;
    let color = texel(surface, BASE, base_texture, base_sampler) * factor;
    let alpha = select(1.0, saturate(color.a), material.keeps_alpha != 0u);
    return vec4f(not_negative(color.rgb), select(view.opacity, alpha, view.opacity < 0.0));
}

// A unit vector, or zero. Scaling first keeps the squares within f32 in scenes of any size.
fn direction(vector: vec3f) -> vec3f {
    let largest = max(abs(vector.x), max(abs(vector.y), abs(vector.z)));
    return select(vec3f(0.0), normalize(vector / largest), largest > 0.0);
}

fn is_zero(vector: vec3f) -> bool {
    return all(vector == vec3f(0.0));
}

// The normal that lighting uses. It is zero on a line or point without normals.
fn shading_normal(surface: Surface, front: bool) -> vec3f {
    let side = select(-1.0, 1.0, front);
    let dx = dpdxFine(surface.eye_position);
    let dy = dpdyFine(surface.eye_position);
    var normal = direction(surface.normal);
    if CORNERS != 3u {
        return normal;
    }
    if is_zero(normal) {
        normal = direction(cross(direction(dy), direction(dx))) * side;
    }
    if has_texture(NORMAL) {
        normal = mapped_normal(surface, normal, dx, dy);
    }
    return normal * side;
}

// `dx` and `dy` are the position's change per pixel.
fn mapped_normal(surface: Surface, normal: vec3f, dx: vec3f, dy: vec3f) -> vec3f {
    let uv = coordinates(surface, NORMAL);
    let mapped = 2.0 * textureSample(normal_texture, normal_sampler, uv).xyz - 1.0;
    let uv_dx = dpdxFine(uv);
    let uv_dy = dpdyFine(uv);
    var along_u = surface.tangent.xyz;
    var handedness = surface.tangent.w;
    if is_zero(along_u) {
        let orientation = sign(uv_dx.x * uv_dy.y - uv_dy.x * uv_dx.y);
        along_u = direction(dx * uv_dy.y - dy * uv_dx.y) * orientation;
        handedness = -dot(normal, cross(direction(dx), direction(dy))) * orientation;
    }
    let tangent = direction(along_u - normal * dot(normal, along_u));
    let bitangent = cross(normal, tangent) * select(1.0, -1.0, handedness < 0.0);
    let across = (tangent * mapped.x + bitangent * mapped.y) * material.normal_scale;
    let result = direction(across + normal * mapped.z);
    return select(result, normal, is_zero(result));
}
