//! What the holder of the lease does next, given its ledger and the group as it is.

use std::collections::BTreeSet;

use plimsoll_model::group::Process;
use plimsoll_planner::Mode;

use super::Terms;
use super::ledger::{Ledger, Phase};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Course {
    TakeOver,
    /// Undo what the ledger has, then take over afresh.
    StartAgain,
    /// Someone, or the timer, has resumed this process.
    Yield(Process),
    CarryOn,
}

/// The processes that must not run in a mode.
pub fn halted_in(mode: Mode) -> BTreeSet<Process> {
    match mode {
        Mode::Assist => [Process::AzRebalance].into(),
        Mode::Own => [Process::AzRebalance, Process::AlarmNotification].into(),
    }
}

/// `was_running`: this copy ran while the group was held. One that was started after the processes were resumed was
/// started by someone who wants the group taken.
pub fn course(ledger: Option<&Ledger>, suspended: &BTreeSet<Process>, terms: &Terms, was_running: bool) -> Course {
    let Some(ledger) = ledger else { return Course::TakeOver };
    let schedule_group = ledger.timer.as_ref().map(|armed| &armed.schedule_group);
    let is_alike = ledger.cluster == terms.cluster && schedule_group == terms.timer().map(|timer| &timer.group);
    match halted_in(terms.mode).difference(suspended).next() {
        _ if ledger.phase != Phase::Holding || !is_alike => Course::StartAgain,
        Some(&resumed) if was_running => Course::Yield(resumed),
        Some(_) => Course::StartAgain,
        None => Course::CarryOn,
    }
}

#[cfg(test)]
mod tests {
    use plimsoll_model::Time;
    use serde_json::json;

    use super::super::TimerTerms;
    use super::super::ledger::Armed;
    use super::super::source::Source;
    use super::*;

    fn terms(mode: Mode) -> Terms {
        let timer = Some(TimerTerms { role_arn: "role".into(), group: "default".into() });
        Terms { cluster: "demo".into(), provider: "p".into(), group: "g".into(), mode, table: "t".into(), timer }
    }

    fn owned(phase: Phase) -> Ledger {
        let timer = Some(Armed { schedule_group: "default".into(), deadline: Time(180) });
        Ledger { phase, ..Ledger::new("demo".into(), Source::LaunchTemplate(json!({})), halted_in(Mode::Own), timer) }
    }

    #[test]
    fn a_successor_carries_on_where_the_group_is_as_it_was_left() {
        let (own, both) = (terms(Mode::Own), halted_in(Mode::Own));
        assert_eq!(course(Some(&owned(Phase::Holding)), &both, &own, false), Course::CarryOn);
        assert_eq!(course(None, &both, &own, true), Course::TakeOver);
    }

    #[test]
    fn half_a_take_over_or_hand_back_is_undone_and_not_blamed_on_someone_else() {
        for phase in [Phase::Taking, Phase::Returning] {
            for suspended in [BTreeSet::new(), halted_in(Mode::Own)] {
                assert_eq!(course(Some(&owned(phase)), &suspended, &terms(Mode::Own), true), Course::StartAgain);
            }
        }
    }

    #[test]
    fn a_running_copy_yields_to_whoever_resumed_a_process_and_a_new_one_starts_again() {
        let (ledger, own, rest) = (owned(Phase::Holding), terms(Mode::Own), [Process::AzRebalance].into());
        assert_eq!(course(Some(&ledger), &rest, &own, true), Course::Yield(Process::AlarmNotification));
        assert_eq!(course(Some(&ledger), &rest, &own, false), Course::StartAgain);
    }

    #[test]
    fn a_successor_in_assist_first_gives_back_what_own_took() {
        let both = halted_in(Mode::Own);
        assert_eq!(course(Some(&owned(Phase::Holding)), &both, &terms(Mode::Assist), true), Course::StartAgain);
    }
}
