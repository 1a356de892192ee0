//! Pages saved as text. The first byte keeps every input in that format.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| turnaround_fuzz::read(&[b"|\n", bytes].concat()));
