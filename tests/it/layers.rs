//! Imports point down the list of modules in ARCHITECTURE.md.

use std::fs;
use std::path::Path;

#[test]
fn no_module_imports_one_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("ARCHITECTURE.md")).unwrap();
    let order: Vec<_> =
        page.lines().filter_map(|line| line.split(" | ").nth(1)?.strip_prefix('`')?.strip_suffix('`')).collect();
    let import = regex::Regex::new(r"crate::(\w+|\{[^}]*\})").unwrap();
    for file in ignore::Walk::new(root.join("src")).map(|entry| entry.unwrap().into_path()) {
        let module =
            file.strip_prefix(root.join("src")).unwrap().iter().next().and_then(|it| it.to_str()).unwrap_or("lib");
        let module = module.trim_end_matches(".rs");
        if file.extension().is_none_or(|extension| extension != "rs") || ["lib", "main"].contains(&module) {
            continue;
        }
        let rank = order
            .iter()
            .position(|name| *name == module)
            .unwrap_or_else(|| panic!("ARCHITECTURE.md does not list `{module}`"));
        let source = fs::read_to_string(&file).unwrap();
        for found in import.captures_iter(&source) {
            for name in found[1].split(|character: char| !character.is_alphanumeric() && character != '_') {
                assert!(!order[..rank].contains(&name), "{} imports `{name}`, which is above it", file.display());
            }
        }
    }
}
