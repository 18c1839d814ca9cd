//! The panel's switches for light and the environment.

use egui::{DragValue, Slider, SliderClamping, Ui};
use rastrum_core::{Exposure, Lighting, Lights, Settings};

use super::Action;
use super::controls::{choice, row};
use crate::model::file_name;
use crate::state::State;

pub fn show(ui: &mut Ui, state: &mut State, actions: &mut Vec<Action>) {
    let settings = &mut state.settings;
    choice(ui, "Lighting", true, &mut settings.lighting, Lighting::ALL);
    let has_shadows = settings.lighting != Lighting::Direct;
    // Each value costs new shadows, so there is no slider.
    choice(ui, "Quality", has_shadows, &mut settings.light_quality, &[1, 2, 4, 8, 16]);
    row(ui, "Shadows", |ui| {
        ui.add_enabled(has_shadows, egui::Checkbox::new(&mut settings.ground, "on a ground plane"));
    });
    choice(ui, "Lights", true, &mut settings.lights, Lights::ALL);
    row(ui, "Environment", |ui| {
        actions.extend(ui.button("Open").clicked().then_some(Action::Open));
        let mut own = Settings::default();
        state.model.iter().for_each(|model| model.scene.lighting.apply(&mut own));
        if ui.selectable_label(settings.environment == own.environment, "default").clicked() {
            settings.environment = own.environment;
        }
        if let Some(path) = settings.environment.as_ref().and_then(|picture| picture.file()) {
            ui.add(egui::Label::new(file_name(path)).truncate());
        }
    });
    row(ui, "Strength", |ui| {
        let slider = Slider::new(&mut settings.environment_strength, 0.0..=4.0);
        ui.add(slider.clamping(SliderClamping::Never));
        settings.environment_strength = settings.environment_strength.max(0.0);
    });
    row(ui, "Turn", |ui| {
        let slider = Slider::new(&mut settings.environment_turn, 0.0..=360.0);
        ui.add(slider.clamping(SliderClamping::Edits).suffix("°"));
    });
    row(ui, "Background", |ui| {
        ui.color_edit_button_srgb(&mut state.background_srgb);
        ui.checkbox(&mut settings.environment_background, "environment");
    });
    row(ui, "Exposure", |ui| {
        let mut is_auto = settings.exposure == Exposure::Auto;
        if ui.checkbox(&mut is_auto, "auto").changed() {
            settings.exposure = if is_auto { Exposure::Auto } else { Exposure::Stops(0.0) };
        }
        if let Exposure::Stops(stops) = &mut settings.exposure {
            ui.add(DragValue::new(stops).speed(0.05).range(Exposure::STOPS).suffix(" stops"));
        }
    });
}
