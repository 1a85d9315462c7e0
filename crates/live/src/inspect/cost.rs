//! What an instance costs, or why that is not known.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_catalog::{PriceSource, SpotSource, price_caveats};
use plimsoll_model::{Diagnostic, Purchase, Rate, counted};

use super::Inspector;
use crate::view::Instance;

impl Inspector<'_> {
    /// Its list or Spot price, and any Managed Instances fee. The error says why there is none.
    pub(super) fn rate(&self, instance: &Instance) -> Result<Rate, String> {
        let name = instance.instance_type.as_str();
        let machine = match &instance.machine {
            // An external instance, which is not EC2's to bill.
            None if instance.id.as_str().starts_with("mi-") => return Ok(Rate::ZERO),
            None => return Err("EC2 does not show the instance".to_owned()),
            Some(machine) if !["pending", "running"].contains(&machine.state.as_str()) => return Ok(Rate::ZERO),
            Some(machine) => machine,
        };
        let system = self.view.host_of(&instance.id).and_then(|host| host.attributes.get("ecs.os-type"));
        if system.is_some_and(|system| system != "linux") {
            return Err("the catalog has only the prices of Linux".to_owned());
        }
        let unpriced = || format!("the catalog has no price for {name}");
        let kind = self.catalog.get(name).ok_or_else(unpriced)?;
        let rate = if machine.purchase == Purchase::Spot {
            let pool = self.catalog.spot(name, &instance.zone).filter(|pool| pool.source() == SpotSource::History);
            let pool = pool.ok_or_else(|| format!("EC2 gave no Spot price for {name} in {}", instance.zone))?;
            pool.price_at(self.view.read_at)
        } else {
            kind.on_demand_rate().ok_or_else(unpriced)?
        };
        let provider = self.provider_of(instance);
        if let Some(name) = provider.filter(|name| !self.view.providers.contains_key(*name)) {
            return Err(format!("the provider `{name}` is not among the cluster's, and may charge a fee"));
        }
        let is_managed = provider.is_some_and(|provider| self.is_managed(provider));
        Ok(if is_managed { rate + self.cloud.fee_rate(kind).ok_or_else(unpriced)? } else { rate })
    }

    pub(super) fn price_notes(&self) -> Vec<Diagnostic> {
        let mut unknown = BTreeMap::<_, usize>::new();
        for cause in self.view.instances.values().filter_map(|instance| self.rate(instance).err()) {
            *unknown.entry(cause).or_default() += 1;
        }
        let unknown = unknown.into_iter().map(|(cause, count)| {
            Diagnostic::warning(format!("the cost of {} is unknown, as {cause}", counted(count, "instance")))
        });
        let is_listed = |it: &&Instance| it.machine.as_ref().is_some_and(|machine| machine.purchase != Purchase::Spot);
        let listed = self.view.instances.values().filter(is_listed);
        let kinds: Vec<_> = listed.filter_map(|instance| self.catalog.get(instance.instance_type.as_str())).collect();
        let estimated = kinds.iter().filter(|it| it.on_demand.is_some_and(|it| it.source == PriceSource::Estimated));
        let estimated = Vec::from_iter(BTreeSet::from_iter(estimated.map(|kind| kind.name.as_str())));
        let estimate = (!estimated.is_empty())
            .then(|| Diagnostic::warning(format!("the prices of {} are estimates", estimated.join(", "))));
        let stale = estimate.into_iter().chain(price_caveats(kinds));
        let help = "fetch today's with `plimsoll catalog --save FILE`, and pass `--catalog FILE`";
        unknown.chain(stale.map(|note| note.help(help))).collect()
    }
}
