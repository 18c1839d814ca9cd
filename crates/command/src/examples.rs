//! What each command's `--help` ends with.

pub const OVERALL: &str = "Examples:
  rastrum render -o demo.png    # needs no file
  rastrum doctor                # what works on this machine
  rastrum help render           # a command's options, with examples

Exit codes: 0 for success, 1 if images differ or assets failed, 2 for an error.";

pub const RENDER: &str = "Examples:
  rastrum render -o demo.png
  rastrum render room.obj --eye -4,1.6,0 --target 0,1,0 --fov 70 --msaa 4 -o room.png
  rastrum render model.glb --views orbit:8 -o '{view}.png' --save 'depth={view}.exr'
  rastrum render fox.glb --animation Walk --time 0:end:24 -o walk.gif
  rastrum render lm/test/000001/scene_gt.json --save-bop synthetic/000001
  rastrum render model.glb --figure overdraw=heat.svg --figure triangle=ids.png
  rastrum render scan.ply --cameras sparse/0 --save 'triangle={name}.npy'";

#[cfg(feature = "viewer")]
pub const VIEW: &str = "Examples:
  rastrum view
  rastrum view scan.ply --up 0,0,1 --backend cpu";

pub const BATCH: &str = "Without -o or --save, each view is saved as color_{view:03}.png.

Examples:
  rastrum batch models --out dataset --normalize --views sphere:24 --seed 1 --size 512x512
  rastrum batch models --out dataset --views random:24 --elevation -10:60 --environments hdris
  rastrum batch assets.txt --out dataset --shard 0/8 --resume --backend cuda
  rastrum batch scan.ply --out truth --cameras sparse/0 --save 'depth=depth/{name}.npy'";

pub const INFO: &str = "Examples:
  rastrum info model.glb --json
  rastrum info model.glb --memory --size 3840x2160";

pub const COMPARE: &str = "Examples:
  rastrum compare old.png new.png --max-flip 0.01 --diff heat.png
  rastrum compare old/ new/ --limits-for '*.exr:max-error=1e-4' --report report.html
  rastrum compare model.glb --backends cuda,wgpu --pixel 412,230";

pub const TEST: &str = "Examples:
  rastrum test suite.toml --update
  rastrum test suite.toml --backend cpu,cuda --junit results.xml --report report.html
  rastrum test suite.toml -- ./my-renderer {scene} {camera} {image}";

pub const BENCH: &str = "Examples:
  rastrum bench --only layers
  rastrum bench model.glb --shading pbr --views orbit:8
  rastrum bench --only rocks --sweep msaa=1,4 --save-chart msaa.svg
  rastrum bench --scenes meshes/ --only sponza --pipeline hybrid,tiled --json";

pub const DOCTOR: &str = "Examples:
  rastrum doctor
  rastrum doctor --json";

pub const PROBE: &str = "Examples:
  rastrum probe device
  rastrum probe memory --save-chart memory.svg
  rastrum probe transfer --device 1 --json";

pub const COMPLETIONS: &str = "Examples:
  rastrum completions bash > ~/.local/share/bash-completion/completions/rastrum
  rastrum completions zsh > ~/.zfunc/_rastrum
  rastrum completions fish > ~/.config/fish/completions/rastrum.fish";

#[test]
fn every_command_has_examples_and_they_parse() {
    let cli = <crate::Cli as clap::CommandFactory>::command();
    for command in cli.get_subcommands().chain([&cli]) {
        let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples: Vec<_> = text.lines().filter(|line| line.starts_with("  rastrum")).collect();
        assert!(!examples.is_empty(), "{command} has no example");
        for example in examples {
            let words = shlex::split(example).unwrap().into_iter().take_while(|word| word != ">");
            let fault =
                cli.clone().try_get_matches_from(words).err().filter(clap::Error::use_stderr);
            assert!(fault.is_none(), "{example}: {}", fault.unwrap());
        }
    }
}
