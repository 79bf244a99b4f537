//! Any text gives a model, with advice, or an error that can be shown.
#![no_main]

use surgelab::model::{Document, advise};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let document = Document::new("fuzz", text);
    match document.model() {
        Ok(model) => advise(&model).iter().for_each(|finding| drop(document.get(&finding.path).unwrap())),
        Err(error) => drop(error.to_string()),
    }
});
