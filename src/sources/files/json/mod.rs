//! Reads a file of JSON, giving each object in it to the decoder for its shape.

mod objects;
mod shape;

use std::io::{self, Read, Seek};

use serde::Deserialize;

use self::{objects::Objects, shape::Shape};
use super::{
    Context, Fault, Found, Position, Text, limits,
    output::Output,
    rest::{self, Backup, BackupState, Entry, Loose, Tolerant},
};
use crate::{model::Record, sources::graphql};

const FOREIGN: &str = "not GitHub's JSON: expected a pull request, issue, review, comment, event \
                       or milestone, a backup of one, or a GraphQL reply";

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

/// An object that is well-formed but wrong is refused alone. Broken JSON refuses the file.
pub(super) fn read(name: &str, input: &mut dyn Read, output: &mut Output<'_>) -> Result<(), Fault> {
    let mut objects = Objects::new(input);
    let mut loose = Loose::new(name);
    let (mut total, mut refused, mut first_fault) = (0u64, 0u64, None);
    let mut expect_backup = true;
    while objects.seek()? && !output.is_stopped() {
        total += 1;
        let quick = expect_backup.then(|| whole_backup(objects.pending(), output)).flatten();
        let (length, records) = match quick {
            Some((length, records)) => (length, Ok(records)),
            None => {
                let length = objects.complete()?;
                let text = &objects.pending()[..length];
                let shape = serde_json::from_slice(text).map_err(|error| objects.locate(&error))?;
                match shape {
                    Shape::Export if total == 1 => {
                        return export(name, objects.remainder(), output);
                    }
                    Shape::Foreign if total == 1 => return Err(objects.fault(FOREIGN)),
                    _ => expect_backup = shape == Shape::Backup,
                }
                loose.reply = objects.arrays;
                (length, decode(shape, text, &mut loose, output))
            }
        };
        if let Err(problem) = records.and_then(|records| Ok(output.push(records)?)) {
            refused += 1;
            first_fault.get_or_insert_with(|| match problem {
                Problem::Parse(error) => objects.locate(&error),
                Problem::Meaning(cause) => objects.fault(cause),
            });
        }
        objects.advance(length);
        loose.relieve(output).map_err(|cause| objects.fault(cause))?;
    }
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

/// The quick way for the bulk of real data: one pass that both finds the end and decodes.
/// Whatever goes wrong is looked into on the slow way.
fn whole_backup(text: &[u8], output: &Output<'_>) -> Option<(usize, Vec<Record>)> {
    let mut stream = serde_json::Deserializer::from_slice(text).into_iter::<Backup<Entry>>();
    let backup = stream.next()?.ok().filter(Backup::has_timeline)?;
    Some((stream.byte_offset(), backup.records(output.context).ok()?))
}

fn decode(
    shape: Shape,
    text: &[u8],
    loose: &mut Loose<'_>,
    output: &mut Output<'_>,
) -> Result<Vec<Record>, Problem> {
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
        Shape::Issue => return Ok(parse::<rest::Issue>(text)?.listed(output)?),
        Shape::SearchResults => return Ok(parse::<rest::SearchResults>(text)?.records(output)?),
        Shape::Milestone => {
            let milestone = parse::<rest::Milestone>(text)?;
            return Ok(vec![milestone.record(&milestone.repo(context)?)]);
        }
        Shape::Repository => return Ok(parse::<rest::Repository>(text)?.records()),
        Shape::GraphqlReply | Shape::CliPull => return decode_graphql(text, output),
        Shape::Event => match parse::<Entry>(text) {
            Ok(entry) => return Ok(loose.add_entry(entry, output)?),
            Err(error) => drop(parse::<Tolerant>(text).or(Err(error))?),
        },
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
        Shape::Foreign => return Err(FOREIGN.to_owned().into()),
    }
    Ok(Vec::new())
}

fn decode_graphql(text: &[u8], output: &mut Output<'_>) -> Result<Vec<Record>, Problem> {
    // These are read as a tree, which can take a hundred times the room of its text.
    let values = text.iter().filter(|byte| matches!(byte, b'{' | b'[' | b',')).count();
    if values > limits::GRAPHQL_VALUES {
        let limit = limits::GRAPHQL_VALUES;
        return Err(format!("over the limit of {limit} values in one GraphQL reply").into());
    }
    let value = serde_json::from_str(&Text::decode(text))?;
    if !graphql::recognises(&value) {
        return Err(FOREIGN.to_owned().into());
    }
    let Context { repo, patterns } = output.context;
    let decoded = graphql::decode(&value, repo.as_ref(), patterns);
    let decoded = decoded.map_err(|error| format!("{error:#}"))?;
    decoded.notes.into_iter().for_each(|note| output.note(note));
    Ok(decoded.records)
}

#[derive(Deserialize)]
struct ErrorReply<'a> {
    #[serde(borrow)]
    message: Text<'a>,
}

fn export(name: &str, mut input: impl Read, output: &mut Output<'_>) -> Result<(), Fault> {
    let mut text = tempfile::tempfile()?;
    io::copy(&mut input, &mut text)?;
    text.rewind()?;
    output.send(Found::Export { name: name.to_owned(), text });
    Ok(())
}
