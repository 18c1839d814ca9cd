//! Every built-in kernel.

use crate::layouts::*;

/// One kernel: a source file compiled with some definitions.
///
/// The file defines `extern "C" __global__ void KERNEL_NAME(const SomeParams params)`, and the
/// compiler is given `KERNEL_NAME` as `name`.
#[derive(Debug, PartialEq, Eq)]
pub struct Kernel {
    /// The entry point, unique among kernels.
    pub name: &'static str,
    /// The file, under `kernels/`.
    pub path: &'static str,
    /// Further definitions, each `NAME=VALUE`.
    pub defines: &'static [&'static str],
    /// Threads in a block, a multiple of 32. Blocks and grids have one dimension.
    pub threads: u32,
}

impl Kernel {
    /// The name of its stage, which is that of its file without the pipeline's.
    pub fn stage(&self) -> &'static str {
        let file = self.path.rsplit('/').next().unwrap_or_default().trim_end_matches(".cu");
        file.trim_start_matches("hybrid_").trim_start_matches("tiled_")
    }
}

macro_rules! kernels {
    ($($(#[doc = $doc:literal])+ $constant:ident = $name:literal, $path:literal, $threads:expr $(, $define:literal)*;)+) => {
        $(
            $(#[doc = $doc])+
            pub const $constant: &Kernel =
                &Kernel { name: $name, path: $path, defines: &[$($define),*], threads: $threads };
        )+

        /// Every built-in kernel.
        pub const KERNELS: &[&Kernel] = &[$($constant),+];
    };
}

// A stage's `FULL=1` variant also tests alpha masks and keeps the tally, so that plain frames pay
// for neither. With `QUEUE_ONLY=1` it keeps no tally, and only queues masked fragments.
// `MULTISAMPLE=1` lets a stage of `hybrid` serve all samples of a pixel.
// `RICH=1` adds what `rastrum_core::shading::is_rich` asks for.
kernels! {
    /// Sets arrays to 0.
    DIFF_CLEAR = "diff_clear", "diff/clear.cu", diff::THREADS;
    /// Turns a repeatable gradient's integers into floats.
    DIFF_FINISH_SUMS = "diff_finish_sums", "diff/finish_sums.cu", diff::THREADS;
    /// Draws small triangles from clip space, and queues the rest.
    DIFF_DRAW_SMALL = "diff_draw_small", "diff/draw_small.cu", diff::THREADS;
    /// Clips and draws the rest.
    DIFF_DRAW_QUEUED = "diff_draw_queued", "diff/draw_queued.cu", diff::THREADS;
    /// Turns keys into weights, depth and ids.
    DIFF_BARYCENTRICS = "diff_barycentrics", "diff/barycentrics.cu", diff::THREADS;
    /// Its gradient.
    DIFF_BARYCENTRICS_GRAD = "diff_barycentrics_grad", "diff/barycentrics_grad.cu", diff::THREADS;
    /// Interpolates attributes.
    DIFF_INTERPOLATE = "diff_interpolate", "diff/interpolate.cu", diff::THREADS;
    /// Its gradient.
    DIFF_INTERPOLATE_GRAD = "diff_interpolate_grad", "diff/interpolate_grad.cu", diff::THREADS;
    /// Makes a level of a float texture.
    DIFF_MIPMAP = "diff_mipmap", "diff/mipmap.cu", diff::THREADS;
    /// Its gradient.
    DIFF_MIPMAP_GRAD = "diff_mipmap_grad", "diff/mipmap_grad.cu", diff::THREADS;
    /// Samples a float texture.
    DIFF_TEXTURE = "diff_texture", "diff/texture.cu", diff::THREADS, "CUBE=0";
    /// Its gradient.
    DIFF_TEXTURE_GRAD = "diff_texture_grad", "diff/texture_grad.cu", diff::THREADS, "CUBE=0";
    /// Samples a cube map.
    DIFF_CUBE = "diff_cube", "diff/texture.cu", diff::THREADS, "CUBE=1";
    /// Its gradient.
    DIFF_CUBE_GRAD = "diff_cube_grad", "diff/texture_grad.cu", diff::THREADS, "CUBE=1";
    /// Enters edges into a hash table.
    DIFF_TOPOLOGY_INSERT = "diff_topology_insert", "diff/topology_insert.cu", diff::THREADS;
    /// Finds each edge's other triangle.
    DIFF_TOPOLOGY_LINK = "diff_topology_link", "diff/topology_link.cu", diff::THREADS;
    /// Finds silhouettes between pixels.
    DIFF_ANTIALIAS_FIND = "diff_antialias_find", "diff/antialias_find.cu", diff::THREADS;
    /// Blends pixels across them.
    DIFF_ANTIALIAS = "diff_antialias", "diff/antialias.cu", diff::THREADS;
    /// Its gradient.
    DIFF_ANTIALIAS_GRAD = "diff_antialias_grad", "diff/antialias_grad.cu", diff::THREADS;
    /// Finds the pairs of pixels that no surface joins.
    DIFF_EDGE_FIND = "diff_edge_find", "diff/edge_find.cu", diff::THREADS;
    /// The gradient of the silhouettes and intersections between them.
    DIFF_EDGE_GRAD = "diff_edge_grad", "diff/edge_grad.cu", diff::THREADS;

    /// Joins the spans of a scene whose ids take more than 32 bits.
    SETTLE = "settle", "common/settle.cu", ARRAY_THREADS;

    /// Culls clusters and clears the frame.
    HYBRID_CULL = "hybrid_cull", "hybrid/hybrid_cull.cu", CULL_THREADS, "FULL=0";
    /// The same, in full.
    HYBRID_CULL_FULL = "hybrid_cull_full", "hybrid/hybrid_cull.cu", CULL_THREADS, "FULL=1",
        "MULTISAMPLE=1";
    /// Fits the boxes of groups and nodes.
    HYBRID_BOXES = "hybrid_boxes", "hybrid/hybrid_boxes.cu", CULL_THREADS;
    /// Divides each view's nodes among the rounds, and clears the frame.
    HYBRID_ROUNDS = "hybrid_rounds", "hybrid/hybrid_rounds.cu", CULL_THREADS, "FULL=0",
        "MULTISAMPLE=1";
    /// Builds the depth pyramid.
    HYBRID_PYRAMID = "hybrid_pyramid", "hybrid/hybrid_pyramid.cu", PYRAMID_THREADS, "FULL=0",
        "MULTISAMPLE=1";
    /// Culls a round's nodes.
    HYBRID_CULL_NODES = "hybrid_cull_nodes", "hybrid/hybrid_cull_nodes.cu", CULL_THREADS, "FULL=1",
        "MULTISAMPLE=1";
    /// Culls the groups of those that are left.
    HYBRID_CULL_GROUPS = "hybrid_cull_groups", "hybrid/hybrid_cull_groups.cu", CULL_THREADS, "FULL=1",
        "MULTISAMPLE=1";
    /// Culls the clusters of those that are left.
    HYBRID_CULL_CLUSTERS = "hybrid_cull_clusters", "hybrid/hybrid_cull_clusters.cu", CULL_THREADS, "FULL=0";
    /// The same, in full.
    HYBRID_CULL_CLUSTERS_FULL = "hybrid_cull_clusters_full", "hybrid/hybrid_cull_clusters.cu", CULL_THREADS, "FULL=1",
        "MULTISAMPLE=1";
    /// Transforms clusters and draws tiny triangles.
    HYBRID_CLUSTERS = "hybrid_clusters", "hybrid/hybrid_clusters.cu", CLUSTER_THREADS, "FULL=0";
    /// The same, in full.
    HYBRID_CLUSTERS_FULL = "hybrid_clusters_full", "hybrid/hybrid_clusters.cu", CLUSTER_THREADS, "FULL=1";
    /// The same, for all samples of a pixel.
    HYBRID_CLUSTERS_SAMPLES = "hybrid_clusters_samples", "hybrid/hybrid_clusters.cu", CLUSTER_THREADS,
        "FULL=1", "MULTISAMPLE=1";
    /// Does the same straight from a mesh's indices.
    HYBRID_INDEXED = "hybrid_indexed", "hybrid/hybrid_indexed.cu", CLUSTER_THREADS, "FULL=0";
    /// The same, in full.
    HYBRID_INDEXED_FULL = "hybrid_indexed_full", "hybrid/hybrid_indexed.cu", CLUSTER_THREADS, "FULL=1";
    /// The same, for all samples of a pixel.
    HYBRID_INDEXED_SAMPLES = "hybrid_indexed_samples", "hybrid/hybrid_indexed.cu", CLUSTER_THREADS,
        "FULL=1", "MULTISAMPLE=1";
    /// Clips, draws medium triangles and lists large ones.
    HYBRID_SCATTER = "hybrid_scatter", "hybrid/hybrid_scatter.cu", SCATTER_THREADS, "FULL=0";
    /// The same, in full.
    HYBRID_SCATTER_FULL = "hybrid_scatter_full", "hybrid/hybrid_scatter.cu", SCATTER_THREADS, "FULL=1",
        "MULTISAMPLE=1";
    /// The same, for masks that fit their queue.
    HYBRID_SCATTER_MASKED = "hybrid_scatter_masked", "hybrid/hybrid_scatter.cu", SCATTER_THREADS,
        "FULL=1", "QUEUE_ONLY=1";
    /// `HYBRID_SCATTER` for all samples of a pixel.
    HYBRID_SCATTER_SAMPLES = "hybrid_scatter_samples", "hybrid/hybrid_scatter.cu", SCATTER_THREADS,
        "FULL=0", "MULTISAMPLE=1";
    /// `HYBRID_SCATTER_MASKED` for all samples of a pixel.
    HYBRID_SCATTER_MASKED_SAMPLES = "hybrid_scatter_masked_samples", "hybrid/hybrid_scatter.cu", SCATTER_THREADS,
        "FULL=1", "QUEUE_ONLY=1", "MULTISAMPLE=1";
    /// Draws large triangles.
    HYBRID_REGIONS = "hybrid_regions", "hybrid/hybrid_regions.cu", REGION_THREADS, "FULL=0";
    /// The same, in full.
    HYBRID_REGIONS_FULL = "hybrid_regions_full", "hybrid/hybrid_regions.cu", REGION_THREADS, "FULL=1",
        "MULTISAMPLE=1";
    /// The same, for masks that fit their queue.
    HYBRID_REGIONS_MASKED = "hybrid_regions_masked", "hybrid/hybrid_regions.cu", REGION_THREADS,
        "FULL=1", "QUEUE_ONLY=1";
    /// `HYBRID_REGIONS` for all samples of a pixel.
    HYBRID_REGIONS_SAMPLES = "hybrid_regions_samples", "hybrid/hybrid_regions.cu", REGION_THREADS,
        "FULL=0", "MULTISAMPLE=1";
    /// `HYBRID_REGIONS_MASKED` for all samples of a pixel.
    HYBRID_REGIONS_MASKED_SAMPLES = "hybrid_regions_masked_samples", "hybrid/hybrid_regions.cu", REGION_THREADS,
        "FULL=1", "QUEUE_ONLY=1", "MULTISAMPLE=1";
    /// Draws the fragments that wait for their alpha masks.
    HYBRID_MASKS = "hybrid_masks", "hybrid/hybrid_masks.cu", MASK_THREADS;
    /// Draws small opaque points.
    HYBRID_POINTS = "hybrid_points", "hybrid/hybrid_points.cu", THIN_THREADS, "FULL=0";
    /// The same, in full.
    HYBRID_POINTS_FULL = "hybrid_points_full", "hybrid/hybrid_points.cu", THIN_THREADS, "FULL=1";
    /// Draws opaque lines and large points.
    HYBRID_LINES = "hybrid_lines", "hybrid/hybrid_lines.cu", THIN_THREADS, "FULL=0";
    /// The same, in full.
    HYBRID_LINES_FULL = "hybrid_lines_full", "hybrid/hybrid_lines.cu", THIN_THREADS, "FULL=1";
    /// Clears the sieve's marks.
    TILED_UNMARK = "tiled_unmark", "tiled/tiled_unmark.cu", SIEVE_THREADS;
    /// Marks the triangles that may cover a sample.
    TILED_SIEVE = "tiled_sieve", "tiled/tiled_sieve.cu", SIEVE_THREADS, "FULL=0";
    /// The same, in full.
    TILED_SIEVE_FULL = "tiled_sieve_full", "tiled/tiled_sieve.cu", SIEVE_THREADS, "FULL=1";
    /// Transforms, clips and culls triangles.
    TILED_SETUP = "tiled_setup", "tiled/tiled_setup.cu", CHUNK_TRIANGLES, "FULL=0";
    /// The same, in full.
    TILED_SETUP_FULL = "tiled_setup_full", "tiled/tiled_setup.cu", CHUNK_TRIANGLES, "FULL=1";
    /// Sorts triangles into bins.
    TILED_BIN = "tiled_bin", "tiled/tiled_bin.cu", SORT_THREADS;
    /// Sorts bins into tiles.
    TILED_COARSE = "tiled_coarse", "tiled/tiled_coarse.cu", SORT_THREADS;
    /// Draws each tile's opaque triangles in order.
    TILED_FINE = "tiled_fine", "tiled/tiled_fine.cu", FINE_THREADS, "FULL=0";
    /// The same, in full.
    TILED_FINE_FULL = "tiled_fine_full", "tiled/tiled_fine.cu", FINE_THREADS, "FULL=1";
    /// Tests, shades and blends each tile's triangles in order, through the texture units.
    TILED_ORDERED = "tiled_ordered", "tiled/tiled_ordered.cu", FINE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "UNITS_ONLY=1", "FULL=0";
    /// The same, in full and with either sampler.
    TILED_ORDERED_FULL = "tiled_ordered_full", "tiled/tiled_ordered.cu", FINE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "FULL=1";
    /// The same, with the rich shader.
    TILED_ORDERED_RICH = "tiled_ordered_rich", "tiled/tiled_ordered.cu", FINE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "FULL=1", "RICH=1";
    /// `TILED_ORDERED` in full, with each triangle set up once for the built-in shader.
    TILED_ORDERED_PLANES = "tiled_ordered_planes", "tiled/tiled_ordered.cu", FINE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "UNITS_ONLY=1", "FULL=1", "PLANES=1";
    /// Shades and blends plainly blended triangles in order, in full and through the texture units.
    TILED_BLENDED = "tiled_blended", "tiled/tiled_blended.cu", FINE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "UNITS_ONLY=1", "FULL=1", "PLANES=0";
    /// The same, with each triangle set up once.
    TILED_BLENDED_PLANES_FULL = "tiled_blended_planes_full", "tiled/tiled_blended.cu", FINE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "UNITS_ONLY=1", "FULL=1", "PLANES=1";
    /// The same, with no masks and no tally.
    TILED_BLENDED_PLANES = "tiled_blended_planes", "tiled/tiled_blended.cu", FINE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "UNITS_ONLY=1", "FULL=0", "PLANES=1";
    /// Blends each tile's triangles of one colour in order.
    TILED_FLAT = "tiled_flat", "tiled/tiled_flat.cu", FINE_THREADS;
    /// Shades and blends each sample's fragments from far to near, with either sampler.
    TILED_SORTED = "tiled_sorted", "tiled/tiled_sorted.cu", FINE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "FULL=1";
    /// The same, with the rich shader.
    TILED_SORTED_RICH = "tiled_sorted_rich", "tiled/tiled_sorted.cu", FINE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "FULL=1", "RICH=1";
    /// Counts each tile's fragments.
    TILED_COUNT = "tiled_count", "tiled/tiled_count.cu", FINE_THREADS, "FULL=1";
    /// Finds which lane wins a race to one address in shared memory.
    PROBE_RACE = "probe_race", "probe/probe_race.cu", RACE_THREADS;
    /// Reads global, read-only, texture or constant memory in a pattern.
    PROBE_READS = "probe_reads", "probe/probe_reads.cu", READS_THREADS, "SHARED=0";
    /// The same for shared memory, which the others must be able to do without.
    PROBE_READS_SHARED = "probe_reads_shared", "probe/probe_reads.cu", READS_THREADS, "SHARED=1";
    /// Copies to and from mapped host memory.
    PROBE_COPY = "probe_copy", "probe/probe_copy.cu", COPY_THREADS;
    /// Filters footprints with the texture units and in software.
    PROBE_SAMPLER = "probe_sampler", "probe/probe_sampler.cu", SAMPLER_THREADS;
    /// Filters a supersampled image down, each thread reading its pixel's samples.
    RESOLVE_GLOBAL = "resolve_global", "output/resolve.cu", RESOLVE_THREADS, "SPACE=SPACE_GLOBAL";
    /// The same, through a texture.
    RESOLVE_TEXTURE = "resolve_texture", "output/resolve.cu", RESOLVE_THREADS, "SPACE=SPACE_TEXTURE";
    /// The same, with the columns' sums in shared memory.
    RESOLVE_SHARED = "resolve_shared", "output/resolve.cu", RESOLVE_THREADS, "SPACE=SPACE_SHARED";
    /// Copies an array of a mesh from any layout, and checks indices.
    GATHER_ARRAY = "gather_array", "geometry/gather_array.cu", ARRAY_THREADS;
    /// Finds the box of a mesh.
    MESH_BOUNDS = "mesh_bounds", "geometry/mesh_bounds.cu", ARRAY_THREADS;
    /// Marks the triangles that may be doubled faces.
    SIEVE = "sieve", "geometry/sieve.cu", ARRAY_THREADS;
    /// Checks and copies a user's poses.
    GATHER_POSES = "gather_poses", "geometry/gather_poses.cu", ARRAY_THREADS;
    /// Makes triangles into the items from which clusters are built.
    CLUSTER_ITEMS = "cluster_items", "geometry/cluster_items.cu", ARRAY_THREADS;
    /// Splits the nodes of one height in the items' trees.
    CLUSTER_SPLIT = "cluster_split", "geometry/cluster_split.cu", DIGIT_VALUES;
    /// Finds how many clusters each leaf makes.
    CLUSTER_CUT = "cluster_cut", "geometry/cluster_cut.cu", CLUSTER_TRIANGLES;
    /// Finds where each leaf's clusters go.
    CLUSTER_SUM = "cluster_sum", "geometry/cluster_sum.cu", ARRAY_THREADS;
    /// Writes clusters.
    CLUSTER_FILL = "cluster_fill", "geometry/cluster_fill.cu", CLUSTER_TRIANGLES;
    /// Lays vertices out for shading.
    VERTEX_ROWS = "vertex_rows", "geometry/vertex_rows.cu", ARRAY_THREADS;
    /// Gives vertices the mean normals of their triangles.
    NORMALS = "smooth_normals", "geometry/normals.cu", ARRAY_THREADS;
    /// Moves the vertices of clusters, and fits their boxes.
    REFIT = "refit", "geometry/refit.cu", ARRAY_THREADS;
    /// Applies a primitive's morph targets and skin.
    DEFORM = "deform", "geometry/deform.cu", DEFORM_THREADS;
    /// Gives draws new poses.
    PLACE = "place", "geometry/place.cu", ARRAY_THREADS;
    /// Gives each camera the draws and lights of its world.
    PLACE_WORLDS = "place_worlds", "geometry/place_worlds.cu", ARRAY_THREADS;
    /// Makes a few small copies.
    COPY_SMALL = "small_copies", "common/small_copies.cu", SMALL_COPY_THREADS;
    /// Draws a frame again without queues, if one of them was full.
    RESCUE = "rescue", "hybrid/rescue.cu", RESCUE_THREADS, "FULL=1";
    /// Takes one face's share of a distorted view.
    LENS = "lens", "output/lens.cu", LENS_THREADS;
    /// Writes an output where it is wanted, in the form that is wanted.
    ENCODE = "encode", "output/encode.cu", ENCODE_THREADS;
    /// Writes flow or a channel where it is wanted.
    DERIVE = "derive", "output/derive.cu", DERIVE_THREADS;

    /// Resizes an environment, and takes out its suns.
    ENVIRONMENT_SHRINK = "environment_shrink", "lighting/environment_shrink.cu", LIGHT_THREADS;
    /// Makes one level of an environment.
    ENVIRONMENT_PREFILTER = "environment_prefilter", "lighting/environment_prefilter.cu", LIGHT_THREADS;
    /// Makes surfels of the views through a grid's slabs.
    SURFEL_COLLECT = "surfel_collect", "lighting/surfel_collect.cu", LIGHT_THREADS;
    /// Finds how far each cell is from a surfel.
    SURFEL_CLEARANCE = "surfel_clearance", "lighting/surfel_clearance.cu", LIGHT_THREADS;
    /// Lights surfels by the lights and the environment.
    SURFEL_LIGHT = "surfel_light", "lighting/surfel_light.cu", LIGHT_THREADS;
    /// Lights them by each other.
    SURFEL_BOUNCE = "surfel_bounce", "lighting/surfel_bounce.cu", LIGHT_THREADS;
    /// Makes a level of the pictures that glass shows.
    BEHIND_LEVEL = "behind_level", "lighting/behind_level.cu", LIGHT_THREADS;
    /// Puts the environment and the ground behind colour.
    BACKDROP = "backdrop", "lighting/backdrop.cu", LIGHT_THREADS;

    /// Makes a texture's smaller mip levels.
    MIPMAP = "mipmap", "shading/mipmap.cu", MIPMAP_THREADS;
    /// Composes the matrices that shaders and alpha masks look up.
    COMPOSE = "compose", "shading/compose.cu", SHADE_THREADS;
    /// Shades each pixel with glTF's material model, through the texture units.
    SHADE_PBR = "shade_pbr", "shading/shade.cu", SHADE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "UNITS_ONLY=1";
    /// The same, with each triangle set up once for many pixels.
    SHADE_PLANES = "shade_planes", "shading/shade_planes.cu", SHADE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "UNITS_ONLY=1";
    /// `SHADE_PBR` with the software sampler.
    SHADE_PBR_EXACT = "shade_pbr_exact", "shading/shade.cu", SHADE_THREADS,
        "SHADER=\"shading/pbr.cuh\"";
    /// `SHADE_PBR` for only the samples that a lens reads.
    SHADE_PICKS = "shade_picks", "shading/shade.cu", SHADE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "UNITS_ONLY=1", "ONLY_PICKS=1";
    /// The same with the software sampler.
    SHADE_PICKS_EXACT = "shade_picks_exact", "shading/shade.cu", SHADE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "ONLY_PICKS=1";
    /// `SHADE_PBR` with the rich shader, and either sampler.
    SHADE_RICH = "shade_rich", "shading/shade.cu", SHADE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "RICH=1";
    /// `SHADE_PBR` with an environment and shadows.
    SHADE_SHADOWED = "shade_shadowed", "shading/shade.cu", SHADE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "UNITS_ONLY=1", "SHADOWED=1";
    /// Gives each pixel its base colour.
    SHADE_UNLIT = "shade_unlit", "shading/shade.cu", SHADE_THREADS, "SHADER=\"shading/unlit.cuh\"";
    /// `SHADE_PBR` for several samples in a pixel.
    SHADE_SAMPLES_PBR = "shade_samples_pbr", "shading/shade_samples.cu", SHADE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "UNITS_ONLY=1";
    /// `SHADE_PLANES` for several samples in a pixel.
    SHADE_SAMPLES_PLANES = "shade_samples_planes", "shading/shade_samples.cu", SHADE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "UNITS_ONLY=1", "PLANES=1";
    /// `SHADE_PBR_EXACT` for several samples in a pixel.
    SHADE_SAMPLES_PBR_EXACT = "shade_samples_pbr_exact", "shading/shade_samples.cu", SHADE_THREADS,
        "SHADER=\"shading/pbr.cuh\"";
    /// `SHADE_RICH` for several samples in a pixel.
    SHADE_SAMPLES_RICH = "shade_samples_rich", "shading/shade_samples.cu", SHADE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "RICH=1";
    /// `SHADE_SHADOWED` for several samples in a pixel.
    SHADE_SAMPLES_SHADOWED = "shade_samples_shadowed", "shading/shade_samples.cu", SHADE_THREADS,
        "SHADER=\"shading/pbr.cuh\"", "UNITS_ONLY=1", "SHADOWED=1";
    /// `SHADE_UNLIT` for several samples in a pixel.
    SHADE_SAMPLES_UNLIT = "shade_samples_unlit", "shading/shade_samples.cu", SHADE_THREADS,
        "SHADER=\"shading/unlit.cuh\"";
    /// Writes normals, texture coordinates or barycentric weights.
    SURFACE_OUTPUT = "surface_output", "shading/surface_output.cu", SHADE_THREADS;
}
