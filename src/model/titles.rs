//! What people write in titles and branches to say what the work is.

/// The word in `fix: …`, `feat(api)!: …` or `[docs] …`, in lower case.
pub(crate) fn title_prefix(title: &str) -> Option<String> {
    let title = title.trim_start();
    let prefix = match title.strip_prefix('[') {
        Some(rest) => rest.split_once(']')?.0,
        None => title.split_once(':')?.0.split('(').next()?.trim_end_matches('!'),
    };
    let is_word = prefix.chars().all(|c| c.is_alphabetic() || c == '-');
    (is_word && !prefix.is_empty()).then(|| prefix.to_lowercase())
}

/// Each project and number that looks like a tracker's key, such as `PAY-123`.
pub(crate) fn tracker_keys(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_gap = |c: char| !c.is_ascii_alphanumeric();
    text.match_indices('-').filter_map(move |(at, _)| {
        let (project, number) =
            (text[..at].rsplit(is_gap).next()?, text[at + 1..].split(is_gap).next()?);
        let is_key =
            project.starts_with(|c: char| c.is_ascii_alphabetic()) && number.parse::<u32>().is_ok();
        is_key.then_some((project, number))
    })
}

#[test]
fn prefixes_and_keys_are_read() {
    let titles = [
        "Fix(api/x)!: leak",
        "[Docs] a: b",
        "ci: x",
        "Fix a leak: again",
        "PAY-1: x",
        ": x",
        "fix",
    ];
    let prefixes = titles.map(|title| title_prefix(title).unwrap_or_default());
    assert_eq!(prefixes, ["fix", "docs", "ci", "", "", "", ""]);
    let keys = tracker_keys("ana/pay-12-é-x [OPS-3] 1-2 a-b UTF-8x");
    assert_eq!(Vec::from_iter(keys), [("pay", "12"), ("OPS", "3")]);
}
