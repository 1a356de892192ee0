//! Encodings, archives, folders and damaged files, whatever their format.

use std::fs;

use serde_json::json;

use super::{BACKUP, HTML, LISTS, PAGE, backup, edited, gzip, read, read_path, tar};

fn utf_16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

#[test]
fn every_format_reads_the_same_however_it_was_saved() {
    for text in [BACKUP, LISTS, PAGE, HTML] {
        let clean = read(text);
        assert!(clean.refused.is_empty() && clean.items().count() > 0, "{:?}", clean.refused);
        let (marked, crlf) = (format!("\u{FEFF}{text}"), text.replace('\n', "\r\n"));
        let mut forms = vec![
            marked.clone().into_bytes(),
            crlf.clone().into_bytes(),
            format!("\n\n{text}\n\n").into_bytes(),
            utf_16(&format!("\u{FEFF}{crlf}"), u16::to_le_bytes),
            utf_16(&marked, u16::to_be_bytes),
            gzip(text),
            gzip(utf_16(&marked, u16::to_le_bytes)),
            [gzip(&text[..20]), gzip(&text[20..])].concat(),
            tar(&[("a/b", text.as_bytes())]),
            gzip(tar(&[("./a.gz", &gzip(text)), ("./._a.gz", b"\0\x05\x16\x07")])),
        ];
        let (western, _, has_other_letters) = encoding_rs::WINDOWS_1252.encode(text);
        forms.extend((!has_other_letters).then(|| western.into_owned()));
        for (index, form) in forms.iter().enumerate() {
            assert_eq!(read(form), clean, "form {index}");
        }
    }
}

#[test]
fn objects_read_the_same_in_every_layout() {
    let [a, b, c] = [1, 2, 3].map(|number| backup(number, |_| {}));
    for text in [
        format!("{a}\n{b}\n{c}\n"),
        format!("{a}{b}{c}"),
        format!("[{a},\n{b} , {c}]"),
        format!("[{a},{b}][][{c}]"),
        format!("[[{a},{b}],[],[{c}]]"),
        format!("\u{FEFF}[{a}]\r\n\u{FEFF}[{b},{c}]"),
    ] {
        let reading = read(text);
        assert_eq!((reading.numbers(), reading.refused), (vec![1, 2, 3], vec![]));
    }
    assert_eq!(read("[]"), Default::default());
}

#[test]
fn a_file_cut_off_anywhere_is_refused_and_gives_nothing() {
    let array = format!("[{},{}]", backup(1, |b| b["x"] = (-1.5e-9).into()), backup(2, |_| {}));
    let packed = gzip(BACKUP);
    let html = &HTML[..HTML.find("</body>").unwrap() + "</body>".len()];
    let files = [BACKUP.trim_end(), &array, PAGE.trim_end(), html].map(str::as_bytes);
    for (file, step) in files.into_iter().chain([&packed[..]]).zip([7, 11, 13, 53, 3]) {
        for length in (1..file.len()).rev().step_by(step) {
            let reading = read(&file[..length]);
            let refusal = reading.refusal();
            assert!(length < 150 || refusal.contains("cut off"), "at {length}: {refusal}");
        }
    }
}

#[test]
fn a_refusal_gives_the_cause_and_the_position() {
    let good = backup(1, |_| {});
    for (text, expected) in [
        (String::new(), "file: line 1, column 1: the file is empty"),
        (" \n\n".into(), "file: line 1, column 1: the file is empty"),
        ("name,size\n".into(), "file: line 1, column 1: not a known format"),
        ("\n {\"name\": \"x\"}".into(), "file: line 2, column 2: not GitHub's JSON"),
        ("[1, 2]".into(), "file: line 1, column 2: not GitHub's JSON"),
        ("{\"pull\": {\n\"title\": \"x".into(), "file: line 2, column 12: cut off"),
        (format!("{good}\n{good}\n{{\"a\" 1}}"), "file: line 3, column 6: not valid JSON"),
        ("PK\x03\x04".into(), "file: a zip archive: unpack it"),
        ("<html></html>".into(), "file: line 1, column 1: HTML, but not a pull request's page"),
        ("| a | b |\n".into(), "file: line 1, column 1: a table, but not a saved"),
        (
            r#"{"message": "Not \u001b[2JFound", "documentation_url": "x"}"#.into(),
            "file: line 1, column 1: an error from GitHub, not data: Not  [2JFound",
        ),
        (
            edited(BACKUP, "2026-03-02T09:00:00Z", "0001-01-01T00:00:00Z"),
            "file: line 10, column 40: the date 0001-01-01 is not between 1990 and 2099",
        ),
    ] {
        let reading = read(&text);
        assert!(reading.refusal().starts_with(expected), "{}", reading.refusal());
    }
}

#[test]
fn a_wrong_object_is_refused_alone() {
    let wrong = |number| backup(number, |b| b["pull"]["created_at"] = "yesterday".into());
    let reading = read([backup(1, |_| {}), wrong(2), wrong(3), backup(4, |_| {})].join("\n"));
    assert_eq!(reading.numbers(), [1, 4]);
    let [refusal] = &reading.refused[..] else { panic!("{:?}", reading.refused) };
    assert!(refusal.starts_with("file: line 2, ") && refusal.contains("`yesterday`"), "{refusal}");
    assert!(refusal.ends_with("2 of its 4 objects refused, the others loaded"), "{refusal}");
}

#[test]
fn one_bad_entry_never_costs_the_rest_of_its_file() {
    let [a, c] = [1, 3].map(|number| backup(number, |_| {}));
    let node = |number, state| {
        let url = format!("https://github.com/acme/api/pull/{number}");
        json!({"number": number, "url": url, "title": "x", "state": state,
               "author": {"login": "ana"}, "createdAt": "2026-03-02T09:00:00Z"})
    };
    let nodes = [node(1, "OPEN"), node(2, "CLOSED"), node(3, "OPEN")];
    let issue = |number, created_at| {
        let url = format!("https://github.com/acme/api/issues/{number}");
        json!({"number": number, "html_url": url, "title": "x", "created_at": created_at})
    };
    let issues =
        [issue(1, "2026-03-02T09:00:00Z"), issue(2, "soon"), issue(3, "2026-03-02T09:00:00Z")];
    for (text, cause) in [
        (format!("{a}\n{{\"a\": \"b\n{c}"), "line 2, column 8: not valid JSON"),
        (format!("{a}\r\n{{\"a\": {{\"b\": 1\r\n{c}\r\n"), "line 3, column 1: not valid JSON"),
        (format!("{{\"a\": [1\n{a}\n{c}"), "line 2, column 1: not valid JSON"),
        (format!("{a}\nrate limit exceeded\n{c}"), "line 2, column 1: not GitHub's JSON"),
        (format!("{a}\n{c}\n{{\"a\" 1}}\n"), "line 3, column 6: not valid JSON"),
        (format!("[{a}, null, {c}]"), "expected an object"),
        (format!("[{{\"name\": 1}}, {a}, {c}]"), "not GitHub's JSON"),
        (
            json!({"data": {"search": {"nodes": nodes}}}).to_string(),
            "pull request 2: it has no closedAt",
        ),
        (json!(nodes.each_ref().map(|node| json!({"node": node}))).to_string(), "pull request 2"),
        (json!({"total_count": 3, "items": issues}).to_string(), "its item 2: `soon`"),
    ] {
        let reading = read(&text);
        assert_eq!(reading.numbers(), [1, 3], "{cause}: {:?}", reading.refused);
        let [refusal] = &reading.refused[..] else { panic!("{:?}", reading.refused) };
        assert!(refusal.contains(cause) && refusal.contains("; 1 of its 3 "), "{refusal}");
    }
}

#[test]
fn a_large_file_is_read_across_chunks_and_keeps_its_sound_part() {
    let line = backup(0, |_| {});
    let lines = (1..=2_500).map(|n| line.replace("\"number\":0", &format!("\"number\":{n}")));
    let text = format!("[{}", lines.collect::<Vec<_>>().join(",\n"));
    assert!(text.len() > 5 << 20);
    let reading = read(&text[..text.len() - 50]);
    assert_eq!(reading.numbers(), Vec::from_iter(1..2_500));
    assert!(reading.items().all(|item| item.events.len() == 14));
    let [refusal] = &reading.refused[..] else { panic!("{:?}", reading.refused) };
    assert!(refusal.starts_with("file: line 2500, "), "{refusal}");
    assert!(refusal.ends_with("the 2499 items before it were loaded"), "{refusal}");
}

#[test]
fn an_archive_names_the_member_that_is_refused() {
    let (first, last) = (backup(1, |_| {}), backup(3, |_| {}));
    let archive = tar(&[
        ("b/1.json", first.as_bytes()),
        ("b/2.json", &first.as_bytes()[..99]),
        ("b/state.json", br#"{"last_backup": "2026-03-02T20:00:04Z", "failed_pulls": [9]}"#),
        ("b/3.json", last.as_bytes()),
    ]);
    let reading = read(gzip(&archive));
    assert_eq!(reading.numbers(), [1, 3]);
    assert_eq!(
        reading.refused,
        ["file:b/2.json: line 1, column 100: cut off: the JSON ends early"]
    );
    assert!(reading.notes[0].ends_with("failed to save 1 of its items"), "{:?}", reading.notes);
}

#[test]
fn a_damaged_archive_is_never_taken_for_whole() {
    let archive = tar(&[("1", backup(1, |_| {}).as_bytes()), ("2", backup(2, |_| {}).as_bytes())]);
    let second = (archive.len() - 1024) / 2;
    for length in [second, second + 100, second + 512, second + 900] {
        let reading = read(&archive[..length]);
        assert_eq!(reading.numbers(), [1]);
        assert!(reading.refused.last().unwrap().starts_with("file: "), "{:?}", reading.refused);
    }
    let mut packed = gzip(&archive);
    let checksum = packed.len() - 8;
    packed[checksum] ^= 1;
    assert!(read(packed).refused.last().unwrap().contains("checksum"));
}

#[test]
fn a_folder_is_searched_and_its_clutter_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    assert!(read_path(folder.path()).refusal().ends_with("the folder has no files"));
    assert!(read_path(&folder.path().join("x")).refusal().ends_with("x: no such file or folder"));
    let (deep, other) = (backup(1, |_| {}), backup(2, |_| {}));
    for (name, text) in [
        ("a/b/1.json", &*deep),
        (".git/HEAD", "ref"),
        ("b.html", HTML),
        ("b_files/avatar", "GIF89a"),
        ("README.md", "# Saved"),
        ("license", &other),
        ("notes.txt", "hello"),
    ] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    std::os::unix::fs::symlink(folder.path(), folder.path().join("a/loop")).unwrap();
    let reading = read_path(folder.path());
    assert_eq!(reading.numbers(), [1, 7, 2]);
    let [looped, foreign] = &reading.refused[..] else { panic!("{:?}", reading.refused) };
    assert!(looped.contains("loop: a link") && foreign.contains("notes.txt: line 1"));
    assert!(read_path(&folder.path().join("README.md")).refusal().contains("not a known format"));
}

#[test]
fn one_bad_byte_leaves_the_accents_of_a_page_with_a_byte_order_mark_alone() {
    let title = read(PAGE).header().title.value.clone();
    let accented = edited(PAGE, &title, "Crème brûlée");
    let (mark, accented) = ("\u{FEFF}".as_bytes(), accented.as_bytes());
    for bytes in [[mark, b"\xFF\n", accented].concat(), [mark, accented, b"\xE9\n"].concat()] {
        assert_eq!(read(bytes).header().title.value, "Crème brûlée");
    }
}
