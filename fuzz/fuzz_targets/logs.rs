//! Any bytes give an arrival log in order, or an error.
#![no_main]

use std::sync::LazyLock;
use surgelab::model::{Document, Trace};

static TRACE: LazyLock<Trace> = LazyLock::new(|| Document::new("fuzz", r#"(file: "log")"#).read_as().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(log) = surgelab::files::parse_log(bytes, &TRACE) {
        assert!(log.times.is_sorted());
        assert!(log.tokens.is_empty() || log.tokens.len() == log.times.len());
    }
});
