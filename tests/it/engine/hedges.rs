//! Hedges, with timeouts, retries and cancellation.

use super::support::*;

const SLOW: &str = "Busy(Fixed('10s'))";

fn hedged(fields: &str) -> System {
    batch(1, &format!("Call(to: 'api', hedge: (after: '2s'), {fields})"))
}

#[test]
fn the_first_success_wins_and_the_loser_runs_on() {
    let run = hedged("").api("", SLOW).run();
    run.sends("api", &[0.0, 2.0]).ends("web", 10).is("clients.web.hedges", 1).is("clients.web.retries", 0);
    run.is("services.api.completed", 2).is("services.api.unheard", 1).is("clients.web.succeeded", 1);
}

#[test]
fn the_loser_can_be_cancelled() {
    let run = hedged("cancel: true").api("workers: 2", SLOW).run();
    run.is("services.api.cancelled", 1).is("services.api.utilization", (10.0 + 8.0) / 200.0);
}

#[test]
fn the_copy_wins_when_the_first_is_lost() {
    let hung = hedged("").api("workers: 1, replicas: 2, balance: LeastLoaded", "Call(to: 'store')");
    let run = hung.service("store", "workers: 1, queue: (capacity: 0, overflow: Drop)", SECOND);
    run.task("blocker", 0, "Call(to: 'store')").run().ends("web", 3).is("clients.web.succeeded", 1);
}

#[test]
fn a_failed_copy_leaves_the_first_to_succeed() {
    let run = hedged("retry: (attempts: 3)").api("workers: 1, queue: (capacity: 0)", SLOW).run();
    run.sends("api", &[0.0, 2.0]).ends("web", 10).is("clients.web.succeeded", 1);
}

#[test]
fn a_failure_before_the_delay_is_a_reply_and_sends_no_copy() {
    hedged("").api("", &format!("{SECOND}, {ERROR}")).run().sends("api", &[0.0]).ends("web", 1);
}

#[test]
fn each_copy_has_its_own_timeout() {
    hedged("timeout: '3s'")
        .api("", SLOW)
        .run()
        .ends("web", 5)
        .is("clients.web.timeouts", 2)
        .is("clients.web.failed", 1);
}

#[test]
fn a_reply_after_its_own_timeout_does_not_win() {
    hedged("timeout: '3s'").api("", "Busy(Fixed('4s'))").run().ends("web", 5).is("clients.web.succeeded", 0);
}

#[test]
fn a_timeout_before_the_delay_ends_the_try() {
    hedged("timeout: '1s'").api("", SLOW).run().sends("api", &[0.0]).ends("web", 1);
}

#[test]
fn to_retry_the_pair_is_one_try() {
    let run = hedged("timeout: '3s', retry: (attempts: 2, backoff: Exponential(base: '1s'))").api("", SLOW).run();
    run.sends("api", &[0.0, 2.0, 6.0, 8.0]).ends("web", 11).is("clients.web.retries", 1);
}

#[test]
fn further_copies_follow_at_the_same_interval() {
    batch(1, "Call(to: 'api', hedge: (after: '2s', copies: 4))")
        .api("", SLOW)
        .run()
        .sends("api", &[0.0, 2.0, 4.0, 6.0]);
}

#[test]
fn a_deadline_stops_both_copies() {
    let run = hedged("cancel: true").having("deadline: '3s'").api("", SLOW).run();
    run.is("services.api.cancelled", 2).is("services.api.in_flight.mean", (3.0 + 1.0) / 100.0);
    hedged("").having("deadline: '1s'").api("", SLOW).run().sends("api", &[0.0]);
}
