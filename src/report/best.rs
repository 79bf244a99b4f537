//! A setting that a search has tried, as `capacity` and `tune` both show it.

use super::{Block, Report, Tone, check_note, remarks};
use crate::lab::{Candidate, Status, json_value};
use crate::model::Override;
use serde_json::{Map, Value, json};

pub(super) fn set_json(changes: &[Override]) -> Value {
    changes.iter().map(|change| (change.path.clone(), json_value(&change.value))).collect::<Map<_, _>>().into()
}

/// The setting, and then what `run` would say of it.
pub(super) fn candidate_json(candidate: &Candidate) -> Value {
    let mut json = json!({ "set": set_json(&candidate.set) });
    for (key, value) in candidate.outcome.json().as_object().into_iter().flatten() {
        json[key] = value.clone();
    }
    json
}

/// The status of a search in which nothing qualified, given what came closest.
pub(super) fn failure(closest: Option<&Candidate>) -> Status {
    if closest.is_some_and(|closest| closest.outcome.limit().is_some()) { Status::LimitHit } else { Status::Failed }
}

pub(super) fn setting(candidate: &Candidate) -> String {
    candidate.set.iter().map(Override::to_string).collect::<Vec<_>>().join(", ")
}

/// How a setting does against each requirement, and whatever else keeps it from qualifying.
pub(super) fn requirement_notes(candidate: &Candidate) -> Vec<Block> {
    let checks = candidate.outcome.checks();
    let said = checks.iter().any(|check| check.reason.is_some());
    let strain =
        candidate.strain().filter(|_| !said).map(|strain| format!("It cannot qualify: {}.", remarks::strained(strain)));
    let leads = remarks::leads(&candidate.outcome).into_iter().map(|block| match block {
        Block::Lead(_, text) => Block::Note(Tone::Warning, text),
        other => other,
    });
    leads.chain(checks.iter().map(check_note)).chain(strain.map(|text| Block::Note(Tone::Bad, text))).collect()
}
