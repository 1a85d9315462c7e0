//! The one owner of the account. It moves the account with the clock, and lets nothing be seen that is half done or
//! not stored.

mod clock;
mod lag;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use plimsoll_cloud::{Cloud, Event};
use plimsoll_model::{Diagnostic, Errors, Seconds, Time};

use self::clock::Clock;
pub use self::clock::{END, Speed};
use self::lag::Lag;
use crate::Account;
use crate::journal::Journal;
use crate::records::Records;
use crate::store::Store;

/// How many busy seconds are simulated before other calls get a turn.
const SECONDS_PER_TURN: usize = 2000;

/// Makes the cloud that an empty state folder, and each reset, starts from.
pub type Outset = Box<dyn Fn() -> Result<Cloud, Errors>>;

/// Why the server itself could not do something.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outage(pub String);

pub struct Keeper {
    account: Account,
    outset: Outset,
    store: Store,
    clock: Clock,
    lag: Option<Lag>,
    /// Set while `account` is not to be trusted.
    spoilt: Option<Outage>,
    /// Whether the account came from the state folder.
    pub is_resumed: bool,
    pub events: Journal<(Time, Event)>,
}

impl Keeper {
    pub fn open(outset: Outset, folder: Option<PathBuf>, speed: Speed) -> Result<Self, Errors> {
        let cloud = outset()?;
        let opened = folder.map(|folder| Store::open(&folder, cloud.catalog().clone()));
        let (store, stored) = opened.transpose()?.unwrap_or_default();
        let is_resumed = stored.is_some();
        let account = stored.unwrap_or_else(|| Account::new(cloud, Records::default()));
        let clock = Clock::starting_at(account.cloud.now(), speed);
        let events = Journal::default();
        let mut keeper = Self { account, outset, store, clock, lag: None, spoilt: None, is_resumed, events };
        keeper.commit().map_err(|Outage(cause)| Diagnostic::unusable(cause))?;
        Ok(keeper)
    }

    /// For its time and its region. Its resources are to be had through [`Self::read`].
    pub fn account(&self) -> &Account {
        &self.account
    }

    pub fn now(&self) -> Time {
        self.account.cloud.now()
    }

    pub fn speed(&self) -> Speed {
        self.clock.speed
    }

    pub fn read_lag(&self) -> Seconds {
        self.lag.as_ref().map_or(Seconds::ZERO, |lag| lag.length)
    }

    pub fn set_read_lag(&mut self, length: Seconds) {
        if length != self.read_lag() {
            self.lag = (length > Seconds::ZERO).then(|| Lag::behind(&self.account, length));
        }
    }

    /// `look` must change nothing.
    pub fn read<T>(&mut self, may_lag: bool, look: impl FnOnce(&mut Account) -> T) -> Result<T, Outage> {
        self.recover()?;
        let now = self.now();
        survive(|| look(self.lag.as_mut().filter(|_| may_lag).map_or(&mut self.account, |lag| lag.view(now))))
    }

    /// Makes a change and stores it. A change that returns an error must have changed nothing.
    pub fn write<T, E>(
        &mut self,
        change: impl FnOnce(&mut Account) -> Result<T, E> + Clone + 'static,
    ) -> Result<Result<T, E>, Outage> {
        let again = self.lag.is_some().then(|| change.clone());
        let outcome = self.transact(change)?;
        if let (Ok(_), Some(lag), Some(again)) = (&outcome, &mut self.lag, again) {
            lag.note(self.account.cloud.now(), Box::new(move |past| drop(again.clone()(past))));
        }
        Ok(outcome)
    }

    /// Puts the clock forward, and returns what it shows. The account follows by [`Self::catch_up`].
    pub fn jump(&mut self, length: Seconds) -> Time {
        self.clock.jump(length);
        self.clock.now()
    }

    /// Takes the account a bounded way towards the clock's time, and says whether it is there.
    pub fn catch_up(&mut self) -> Result<bool, Outage> {
        self.recover()?;
        let goal = self.clock.now();
        if self.now() < goal {
            self.transact(|account| {
                for _ in 0..SECONDS_PER_TURN {
                    account.advance_to(account.next_timer().map_or(goal, |next| next.min(goal)));
                    if account.cloud.now() == goal {
                        break;
                    }
                }
            })?;
            // The past keeps up too, or its queue would grow while nobody reads.
            self.read(true, |_| ())?;
        }
        Ok(self.now() >= goal)
    }

    pub fn reset(&mut self) -> Result<(), Outage> {
        let cloud = (self.outset)().map_err(|errors| Outage(errors.to_string()))?;
        let mut account = Account::new(cloud, Records::default());
        self.store.reset(&mut account).inspect_err(|error| self.spoilt = Some(error.clone().into()))?;
        self.events = Journal::default();
        self.go_on_from(account);
        self.commit()
    }

    fn transact<T>(&mut self, change: impl FnOnce(&mut Account) -> T) -> Result<T, Outage> {
        self.recover()?;
        let outcome = survive(|| {
            let value = change(&mut self.account);
            self.account.settle();
            self.commit().map(|()| value)
        });
        outcome.flatten().inspect_err(|outage| self.spoilt = Some(outage.clone()))
    }

    fn commit(&mut self) -> Result<(), Outage> {
        self.store.commit(&mut self.account)?;
        self.account.take_events().into_iter().for_each(|event| self.events.push(event));
        Ok(())
    }

    /// Goes back to what is stored, if the account is spoilt.
    fn recover(&mut self) -> Result<(), Outage> {
        let Some(Outage(cause)) = &self.spoilt else { return Ok(()) };
        let lost = || Outage(format!("the state may be half changed, so POST /_plimsoll/reset or restart: {cause}"));
        let account = self.store.load()?.ok_or_else(lost)?;
        self.go_on_from(account);
        Ok(())
    }

    fn go_on_from(&mut self, account: Account) {
        self.clock = Clock::starting_at(account.cloud.now(), self.clock.speed);
        self.account = account;
        self.lag = self.lag.take().map(|lag| Lag::behind(&self.account, lag.length));
        self.spoilt = None;
    }
}

impl From<Diagnostic> for Outage {
    fn from(error: Diagnostic) -> Self {
        Self(error.message)
    }
}

fn survive<T>(work: impl FnOnce() -> T) -> Result<T, Outage> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Outage(format!("plimsoll met a bug of its own; please report it: {}", text.unwrap_or_default()))
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use plimsoll_catalog::Catalog;
    use plimsoll_cloud::Settings;
    use plimsoll_model::Region;

    use super::*;
    use crate::records::Shelf;

    const SHELF: Shelf<u32> = Shelf::named("numbers");

    /// A keeper that has put 1, and then failed just after putting 2.
    fn after_a_panic(folder: Option<PathBuf>) -> Keeper {
        let outset = || Ok(Cloud::new(Arc::new(Catalog::for_region(&Region::from("us-east-1"))?), Settings::default()));
        let mut keeper = Keeper::open(Box::new(outset), folder, Speed::STOPPED).expect("it opens");
        let put = |number| {
            move |account: &mut Account| {
                account.records.put(&SHELF, "key", &number);
                assert_eq!(number, 1, "half way");
                Ok::<(), ()>(())
            }
        };
        assert_eq!(keeper.write(put(1)), Ok(Ok(())));
        assert!(keeper.write(put(2)).is_err_and(|Outage(cause)| cause.contains("half way")));
        keeper
    }

    fn number(keeper: &mut Keeper) -> Result<Option<u32>, Outage> {
        keeper.read(false, |account| account.records.get(&SHELF, "key"))
    }

    #[test]
    fn after_a_panic_the_stored_state_is_served() {
        let folder = tempfile::tempdir().expect("a folder");
        assert_eq!(number(&mut after_a_panic(Some(folder.path().to_owned()))), Ok(Some(1)));
    }

    #[test]
    fn after_a_panic_with_nothing_stored_nothing_is_served_until_a_reset() {
        let mut keeper = after_a_panic(None);
        assert!(number(&mut keeper).is_err_and(|Outage(cause)| cause.contains("/_plimsoll/reset")));
        assert_eq!(keeper.reset(), Ok(()));
        assert_eq!(number(&mut keeper), Ok(None));
    }
}
