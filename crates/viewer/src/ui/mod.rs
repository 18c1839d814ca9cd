//! What the window shows, and how input changes the state.

mod axes;
mod bars;
mod code;
mod controls;
mod figures;
mod keys;
mod light;
mod lines;
mod magnifier;
mod overlays;
mod picked;
mod tree;
mod viewport;

use std::time::Duration;

use egui::{CentralPanel, Color32, Panel, TextureId, Ui};
use rastrum_core::Size;

pub use self::overlays::legend;
use crate::pick::Pick;
use crate::session::Session;
use crate::state::State;

const PANEL_WIDTH: f32 = 320.0;
const STATUS_HEIGHT: f32 = 26.0;
const TIMELINE_HEIGHT: f32 = 30.0;
const ACCENT: Color32 = Color32::from_rgb(108, 178, 255);
const ERROR: Color32 = Color32::from_rgb(255, 128, 120);

/// The textures of the last frame.
#[derive(Clone, Copy)]
pub struct Pictures {
    pub software: TextureId,
    pub hardware: TextureId,
}

/// What the user asked for that reaches outside the state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Open,
    Screenshot,
    CopyCommand,
    SaveCamera,
    Quit,
}

pub fn context() -> egui::Context {
    let context = egui::Context::default();
    context.set_theme(egui::Theme::Dark);
    // A slow frame may come between a press and its release.
    context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
    context.all_styles_mut(|style| {
        style.visuals.panel_fill = Color32::from_rgb(27, 29, 34);
        style.visuals.window_fill = style.visuals.panel_fill;
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(190);
        style.visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(215);
        style.interaction.selectable_labels = false;
        style.spacing.combo_width = 160.0;
    });
    context
}

/// The size in points of a window whose viewport has the size of the settings.
pub fn window_size(state: &State) -> [f32; 2] {
    let Size { width, height } = state.settings.size;
    [width as f32 + PANEL_WIDTH, height as f32 + bars_height(state)]
}

/// The points below the viewport.
pub fn bars_height(state: &State) -> f32 {
    let is_animated = state.model.as_ref().is_some_and(|model| !model.animations.is_empty());
    STATUS_HEIGHT + if is_animated { TIMELINE_HEIGHT } else { 0.0 }
}

pub fn show(root: &mut Ui, session: &mut Session, pictures: Pictures, actions: &mut Vec<Action>) {
    let seconds = f64::from(root.input(|input| input.unstable_dt));
    session.state.advance(seconds);
    // A key that ends a long rest has not been held for all that time.
    keys::apply(root, &mut session.state, seconds.min(0.1), actions);

    Panel::bottom("status")
        .exact_size(STATUS_HEIGHT)
        .show_separator_line(false)
        .show(root, |ui| bars::status(ui, session));
    Panel::right("panel").exact_size(PANEL_WIDTH).resizable(false).show_separator_line(false).show(
        root,
        |ui| {
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                let picked = session.pick.as_ref().and_then(Pick::chosen_instance);
                controls::show(ui, &mut session.state, picked, actions);
                figures::show(ui, session);
            });
        },
    );
    if let Some(model) = session.state.model.clone().filter(|model| !model.animations.is_empty()) {
        Panel::bottom("timeline").exact_size(TIMELINE_HEIGHT).show_separator_line(false).show(
            root,
            |ui| {
                bars::timeline(ui, &mut session.state.timeline, &model);
            },
        );
    }
    CentralPanel::no_frame().show(root, |ui| viewport::show(ui, session, pictures));
    keys::help(root, &mut session.state.help);

    // A job wakes the window when it ends. Until then only its progress needs redrawing.
    if session.is_busy() {
        root.ctx().request_repaint_after(Duration::from_millis(100));
    } else if session.state.is_moving() {
        root.ctx().request_repaint();
    } else if let Some(delay) = session.until_next_step() {
        root.ctx().request_repaint_after(delay);
    }
}

fn color([red, green, blue, _]: [u8; 4]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

/// With commas between the thousands.
fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
