//! A folder that holds the results of one experiment, and never another's.

use super::{Cell, Error, Record, Shard, record::differences, to_ron};
use crate::files::{FileError, Journal, load_model, write_new};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};
use std::{collections::BTreeMap, fs};

/// A folder of results, and the experiment that they belong to.
#[derive(Clone, Debug)]
pub struct Archive {
    /// The folder.
    pub folder: PathBuf,
    /// The experiment.
    pub record: Record,
}

/// The first line of a journal of cells, so that one copied from elsewhere is known for what it is.
#[derive(Serialize, Deserialize)]
struct Header {
    shard: Shard,
    experiment: Map<String, Value>,
}

impl Archive {
    /// The file that says whose results a folder holds.
    pub const RECORD: &str = "record.ron";

    /// Takes a folder for an experiment's results, if it [admits](Archive::admits) them.
    pub fn claim(folder: &Path, record: &Record, to_write: &[&str]) -> Result<Self, Error> {
        Self::admits(folder, record, to_write)?;
        let path = folder.join(Self::RECORD);
        if !path.exists() && !write_new(&path, &to_ron(record))? {
            // Another process got there first.
            Self::admits(folder, record, to_write)?;
        }
        Ok(Self { folder: folder.into(), record: record.clone() })
    }

    /// Makes a folder, and refuses one that cannot be written, holds another experiment's results, or would lose
    /// one of these files.
    pub fn admits(folder: &Path, record: &Record, to_write: &[&str]) -> Result<(), Error> {
        fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).map_err(FileError::at(folder))?;
        let in_the_way = to_write.iter().find(|name| folder.join(name).exists());
        let fault = match folder.join(Self::RECORD).exists() {
            true => (Self::open(folder)?.record.differences(record))
                .map(|what| format!("holds the results of a different experiment (other {what})")),
            false => in_the_way.map(|name| format!("already has a {name} from elsewhere")),
        };
        fault.map_or(Ok(()), |fault| Err(format!("{} {fault}; choose another folder", folder.display()).into()))
    }

    /// Opens a folder of results.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(Self::RECORD);
        let missing = || format!("{} is not a folder of results: it has no {}", folder.display(), Self::RECORD);
        if !path.is_file() {
            return Err(missing().into());
        }
        let document = load_model(&path)?.document;
        let record = Record::read(&document)?.map_or_else(|| document.read_as(), Ok)?;
        Ok(Self { folder: folder.into(), record })
    }

    fn journal_path(&self, shard: Shard) -> PathBuf {
        let part = if shard == Shard::WHOLE { String::new() } else { format!("-{}-of-{}", shard.index, shard.count) };
        self.folder.join(format!("cells{part}.jsonl"))
    }

    /// Opens a shard's journal to go on from where it stopped, with the cells that it has.
    pub fn resume(&self, shard: Shard, size: u64) -> Result<(Journal, Shards), Error> {
        let path = self.journal_path(shard);
        let mut journal = Journal::open(&path)?;
        let (mut bytes, mut done) = (0, 0);
        if self.header_of(&path)?.is_some() {
            let mut numbers = shard.cells(size);
            for (place, line) in Journal::lines(&path)?.enumerate() {
                let line = line?;
                // After a power cut, even a line with an end may be damaged.
                if place > 0 && numbers.next().and_then(|number| cell_in(&line, number)).is_none() {
                    break;
                }
                (bytes, done) = (bytes + line.len() as u64 + 1, place);
            }
        }
        journal.keep(bytes)?;
        if bytes == 0 {
            let header = Header { shard, experiment: self.record.provenance() };
            journal.append(&serde_json::json!(header).to_string())?;
        }
        Ok((journal, Shards { journals: vec![path], cells: done as u64, part: shard }))
    }

    /// The shard that a journal holds, if it got as far as saying so.
    fn header_of(&self, path: &Path) -> Result<Option<Shard>, Error> {
        let Some(line) = Journal::lines(path)?.next().transpose()? else { return Ok(None) };
        let header: Header =
            serde_json::from_str(&line).map_err(|_| format!("{} is not a journal of cells", path.display()))?;
        match differences(&header.experiment, &self.record.provenance()) {
            Some(what) => {
                Err(format!("{} is foreign: it is from a different experiment (other {what})", path.display()).into())
            }
            None => Ok(Some(header.shard)),
        }
    }
}

fn cell_in(line: &str, number: u64) -> Option<Cell> {
    serde_json::from_str(line).ok().filter(|cell: &Cell| cell.cell == number)
}

/// Journals that together hold a sweep, or the start of one shard.
#[derive(Clone, Debug)]
pub struct Shards {
    journals: Vec<PathBuf>,
    cells: u64,
    part: Shard,
}

impl Shards {
    /// Finds every shard of the first archive's sweep, or names each one that is missing, duplicate, foreign or
    /// unfinished.
    pub fn gather(archives: &[Archive], size: u64) -> Result<Self, Error> {
        let (mut found, mut faults) = (Vec::new(), Vec::new());
        for archive in archives {
            if let Some(what) = archive.record.differences(&archives[0].record) {
                let (folder, first) = (archive.folder.display(), archives[0].folder.display());
                faults.push(format!(
                    "{folder} is foreign: it is from a different experiment than {first} (other {what})"
                ));
                continue;
            }
            for path in journals_in(&archive.folder)? {
                match archive.header_of(&path) {
                    Ok(shard) => found.extend(shard.map(|shard| (shard, path))),
                    Err(error) => faults.push(error.to_string()),
                }
            }
        }
        let count = found.first().map_or(1, |(shard, _)| shard.count);
        let mut by_index = BTreeMap::new();
        for (shard, path) in found {
            let (shown, wanted) = (path.display().to_string(), shard.cells(size).len());
            let done = Journal::lines(&path)?.count() - 1;
            if shard.count != count {
                faults.push(format!("{shown} is foreign: it is shard {shard}, and the first is one of {count}"));
            } else if let Some(other) = by_index.insert(shard.index, path) {
                faults.push(format!("shard {shard} is a duplicate: it is in {} and in {shown}", other.display()));
            } else if done < wanted {
                faults.push(format!(
                    "shard {shard} is unfinished: {shown} is missing {} of {wanted} cells",
                    wanted - done
                ));
            }
        }
        let missing = (0..count).filter(|index| !by_index.contains_key(index));
        faults.extend(missing.map(|index| format!("shard {index}/{count} is missing")));
        if !faults.is_empty() {
            return Err(format!("cannot merge:\n  {}", faults.join("\n  ")).into());
        }
        Ok(Self { journals: by_index.into_values().collect(), cells: size, part: Shard::WHOLE })
    }

    /// How many cells there are.
    pub fn size(&self) -> u64 {
        self.cells
    }

    /// Each cell's JSON in order, with its number, for [`Shards::parse`].
    pub fn lines(&self) -> Result<impl Iterator<Item = Result<(u64, String), Error>> + Send, Error> {
        let mut readers =
            self.journals.iter().map(|path| Ok(Journal::lines(path)?.skip(1))).collect::<Result<Vec<_>, Error>>()?;
        Ok((0..self.cells).map(move |place| {
            let (turn, number) = (place as usize % readers.len(), self.part.index + place * self.part.count);
            let line = readers[turn]
                .next()
                .ok_or_else(|| format!("{} has no cell {number}", self.journals[turn].display()))?;
            Ok((number, line?))
        }))
    }

    /// The cell in a line.
    pub fn parse(&self, number: u64, line: &str) -> Result<Cell, Error> {
        cell_in(line, number).ok_or_else(|| {
            let path = self.journals[number as usize % self.journals.len()].display();
            Error::Input(format!("cell {number} in {path} is damaged; run its sweep again to mend it"))
        })
    }
}

fn journals_in(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(FileError::at(folder))?;
    let is_journal = |name: &str| name.starts_with("cells") && name.ends_with(".jsonl");
    paths.retain(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_journal));
    paths.sort();
    Ok(paths)
}
