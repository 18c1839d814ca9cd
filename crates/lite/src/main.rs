//! The `rastrum` program without the viewer, wgpu, Draco, meshopt and KTX2. Its code is in `crates/command`.

fn main() -> std::process::ExitCode {
    rastrum_command::main(rastrum_command::Invocation::of_this_process()).into()
}
