//! The keyboard, and the help that lists it.

use egui::{Key, Ui};
use glam::DVec3;

use super::{ACCENT, Action};
use crate::orbit::radius;
use crate::state::{Layer, State, Versus};

const MOUSE_HELP: [(&str, &str); 9] = [
    ("Drag", "Orbit"),
    ("Middle or Shift drag", "Pan"),
    ("Wheel", "Zoom"),
    ("Right drag", "Look around"),
    ("W A S D, Q E", "Fly, down and up; faster with Shift"),
    ("Click", "Show a pixel's triangle and history"),
    ("Drop a file", "Open it"),
    ("Ctrl O", "Choose a file to open"),
    ("Ctrl Q", "Quit"),
];

type Shortcut = (Key, &'static str, fn(&mut State, &mut Vec<Action>));

const SHORTCUTS: [Shortcut; 16] = [
    (Key::F, "Frame the scene", |state, _| state.frame_scene()),
    (Key::T, "Turntable", |state, _| state.turntable ^= true),
    (Key::N, "The next camera", |state, _| next_camera(state)),
    (Key::Space, "Play or pause", |state, _| {
        state.model.iter().for_each(|model| state.timeline.toggle(model))
    }),
    (Key::O, "Show the next output", |state, _| step_layer(state, 1)),
    (Key::I, "Show the output before", |state, _| step_layer(state, -1)),
    (Key::V, "Split with hardware, difference, off", |state, _| {
        state.versus = match state.versus {
            Versus::Off => Versus::Split,
            Versus::Split => Versus::Difference,
            Versus::Difference => Versus::Off,
        }
    }),
    (Key::X, "Multisample 4×, or not", |state, _| {
        state.settings.msaa = if state.settings.msaa == 1 { 4 } else { 1 }
    }),
    (Key::G, "Bin and tile grid", |state, _| state.tiles ^= true),
    (Key::B, "Grid under the scene, and axes", |state, _| state.axes ^= true),
    (Key::Z, "Freeze culling, and show what it drops", |state, _| state.toggle_frozen()),
    (Key::M, "Magnifier", |state, _| state.magnifier ^= true),
    (Key::P, "Save a screenshot", |_, actions| actions.push(Action::Screenshot)),
    (Key::C, "Copy the render command", |_, actions| actions.push(Action::CopyCommand)),
    (Key::K, "Save the camera", |_, actions| actions.push(Action::SaveCamera)),
    (Key::H, "This help", |state, _| state.help ^= true),
];

pub fn apply(ui: &Ui, state: &mut State, seconds: f64, actions: &mut Vec<Action>) {
    if ui.ctx().egui_wants_keyboard_input() {
        return;
    }
    for event in ui.input(|input| input.events.clone()) {
        let egui::Event::Key { key, pressed: true, repeat: false, modifiers, .. } = event else {
            continue;
        };
        match key {
            Key::Q if modifiers.command => actions.push(Action::Quit),
            Key::O if modifiers.command => actions.push(Action::Open),
            Key::Escape => state.help = false,
            Key::F1 | Key::Questionmark => state.help ^= true,
            _ if modifiers.command || modifiers.alt => {}
            _ => SHORTCUTS
                .iter()
                .filter(|each| each.0 == key)
                .for_each(|each| each.2(state, actions)),
        }
    }
    fly(ui, state, seconds);
}

fn fly(ui: &Ui, state: &mut State, seconds: f64) {
    let (direction, modifiers) = ui.input(|input| {
        let axis = |more, less| f64::from(input.key_down(more)) - f64::from(input.key_down(less));
        (
            DVec3::new(axis(Key::D, Key::A), axis(Key::E, Key::Q), axis(Key::S, Key::W)),
            input.modifiers,
        )
    });
    if direction != DVec3::ZERO && !modifiers.command {
        let scale = radius(state.bounds);
        let orbit = state.steer();
        let speed =
            orbit.distance().clamp(0.02 * scale, scale) * if modifiers.shift { 2.5 } else { 0.6 };
        orbit.fly(direction.normalize() * speed * seconds);
        ui.ctx().request_repaint();
    }
}

/// That of a camera file if one is open, or else the scene's.
fn next_camera(state: &mut State) {
    if !state.views.is_empty() {
        return state.go_to_view((state.view + 1) % state.views.len());
    }
    let count = state.model.as_ref().map_or(0, |model| model.scene.cameras.len());
    state.scene_camera =
        Some(state.scene_camera.map_or(0, |index| index + 1)).filter(|&next| next < count);
}

fn step_layer(state: &mut State, step: isize) {
    let layers = Layer::all();
    let place = layers.iter().position(|&layer| layer == state.layer).unwrap_or(0);
    state.layer = layers[(place as isize + step).rem_euclid(layers.len() as isize) as usize];
}

pub fn help(ui: &Ui, open: &mut bool) {
    let window = egui::Window::new("Controls").open(open).collapsible(false).resizable(false);
    window.anchor(egui::Align2::CENTER_CENTER, [-super::PANEL_WIDTH / 2.0, 0.0]).show(
        ui.ctx(),
        |ui| {
            egui::Grid::new("help").spacing([24.0, 2.0]).show(ui, |ui| {
                let keys = SHORTCUTS.iter().map(|&(key, what, _)| (key.name(), what));
                for (input, what) in MOUSE_HELP.into_iter().chain(keys) {
                    ui.colored_label(ACCENT, input);
                    ui.label(what);
                    ui.end_row();
                }
            });
        },
    );
}
