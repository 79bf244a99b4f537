//! Message queues: pulling, leases, redelivery and dead letters.

use super::support::*;

const PUBLISH: &str = "Publish(to: 'api')";

fn consumer(count: u32, store: &str, work: &str) -> Results {
    batch(count, PUBLISH).api(&format!("workers: 2, store: ({store})"), work).run()
}

#[test]
fn workers_pull_messages_and_the_task_ends_when_its_message_is_handled() {
    let run = consumer(10, "", SECOND);
    run.is("clients.web.deferred", 10).is("clients.web.succeeded", 10).ends("web", 5);
    run.is("services.api.stored.max", 8).is("services.api.queue.max", 0);
}

#[test]
fn prefetch_pulls_ahead_of_the_workers() {
    consumer(10, "prefetch: 3", SECOND).is("services.api.stored.max", 5).is("services.api.queue.max", 3).ends("web", 5);
}

#[test]
fn a_store_full_of_unacknowledged_messages_refuses_another() {
    let system = batch(2, PUBLISH).client("late", "Batch(count: 5, at: '500ms')", PUBLISH);
    system
        .api("workers: 2, store: (capacity: 3)", SECOND)
        .run()
        .is("clients.late.succeeded", 1)
        .is("clients.late.failed", 4);
}

#[test]
fn a_failing_message_is_redelivered_and_then_a_dead_letter() {
    let run = consumer(1, "attempts: 3, backoff: Exponential(base: '10s')", &format!("{SECOND}, {ERROR}"));
    run.is("services.api.redelivered", 2)
        .is("services.api.dead_letters", 1)
        .is("clients.web.failed", 1)
        .ends("web", 33);
}

#[test]
fn a_short_lease_duplicates_side_effects_unless_they_are_idempotent() {
    let handle = |effect| consumer(1, "attempts: 2, lease: '2s'", &format!("Busy(Fixed('3s')), {effect}"));
    handle("SideEffect()")
        .is("clients.web.duplicates", 1)
        .is("services.api.completed", 2)
        .is("services.api.dead_letters", 1);
    handle("SideEffect(idempotent: true)").is("clients.web.side_effects", 1).is("services.api.redelivered", 1);
}

#[test]
fn the_lease_runs_while_a_prefetched_message_waits() {
    consumer(6, "attempts: 2, lease: '2500ms'", SECOND).is("services.api.redelivered", 0);
    consumer(6, "attempts: 2, lease: '2500ms', prefetch: 4", SECOND).is("services.api.redelivered", 2);
}

#[test]
fn an_old_message_is_no_longer_delivered() {
    consumer(10, "expiry: '2500ms'", SECOND).is("clients.web.succeeded", 6).is("services.api.dead_letters", 4);
}

#[test]
fn messages_survive_a_crash() {
    let system = batch(6, PUBLISH).api("workers: 2, store: (attempts: 2)", SECOND);
    let run = system.event(0.5..10.0, "LoseReplicas(service: 'api', count: 1)").run();
    run.is("clients.web.succeeded", 6).is("services.api.redelivered", 2).ends("web", 13);
}

#[test]
fn a_full_queue_can_spill_to_a_bounded_store_that_drains_later() {
    let run =
        batch(10, CALL).api("workers: 1, queue: (capacity: 2, overflow: Spill), store: (capacity: 4)", SECOND).run();
    run.is("services.api.deferred", 4).is("services.api.rejected", 3).is("clients.web.succeeded", 7).ends("web", 7);
}

#[test]
fn a_limit_can_defer_what_is_over_it() {
    let fields = "workers: 1, limits: [(rule: Concurrency(max: 1), action: Defer)], store: ()";
    let run = batch(4, "Call(to: 'api', timeout: '1500ms')").api(fields, SECOND).run();
    run.is("clients.web.deferred", 3).is("clients.web.succeeded", 4).ends("web", 4);
}

#[test]
fn a_redelivery_is_not_one_of_the_tasks_retries() {
    let work = format!("{PUBLISH}, Wait(Fixed('5s')), Call(to: 'tool', retry: (attempts: 9))");
    let system = batch(1, &work).having("budget: (retries: 2)").service("tool", "", ERROR);
    let run = system.api("store: (attempts: 4)", ERROR).run();
    run.is("services.api.redelivered", 3).is("clients.web.retries", 2).is("services.tool.arrived", 3);
}
