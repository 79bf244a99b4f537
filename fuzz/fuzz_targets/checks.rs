//! A check that parses displays as text that gives the same check, and resolves or says why not.
#![no_main]

use std::sync::LazyLock;
use surgelab::model::{Check, metric::Roster};

static ROSTER: LazyLock<Roster> = LazyLock::new(|| {
    let model = surgelab::files::built_in_model("retry-storm").unwrap().model().unwrap();
    Roster::new(&model, &Default::default())
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(check) = text.parse::<Check>()
        && check.resolve(&ROSTER).is_ok()
    {
        assert_eq!(check.to_string().parse(), Ok(check));
    }
});
