//! The options that bring the user's own CUDA code, or change the built-in code's sizes.

use std::path::PathBuf;

use rastrum::experimental::{SourceFile, Stage};
use rastrum::{Pipeline, Result, Settings, Shader};

use super::set;

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Your own CUDA code")]
pub struct CodeArgs {
    /// Shade with the functions in this file
    #[arg(long, value_name = "FILE")]
    shader: Option<PathBuf>,
    /// Set a field of the shader's Uniforms, as in tint=1,0.5,0; repeat it for more
    #[arg(long, value_name = "NAME=NUMBERS", value_parser = uniform, requires = "shader")]
    uniform: Vec<(String, Vec<f64>)>,
    /// Run FILE in place of a stage, such as bin or fine; repeat it for more (experimental)
    #[arg(long, value_name = "NAME=FILE", value_parser = stage)]
    stage: Vec<(Stage, PathBuf)>,
    /// Fail if a stage breaks its contract, and say where (experimental)
    #[arg(long)]
    check: bool,
    /// The side of the tiled pipeline's tiles: 8, 16 or 32 (experimental) [default: 8]
    #[arg(long, value_name = "PIXELS")]
    tile_size: Option<u32>,
    /// Of its bins: a power of two from twice the tile's up to 256 (experimental) [default: 128]
    #[arg(long, value_name = "PIXELS")]
    bin_size: Option<u32>,
    /// The largest area that hybrid draws without tiles: 0 to 4096 (experimental) [default: 128]
    #[arg(long, value_name = "PIXELS")]
    small_triangle: Option<u32>,
}

impl CodeArgs {
    /// Reads the files into `settings`.
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        if let Some(path) = &self.shader {
            let shader = settings.shader.insert(Shader::load(path)?);
            self.uniform.iter().try_for_each(|(name, values)| shader.set_uniform(name, values))?;
        }
        let experiment = &mut settings.experiment;
        for (stage, path) in &self.stage {
            experiment.stages.insert(*stage, SourceFile::load(path)?);
        }
        experiment.check |= self.check;
        set(&mut experiment.tile_size, self.tile_size);
        set(&mut experiment.bin_size, self.bin_size);
        set(&mut experiment.small_triangle, self.small_triangle);
        Ok(())
    }

    /// The files of the code, with those that they include.
    pub fn files(&self) -> Vec<PathBuf> {
        let mains = self.shader.iter().chain(self.stage.iter().map(|(_, path)| path));
        mains.flat_map(SourceFile::load).flat_map(|source| source.files().to_vec()).collect()
    }

    /// The pipeline that these options change, which is drawn with unless another is named.
    pub fn pipeline(&self) -> Option<Pipeline> {
        let sizes = self.tile_size.or(self.bin_size).map(|_| Pipeline::Tiled);
        self.stage.iter().find_map(|(stage, _)| stage.pipeline()).or(sizes)
    }
}

fn uniform(text: &str) -> Result<(String, Vec<f64>), String> {
    let (name, numbers) = text.split_once('=').ok_or("write NAME=NUMBERS, as in tint=1,0.5,0")?;
    let number = |word: &str| word.trim().parse().map_err(|_| format!("{word:?} is not a number"));
    Ok((name.trim().into(), numbers.split(',').map(number).collect::<Result<_, _>>()?))
}

fn stage(text: &str) -> Result<(Stage, PathBuf), String> {
    let (name, path) = text.split_once('=').ok_or("write NAME=FILE, as in bin=my_bin.cu")?;
    Ok((name.parse().map_err(|error: rastrum::Error| error.to_string())?, path.into()))
}
