//! An error as one line that a user can act on.

/// The code Postgres gives, whose message does not always say so.
const DISK_FULL: &str = "53100";

/// The causes in order, less those that only repeat the one before.
pub(crate) fn one_line(error: &anyhow::Error) -> String {
    let mut line = String::new();
    for cause in error.chain() {
        let text = match cause.downcast_ref() {
            Some(sqlx::Error::Database(error)) if error.code().as_deref() == Some(DISK_FULL) => {
                format!("no space left on the database's disk ({})", error.message())
            }
            Some(sqlx::Error::Database(error)) => format!("the database says: {}", error.message()),
            Some(sqlx::Error::Io(error)) => format!("lost the database: {error}"),
            Some(sqlx::Error::PoolTimedOut) => "the database does not answer".to_owned(),
            _ => cause.to_string(),
        };
        if !line.ends_with(&text) {
            line = if line.is_empty() { text } else { format!("{line}: {text}") };
        }
        if cause.is::<sqlx::Error>() {
            break;
        }
    }
    line
}
