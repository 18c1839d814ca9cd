// Lights, the environment and tone mapping, as in docs/shading.md. The host declares
// MIN_ROUGHNESS, HUGE_RATIO and the sky's FLOOR, HORIZON and ZENITH.

const PI = 3.14159265;

struct Point {
    eye_position: vec3f,
    normal: vec3f,
    to_camera: vec3f,
    nv: f32,
    diffuse: vec3f,
    f0: vec3f,
    roughness: f32,
    occlusion: f32,
}

fn fifth_power(x: f32) -> f32 {
    return x * x * x * x * x;
}

fn sky(y: f32, blur: f32) -> vec3f {
    let above = 0.5 + 0.5 * y * (1.0 + blur) / (abs(y) + blur);
    return mix(FLOOR, mix(HORIZON, ZENITH, saturate(y)), above);
}

fn environment(p: Point) -> vec3f {
    let alpha = p.roughness * p.roughness;
    let reflected = mix(reflect(-p.to_camera, p.normal), p.normal, alpha * alpha);
    let grazing = max(vec3f(1.0 - p.roughness), p.f0);
    let fresnel = (p.f0 + (grazing - p.f0) * fifth_power(1.0 - p.nv)) * (1.0 - 0.25 * alpha);
    return p.diffuse * (1.0 - fresnel) * sky(dot(p.normal, view.up), 4.0)
        + fresnel * sky(dot(reflected, view.up), 0.02 + 2.0 * alpha);
}

fn reflected_share(p: Point, to_light: vec3f, softness: f32) -> vec3f {
    let nl = max(dot(p.normal, to_light), 0.0);
    let half = direction(to_light + p.to_camera);
    let alpha = p.roughness * p.roughness;
    let a2 = min(alpha * alpha + softness, 1.0);
    let across = cross(p.normal, half);
    let nh = dot(p.normal, half);
    let spread = dot(across, across) + nh * nh * a2;
    let distribution = a2 / (spread * spread);
    let visibility = 0.5
        / (nl * sqrt(p.nv * p.nv * (1.0 - a2) + a2) + p.nv * sqrt(nl * nl * (1.0 - a2) + a2));
    let f = fifth_power(1.0 - dot(p.to_camera, half));
    let specular = mix(p.f0, vec3f(1.0), f) * distribution * visibility;
    let share = nl / PI * (p.diffuse * 0.96 * (1.0 - f) + specular);
    return select(vec3f(0.0), share, nl > 0.0 && spread > 0.0);
}

fn direct_light(p: Point, light: LightRecord) -> vec3f {
    var to_light = light.toward;
    var fade = select(1.0, p.occlusion, light.softness > 0.0);
    if light.has_position != 0u {
        let offset = light.eye_position - p.eye_position;
        let distance_squared = max(dot(offset, offset), 1e-30);
        to_light = direction(offset);
        let reach = distance_squared * light.inverse_range_squared;
        let cone = saturate(light.cone.x * dot(to_light, light.toward) + light.cone.y);
        fade *= saturate(1.0 - reach * reach) / distance_squared * cone * cone;
    }
    return light.intensity * fade * reflected_share(p, to_light, light.softness);
}

// On a huge element the corners' positions cancel each other, so the pixel and its depth stand in.
fn eye_position(surface: Surface) -> vec3f {
    let share = 2.0 * surface.position.xy * view.inverse_size;
    let clip = vec4f(share.x - 1.0, 1.0 - share.y, surface.position.z, 1.0) / surface.position.w;
    let is_huge = surface.reach * surface.position.w > HUGE_RATIO;
    return select(surface.eye_position, (view.eye_from_clip * clip).xyz, is_huge);
}

fn lit_color(surface: Surface, base: vec3f, normal: vec3f) -> vec3f {
    let metal_rough = texel(surface, METAL_ROUGH, metal_rough_texture, metal_rough_sampler);
    let occlusion = texel(surface, OCCLUSION, occlusion_texture, occlusion_sampler).r;
    let emissive = texel(surface, EMISSIVE, emissive_texture, emissive_sampler).rgb;
    let metallic = saturate(material.metallic * metal_rough.b);
    let position = eye_position(surface);
    let parallel = view.toward_camera;
    let to_camera = select(parallel, direction(-position), is_zero(parallel));
    let p = Point(
        position,
        normal,
        to_camera,
        max(abs(dot(normal, to_camera)), 1e-4),
        base * (1.0 - metallic),
        mix(vec3f(0.04), base, metallic),
        clamp(material.roughness * metal_rough.g, MIN_ROUGHNESS, 1.0),
        1.0 + material.occlusion_strength * (occlusion - 1.0),
    );
    var color = (emissive * material.emissive + p.occlusion * environment(p)) * view.exposure;
    for (var index = 0u; index < view.light_count; index++) {
        color += direct_light(p, view.lights[index]);
    }
    return color;
}

// Khronos PBR Neutral.
fn tonemap(color: vec3f) -> vec3f {
    let low = min(color.r, min(color.g, color.b));
    let c = color - select(0.04, low - 6.25 * low * low, low < 0.08);
    let peak = max(c.r, max(c.g, c.b));
    if peak <= 0.76 {
        return c;
    }
    let top = 1.0 - 0.24 * 0.24 / (peak - 0.52);
    return mix(vec3f(top), c * top / peak, 1.0 / (0.15 * (peak - top) + 1.0));
}
