//! What is on the screen, packed into the fragment of an address.
//!
//! A link comes from a stranger. It holds its model's text or names a built-in one, and can never name a file.

use crate::files::built_in_model;
use crate::lab::{Error, Experiment, Question, Scenario};
use crate::model::Document;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use miniz_oxide::{deflate, inflate, inflate::TINFLStatus};
use serde::{Deserialize, Serialize};

/// What a fragment starts with. A new format gets a new number.
const MARK: &str = "#lab1.";
/// The most that a link may unpack to, in bytes.
const SIZE_MAX: usize = 1 << 20;
/// What a model from a link is called.
const ORIGIN: &str = "shared model";

/// Whether something to be opened is a link rather than a path.
pub fn is_link(text: &str) -> bool {
    text.starts_with('#') || text.contains("://") || text.contains(MARK)
}

/// A model, what was tried on it, and the place in a lesson.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    options: Experiment,
    /// None for a built-in model that has not been edited.
    text: Option<String>,
    /// The lesson's name or text, and the step.
    pub lesson: Option<(String, usize)>,
}

impl Link {
    /// A link to a scenario. It leaves out the path of the model's file, which is nobody else's business.
    pub fn new(scenario: &Scenario, lesson: Option<(String, usize)>) -> Self {
        let (written, options) = (scenario.unwound().0.document, Experiment::of(scenario, Question::Run));
        match built_in_model(written.origin()) {
            Some(built_in) if built_in == written => Self { options, text: None, lesson },
            _ => Self {
                options: Experiment { model: String::new(), ..options },
                text: Some(written.text().into()),
                lesson,
            },
        }
    }

    /// The fragment, from its `#` on.
    pub fn fragment(&self) -> String {
        format!(
            "{MARK}{}",
            BASE64.encode(deflate::compress_to_vec_zlib(serde_json::json!(self).to_string().as_bytes(), 6))
        )
    }

    /// Reads a whole address, or just its fragment.
    pub fn read(address: &str) -> Result<Self, Error> {
        let foreign = "This is not a link to a Surgelab model, or it is from a newer version.";
        let damaged = || "This link is damaged. It may have been cut short when it was copied.".to_owned();
        let (_, packed) = address.trim().split_once(MARK).ok_or(foreign.to_owned())?;
        let bytes = BASE64.decode(packed).map_err(|_| damaged())?;
        let json =
            inflate::decompress_to_vec_zlib_with_limit(&bytes, SIZE_MAX).map_err(|error| match error.status {
                TINFLStatus::HasMoreOutput => {
                    format!("This link is too large: it holds over {} MB. Share the file.", SIZE_MAX >> 20)
                }
                _ => damaged(),
            })?;
        Ok(serde_json::from_slice(&json).map_err(|_| damaged())?)
    }

    /// The scenario, which may not read arrival logs whatever it is changed to.
    pub fn scenario(&self) -> Result<Scenario, Error> {
        let unknown =
            || format!("This link is to `{}`, which is not a built-in model of this version.", self.options.model);
        let document =
            self.text.as_ref().map(|text| Document::new(ORIGIN, text)).or_else(|| built_in_model(&self.options.model));
        self.options.applied_to(Scenario::new(document.ok_or_else(unknown)?).sealed())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(address: &str) -> String {
        Link::read(address).and_then(|link| link.scenario()?.compile()).unwrap_err().message()
    }

    fn link_to(text: &str) -> String {
        Link::new(&Scenario::new(Document::new("/home/me/secret.ron", text)), None).fragment()
    }

    #[test]
    fn a_link_brings_back_the_model_its_changes_and_its_seed() {
        let mut sent =
            Scenario::load("retry-storm").unwrap().with_variant("short-queue").unwrap().set("rate=95").unwrap();
        sent.settings.seed = u64::MAX;
        let link = Link::read(&format!("https://example.org/lab/{}\n", Link::new(&sent, None).fragment())).unwrap();
        let received = link.scenario().unwrap();
        assert_eq!((&received.document, received.settings.seed), (&sent.document, u64::MAX));
        assert_eq!(received.unwound().2, sent.unwound().2);
    }

    #[test]
    fn a_link_neither_tells_a_path_nor_reads_one() {
        let link = link_to(r#"(duration: "1s", clients: {"web": (arrivals: Trace(file: "Cargo.toml"), work: [])})"#);
        assert!(!format!("{:?}", Link::read(&link)).contains("secret"));
        assert!(refusal(&link).contains("cannot read arrival logs"));
        let named =
            Link { options: Experiment::new("models/retry-storm.ron", Question::Run), text: None, lesson: None };
        assert!(refusal(&named.fragment()).contains("not a built-in model"));
    }

    #[test]
    fn a_link_that_is_cut_altered_oversized_or_foreign_says_so() {
        let link = link_to("(duration: \"1s\", clients: {})");
        assert!((MARK.len()..link.len()).all(|length| refusal(&link[..length]).contains("damaged")));
        assert!(refusal(&format!("{}AAAA{}", &link[..30], &link[34..])).contains("damaged"));
        assert!(refusal(&link_to(&" ".repeat(SIZE_MAX))).contains("too large"));
        assert!(refusal("https://example.org/#top").contains("not a link"));
    }
}
