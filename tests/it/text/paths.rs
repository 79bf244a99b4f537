use super::{BASE, assert_refused, changed, changes, try_changed, written};
use surgelab::files::built_in_models;
use surgelab::model::{Document, Override, Scalar, Time};

#[test]
fn a_change_touches_only_its_own_text() {
    for (change, old, new) in [
        ("services.api.workers=20", "workers: 2", "workers: 20"),
        ("services.api.workers=Some(3)", "workers: 2", "workers: 3"),
        ("services.api.workers=8.0", "workers: 2", "workers: 8"),
        ("clients.web.arrivals.rate=90/min", "rate: 8", "rate: \"90/min\""),
        ("services.api.work.0.mean=2s", "\"100ms\"", "\"2s\""),
        ("clients.web.work.ask.timeout=1s", "to: \"api\"", "to: \"api\", timeout: \"1s\""),
        ("clients.web.work.0.retry.attempts=3", "to: \"api\"", "to: \"api\", retry: (attempts: 3)"),
        ("clients.web.work.0.delay=5ms", "to: \"api\"", "to: \"api\", delay: Fixed(\"5ms\")"),
        ("clients.web.work.0.name=None", "name: \"ask\", ", ""),
        ("clients.web.tenant=A \"B\"", "\"api\")]", "\"api\")], tenant: \"A \\\"B\\\"\""),
        ("services.api.queue.capacity=5", "))],\n", "))],\n            queue: (capacity: 5),\n"),
        ("services.api.credits.web=1", "))],\n", "))],\n            credits: Reserved({\"web\": 1}),\n"),
        ("services.api.work=None", "            work: [Busy(Exp(mean: \"100ms\"))],\n", ""),
        (
            "services.api.work.0=Wait(Uniform(min: 1ms, max: 1m30s))",
            "Busy(Exp(mean: \"100ms\"))",
            "Wait(Uniform(min: \"1ms\", max: \"1m30s\"))",
        ),
        ("services.api.queue.capacity=None", "workers", "workers"),
    ] {
        let document = changed(change);
        assert_eq!(document.text(), BASE.replace(old, new), "{change}");
        document.model().unwrap();
    }
}

#[test]
fn a_new_entry_leaves_a_comment_with_its_line_and_follows_the_line_endings() {
    let change = &changes("clients.cron=(arrivals: Batch(count: 1), work: [])")[0];
    let text = Document::new("", BASE.replace('\n', "\r\n")).with(change).unwrap().text().to_owned();
    assert!(text.contains("// the only client\r\n        \"cron\": (arrivals: Batch(count: 1), work: []),\r\n    },"));
}

#[test]
fn changes_made_together_equal_changes_made_in_turn() {
    let all = changes(
        "services.api.queue.capacity=5; services.api.queue.order=Lifo; services.api.workers=3; services.api.workers=None;\
         clients.web.work.0.retry.backoff.base=1s; clients.web.work.0.retry.attempts=2; clients.web.work.0.name=call;\
         clients.web.work.call.cancel=true; services.api.retry_after=2s; services.api.retry_after.jitter=0.5; warmup=1s",
    );
    for start in 0..all.len() {
        for end in start..=all.len() {
            let base = Document::new("", BASE);
            let in_turn = all[start..end].iter().try_fold(base.clone(), |document, change| document.with(change));
            assert_eq!(base.with_all(&all[start..end]), in_turn);
        }
    }
    let model = Document::new("", BASE).with_all(&all).unwrap().model().unwrap();
    let advice = model.services["api"].retry_after.unwrap();
    assert_eq!((advice.wait.seconds(), advice.jitter.0), (2.0, 0.5));
}

#[test]
fn a_bad_change_says_why() {
    for (change, cause) in [
        ("services.apii.workers=1", "did you mean `api`?"),
        ("services.api.wokers=1", "did you mean `workers`?"),
        ("clients.web.work.aks.timeout=1s", "did you mean `ask`?"),
        ("clients.web.work.1.timeout=1s", "it has 1"),
        ("clients.web.arrivals.users=1", "no field `users`"),
        ("services.api.workers.x=1", "single value"),
        ("services.api.workers=1.5", "whole number"),
        ("services.api.workers=0", "least allowed"),
        ("duration=5", "no unit"),
        ("duration=None", "must have a value"),
        ("services.api.work.0=5s", "`services.api.work.0.mean`"),
        ("clients.web.work.0.delay.mean=1s", "give it whole"),
        ("services.api.queue=(), workers: 9", "not a RON value"),
        ("services.api.=1", "no field"),
    ] {
        let message = try_changed(change).unwrap_err().message;
        assert!(message.contains(cause), "{change}: {message}");
    }
    assert_refused(&changed("services.api.rate_limit.rate=5"), "(rate: 5)", "needs the field `burst`");
}

#[test]
fn names_may_hold_dots_spaces_and_quotes() {
    for name in ["api.v2", "my api", "l'api \"2\"", "a=b", "<b> & é"] {
        let document = Document::new("", BASE.replace("\"api\"", &format!("{name:?}")));
        let segment = if name.contains('=') { format!("\"{name}\"") } else { name.into() };
        let document = document.with(&format!("services.{segment}.workers=7").parse().unwrap()).unwrap();
        let checks = Override::typed("checks", &vec![format!("services.{name}.queue.max <= 3")]);
        let model = Document::new("", document.with(&checks).unwrap().text()).model().unwrap();
        assert_eq!(model.services[name].workers.unwrap().get(), 7);
    }
    let both =
        changed("services.\"api.v2\"=(workers: 1); services.api.v2.workers=5; services.api.workers=6").model().unwrap();
    assert_eq!(both.services.values().map(|service| service.workers.unwrap().get()).collect::<Vec<_>>(), [6, 5]);
}

#[test]
fn a_path_gives_its_value_or_its_default() {
    let document = changed(
        "services.api.work=[Named(name: \"think\", step: Busy(Fixed(2s))), Fanout(work: [])]; services.api.retry_after=3s",
    );
    for (path, text, number, scalar) in [
        ("services.api.workers", Some("2"), Some(2.0), Some(Scalar::Integer)),
        ("services.api.replicas", Some("1"), Some(1.0), Some(Scalar::Integer)),
        ("services.api.queue.order", Some("Fifo"), None, None),
        ("services.api.queue.max_age", None, None, Some(Scalar::Time)),
        ("services.api.retry_after", Some("\"3s\""), Some(3.0), Some(Scalar::Time)),
        ("services.api.work.think.step", Some("Busy(Fixed(\"2s\"))"), Some(2.0), Some(Scalar::Time)),
        ("services.api.work.1.count", Some("Fixed(1)"), Some(1.0), Some(Scalar::Integer)),
        ("clients.web.arrivals.rate", Some("8"), Some(8.0), Some(Scalar::Rate)),
    ] {
        let setting = document.get(path).unwrap();
        assert_eq!((setting.text.as_deref(), setting.number, setting.scalar), (text, number, scalar), "{path}");
    }
    assert_eq!(document.get("clients.web.work.0.to").unwrap().path, "clients.web.work.ask.to");
    let slower = document.with_all(&changes("services.api.work.think=5s; services.api.work.1.count=4")).unwrap();
    assert!(
        slower
            .text()
            .contains("[Named(name: \"think\", step: Busy(Fixed(\"5s\"))), Fanout(work: [], count: Fixed(4))]")
    );
}

#[test]
fn the_path_of_every_built_in_step_leads_back_to_it() {
    for document in built_in_models() {
        let model = document.model().unwrap();
        let rewrites: Vec<_> =
            model.steps_with_paths().into_iter().map(|(path, step)| Override::typed(path, step)).collect();
        assert_eq!(document.with_all(&rewrites).unwrap().model().unwrap(), model, "{}", document.origin());
    }
}

#[test]
fn knobs_and_variants_set_their_paths() {
    let document = written(
        r#"knobs.patience=(range: "1s..100s", log: true, paths: ["clients.web.deadline", "clients.web.work.ask.timeout"]);
           checks=["total.failed == 0"];
           variants.calm=(set: {"patience": "5s", "services.api.queue": (capacity: 1)}, checks: ["total.failed > 0"])"#,
    );
    document.model().unwrap();
    let model = document.with_variant("calm").unwrap().model().unwrap();
    assert_eq!(model.clients["web"].deadline, Some(Time::from_seconds(5.0)));
    assert_eq!((model.services["api"].queue.capacity, &*model.checks[0]), (Some(1), "total.failed > 0"));
    assert_eq!(document.with_variant("calm").unwrap().get("clients.web.work.ask.timeout").unwrap().number, Some(5.0));
    assert_eq!(document.knob_axis("patience").unwrap().interval.unwrap().spread(3), ["1s", "10s", "100s"]);
    assert!(document.with_variant("clam").unwrap_err().message.contains("did you mean `calm`?"));
}

#[test]
fn a_range_takes_the_kind_of_its_field() {
    let values = |vary: &str| changed("").axis(&vary.parse().unwrap()).map(|axis| axis.values.join(" "));
    for (vary, expected) in [
        ("services.api.workers=1..4", "1 2 3 4"),
        ("services.api.workers=1..3:50", "1 2 3"),
        ("services.api.workers=1..1000:log:4", "1 10 100 1000"),
        ("load=0.1..0.4:4", "0.1 0.2 0.3 0.4"),
        ("load=1000000..1000001:3", "1000000 1000000.5 1000001"),
        ("duration=500ms..1.5s:3", "500ms 1s 1.5s"),
        ("clients.web.arrivals.rate=60/min..3:3", "1 2 3"),
        ("services.api.queue=(capacity: 1, order: Lifo), None", "(capacity: 1, order: Lifo) None"),
        ("name=\"a,b\",c", "\"a,b\" c"),
    ] {
        assert_eq!(values(vary).unwrap(), expected);
    }
    for vary in [
        "load=2..1",
        "load=0..1:log",
        "load=1..2:1",
        "load=1,,2",
        "duration=1..5",
        "services.api.workers=1..2.5",
        "services.api.queue=1..2",
        "load",
    ] {
        assert!(values(vary).is_err(), "{vary}");
    }
}
