//! NVRTC compiles every kernel for the oldest GPU that Rastrum runs on.

use rastrum_gpu::{Nvrtc, Target, sources};
use rastrum_kernels::{KERNELS, Kernel};
use rastrum_tests::{Need, Outcome, Suite, ensure};

const TURING: u32 = 75;

pub fn register(suite: &mut Suite) {
    for kernel in KERNELS {
        suite.test(kernel.name, || compiles(kernel));
    }
}

fn compiles(kernel: &Kernel) -> Outcome {
    let nvrtc = Nvrtc::find().map_err(|error| Need::Nvrtc.lacking(error))?;
    let cubin = nvrtc.compile(kernel, &sources()?, Target::Cubin(TURING))?;
    let section = format!(".text.{}\0", kernel.name);
    let has_entry = cubin.windows(section.len()).any(|bytes| bytes == section.as_bytes());
    ensure!(has_entry, "{} defines no `extern \"C\"` KERNEL_NAME", kernel.path);
    Ok(())
}
