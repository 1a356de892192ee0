//! Rules about the source that the compiler cannot hold.

use std::collections::HashSet;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

#[test]
fn a_module_uses_only_those_that_are_listed_before_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |path: &Path| std::fs::read_to_string(path).unwrap();
    let (root, declared) = (read(&source.join("lib.rs")), Regex::new(r"mod (\w+);").unwrap());
    let order = Vec::from_iter(declared.captures_iter(&root).map(|found| found[1].to_owned()));
    let rank = |name: &str| order.iter().position(|known| known == name);
    let (used, mut imports, mut upward) =
        (Regex::new(r"crate::(\w+|\{[^}]*)").unwrap(), 0, Vec::new());
    for file in WalkDir::new(&source).into_iter().map(Result::unwrap) {
        let path = file.path().strip_prefix(&source).unwrap();
        let module = Path::new(path.iter().next().unwrap_or_default()).with_extension("");
        let is_code = path.extension().is_some_and(|extension| extension == "rs");
        let Some(own) = rank(module.to_str().unwrap()).filter(|_| is_code) else { continue };
        for found in used.captures_iter(&read(file.path())) {
            imports += 1;
            let above = found[1].split(['{', ',', ' ', ':']).filter(|name| rank(name) > Some(own));
            upward.extend(above.map(|name| format!("{} uses {name}", path.display())));
        }
    }
    assert!(imports > 100 && order.len() > 10);
    assert_eq!(upward, [""; 0]);
}

/// The OpenAPI document names a schema after its type, and of two with one name it keeps only one.
#[test]
fn no_two_types_of_the_api_share_a_name() {
    let derived = r"derive\([^)]*ToSchema[^{]*?(?:struct|enum) (\w+)|named_enum! \{(?:\s*(?:///|#\[).*)*\s*(\w+) \{";
    let (derived, mut names, mut shared) =
        (Regex::new(derived).unwrap(), HashSet::new(), Vec::new());
    let files =
        WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).into_iter().flatten();
    for file in files.filter(|file| file.path().extension().is_some_and(|it| it == "rs")) {
        for (_, [name]) in derived
            .captures_iter(&std::fs::read_to_string(file.path()).unwrap())
            .map(|it| it.extract())
        {
            shared.extend(names.replace(name.to_owned()));
        }
    }
    assert!(names.contains("Verdict") && names.contains("Comparison"));
    assert_eq!(shared, [""; 0]);
}
