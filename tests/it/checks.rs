//! How checks are judged.

use surgelab::lab::{CheckResult, Failure, Strain};
use surgelab::{Document, Monitor, Outcome, Scenario};

/// One worker that serves 10 a second, newest first, so that overload leaves the latency of survivors low.
fn newest_first(rate: f64, replications: u32) -> Scenario {
    let model = format!(
        r#"(duration: "1000s", clients: {{"web": (arrivals: Poisson(rate: {rate}), work: [Call(to: "api")])}},
            services: {{"api": (workers: 1, queue: (order: Lifo), work: [Busy(Exp(mean: "100ms"))])}})"#
    );
    let mut scenario = Scenario::new(Document::new("test", model));
    scenario.settings.replications = replications;
    scenario
}

fn run(scenario: &Scenario, checks: &[&str]) -> Outcome {
    let mut trial = scenario.compile().unwrap();
    checks.iter().for_each(|check| trial.require(check).unwrap());
    trial.run(&Monitor::default()).unwrap()
}

fn judge(scenario: &Scenario, check: &str) -> CheckResult {
    run(scenario, &[check]).checks().remove(0)
}

const FLATTERED: [&str; 3] =
    ["clients.web.success_ratio >= 0.99", "clients.web.latency.p50 < 5s", "total.latency.p50 < 5s"];

#[test]
fn survivors_do_not_vouch_for_an_overloaded_system() {
    for (rate, replications) in [(20.0, 4), (20.0, 1), (10.5, 8)] {
        for result in run(&newest_first(rate, replications), &FLATTERED).checks() {
            let Some(Failure::Survivors(Strain::Growing { per_second })) = result.reason else { panic!("{result:?}") };
            assert!(!result.passed && (per_second / (rate - 10.0) - 1.0).abs() < 0.6, "{result:?}");
        }
    }
    assert!(!judge(&newest_first(20.0, 2), "clients.web.success_ratio >= 0.99 in 50% of runs").passed);
    assert!(
        judge(&newest_first(20.0, 1), "clients.web.latency.max > 1ms").passed,
        "a floor on latency is not flattered"
    );
}

#[test]
fn a_stable_queue_at_ninety_percent_passes() {
    for replications in [1, 8] {
        assert!(run(&newest_first(9.0, replications), &FLATTERED).passed());
    }
}

#[test]
fn survivors_do_not_vouch_for_a_deadlock() {
    let model = r#"(duration: "60s",
        clients: {"web": (arrivals: Constant(rate: 1), work: [Choose([(weight: 1, work: []), (weight: 1, work: [Call(to: "agent")])])])},
        services: {"agent": (workers: 1, work: [Busy(Fixed("1s")), Call(to: "agent")])})"#;
    let result = judge(&Scenario::new(Document::new("test", model)), FLATTERED[0]);
    assert_eq!(result.value, Some(1.0));
    assert!(matches!(result.reason, Some(Failure::Survivors(Strain::Deadlocked { .. }))), "{result:?}");
}

#[test]
fn a_maximum_is_judged_on_the_worst_replication_and_a_share_on_each() {
    let scenario = newest_first(5.0, 8).set("duration=20s").unwrap();
    let outcome = scenario.run().unwrap();
    let mut longest: Vec<f64> =
        outcome.values(0, outcome.trial.metric("clients.web.latency.max").unwrap()).flatten().collect();
    longest.sort_by(f64::total_cmp);
    let check = |rest: String| judge(&scenario, &format!("clients.web.latency.max {rest}"));

    assert_eq!(check("< 1h".into()).value, Some(longest[7]));
    assert_eq!(check("> 0".into()).value, Some(longest[0]));
    assert!(!check(format!("<= {}", longest[6])).passed);
    assert!(check(format!("<= {} in 75% of runs", longest[5])).passed);
    assert!(!check(format!("<= {} in 76% of runs", longest[5])).passed);
}

#[test]
fn one_replication_without_a_value_fails_a_check() {
    // A run has no task with probability 1/e.
    let result = judge(&newest_first(0.001, 30), "clients.web.latency.mean < 1h");
    assert!(result.value.is_some() && matches!(result.reason, Some(Failure::NoValue { replications: 1..30 })));
    assert!(!result.passed);
}

#[test]
fn a_check_has_its_own_window_and_a_wildcard_names_the_worst() {
    let model = r#"(duration: "10s", clients: {
        "early": (arrivals: Batch(count: 3, at: "1s"), work: []), "late": (arrivals: Batch(count: 5, at: "6s"), work: [])})"#;
    let scenario = Scenario::new(Document::new("test", model));
    let whole = judge(&scenario, "clients.*.offered >= 3");
    assert_eq!((whole.passed, whole.metric.as_str()), (true, "clients.early.offered"));
    let start = judge(&scenario, "clients.*.offered >= 3 during 0s..5s");
    assert_eq!((start.passed, start.metric.as_str(), start.value), (false, "clients.late.offered", Some(0.0)));
    assert!(judge(&scenario, "clients.late.offered > clients.early.offered").passed);
}

#[test]
fn a_run_that_stopped_early_passes_nothing() {
    let mut scenario = newest_first(1000.0, 1);
    scenario.settings.limits.in_flight = 500;
    assert_eq!(judge(&scenario, "clients.web.failed == 0").reason, Some(Failure::StoppedEarly));
}
