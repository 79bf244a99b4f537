//! Any bytes give a valid model, or an error.
#![no_main]

use surgelab::{import, model::Document};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(imported) = import::import(&[("spans", bytes)], &import::Options::default()) {
        Document::new("fuzz", imported.text).model().unwrap();
    }
});
