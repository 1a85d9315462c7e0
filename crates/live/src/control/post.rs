//! This copy's role for one provider: observing it, acting on it, or standing by.

use plimsoll_model::{Errors, GroupName, ProviderName, Seconds};
use plimsoll_planner::Mode;

use super::Settings;
use super::basis::Basis;
use super::event::{Event, Said, Voice};
use super::station::{self, Station};
use super::watch::Refusals;
use crate::custody::{self, Custody, Standing, Terms};
use crate::telemetry::{Log, Telemetry};
use crate::{Aws, Reader, View};

const HAND_BACK_ATTEMPTS: u32 = 3;

pub struct Context<'a> {
    pub aws: &'a Aws,
    pub settings: &'a Settings,
    pub telemetry: Telemetry,
    pub said: Said,
}

pub struct Post {
    provider: ProviderName,
    pub custody: Option<Custody>,
    pub role: Role,
    /// Begun afresh in each new role.
    pub station: Option<Station>,
    refusals: Refusals,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Observing,
    Acting,
    StandingBy,
}

impl Context<'_> {
    pub fn voice<'v>(&'v self, post: Option<&'v Post>) -> Voice<'v> {
        self.voice_of(post.map(|post| &post.provider), post.map(|post| post.role))
    }

    /// A line's mode tells whether its decision is carried out.
    fn voice_of<'v>(&'v self, provider: Option<&'v ProviderName>, role: Option<Role>) -> Voice<'v> {
        let mode = match self.settings.charge.as_ref().filter(|_| role != Some(Role::Observing)).map(|it| it.mode) {
            None => "observe",
            Some(Mode::Assist) => "assist",
            Some(Mode::Own) => "own",
        };
        Voice { log: Log { telemetry: &self.telemetry, mode, provider }, said: &self.said, now: self.aws.clock.now() }
    }
}

impl Post {
    pub async fn open(
        context: &Context<'_>,
        view: &View,
        basis: &Basis,
        provider: ProviderName,
        group: GroupName,
    ) -> Result<Self, Errors> {
        let (Context { aws, settings, .. }, voice) = (context, context.voice_of(Some(&provider), None));
        let custody = if let Some(charge) = &settings.charge {
            let (cluster, table, timer) =
                (view.cluster.cluster_name.clone(), charge.table.clone(), charge.timer.clone());
            let terms = Terms { cluster, provider: provider.clone(), group, mode: charge.mode, table, timer };
            Some(Custody::open(Aws::clone(aws), terms).await?)
        } else {
            match custody::refusal(aws, &provider, &group).await {
                Ok(refusal) => refusal.into_iter().for_each(|cause| voice.say(&Event::Unmanageable { cause })),
                Err(error) => voice.fail(&error),
            }
            None
        };
        if !Station::new(&provider, view, basis, settings)?.mirror.can_steer() && !settings.types.is_empty() {
            voice.say(&Event::CannotSteer);
        }
        let role = if custody.is_some() { Role::StandingBy } else { Role::Observing };
        Ok(Self { provider, custody, role, station: None, refusals: Refusals::default() })
    }

    pub fn charge(&self) -> Option<&Custody> {
        self.custody.as_ref().filter(|_| self.role == Role::Acting)
    }

    pub fn is_mid_move(&self) -> bool {
        self.station.as_ref().zip(self.charge()).is_some_and(|(station, custody)| station.is_mid_move(custody))
    }

    pub fn doubts_the_holder(&self) -> bool {
        self.role == Role::StandingBy && self.custody.as_ref().is_some_and(Custody::doubts_the_holder)
    }

    pub async fn keep(&mut self, context: &Context<'_>) -> Result<(), Errors> {
        let Some(custody) = &mut self.custody else { return Ok(()) };
        let (standing, voice) = (custody.keep().await, context.voice_of(Some(&self.provider), None));
        if let Some(alarm) =
            self.refusals.alarm(standing.as_ref().err(), voice.now).filter(|_| self.role == Role::Acting)
        {
            self.role = Role::Observing;
            self.station = None;
            station::give_up(custody, alarm, voice).await?;
        }
        let (role, event) = match standing? {
            Standing::Holding => (Role::Acting, None),
            Standing::Standby { holder } => (Role::StandingBy, Some(Event::StandingBy { holder })),
            Standing::Retired { why } => (Role::Observing, Some(Event::Retired { cause: why })),
        };
        self.pass_on_notes(context);
        if std::mem::replace(&mut self.role, role) != role {
            self.station = None;
        }
        event.inspect(|event| context.voice(Some(self)).say_once(event));
        Ok(())
    }

    pub async fn work(&mut self, context: &Context<'_>, reader: &mut Reader, basis: &Basis) -> Result<(), Errors> {
        let (settings, voice) = (context.settings, context.voice_of(Some(&self.provider), Some(self.role)));
        let station = match &mut self.station {
            Some(station) => station,
            none => none.insert(Station::new(&self.provider, reader.view(), basis, settings)?),
        };
        station.refresh(reader.view(), basis, settings)?;
        match self.custody.as_mut().filter(|_| self.role == Role::Acting) {
            Some(custody) => station.act(custody, reader, settings, &context.aws.clock, voice).await?,
            None => station.observe(reader.view(), voice),
        }
        Ok(())
    }

    pub fn report(&mut self, context: &Context<'_>, outcome: Result<(), Errors>) -> Result<(), Errors> {
        self.pass_on_notes(context);
        let metrics = &context.telemetry.metrics;
        metrics.show_acting(&self.provider, self.charge().is_some_and(Custody::may_write));
        metrics.show_fleet(&self.provider, self.station.as_ref().map(|station| station.mirror.snapshot()));
        outcome.inspect_err(|errors| context.voice(Some(self)).fail(errors))
    }

    fn pass_on_notes(&mut self, context: &Context<'_>) {
        let log = context.voice_of(Some(&self.provider), None).log;
        self.custody.iter_mut().flat_map(Custody::take_notes).for_each(|note| log.write(&note, &note.to_string()));
    }

    pub async fn release(&mut self, context: &Context<'_>) -> crate::Result<()> {
        let Some(custody) = &mut self.custody else { return Ok(()) };
        let mut outcome = custody.release().await;
        for _ in 1..HAND_BACK_ATTEMPTS {
            if outcome.is_err() {
                context.aws.clock.sleep(Seconds(2)).await;
                outcome = custody.release().await;
            }
        }
        self.pass_on_notes(context);
        outcome
    }
}
