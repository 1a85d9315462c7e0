use std::{env, fs};

#[test]
fn the_page_of_rules_is_current() {
    let path = plimsoll_testkit::root().join("docs/rules.md");
    if env::var_os("WRITE_RULES_PAGE").is_some() {
        fs::write(&path, plimsoll_check::reference()).expect("docs/rules.md");
    }
    let is_current = fs::read_to_string(path).is_ok_and(|page| page == plimsoll_check::reference());
    assert!(is_current, "docs/rules.md is out of date: run scripts/rules-page");
}
