//! Sensible first values, so that whatever is added to a model runs at once.

use super::names::{Section, labels, quoted, unused};
use super::outline::Part;
use crate::model::{Alternative, Diagnostic, Document, Field, Kind, Override, Preset, PresetTarget, Scalar, Shape};

const NEW_MODEL: &str = r#"(
    name: "New model",
    duration: "60s",
    clients: {
        "users": (arrivals: Poisson(rate: 20), work: []),
    },
)
"#;

/// The least that a model can be: one client, with nothing to do yet.
pub fn new_model() -> Document {
    Document::new("new model", NEW_MODEL)
}

/// Makes up values for one place in a model.
pub struct Starter<'a> {
    /// The model, to which anything that a value must refer to is added.
    pub document: Document,
    /// Where the value will go.
    pub path: &'a str,
    /// The value that it replaces, whose fields and magnitude it keeps.
    pub old: Option<&'a Part>,
}

impl Starter<'_> {
    /// A value for a field that is being added. The default would change nothing, so a switch starts flipped.
    pub fn field(&mut self, field: Field) -> Result<String, Diagnostic> {
        match (field.shape.kind(), field.default()) {
            (Kind::Flag, default) => Ok((default.as_deref() != Some("true")).to_string()),
            (Kind::Scalar(_) | Kind::Choice, Some(default)) => Ok(default),
            _ => self.value(field.name, field.shape),
        }
    }

    /// A value of a type. The role is the name of the field that it is for.
    pub fn value(&mut self, role: &str, shape: Shape) -> Result<String, Diagnostic> {
        Ok(match (shape.kind(), shape.name()) {
            (_, Some("Queue")) => "(capacity: 100)".into(),
            (_, Some("Service")) => r#"(workers: 4, work: [Busy(Exp(mean: "100ms"))])"#.into(),
            (_, Some("Policy")) => r#"(timeout: "1s", retry: (attempts: 3))"#.into(),
            (_, Some("Knob")) => r#"(range: "0.5..2", paths: ["load"])"#.into(),
            (_, Some("Event")) => {
                let duration = self.document.get("duration")?.number.unwrap_or(60.0);
                let [at, lasting] = [3.0, 6.0].map(|part| quoted(&Scalar::Time.write(tidy(duration / part))));
                format!("(at: {at}, lasting: {lasting}, effect: Load(client: {}, factor: 3))", self.text("client")?)
            }
            (Kind::Record, _) if shape.shorthand().is_some() => shape.example(),
            (Kind::Record, _) => format!("({})", self.fields(role, shape)?),
            (Kind::Choice, _) => shape.alternatives().next().map_or(Ok(String::new()), |form| self.form(role, form))?,
            (Kind::List(item), _) if item.name() != Some("Step") => format!("[{}]", self.value(role, item)?),
            (Kind::List(_), _) => self.old_steps().unwrap_or("[]").into(),
            (Kind::Map(item), _) => format!("{{{}: {}}}", quoted(&self.key(role)), self.value("places", item)?),
            (Kind::Text, _) => self.text(role)?,
            (Kind::Scalar(scalar), _) => self.number(role, shape, scalar),
            (Kind::Flag | Kind::Any, _) => shape.example(),
        })
    }

    /// One form of a choice.
    pub fn form(&mut self, role: &str, form: Alternative) -> Result<String, Diagnostic> {
        let role = if form.name == "Run" { form.name } else { role };
        Ok(match form.content {
            None => form.name.into(),
            Some(_) if form.name == "Busy" && self.old.is_none() => r#"Busy(Exp(mean: "100ms"))"#.into(),
            Some(_) if form.name == "Fanout" => {
                format!("Fanout(count: Fixed(3), work: {})", self.old_steps().unwrap_or("[]"))
            }
            Some(record) if record.kind() == Kind::Record => format!("{}({})", form.name, self.fields(role, record)?),
            Some(content) => format!("{}({})", form.name, self.value(role, content)?),
        })
    }

    /// A key that the map at the path does not have yet.
    pub fn key(&self, role: &str) -> String {
        let taken = labels(&self.document, self.path);
        let likely = if role == "set" { vec!["load".into()] } else { labels(&self.document, "clients") };
        likely.into_iter().find(|name| !taken.contains(name)).unwrap_or_else(|| unused("name", &taken))
    }

    /// Adds a member to a section, and gives its path.
    pub fn declare(&mut self, section: Section) -> Result<String, Diagnostic> {
        let (collection, members) = (self.document.get(section.path)?, section.members(&self.document));
        let (Kind::Map(shape) | Kind::List(shape)) = collection.shape.kind() else { return Ok(String::new()) };
        let value = self.value(section.noun, shape)?;
        let is_list = matches!(collection.shape.kind(), Kind::List(_));
        let taken = [members.clone(), labels(&self.document, "clients"), labels(&self.document, "services")].concat();
        let name = if is_list { members.len().to_string() } else { unused(section.noun, &taken) };
        let path = format!("{}.{name}", section.path);
        // Later members follow the layout of the first, which is therefore given a line of its own.
        self.document = match (members.is_empty(), is_list) {
            (true, true) => self.document.with(&Override::new(section.path, format!("[\n        {value},\n    ]")))?,
            (true, false) => {
                let map = format!("{{\n        {}: {value},\n    }}", quoted(&name));
                self.document.with(&Override::new(section.path, map))?
            }
            (false, true) => self.document.with_item(section.path, usize::MAX, &value)?,
            (false, false) => self.document.with(&Override::new(&path, value))?,
        };
        Ok(path)
    }

    fn fields(&mut self, role: &str, record: Shape) -> Result<String, Diagnostic> {
        let mut fields = Vec::new();
        for field in record.fields() {
            let is_same =
                |part: &&Part| part.setting.label == field.name && part.setting.shape.kind() == field.shape.kind();
            let kept = self.old.and_then(|old| old.parts.iter().find(is_same)).filter(|part| part.setting.is_given);
            // A distribution's parameter is a value of whatever the distribution is for.
            let role = if ["mean", "median", "min", "p50", "of"].contains(&field.name) { role } else { field.name };
            match kept.and_then(|part| part.setting.text.clone()) {
                Some(text) => fields.push(format!("{}: {text}", field.name)),
                None if field.required => fields.push(format!("{}: {}", field.name, self.value(role, field.shape)?)),
                None => {}
            }
        }
        Ok(fields.join(", "))
    }

    /// The steps inside the old value, which would be a pity to lose.
    fn old_steps(&self) -> Option<&str> {
        self.old?.parts.iter().find(|part| part.setting.label == "work")?.setting.text.as_deref()
    }

    fn text(&mut self, role: &str) -> Result<String, Diagnostic> {
        if let Some(section) = Section::referred_to_by(role) {
            let is_other = |name: &&String| !self.path.starts_with(&format!("{}.{name}.", section.path));
            let name = match section.members(&self.document).iter().rfind(is_other) {
                Some(name) => name.clone(),
                None => self.declare(section)?[section.path.len() + 1..].into(),
            };
            return Ok(quoted(&name));
        }
        Ok(quoted(&match role {
            "preset" => presets(self.path).next().map(|preset| preset.name.clone()).unwrap_or_default(),
            "checks" => "total.success_ratio >= 99%".into(),
            "when" => "total.failure_rate > 1".into(),
            "paths" => "load".into(),
            "only" | "retry_at" | "classes" => labels(&self.document, "clients").pop().unwrap_or_default(),
            _ => role.into(),
        }))
    }

    fn number(&self, role: &str, shape: Shape, scalar: Scalar) -> String {
        let parts = self.old.into_iter().flat_map(|old| std::iter::once(old).chain(&old.parts));
        // Another pattern of arrivals keeps the rate, and another distribution keeps its size.
        let was_drawn =
            self.old.and_then(|old| old.forms.last()).is_some_and(|form| form.0.name() == Some("Distribution"));
        let is_size = scalar == Scalar::Rate || was_drawn && role != "shape";
        let is_alike = |part: &&Part| is_size && part.kind() == Some(shape.kind());
        let old = parts.filter(is_alike).find_map(|part| part.setting.number);
        let usual = match (scalar, role) {
            (Scalar::Time, "deadline" | "patience" | "lasting" | "every" | "lease" | "ttl" | "expiry") => 10.0,
            (Scalar::Time, "timeout" | "think" | "max_age" | "within") => 1.0,
            (Scalar::Time, "at") => 0.0,
            (Scalar::Time, _) => 0.1,
            (_, "probability" | "ratio" | "slowdown") => 0.1,
            _ if shape.bounds()[1] == 1.0 => 0.5,
            (_, "attempts" | "count" | "factor" | "shape" | "variation") => 3.0,
            (_, "weight" | "priority" | "priority_min" | "priority_max" | "target" | "min" | "jitter") => 1.0,
            (_, "capacity" | "input" | "output" | "entries") => 100.0,
            _ => 10.0,
        };
        let number = old.unwrap_or(usual) * if ["max", "p99", "high", "to"].contains(&role) { 4.0 } else { 1.0 };
        let text = scalar.write(number.min(shape.bounds()[1]));
        if scalar == Scalar::Time { quoted(&text) } else { text }
    }
}

/// The presets that may go in the `preset` field at a path.
pub fn presets(path: &str) -> impl Iterator<Item = &'static Preset> + use<> {
    let is_service = path.starts_with("services.") && !path.contains(".work.");
    Preset::all().iter().filter(move |preset| (preset.applies_to == PresetTarget::Service) == is_service)
}

/// To two significant digits.
fn tidy(number: f64) -> f64 {
    format!("{number:.1e}").parse().unwrap_or(number)
}
