//! A report to SVG, PNG and CSV. Each is made from one [`Chart`], so they cannot disagree.

pub(crate) mod catalog;
mod chart;
mod data;
mod png;
pub(crate) mod svg;

pub(crate) use chart::{Band, Chart, Column, Hue, Row, Shape, Tick, Unit};
pub(crate) use data::{Sheet, csv, json};
pub(crate) use png::png;
