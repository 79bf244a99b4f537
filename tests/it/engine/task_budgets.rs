//! Limits on one task and all its descendants.

use super::support::*;

const ASK: &str = "Call(to: 'api', tokens: (input: Fixed(100), output: Fixed(50)))";
const MODEL: &str = "llm: (per_output_token: '1ms', prices: (input: 10000, output: 20000))";

fn three_layers(budget: &str) -> Results {
    let system = batch(1, "Call(to: 'gateway', retry: (attempts: 3))").having(&format!("budget: ({budget})"));
    let system = system.service("gateway", "", "Call(to: 'api', policies: ['sdk'], retry: (attempts: 4))");
    system.with("policies: {'sdk': (retry: (attempts: 5))}").api("", ERROR).run()
}

#[test]
fn a_fan_out_is_narrowed_to_what_is_left() {
    let fan_out = "Fanout(count: Fixed(4), work: [Call(to: 'api')])";
    let run = batch(2, &format!("{fan_out}, {fan_out}")).having("budget: (fan_out: 5)").api("", SECOND).run();
    run.is("services.api.arrived", 10).is("clients.web.succeeded", 2).is("clients.web.quality", 0.25);
}

#[test]
fn children_draw_on_their_tasks_fan_out() {
    let system = batch(1, CALL).having("budget: (fan_out: 30)");
    system.api("", &format!("{SECOND}, Fanout(count: Fixed(3), work: [{CALL}])")).run().is("services.api.arrived", 31);
}

#[test]
fn a_call_beyond_the_depth_is_refused_and_never_retried() {
    let run = batch(1, CALL).having("budget: (depth: 3)").api("", "Call(to: 'api', retry: (attempts: 5))").run();
    run.is("services.api.arrived", 3).is("clients.web.failed.task_budget", 1);
}

#[test]
fn every_layer_draws_on_the_tasks_retries() {
    three_layers("").is("services.api.arrived", 60);
    three_layers("retries: 7").is("clients.web.retries", 7).is("services.api.arrived", 8);
}

#[test]
fn only_the_designated_layer_retries() {
    three_layers("retry_at: 'web'").is("services.api.arrived", 3);
    three_layers("retry_at: 'sdk'").is("services.api.arrived", 5);
}

#[test]
fn a_model_call_is_sent_only_if_its_input_still_fits() {
    let work = format!("Repeat(count: Fixed(9), work: [{ASK}])");
    let calls = |budget| batch(1, &work).having(budget).api(MODEL, "").run().get("services.api.arrived");
    assert_eq!([calls("budget: (tokens: 399)"), calls("budget: (tokens: 400)")], [2.0, 3.0]);
    assert_eq!([calls("budget: (cost: 4.9)"), calls("budget: (cost: 5.1)")], [2.0, 3.0]);
}

#[test]
fn branches_cannot_all_spend_the_same_tokens() {
    let work = format!("Fanout(count: Fixed(9), join: Ready(), work: [{ASK}])");
    batch(1, &work).having("budget: (tokens: 400)").api(MODEL, "").run().within("services.api.arrived", 3, 4);
}

#[test]
fn a_class_grants_the_budget_unless_the_client_has_its_own() {
    let work = "Fanout(count: Fixed(9), work: [Call(to: 'api')])";
    let system =
        batch(1, work).having("class: 'free'").task("own", 0, work).having("class: 'free', budget: (fan_out: 5)");
    let run = system.with("classes: {'free': (budget: (fan_out: 2))}").api("", "").run();
    run.is("clients.web.attempts", 2).is("clients.own.attempts", 5);
}
