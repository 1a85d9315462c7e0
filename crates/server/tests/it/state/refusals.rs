//! Folders that cannot be used, each of which is left as it was.

use super::*;

#[track_caller]
fn assert_refused(folder: &Folder, cause: &str) {
    let files = || {
        let paths = fs::read_dir(folder.0.path()).unwrap().map(|entry| entry.unwrap().path());
        std::collections::BTreeMap::from_iter(paths.map(|path| (path.clone(), fs::read(path).unwrap())))
    };
    let before = files();
    let error = folder.try_open().err().expect("the folder is refused");
    assert!(error.message.contains(cause) && error.help.is_some(), "{error:?}");
    assert!(files() == before, "the folder was changed");
}

#[test]
fn a_newer_format_or_a_row_that_was_altered_added_or_lost_is_refused() {
    for (change, cause) in [
        ("PRAGMA user_version = 2", "it has format 2"),
        ("UPDATE state SET json = '9' WHERE kind = 'now'", r#"kind "now""#),
        ("UPDATE state SET key = '7' WHERE kind = 'ecs.clusters' AND key = '1'", "does not match its checksum"),
        ("INSERT INTO state VALUES ('records.x', '', '{', 0)", "does not match its checksum"),
        ("DELETE FROM state WHERE kind = 'ecs.clusters' AND key = '1'", "rows are missing"),
        ("DELETE FROM state", "rows are missing"),
        ("DROP TABLE total", "damaged"),
    ] {
        let folder = Folder::holding(&mut with_clusters(3));
        folder.sql().execute_batch(change).unwrap();
        assert_refused(&folder, cause);
    }
}

#[test]
fn a_file_that_was_cut_short_is_refused() {
    let folder = Folder::holding(&mut with_clusters(40));
    let bytes = fs::read(folder.file()).unwrap();
    for length in [bytes.len() - 4096, 5000, 4096, 50, 0] {
        fs::write(folder.file(), &bytes[..length]).unwrap();
        assert_refused(&folder, "damaged");
    }
}

#[test]
fn a_first_start_that_was_killed_before_it_stored_anything_is_begun_again() {
    let (folder, mark) = (Folder::new(), ".new");
    fs::write(folder.0.path().join(mark), "").unwrap();
    fs::write(folder.file(), "").unwrap();
    assert!(folder.try_open().is_ok() && !folder.0.path().join(mark).exists());
}

#[test]
fn a_flipped_bit_is_refused_or_makes_no_difference() {
    let folder = Folder::holding(&mut with_clusters(20));
    let (bytes, rows, mut refused) = (fs::read(folder.file()).unwrap(), folder.rows(), 0);
    for at in (0..110).chain((110..bytes.len()).step_by(199)) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1 << (at % 8);
        fs::write(folder.file(), &damaged).unwrap();
        if folder.try_open().is_ok() {
            assert_eq!(folder.rows(), rows, "at {at}");
        } else {
            refused += 1;
            assert!(fs::read(folder.file()).unwrap() == damaged, "at {at}");
        }
    }
    assert!(refused > 40, "{refused}");
}

#[test]
fn a_state_of_another_region_is_refused() {
    let catalog = Arc::new(Catalog::for_region(&"eu-west-1".into()).unwrap());
    let cloud = plimsoll_cloud::Cloud::new(catalog, Default::default());
    let folder = Folder::holding(&mut Aws(plimsoll_server::Account::new(cloud, Default::default())));
    assert_refused(&folder, "of the region eu-west-1");
}

#[test]
fn a_folder_that_holds_something_else_is_refused() {
    let (project, other) = (Folder::new(), Folder::new());
    fs::write(project.0.path().join("main.tf"), "").unwrap();
    assert_refused(&project, r#"it holds "main.tf""#);
    other.sql().execute_batch("CREATE TABLE orders (id)").unwrap();
    assert_refused(&other, "not a state of plimsoll's");
    fs::write(other.file(), "not a database, though long enough to have the header of one".repeat(9)).unwrap();
    assert_refused(&other, "damaged");
    assert!(Store::open(&other.file(), CATALOG.clone()).is_err(), "a file is no folder");
}

#[test]
fn a_folder_is_held_until_its_store_is_dropped() {
    let folder = Folder::holding(&mut with_clusters(1));
    let held = folder.open();
    assert!(folder.try_open().err().unwrap().message.contains("another server"));
    drop(held);
    folder.open();
}
