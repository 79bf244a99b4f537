//! Every built-in model and variant keeps its claims on every seed tried. `SURGELAB_REPLICATIONS` sets how many.

use crate::engine::support::setting;
use surgelab::files::built_in_models;
use surgelab::lab::{CheckResult, Outcome, Scenario};

/// The checks that fail on the mean, or in any one replication.
fn broken_claims(outcome: &Outcome) -> Vec<String> {
    let alone = (0..outcome.replications.len()).map(|number| outcome.only(|kept| kept == number).checks());
    let mut results: Vec<_> = outcome.checks().into_iter().map(|result| vec![result]).collect();
    alone.for_each(|checks| results.iter_mut().zip(checks).for_each(|(so_far, result)| so_far.push(result)));
    let describe = |results: &Vec<CheckResult>| {
        let failed: Vec<_> = results.iter().filter(|result| !result.passed).collect();
        let values: Vec<_> = failed.iter().take(4).map(|result| result.value).collect();
        failed
            .first()
            .map(|first| format!("`{}` fails {} times, at {values:.3?} {:?}", first.check, failed.len(), first.reason))
    };
    results.iter().filter_map(describe).chain(outcome.limit().map(ToString::to_string)).collect()
}

#[test]
fn every_check_of_every_variant_holds_in_every_replication() {
    let mut faults = Vec::new();
    for document in built_in_models() {
        let (name, model) = (document.origin().to_owned(), document.model().unwrap_or_else(|error| panic!("{error}")));
        let mut base = Scenario::new(document);
        base.settings.seed = setting("SURGELAB_TEST_SEED", 1);
        base.settings.replications = setting("SURGELAB_REPLICATIONS", 8) as u32;
        let variants = model.variants.keys().map(|variant| (variant.as_str(), base.with_variant(variant).unwrap()));
        for (variant, scenario) in variants.chain([("as written", base.clone())]) {
            let outcome = scenario.run().unwrap_or_else(|error| panic!("{error}"));
            assert!(!outcome.checks().is_empty(), "{name}, {variant}, claims nothing");
            faults.extend(broken_claims(&outcome).iter().map(|claim| format!("{name}, {variant}: {claim}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_knob_is_valid_at_both_ends_of_its_range() {
    for document in built_in_models() {
        let model = document.model().unwrap_or_else(|error| panic!("{error}"));
        assert!(!model.knobs.is_empty() && !model.about.is_empty(), "{}", document.origin());
        for (name, knob) in &model.knobs {
            for end in knob.range.split("..") {
                let turned = Scenario::new(document.clone()).set(&format!("{name}={end}"));
                turned.and_then(|scenario| scenario.compile()).unwrap_or_else(|error| panic!("{error}"));
            }
        }
    }
}

#[test]
fn the_docs_list_every_model_with_its_variants() {
    let page = include_str!("../../docs/built-in-models.md");
    for document in built_in_models() {
        let row = page.lines().find(|line| line.starts_with(&format!("| `{}` |", document.origin())));
        let row = row.unwrap_or_else(|| panic!("{} is not listed", document.origin()));
        for variant in document.model().unwrap().variants.keys() {
            assert!(row.contains(&format!("`{variant}`")), "{variant} is not in {row}");
        }
    }
}
