//! The system as a picture, showing what is going on at the cursor.

mod edge;
mod graph;
mod layout;
mod node;

use super::{
    Selection,
    look::{Icon, Palette, regular, widgets::Action, widgets::paint_text},
    results::Moment,
};
use crate::model::Model;
use egui::{Align2, Painter, Rect, Response, Role, Sense, Ui, WidgetInfo, emath::TSTransform, vec2};
use graph::Graph;
pub use node::service_capacity;

/// Below this scale text would be too small to read, so boxes show only their gauges.
const LEGIBLE: f32 = 0.48;

/// Below this scale text shrinks no further, and the least needed words give way.
const ROOMY: f32 = 0.85;

/// A laid-out model, and how far the user has zoomed and panned it.
pub struct Diagram {
    graph: Graph,
    /// Applied after fitting the whole graph to the room there is.
    view: TSTransform,
}

/// What boxes and arrows paint with.
struct Canvas<'a> {
    painter: Painter,
    palette: &'static Palette,
    to_screen: TSTransform,
    model: &'a Model,
    moment: Option<Moment<'a>>,
}

impl Canvas<'_> {
    /// A metric of a part of the model, at the cursor.
    fn read(&self, scope: &str, metric: &str) -> Option<f64> {
        self.moment?.read(scope, metric)
    }

    /// A font size in the diagram's scale. Each distinct size costs its own glyphs, so sizes go in half steps.
    fn text_size(&self, size: f32) -> f32 {
        (size * self.to_screen.scaling.max(ROOMY) * 2.0).round() / 2.0
    }
}

impl Diagram {
    pub fn new(model: &Model) -> Self {
        Self { graph: Graph::new(model), view: TSTransform::IDENTITY }
    }

    /// Follows a change to the model, and keeps the zoom.
    pub fn update(&mut self, model: &Model) {
        self.graph = Graph::new(model);
    }

    /// The height at which it is comfortable to read, given this width.
    pub fn natural_height(&self, width: f32) -> f32 {
        let size = self.graph.layout.bounds.size();
        size.y * (width / size.x).min(1.0) + 56.0
    }

    /// Fills the rest of `ui`. A click selects; dragging pans, and scrolling with Ctrl zooms.
    pub fn show(&mut self, ui: &mut Ui, model: &Model, moment: Option<Moment>, selection: &mut Option<Selection>) {
        let (outer, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let area = outer.with_max_y(outer.bottom() - 16.0);
        let background = ui.interact(area, ui.scope_id().with("diagram"), Sense::CLICK | Sense::DRAG);
        background.widget_info(|| WidgetInfo::labeled(Role::Figure, true, "Diagram of the system"));
        if background.clicked() {
            *selection = None;
        }
        let to_screen = self.navigate(ui, &background);
        let canvas = Canvas { painter: ui.painter_at(area), palette: Palette::of(ui), to_screen, model, moment };

        let pick = |part: &Selection, rect: Rect, selection: &mut Option<Selection>| {
            let response = ui.interact(rect.intersect(area), ui.scope_id().with(part), Sense::click());
            let selected = selection.as_ref() == Some(part);
            response.widget_info(|| WidgetInfo::selected(Role::Button, true, selected, part.path()));
            if response.clicked() {
                *selection = Some(part.clone());
            }
            let lit = response.hovered() || response.has_focus();
            response.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_ui(|ui| describe(ui, part, moment));
            (selected, lit)
        };
        let few = self.graph.edges.len() <= 12;
        let layout = &self.graph.layout;
        for ((edge, path), &label) in self.graph.edges.iter().zip(&layout.paths).zip(&layout.labels) {
            let handle = to_screen * Rect::from_center_size(label, vec2(64.0, 30.0));
            let link = edge.link.as_ref().filter(|_| area.intersects(handle) && to_screen.scaling >= LEGIBLE / 2.0);
            let (selected, lit) = link.map(|link| pick(link, handle, selection)).unwrap_or_default();
            let near = edge.ends.iter().any(|&end| selection.as_ref() == Some(&self.graph.nodes[end]));
            edge::paint(&canvas, edge, path, selected || lit, (few || near || selected || lit).then_some(label));
        }
        for (part, &rect) in self.graph.nodes.iter().zip(&self.graph.layout.nodes) {
            if area.intersects(to_screen * rect) {
                let (selected, lit) = pick(part, to_screen * rect, selection);
                node::paint(&canvas, part, rect, selected, lit);
            }
        }
        self.footer(ui, outer);
    }

    /// Paints only the shape of the system, small.
    pub fn paint_outline(&self, ui: &Ui, area: Rect) {
        let (palette, layout) = (Palette::of(ui), &self.graph.layout);
        let to_screen = TSTransform::from_translation(area.center().to_vec2()) * fit(layout.bounds, area, 0.11);
        for path in &layout.paths {
            ui.painter().line(path.iter().map(|&point| to_screen * point).collect(), (1.0, palette.muted));
        }
        for (part, &rect) in self.graph.nodes.iter().zip(&layout.nodes) {
            let is_client = matches!(part, Selection::Client(_));
            ui.painter().rect_filled(
                to_screen * rect,
                if is_client { 5 } else { 1 },
                if is_client { palette.muted } else { palette.load },
            );
        }
    }

    fn navigate(&mut self, ui: &Ui, background: &Response) -> TSTransform {
        let (area, bounds) = (background.rect, self.graph.layout.bounds.expand2(vec2(4.0, 10.0)));
        self.view.translation += background.drag_delta();
        if let Some(pointer) = ui.pointer_hover_pos().filter(|_| ui.rect_contains_pointer(area)) {
            let zoom = (self.view.scaling * ui.input(|input| input.zoom_delta())).clamp(0.5, 40.0) / self.view.scaling;
            self.view = TSTransform::new((pointer - area.center()) * (1.0 - zoom), zoom) * self.view;
        }
        TSTransform::from_translation(area.center().to_vec2()) * self.view * fit(bounds, area, 1.2)
    }

    fn footer(&mut self, ui: &mut Ui, outer: Rect) {
        let palette = Palette::of(ui);
        let credited = self.graph.edges.iter().any(|edge| edge.credited);
        let mut at = outer.left_bottom() + vec2(4.0, -6.0);
        for flow in edge::Flow::ALL.into_iter().filter(|&flow| credited || flow != edge::Flow::Credit) {
            let painter = ui.painter_at(outer);
            painter.extend(flow.marker(at, 1.0, palette));
            let place = (at + vec2(7.0, 0.0), Align2::LEFT_CENTER);
            at.x = paint_text(&painter, place, flow.name(), regular(10.5), palette.muted, 80.0).right() + 14.0;
        }
        let corner = Rect::from_min_size(outer.right_top() - vec2(24.0, 0.0), vec2(24.0, 24.0));
        if self.view != TSTransform::IDENTITY
            && ui.place(corner, Action::symbol(Icon::Fit, "Fit the diagram")).clicked()
        {
            self.view = TSTransform::IDENTITY;
        }
    }
}

/// Centres the bounds on the origin, at the scale that makes them as large as the area.
fn fit(bounds: Rect, area: Rect, scale_max: f32) -> TSTransform {
    let scale = (area.size() / bounds.size()).min_elem().clamp(0.001, scale_max);
    TSTransform::new(-bounds.center().to_vec2() * scale, scale)
}

/// Everything followed for one part, at the cursor.
fn describe(ui: &mut Ui, part: &Selection, moment: Option<Moment>) {
    ui.label(super::look::widgets::title(part.name(), 13.0));
    let Some(moment) = moment else { return };
    egui::Grid::new("readings").min_row_height(14.0).spacing([16.0, 2.0]).show(ui, |ui| {
        for (definition, value) in moment.all(&part.path()).filter(|reading| reading.1 != 0.0) {
            ui.weak(&definition.name);
            ui.label(crate::report::quantity(value, definition.unit));
            ui.end_row();
        }
    });
}
