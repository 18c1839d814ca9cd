// The tone maps of docs/reference/shading.md. The host declares the TONEMAP_ values.

// Khronos PBR Neutral.
fn neutral(color: vec3f) -> vec3f {
    let low = min(color.r, min(color.g, color.b));
    let c = color - select(0.04, low - 6.25 * low * low, low < 0.08);
    let peak = max(c.r, max(c.g, c.b));
    if peak <= 0.76 {
        return c;
    }
    let top = 1.0 - 0.24 * 0.24 / (peak - 0.52);
    return mix(vec3f(top), c * top / peak, 1.0 / (0.15 * (peak - top) + 1.0));
}

fn from_srgb(code: vec3f) -> vec3f {
    return select(code / 12.92, pow((code + 0.055) / 1.055, vec3f(2.4)), code > vec3f(0.04045));
}

// A power of 0 is not defined.
fn power(base: vec3f, exponent: vec3f) -> vec3f {
    return pow(max(base, vec3f(1e-30)), exponent);
}

// A vector times a matrix takes the numbers below as rows.
fn aces(color: vec3f) -> vec3f {
    let inward = mat3x3f(.59719, .35458, .04823, .076, .90834, .01566, .0284, .13383, .83777);
    let outward = mat3x3f(1.60475, -.53108, -.07367, -.10208, 1.10813, -.00605, -.00327, -.07276, 1.07602);
    let x = clamp(color * inward / 0.6, vec3f(0.0), vec3f(1e9));
    let curved = (x * (x + 0.0245786) - 0.000090537) / (x * (0.983729 * x + 0.432951) + 0.238081);
    return from_srgb(power(saturate(curved * outward), vec3f(1.0 / 2.2)));
}

fn agx(color: vec3f) -> vec3f {
    let inward = mat3x3f(.842479, .078434, .079224, .042328, .878469, .079166, .042376, .078434, .879143);
    let outward = mat3x3f(1.196879, -.098021, -.09903, -.052897, 1.151903, -.098961, -.052972, -.098043, 1.151074);
    let stops = log2(max(color * inward / 0.18, vec3f(1.0 / 1024.0)));
    let rise = min(stops, vec3f(6.5)) * (2.0 / 16.5);
    let exponent = select(vec3f(3.0), vec3f(3.25), rise > vec3f(0.0));
    let bend = select(vec3f(7.438485), vec3f(7.343421), rise > vec3f(0.0));
    let curved = 0.5 + rise * pow(1.0 + bend * power(abs(rise), exponent), -1.0 / exponent);
    return from_srgb(saturate(curved * outward));
}

fn tonemapped(color: vec3f, tonemap: u32) -> vec3f {
    switch tonemap {
        case TONEMAP_NEUTRAL: { return neutral(color); }
        case TONEMAP_ACES: { return aces(color); }
        case TONEMAP_AGX: { return agx(color); }
        default: { return color; }
    }
}
