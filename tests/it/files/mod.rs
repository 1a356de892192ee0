//! Reading files, importing them, and generating the sample.

mod backups;
mod html_pages;
mod import;
mod limits;
mod other_tools;
mod reader;
mod real_code;
mod real_files;
mod rest_lists;
mod sample;
mod saved_pages;
mod shapes;

use std::io::Write;
use std::ops::ControlFlow;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use turnaround::testing::files::{self, Context, Found, Inputs};
use turnaround::testing::model::{Account, Body, Event, EventKind, Header, Item, Record, Time};

const BACKUP: &str = include_str!("fixtures/backup.json");
const LISTS: &str = include_str!("fixtures/lists.json");
const PAGE: &str = include_str!("fixtures/page.txt");
const HTML: &str = include_str!("fixtures/page.html");

/// All that reading gave.
#[derive(Debug, Default, PartialEq)]
struct Reading {
    records: Vec<Record>,
    refused: Vec<String>,
    notes: Vec<String>,
}

impl Reading {
    fn take(&mut self, found: Found) -> ControlFlow<()> {
        match found {
            Found::Records(records) => self.records.extend(records),
            Found::Refused(refusal) => self.refused.push(refusal.to_string()),
            Found::Note(note) => self.notes.push(note),
            Found::Export { name, .. } => panic!("{name} is no export"),
        }
        ControlFlow::Continue(())
    }

    fn items(&self) -> impl Iterator<Item = &Item<Account>> {
        self.records.iter().filter_map(|record| match &record.body {
            Body::Item(item) => Some(&**item),
            _ => None,
        })
    }

    fn numbers(&self) -> Vec<i32> {
        self.items().map(|item| item.number).collect()
    }

    #[track_caller]
    fn item(&self) -> &Item<Account> {
        assert_eq!((self.items().count(), &self.refused[..]), (1, &[][..]));
        self.items().next().unwrap()
    }

    #[track_caller]
    fn header(&self) -> &Header<Account> {
        self.item().header.as_ref().unwrap()
    }

    #[track_caller]
    fn event(&self, kind: EventKind) -> &Event<Account> {
        self.item().events.iter().find(|event| event.kind == kind).unwrap()
    }

    /// Each event as "actor kind object".
    #[track_caller]
    fn story(&self) -> Vec<String> {
        let line = |event: &Event<Account>| {
            let login = |who: &Option<Account>| who.as_ref().map(|who| who.login.clone());
            let (actor, kind) = (login(&event.actor), Some(event.kind.to_string()));
            let words = [actor, kind, login(&event.person), event.subject.clone()];
            words.into_iter().flatten().collect::<Vec<_>>().join(" ")
        };
        self.item().events.iter().map(line).collect()
    }

    /// The one refusal of a file from which nothing was loaded.
    #[track_caller]
    fn refusal(&self) -> &str {
        assert_eq!((self.records.len(), self.refused.len()), (0, 1), "{:?}", self.refused);
        &self.refused[0]
    }
}

fn read(bytes: impl AsRef<[u8]>) -> Reading {
    read_as("file", bytes, &Context::default())
}

fn read_as(name: &str, bytes: impl AsRef<[u8]>, context: &Context) -> Reading {
    let mut reading = Reading::default();
    files::read(name, bytes.as_ref(), context, &mut |found| reading.take(found));
    reading
}

fn read_path(path: &std::path::Path) -> Reading {
    let mut reading = Reading::default();
    Inputs(vec![path.into()]).read(&Context::default(), &|_| {}, &mut |found| reading.take(found));
    reading
}

/// The backup fixture under another number, after an edit.
fn backup(number: i32, edit: impl FnOnce(&mut Value)) -> String {
    let mut backup: Value = serde_json::from_str(BACKUP).unwrap();
    backup["pull"]["number"] = number.into();
    edit(&mut backup);
    backup.to_string()
}

/// A time on the day of the fixtures.
fn at(clock: &str) -> Time {
    format!("2026-03-02T{clock}:00Z").parse().unwrap()
}

/// Fails if the text to replace is not there, so that no edit of a fixture is silently lost.
#[track_caller]
fn edited(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "no `{from}` in the fixture");
    text.replace(from, to)
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::default());
    packed.write_all(bytes.as_ref()).unwrap();
    packed.finish().unwrap()
}

fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, *bytes).unwrap();
    }
    archive.into_inner().unwrap()
}
