//! One step of a lesson, and what counts as an answer to it.

use super::written::{Changes, Statement, WrittenLesson, WrittenStep, changes};
use crate::lab::{CheckResult, Error, Scenario};
use crate::model::{Document, Override, Scalar, Time, unknown_name};

/// A prediction, a challenge, or just something to look at.
#[derive(Clone, Debug)]
pub struct Step {
    /// Its heading.
    pub title: String,
    /// The model as the step starts. Its checks are those of the facts and the goal.
    pub scenario: Scenario,
    /// The situation.
    pub text: String,
    /// What to predict before seeing the run.
    pub question: String,
    /// The predictions on offer. With none, the run is shown at once.
    pub choices: Vec<String>,
    /// The position of the right one.
    pub answer: Option<usize>,
    /// What the run shows as the step starts.
    pub facts: Vec<Statement>,
    /// The explanation, for after the prediction or the fix.
    pub why: String,
    /// The names of the knobs that the student may turn.
    pub knobs: Vec<String>,
    /// The changes that the student may switch on.
    pub switches: Vec<Switch>,
    /// What the student must make true.
    pub goal: Vec<Statement>,
    /// Whether the goal includes passing the drill.
    pub drill: bool,
    /// A nudge towards the goal.
    pub hint: String,
    /// One way to meet the goal.
    pub solution: Vec<Override>,
    /// Tempting changes that do not meet it.
    pub not_enough: Vec<Vec<Override>>,
    /// The plots to show; none for the usual ones.
    pub plots: Vec<Plot>,
}

/// Changes that go on and off together.
#[derive(Clone, Debug)]
pub struct Switch {
    /// What they do, in a few words.
    pub label: String,
    /// The changes.
    pub changes: Vec<Override>,
    name: String,
}

/// One plot beside a step.
#[derive(Clone, Debug)]
pub struct Plot {
    /// One of [`Plot::USUAL`], or a metric.
    pub subject: String,
    /// What to call it, if not by its subject.
    pub title: Option<String>,
}

impl Plot {
    /// The window's usual plots, in its order.
    pub const USUAL: [&str; 6] = ["load", "depth", "latency", "outcomes", "age", "saturation"];

    /// From `SUBJECT` or `TITLE = SUBJECT`.
    fn new(text: &str) -> Self {
        let (title, subject) = text.split_once('=').map_or((None, text), |(title, subject)| (Some(title), subject));
        Self { subject: subject.trim().into(), title: title.map(|title| title.trim().into()) }
    }
}

impl Step {
    pub(super) fn new(written: &WrittenStep, lesson: &WrittenLesson, model: &Scenario) -> Result<Self, Error> {
        let checks: Vec<_> = written.facts.iter().chain(&written.goal).flat_map(|said| &said.checks).collect();
        let start = Vec::from_iter(changes(&written.set).chain([Override::typed("checks", &checks)]));
        let scenario = model.with_document(model.document.with_all(&start)?);
        let fill = |text: &str| fill_in(text, &scenario.document);
        let (knobs, switches) = controls(&written.controls, lesson, &scenario.document)?;
        let mut step = Self {
            title: written.title.clone(),
            text: fill(&written.text)?,
            question: fill(&written.question)?,
            choices: written.choices.clone(),
            answer: position_of_answer(written)?,
            facts: written.facts.clone(),
            why: fill(&written.why)?,
            knobs,
            switches,
            goal: written.goal.clone(),
            drill: written.drill,
            hint: fill(&written.hint)?,
            solution: Vec::new(),
            not_enough: Vec::new(),
            plots: written.plots.as_ref().unwrap_or(&lesson.plots).iter().map(|text| Plot::new(text)).collect(),
            scenario,
        };
        step.solution = step.attempt(&written.solution)?;
        step.not_enough = written.not_enough.iter().map(|tried| step.attempt(tried)).collect::<Result<_, _>>()?;
        step.validate().map(|()| step)
    }

    /// Whether it has a goal.
    pub fn is_challenge(&self) -> bool {
        self.drill || !self.goal.is_empty()
    }

    /// Whether the step's own controls can make this change. A goal met by other means does not count.
    pub fn allows(&self, change: &Override) -> bool {
        let within_range = || {
            let axis = self.scenario.document.knob_axis(&change.path).ok()?;
            let Some(range) = axis.interval else { return Some(axis.values.contains(&change.value)) };
            Some((range.low..=range.high).contains(&range.scalar.read(&change.value).ok()?))
        };
        self.switches.iter().any(|switch| switch.changes.contains(change))
            || self.knobs.contains(&change.path) && within_range() == Some(true)
    }

    /// The changes that some settings of the controls make.
    fn attempt(&self, settings: &Changes) -> Result<Vec<Override>, String> {
        let mut made = Vec::new();
        for change in changes(settings) {
            match self.switches.iter().find(|switch| switch.name == change.path) {
                Some(switch) if change.value == "true" => made.extend(switch.changes.clone()),
                Some(_) => return Err(format!("`{}` is a switch: say `true`, or leave it out", change.path)),
                None if self.allows(&change) => made.push(change),
                None => return Err(format!("`{change}` is beyond this step's controls")),
            }
        }
        Ok(made)
    }

    fn validate(&self) -> Result<(), Error> {
        if self.is_challenge() == self.solution.is_empty() {
            return Err(Error::Input("a `goal` and its `solution` go together".into()));
        } else if let Some(bare) = self.facts.iter().chain(&self.goal).find(|said| said.checks.is_empty()) {
            return Err(format!("`{}` has no checks", bare.says).into());
        }
        let trial = self.scenario.compile()?;
        for plot in self.plots.iter().map(|plot| &*plot.subject).filter(|plot| !Plot::USUAL.contains(plot)) {
            trial
                .metric(plot)
                .map_err(|error| format!("a plot is {} or a metric, and {error}", Plot::USUAL.join(", ")))?;
        }
        let switched = self.switches.iter().map(|switch| &switch.changes);
        switched.chain([&self.solution]).try_for_each(|changes| self.scenario.with(changes)?.compile().map(drop))
    }
}

impl Statement {
    /// Of a run's checks, the first of this statement's that fails, or else its first.
    pub fn evidence<'a>(&self, results: &'a [CheckResult]) -> Option<&'a CheckResult> {
        let own = self.checks.iter().filter_map(|check| results.iter().find(|result| result.check == check.trim()));
        own.min_by_key(|result| result.passed)
    }
}

fn position_of_answer(step: &WrittenStep) -> Result<Option<usize>, String> {
    let Some(answer) = &step.answer else {
        return step.choices.is_empty().then_some(None).ok_or("`choices` need an `answer`".into());
    };
    let position = step.choices.iter().position(|choice| choice == answer);
    position.map(Some).ok_or_else(|| unknown_name("choice", answer, &step.choices))
}

fn controls(names: &[String], lesson: &WrittenLesson, model: &Document) -> Result<(Vec<String>, Vec<Switch>), Error> {
    let (mut knobs, mut switches) = (Vec::new(), Vec::new());
    for name in names {
        if let Some(switch) = lesson.switches.get(name) {
            let changes = changes(&switch.set).collect();
            switches.push(Switch { name: name.clone(), label: switch.label.clone(), changes });
        } else if model.knob(name)?.is_some() {
            model.knob_axis(name)?;
            knobs.push(name.clone());
        } else {
            let known = model.parts("knobs")?.into_iter().map(|knob| knob.label).chain(lesson.switches.keys().cloned());
            return Err(unknown_name("knob or switch", name, known).into());
        }
    }
    Ok((knobs, switches))
}

/// Puts the model's value in place of each `{path}`, so that the prose cannot disagree with the model.
fn fill_in(text: &str, model: &Document) -> Result<String, Error> {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, (path, after))) =
        rest.split_once('{').and_then(|(before, after)| Some((before, after.split_once('}')?)))
    {
        let setting = model.get(path)?;
        let number = setting.number.ok_or_else(|| format!("`{{{path}}}` is not a number in this step's model"))?;
        filled += before;
        filled += &match setting.scalar {
            Some(Scalar::Time) => spaced(&Time::from_seconds(number).to_string()),
            _ => number.to_string(),
        };
        rest = after;
    }
    // A lesson's file breaks its lines wherever they get long. Only an empty line parts paragraphs.
    let paragraphs = (filled + rest).replace('\r', "");
    let words = |paragraph: &str| paragraph.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    Ok(paragraphs.split("\n\n").map(words).collect::<Vec<_>>().join("\n\n"))
}

/// `250ms` as `250 ms`, with a space that no line breaks at.
fn spaced(time: &str) -> String {
    let (number, unit) = time.split_at(time.find(char::is_alphabetic).unwrap_or(time.len()));
    format!("{number}\u{a0}{unit}")
}
