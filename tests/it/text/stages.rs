use super::{assert_refused, changed, written};

#[test]
fn each_start_and_end_of_a_set_begins_a_stage() {
    let document = written(
        r#"events=[
            (at: 20s, lasting: 10s, effect: Set(path: "services.api.workers", value: 9)),
            (at: 10s, lasting: 50s, effect: Set(path: "services.api.workers", value: 5)),
            (at: 25s, effect: Set(path: "services.api.queue", value: (capacity: 1))),
        ]"#,
    );
    let model = document.model().unwrap();
    let stages = model.stages.iter().map(|(time, stage)| {
        let api = &stage.services["api"];
        (time.seconds(), api.workers.unwrap().get(), api.queue.capacity)
    });
    assert_eq!(Vec::from_iter(stages), [(10.0, 5, None), (20.0, 9, None), (25.0, 9, Some(1)), (30.0, 5, Some(1))]);
    assert_eq!(model.services["api"].workers.unwrap().get(), 2);
}

#[test]
fn a_set_must_lead_to_a_valid_model_and_leave_the_traffic_alone() {
    let set =
        |path: &str, value: &str| changed(&format!("events=[(at: 5s, effect: Set(path: {path:?}, value: {value}))]"));
    assert_refused(&set("clients.web.arrivals.rate", "1"), "\"clients.web.arrivals", "use `Load`");
    assert_refused(&set("duration", "1s"), "\"duration\"", "is none");
    assert_refused(&set("events", "[]"), "\"events\"", "is none");
    assert_refused(&set("services.api.wrkers", "1"), "\"services.api.wrkers\"", "did you mean `workers`?");
    assert_refused(&set("services.api.workers", "0"), "0", "from 5s on");
    assert_refused(&set("clients.web.work.ask.to", "\"db\""), "\"db\"", "no service `db`");
}
