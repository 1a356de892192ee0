//! SVG to PNG, with fonts from the binary.

use std::sync::{Arc, LazyLock};

use anyhow::Context;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::fontdb::{Database, Source};
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree};

/// Twice the size, to be sharp on dense screens.
const SCALE: f32 = 2.0;
/// From the CJK blocks on, the bundled fonts have next to nothing.
const FIRST_UNBUNDLED: char = '\u{2e80}';

static BUNDLED: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::new();
    for font in [notosans::REGULAR_TTF, notosans::BOLD_TTF, dejavu::sans::regular()] {
        fonts.load_font_source(Source::Binary(Arc::new(font)));
    }
    fonts.set_sans_serif_family("Noto Sans");
    Arc::new(fonts)
});

/// Reading the machine's fonts is slow, so it waits until a title needs them.
static WITH_SYSTEM: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::clone(&BUNDLED);
    fonts.load_system_fonts();
    fonts.set_sans_serif_family("Noto Sans");
    Arc::new(fonts)
});

pub(crate) fn png(svg: &str) -> anyhow::Result<Vec<u8>> {
    let is_unbundled = |c: char| c >= FIRST_UNBUNDLED || ('\u{0700}'..'\u{1d00}').contains(&c);
    let fonts = if svg.chars().any(is_unbundled) { &WITH_SYSTEM } else { &BUNDLED };
    let font = FontdbResolver::new(move || Arc::clone(fonts));
    let resolvers = Resolvers { font: &font, ..Resolvers::default() };
    let tree = Tree::from_str(svg, &Options::default(), &resolvers)?;
    let size = tree.size().to_int_size().scale_by(SCALE).context("the chart has no size")?;
    let mut pixmap = Pixmap::new(size.width(), size.height()).context("the chart is too large")?;
    resvg::render(&tree, Transform::from_scale(SCALE, SCALE), &mut pixmap.as_mut());
    Ok(pixmap.encode_png()?)
}
