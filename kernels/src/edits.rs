//! How a kernel that is launched differs from the built-in one.

use std::sync::Arc;

use rastrum_core::{Effects, Experiment, Settings};

use crate::{Cells, Kernel, OPTIONS_HEADER, Options, Source, USER_SHADER};

/// The user's code and options, as far as they reach one kernel. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Edits {
    options: Options,
    shader: Option<Arc<str>>,
    /// The text in place of the kernel's own file.
    stage: Option<Arc<str>>,
}

impl Edits {
    /// What `settings` change in `kernel`. Leaving out what it would not notice spares compiling.
    pub fn new(kernel: &Kernel, settings: &Settings) -> Self {
        let (experiment, stage) = (&settings.experiment, kernel.stage());
        let shader = settings.shader.as_ref().filter(|_| runs(kernel, Effects::of(settings)));
        let mut options =
            Options { shader: shader.map(|_| Effects::of(settings)), ..Options::default() };
        if kernel.path.starts_with("tiled/") {
            options.cells = Cells::of(experiment);
        } else if matches!(stage, "clusters" | "indexed" | "scatter") {
            options.small_triangle = experiment.small_triangle;
        }
        let replaced = experiment.stages.iter().find(|(replaced, _)| replaced.name() == stage);
        Self {
            options,
            shader: shader.map(|shader| shader.code().clone()),
            stage: replaced.map(|(_, file)| file.text().clone()),
        }
    }

    /// Whether `settings` change any kernel at all.
    pub fn are_any(settings: &Settings) -> bool {
        settings.shader.is_some() || settings.experiment != Experiment::default()
    }

    /// Whether the kernel is the built-in one.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it is sure to wait for the kernel before it, wherever the built-in one does.
    pub fn waits(&self) -> bool {
        let is_call = |line: &str| line.trim_start().starts_with("wait_for_previous_kernel();");
        self.stage.as_ref().is_none_or(|text| text.lines().any(is_call))
    }

    /// Makes the built-in `sources` into those to compile `kernel` from.
    pub fn apply(&self, kernel: &Kernel, mut sources: Vec<Source>) -> Vec<Source> {
        for source in &mut sources {
            match &self.stage {
                _ if source.path == OPTIONS_HEADER => source.text = self.options.header(),
                Some(text) if source.path == kernel.path => source.text = locate_headers(text),
                _ => {}
            }
        }
        let shader = self.shader.iter();
        sources.extend(shader.map(|code| Source { path: USER_SHADER, text: locate_headers(code) }));
        sources
    }
}

/// Users name each header `include/NAME.cuh`, so that their code does not depend on its folder.
fn locate_headers(code: &str) -> String {
    let paths = crate::paths().filter_map(|path| Some((path, path.split_once('/')?.1)));
    paths.fold(code.to_owned(), |code, (path, name)| {
        code.replace(&format!("\"include/{name}\""), &format!("\"{path}\""))
    })
}

/// Whether `kernel` must be compiled with a shader that has `effects`.
fn runs(kernel: &Kernel, effects: Effects) -> bool {
    let tests_masks = effects.has_vertex_function || effects.decides_visibility();
    match kernel.stage() {
        "shade" | "shade_samples" | "ordered" | "sorted" => true,
        "surface_output" => effects.has_vertex_function,
        "cull" => effects.moves_vertices,
        "setup" | "clusters" | "indexed" => effects.moves_vertices || effects.writes_depth,
        "scatter" | "regions" | "fine" | "count" => {
            tests_masks && kernel.defines.contains(&"FULL=1")
        }
        "masks" => tests_masks,
        "points" | "lines" => {
            effects.moves_vertices || (tests_masks && kernel.defines.contains(&"FULL=1"))
        }
        _ => false,
    }
}
