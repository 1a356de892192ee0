//! A report to SVG, PNG and CSV. Each is made from one [`Chart`], so they cannot disagree.

pub(crate) mod catalog;
pub(crate) mod causes;
mod chart;
mod data;
mod link;
mod png;
pub(crate) mod svg;

pub(crate) use chart::{Chart, Column, Hue, Row, Shape, Tick, Unit};
pub(crate) use data::{Sheet, csv, json};
pub use link::Link;
pub(crate) use png::png;
