use super::*;
use surgelab::lab::{Criterion, Drill, Monitor, Reading, Scorecard, Test};

fn drill(scenario: &Scenario) -> Scorecard {
    Drill::default().answer(scenario, &Monitor::default()).unwrap()
}

fn built_in(name: &str) -> Scenario {
    let mut scenario = Scenario::load(name).unwrap();
    scenario.settings.replications = 1;
    scenario
}

fn fails(card: &Scorecard, test: Test, reading: Reading) -> bool {
    card.grades(reading.criterion())
        .any(|(exercise, grade)| exercise.test == test && grade.reading == reading && !grade.passed())
}

#[test]
fn the_naive_agent_fails_for_the_right_reasons() {
    let card = drill(&built_in("agent-naive"));
    // Sixty workers, and three calls a task of about 1.9 s each.
    assert!((9.0..11.0).contains(&card.scale.capacity.unwrap()), "{:?}", card.scale);
    assert_eq!([card.scale.provider.as_deref(), card.scale.tool.as_deref()], [Some("model"), Some("search")]);
    assert_eq!((card.exercises.len(), card.failed()), (14, Criterion::ALL.to_vec()));
    assert!(card.exercises[0].grades.iter().all(|grade| grade.passed()), "it is fine until something happens");
    for (test, reading) in [
        (Test::Burst, Reading::TimeToFail),
        (Test::Burst, Reading::GoodputKept),
        (Test::ToolOutage, Reading::Amplification),
        (Test::Cancellation, Reading::LeftRunning),
        (Test::Recovery, Reading::Stuck),
    ] {
        assert!(fails(&card, test, reading), "{test:?} {reading:?}");
    }
}

#[test]
fn the_protected_agent_passes() {
    let card = drill(&built_in("agent-protected"));
    assert_eq!((card.exercises.len(), card.failed()), (14, vec![]));
    assert_eq!(card.scale.protected, ["chat"]);
}

/// Ten workers behind a short queue, whose caller cancels and never retries.
fn guarded() -> Scenario {
    changed(&storm(2), &["services.api.queue.capacity=20", "clients.web.work.0=Call(to: \"api\", cancel: true)"])
}

#[test]
fn each_flaw_fails_its_own_criterion() {
    assert_eq!(drill(&guarded()).failed(), []);
    let leak =
        "clients.web.work=[Hold(pool: \"slots\", leak_on: [Cancelled], work: [Call(to: \"api\", cancel: true)])]";
    for (changes, criterion) in [
        (&["clients.web.work.0.cancel=false"][..], Criterion::ReleasesPermits),
        (&["pools.slots=(size: 200)", leak], Criterion::ReleasesPermits),
        (&["clients.web.work.0.retry=(attempts: 4)"], Criterion::StopsAmplification),
        (&["services.api.queue.capacity=300"], Criterion::RejectsQuickly),
    ] {
        assert_eq!(drill(&changed(&guarded(), changes)).failed(), [criterion], "{changes:?}");
    }
}

#[test]
fn dropping_valid_work_to_keep_the_queue_empty_is_not_a_pass() {
    let stingy = changed(&guarded(), &["services.api.rate_limit=(rate: 20, burst: 10)"]);
    assert!(fails(&drill(&stingy), Test::Steady, Reading::RefusedEarly));
    let their_quota = changed(&stingy, &["services.api.external=true"]);
    assert!(!fails(&drill(&their_quota), Test::Steady, Reading::RefusedEarly));
}

#[test]
fn urgent_work_must_be_protected_from_the_rest() {
    let urgent = "clients.urgent=(arrivals: Poisson(rate: 40), priority: 1, work: [Call(to: \"api\", cancel: true)])";
    let mixed = changed(&guarded(), &[urgent]);
    assert!(fails(&drill(&mixed), Test::Burst, Reading::GoodputKept));
    let sorted =
        changed(&mixed, &["services.api.queue.order=Priority", "services.api.queue.overflow=EvictLeastUrgent"]);
    assert_eq!(drill(&sorted).failed(), []);
}

#[test]
fn a_model_that_never_works_cannot_be_scaled_to() {
    let error = Drill::default().answer(&nested(1), &Monitor::default()).unwrap_err();
    assert!(error.to_string().contains("no task succeeds"), "{error}");
}

#[test]
fn failing_at_the_deadline_under_a_slow_provider_is_not_quick() {
    assert!(fails(&drill(&agents(1)), Test::SlowProvider, Reading::TimeToFail));
}
