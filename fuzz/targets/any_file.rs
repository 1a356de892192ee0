//! Format detection, archives, encodings and the JSON decoders.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| turnaround_fuzz::read(bytes));
