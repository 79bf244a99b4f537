//! Editing a model, through the form and as text.

use super::{Lab, SHOP};
use egui::{Event, Key, Modifiers};

impl Lab {
    /// The model's own text, as last run.
    pub fn source(&self) -> &str {
        self.session().base().document.text()
    }

    /// Presses a button, and then an item of its menu. Either may be scrolled out of sight.
    fn choose(&mut self, button: &str, item: &str) {
        for name in [button, item] {
            self.control(name).click_accesskit();
            self.settle();
        }
    }

    /// Replaces all that is in the text view.
    pub fn retype(&mut self, text: &str) {
        self.control("Text of the model").focus();
        self.harness.run_steps(2);
        self.command(Key::A);
        self.harness.event(Event::Paste(text.into()));
        self.settle();
    }

    pub fn command(&mut self, key: Key) {
        self.harness.key_press_modifiers(Modifiers::COMMAND, key);
        self.settle();
    }
}

fn editing(text: &str, part: &str) -> Lab {
    let mut lab = Lab::open(text);
    lab.click("Edit");
    lab.click(part);
    lab
}

#[test]
fn an_edit_runs_again_and_can_be_undone() {
    let mut lab = editing(SHOP, "services.api");
    assert!(lab.mean("total.failed") > 190.0);
    lab.fill("services.api.workers", "2");
    assert_eq!(lab.source(), SHOP.replace("workers: 1", "workers: 2"));
    assert_eq!(lab.mean("total.failed"), 0.0);
    lab.expect("Shop (unsaved)");

    lab.command(Key::Z);
    assert_eq!(lab.source(), SHOP);
    assert!(!lab.shows("unsaved"));
    lab.click("Redo");
    assert_eq!(lab.mean("total.failed"), 0.0);

    lab.fill("services.api.work.0", "slow");
    lab.expect("slow");
    assert_eq!(lab.source(), SHOP.replace("workers: 1", "workers: 2"));
    lab.choose("Distribution of services.api.work.0", "Exp");
    assert!(lab.source().contains(r#"Busy(Exp(mean: "150ms"))"#), "{}", lab.source());
}

#[test]
fn a_model_is_built_from_nothing_without_typing_ron() {
    let mut lab = Lab::open(SHOP);
    lab.click("Gallery");
    lab.click("New model");
    lab.choose("Kind of clients.users.arrivals", "Constant");
    lab.choose("Connect", "Call a new service");
    lab.choose("Add to clients.users.work.0", "retry");
    lab.click("services.service");
    lab.fill("Name", "api");
    lab.choose("Add to services.api.work", "Fail");
    lab.fill("services.api.work.1.probability", "1");
    lab.click("Move services.api.work.1 up");

    // Twenty tasks a second for a minute, each with three attempts that fail before any work is done.
    assert_eq!(lab.mean("services.api.arrived"), 3600.0);
    assert_eq!(lab.mean("services.api.utilization"), 0.0);
    lab.click("links.users.api");
    lab.fill("clients.users.work.0.retry.attempts", "2");
    assert_eq!(lab.mean("services.api.arrived"), 2400.0);
    lab.click("Remove clients.users.work.0");
    assert_eq!(lab.mean("services.api.arrived"), 0.0);
}

#[test]
fn removing_a_service_takes_its_calls_knobs_and_variants_along() {
    let mut lab = editing(SHOP, "services.api");
    lab.click("Remove this service");
    let model = lab.session().model();
    assert!(model.services.is_empty() && model.clients["web"].work.is_empty() && model.variants.is_empty());
    assert_eq!(Vec::from_iter(model.knobs.keys()), ["rate"]);
    lab.expect("knobs.workers");
    lab.click("Undo");
    assert_eq!(lab.source(), SHOP);
}

#[test]
fn renaming_follows_every_reference_and_nothing_else() {
    let text = SHOP.replace(r#"name: "Shop","#, r#"name: "api", checks: ["links.web.api.calls > 0"], // api"#);
    let mut lab = editing(&text, "services.api");
    lab.fill("Name", "db");
    assert_eq!(
        lab.source(),
        text.replace("api", "db").replace(r#"name: "db""#, r#"name: "api""#).replace("// db", "// api")
    );
}

#[test]
fn an_edit_wins_over_the_knob_that_would_hide_it() {
    let mut lab = Lab::open(SHOP);
    lab.fill("Value of Workers", "3");
    lab.fill("Value of Rate", "5");
    lab.click("Edit");
    lab.click("services.api");
    lab.fill("services.api.workers", "2");
    assert_eq!(lab.changes(), ["rate=5"]);
    lab.click("Write into the text");
    assert_eq!(lab.source(), SHOP.replace("workers: 1", "workers: 2").replace("rate: 10", "rate: 5"));
    assert!(lab.changes().is_empty());
}

#[test]
fn an_error_in_the_text_is_shown_while_the_last_result_stays() {
    let mut lab = editing(SHOP, "Text");
    let failed = lab.mean("total.failed");
    lab.retype(&SHOP.replace("workers: 1", "wrokers: 2"));
    lab.expect("Line 5: there is no field `wrokers`");
    assert_eq!((lab.source(), lab.mean("total.failed")), (SHOP, failed));
    lab.retype(&SHOP.replace("workers: 1", "workers: 2"));
    assert!(!lab.shows("Line 5"));
    assert_eq!(lab.mean("total.failed"), 0.0);

    lab.retype(&SHOP.replace("Constant(rate: 10)", "Batch(count: 3)"));
    lab.click("Remove what no longer fits");
    assert_eq!(lab.mean("total.offered"), 3.0);
}
