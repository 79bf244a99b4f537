//! Models from disk, and the ones built into the program.

use crate::model::{Diagnostic, Document, unknown_name};
use include_dir::{Dir, include_dir};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

static GALLERY: Dir = include_dir!("$CARGO_MANIFEST_DIR/models");
static EXPERIMENTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/experiments");
static LESSONS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/lessons");

/// A model's text, and where it was found.
#[derive(Clone, Debug)]
pub struct ModelFile {
    /// The text. Its origin is the path or the name as given.
    pub document: Document,
    /// The file, unless the model is built in.
    pub path: Option<PathBuf>,
}

impl ModelFile {
    /// The folder that the model's arrival logs are relative to.
    pub fn folder(&self) -> &Path {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }
}

/// Every built-in model, in order of name. Each one's origin is its name.
pub fn built_in_models() -> Vec<Document> {
    documents_in(&GALLERY)
}

/// Every built-in experiment, in order of name. Each one's origin is its name.
pub fn built_in_experiments() -> Vec<Document> {
    documents_in(&EXPERIMENTS)
}

/// The built-in experiment of this name.
pub fn built_in_experiment(name: &str) -> Option<Document> {
    built_in_experiments().into_iter().find(|document| document.origin() == name)
}

/// Every built-in lesson, in the order of the course. Their origins are `lesson-1` and so on.
pub fn built_in_lessons() -> Vec<Document> {
    let numbered = documents_in(&LESSONS).into_iter().zip(1..);
    numbered.map(|(document, number)| Document::new(format!("lesson-{number}"), document.text())).collect()
}

/// The built-in lesson of this name.
pub fn built_in_lesson(name: &str) -> Option<Document> {
    built_in_lessons().into_iter().find(|document| document.origin() == name)
}

fn documents_in(folder: &Dir) -> Vec<Document> {
    let files = folder.files().filter(|file| file.path().extension().is_some_and(|extension| extension == "ron"));
    let documents =
        files.filter_map(|file| Some(Document::new(file.path().file_stem()?.to_str()?, file.contents_utf8()?)));
    let mut documents: Vec<_> = documents.collect();
    documents.sort_by(|left, right| left.origin().cmp(right.origin()));
    documents
}

/// The built-in model of this name.
pub fn built_in_model(name: &str) -> Option<Document> {
    Some(Document::new(name, GALLERY.get_file(format!("{name}.ron"))?.contents_utf8()?))
}

/// Reads the file at this path or, if there is none, the built-in model of this name. It is not yet validated.
pub fn load_model(name: impl AsRef<Path>) -> Result<ModelFile, Diagnostic> {
    let path = name.as_ref();
    let name = path.to_string_lossy();
    // A folder of results may well be named after the built-in model that it came from.
    if let Some(document) = built_in_model(&name).filter(|_| !path.is_file()) {
        return Ok(ModelFile { document, path: None });
    }
    match read_text(path) {
        Ok(text) => Ok(ModelFile { document: Document::new(name, text), path: Some(path.into()) }),
        Err(error) if error.kind() == io::ErrorKind::NotFound && !name.contains(['/', '\\']) => {
            let files = std::fs::read_dir(".")
                .into_iter()
                .flatten()
                .filter_map(|entry| entry.ok()?.file_name().into_string().ok());
            let mut known: Vec<_> = files.filter(|file| file.ends_with(".ron")).collect();
            known.sort_unstable();
            known.extend(built_in_models().iter().map(|document| document.origin().into()));
            Err(Diagnostic::plain(unknown_name("file or built-in model", &name, known.iter().map(String::as_str))))
        }
        Err(error) => Err(Diagnostic::plain(format!("cannot read {name}: {error}"))),
    }
}

/// Reads one byte past the limit at most, which is enough for the document to refuse it.
fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(Document::SIZE_MAX as u64 + 1).read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
