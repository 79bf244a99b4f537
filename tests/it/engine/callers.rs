//! What a caller does to protect a service: breakers, throttles, pacers and cool-downs. And the network between them.

use super::support::*;

const BREAKER: &str = "Call(to: 'api', breaker: (window: 4, failure_ratio: 0.5, open_for: '9500ms', probes: 2))";
const OUTAGE: &str = "Outage(service: 'api')";

#[test]
fn a_breaker_opens_on_a_full_window_and_reopens_when_its_probes_fail() {
    let run = constant(1, BREAKER).api("", ERROR).lasting(30).run();
    run.sends("api", &[0.0, 1.0, 2.0, 3.0, 13.0, 14.0, 24.0, 25.0]).is("clients.web.failed.breaker_open", 22);
}

#[test]
fn a_breaker_closes_when_its_probes_succeed() {
    // Failures at 10 and 11 s are half of the window. It refuses the tasks from 12 to 20 s.
    let run = constant(1, BREAKER).api("", "").event(10.0..15.0, OUTAGE).run();
    run.is("services.api.failed", 2).is("clients.web.failed.breaker_open", 9).is("clients.web.succeeded", 89);
}

#[test]
fn a_breaker_stays_closed_below_its_ratio() {
    let system = constant(1, BREAKER).api("", "").event(10.0..11.0, OUTAGE).event(14.0..15.0, OUTAGE);
    system.run().is("clients.web.failed", 2);
}

#[test]
fn a_breaker_opens_on_slow_successes() {
    let call = "Call(to: 'api', breaker: (window: 2, slow_after: '900ms', open_for: '10m'))";
    constant(0.5, call).api("", SECOND).run().is("clients.web.succeeded", 2).is("clients.web.failed.breaker_open", 48);
}

#[test]
fn a_half_open_breaker_refuses_more_than_its_probes() {
    let system = web("Herd(count: 10, every: '20s')", BREAKER).api("", &format!("{SECOND}, {ERROR}"));
    system.during(20.0..40.0).run().is("services.api.arrived", 2);
}

#[test]
fn a_probe_that_is_abandoned_does_not_jam_the_breaker() {
    let system = constant(1, BREAKER).having("deadline: '500ms'").api("", "Busy(Fixed('100ms'))");
    let system = system.event(0.0..5.0, OUTAGE).event(5.0..30.0, "Slow(service: 'api', factor: 100)");
    system.during(60.0..100.0).run().is("clients.web.succeeded", 40);
}

#[test]
fn the_adaptive_throttle_sends_its_multiple_of_what_is_accepted() {
    let call = "Call(to: 'api', throttle: (multiplier: 1.5, window: '20s'))";
    let run = poisson(100, call).api("rate_limit: (rate: 20, burst: 20)", "").lasting(300).during(100.0..300.0).run();
    run.near("services.api.arrival_rate", 30, 0.06).near("clients.web.goodput", 20, 0.02);
    poisson(100, call).api("", SECOND).during(30.0..100.0).run().is("clients.web.failed.throttled", 0);
}

#[test]
fn a_pacer_sends_its_burst_and_then_its_rate() {
    let call = "Call(to: 'api', timeout: '100ms', pacer: (requests: (rate: 2, burst: 2)))";
    let run = batch(5, call).api("rate_limit: (rate: 2, burst: 2)", "").run();
    run.sends("api", &[0.0, 0.0, 0.5, 1.0, 1.5]).is("clients.web.succeeded", 5);
}

#[test]
fn a_pacer_can_count_input_tokens() {
    let call =
        "Call(to: 'api', tokens: (input: Fixed(300), output: Fixed(1)), pacer: (tokens: (rate: 100, burst: 500)))";
    batch(3, call).api("", "").run().sends("api", &[0.0, 1.0, 4.0]);
}

#[test]
fn an_adaptive_pacer_finds_the_services_rate() {
    let users = "Closed(users: 20, think: Fixed('100ms'))";
    let system = web(users, "Call(to: 'api', pacer: (adaptive: true))").api("rate_limit: (rate: 30, burst: 30)", "");
    let run = system.lasting(300).during(100.0..300.0).run();
    run.within("clients.web.goodput", 20, 30.2).within("services.api.rejected_ratio", 0, 0.1);
}

#[test]
fn one_refusal_cools_every_caller_of_the_policy_down() {
    let system = constant(1, "Call(to: 'api', cool_down: true)").lasting(6);
    let run = system.api("rate_limit: (rate: 0.01, burst: 1), retry_after: '3500ms'", "").run();
    run.sends("api", &[0.0, 1.0, 4.5, 4.5, 4.5]);
}

#[test]
fn the_network_delays_requests_replies_and_refusals() {
    let call = "Call(to: 'api', delay: Fixed('200ms'))";
    let run = batch(1, call).task("refused", 0.1, call).api("workers: 1, queue: (capacity: 0)", SECOND).run();
    run.ends("web", 1.4).ends("refused", 0.5).is("services.api.latency.max", 1);
}

#[test]
fn the_timeout_includes_the_network() {
    let run = batch(1, "Call(to: 'api', delay: Fixed('200ms'), timeout: '1300ms')").api("", SECOND).run();
    run.is("clients.web.failed.timeout", 1).is("services.api.completed", 1).is("clients.web.wasted_work", 1);
}
