//! What must hold for any bytes given to the file reader.

use std::ops::ControlFlow;

use turnaround::testing::model::{Body, Record};
use turnaround::testing::files::{self, Context, Found};

/// Reads `bytes` as a file. Each record must be fit to store, and each refusal fit to print.
pub fn read(bytes: &[u8]) {
    files::read("timeline-7", bytes, &Context::default(), &mut |found| {
        match found {
            Found::Records(records) => records.iter().for_each(check),
            Found::Refused(refusal) => assert!(!refusal.to_string().contains(char::is_control)),
            Found::Note(_) | Found::Export { .. } => {}
        }
        ControlFlow::Continue(())
    });
}

fn check(record: &Record) {
    let text = format!("{record:?}").replace("\\\\", "");
    assert!(!text.contains("\\0"), "Postgres cannot store NUL: {text}");
    let Body::Item(item) = &record.body else { return };
    assert!(item.number > 0);
    let header = item.header.iter().flat_map(|h| [Some(h.opened), h.merged, h.closed.value]);
    for moment in header.flatten().chain(item.events.iter().map(|event| event.at)) {
        assert!(moment.earliest <= moment.latest, "{moment:?}");
        let years = 1970 + moment.earliest.timestamp() / 31_556_952;
        assert!((1989..=2100).contains(&years), "{moment:?}");
    }
}
