//! Balancing, scaling, contention and crashes.

use super::support::*;

#[test]
fn each_replica_has_its_own_workers_queue_and_limits() {
    let three = "replicas: 3, balance: RoundRobin";
    batch(30, CALL)
        .api(&format!("{three}, workers: 2, queue: (capacity: 1)"), SECOND)
        .run()
        .is("services.api.admitted", 9);
    batch(30, CALL)
        .api(&format!("{three}, rate_limit: (rate: 1, burst: 4)"), SECOND)
        .run()
        .is("services.api.admitted", 12);
}

#[test]
fn random_choice_leaves_replicas_empty_as_balls_leave_bins() {
    let system =
        web("Herd(count: 10, every: '2s')", CALL).api("replicas: 10, workers: 1, queue: (capacity: 0)", SECOND);
    system.lasting(2000).run().near("services.api.rejected_ratio", 0.9f64.powi(10), 0.04);
}

#[test]
fn two_choices_are_two_different_replicas() {
    let fields = "replicas: 2, balance: TwoChoices, workers: 1, queue: (capacity: 0)";
    web("Herd(count: 2, every: '1s')", CALL).api(fields, SECOND).run().is("services.api.rejected", 0);
}

#[test]
fn least_loaded_replicas_with_no_queue_act_as_one_pool() {
    let work = "Busy(Exp(mean: '1s'))";
    let one = poisson(5, CALL).api("workers: 6, queue: (capacity: 0)", work).run();
    let three = poisson(5, CALL).api("replicas: 3, balance: LeastLoaded, workers: 2, queue: (capacity: 0)", work).run();
    three.is("services.api.rejected", one.get("services.api.rejected"));
}

#[test]
fn autoscaling_reaches_its_target_after_its_delay_and_comes_back_down() {
    // Twenty in flight at 0.5 a worker need 40 workers, which is 4 replicas.
    let fields = "workers: 10, balance: LeastLoaded, autoscale: (max: 9, target: 0.5, every: '10s', delay: '20s')";
    let system = web("Closed(users: 20, think: Fixed('0s'))", CALL).api(fields, SECOND);
    let system = system.from(60, "Load(client: 'web', factor: 0.25)");
    system.clone().during(0.0..30.0).run().is("services.api.replicas.max", 1);
    system.clone().during(30.0..60.0).run().is("services.api.replicas.mean", 4);
    system.during(85.0..100.0).run().is("services.api.replicas.max", 1).is("clients.web.failed", 0);
}

#[test]
fn contention_slows_work_in_progress_as_others_come_and_go() {
    let fields = "contention: (above: 2, slowdown: 0.5)";
    batch(2, CALL).api(fields, SECOND).run().ends("web", 1);
    // From 0.5 s four run at half speed, until the first two end. The others then have 0.5 s left.
    batch(2, CALL)
        .client("late", "Batch(count: 2, at: '500ms')", CALL)
        .api(fields, SECOND)
        .run()
        .ends("web", 1.5)
        .ends("late", 2);
}

#[test]
fn contention_is_within_a_replica_and_ignores_the_queue() {
    let fields = "replicas: 2, balance: RoundRobin, workers: 2, contention: (above: 1, slowdown: 1)";
    batch(8, CALL).api(fields, SECOND).run().ends("web", 4);
}

#[test]
fn a_replica_crashes_above_its_memory_limit_and_restarts_empty() {
    let fields = "workers: 1, memory: (limit: 100, per_request: 2, restart: '20s')";
    let call = "Call(to: 'api', size: Fixed(10))";
    batch(5, call).api(fields, SECOND).run().is("services.api.crashes", 0).is("services.api.memory.max", 100);
    let run = batch(6, call).task("early", 19, call).task("late", 20, call).api(fields, SECOND).run();
    run.is("services.api.crashes", 1).is("clients.web.failed.crash", 6).is("clients.early.failed", 1).ends("late", 21);
}

#[test]
fn unread_chunks_take_memory() {
    let work = "Stream(chunks: Fixed(50), each: Fixed('10ms'))";
    let reading = |limit| {
        let fields = format!("memory: (limit: {limit}, per_chunk: 3)");
        batch(1, "Call(to: 'api', read: Fixed('1s'))").api(&fields, work).run()
    };
    reading(200).is("services.api.memory.max", 150).is("clients.web.succeeded", 1);
    reading(100).is("clients.web.failed.crash", 1);
}
