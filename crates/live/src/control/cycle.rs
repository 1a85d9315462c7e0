//! The controller's life: the start, a cycle every few seconds, and the hand-back.

use std::time::Duration;

use futures_util::FutureExt;
use plimsoll_model::{Diagnostic, Errors, Seconds, Time};

use super::basis::Basis;
use super::event::{Event, Said};
use super::post::{Context, Post, Role};
use super::record::Recorder;
use super::{Settings, chosen};
use crate::custody::Custody;
use crate::stop::Stop;
use crate::telemetry::Telemetry;
use crate::{Aws, Reader};

const BUSY: Seconds = Seconds(5);
const AT_REST: Seconds = Seconds(15);
/// `--once` sees a move through, and the planner gives one up before this.
const ONCE_LIMIT: Seconds = Seconds::minutes(20);

pub struct Controller<'a> {
    context: Context<'a>,
    reader: Reader,
    basis: Basis,
    posts: Vec<Post>,
    recorder: Option<Recorder<'a>>,
    stop: Stop,
}

impl<'a> Controller<'a> {
    /// `None` if a signal comes first. It listens from the outset, as a container's first process would lose an earlier one.
    pub async fn start(aws: &'a Aws, settings: &'a Settings) -> Result<Option<Self>, Errors> {
        let mut stop =
            Stop::listen().map_err(|error| Diagnostic::unusable(format!("cannot listen for signals: {error}")))?;
        let mut reader = Reader::new(aws, &settings.cluster);
        let opening = stop.unless_asked(async {
            let view = reader.read().await?;
            let context = Context { aws, settings, telemetry: Telemetry::new(&aws.clock), said: Said::default() };
            let chosen = chosen(view, &settings.providers)?;
            let (basis, mut posts) = (Basis::read(aws, view, &settings.types).await?, Vec::new());
            for (provider, group) in chosen {
                posts.push(Post::open(&context, view, &basis, provider, group).await?);
            }
            Ok::<_, Errors>((context, basis, posts))
        });
        let Some((context, basis, posts)) = Box::pin(opening).await.transpose()? else { return Ok(None) };
        let listens_on = match settings.listen {
            Some(address) => Some(context.telemetry.listen(address).await?),
            None => None,
        };
        let (cluster, version) = (reader.view().cluster.cluster_name.clone(), env!("CARGO_PKG_VERSION"));
        context.voice(None).say(&Event::Started { cluster, version, listens_on });
        let recorder = settings.recording.as_ref().map(|recording| Recorder::new(recording, &aws.region));
        Ok(Some(Self { context, reader, basis, posts, recorder, stop }))
    }

    /// Only under `--once` does a failed cycle end the run.
    pub async fn run(&mut self) -> Result<(), Errors> {
        let Context { aws, settings, .. } = self.context;
        let (clock, limit) = (&aws.clock, settings.stop_after.or(settings.once.then_some(ONCE_LIMIT)));
        let end = limit.map(|limit| clock.uptime().saturating_add(Duration::from_secs(limit.0)));
        loop {
            let began = clock.uptime();
            let outcome = self.cycle().await;
            self.context.telemetry.metrics.count_cycle(
                outcome.is_ok(),
                clock.uptime().saturating_sub(began),
                &aws.calls(),
            );
            // Unless it waits to see, no run under `--once` would ever clear up after one that was killed.
            let awaits_lease = outcome.is_ok() && self.posts.iter().any(Post::doubts_the_holder);
            let is_done = settings.once && !awaits_lease && !self.posts.iter().any(Post::is_mid_move);
            if is_done || self.stop.is_asked || end.is_some_and(|end| clock.uptime() >= end) {
                return if settings.once { outcome } else { Ok(()) };
            }
            let now = clock.now();
            let next = if outcome.is_ok() { self.next_cycle(now) } else { now.next_tick(BUSY) };
            if self.stop.unless_asked(clock.sleep(next - now)).await.is_none() {
                return Ok(());
            }
        }
    }

    pub async fn finish(mut self) -> Result<(), Errors> {
        let mut errors = Vec::new();
        for post in &mut self.posts {
            errors.extend(post.release(&self.context).await.err().map(Diagnostic::from));
        }
        for post in &self.posts {
            let voice = self.context.voice(Some(post));
            post.station.iter().for_each(|station| station.account_for_instances(self.context.telemetry.start, voice));
        }
        let voice = self.context.voice(None);
        errors.extend(self.recorder.and_then(|mut recorder| recorder.save().map(|saved| voice.say(&saved)).err()));
        voice.say(&Event::Stopped);
        if errors.is_empty() { Ok(()) } else { Err(Errors(errors)) }
    }

    /// A provider that fails holds up no other.
    async fn cycle(&mut self) -> Result<(), Errors> {
        let (mut outcome, mut ready) = (Ok(()), Vec::new());
        for (position, post) in self.posts.iter_mut().enumerate() {
            let kept = post.keep(&self.context).await;
            ready.extend((kept.is_ok() && post.role != Role::StandingBy).then_some(position));
            outcome = outcome.and(post.report(&self.context, kept));
        }
        if ready.is_empty() {
            return outcome;
        }
        self.read().await.inspect_err(|errors| self.context.voice(None).fail(errors))?;
        if self.stop.is_asked {
            return outcome;
        }
        self.record();
        for position in ready {
            let (before, rest) = self.posts.split_at_mut(position);
            let Some((post, after)) = rest.split_first_mut() else { break };
            let work = post.work(&self.context, &mut self.reader, &self.basis);
            let worked = holding(before.iter_mut().chain(after), work).await;
            outcome = outcome.and(post.report(&self.context, worked));
        }
        outcome
    }

    /// Reading a large cluster can outlast a lease, and the time that a stopping task is given.
    async fn read(&mut self) -> Result<(), Errors> {
        let Self { context, reader, basis, posts, stop, .. } = self;
        let is_steered = posts.iter().any(|post| post.charge().is_some_and(Custody::is_buying));
        let reading = stop.unless_asked(async {
            let view = reader.read().await?;
            if !is_steered && let Err(errors) = basis.keep_fresh(context.aws, view).await {
                context.voice(None).fail(&errors);
            }
            Ok(())
        });
        holding(posts.iter_mut(), reading).await.unwrap_or(Ok(()))
    }

    fn record(&mut self) {
        let voice = self.context.voice(None);
        match self.recorder.as_mut().map(|recorder| recorder.see(self.reader.view())) {
            Some(Ok(Some(saved))) => voice.say(&saved),
            Some(Err(error)) => voice.fail(&error),
            Some(Ok(None)) | None => {}
        }
    }

    fn next_cycle(&self, now: Time) -> Time {
        let wanted = self.posts.iter().filter_map(|post| {
            let station = post.station.as_ref()?;
            if station.is_busy(post.charge()) { Some(now) } else { station.wake_at }
        });
        let latest = now + (AT_REST - BUSY);
        wanted.min().map_or(latest, |at| (at - Seconds(1)).clamp(now, latest)).next_tick(BUSY)
    }
}

/// Keeps hold of these posts' groups while `work` runs.
async fn holding<'a, T: 'a>(posts: impl Iterator<Item = &'a mut Post>, work: impl Future<Output = T> + 'a) -> T {
    let held = posts.filter(|post| post.role == Role::Acting).filter_map(|post| post.custody.as_mut());
    held.fold(work.boxed_local(), |work, custody| custody.during(work).boxed_local()).await
}
