//! Steps in sequence, choices, routines and work that nobody waits for.

use super::support::*;

#[test]
fn a_task_with_no_steps_succeeds_at_once() {
    batch(3, "").run().is("clients.web.succeeded", 3).is("clients.web.latency.max", 0).ends("web", 0);
}

#[test]
fn a_failed_step_fails_every_list_around_it() {
    let run =
        batch(1, &format!("Repeat(count: Fixed(3), work: [{CALL}, {ERROR}, {CALL}]), {CALL}")).api("", SECOND).run();
    run.sends("api", &[0.0]).ends("web", 1).is("clients.web.failed", 1);
}

#[test]
fn repeat_runs_in_sequence_and_may_run_no_times() {
    batch(1, "Repeat(count: Fixed(3), work: [Call(to: 'api')])").api("", SECOND).run().sends("api", &[0.0, 1.0, 2.0]);
    batch(1, "Repeat(count: Fixed(0), work: [Fail(probability: 1)])").run().is("clients.web.succeeded", 1);
}

#[test]
fn nested_loops_keep_their_own_counts() {
    let work = "Repeat(count: Fixed(3), work: [Repeat(count: Fixed(4), work: [Call(to: 'api')]), Call(to: 'api')])";
    batch(2, work).api("", SECOND).run().is("clients.web.attempts", 30).ends("web", 15);
}

#[test]
fn each_turn_of_a_loop_and_each_branch_draws_afresh() {
    for repeated in ["Repeat", "Fanout"] {
        let run = batch(20_000, &format!("{repeated}(count: Fixed(3), work: [Fail(probability: 0.5)])")).run();
        run.near("clients.web.success_ratio", 0.125, 0.08);
    }
}

#[test]
fn choose_follows_relative_weights() {
    let arms = "(weight: 6, work: []), (weight: 0, work: [Call(to: 'api')]), (weight: 2, work: [Fail(probability: 1)])";
    let run = batch(20_000, &format!("Choose([{arms}])")).api("", "").run();
    run.near("clients.web.success_ratio", 0.75, 0.02).is("clients.web.attempts", 0);
}

#[test]
fn a_routine_is_not_a_request() {
    let run = batch(1, "Run('ask'), Run('ask')").with("routines: {'ask': [Call(to: 'api')]}").api("", SECOND).run();
    run.is("clients.web.attempts", 2).ends("web", 2);
}

#[test]
fn a_routines_work_belongs_to_the_service_that_runs_it() {
    let system = batch(1, CALL).with("routines: {'think': [Busy(Fixed('1s'))]}").api("", "Run('think')");
    system.from(0, "Slow(service: 'api', factor: 3)").run().ends("web", 3);
}

#[test]
fn detached_work_is_not_awaited_heard_or_stopped() {
    let work = format!("Detach([Wait(Fixed('5s')), {CALL}, {ERROR}]), Wait(Fixed('1s'))");
    let run = batch(1, &work).having("deadline: '2s'").api("", SECOND).run();
    run.ends("web", 1).is("clients.web.succeeded", 1).sends("api", &[5.0]).is("clients.web.attempts", 1);
}

#[test]
fn a_deferred_task_frees_its_caller_and_ends_with_the_work() {
    let system = batch(2, "Call(to: 'api', timeout: '1s')").having("deadline: '2s', accepts_async: true");
    let run = system.api("workers: 1", "Defer([Wait(Fixed('30s'))])").run();
    run.is("clients.web.deferred", 2).is("clients.web.succeeded", 2).ends("web", 30).is("services.api.utilization", 0);
}

#[test]
fn a_retry_repeats_a_side_effect_unless_it_is_idempotent() {
    let run = |effect| batch(1, "Call(to: 'api', retry: (attempts: 3))").api("", &format!("{effect}, {ERROR}")).run();
    let plain = run("SideEffect()");
    plain.is("clients.web.side_effects", 3).is("clients.web.duplicates", 2).is("clients.web.failed_after_effects", 1);
    run("SideEffect(idempotent: true)").is("clients.web.side_effects", 1).is("clients.web.duplicates", 0);
}

#[test]
fn side_effects_in_a_loop_or_in_branches_are_not_duplicates() {
    let work = "Repeat(count: Fixed(2), work: [Fanout(count: Fixed(3), work: [Call(to: 'api')])])";
    let run = batch(2, work).api("", "SideEffect(idempotent: true)").run();
    run.is("clients.web.side_effects", 12).is("clients.web.duplicates", 0);
}

#[test]
fn a_retry_that_gets_further_than_the_first_attempt_duplicates_nothing() {
    let system = batch(1, "Call(to: 'api', retry: (attempts: 2, backoff: Exponential(base: '2s')))");
    let run = system.api("", "SideEffect()").event(0.0..1.0, "Outage(service: 'api')").run();
    run.is("clients.web.side_effects", 1).is("clients.web.duplicates", 0);
}

#[test]
fn a_cache_hits_at_its_rate_and_refills_only_through_successes() {
    let system = poisson(100, "Cached(cache: 'pages', miss: [Call(to: 'api')])");
    let system =
        system.with("caches: {'pages': (hit_rate: 0.8, entries: 200)}").api("", "").from(30, "Flush(cache: 'pages')");
    system.clone().during(0.0..30.0).run().near("caches.pages.hit_ratio", 0.8, 0.04);
    system.clone().during(60.0..100.0).run().near("caches.pages.hit_ratio", 0.8, 0.04);
    system.from(30, "Outage(service: 'api')").during(30.0..100.0).run().is("caches.pages.hit_ratio", 0);
}

#[test]
fn a_cache_settles_where_its_fills_replace_what_expires() {
    let (lookups, expiries) = (100.0 * 0.8, 400.0 / 10.0);
    let system = poisson(100, "Cached(cache: 'pages', miss: [])").lasting(400).during(50.0..400.0);
    let run = system.with("caches: {'pages': (hit_rate: 0.8, entries: 400, ttl: '10s')}").run();
    run.near("caches.pages.hit_ratio", 0.8 * lookups / (lookups + expiries), 0.025);
}
