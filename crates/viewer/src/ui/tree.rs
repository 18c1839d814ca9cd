//! The scene's objects and their instances, each with a box that hides it.

use std::sync::Arc;

use egui::{Checkbox, Label, RichText, ScrollArea, Sense, Ui, vec2};

use super::{ACCENT, grouped};
use crate::model::Model;
use crate::state::State;

const ROW_HEIGHT: f32 = 20.0;
const MOST_ROWS: f32 = 12.0;
const INDENT: f32 = 14.0;

#[derive(Clone, Copy)]
enum Row {
    /// A place in `Model::objects`.
    Object(usize),
    Instance(u32),
}

/// The instance that is `picked` stands out.
pub fn show(ui: &mut Ui, state: &mut State, picked: Option<u32>) {
    let Some(model) = state.model.clone() else { return };
    let mut rows = Vec::new();
    for (place, object) in model.objects.iter().enumerate() {
        rows.push(Row::Object(place));
        if state.unfolded.contains(&place) {
            rows.extend(object.instances.iter().copied().map(Row::Instance));
        }
    }
    ui.spacing_mut().item_spacing = vec2(4.0, 1.0);
    let area = ScrollArea::vertical().id_salt("tree").auto_shrink([false, true]);
    let height = (rows.len() as f32).min(MOST_ROWS) * (ROW_HEIGHT + 1.0);
    area.min_scrolled_height(height).max_height(height).show_rows(
        ui,
        ROW_HEIGHT,
        rows.len(),
        |ui, shown| {
            for &row in &rows[shown] {
                ui.horizontal(|ui| match row {
                    Row::Object(place) => object(ui, state, &model, place, picked),
                    Row::Instance(index) => {
                        ui.add_space(2.0 * INDENT + 4.0);
                        entry(ui, state, &[index], &model.instance_name(index), picked);
                    }
                });
            }
        },
    );
    ui.add_space(4.0);
}

fn object(ui: &mut Ui, state: &mut State, model: &Model, place: usize, picked: Option<u32>) {
    let (object, is_open) = (&model.objects[place], state.unfolded.contains(&place));
    let (_, arrow) = ui.allocate_exact_size(vec2(INDENT, INDENT), Sense::click());
    egui::collapsing_header::paint_default_icon(ui, f32::from(is_open), &arrow);
    if arrow.clicked() && !state.unfolded.remove(&place) {
        state.unfolded.insert(place);
    }
    let name = format!("{} ({})", object.name, grouped(object.instances.len() as u64));
    entry(ui, state, &object.instances, name.trim(), picked);
}

fn entry(ui: &mut Ui, state: &mut State, instances: &[u32], name: &str, picked: Option<u32>) {
    let count = instances.iter().filter(|&&index| state.visible[index as usize]).count();
    let mut is_shown = count == instances.len();
    let is_partly = count > 0 && !is_shown;
    if ui.add(Checkbox::without_text(&mut is_shown).indeterminate(is_partly)).changed() {
        let visible = Arc::make_mut(&mut state.visible);
        instances.iter().for_each(|&index| visible[index as usize] = is_shown);
    }
    let is_picked = picked.is_some_and(|index| instances.binary_search(&index).is_ok());
    let text = RichText::new(name);
    ui.add(Label::new(if is_picked { text.color(ACCENT) } else { text }).truncate());
}
