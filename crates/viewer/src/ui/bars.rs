//! The status bar and the timeline.

use egui::{Align, Label, Layout, Rect, RichText, Ui, vec2};

use super::{ERROR, grouped};
use crate::model::Model;
use crate::session::{Notice, Session, Wait};
use crate::timeline::Timeline;

pub fn status(ui: &mut Ui, session: &Session) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        ui.weak("H for help");
        if let Some(frame) = &session.frame {
            let triangles = grouped(frame.request.model.triangles);
            ui.label(format!(
                "{triangles} triangles   {}   {:.2} ms   ",
                frame.size(),
                frame.stats.ms
            ));
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let text = match (session.wait(), &session.notice) {
                (Some(wait), _) => {
                    progress(ui, &wait);
                    let percent = wait.share.map(|share| format!(" {:.0}%", 100.0 * share));
                    let (percent, seconds) =
                        (percent.unwrap_or_default(), wait.elapsed.as_secs_f32());
                    RichText::new(format!("{}{percent}, {seconds:.1} s", wait.what))
                }
                (None, Some(Notice::Done(text))) => RichText::new(text),
                (None, Some(Notice::Failed(text))) => RichText::new(text).color(ERROR),
                (None, None) => return,
            };
            ui.add(Label::new(text).truncate());
        });
    });
}

/// egui's own would redraw at full speed, on the cores that are loading.
fn progress(ui: &mut Ui, wait: &Wait) {
    let (track, _) = ui.allocate_exact_size(vec2(100.0, 6.0), egui::Sense::hover());
    let swing = 0.35 + 0.35 * (2.0 * wait.elapsed.as_secs_f32()).sin();
    let [from, to] = wait.share.map_or([swing, swing + 0.3], |share| [0.0, share]);
    let bar =
        Rect::from_min_max(track.lerp_inside(vec2(from, 0.0)), track.lerp_inside(vec2(to, 1.0)));
    ui.painter().rect_filled(track, 3.0, ui.visuals().extreme_bg_color);
    ui.painter().rect_filled(bar, 3.0, super::ACCENT);
}

pub fn timeline(ui: &mut Ui, timeline: &mut Timeline, model: &Model) {
    let name = |index: usize| super::controls::numbered(index, &model.animations[index].name);
    ui.horizontal_centered(|ui| {
        if ui
            .add_sized(
                [52.0, 18.0],
                egui::Button::new(if timeline.playing { "Pause" } else { "Play" }),
            )
            .clicked()
        {
            timeline.toggle(model);
        }
        let chosen = timeline.animation.map_or("at rest".into(), name);
        egui::ComboBox::from_id_salt("animation").selected_text(chosen).truncate().show_ui(
            ui,
            |ui| {
                for index in 0..model.animations.len() {
                    ui.selectable_value(&mut timeline.animation, Some(index), name(index));
                }
            },
        );
        ui.spacing_mut().slider_width = (ui.available_width() - 110.0).max(20.0);
        let (mut seconds, length) = (timeline.seconds, timeline.length(model));
        if ui.add(egui::Slider::new(&mut seconds, 0.0..=length).show_value(false)).dragged() {
            *timeline =
                Timeline { animation: timeline.animation.or(Some(0)), seconds, playing: false };
        }
        ui.label(format!("{:.2} / {length:.2} s", timeline.seconds));
    });
}
