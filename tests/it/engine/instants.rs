//! One instant has three phases: work finishes, then timers give up and events switch, then new work is sent.

use super::support::*;

const NO_QUEUE: &str = "workers: 1, queue: (capacity: 0)";

#[test]
fn a_reply_at_exactly_the_timeout_or_deadline_is_in_time() {
    batch(1, "Call(to: 'api', timeout: '1s')").api("", SECOND).run().is("clients.web.succeeded", 1);
    batch(1, CALL).having("deadline: '1s'").api("", SECOND).run().is("clients.web.succeeded", 1);
    batch(1, "Call(to: 'api', timeout: '999999999ns')").api("", SECOND).run().is("clients.web.failed", 1);
}

#[test]
fn a_reply_through_several_services_at_the_timeout_is_in_time() {
    let system = batch(1, "Call(to: 'front', timeout: '1s')").service("front", "", "Call(to: 'api', timeout: '1s')");
    system.api("", SECOND).run().is("clients.web.succeeded", 1);
}

#[test]
fn a_freed_worker_serves_a_task_that_starts_at_that_instant() {
    let run = constant(1, CALL).api(NO_QUEUE, SECOND).run();
    run.is("services.api.rejected", 0).is("services.api.utilization", 1);
    run.is("clients.web.offered", 100).is("clients.web.succeeded", 99).is("clients.web.unfinished", 1);
}

#[test]
fn a_freed_worker_serves_an_attempt_after_a_pause_that_was_scheduled_earlier() {
    let run = constant(1, "Wait(Fixed('5s')), Call(to: 'api')").api(NO_QUEUE, SECOND).run();
    run.is("services.api.rejected", 0).is("services.api.admitted", 95);
}

#[test]
fn a_freed_worker_serves_a_retry_at_that_instant() {
    let patient = "Call(to: 'api', retry: (attempts: 2, backoff: Exponential(base: '2s')))";
    let system = system().task("first", 0, CALL).task("patient", 0.5, patient).task("second", 1.5, CALL);
    system.api(NO_QUEUE, SECOND).run().is("clients.patient.succeeded", 1).ends("patient", 3.5);
}

#[test]
fn a_freed_worker_serves_a_hedge_at_that_instant() {
    let system = system().task("other", 0, CALL).task("web", 0.5, "Call(to: 'api', hedge: (after: '500ms'))");
    let run = system.api("workers: 2, queue: (capacity: 0)", SECOND).run();
    run.is("services.api.rejected", 0).is("services.api.completed", 3);
}

#[test]
fn a_request_that_can_start_at_its_max_age_does() {
    let run = batch(3, CALL).api("workers: 1, queue: (max_age: '1s')", SECOND).run();
    run.is("services.api.completed", 2).is("services.api.expired", 1);
}

#[test]
fn an_expiry_makes_room_for_an_attempt_at_that_instant() {
    let system = batch(2, CALL).task("late", 2, CALL);
    let run = system.api("workers: 1, queue: (capacity: 1, max_age: '2s')", "Busy(Fixed('3s'))").run();
    run.is("services.api.rejected", 0).ends("late", 6);
}

#[test]
fn a_cancellation_makes_room_for_an_attempt_at_that_instant() {
    let system = batch(1, "Call(to: 'api', timeout: '2s', cancel: true)").task("late", 2, CALL);
    system.api(NO_QUEUE, "Busy(Fixed('3s'))").run().is("services.api.rejected", 0).ends("late", 5);
}

#[test]
fn every_timeout_of_an_instant_passes_before_the_first_retry_arrives() {
    let call = "Call(to: 'api', timeout: '1s', cancel: true, retry: (attempts: 2))";
    let run = batch(3, call).api("workers: 3", "Busy(Fixed('5s'))").run();
    run.is("services.api.cancelled", 6).is("services.api.in_flight.max", 3).is("services.api.wait.max", 0);
}

#[test]
fn a_timeout_that_was_not_needed_does_not_delay_an_attempt_at_its_instant() {
    let system = batch(1, "Call(to: 'api', timeout: '2s')").task("late", 2, CALL).task("last", 50, CALL);
    system.api("", SECOND).run().sends("api", &[0.0, 2.0, 50.0]);
}

#[test]
fn a_reply_at_the_hedge_delay_saves_the_copy() {
    batch(1, "Call(to: 'api', hedge: (after: '1s'))").api("", SECOND).run().is("clients.web.attempts", 1);
}

#[test]
fn an_event_covers_attempts_at_its_start_and_not_at_its_end() {
    let run = constant(1, CALL).api("", "").event(3.0..5.0, "Outage(service: 'api')").lasting(10).run();
    let failed = run.traces().iter().filter(|spans| spans[0].failure.is_some());
    assert_eq!(failed.map(|spans| spans[0].start.seconds()).collect::<Vec<_>>(), [3.0, 4.0]);
}

#[test]
fn a_deadline_comes_before_an_attempt_at_that_instant() {
    let system = batch(1, "Wait(Fixed('1s')), Call(to: 'api')").having("deadline: '1s'");
    system.api("", "").run().is("services.api.arrived", 0).is("clients.web.failed.deadline", 1);
}

#[test]
fn within_a_phase_the_first_scheduled_goes_first() {
    let system = system().task("zebra", 0, "Wait(Fixed('2s')), Call(to: 'api')");
    let system = system.task("aardvark", 1, "Wait(Fixed('1s')), Call(to: 'api')");
    system.api("workers: 1", SECOND).run().ends("zebra", 3).ends("aardvark", 4);
}

#[test]
fn branches_are_all_sent_before_a_refusal_is_heard() {
    let run = batch(1, "Fanout(count: Fixed(7), work: [Call(to: 'api')])")
        .api("workers: 2, queue: (capacity: 1)", SECOND)
        .run();
    run.is("services.api.rejected", 4).is("services.api.completed", 3).ends("web", 0);
}

#[test]
fn branches_are_all_sent_before_an_outage_is_heard() {
    let system = batch(1, "Fanout(count: Fixed(7), work: [Call(to: 'api')])").api("", SECOND);
    system.from(0, "Outage(service: 'api')").run().is("services.api.arrived", 7);
}

#[test]
fn branches_are_all_sent_before_an_instant_reply_is_heard() {
    batch(1, "Fanout(count: Fixed(7), work: [Call(to: 'api')])").api("", ERROR).run().is("services.api.arrived", 7);
    let any = batch(1, "Fanout(count: Fixed(7), join: Any, work: [Call(to: 'api')])");
    any.api("", "").run().is("services.api.arrived", 7);
}

#[test]
fn the_order_of_names_in_the_file_changes_nothing() {
    let fields = "workers: 1, queue: (capacity: 2)";
    let forward = system().client("a", "Constant(rate: 1)", CALL).client("b", "Constant(rate: 2)", CALL);
    let backward = system().client("b", "Constant(rate: 2)", CALL).client("a", "Constant(rate: 1)", CALL);
    let forward = forward.api(fields, "Call(to: 'store')").service("store", "", "Busy(Exp(mean: '1s'))");
    let backward = backward.service("store", "", "Busy(Exp(mean: '1s'))").api(fields, "Call(to: 'store')");
    assert_eq!(forward.run().measurements, backward.run().measurements);
}
