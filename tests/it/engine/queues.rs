//! Bounds, orders and overflow in front of one worker that takes a second over each request.

use super::support::*;

fn queue(system: System, queue: &str) -> Results {
    system.api(&format!("workers: 1, queue: ({queue})"), SECOND).run()
}

/// `running` takes the worker at 0, and `a`, `b` and `c` arrive in that order while it runs.
fn three_waiting(fields: [&str; 3]) -> System {
    let waiting = ["a", "b", "c"].into_iter().zip([0.1, 0.2, 0.3]).zip(fields);
    waiting.fold(system().task("running", 0, CALL), |system, ((name, at), fields)| {
        system.task(name, at, CALL).having(fields)
    })
}

fn sized(size: u32) -> String {
    format!("Call(to: 'api', size: Fixed({size}))")
}

#[test]
fn a_bare_service_has_no_limit_on_workers_or_queue() {
    batch(5000, CALL).api("", SECOND).run().ends("web", 1).is("services.api.queue.max", 0);
    batch(5000, CALL).api("workers: 100", SECOND).run().ends("web", 50).is("services.api.rejected", 0);
}

#[test]
fn capacity_counts_waiting_requests_and_the_newcomer_is_rejected() {
    let run = queue(three_waiting([""; 3]), "capacity: 2");
    run.ends("a", 2).ends("b", 3).ends("c", 0.3).is("clients.c.failed.queue_full", 1);
}

#[test]
fn a_request_holds_its_worker_through_its_calls_and_pauses() {
    let system = batch(2, CALL).api("workers: 1", "Call(to: 'store'), Wait(Fixed('1s'))").service("store", "", SECOND);
    system.run().ends("web", 4).is("services.api.utilization", 0.04);
}

#[test]
fn lifo_takes_the_newest() {
    queue(three_waiting([""; 3]), "order: Lifo").ends("c", 2).ends("b", 3).ends("a", 4);
}

#[test]
fn priority_takes_the_largest_and_then_the_oldest() {
    let system = three_waiting(["", "priority: 1", "priority: 1"]);
    queue(system.clone(), "order: Priority").ends("b", 2).ends("c", 3).ends("a", 4);
    queue(system, "").ends("a", 2);
}

#[test]
fn priority_is_inherited_at_any_depth_and_comes_from_the_class() {
    let nested = "Call(to: 'front')";
    let system = batch(3, nested).task("urgent", 0.5, nested).having("class: 'gold'").service("front", "", CALL);
    queue(system.with("classes: {'gold': (priority: 3)}"), "order: Priority").ends("urgent", 2);
}

#[test]
fn a_claimed_priority_counts_only_where_it_is_trusted() {
    let system = three_waiting(["", "priority: 1", "claims_priority: 9"]);
    queue(system.clone(), "order: Priority").ends("c", 4);
    system.api("workers: 1, trusts_claims: true, queue: (order: Priority)", SECOND).run().ends("c", 2);
}

#[test]
fn earliest_deadline_goes_first_and_no_deadline_last() {
    let system = three_waiting(["", "deadline: '50s'", "deadline: '20s'"]);
    queue(system, "order: EarliestDeadline").ends("c", 2).ends("b", 3).ends("a", 4);
}

#[test]
fn shortest_job_takes_the_smallest_size() {
    let system = batch(1, CALL).task("a", 0.1, &sized(5)).task("b", 0.2, &sized(9)).task("c", 0.3, &sized(2));
    queue(system, "order: ShortestJob").ends("c", 2).ends("a", 3).ends("b", 4);
}

#[test]
fn adaptive_lifo_switches_once_the_queue_has_stood() {
    queue(three_waiting([""; 3]), "order: AdaptiveLifo(after: '1500ms')").ends("a", 2).ends("c", 3).ends("b", 4);
}

#[test]
fn fair_shares_follow_the_weights() {
    let system = system().client("a", "Batch(count: 200)", CALL).client("b", "Batch(count: 200)", CALL);
    let run = queue(system, "order: Fair(weights: {'a': 3})");
    run.within("clients.a.succeeded", 73, 76).within("clients.b.succeeded", 23, 26);
}

#[test]
fn fair_shares_are_of_size_not_of_requests() {
    let system = system().client("a", "Batch(count: 200)", &sized(4)).client("b", "Batch(count: 200)", &sized(1));
    queue(system, "order: Fair()").within("clients.a.succeeded", 19, 21);
}

#[test]
fn a_fair_queue_gives_no_credit_for_having_been_idle() {
    let system = system().client("a", "Batch(count: 200)", CALL).client("b", "Batch(count: 200, at: '50s')", CALL);
    queue(system, "order: Fair()").within("clients.b.succeeded", 24, 26);
}

#[test]
fn a_request_leaves_at_max_age_and_its_caller_hears() {
    let run = queue(three_waiting([""; 3]), "max_age: '1500ms'");
    run.ends("a", 2).ends("b", 1.7).ends("c", 1.8).is("clients.b.failed.expired", 1).is("services.api.expired", 2);
    run.is("services.api.rejected", 0).is("services.api.queue_age.max", 1.5);
}

#[test]
fn max_age_reaches_the_bottom_of_a_stack() {
    queue(three_waiting([""; 3]), "order: Lifo, max_age: '1500ms'").ends("c", 2).ends("a", 1.6).ends("b", 1.7);
}

#[test]
fn max_size_bounds_the_sum_of_those_waiting() {
    let system = batch(1, &sized(50)).task("a", 0.1, &sized(7)).task("b", 0.2, &sized(7)).task("c", 0.3, &sized(3));
    let run = queue(system, "max_size: 10");
    run.is("clients.b.failed", 1).is("total.succeeded", 3).is("services.api.units.max", 60);
}

#[test]
fn separate_queues_have_their_own_bounds() {
    let system = batch(10, CALL).having("class: 'bulk'").task("chat", 0.5, CALL).having("class: 'chat'");
    queue(system, "capacity: 2, per: Class").is("clients.web.succeeded", 3).is("clients.chat.succeeded", 1);
}

#[test]
fn a_silent_drop_leaves_the_caller_waiting() {
    let timed = queue(batch(2, "Call(to: 'api', timeout: '5s')"), "capacity: 0, overflow: Drop");
    timed.ends("web", 5).is("clients.web.failed.timeout", 1).is("services.api.rejected.dropped", 1);
    queue(batch(2, CALL), "capacity: 0, overflow: Drop")
        .is("clients.web.unfinished", 1)
        .is("clients.web.deadlocked", 1);
}

#[test]
fn evicting_the_oldest_lets_the_newcomer_in() {
    let run = queue(three_waiting([""; 3]), "capacity: 2, overflow: EvictOldest");
    run.ends("a", 0.3).is("clients.a.failed.evicted", 1).ends("b", 2).ends("c", 3).is("services.api.evicted", 1);
}

#[test]
fn evicting_the_least_urgent_takes_the_newest_of_them() {
    let bounds = "capacity: 2, overflow: EvictLeastUrgent";
    queue(three_waiting(["", "", "priority: 1"]), bounds).is("clients.b.failed", 1).is("total.failed", 1);
    queue(three_waiting([""; 3]), bounds).is("clients.c.failed", 1).is("total.failed", 1);
}

#[test]
fn overflow_can_get_the_degraded_answer_without_a_worker() {
    let fields =
        "workers: 1, queue: (capacity: 0, overflow: Degrade), degraded: (quality: 0.4, work: [Wait(Fixed('10ms'))])";
    let run = batch(4, CALL).api(fields, SECOND).run();
    run.is("services.api.accepted", 1).is("services.api.degraded", 3).is("services.api.admitted", 4);
    run.is("clients.web.quality", (1.0 + 3.0 * 0.4) / 4.0).is("clients.web.latency.mean", (1.0 + 3.0 * 0.01) / 4.0);
    let picky = batch(4, CALL).having("class: 'exact'").with("classes: {'exact': (quality_floor: 0.5)}");
    picky.api(fields, SECOND).run().is("services.api.rejected", 3);
}

#[test]
fn codel_drops_at_shrinking_intervals_once_waits_stay_high() {
    // Waits first pass the target at 1 s, so drops start at 11 s and fall due 10/√1, 10/√2 and 10/√3 s apart:
    // at 21, 28.07 and 33.84 s. Each happens at the next dequeue.
    let system = batch(100, CALL).lasting(35);
    let run = queue(system, "codel: (target: '500ms', interval: '10s')");
    let dropped = run.traces().iter().filter(|spans| spans[0].failure.is_some());
    assert_eq!(dropped.map(|spans| spans[0].end.unwrap().seconds()).collect::<Vec<_>>(), [11.0, 21.0, 29.0, 34.0]);
}

#[test]
fn codel_lets_a_short_burst_through() {
    queue(web("Herd(count: 8, every: '10s')", CALL), "codel: (target: '500ms', interval: '10s')").is("total.failed", 0);
}
