// Lights and the sky on glTF's core material, as in docs/reference/shading.md. The host declares
// MIN_ROUGHNESS, HUGE_RATIO, ggx_loss, ggx_edge and the sky's FLOOR, HORIZON and ZENITH.

const PI = 3.14159265;

struct Point {
    eye_position: vec3f,
    normal: vec3f,
    to_camera: vec3f,
    nv: f32,
    roughness: f32,
    occlusion: f32,
    lobes: Lobes,
}

struct Lobes {
    // The glossy lobe's reflectance head on and edge on, with all its bounces.
    facing: vec3f,
    grazing: vec3f,
    // The shares of an even light that each lobe reflects.
    glossy: vec3f,
    diffuse: vec3f,
}

fn lobes(base: vec3f, metallic: f32, roughness: f32, nv: f32) -> Lobes {
    let alpha = roughness * roughness;
    let s = alpha / (nv + alpha);
    let loss = s * ggx_loss(s, alpha);
    let edge = fifth_power(saturate(1.0 - nv + ggx_edge(s, roughness)));
    // The metal's three channels, and the dielectric.
    let f0 = vec4f(base, 0.04);
    let gain = 1.0 / (1.0 - loss * saturate(mix(f0, vec4f(1.0), 1.0 / 21.0)));
    let facing = mix(vec3f(f0.a * gain.a), base * gain.rgb, metallic);
    let grazing = mix(vec3f(gain.a), gain.rgb, metallic);
    let entering = saturate(1.0 - mix(f0.a, 1.0, edge) * gain.a * (1.0 - loss));
    let glossy = mix(facing, grazing, edge) * (1.0 - loss);
    return Lobes(facing, grazing, glossy, base * (1.0 - metallic) * entering);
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
    return p.lobes.diffuse * sky(dot(p.normal, view.up), 4.0)
        + p.lobes.glossy * sky(dot(reflected, view.up), 0.02 + 2.0 * alpha);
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
    let specular = mix(p.lobes.facing, p.lobes.grazing, f) * distribution * visibility;
    let share = nl / PI * (p.lobes.diffuse + specular);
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

// Along the pixel's ray. Under multisampling, its position may lie beyond the horizon.
fn toward_camera(surface: Surface) -> vec3f {
    let share = 2.0 * surface.position.xy * view.inverse_size;
    let ray = view.eye_from_clip * vec4f(share.x - 1.0, 1.0 - share.y, 0.0, 1.0);
    return select(view.toward_camera, direction(-ray.xyz), is_zero(view.toward_camera));
}

fn lit_color(surface: Surface, base: vec3f, normal: vec3f) -> vec3f {
    let metal_rough = texel(surface, METAL_ROUGH, metal_rough_texture, metal_rough_sampler);
    let occlusion = texel(surface, OCCLUSION, occlusion_texture, occlusion_sampler).r;
    let emissive = texel(surface, EMISSIVE, emissive_texture, emissive_sampler).rgb;
    let metallic = saturate(material.metallic * metal_rough.b);
    let position = eye_position(surface);
    let to_camera = toward_camera(surface);
    let nv = max(abs(dot(normal, to_camera)), 1e-4);
    let roughness = clamp(material.roughness * metal_rough.g, MIN_ROUGHNESS, 1.0);
    let p = Point(
        position,
        normal,
        to_camera,
        nv,
        roughness,
        1.0 + material.occlusion_strength * (occlusion - 1.0),
        lobes(base, metallic, roughness, nv),
    );
    let ambient = p.occlusion * view.sky_strength * environment(p);
    var color = (emissive * material.emissive + ambient) * view.exposure;
    for (var index = 0u; index < view.light_count; index++) {
        color += direct_light(p, view.lights[index]);
    }
    return color;
}
