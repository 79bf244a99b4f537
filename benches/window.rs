//! How quickly the window answers: `cargo bench --bench window`.
//!
//! It drives the real [`App`] with no screen. A frame's time covers layout and tessellation, but not the GPU's part.

use egui::{Context, Event, RawInput, Rect, pos2, vec2};
use std::sync::Arc;
use std::time::{Duration, Instant};
use surgelab::app::{App, Desktop};
use surgelab::lab::Scenario;
use surgelab::model::{Document, Override};

const KNOB_MAX: Duration = Duration::from_millis(50);
const FRAME_MAX: Duration = Duration::from_millis(8);

struct Window {
    context: Context,
    app: App,
}

impl Window {
    fn new(scenario: Option<Scenario>) -> Self {
        let context = Context::default();
        Self { app: App::new(&context, Arc::new(Desktop::new(None)), scenario), context }
    }

    fn on(path: std::path::PathBuf) -> Self {
        let mut window = Self::new(None);
        let first = window.app.session().revision();
        window.app.open(path);
        window.until(|app| {
            assert!(app.is_busy() || app.session().revision() != first, "{}", app.summary());
            app.session().revision() != first
        });
        window
    }

    fn frame(&mut self, events: Vec<Event>) -> Duration {
        let start = Instant::now();
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(pos2(0.0, 0.0), vec2(1920.0, 1080.0))),
            events,
            ..Default::default()
        };
        let mut output = self.context.run_ui(input, |ui| self.app.show(ui));
        output.textures_delta.clear();
        std::hint::black_box(self.context.tessellate(output.shapes, output.pixels_per_point));
        start.elapsed()
    }

    /// As the real window does, it draws only when asked to.
    fn until(&mut self, done: impl Fn(&App) -> bool) {
        let (sender, wake) = std::sync::mpsc::channel();
        self.context.set_request_repaint_callback(move |request| sender.send(request.delay).unwrap_or_default());
        self.frame(Vec::new());
        while !done(&self.app) {
            let mut wait = Duration::from_millis(100);
            while let Some(delay) = wake.recv_timeout(wait).ok().filter(|delay| !delay.is_zero()) {
                wait = wait.min(delay) / 2;
            }
            while wake.try_recv().is_ok() {}
            self.frame(Vec::new());
        }
    }

    /// The median time from a change to a frame that has the whole of the first replication's curves.
    fn knob_time(&mut self) -> Duration {
        let load = self.app.session().model().load.0;
        let times = (1..=9).map(|turn| {
            let start = Instant::now();
            self.app.session_mut().set([Override::new("load", (load + f64::from(turn) * 1e-4).to_string())]).unwrap();
            self.until(|app| {
                let first = app.outcome().map(|outcome| (&outcome.replications[0], outcome.trial.recording.points));
                first.is_some_and(|(run, points)| run.limit.is_some() || run.measurements.series.ends.len() == points)
            });
            start.elapsed()
        });
        percentile(times.collect(), 50)
    }

    /// The 95th percentile of frame times while the pointer crosses the window.
    fn frame_time(&mut self) -> Duration {
        self.until(|app| !app.is_busy());
        let place = |step: u16| pos2(300.0 + f32::from(step) * 5.0, 200.0 + f32::from(step) * 2.5);
        percentile((0..300).map(|step| self.frame(vec![Event::PointerMoved(place(step))])).collect(), 95)
    }
}

fn percentile(mut times: Vec<Duration>, rank: usize) -> Duration {
    times.sort();
    times[times.len() * rank / 100]
}

/// Ten layers of ten services, each calling one of two in the next layer.
fn hundred_services() -> Scenario {
    let call = |layer: usize, place: usize| {
        format!("(weight: 1, work: [Call(to: \"s{layer}-{}\", timeout: \"2s\")])", place % 10)
    };
    let service = |number: usize| {
        let (layer, place) = (number / 10, number % 10);
        let onward = if layer < 9 {
            format!("Choose([{}, {}])", call(layer + 1, place), call(layer + 1, place + 3))
        } else {
            String::new()
        };
        format!("\"s{layer}-{place}\": (workers: 4, work: [Busy(Exp(mean: \"20ms\")), {onward}]),")
    };
    let entries: Vec<_> = (0..10).map(|place| call(0, place)).collect();
    let client = format!("\"web\": (arrivals: Poisson(rate: 50), work: [Choose([{}])])", entries.join(", "));
    let text = format!(
        "(duration: \"60s\", clients: {{{client}}}, services: {{{}}})",
        (0..100).map(service).collect::<String>()
    );
    Scenario::new(Document::new("hundred", text))
}

fn ten_thousand_cells() -> Window {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sweep.ron");
    let sweep = r#"Sweep(vary: ["rate=10..150:100", "timeout=100ms..5s:100"])"#;
    let options = r#"set: ["duration=2s", "checks=[]", "events.burst.at=1s"], replications: 1"#;
    std::fs::write(&path, format!("(model: \"retry-storm\", {options}, question: {sweep})")).unwrap();
    Window::on(path)
}

fn main() -> std::process::ExitCode {
    let mut slow = false;
    let mut report = |what: &str, time: Duration, most: Duration| {
        println!("{what:<52}{:>7.1} ms{}", time.as_secs_f64() * 1e3, if time > most { "  too slow" } else { "" });
        slow |= time > most;
    };
    report("frame, the retry storm", Window::new(None).frame_time(), FRAME_MAX);
    report("frame, 100 services", Window::new(Some(hundred_services())).frame_time(), FRAME_MAX);
    report("frame, a sweep of 10,000 cells", ten_thousand_cells().frame_time(), FRAME_MAX);
    report("knob to first curves, the retry storm", Window::new(None).knob_time(), KNOB_MAX);
    for lesson in surgelab::lab::lesson::Lesson::built_in() {
        let times = lesson.steps.into_iter().map(|step| Window::new(Some(step.scenario)).knob_time());
        report(&format!("knob to first curves, {}'s slowest step", lesson.origin), times.max().unwrap(), KNOB_MAX);
    }
    std::process::ExitCode::from(u8::from(slow))
}
