//! Reads a file of JSON, giving each object in it to the decoder for its shape.

mod objects;
mod shape;

use std::io::{self, Read, Seek};

use serde::Deserialize;
use serde_json::value::RawValue;

use self::objects::Objects;
use self::shape::Shape;
use super::feed::FeedEvent;
use super::loose::{Loose, listed_issue};
use super::migration::MigratedPull;
use super::output::Output;
use super::rest::{self, Attached, Backup, BackupState, Entry, Tolerant};
use super::scalars::List;
use super::{Context, Fault, Found, Position, Text, limits};
use crate::model::{Body, ItemKind, Record};
use crate::sources::graphql;

const FOREIGN: &str = "not GitHub's JSON: expected a pull request, issue, review, comment, event, \
                       milestone, changed file or check, a backup of one, or a GraphQL reply";

const NO_REVIEWS: &str = "it has no reviews, so its first response is its first comment: back up \
                          with --pull-reviews for the rest";

/// Why one object was not loaded.
enum Problem {
    Parse(serde_json::Error),
    Meaning(String),
}

impl From<serde_json::Error> for Problem {
    fn from(error: serde_json::Error) -> Self {
        Self::Parse(error)
    }
}

impl From<String> for Problem {
    fn from(cause: String) -> Self {
        Self::Meaning(cause)
    }
}

/// The entries of a file: its objects, or the items in them where they hold lists.
#[derive(Default)]
struct Entries {
    total: u64,
    refused: u64,
    first_fault: Option<Fault>,
}

impl Entries {
    fn refuse(&mut self, fault: impl FnOnce() -> Fault) {
        self.total += 1;
        self.refused += 1;
        self.first_fault.get_or_insert_with(fault);
    }
}

/// What one entry holds, or why it was not loaded.
type Decoded = Result<Vec<Record>, Problem>;

/// A wrong entry is refused alone. JSON so broken that entries cannot be told apart refuses the
/// file.
pub(super) fn read(name: &str, input: &mut dyn Read, output: &mut Output<'_>) -> Result<(), Fault> {
    let mut objects = Objects::new(input);
    let mut loose = Loose::new(name);
    let mut entries = Entries::default();
    let mut expect_backup = true;
    while !output.is_stopped() {
        let (length, decoded) = match next(&mut objects, expect_backup, output) {
            Ok(Next::End) => break,
            Ok(Next::Backup(length, records)) => (length, vec![Ok(records)]),
            Ok(Next::Other(_, Shape::Export)) if entries.total == 0 => {
                return export(name, objects.remainder(), output);
            }
            Ok(Next::Other(length, shape)) => {
                expect_backup = shape == Shape::Backup;
                loose.reply = objects.arrays;
                (length, decode_each(shape, &objects.pending()[..length], &mut loose, output))
            }
            Err(fault) if objects.skip_entry() => {
                entries.refuse(|| fault);
                continue;
            }
            Err(fault) => return Err(fault),
        };
        for records in decoded {
            match records.and_then(|records| Ok(output.push(records)?)) {
                Ok(()) => entries.total += 1,
                Err(Problem::Parse(error)) => entries.refuse(|| objects.locate(&error)),
                Err(Problem::Meaning(cause)) => entries.refuse(|| objects.fault(cause)),
            }
        }
        objects.advance(length);
        loose.relieve(output).map_err(|cause| objects.fault(cause))?;
    }
    let Entries { total, refused, first_fault } = entries;
    if total == 0 && objects.arrays == 0 {
        return Err(Fault::at(Position::START, "the file is empty"));
    }
    loose.finish(refused == 0, output).map_err(Fault::new)?;
    match first_fault {
        None => Ok(()),
        Some(fault) if refused == total => Err(fault),
        Some(mut fault) => {
            fault.cause +=
                &format!("; {refused} of its {total} objects refused, the others loaded");
            output.refuse(name, fault);
            Ok(())
        }
    }
}

/// The next object, with its length.
enum Next {
    Backup(usize, Vec<Record>),
    Other(usize, Shape),
    End,
}

fn next(
    objects: &mut Objects<'_>,
    expect_backup: bool,
    output: &Output<'_>,
) -> Result<Next, Fault> {
    if !objects.seek()? {
        return Ok(Next::End);
    }
    let quick = expect_backup.then(|| whole_backup(objects.pending(), output)).flatten();
    if let Some((length, records)) = quick {
        return Ok(Next::Backup(length, records));
    }
    let length = objects.complete()?;
    let shape = serde_json::from_slice(&objects.pending()[..length]);
    Ok(Next::Other(length, shape.map_err(|error| objects.locate(&error))?))
}

/// The quick way for the bulk of real data: one pass that both finds the end and decodes.
/// Whatever goes wrong is looked into on the slow way.
fn whole_backup(text: &[u8], output: &Output<'_>) -> Option<(usize, Vec<Record>)> {
    let mut stream = serde_json::Deserializer::from_slice(text).into_iter::<Backup<Entry>>();
    let backup = stream.next()?.ok().filter(Backup::has_timeline)?;
    Some((stream.byte_offset(), backup.records(output.context).ok()?))
}

fn decode_each(
    shape: Shape,
    text: &[u8],
    loose: &mut Loose<'_>,
    output: &mut Output<'_>,
) -> Vec<Decoded> {
    let entries = match shape {
        Shape::SearchResults => decode_search(text, output),
        Shape::GraphqlReply | Shape::GraphqlEdge | Shape::CliPull => decode_graphql(text, output),
        _ => Ok(vec![decode(shape, text, loose, output)]),
    };
    // An empty list is sound too.
    let entries = entries.unwrap_or_else(|problem| vec![Err(problem)]);
    if entries.is_empty() { vec![Ok(Vec::new())] } else { entries }
}

fn decode(shape: Shape, text: &[u8], loose: &mut Loose<'_>, output: &mut Output<'_>) -> Decoded {
    use serde_json::from_slice as parse;
    let context = output.context;
    match shape {
        Shape::Backup => {
            return Ok(match parse::<Backup<Entry>>(text) {
                Ok(backup) => backup.records(context)?,
                Err(error) => parse::<Backup<Tolerant>>(text).or(Err(error))?.records(context)?,
            });
        }
        Shape::Pull => {
            let pull = parse::<rest::Pull>(text)?;
            return Ok(pull.records(&pull.repo(context)?, Vec::new(), &context.patterns));
        }
        Shape::Issue => return Ok(listed_issue(&parse(text)?, output)?),
        Shape::PullWithLists => {
            let (pull, lists) = (parse::<rest::Pull>(text)?, parse::<Attached>(text)?);
            if lists.lacks_reviews() {
                output.note(NO_REVIEWS.to_owned());
            }
            return Ok(lists.records(&pull.0, ItemKind::Pull, false, context)?);
        }
        Shape::IssueWithLists => {
            let (issue, lists) = (parse::<rest::Issue>(text)?, parse::<Attached>(text)?);
            return Ok(lists.records(&issue.0, issue.kind(), true, context)?);
        }
        Shape::Unused => {
            output.note("labels, releases, hooks and accounts are passed over".to_owned())
        }
        Shape::FeedEvent => return Ok(parse::<FeedEvent>(text)?.records(output)?),
        Shape::MigratedPull => return Ok(parse::<MigratedPull>(text)?.records()?),
        Shape::OtherMigrated => {
            output.note("of a migration archive, only the pull requests are read".to_owned());
        }
        Shape::Milestone => {
            let milestone = parse::<rest::Milestone>(text)?;
            return Ok(vec![milestone.record(&milestone.repo(context)?)]);
        }
        Shape::Repository => return Ok(parse::<rest::Repository>(text)?.records()),
        Shape::Event => match parse::<Entry>(text) {
            Ok(entry) => return Ok(loose.add_entry(entry, output)?),
            Err(error) => drop(parse::<Tolerant>(text).or(Err(error))?),
        },
        Shape::Checks => return Ok(rest::check_records(&Text::decode(text), context)?),
        Shape::ChangedFile => loose.add_file(&parse(text)?, context)?,
        Shape::Review => loose.add_review(&parse(text)?, context)?,
        Shape::Comment => loose.add_comment(&parse(text)?, context)?,
        Shape::LineComment => loose.add_line_comment(&parse(text)?, context)?,
        Shape::BackupState => parse::<BackupState>(text)?.note().map_or((), |n| output.note(n)),
        Shape::ErrorReply => {
            let message = parse::<ErrorReply>(text)?.message;
            return Err(format!("an error from GitHub, not data: {}", &*message).into());
        }
        Shape::Webhook => {
            return Err("a webhook's body: deliver it to /webhooks/github".to_owned().into());
        }
        Shape::Export => return Err("an export must be a file of its own".to_owned().into()),
        _ => return Err(FOREIGN.to_owned().into()),
    }
    Ok(Vec::new())
}

/// A page of `search/issues`.
fn decode_search(text: &[u8], output: &mut Output<'_>) -> Result<Vec<Decoded>, Problem> {
    #[derive(Deserialize)]
    struct Page<'a> {
        #[serde(borrow)]
        items: List<&'a RawValue>,
    }
    let text = Text::decode(text);
    let decode = |(place, item): (usize, &RawValue)| {
        let issue = serde_json::from_str::<rest::Issue>(item.get());
        Ok(listed_issue(&issue.map_err(|error| format!("its item {place}: {error}"))?, output)?)
    };
    Ok((1..).zip(serde_json::from_str::<Page>(&text)?.items.0).map(decode).collect())
}

fn decode_graphql(text: &[u8], output: &mut Output<'_>) -> Result<Vec<Decoded>, Problem> {
    limits::check_tree_size(text, "GraphQL reply")?;
    let value = serde_json::from_str(&Text::decode(text))?;
    if !graphql::recognises(&value) {
        return Err(FOREIGN.to_owned().into());
    }
    let Context { repo, patterns } = output.context;
    let decoded = graphql::decode(&value, repo.as_ref(), patterns);
    let decoded = decoded.map_err(|error| format!("{error:#}"))?;
    decoded.notes.into_iter().for_each(|note| output.note(note));
    // Each item comes after its milestone.
    let items = decoded.records.split_inclusive(|record| matches!(record.body, Body::Item(_)));
    let refused = decoded.refused.into_iter().map(|cause| Err(cause.into()));
    Ok(items.map(|records| Ok(records.to_vec())).chain(refused).collect())
}

#[derive(Deserialize)]
struct ErrorReply<'a> {
    #[serde(borrow)]
    message: Text<'a>,
}

fn export(name: &str, mut input: impl Read, output: &mut Output<'_>) -> Result<(), Fault> {
    let unwritable = |error: io::Error| {
        let folder = std::env::temp_dir();
        Fault::new(format!(
            "nothing is wrong with this file, but it cannot be unpacked into the temporary folder \
             {}: {error}. Free some space there, or name another folder in TMPDIR",
            folder.display()
        ))
    };
    let mut text = tempfile::tempfile().map_err(unwritable)?;
    io::copy(&mut input, &mut text).map_err(|error| match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => unwritable(error),
        _ => error.into(),
    })?;
    text.rewind()?;
    output.send(Found::Export { name: name.to_owned(), text });
    Ok(())
}
