//! What goes on, and what stops, when a caller stops waiting.

use super::support::*;

const SLOW: &str = "Busy(Fixed('10s'))";
const IMPATIENT: &str = "Call(to: 'api', timeout: '2s', cancel: true)";

#[test]
fn by_default_an_abandoned_request_runs_on_unheard() {
    let run = batch(2, "Call(to: 'api', timeout: '2s')").api("workers: 1", SLOW).run();
    run.ends("web", 2)
        .is("services.api.completed", 2)
        .is("services.api.unheard", 2)
        .is("services.api.utilization", 0.2);
    run.is("clients.web.wasted_work", 20).is("clients.web.wasted_ratio", 1).is("services.api.wasted_ratio", 1);
}

#[test]
fn an_abandoned_request_goes_on_calling_and_retrying() {
    let system = batch(1, "Call(to: 'front', timeout: '500ms')");
    let system = system.service("front", "", "Wait(Fixed('1s')), Call(to: 'api', retry: (attempts: 3))");
    system.api("", ERROR).run().sends("api", &[1.0; 3]).is("clients.web.attempts", 4);
}

#[test]
fn cancel_interrupts_the_running_and_withdraws_the_waiting() {
    let run = batch(3, IMPATIENT).api("workers: 1", SLOW).run();
    run.is("services.api.cancelled", 3).is("services.api.completed", 0).is("services.api.failed", 0);
    run.is("services.api.utilization", 0.02).is("services.api.queue.mean", 0.04).is("clients.web.wasted_work", 2);
}

#[test]
fn a_cancelled_request_stops_waiting_for_its_own_calls() {
    let nested = |inner| batch(1, IMPATIENT).api("workers: 1", inner).service("store", "workers: 1", SLOW).run();
    nested("Call(to: 'store')").is("services.api.utilization", 0.02).is("services.store.completed", 1);
    nested("Call(to: 'store', cancel: true)").is("services.store.cancelled", 1).is("services.store.utilization", 0.02);
}

#[test]
fn cancellation_stops_at_a_call_that_does_not_cancel() {
    let system = batch(1, "Call(to: 'api', timeout: '2s')").api("", "Call(to: 'store', cancel: true)");
    system.service("store", "", SLOW).run().is("services.store.completed", 1).is("total.cancellations", 0);
}

#[test]
fn a_cancelled_request_sends_no_more_retries() {
    let inner = "Call(to: 'store', retry: (attempts: 9, backoff: Exponential(base: '1500ms')))";
    batch(1, IMPATIENT).api("", inner).service("store", "", ERROR).run().sends("store", &[0.0, 1.5]);
}

#[test]
fn a_deadline_fails_the_task_wherever_it_is() {
    let backoff = "Call(to: 'api', timeout: '1s', retry: (attempts: 9, backoff: Exponential(base: '1500ms')))";
    for work in ["Wait(Fixed('9s'))", CALL, "Fanout(count: Fixed(3), work: [Call(to: 'api')])", backoff] {
        let run = batch(1, work).having("deadline: '3s'").api("", SLOW).run();
        run.ends("web", 3).is("clients.web.failed.deadline", 1).is("services.api.cancelled", 0);
    }
}

#[test]
fn a_deadline_is_not_known_downstream_unless_it_is_handed_down() {
    let system = batch(5, CALL).having("deadline: '2500ms'");
    system.clone().api("workers: 1", SECOND).run().is("services.api.completed", 5);
    let run = system.having("propagate_deadline: ()").api("workers: 1", SECOND).run();
    run.is("services.api.completed", 2).is("services.api.expired", 3).is("services.api.utilization", 0.025);
}

#[test]
fn each_hop_keeps_a_margin_to_fall_back_in() {
    let system = batch(1, "Call(to: 'front')").having("deadline: '5s', propagate_deadline: (margin: '1s')");
    let system = system.service("front", "", "Optional(quality: 0.5, work: [Call(to: 'api')]), Busy(Fixed('500ms'))");
    system.api("", SLOW).run().ends("web", 3.5).is("clients.web.quality", 0.5);
}

#[test]
fn the_time_left_is_taken_as_each_request_starts() {
    let run = batch(3, CALL).having("deadline: '10s'").api("workers: 1", SECOND).run();
    run.is("clients.web.deadline_left.mean", 9).is("clients.web.deadline_left.max", 10);
}

#[test]
fn users_cancel_when_their_patience_ends() {
    let run = batch(1, "Call(to: 'api', cancel: true)").having("patience: Fixed('4s')").api("", SLOW).run();
    run.ends("web", 4).is("clients.web.failed.cancelled", 1).is("services.api.cancelled", 1);
    let racing = batch(20_000, "Wait(Exp(mean: '1s'))").having("patience: Exp(mean: '3s')");
    racing.run().near("clients.web.success_ratio", 0.75, 0.02);
}

#[test]
fn a_mass_cancellation_takes_its_share_of_open_tasks_once() {
    let system = web("Herd(count: 4000, every: '50s')", "Wait(Fixed('10s'))");
    system
        .clone()
        .from(5, "Cancel(client: 'web')")
        .run()
        .is("clients.web.failed", 4000)
        .is("clients.web.succeeded", 4000);
    system.from(5, "Cancel(client: 'web', share: 0.25)").run().near("clients.web.failed.cancelled", 1000, 0.12);
}
