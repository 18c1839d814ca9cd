//! `cargo xtask gpu-bundle`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;

use crate::Result;

/// The executables in a bundle, by the names of their cargo targets.
const PROGRAMS: [&str; 2] = ["rastrum", "suite"];

#[derive(clap::Args)]
pub struct Options {
    /// Build with the dev profile. The kernels are as fast, but the host code is slower.
    #[arg(long)]
    dev: bool,
    /// Compress the executables. The script unpacks them.
    #[arg(long)]
    compress: bool,
    /// Add a compressed copy of DIR/bench, the benchmark's meshes and hardware images.
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The folder to fill, instead of gpu-bundle/ in the repository.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result {
    let task_folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let root = task_folder.ancestors().nth(2).ok_or("xtask is outside the repository")?;
    if let Some(data) = options.data.as_ref().filter(|data| !data.join("bench").is_dir()) {
        return Err(format!("{} has no folder named bench", data.display()).into());
    }
    let messages = build(root, options.dev)?;

    let bundle = options.out.clone().unwrap_or_else(|| root.join("gpu-bundle"));
    fs::create_dir_all(&bundle)?;
    for name in PROGRAMS {
        add_program(&executable(&messages, name)?, &bundle.join(name), options.compress)?;
    }
    fs::copy(task_folder.join("run.sh"), bundle.join("run.sh"))?;
    if let Some(data) = &options.data {
        let archive = bundle.join("data.tar.gz");
        output_of(Command::new("tar").arg("-czhf").arg(archive).arg("-C").arg(data).arg("bench"))?;
    }
    list(&bundle)
}

/// Builds the programs and returns cargo's messages, which say where they are.
fn build(root: &Path, dev: bool) -> Result<Vec<Value>> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(root).args(["build", "--workspace", "--bin", "rastrum", "--test", "suite"]);
    cargo.args(["--profile", if dev { "dev" } else { "release" }]);
    cargo.arg("--message-format=json-render-diagnostics");
    // Build scripts watch these, so inheriting xtask's own would cause needless rebuilds.
    for (name, _) in env::vars_os() {
        let is_ours =
            |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
        if name.to_str().is_some_and(is_ours) {
            cargo.env_remove(name);
        }
    }
    Ok(output_of(&mut cargo)?.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
}

fn executable(messages: &[Value], name: &str) -> Result<PathBuf> {
    (messages.iter())
        .filter(|message| message["target"]["name"] == name)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .ok_or_else(|| format!("cargo built no executable named {name}").into())
}

fn add_program(built: &Path, bundled: &Path, compress: bool) -> Result {
    // The script would unpack an older compressed copy over the new program.
    let compressed = bundled.with_extension("gz");
    if compressed.exists() {
        fs::remove_file(compressed)?;
    }
    output_of(Command::new("strip").arg("-o").arg(bundled).arg(built))?;
    if compress {
        output_of(Command::new("gzip").arg("-3").arg(bundled))?;
    }
    Ok(())
}

fn list(bundle: &Path) -> Result {
    let mut files = fs::read_dir(bundle)?.collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| file.path().is_file());
    files.sort_by_key(fs::DirEntry::file_name);
    let mut total = 0.0;
    for file in files {
        let mebibytes = file.metadata()?.len() as f64 / f64::from(1 << 20);
        println!("{mebibytes:6.1} MiB  {}", file.file_name().display());
        total += mebibytes;
    }
    println!("{total:6.1} MiB  in {}", bundle.display());
    Ok(())
}

/// Runs `command`, letting its errors through, and returns its standard output.
fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = (command.stderr(Stdio::inherit()).output())
        .map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{program} failed with {}", output.status).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
