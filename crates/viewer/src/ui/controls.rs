//! The panel's switches.

use std::fmt::Display;

use egui::{CollapsingHeader, ComboBox, Grid, Ui};
use glam::DVec3;
use rastrum_core::{
    BackendKind, Cull, Lighting, Pipeline, Shading, Tonemap, Transparency, WriteOrder,
};

use super::Action;
use crate::state::{Layer, State, Versus};

const WIRE_COLOR: [f32; 3] = [0.0; 3];

pub fn show(ui: &mut Ui, state: &mut State, picked: Option<u32>, actions: &mut Vec<Action>) {
    ui.add_space(6.0);
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 3.0;
        let buttons = [
            ("Open", Action::Open),
            ("Screenshot", Action::Screenshot),
            ("Copy command", Action::CopyCommand),
            ("Save camera", Action::SaveCamera),
        ];
        actions.extend(
            buttons
                .into_iter()
                .filter(|(label, _)| ui.button(*label).clicked())
                .map(|(_, action)| action),
        );
    });
    CollapsingHeader::new(egui::RichText::new("Scene").strong())
        .show_unindented(ui, |ui| super::tree::show(ui, state, picked));
    section(ui, "Light", false, |ui| super::light::show(ui, state, actions));
    if !state.code.is_empty() {
        section(ui, "Your code", true, |ui| super::code::show(ui, state));
    }
    section(ui, "View", true, |ui| view(ui, state));
    section(ui, "Rasterizer", true, |ui| rasterizer(ui, state));
    section(ui, "Look", false, |ui| look(ui, state));
    section(ui, "Camera", false, |ui| camera(ui, state));
}

/// A header over two columns.
pub fn section(ui: &mut Ui, title: &str, open: bool, rows: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(egui::RichText::new(title).strong()).default_open(open).show_unindented(
        ui,
        |ui| {
            Grid::new(title).num_columns(2).min_col_width(84.0).show(ui, rows);
        },
    );
}

pub fn row(ui: &mut Ui, label: &str, content: impl FnOnce(&mut Ui)) {
    ui.label(label);
    ui.horizontal(content);
    ui.end_row();
}

/// How the command line would name the thing at `index`.
pub fn numbered(index: usize, name: &str) -> String {
    format!("{index} {name}").trim().into()
}

pub fn choice<T: Copy + PartialEq + Display>(
    ui: &mut Ui,
    label: &str,
    enabled: bool,
    value: &mut T,
    all: &[T],
) {
    row(ui, label, |ui| {
        if !enabled {
            ui.disable();
        }
        ui.spacing_mut().item_spacing.x = 3.0;
        for &each in all {
            ui.selectable_value(value, each, each.to_string());
        }
    });
}

fn view(ui: &mut Ui, state: &mut State) {
    row(ui, "Show", |ui| {
        ComboBox::from_id_salt("layer").selected_text(state.layer.name()).height(400.0).show_ui(
            ui,
            |ui| {
                for layer in Layer::all() {
                    ui.selectable_value(&mut state.layer, layer, layer.name());
                }
            },
        );
    });
    let all = [Versus::Off, Versus::Split, Versus::Difference];
    choice(ui, "Hardware", state.can_compare(), &mut state.versus, &all);
    row(ui, "Overlays", |ui| {
        ui.checkbox(&mut state.axes, "grid");
        ui.checkbox(&mut state.tiles, "tiles");
        ui.checkbox(&mut state.magnifier, "magnifier");
    });
    row(ui, "Culling", |ui| {
        let mut is_frozen = state.frozen.is_some();
        let switch = egui::Checkbox::new(&mut is_frozen, "freeze, and tint what it drops");
        if ui.add_enabled(state.backend != BackendKind::Wgpu, switch).changed() {
            state.toggle_frozen();
        }
    });
    row(ui, "Adapt", |ui| {
        ui.checkbox(&mut state.drafts, "size")
            .on_hover_text("Draw smaller while the picture moves, if frames are slow");
        let refines = egui::Checkbox::new(&mut state.refines, "samples");
        ui.add_enabled(state.settings.lighting != Lighting::Direct, refines)
            .on_hover_text("Draw with more samples while the picture rests");
    });
    row(ui, "Keep drawing", |ui| {
        ui.checkbox(&mut state.continuous, "still");
        ui.checkbox(&mut state.turntable, "turning");
    });
}

fn rasterizer(ui: &mut Ui, state: &mut State) {
    choice(ui, "Back end", true, &mut state.backend, BackendKind::ALL);
    let is_cuda = state.backend == BackendKind::Cuda;
    let compares = state.can_compare() && state.versus != Versus::Off;
    let settings = &mut state.settings;
    choice(ui, "Pipeline", is_cuda, &mut settings.pipeline, Pipeline::ALL);
    choice(ui, "Write order", is_cuda, &mut settings.write_order, WriteOrder::ALL);
    choice(ui, "MSAA", true, &mut settings.msaa, &[1, 2, 4, 8, 16]);
    if compares || state.backend == BackendKind::Wgpu {
        choice(ui, "Transparency", false, &mut Transparency::Ordered, Transparency::ALL);
    } else {
        choice(ui, "Transparency", true, &mut settings.transparency, Transparency::ALL);
    }
    choice(ui, "Cull", true, &mut settings.cull, Cull::ALL);
}

fn look(ui: &mut Ui, state: &mut State) {
    let settings = &mut state.settings;
    choice(ui, "Shading", true, &mut settings.shading, Shading::ALL);
    choice(ui, "Tone map", true, &mut settings.tonemap, Tonemap::ALL);
    row(ui, "Surfaces", |ui| {
        ui.checkbox(&mut settings.materials, "materials");
        let mut wired = settings.wireframe.is_some();
        if ui.checkbox(&mut wired, "wireframe").changed() {
            settings.wireframe = wired.then_some(WIRE_COLOR);
        }
    });
    row(ui, "Coverage", |ui| {
        ui.checkbox(&mut settings.conservative, "conservative");
    });
}

fn camera(ui: &mut Ui, state: &mut State) {
    let Some(model) = state.model.clone() else { return };
    let cameras = &model.scene.cameras;
    let name = |index: Option<usize>| {
        index
            .and_then(|index| Some(numbered(index, &cameras.get(index)?.name)))
            .unwrap_or("free".into())
    };
    row(ui, "Look through", |ui| {
        ComboBox::from_id_salt("camera")
            .selected_text(name(state.scene_camera))
            .truncate()
            .show_ui(ui, |ui| {
                for index in [None].into_iter().chain((0..cameras.len()).map(Some)) {
                    ui.selectable_value(&mut state.scene_camera, index, name(index));
                }
            });
    });
    if let Some(last) = state.views.len().checked_sub(1) {
        row(ui, "Camera file", |ui| {
            let mut index = state.view;
            if ui.add(egui::DragValue::new(&mut index).range(0..=last).prefix("view ")).changed() {
                state.go_to_view(index);
            }
            ui.add(egui::Label::new(&state.views[state.view].name).truncate());
        });
    }
    let is_free = state.scene_camera.is_none();
    row(ui, "Field of view", |ui| {
        let slider = egui::Slider::new(&mut state.orbit.fov_degrees, 5.0..=120.0);
        ui.add_enabled(
            is_free,
            slider.clamping(egui::SliderClamping::Edits).max_decimals(0).suffix("°"),
        );
    });
    row(ui, "Projection", |ui| {
        ui.add_enabled(is_free, egui::Checkbox::new(&mut state.orbit.orthographic, "orthographic"));
    });
    row(ui, "Up", |ui| {
        for (label, up) in [("y", DVec3::Y), ("z", DVec3::Z)] {
            if ui.selectable_label(is_free && state.orbit.up == up, label).clicked() {
                state.steer().set_up(up);
                state.settings.up = up;
            }
        }
        if ui.button("Frame the scene").clicked() {
            state.frame_scene();
        }
    });
}
