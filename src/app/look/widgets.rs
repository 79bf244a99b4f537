//! Small controls that every screen shares. Each has an accessible name.

use super::{Icon, Palette, bold, regular};
use egui::{
    Align, Align2, Color32, FontId, Frame, Layout, Margin, Painter, Pos2, Rect, Response, RichText, Role, Sense,
    Stroke, StrokeKind, Ui, Vec2, WidgetInfo, text::LayoutJob, text::TextWrapping, vec2,
};

/// The frame of a card.
pub fn card(ui: &Ui) -> Frame {
    let palette = Palette::of(ui);
    Frame::new().fill(palette.card).stroke(Stroke::new(1.0, palette.line)).corner_radius(8).inner_margin(10)
}

/// The frame of a bar or a side panel.
pub fn panel(ui: &Ui, across: i8, down: i8) -> Frame {
    Frame::new().fill(Palette::of(ui).panel).inner_margin(Margin::symmetric(across, down))
}

/// A small heading in a side panel.
pub fn section(ui: &mut Ui, title: &str) {
    section_with(ui, title, |_| ());
}

/// A small heading with controls at its right.
pub fn section_with<R>(ui: &mut Ui, title: &str, controls: impl FnOnce(&mut Ui) -> R) -> R {
    ui.add_space(6.0);
    let title = RichText::new(title.to_uppercase()).font(bold(10.5)).extra_letter_spacing(0.6).weak();
    row(ui, |ui| drop(ui.label(title)), controls)
}

/// One line with something at each end. The left gives way, and is cut short if it must be.
pub fn row<R>(ui: &mut Ui, left: impl FnOnce(&mut Ui), right: impl FnOnce(&mut Ui) -> R) -> R {
    egui::Sides::new().shrink_left().truncate().show(ui, left, right).1
}

/// A title in the heavier face.
pub fn title(text: impl Into<String>, size: f32) -> RichText {
    RichText::new(text).font(bold(size))
}

/// Secondary text.
pub fn note(text: impl Into<String>) -> RichText {
    RichText::new(text).size(12.0).weak()
}

/// An icon that is only there to be seen.
pub fn icon(ui: &mut Ui, icon: Icon, size: f32, color: Color32) -> Response {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(size), Sense::hover());
    icon.paint(ui.painter(), rect.center(), size, color);
    response
}

/// A message beside an icon, wrapped to the width there is.
pub fn remark(ui: &mut Ui, symbol: Icon, color: Color32, text: impl Into<egui::WidgetText>) -> Response {
    let line = ui.with_layout(Layout::left_to_right(Align::Min), |ui| {
        icon(ui, symbol, 14.0, color);
        ui.add(egui::Label::new(text).wrap())
    });
    line.inner
}

/// A button with an icon, a caption, or both.
#[must_use]
pub struct Action<'a> {
    name: &'a str,
    icon: Option<Icon>,
    captioned: bool,
    selected: bool,
    look: Look,
}

#[derive(Clone, Copy, PartialEq)]
enum Look {
    Quiet,
    Plain,
    Primary,
}

impl<'a> Action<'a> {
    /// A button with this caption.
    pub fn new(name: &'a str) -> Self {
        Self { name, icon: None, captioned: true, selected: false, look: Look::Plain }
    }

    /// A button that shows only an icon, and its name on hover.
    pub fn symbol(icon: Icon, name: &'a str) -> Self {
        Self { captioned: false, ..Self::new(name).icon(icon).quiet() }
    }

    /// Puts an icon before the caption.
    pub fn icon(self, icon: Icon) -> Self {
        Self { icon: Some(icon), ..self }
    }

    /// Shows it as switched on.
    pub fn selected(self, selected: bool) -> Self {
        Self { selected, ..self }
    }

    /// Gives it no background until the pointer is on it.
    pub fn quiet(self) -> Self {
        Self { look: Look::Quiet, ..self }
    }

    /// Makes it the main action of its screen.
    pub fn primary(self) -> Self {
        Self { look: Look::Primary, ..self }
    }

    /// Adds it, and says whether it was pressed.
    pub fn clicked(self, ui: &mut Ui) -> bool {
        ui.add(self).clicked()
    }

    fn colors(&self, palette: &Palette, hovered: bool) -> (Color32, Color32) {
        let (fill, ink) = match self.look {
            Look::Primary => (palette.accent, Color32::WHITE),
            _ if self.selected => (palette.tint(palette.accent, 0.25), palette.text),
            Look::Quiet if !hovered => (Color32::TRANSPARENT, palette.muted),
            Look::Quiet | Look::Plain => (palette.control, palette.text),
        };
        (if hovered { fill.lerp_to_gamma(palette.text, 0.08) } else { fill }, ink)
    }
}

impl egui::Widget for Action<'_> {
    fn ui(self, ui: &mut Ui) -> Response {
        let palette = Palette::of(ui);
        let icon_width = if self.icon.is_some() { 19.0 } else { 0.0 };
        let room = ui.max_rect().width().max(160.0) - icon_width - 18.0;
        let caption = self.captioned.then(|| ui.painter().layout_job(one_line(self.name, regular(12.5), room)));
        let width = caption.as_ref().map_or(24.0, |caption| caption.size().x + icon_width + 18.0);
        let (rect, response) = ui.allocate_exact_size(vec2(width, 24.0), Sense::click());
        response.widget_info(|| match self.selected {
            true => WidgetInfo::selected(Role::Button, ui.is_enabled(), true, self.name),
            false => WidgetInfo::labeled(Role::Button, ui.is_enabled(), self.name),
        });

        let (fill, ink) = self.colors(palette, response.hovered());
        let border = if response.has_focus() { palette.text } else { palette.accent };
        let border = Stroke::new(if self.selected || response.has_focus() { 1.0 } else { 0.0 }, border);
        ui.painter().rect(rect, 6, fill, border, StrokeKind::Inside);
        if let Some(icon) = self.icon {
            let center = if self.captioned { rect.left_center() + vec2(15.0, 0.0) } else { rect.center() };
            icon.paint(ui.painter(), center, 14.0, ink);
        }
        let Some(caption) = caption else { return response.on_hover_text(self.name) };
        ui.painter().galley(rect.left_center() + vec2(9.0 + icon_width, -caption.size().y / 2.0), caption, ink);
        response
    }
}

fn one_line(text: &str, font: FontId, width: f32) -> LayoutJob {
    let mut job = LayoutJob::simple_singleline(text.into(), font, Color32::PLACEHOLDER);
    job.wrap = TextWrapping::truncate_at_width(width.max(1.0));
    job
}

/// Paints one line of text, ending in an ellipsis if it is wider than `width`.
pub fn paint_text(painter: &Painter, at: (Pos2, Align2), text: &str, font: FontId, color: Color32, width: f32) -> Rect {
    let galley = painter.layout_job(one_line(text, font, width));
    let rect = at.1.anchor_size(at.0, galley.size());
    painter.galley(rect.min, galley, color);
    rect
}

/// Paints a bar filled to a share.
pub fn paint_gauge(painter: &Painter, rect: Rect, share: f32, color: Color32, palette: &Palette) {
    let radius = rect.height() / 2.0;
    painter.rect_filled(rect, radius, palette.control);
    if share > 0.0 {
        let width = (rect.width() * share.min(1.0)).max(rect.height());
        painter.rect_filled(rect.with_max_x(rect.left() + width), radius, color);
    }
}

/// A thin bar that shows how far some work has got.
pub fn progress(ui: &mut Ui, share: f32) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 4.0), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::ProgressIndicator, true, format!("{:.0}% done", share * 100.0)));
    paint_gauge(ui.painter(), rect, share, Palette::of(ui).accent, Palette::of(ui));
}

/// A slider as wide as there is room for, over positions from 0 to 1. Arrow keys move it by `step`.
pub fn slider(ui: &mut Ui, name: &str, position: &mut f64, step: f64) -> Response {
    let (rect, mut response) = ui.allocate_exact_size(vec2(ui.available_width(), 16.0), Sense::click_and_drag());
    let rail = rect.shrink2(vec2(7.0, 6.0));
    let before = *position;
    if let Some(pointer) = response.interact_pointer_pos() {
        *position = f64::from((pointer.x - rail.left()) / rail.width());
        response.request_focus();
    }
    if response.has_focus() {
        let keep_arrows = egui::EventFilter { horizontal_arrows: true, ..Default::default() };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, keep_arrows));
        let presses = |key| ui.input_mut(|input| input.count_and_consume_key(egui::Modifiers::NONE, key)) as f64;
        *position += step * (presses(egui::Key::ArrowRight) - presses(egui::Key::ArrowLeft));
    }
    if *position != before {
        *position = position.clamp(0.0, 1.0);
        response.mark_changed();
    }
    response.widget_info(|| WidgetInfo::slider(ui.is_enabled(), *position, name));

    let palette = Palette::of(ui);
    let share = position.clamp(0.0, 1.0) as f32;
    paint_gauge(ui.painter(), rail, share, palette.accent, palette);
    let handle = egui::pos2(egui::lerp(rail.x_range(), share), rail.center().y);
    if response.hovered() || response.has_focus() {
        ui.painter().circle_filled(handle, 10.0, palette.accent.gamma_multiply(0.25));
    }
    ui.painter().circle(handle, 5.5, Color32::WHITE, Stroke::new(1.5, palette.accent));
    response
}

/// An error message. One of several lines quotes a file and points into it, so it needs letters of equal width.
pub fn problem(ui: &mut Ui, message: &str) {
    let text = RichText::new(message.trim_end());
    remark(
        ui,
        Icon::Warning,
        Palette::of(ui).failure,
        if message.trim_end().contains('\n') { text.monospace() } else { text },
    );
}

/// The first words of a line in a form, at a width that lines the forms up.
pub fn lead(ui: &mut Ui, words: &str) {
    let (rect, _) = ui.allocate_exact_size(vec2(64.0, 24.0), Sense::hover());
    paint_text(
        ui.painter(),
        (rect.left_center(), Align2::LEFT_CENTER),
        words,
        bold(13.0),
        Palette::of(ui).text,
        rect.width(),
    );
}

/// What an empty screen says.
pub fn invitation(ui: &mut Ui, height: f32, heading: &str, text: &str) {
    ui.vertical_centered(|ui| {
        ui.add_space((height * 0.4 - 50.0).max(0.0));
        icon(ui, Icon::Surge, 40.0, Palette::of(ui).muted);
        ui.label(title(heading, 16.0));
        ui.weak(text);
    });
}

/// Equal cards in up to three columns. They fill `height` unless that would make them smaller than `least`.
pub fn tiles(ui: &mut Ui, count: usize, least: Vec2, height: f32, mut contents: impl FnMut(&mut Ui, usize)) {
    let gap = Vec2::splat(8.0);
    let rows = count.div_ceil(((ui.available_width() / least.x) as usize).clamp(1, 3));
    let columns = count.div_ceil(rows);
    let counts = vec2(columns as f32, rows as f32);
    let pitch = ((vec2(ui.available_width(), height) + gap) / counts).max(vec2(0.0, least.y) + gap);
    let (grid, _) = ui.allocate_exact_size(pitch * counts - gap, Sense::hover());
    for index in 0..count {
        let rect = Rect::from_min_size(
            grid.min + pitch * vec2((index % columns) as f32, (index / columns) as f32),
            pitch - gap,
        );
        let mut ui = ui.new_child(egui::UiBuilder::new().id_salt(index).max_rect(rect));
        ui.spacing_mut().item_spacing.y = 1.0;
        card(&ui)
            .inner_margin(Margin { left: 10, right: 8, top: 4, bottom: 4 })
            .show(&mut ui, |ui| contents(ui, index));
    }
}

/// A box to tick, with an edge that shows on any background.
pub fn tick_box(ui: &mut Ui, is_on: &mut bool, label: &str) -> Response {
    let scope = ui.scope(|ui| {
        let (palette, widgets) = (Palette::of(ui), &mut ui.visuals_mut().widgets);
        for state in [&mut widgets.inactive, &mut widgets.hovered, &mut widgets.active] {
            (state.bg_stroke, state.corner_radius) = (Stroke::new(1.0, palette.muted), 3.into());
            if *is_on {
                state.bg_fill = palette.tint(palette.accent, 0.5);
            }
        }
        ui.checkbox(is_on, label)
    });
    scope.inner
}
