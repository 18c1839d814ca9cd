//! The lobes of glTF and of its extensions in f64, in the form that the specifications give. Their
//! albedo comes from the fits, which the furnace tests check.

use std::f64::consts::PI;

use glam::{DMat3, DVec3};
use rastrum_core::shading::{GGX_EDGE, GGX_LOSS, SHEEN_ALBEDO};

const MIN_ROUGHNESS: f64 = 0.06;

/// GGX, seen from one direction.
#[derive(Clone, Copy)]
pub struct Ggx {
    n: DVec3,
    t: DVec3,
    v: DVec3,
    /// Along `t`, and across it.
    alphas: [f64; 2],
}

impl Ggx {
    pub fn new(n: DVec3, v: DVec3, roughness: f64) -> Self {
        Self {
            n,
            t: n.any_orthonormal_vector(),
            v,
            alphas: [roughness.max(MIN_ROUGHNESS).powi(2); 2],
        }
    }

    pub fn stretched(self, along: DVec3, anisotropy: f64) -> Self {
        let [_, alpha] = self.alphas;
        let t = along.reject_from(self.n).normalize();
        Self { t, alphas: [alpha + (1.0 - alpha) * anisotropy.powi(2), alpha], ..self }
    }

    pub fn alpha(&self) -> f64 {
        self.alphas[0].hypot(self.alphas[1]) / 2.0_f64.sqrt()
    }

    /// The direction in which the sky is looked up.
    pub fn middle(&self) -> DVec3 {
        (-self.v).reflect(self.n).lerp(self.n, self.alpha().powi(2))
    }

    /// The albedo of one bounce without Fresnel, and its mean of Schlick's weight.
    fn single_albedo(&self) -> (f64, f64) {
        let (nv, alpha) = (self.n.dot(self.v).abs(), self.alpha());
        let s = alpha / (nv + alpha);
        let value = |rows: &[[f32; 4]], y: f64| -> f64 {
            let term = |at: usize| {
                f64::from(rows[at / 4][at % 4]) * s.powi(at as i32 / 4) * y.powi(at as i32 % 4)
            };
            (0..4 * rows.len()).map(term).sum()
        };
        let edge = (1.0 - nv + value(&GGX_EDGE, alpha.sqrt())).clamp(0.0, 1.0).powi(5);
        (1.0 - s * value(&GGX_LOSS, alpha), edge)
    }

    fn gain(&self, [f0, f90]: [DVec3; 2]) -> DVec3 {
        1.0 / (1.0 - f0.lerp(f90, 1.0 / 21.0) * (1.0 - self.single_albedo().0))
    }

    /// With all bounces, for Schlick's `[f0, f90]`.
    pub fn albedo(&self, fresnel: [DVec3; 2]) -> DVec3 {
        let (albedo, edge) = self.single_albedo();
        fresnel[0].lerp(fresnel[1], edge) * albedo * self.gain(fresnel)
    }

    /// The BRDF times the cosine, likewise.
    pub fn reflected(&self, fresnel: [DVec3; 2], l: DVec3) -> DVec3 {
        let (Self { n, t, v, alphas: [at, ab] }, h) = (*self, (l + self.v).normalize());
        if n.dot(l) <= 0.0 {
            return DVec3::ZERO;
        }
        let local = |w: DVec3| DVec3::new(w.dot(t), w.dot(n.cross(t)), w.dot(n).abs());
        let d = 1.0 / (PI * at * ab * (local(h) / DVec3::new(at, ab, 1.0)).length().powi(4));
        let lambda =
            |w: DVec3| ((local(w) * DVec3::new(at, ab, 1.0)).length() / local(w).z - 1.0) / 2.0;
        let g = 1.0 / (1.0 + lambda(l) + lambda(v));
        let f = fresnel[0].lerp(fresnel[1], (1.0 - v.dot(h)).powi(5));
        f * self.gain(fresnel) * d * g / (4.0 * local(v).z)
    }
}

/// The sheen of KHR_materials_sheen, seen from one direction.
pub struct Sheen {
    pub n: DVec3,
    pub v: DVec3,
    pub roughness: f64,
}

impl Sheen {
    fn tabulated(&self) -> f64 {
        let least = MIN_ROUGHNESS.sqrt();
        let y = (self.roughness.max(MIN_ROUGHNESS).sqrt() - least) / (1.0 - least);
        let near = |at: f64, index: usize, count: usize| {
            (1.0 - (at * (count - 1) as f64 - index as f64).abs()).max(0.0)
        };
        let mut sum = 0.0;
        for (row, values) in SHEEN_ALBEDO.iter().enumerate() {
            for (column, &value) in values.iter().enumerate() {
                let across = near(self.n.dot(self.v).abs().sqrt(), column, values.len());
                sum += f64::from(value) * across * near(y, row, SHEEN_ALBEDO.len());
            }
        }
        sum
    }

    pub fn albedo(&self) -> f64 {
        self.tabulated().min(1.0)
    }

    /// The BRDF times the cosine.
    pub fn reflected(&self, l: DVec3) -> f64 {
        let (nv, nl) = (self.n.dot(self.v).abs(), self.n.dot(l));
        if nl <= 0.0 {
            return 0.0;
        }
        let alpha = self.roughness.max(MIN_ROUGHNESS).powi(2);
        let sine = self.n.cross((l + self.v).normalize()).length();
        let d = (2.0 + 1.0 / alpha) * sine.powf(1.0 / alpha) / (2.0 * PI);
        let ends = [
            [21.5473, 25.3245],
            [3.82987, 3.32435],
            [0.19823, 0.16801],
            [-1.9776, -1.27393],
            [-4.32054, -4.85967],
        ];
        let [a, b, c, slope, e] = ends.map(|[from, to]| from + (to - from) * (1.0 - alpha).powi(2));
        let fit = |x: f64| a / (1.0 + b * x.powf(c)) + slope * x + e;
        let lambda =
            |x: f64| if x < 0.5 { fit(x) } else { 2.0 * fit(0.5) - fit((1.0 - x).max(0.0)) }.exp();
        d / (4.0 * nv * (1.0 + lambda(nv) + lambda(nl))) / self.tabulated().max(1.0)
    }
}

/// The reflectance of KHR_materials_iridescence: a film of `ior` and `nanometres` on a base with `f0`.
pub fn thin_film(ior: f64, nanometres: f64, f0: DVec3, cosine: f64) -> DVec3 {
    let schlick = |from: f64, to: f64, cosine: f64| {
        let facing = ((from - to) / (from + to)).powi(2);
        facing + (1.0 - facing) * (1.0 - cosine).powi(5)
    };
    let refracted = (cosine.acos().sin() / ior).asin().cos();
    let (r12, metres) = (schlick(1.0, ior, cosine), 2e-9 * ior * nanometres * refracted);
    DVec3::from_array([0, 1, 2].map(|channel| {
        let root = f0[channel].min(0.9999).sqrt();
        let base_ior = (1.0 + root) / (1.0 - root);
        let r23 = schlick(ior, base_ior, refracted);
        let shift = if base_ior < ior { 2.0 * PI } else { PI };
        let rs = (1.0 - r12).powi(2) * r23 / (1.0 - r12 * r23);
        let order = |m: f64| {
            let seen = sensitivity(m * metres, m * shift)[channel];
            2.0 * (rs - (1.0 - r12)) * (r12 * r23).powf(m / 2.0) * seen
        };
        (r12 + rs + order(1.0) + order(2.0)).clamp(0.0, 1.0)
    }))
}

/// The Fourier transform of the eye's response, in linear sRGB.
fn sensitivity(metres: f64, shift: f64) -> DVec3 {
    let phase = 2.0 * PI * metres;
    let gaussian = |height: f64, mean: f64, variance: f64| {
        let area = height * (2.0 * PI * variance).sqrt() / 1.0685e-7;
        area * (mean * phase + shift).cos() * (-variance * phase * phase).exp()
    };
    let x = gaussian(5.4856e-13, 1.681e6, 4.3278e9) + gaussian(9.747e-14, 2.2399e6, 4.5282e9);
    let (y, z) =
        (gaussian(4.4201e-13, 1.7953e6, 9.3046e9), gaussian(5.2481e-13, 2.2084e6, 6.6121e9));
    let primaries = [
        0.4124564, 0.2126729, 0.0193339, 0.3575761, 0.7151522, 0.119192, 0.1804375, 0.072175,
        0.9503041,
    ];
    DMat3::from_cols_array(&primaries).inverse() * DVec3::new(x, y, z)
}
