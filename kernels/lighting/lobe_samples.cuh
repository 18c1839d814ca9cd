// Directions spread over a glossy lobe, the same for every fragment so that there is no noise.
#pragma once
#include "lighting/directions.cuh"
#include "lighting/glossy.cuh"

namespace lighting {

struct LobeSample {
    float3 direction;
    f32 weight;
    f32 blur; // the alpha of the share of the lobe that it stands for
};

// Dupuy and Benyoub, "Sampling Visible GGX Normals with Spherical Caps" (2023).
class LobeSamples {
  public:
    u32 count;

    DEVICE LobeSamples(const GlossyLobe& lobe, u32 most)
        : basis(basis_of(lobe)), alphas{lobe.alpha_along, lobe.alpha_across, 1} {
        // A near mirror needs only one.
        count = min(u32(squared(fmaxf(alphas.x, alphas.y) * 60)) + 1, most);
        const f32 mean = fast_sqrt(alphas.x * alphas.y);
        blur = mean * fast_rsqrt(f32(count));
        if (count == 1) alphas = {0, 0, 1};
        view = basis.to_local(lobe.toward_camera);
        view.z = fmaxf(view.z, 1e-3f);
        stretched = normalize(view * alphas);
    }

    DEVICE LobeSample next() {
        const f32 share = (f32(taken++) + 0.5f) / f32(count);
        const float3 on_cap = spiral.next(fmaf(1 - share, 1 + stretched.z, -stretched.z));
        const float3 half = normalize((on_cap + stretched) * alphas);
        const float3 reflected = mad(half, 2 * dot(view, half), -view);
        // Samples thin out toward the edge of the lobe.
        const f32 widened = count == 1 ? blur : fminf(0.6f * blur / (1 - share), 0.3f);
        // The share of it that other facets do not shadow.
        const f32 height = fmaxf(reflected.z, 0);
        return {basis.to_world(reflected), height / (height + length(reflected * alphas) + 1e-20f),
                widened};
    }

  private:
    Basis basis;
    f32 blur;
    float3 alphas, view, stretched;
    Spiral spiral;
    u32 taken = 0;

    static DEVICE Basis basis_of(const GlossyLobe& lobe) {
        const float3 along = lobe.is_anisotropic ? lobe.tangent : lobe.toward_camera;
        const float3 across = cross(lobe.normal, along);
        if (!(dot(across, across) > 1e-10f)) return Basis::around(lobe.normal);
        const float3 bitangent = normalize(across);
        return {cross(bitangent, lobe.normal), bitangent, lobe.normal};
    }
};

} // namespace lighting
