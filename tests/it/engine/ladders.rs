//! Fallbacks, degradation and the quality floor.

use super::support::*;

const QUALITY: &str = "clients.web.quality";
const FAILS: &str = "(work: [Wait(Fixed('1s')), Fail(probability: 1)])";

fn ladder(rungs: &str) -> System {
    batch(1, &format!("Ladder(rungs: [{rungs}])")).api("", SECOND)
}

fn with_floor(system: System) -> System {
    system.having("class: 'exact'").with("classes: {'exact': (quality_floor: 0.7)}")
}

#[test]
fn the_first_rung_that_succeeds_gives_the_quality() {
    let run = ladder(&format!("{FAILS}, (quality: 0.6, work: [{CALL}]), (quality: 0.2, work: [{CALL}])")).run();
    run.ends("web", 2).is(QUALITY, 0.6).is("clients.web.degraded", 1).is("services.api.arrived", 1);
}

#[test]
fn a_rung_can_be_kept_for_some_reasons() {
    ladder(&format!("{FAILS}, (quality: 0.6, on: [Overload], work: []), (quality: 0.2, work: [])"))
        .run()
        .is(QUALITY, 0.2);
}

#[test]
fn a_rung_can_be_kept_for_some_classes() {
    let system = |class| {
        ladder("(classes: ['gold'], work: []), (quality: 0.5, work: [])")
            .having(class)
            .with("classes: {'gold': (), 'free': ()}")
    };
    system("class: 'gold'").run().is(QUALITY, 1);
    system("class: 'free'").run().is(QUALITY, 0.5);
}

#[test]
fn a_rung_is_skipped_under_pressure() {
    let work =
        format!("Ladder(rungs: [(unless: (service: 'api', in_flight: 3), work: [{CALL}]), (quality: 0.5, work: [])])");
    let run = constant(10, &work).api("", SECOND).lasting(0.95).run();
    run.is("services.api.arrived", 3).is("clients.web.degraded", 7);
}

#[test]
fn a_rung_below_the_floor_is_never_used() {
    let run = with_floor(ladder(&format!("{FAILS}, (quality: 0.6, work: [{CALL}])"))).run();
    run.is("clients.web.failed", 1).is("services.api.arrived", 0);
    with_floor(ladder("(quality: 0.6, work: [])")).run().is("clients.web.failed.no_safe_rung", 1);
    with_floor(ladder("(quality: 0.7, work: [])")).run().is("clients.web.succeeded", 1);
}

#[test]
fn a_rung_that_skips_a_required_step_is_never_used() {
    let rungs = "(work: [Run('verify'), Fail(probability: 1)]), (quality: 0.8, work: []), (quality: 0.5, work: [Run('verify')])";
    let system = batch(1, &format!("Ladder(required: ['verify'], rungs: [{rungs}])"));
    system.with("routines: {'verify': [Wait(Fixed('1s'))]}").run().is(QUALITY, 0.5).ends("web", 2);
}

#[test]
fn an_asynchronous_rung_needs_the_users_consent() {
    let system = ladder(&format!("{FAILS}, (work: [Defer([{CALL}])])"));
    system.run().is("clients.web.failed", 1).is("clients.web.deferred", 0);
    system.having("accepts_async: true").run().is("clients.web.deferred", 1).ends("web", 2);
}

#[test]
fn an_optional_step_lowers_the_quality_and_is_required_below_the_floor() {
    let system = batch(1, "Optional(quality: 0.6, work: [Fail(probability: 1)])");
    system.run().is(QUALITY, 0.6);
    with_floor(system).run().is("clients.web.failed", 1);
}

#[test]
fn a_tasks_quality_is_the_lowest_of_its_parts() {
    let system = batch(1, &format!("Optional(quality: 0.8, work: [{ERROR}]), {CALL}"));
    system.api("", &format!("Optional(quality: 0.5, work: [{ERROR}])")).run().is(QUALITY, 0.5);
}

#[test]
fn a_result_that_is_thrown_away_does_not_lower_the_quality() {
    let spoiled = format!("(work: [Optional(quality: 0.1, work: [{ERROR}]), {ERROR}])");
    ladder(&format!("{spoiled}, (quality: 0.9, work: [])")).run().is(QUALITY, 0.9);
}
