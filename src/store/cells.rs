//! One value as text, in the form that `COPY` takes.

use std::io::Write;

use chrono::{Datelike, Timelike};

use crate::model::{ActorId, Time};

pub(super) trait Cell {
    fn write(self, out: &mut Vec<u8>);
}

impl<T: Cell> Cell for Option<T> {
    fn write(self, out: &mut Vec<u8>) {
        if let Some(value) = self {
            value.write(out);
        }
    }
}

impl Cell for i64 {
    fn write(self, out: &mut Vec<u8>) {
        out.extend_from_slice(itoa::Buffer::new().format(self).as_bytes());
    }
}

impl Cell for i32 {
    fn write(self, out: &mut Vec<u8>) {
        i64::from(self).write(out);
    }
}

impl Cell for ActorId {
    fn write(self, out: &mut Vec<u8>) {
        self.0.write(out);
    }
}

impl Cell for bool {
    fn write(self, out: &mut Vec<u8>) {
        out.push(if self { b't' } else { b'f' });
    }
}

impl Cell for Time {
    fn write(self, out: &mut Vec<u8>) {
        let t = self.naive_utc();
        let (date, time) = ((t.year(), t.month(), t.day()), (t.hour(), t.minute(), t.second()));
        // Writing to a vector cannot fail.
        let _ = write!(
            out,
            "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}+00",
            date.0, date.1, date.2, time.0, time.1, time.2
        );
    }
}

impl Cell for &str {
    fn write(self, out: &mut Vec<u8>) {
        out.push(b'"');
        for byte in self.bytes() {
            match byte {
                0 => {}
                b'"' | b'\\' => out.extend([b'\\', byte]),
                _ => out.push(byte),
            }
        }
        out.push(b'"');
    }
}

pub(super) struct List<I>(pub I);

impl<I: Iterator<Item: Cell>> Cell for List<I> {
    fn write(self, out: &mut Vec<u8>) {
        let mut literal = vec![b'{'];
        for (index, element) in self.0.enumerate() {
            if index > 0 {
                literal.push(b',');
            }
            element.write(&mut literal);
        }
        literal.push(b'}');
        String::from_utf8_lossy(&literal).as_ref().write(out);
    }
}

pub(super) struct Bytes(pub Vec<u8>);

impl Cell for Bytes {
    fn write(self, out: &mut Vec<u8>) {
        out.extend(br#""\\x"#);
        out.extend(hex::encode(self.0).as_bytes());
        out.push(b'"');
    }
}
