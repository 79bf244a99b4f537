//! Each line is a `--set` and a `--vary`. Changes keep the text well formed, and making them together changes nothing.
#![no_main]

use std::sync::LazyLock;
use surgelab::model::{Document, Override, Vary};

static BASE: LazyLock<Document> = LazyLock::new(|| {
    let text = r#"(
        duration: "1m", // a comment
        clients: {"web": (arrivals: Poisson(rate: 8), work: [Call(name: "ask", to: "api", preset: "aws-standard-1.45")])},
        services: {
            "api": (workers: 2, retry_after: "1s", work: [Named(name: "own", step: Busy(Fixed("1s")))] /* another */),
            "api.v2": (preset: "openai-quota-2026", limits: [(name: "tokens", refunds: true)])
        },
        knobs: {"size": (range: "1..9", paths: ["services.api.workers", "services.api.replicas"])},
    )"#;
    Document::new("fuzz", text)
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    for vary in text.lines().filter_map(|line| line.parse::<Vary>().ok()) {
        if let Ok(axis) = BASE.axis(&vary) {
            drop(BASE.with(&axis.at(axis.values.len() - 1)));
        }
    }
    let changes: Vec<Override> = text.lines().filter_map(|line| line.parse().ok()).collect();
    let in_turn = changes.iter().try_fold(BASE.clone(), |document, change| document.with(change));
    if let Ok(document) = in_turn {
        assert_eq!(BASE.with_all(&changes).unwrap(), document);
        assert!(document.has_field("duration") || text.matches(['(', '[', '{', '.']).count() > 100, "{document:?}");
        changes.iter().for_each(|change| drop(document.parts(&change.path)));
        drop(document.model().map_err(|error| error.to_string()));
    }
});
