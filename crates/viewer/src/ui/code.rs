//! The panel's section for the user's code: its files, and the shader's uniforms.

use std::path::PathBuf;

use egui::{DragValue, Label, Ui};
use rastrum::Shader;
use rastrum_core::BackendKind;

use super::controls::row;
use crate::code::Uniforms;
use crate::model::file_name;
use crate::state::State;

/// Of a longer array, only this many numbers are offered.
const MOST_NUMBERS: usize = 16;

pub fn show(ui: &mut Ui, state: &mut State) {
    if state.backend != BackendKind::Cuda {
        row(ui, "Not in use", |ui| drop(ui.label("Only the cuda back end runs it.")));
    }
    for (stage, source) in &state.code.stages {
        file(ui, &format!("Stage {stage}"), source.files());
    }
    let Some(shader) = state.code.shader_with(&state.uniforms) else { return };
    file(ui, "Shader", shader.files());
    for (name, values) in shader.uniforms() {
        uniform(ui, &shader, name, values, &mut state.uniforms);
    }
    if !state.uniforms.is_empty() {
        row(ui, "", |ui| {
            if ui.button("Back to the file's values").clicked() {
                state.uniforms.clear();
            }
        });
    }
}

fn file(ui: &mut Ui, label: &str, files: &[PathBuf]) {
    let name = files.first().map(|path| file_name(path)).unwrap_or_default();
    row(ui, label, |ui| drop(ui.add(Label::new(name).truncate())));
}

fn uniform(ui: &mut Ui, shader: &Shader, name: &str, values: &[f64], chosen: &mut Uniforms) {
    let takes = |values: &[f64]| shader.clone().set_uniform(name, values).is_ok();
    let (is_whole, mut edited) = (!takes(&vec![0.5; values.len()]), values.to_vec());
    for (index, numbers) in edited.chunks_mut(4).take(MOST_NUMBERS / 4).enumerate() {
        row(ui, if index == 0 { name } else { "" }, |ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            for number in numbers {
                let speed = 0.005 * number.abs().max(1.0);
                let field = DragValue::new(number);
                ui.add(if is_whole {
                    field.speed(0.1).max_decimals(0)
                } else {
                    field.speed(speed)
                });
            }
        });
    }
    if edited != values && takes(&edited) {
        chosen.insert(name.into(), edited);
    }
}
