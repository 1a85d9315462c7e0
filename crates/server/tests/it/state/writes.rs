//! What a commit stores.

use super::*;

#[test]
fn an_account_that_is_reopened_after_every_step_answers_as_one_that_never_was() {
    let (folder, mut steady) = (Folder::new(), Aws::new());
    for step in sample::history().into_iter().chain(sample::sequel()) {
        let (mut store, mut reopened) = folder.open();
        assert_eq!(step.take(&mut reopened), step.take(&mut steady), "{step:?}");
        assert_eq!(reopened.0.take_events(), steady.0.take_events(), "{step:?}");
        store.commit(&mut reopened.0).unwrap();
    }
    assert_eq!(folder.rows(), Folder::holding(&mut steady).rows());
}

#[test]
fn reads_do_not_reach_the_disk() {
    let folder = Folder::holding(&mut sample::account());
    let before = fs::read(folder.file()).unwrap();
    let (mut store, mut aws) = folder.open();
    sample::assert_is_found(&mut aws);
    store.commit(&mut aws.0).unwrap();
    assert!(fs::read(folder.file()).unwrap() == before);
}

#[test]
fn a_reset_leaves_nothing_of_the_account_before() {
    let folder = Folder::holding(&mut sample::account());
    folder.open().0.reset(&mut Aws::new().0).unwrap();
    assert_eq!(folder.rows(), Folder::holding(&mut Aws::new()).rows());
}

#[test]
fn without_a_folder_changes_do_not_pile_up() {
    let mut aws = sample::account();
    Store::default().commit(&mut aws.0).unwrap();
    assert_eq!(aws.0.records.take_changed().count(), 0);
}
