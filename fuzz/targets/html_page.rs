//! Pages saved from a browser. The first tag keeps every input in that format.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| turnaround_fuzz::read(&[b"<!---->", bytes].concat()));
