//! Credits: the sender waits, so the service never has to refuse.

use super::support::*;

const RESERVED: &str = "workers: 2, queue: (capacity: 2), credits: Reserved({'web': 3})";

#[test]
fn a_sender_holds_its_attempts_in_order_until_credits_return() {
    let run = batch(6, CALL).api(RESERVED, SECOND).run();
    run.sends("api", &[0.0, 0.0, 0.0, 1.0, 1.0, 2.0])
        .is("services.api.rejected", 0)
        .is("services.api.in_flight.max", 3);
    run.is("clients.web.held.max", 3).is("clients.web.held_wait.mean", 4.0 / 6.0).is("clients.web.latency.max", 3);
    assert!(run.traces().is_sorted_by_key(|spans| spans[0].end));
}

#[test]
fn a_held_attempt_is_not_counted_or_timed() {
    let system = batch(20, "Call(to: 'api', timeout: '2s')").api(RESERVED, SECOND);
    system.run().is("clients.web.succeeded", 20);
    system.during(0.0..0.5).run().is("clients.web.attempts", 3).is("services.api.arrived", 3);
}

#[test]
fn a_deadline_ends_the_wait_for_a_credit() {
    let run = batch(20, CALL).having("deadline: '1500ms'").api(RESERVED, SECOND).run();
    run.is("clients.web.attempts", 5).is("clients.web.succeeded", 2).ends("web", 1.5);
}

#[test]
fn a_credit_returns_when_the_request_ends_not_when_the_caller_gives_up() {
    let fields = "workers: 1, queue: (capacity: 0), credits: Reserved({'web': 1})";
    batch(2, "Call(to: 'api', timeout: '100ms')").api(fields, SECOND).run().sends("api", &[0.0, 1.0]);
    batch(2, "Call(to: 'api', timeout: '100ms', cancel: true)").api(fields, SECOND).run().sends("api", &[0.0, 0.1]);
}

#[test]
fn a_cancellation_and_the_credit_it_frees_both_cross_the_network() {
    let call = "Call(to: 'api', timeout: '500ms', cancel: true, delay: Fixed('100ms'))";
    let run = batch(3, call).api("workers: 1, credits: Shared(total: 1)", SECOND).run();
    // Each works from 0.1 s until the cancellation arrives at 0.6 s, and its credit is back at 0.7 s.
    run.sends("api", &[0.0, 0.7, 1.4]).is("services.api.cancelled", 3).is("clients.web.wasted_work", 1.5);
}

#[test]
fn a_retry_and_a_hedge_each_need_a_credit() {
    let fields = "workers: 5, queue: (capacity: 0), credits: Reserved({'web': 1})";
    let retry = "Call(to: 'api', timeout: '100ms', retry: (attempts: 2))";
    batch(1, retry).api(fields, SECOND).run().sends("api", &[0.0, 1.0]);
    batch(1, "Call(to: 'api', hedge: (after: '100ms'))").api(fields, SECOND).run().sends("api", &[0.0]);
}

#[test]
fn other_traffic_gets_only_the_unreserved_places_even_when_the_rest_are_idle() {
    let run = batch(0, CALL).client("other", "Batch(count: 5)", CALL).api(RESERVED, SECOND).run();
    run.is("clients.other.succeeded", 1).is("services.api.rejected", 4);
}

#[test]
fn a_caller_that_ignores_its_credits_is_other_traffic() {
    batch(5, "Call(to: 'api', ignore_credits: true)").api(RESERVED, SECOND).run().is("clients.web.succeeded", 1);
}

#[test]
fn a_credited_request_always_finds_its_place() {
    let system = poisson(1, CALL).client("other", "Poisson(rate: 20)", CALL).api(RESERVED, "Busy(Exp(mean: '1s'))");
    system.run().is("clients.web.rejected", 0).is("services.api.in_flight.max", 4).is("services.api.queue.max", 2);
}

#[test]
fn credited_requests_still_face_the_rate_limit_and_max_age() {
    let limited = batch(6, CALL).api(&format!("{RESERVED}, rate_limit: (rate: 0.01, burst: 2)"), SECOND).run();
    limited.is("services.api.rejected.rate_limit", 4).ends("web", 1);
    let aged = "workers: 1, queue: (capacity: 1, max_age: '400ms'), credits: Reserved({'web': 2})";
    batch(4, CALL).api(aged, SECOND).run().sends("api", &[0.0, 0.0, 0.4, 0.8]).is("services.api.expired", 2);
}

#[test]
fn a_service_can_hold_credits() {
    let fields = "workers: 2, queue: (capacity: 0), credits: Reserved({'front': 2})";
    let run = batch(6, "Call(to: 'front')").service("front", "", CALL).api(fields, SECOND).run();
    run.is("clients.web.succeeded", 6).ends("web", 3).is("links.front.api.held.max", 4);
}

#[test]
fn a_request_keeps_its_own_credit_while_it_calls_others() {
    let fields = "workers: 1, queue: (capacity: 0), credits: Reserved({'web': 1})";
    for store in ["", "workers: 1, queue: (capacity: 0), credits: Reserved({'api': 1})"] {
        let system =
            batch(3, CALL).api(fields, &format!("Call(to: 'store'), {SECOND}")).service("store", store, SECOND);
        system.run().is("clients.web.succeeded", 3).sends("api", &[0.0, 2.0, 4.0]);
    }
}

#[test]
fn each_replica_grants_its_own() {
    for balance in ["Random", "TwoChoices", "RoundRobin", "LeastLoaded"] {
        let fields = format!(
            "workers: 2, queue: (capacity: 0), credits: Reserved({{'web': 2}}), replicas: 3, balance: {balance}"
        );
        let run = batch(120, CALL).api(&fields, SECOND).run();
        run.is("services.api.rejected", 0).is("services.api.in_flight.max", 6).is("clients.web.succeeded", 120);
    }
}

#[test]
fn credits_come_back_from_an_outage() {
    let system = constant(1, CALL).api(RESERVED, SECOND).event(0.0..50.0, "Outage(service: 'api')");
    system.run().is("clients.web.failed", 50).is("clients.web.succeeded", 49);
}

#[test]
fn credits_travel_with_the_networks_delay() {
    let fields = "workers: 1, queue: (capacity: 0), credits: Reserved({'web': 1})";
    batch(3, "Call(to: 'api', delay: Fixed('250ms'))").api(fields, SECOND).run().sends("api", &[0.0, 1.5, 3.0]);
}

#[test]
fn shared_credits_are_split_among_those_who_want_some() {
    let fields = "workers: 6, queue: (capacity: 0), credits: Shared(total: 6)";
    let system = batch(1000, CALL).client("late", "Batch(count: 100, at: '49500ms')", CALL).api(fields, SECOND);
    system.clone().during(10.5..40.5).run().is("clients.web.goodput", 6);
    system.during(55.5..75.5).run().is("clients.web.goodput", 3).is("clients.late.goodput", 3).is("total.rejected", 0);
}

#[test]
fn adaptive_credits_fill_the_workers_and_keep_the_queue_near_its_target() {
    let fields = "workers: 10, queue: (capacity: 500), credits: Adaptive(target: '200ms', max: 500)";
    let run = poisson(150, CALL).api(fields, "Busy(Exp(mean: '100ms'))").during(40.0..100.0).run();
    run.near("services.api.utilization", 1, 0.03).within("services.api.wait.mean", 0.05, 0.4);
}

#[test]
fn the_senders_backlog_can_be_bounded_by_depth_and_by_age() {
    let deep = batch(10, "Call(to: 'api', backlog: (capacity: 2))").api(RESERVED, SECOND).run();
    deep.is("clients.web.succeeded", 5).is("clients.web.failed.backlog_full", 5);
    let old = batch(10, "Call(to: 'api', backlog: (max_age: '1500ms'))").api(RESERVED, SECOND).run();
    old.is("clients.web.succeeded", 5).is("clients.web.failed.expired", 5);
}

#[test]
fn a_tenants_clients_share_its_credits() {
    let system =
        batch(2, CALL).having("tenant: 'acme'").client("cron", "Batch(count: 2)", CALL).having("tenant: 'acme'");
    let run = system.api("workers: 9, queue: (capacity: 0), credits: Reserved({'acme': 3})", SECOND).run();
    run.sends("api", &[0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_sender_waits_out_a_crash_and_gets_all_its_credits_back() {
    let system = batch(9, CALL).api(RESERVED, SECOND).event(0.5..10.0, "LoseReplicas(service: 'api', count: 1)");
    system.run().is("clients.web.failed.crash", 3).sends("api", &[0.0, 0.0, 0.0, 10.0, 10.0, 10.0, 11.0, 11.0, 12.0]);
}
