//! Fonts, sizes and the look of egui's own widgets.

use super::Palette;
use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Margin, Shadow, Stroke, Style,
    TextStyle, Theme, style::HandleShape, vec2,
};

const BOLD: &str = "bold";

/// The text face at a size.
pub fn regular(size: f32) -> FontId {
    FontId::proportional(size)
}

/// The heavier face at a size.
pub fn bold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(BOLD.into()))
}

/// Sets up both themes. The fonts take effect from the next frame.
pub fn install(context: &Context) {
    context.set_fonts(fonts());
    context.style_mut_of(Theme::Dark, |style| apply(style, &Palette::DARK));
    context.style_mut_of(Theme::Light, |style| apply(style, &Palette::LIGHT));
}

fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families[&FontFamily::Monospace].clone();
    let faces: [(&str, FontFamily, &'static [u8]); 2] = [
        ("regular", FontFamily::Proportional, include_bytes!("../../../assets/fonts/Inter-Regular.otf")),
        (BOLD, FontFamily::Name(BOLD.into()), include_bytes!("../../../assets/fonts/Inter-SemiBold.otf")),
    ];
    for (name, family, bytes) in faces {
        fonts.font_data.insert(name.into(), FontData::from_static(bytes).into());
        fonts.families.insert(family, [vec![name.into()], fallbacks.clone()].concat());
    }
    fonts.families.entry(FontFamily::Monospace).or_default().push("regular".into());
    fonts
}

fn apply(style: &mut Style, palette: &Palette) {
    style.text_styles = [
        (TextStyle::Small, regular(11.0)),
        (TextStyle::Body, regular(13.0)),
        (TextStyle::Button, regular(13.0)),
        (TextStyle::Heading, bold(17.0)),
        (TextStyle::Monospace, FontId::monospace(12.0)),
    ]
    .into();
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.3;

    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(6.0, 6.0);
    spacing.button_padding = vec2(8.0, 3.0);
    spacing.interact_size = vec2(36.0, 22.0);
    spacing.slider_rail_height = 4.0;
    spacing.tooltip_width = 340.0;
    spacing.menu_margin = Margin::same(8);
    spacing.window_margin = Margin::same(16);
    spacing.combo_height = 360.0;

    let visuals = &mut style.visuals;
    visuals.panel_fill = palette.panel;
    visuals.window_fill = palette.card;
    visuals.window_stroke = Stroke::new(1.0, palette.line);
    visuals.window_corner_radius = CornerRadius::same(10);
    visuals.menu_corner_radius = CornerRadius::same(8);
    visuals.popup_shadow = Shadow { offset: [0, 4], blur: 16, spread: 0, color: Color32::from_black_alpha(50) };
    visuals.window_shadow = visuals.popup_shadow;
    visuals.extreme_bg_color = palette.canvas;
    visuals.faint_bg_color = palette.tint(palette.muted, 0.07);
    visuals.weak_text_color = Some(palette.muted);
    visuals.hyperlink_color = palette.accent.lerp_to_gamma(palette.text, 0.25);
    visuals.warn_fg_color = palette.retry;
    visuals.error_fg_color = palette.failure;
    visuals.selection.bg_fill = palette.tint(palette.accent, if visuals.dark_mode { 0.55 } else { 0.3 });
    visuals.selection.stroke = Stroke::new(1.0, palette.text);
    // A blinking cursor would keep an idle window drawing.
    visuals.text_cursor.blink = false;
    visuals.slider_trailing_fill = true;
    visuals.handle_shape = HandleShape::Circle;

    let widgets = &mut visuals.widgets;
    let lit = palette.control.lerp_to_gamma(palette.muted, 0.2);
    for (widget, fill, border) in [
        (&mut widgets.noninteractive, palette.panel, Stroke::new(1.0, palette.line)),
        (&mut widgets.inactive, palette.control, Stroke::NONE),
        (&mut widgets.hovered, lit, Stroke::NONE),
        (&mut widgets.active, lit, Stroke::new(1.0, palette.accent)),
        (&mut widgets.open, lit, Stroke::NONE),
    ] {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.bg_stroke = border;
        widget.fg_stroke = Stroke::new(1.2, palette.text);
        widget.corner_radius = CornerRadius::same(5);
        widget.expansion = 0.0;
    }
}
