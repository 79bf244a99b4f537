//! Colours by meaning. The hues follow Okabe and Ito's set, which stays distinct under colour blindness.

use egui::{Color32, Ui};

/// Every colour of one theme. A data colour means the same thing in the diagram, the plots and the waterfall.
pub struct Palette {
    /// Behind the cards.
    pub canvas: Color32,
    /// Bars and side panels.
    pub panel: Color32,
    /// Cards and pop-ups.
    pub card: Color32,
    /// Buttons and the empty part of gauges.
    pub control: Color32,
    /// Borders and grid lines.
    pub line: Color32,
    /// Text.
    pub text: Color32,
    /// Secondary text, bounds, faults and the baseline.
    pub muted: Color32,
    /// What is selected, and the main action.
    pub accent: Color32,
    /// Work: offered load, requests and busy workers.
    pub load: Color32,
    /// Success.
    pub good: Color32,
    /// Retries and hedges, and warnings.
    pub retry: Color32,
    /// Errors and timeouts.
    pub failure: Color32,
    /// Refusals, such as a 429.
    pub rejection: Color32,
    /// Waiting in a queue.
    pub queue: Color32,
    /// Latency.
    pub latency: Color32,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

impl Palette {
    pub(super) const DARK: Self = Self {
        canvas: rgb(0x0d0f13),
        panel: rgb(0x14171d),
        card: rgb(0x191d24),
        control: rgb(0x272c36),
        line: rgb(0x2a303a),
        text: rgb(0xe4e8ef),
        muted: rgb(0x939cab),
        accent: rgb(0x4276f0),
        load: rgb(0x56b4e9),
        good: rgb(0x2fc796),
        retry: rgb(0xf0b030),
        failure: rgb(0xf2643a),
        rejection: rgb(0xe08cc0),
        queue: rgb(0x9b87f5),
        latency: rgb(0xe9e27c),
    };

    pub(super) const LIGHT: Self = Self {
        canvas: rgb(0xeceef2),
        panel: rgb(0xf8f9fb),
        card: rgb(0xffffff),
        control: rgb(0xe5e8ee),
        line: rgb(0xd8dce4),
        text: rgb(0x1a1f29),
        muted: rgb(0x5d6675),
        accent: rgb(0x2c5fdd),
        load: rgb(0x0a7fc2),
        good: rgb(0x008a63),
        retry: rgb(0xcc8400),
        failure: rgb(0xc8400c),
        rejection: rgb(0xb8558f),
        queue: rgb(0x6348d0),
        latency: rgb(0x7a7010),
    };

    /// The palette of the theme in use.
    pub fn of(ui: &Ui) -> &'static Self {
        if ui.visuals().dark_mode { &Self::DARK } else { &Self::LIGHT }
    }

    /// Colours for curves that have no meaning of their own, such as one for each setting. A legend names them.
    pub fn series(&self) -> impl Iterator<Item = Color32> + use<> {
        [self.load, self.text, self.queue, self.latency, self.rejection, self.muted].into_iter().cycle()
    }

    /// A card's background with a hint of a colour.
    pub fn tint(&self, color: Color32, strength: f32) -> Color32 {
        self.card.lerp_to_gamma(color, strength)
    }
}
