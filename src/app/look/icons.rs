//! Icons, painted as strokes so that they are sharp at any zoom and need no font.

use egui::{Color32, Painter, Pos2, Shape, Stroke, vec2};

/// A small picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Icon {
    Surge,
    Play,
    Pause,
    StepBack,
    StepForward,
    Pin,
    Reset,
    Close,
    Plus,
    Check,
    Warning,
    Gallery,
    Folder,
    Theme,
    Help,
    Sidebar,
    Pencil,
    Export,
    Bolt,
    Clock,
    Outage,
    Fit,
    Down,
    Link,
    Up,
    Back,
    Undo,
    Redo,
    Bin,
}

/// A piece of an icon, on a grid of 16 by 16.
enum Part {
    Line(&'static [[f32; 2]]),
    Solid(&'static [[f32; 2]]),
    /// A centre, a radius, and the turns clockwise from three o'clock at which it starts and ends.
    Arc([f32; 2], f32, [f32; 2]),
    Dot([f32; 2], f32),
}

impl Icon {
    /// Paints the icon in a square of this size.
    pub fn paint(self, painter: &Painter, center: Pos2, size: f32, color: Color32) {
        let scale = size / 16.0;
        let place = |&[x, y]: &[f32; 2]| center + vec2(x - 8.0, y - 8.0) * scale;
        let stroke = Stroke::new(1.5 * scale, color);
        painter.extend(self.parts().iter().map(|part| match part {
            Part::Line(points) => Shape::line(points.iter().map(place).collect(), stroke),
            Part::Solid(points) => Shape::convex_polygon(points.iter().map(place).collect(), color, Stroke::NONE),
            Part::Dot(at, radius) => Shape::circle_filled(place(at), radius * scale, color),
            Part::Arc(at, radius, [from, to]) => {
                let angle = |step: u8| egui::lerp(*from..=*to, f32::from(step) / 24.0) * std::f32::consts::TAU;
                let point = |step| place(at) + egui::Vec2::angled(angle(step)) * *radius * scale;
                Shape::line((0..=24).map(point).collect(), stroke)
            }
        }));
    }

    #[rustfmt::skip]
    fn parts(self) -> &'static [Part] {
        use Part::{Arc, Dot, Line, Solid};
        const RING: Part = Arc([8., 8.], 6.2, [0., 1.]);
        match self {
            Self::Surge => &[Line(&[[0.5, 11.], [4., 11.], [7., 2.5], [10., 13.5], [12., 8.], [15.5, 8.]])],
            Self::Play => &[Solid(&[[4.5, 2.5], [13.5, 8.], [4.5, 13.5]])],
            Self::Pause => &[Solid(&[[4., 3.], [7., 3.], [7., 13.], [4., 13.]]), Solid(&[[9., 3.], [12., 3.], [12., 13.], [9., 13.]])],
            Self::StepBack => &[Line(&[[4., 3.5], [4., 12.5]]), Solid(&[[12.5, 3.5], [12.5, 12.5], [5.5, 8.]])],
            Self::StepForward => &[Line(&[[12., 3.5], [12., 12.5]]), Solid(&[[3.5, 3.5], [10.5, 8.], [3.5, 12.5]])],
            Self::Pin => &[Line(&[[4.5, 2.], [11.5, 2.]]), Line(&[[6., 2.], [6., 6.5], [3.5, 10.], [12.5, 10.], [10., 6.5], [10., 2.]]), Line(&[[8., 10.], [8., 15.]])],
            Self::Reset => &[Arc([8., 8.], 5.3, [0.56, 1.42]), Line(&[[2.5, 2.2], [2.5, 6.2], [6.5, 6.2]])],
            Self::Close => &[Line(&[[4., 4.], [12., 12.]]), Line(&[[12., 4.], [4., 12.]])],
            Self::Plus => &[Line(&[[8., 3.], [8., 13.]]), Line(&[[3., 8.], [13., 8.]])],
            Self::Check => &[Line(&[[3., 8.5], [6.5, 12.], [13., 4.5]])],
            Self::Warning => &[Line(&[[8., 14.], [1.5, 14.], [8., 2.], [14.5, 14.], [8., 14.]]), Line(&[[8., 6.3], [8., 10.]]), Dot([8., 11.8], 0.9)],
            Self::Gallery => &[Dot([4.5, 4.5], 2.5), Dot([11.5, 4.5], 2.5), Dot([4.5, 11.5], 2.5), Dot([11.5, 11.5], 2.5)],
            Self::Folder => &[Line(&[[2., 8.], [2., 3.], [6., 3.], [8., 5.], [14., 5.], [14., 13.], [2., 13.], [2., 8.]])],
            Self::Theme => &[RING, Solid(&[[8., 2.], [11., 2.8], [13.2, 5.], [14., 8.], [13.2, 11.], [11., 13.2], [8., 14.]])],
            Self::Help => &[RING, Arc([8., 6.5], 1.9, [0.5, 1.25]), Line(&[[8., 8.2], [8., 9.6]]), Dot([8., 11.4], 0.9)],
            Self::Sidebar => &[Line(&[[6., 3.], [14., 3.], [14., 13.], [2., 13.], [2., 3.], [6., 3.], [6., 13.]])],
            Self::Pencil => &[Line(&[[7., 6.], [11., 2.], [14., 5.], [6., 13.], [2.5, 13.5], [3., 10.], [7., 6.]])],
            Self::Export => &[Line(&[[8., 2.], [8., 10.]]), Line(&[[4.8, 7.], [8., 10.2], [11.2, 7.]]), Line(&[[2.5, 10.5], [2.5, 13.5], [13.5, 13.5], [13.5, 10.5]])],
            Self::Bolt => &[Solid(&[[9.5, 1.], [8.5, 9.2], [3., 9.2]]), Solid(&[[7.5, 6.8], [13., 6.8], [6.5, 15.]])],
            Self::Clock => &[RING, Line(&[[8., 4.3], [8., 8.], [10.7, 9.7]])],
            Self::Outage => &[RING, Line(&[[3.7, 3.7], [12.3, 12.3]])],
            Self::Down => &[Line(&[[4., 6.], [8., 10.], [12., 6.]])],
            Self::Up => &[Line(&[[4., 7.], [8., 3.], [12., 7.]]), Line(&[[8., 3.5], [8., 13.]])],
            Self::Back => &[Line(&[[10., 4.], [6., 8.], [10., 12.]])],
            Self::Undo => &[Line(&[[5.5, 2.5], [2.5, 5.5], [5.5, 8.5]]), Line(&[[3., 5.5], [9.5, 5.5]]), Arc([9.5, 9.3], 3.8, [0.75, 1.25]), Line(&[[9.5, 13.1], [6., 13.1]])],
            Self::Redo => &[Line(&[[10.5, 2.5], [13.5, 5.5], [10.5, 8.5]]), Line(&[[13., 5.5], [6.5, 5.5]]), Arc([6.5, 9.3], 3.8, [0.25, 0.75]), Line(&[[6.5, 13.1], [10., 13.1]])],
            Self::Bin => &[Line(&[[2.5, 4.5], [13.5, 4.5]]), Line(&[[6., 4.5], [6., 2.], [10., 2.], [10., 4.5]]), Line(&[[4., 4.5], [4.7, 14.], [11.3, 14.], [12., 4.5]])],
            Self::Link => &[Arc([4.8, 8.], 3.2, [0.17, 0.83]), Arc([11.2, 8.], 3.2, [0.67, 1.33]), Line(&[[5., 8.], [11., 8.]])],
            Self::Fit => &[Line(&[[2.5, 6.], [2.5, 2.5], [6., 2.5]]), Line(&[[10., 2.5], [13.5, 2.5], [13.5, 6.]]), Line(&[[13.5, 10.], [13.5, 13.5], [10., 13.5]]), Line(&[[6., 13.5], [2.5, 13.5], [2.5, 10.]])],
        }
    }
}
