//! The panel's figures: the stage times and the counters.

use std::collections::VecDeque;

use egui::{
    Align, Align2, CollapsingHeader, Color32, FontId, Layout, Rect, RichText, Sense, Ui, pos2, vec2,
};
use rastrum_core::FrameStats;
use rastrum_hardware::Transfer;

use super::grouped;
use crate::session::{HISTORY_LENGTH, Session};
use crate::studio::Frame;

const STAGE_COLORS: [Color32; 7] = [
    Color32::from_rgb(86, 180, 233),
    Color32::from_rgb(230, 159, 0),
    Color32::from_rgb(0, 158, 115),
    Color32::from_rgb(204, 121, 167),
    Color32::from_rgb(240, 228, 66),
    Color32::from_rgb(213, 94, 0),
    Color32::from_rgb(140, 130, 240),
];

pub fn show(ui: &mut Ui, session: &Session) {
    let Some(frame) = &session.frame else { return };
    block(ui, "Time", |ui| {
        graph(ui, &session.history);
        times(ui, frame);
    });
    block(ui, "Device", |ui| devices(ui, frame));
    block(ui, "Counters", |ui| {
        for (name, count) in &frame.stats.counters {
            figure(ui, name.replace('_', " "), grouped(*count));
        }
        figure(ui, "memory", format!("{:.1} MB", frame.stats.memory_bytes as f64 / 1e6));
        if frame.stats.pinned_bytes > 0 {
            figure(ui, "pinned", format!("{:.1} MB", frame.stats.pinned_bytes as f64 / 1e6));
        }
    });
    let warnings = frame.request.model.warnings.iter().cloned().chain(frame.stats.warning());
    let warnings: Vec<_> = warnings.collect();
    if !warnings.is_empty() {
        block(ui, "Warnings", |ui| {
            for warning in warnings {
                ui.colored_label(ui.visuals().warn_fg_color, warning);
            }
        });
    }
}

fn block(ui: &mut Ui, title: &str, content: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(RichText::new(title).strong()).default_open(true).show_unindented(
        ui,
        |ui| {
            (ui.spacing_mut().item_spacing.y, ui.spacing_mut().interact_size.y) = (1.0, 15.0);
            content(ui);
            ui.add_space(4.0);
        },
    );
}

fn figure(ui: &mut Ui, label: impl Into<RichText>, value: impl Into<String>) {
    ui.horizontal(|ui| {
        ui.label(label.into());
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.monospace(value.into()));
    });
}

/// A stacked bar for each recent frame, the newest on the right.
fn graph(ui: &mut Ui, history: &VecDeque<FrameStats>) {
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), 64.0), Sense::hover());
    let painter = ui.painter_at(area);
    painter.rect_filled(area, 3.0, ui.visuals().extreme_bg_color);
    let total = |stats: &FrameStats| stats.stages.iter().map(|stage| stage.ms).sum::<f64>();
    // One slow frame, such as a scene's first, should not flatten the others.
    let mut totals: Vec<_> = history.iter().map(total).collect();
    totals.sort_by(f64::total_cmp);
    let top_ms = 1.4 * totals.get(totals.len() * 9 / 10).copied().unwrap_or(1.0).max(1e-6);
    let width = area.width() / HISTORY_LENGTH as f32;
    for (age, stats) in history.iter().rev().enumerate() {
        let (right, mut bottom) = (area.right() - age as f32 * width, area.bottom());
        for (stage, color) in stats.stages.iter().zip(STAGE_COLORS.iter().cycle()) {
            let top = bottom - (stage.ms / top_ms) as f32 * area.height();
            painter.rect_filled(
                Rect::from_min_max(pos2(right - width, top), pos2(right, bottom)),
                0.0,
                *color,
            );
            bottom = top;
        }
    }
    let (corner, text) = (area.left_top() + vec2(4.0, 2.0), format!("{top_ms:.2} ms"));
    painter.text(
        corner,
        Align2::LEFT_TOP,
        text,
        FontId::proportional(10.0),
        ui.visuals().text_color(),
    );
    ui.add_space(4.0);
}

fn times(ui: &mut Ui, frame: &Frame) {
    let ms = |ms: f64| format!("{ms:.3} ms");
    for (stage, color) in frame.stats.stages.iter().zip(STAGE_COLORS.iter().cycle()) {
        figure(ui, RichText::new(stage.name).color(*color), ms(stage.ms));
    }
    figure(ui, RichText::new("frame").strong(), ms(frame.stats.ms));
    if let Some(hardware) = &frame.hardware {
        figure(ui, "frame in hardware", ms(hardware.ms));
    }
    figure(ui, "until it can be shown", ms(frame.wall_ms));
}

fn devices(ui: &mut Ui, frame: &Frame) {
    ui.label(format!("{}: {}", frame.request.backend, frame.device));
    if let Some(hardware) = &frame.hardware {
        ui.label(format!("wgpu: {}", hardware.device));
    }
    ui.weak(match &frame.transfer {
        Transfer::Shared => "Frames stay on the GPU, in external memory.".into(),
        Transfer::Pinned { why } => format!("Frames pass through pinned host memory: {why}."),
        Transfer::Host => "Frames pass through host memory.".into(),
    });
}
