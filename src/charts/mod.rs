//! A report to SVG, PNG and CSV. Each is made from one [`Chart`], so they cannot disagree.

pub mod catalog;
pub(crate) mod causes;
mod chart;
mod data;
mod link;
mod png;
pub mod svg;

pub use chart::{Chart, Column, Hue, Row, Shape, Tick, Unit};
pub(crate) use data::Sheet;
pub use data::{csv, json};
pub use link::Link;
pub use png::png;

pub use crate::{digest, words};
