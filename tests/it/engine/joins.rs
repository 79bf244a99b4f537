//! Fan-outs: how branches start, and when enough of them have ended.

use super::support::*;

/// Four branches that end after 1, 2, 3 and 4 s. The second fails.
fn mixed(join: &str) -> Results {
    let branches =
        "[Wait(Fixed('1s'))], [Wait(Fixed('2s')), Fail(probability: 1)], [Wait(Fixed('3s'))], [Wait(Fixed('4s'))]";
    batch(1, &format!("Fanout(join: {join}, branches: [{branches}])")).run()
}

fn fan_out(fields: &str) -> Results {
    batch(1, &format!("Fanout({fields}, work: [Call(to: 'api')])")).api("", SECOND).run()
}

#[test]
fn no_branches_is_a_success() {
    fan_out("count: Fixed(0)").is("clients.web.succeeded", 1).ends("web", 0);
}

#[test]
fn parallel_bounds_the_branches_running() {
    fan_out("count: Fixed(5), parallel: 2")
        .sends("api", &[0.0, 0.0, 1.0, 1.0, 2.0])
        .is("clients.web.task_children.max", 5);
}

#[test]
fn stagger_spaces_the_starts() {
    fan_out("count: Fixed(3), stagger: '300ms'").sends("api", &[0.0, 0.3, 0.6]).ends("web", 1.6);
    fan_out("count: Fixed(4), stagger: '300ms', parallel: 2").sends("api", &[0.0, 0.3, 1.0, 1.3]);
}

#[test]
fn the_first_failure_stops_the_rest() {
    mixed("All").ends("web", 2).is("clients.web.failed.error", 1);
    let unstarted = batch(1, "Fanout(count: Fixed(9), parallel: 1, work: [Call(to: 'api')])");
    unstarted.api("", ERROR).run().is("services.api.arrived", 1);
}

#[test]
fn a_stopped_branch_takes_no_more_steps_and_cancels_only_if_told() {
    let stopped = |call: &str| {
        let work = format!("Fanout(branches: [[Wait(Fixed('500ms')), {ERROR}], [{call}, {call}]])");
        batch(1, &work).api("", SECOND).run()
    };
    stopped(CALL).is("services.api.arrived", 1).is("services.api.completed", 1);
    stopped("Call(to: 'api', cancel: true)").is("services.api.arrived", 1).is("services.api.cancelled", 1);
}

#[test]
fn any_ends_at_the_first_success_and_fails_only_when_all_have() {
    mixed("Any").ends("web", 1).is("clients.web.quality", 1);
    let work = "Fanout(count: Fixed(3), parallel: 1, join: Any, work: [Wait(Fixed('1s')), Fail(probability: 1)])";
    batch(1, work).run().ends("web", 3).is("clients.web.failed", 1);
}

#[test]
fn a_quorum_ends_as_soon_as_it_is_decided() {
    mixed("Quorum(2)").ends("web", 3).is("clients.web.succeeded", 1);
    mixed("Quorum(4)").ends("web", 2).is("clients.web.failed", 1);
    fan_out("count: Fixed(2), join: Quorum(5)").is("clients.web.succeeded", 1);
}

#[test]
fn ready_takes_what_there_is_and_reports_its_share_as_quality() {
    mixed("Ready()").ends("web", 4).is("clients.web.quality", 0.75).is("clients.web.degraded", 1);
    mixed("Ready(within: '3s')").ends("web", 3).is("clients.web.quality", 0.5);
    mixed("Ready(within: '3s', at_least: 3)").is("clients.web.failed", 1);
}

#[test]
fn branches_of_one_request_share_its_worker() {
    let run = batch(1, CALL).api("workers: 1", "Fanout(count: Fixed(4), work: [Wait(Fixed('1s'))])").run();
    run.ends("web", 1).is("services.api.utilization", 0.01);
}

#[test]
fn parents_that_hold_every_worker_deadlock_and_the_run_still_ends() {
    let work = format!("{SECOND}, Fanout(count: Fixed(3), work: [{CALL}])");
    let run = batch(2, CALL).api("workers: 2", &work).run();
    run.is("clients.web.unfinished", 2).is("clients.web.deadlocked", 2).is("services.api.queue.max", 6);
    run.is("services.api.utilization", 1).is("services.api.deadlocked", 8);
}
