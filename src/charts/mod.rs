//! A report to SVG, PNG and CSV.

pub mod words;
