//! What the window's editor needs: the parts of any value, and a starting value for any type.

use super::{BASE, changed};
use surgelab::model::{Document, Kind, Override, Shape};

#[test]
fn items_and_entries_come_and_go_without_a_trace() {
    let base = changed("");
    for index in [0, 1] {
        let longer = base.with_item("services.api.work", index, "Wait(Fixed(1s))").unwrap();
        let step = &longer.parts("services.api.work").unwrap()[index];
        assert_eq!((step.alternative.unwrap().name, step.number), ("Wait", Some(1.0)));
        assert_eq!(longer.without(&step.path).unwrap().text(), BASE);
    }
    assert_eq!(changed("services.db=()").without("services.db").unwrap().text(), BASE);
    let limited = base.with_item("services.api.limits", 9, "(rule: Vegas())").unwrap();
    assert_eq!(limited.model().unwrap().services["api"].limits.len(), 1);
}

#[test]
fn parts_include_the_fields_that_are_left_out() {
    let parts = changed("").parts("clients.web.work.0").unwrap();
    let given: Vec<_> = parts.iter().filter(|part| part.is_given).map(|part| &part.label).collect();
    assert_eq!(given, ["name", "to"]);
    let cancel = parts.iter().find(|part| part.label == "cancel").unwrap();
    assert_eq!((cancel.text.as_deref(), &*cancel.path), (Some("false"), "clients.web.work.ask.cancel"));
    assert!(cancel.field.unwrap().help.starts_with("Withdraws"));
}

/// Sets each example of each type once, at the first path where the type occurs, and goes on into its parts.
fn try_examples(document: &Document, path: &str, shape: Shape, seen: &mut Vec<Shape>) {
    if seen.contains(&shape) {
        return;
    }
    seen.push(shape);
    let examples = match shape.kind() {
        Kind::Choice => shape.alternatives().map(|alternative| alternative.example()).collect(),
        Kind::List(item) => vec![format!("[{}]", item.example())],
        Kind::Map(entry) => vec![format!("{{\"x\": {}}}", entry.example())],
        _ => vec![shape.example()],
    };
    for example in examples {
        let document = document.with(&Override::new(path, &example)).unwrap();
        let model: surgelab::model::Model = document.read_as().unwrap();
        // An empty name is no preset's.
        for part in document.parts(path).unwrap().into_iter().filter(|part| part.label != "preset") {
            if let Some(default) = part.field.filter(|_| !part.is_given).and_then(|field| field.default()) {
                assert_eq!(document.with(&Override::new(&part.path, default)).unwrap().read_as(), Ok(model.clone()));
            }
            try_examples(&document, &format!("{path}.{}", part.label), part.shape, seen);
        }
    }
}

#[test]
fn every_example_reads_as_its_type_and_every_default_changes_nothing() {
    let mut seen = Vec::new();
    let document = changed("");
    for part in document.parts("").unwrap() {
        try_examples(&document, &part.path, part.shape, &mut seen);
    }
    for name in ["Jitter", "Charge", "Rung", "Knob", "Prices", "Columns"] {
        assert!(seen.iter().any(|shape| shape.name() == Some(name)), "{name}");
    }
}
