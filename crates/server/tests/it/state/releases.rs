//! What a release stored opens, whole, in every later one. The dump of a format that was released never changes.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use super::*;

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

const FORMAT_1: &str = "tests/it/state/format-1.sql";

fn format_1() -> Folder {
    let folder = Folder::new();
    folder.sql().execute_batch(&fs::read_to_string(in_crate(FORMAT_1)).unwrap()).unwrap();
    folder
}

/// Whether `new` has all that `old` has. It may have more fields.
fn keeps(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| keeps(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(a, b)| keeps(a, b))
        }
        _ => new == old,
    }
}

#[test]
fn no_row_or_field_of_format_1_is_lost() {
    let folder = format_1();
    let stored_again = Folder::holding(&mut folder.open().1).rows();
    let parse = |json: &str| serde_json::from_str(json).unwrap();
    for (kind, key, old) in folder.rows() {
        let new = stored_again.iter().find(|row| (&row.0, &row.1) == (&kind, &key)).map_or("null", |row| &row.2);
        assert!(keeps(&parse(new), &parse(&old)), "{kind} {key}\nwas {old}\nis  {new}");
    }
}

#[test]
fn the_resources_of_format_1_are_found_and_run_on() {
    let folder = format_1();
    let (mut store, mut aws) = folder.open();
    sample::assert_is_found(&mut aws);
    sample::sequel().iter().for_each(|step| _ = step.take(&mut aws));
    store.commit(&mut aws.0).unwrap();
    drop(store);
    let (_store, mut aws) = folder.open();
    let web = aws.call("ecs:DescribeServices", json!({"cluster": "shop", "services": ["web"]}));
    assert_eq!(web["services"][0]["runningCount"], 9);
    let hosts = aws.call("autoscaling:DescribeAutoScalingGroups", json!({"AutoScalingGroupNames": ["hosts"]}));
    assert_eq!(hosts["AutoScalingGroups"][0]["MaxSize"], 25, "the stored schedule has fired");
}

/// Rewrites each row, with the checksums that the manual describes.
fn edit(folder: &Folder, change: impl Fn(&str, String) -> String) {
    let connection = folder.sql();
    let mut script = String::from("BEGIN;");
    for (kind, key, json) in folder.rows() {
        let json = change(&kind, json);
        let checksum = crc32fast::hash(format!("{kind}\n{key}\n{json}").as_bytes());
        let [kind, key, json] = [kind, key, json].map(|text| text.replace('\'', "''"));
        write!(script, "REPLACE INTO state VALUES ('{kind}', '{key}', '{json}', {checksum});").unwrap();
    }
    connection
        .execute_batch(&(script + "UPDATE total SET checksum = (SELECT sum(checksum) FROM state); COMMIT"))
        .unwrap();
}

#[test]
fn instances_of_a_type_that_the_catalog_has_lost_keep_their_tasks() {
    let folder = format_1();
    edit(&folder, |_, json| json.replace("m5.large", "m0.large"));
    let (_store, mut aws) = folder.open();
    sample::assert_is_found(&mut aws);
    aws.wait(Seconds::HOUR);
    assert!(aws.0.cloud.hosts().any(|(_, host)| host.instance_type.as_str() == "m0.large" && host.workers > 0));
}

#[test]
fn a_state_keeps_its_assumptions_and_takes_the_defaults_of_new_ones() {
    let (folder, settings) = (format_1(), json!({"seed": 5, "epoch": 0, "assumptions": {"ecs": {"task_start": 99}}}));
    edit(&folder, |kind, json| if kind == "settings" { settings.to_string() } else { json });
    let mut expected = plimsoll_model::assumptions::Assumptions::default();
    expected.ecs.task_start = Seconds(99);
    assert_eq!(folder.open().1.0.cloud.settings().assumptions, expected);
}

fn shelves_in(path: &Path) -> Vec<String> {
    let Ok(entries) = fs::read_dir(path) else {
        let source = fs::read_to_string(path).unwrap();
        let names = source.split("Shelf::named(\"").skip(1).filter_map(|rest| rest.split('"').next());
        return names.map(|name| format!("records.{name}")).collect();
    };
    entries.flat_map(|entry| shelves_in(&entry.unwrap().path())).collect()
}

#[test]
#[ignore = "rewrites the dump, which is right only while its format is unreleased"]
fn remake_the_dump() {
    let folder = Folder::holding(&mut sample::account());
    let connection = folder.sql();
    let mut dump =
        String::from("-- Made by `remake_the_dump` in releases.rs. Never change it once released.\nBEGIN;\n");
    for query in [
        "SELECT 'PRAGMA application_id = ' || application_id FROM pragma_application_id",
        "SELECT 'PRAGMA user_version = ' || user_version FROM pragma_user_version",
        "SELECT sql FROM sqlite_schema",
        "SELECT format('INSERT INTO state VALUES (%Q, %Q, %Q, %d)', kind, key, json, checksum) FROM state",
        "SELECT format('INSERT INTO total VALUES (%d)', checksum) FROM total",
    ] {
        let mut select = connection.prepare(query).unwrap();
        let statements = select.query_map([], |row| row.get::<_, String>(0)).unwrap();
        statements.for_each(|statement| writeln!(dump, "{};", statement.unwrap()).unwrap());
    }
    fs::write(in_crate(FORMAT_1), dump + "COMMIT;\n").unwrap();

    // A table's row without a key holds its next id, which is 0 if it never had an entity.
    let rows = folder.rows();
    let filled = BTreeSet::from_iter(rows.iter().filter(|row| !row.1.is_empty() || row.2 != "0").map(|row| &row.0));
    let mut empty = BTreeSet::from_iter(rows.iter().map(|row| row.0.clone()).chain(shelves_in(&in_crate("src/api"))));
    empty.retain(|kind| !filled.contains(kind));
    assert!(empty.is_empty(), "the sample has nothing in {empty:?}");
}
