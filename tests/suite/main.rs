//! Every test that needs more than one crate, or that a machine may have to skip. They make one
//! binary, which keeps linking quick and the GPU bundle small.

mod arrays;
mod conformance;
mod corpus;
mod coverage;
mod depth;
mod derived;
mod doubled;
mod extremes;
mod footprints;
mod geometry;
mod gpu_meshes;
mod hardware;
mod inspection;
mod kernels;
mod light;
mod memory;
mod motion;
mod multisampling;
mod occlusion;
mod ordered;
mod output_chain;
mod probes;
mod reuse;
mod sanitizer;
mod shading;
mod sieve;
mod sizes;
mod skipping;
mod stress;
mod thin;
mod user_code;
mod wide_ids;
mod workloads;
mod worlds;
mod write_order;

use std::process::ExitCode;

use rastrum_tests::Suite;

fn main() -> ExitCode {
    if let Some(code) = stress::play_role() {
        return code;
    }
    let mut suite = Suite::default();
    suite.group("arrays", arrays::register);
    suite.group("conformance", conformance::register);
    suite.group("corpus", corpus::register);
    suite.group("coverage", coverage::register);
    suite.group("depth", depth::register);
    suite.group("derived", derived::register);
    suite.group("doubled", doubled::register);
    suite.group("extremes", extremes::register);
    suite.group("footprints", footprints::register);
    suite.group("geometry", geometry::register);
    suite.group("gpu_meshes", gpu_meshes::register);
    suite.group("kernels", kernels::register);
    suite.group("memory", memory::register);
    suite.group("motion", motion::register);
    suite.group("multisampling", multisampling::register);
    suite.group("occlusion", occlusion::register);
    suite.group("ordered", ordered::register);
    suite.group("hardware", hardware::register);
    suite.group("inspection", inspection::register);
    suite.group("output_chain", output_chain::register);
    suite.group("probes", probes::register);
    suite.group("reuse", reuse::register);
    suite.group("sanitizer", sanitizer::register);
    suite.group("shading", shading::register);
    suite.group("light", light::register);
    suite.group("sieve", sieve::register);
    suite.group("thin", thin::register);
    suite.group("sizes", sizes::register);
    suite.group("skipping", skipping::register);
    suite.group_on_request("stress", stress::register);
    suite.group("user_code", user_code::register);
    suite.group("wide_ids", wide_ids::register);
    suite.group("workloads", workloads::register);
    suite.group("worlds", worlds::register);
    suite.group("write_order", write_order::register);
    suite.run()
}
