//! What is retried, how often, and after how long.

use super::support::*;
use surgelab::sim::{Span, SpanKind};

const ATTEMPTS: &str = "clients.web.attempts";
const REFUSES: &str = "limits: [(rule: Concurrency(max: 0))], retry_after: '3s'";

fn retrying(retry: &str) -> System {
    batch(1, &format!("Call(to: 'api', retry: ({retry}))"))
}

/// Each task's waits before its retries.
fn waits(backoff: &str) -> Vec<Vec<f64>> {
    let call = format!("Call(to: 'api', retry: (attempts: 4, backoff: Exponential({backoff})))");
    let run = batch(1000, &call).api("", ERROR).run();
    let waits =
        |spans: &Vec<Span>| spans.iter().filter(|span| span.kind == SpanKind::Backoff).filter_map(length).collect();
    run.traces().iter().map(waits).collect()
}

#[track_caller]
fn third_wait_is_uniform(jitter: &str, min: f64, max: f64) {
    let mut third: Vec<_> =
        waits(&format!("base: '1s', max: '3s', jitter: {jitter}")).iter().map(|waits| waits[2]).collect();
    third.sort_by(f64::total_cmp);
    assert!(third[0] >= min && third[999] <= max, "{jitter}: from {} to {}", third[0], third[999]);
    for (rank, wait) in third.iter().enumerate() {
        // Kolmogorov and Smirnov's bound for 1,000 samples, at one in a hundred thousand.
        assert!(((wait - min) / (max - min) - rank as f64 / 1000.0).abs() < 0.08, "{jitter}");
    }
}

#[test]
fn a_bare_call_is_tried_once() {
    batch(1, CALL).api("", ERROR).run().is(ATTEMPTS, 1).is("clients.web.failed.error", 1);
}

#[test]
fn attempts_include_the_first_and_no_backoff_means_no_wait() {
    retrying("attempts: 3").api("", ERROR).run().sends("api", &[0.0; 3]).is("clients.web.retries", 2);
}

#[test]
fn every_transient_failure_is_retried() {
    let twice = "Call(to: 'api', timeout: '5s', retry: (attempts: 2))";
    let blocked = || batch(1, twice).task("blocker", 0, "Call(to: 'api')");
    let long = "Busy(Fixed('50s'))";
    batch(1, twice).api("", long).run().is(ATTEMPTS, 2).is("clients.web.failed.timeout", 1);
    blocked()
        .api("workers: 1, queue: (capacity: 0)", long)
        .run()
        .is(ATTEMPTS, 2)
        .is("clients.web.failed.queue_full", 1);
    blocked().api("workers: 1, queue: (max_age: '1s')", long).run().is(ATTEMPTS, 2).is("clients.web.failed.expired", 1);
    batch(1, twice).api("", "").from(0, "Outage(service: 'api')").run().is(ATTEMPTS, 2);
}

#[test]
fn backoff_grows_by_its_factor_up_to_its_maximum() {
    retrying("attempts: 4, backoff: Exponential(base: '1s')").api("", ERROR).run().sends("api", &[0.0, 1.0, 3.0, 7.0]);
    let capped = retrying("attempts: 5, backoff: Exponential(base: '1s', factor: 3, max: '5s')");
    capped.api("", ERROR).run().sends("api", &[0.0, 1.0, 4.0, 9.0, 14.0]).ends("web", 14);
}

#[test]
fn backoff_does_not_overflow() {
    let capped = retrying("attempts: 2000, backoff: Exponential(base: '1ms', factor: 10, max: '10ms')");
    capped.api("", ERROR).run().ends("web", 0.001 + 1998.0 * 0.01);
}

#[test]
fn the_timeout_is_for_each_attempt() {
    let call = "Call(to: 'api', timeout: '2s', retry: (attempts: 3, backoff: Exponential(base: '1s')))";
    batch(1, call).api("", "Busy(Fixed('50s'))").run().sends("api", &[0.0, 3.0, 7.0]).ends("web", 9);
}

#[test]
fn jitter_applies_after_the_maximum() {
    third_wait_is_uniform("Full", 0.0, 3.0);
    third_wait_is_uniform("Equal", 1.5, 3.0);
    third_wait_is_uniform("Proportional(min: 0.8, max: 1.2)", 2.4, 3.6);
    third_wait_is_uniform("Added('1s')", 3.0, 4.0);
}

#[test]
fn decorrelated_jitter_builds_on_the_previous_wait() {
    let waits = waits("base: '1s', max: '20s', jitter: Decorrelated");
    let in_range = |pair: &[f64]| (1.0..=(3.0 * pair[0]).min(20.0) + 1e-9).contains(&pair[1]);
    assert!(waits.iter().all(|waits| waits.windows(2).all(in_range)));
    // The first wait averages (1 + 3) ÷ 2, and the second (1 + 3 × 2) ÷ 2.
    let second = waits.iter().map(|waits| waits[1]).sum::<f64>() / 1000.0;
    assert!((second - 3.5).abs() < 0.25, "{second}");
}

#[test]
fn the_wait_is_the_longer_of_backoff_and_advice() {
    let backoff = "attempts: 4, backoff: Exponential(base: '1s')";
    retrying(backoff).api(REFUSES, "").run().sends("api", &[0.0, 3.0, 6.0, 10.0]);
    retrying(&format!("{backoff}, honor_retry_after: false"))
        .api(REFUSES, "")
        .run()
        .sends("api", &[0.0, 1.0, 3.0, 7.0]);
    let replaced = retrying(&format!("{backoff}, advice: (replaces_backoff: true)"));
    replaced.api(REFUSES, "").run().sends("api", &[0.0, 3.0, 6.0, 9.0]);
}

#[test]
fn advice_that_is_too_long_is_capped_ignored_or_fatal() {
    for (beyond, sent) in [("Cap", &[0.0, 2.0][..]), ("Ignore", &[0.0, 1.0]), ("Fail", &[0.0])] {
        let retry = format!("attempts: 2, backoff: Exponential(base: '1s'), advice: (max: '2s', beyond_max: {beyond})");
        retrying(&retry).api(REFUSES, "").run().sends("api", sent);
    }
}

#[test]
fn callers_that_honour_advice_return_together() {
    let fields = "workers: 2, queue: (capacity: 0), retry_after: '5s'";
    let run = batch(7, "Call(to: 'api', retry: (attempts: 10))").api(fields, SECOND).run();
    run.ends("web", 16).is("services.api.rejected", 5 + 3 + 1);
}

#[test]
fn advice_comes_only_with_a_rejection() {
    retrying("attempts: 2").api("retry_after: '3s'", ERROR).run().sends("api", &[0.0, 0.0]);
}

#[test]
fn advice_travels_one_hop() {
    let run = retrying("attempts: 2").api("", "Call(to: 'model')").service("model", REFUSES, "").run();
    run.sends("model", &[0.0, 0.0]);
}

#[test]
fn advice_that_overshoots_the_deadline_ends_the_call_at_once() {
    let system = retrying("attempts: 5").having("deadline: '5s', propagate_deadline: ()");
    system.api(REFUSES, "").run().sends("api", &[0.0, 3.0]).ends("web", 3);
}

#[test]
fn the_callee_draws_its_work_afresh_for_each_attempt() {
    let call = "Call(to: 'api', timeout: '1s', retry: (attempts: 2))";
    let run = batch(20_000, call).api("", "Busy(Exp(mean: '1s'))").run();
    run.near("clients.web.success_ratio", 1.0 - (-2f64).exp(), 0.012);
}

#[test]
fn retries_can_be_kept_to_some_reasons() {
    retrying("attempts: 3, on: [Timeout]").api("", ERROR).run().is(ATTEMPTS, 1);
    retrying("attempts: 3, on: [Overload]").api(REFUSES, "").run().is(ATTEMPTS, 3);
}

#[test]
fn the_first_matching_rule_sets_attempts_and_backoff() {
    let rules = "rules: [(on: [Error], attempts: 3, backoff: Exponential(base: '5s')), (on: [Error], attempts: 9)]";
    retrying(&format!("attempts: 2, {rules}")).api("", ERROR).run().sends("api", &[0.0, 5.0, 15.0]);
    retrying(&format!("attempts: 2, {rules}")).api(REFUSES, "").run().sends("api", &[0.0, 3.0]);
}

#[test]
fn retries_at_several_services_multiply() {
    let system = batch(5, "Call(to: 'gateway', retry: (attempts: 2))");
    let system = system.service("gateway", "", "Call(to: 'agent', retry: (attempts: 4))");
    let run = system.service("agent", "", "Call(to: 'api', retry: (attempts: 3))").api("", ERROR).run();
    run.is("services.api.arrived", 5 * 24).is("clients.web.amplification", 2 + 8 + 24).is("clients.web.failed", 5);
}

#[test]
fn layers_on_one_call_multiply_outermost_first() {
    let policies = "policies: {
        'router': (retry: (attempts: 2, backoff: Exponential(base: '10s'))),
        'sdk': (retry: (attempts: 3, backoff: Exponential(base: '1s', factor: 1))),
    }";
    let run = batch(1, "Call(to: 'api', policies: ['router', 'sdk'])").with(policies).api("", ERROR).run();
    run.sends("api", &[0.0, 1.0, 2.0, 12.0, 13.0, 14.0])
        .is("clients.web.calls", 1)
        .is("clients.web.attempts_per_call", 6);
}

#[test]
fn an_outer_timeout_spans_the_inner_layers_retries() {
    let policies = "policies: {'sdk': (retry: (attempts: 9, backoff: Exponential(base: '1s', factor: 1)))}";
    let run = batch(1, "Call(to: 'api', timeout: '2500ms', policies: ['sdk'])").with(policies).api("", ERROR).run();
    run.sends("api", &[0.0, 1.0, 2.0]).ends("web", 2.5).is("clients.web.failed.timeout", 1);
}

#[test]
fn try_runs_all_its_steps_again() {
    let work = "Try(timeout: '1500ms', retry: (attempts: 2), work: [Call(to: 'api'), Call(to: 'api')])";
    batch(1, work).api("", SECOND).run().sends("api", &[0.0, 1.0, 1.5, 2.5]).ends("web", 3);
}

#[test]
fn a_caller_can_add_its_own_jitter_to_advice() {
    let work = "Optional(work: [Call(to: 'api', retry: (attempts: 2, advice: (jitter: 0.5)))])";
    batch(5000, work).api(REFUSES, "").run().near("clients.web.latency.mean", 3.0 * 1.25, 0.01);
}
