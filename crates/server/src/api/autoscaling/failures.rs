//! A pool's refusal, in EC2's words.

use plimsoll_cloud::autoscaling::PoolRefusal;
use plimsoll_cloud::ec2::Refusal;
use plimsoll_model::Purchase;

/// The error code and the message.
pub fn in_words(pool: &PoolRefusal, purchase: Purchase) -> (&'static str, String) {
    let PoolRefusal { instance_type, zone, refusal } = pool;
    let code = match refusal {
        Refusal::NoCapacity => "InsufficientInstanceCapacity",
        Refusal::NoReservation => "ReservationCapacityExceeded",
        Refusal::AboveMaxPrice { .. } => "SpotMaxPriceTooLow",
        Refusal::NotOffered => "Unsupported",
        Refusal::WrongArchitecture { .. } => "InvalidParameterValue",
        Refusal::TemplateDeleted => "InvalidLaunchTemplateId.NotFound",
        Refusal::Quota { .. } => "InstanceLimitExceeded",
    };
    let message = match refusal {
        Refusal::NoCapacity if purchase == Purchase::Spot => {
            "There is no Spot capacity available that matches your request.".to_owned()
        }
        Refusal::NoCapacity => format!(
            "We currently do not have sufficient {instance_type} capacity in the Availability Zone you requested \
             ({zone})."
        ),
        Refusal::AboveMaxPrice { price, max } => format!(
            "Your Spot request price of {} is lower than the minimum required Spot request fulfillment price of {}.",
            max.dollars(),
            price.dollars()
        ),
        _ => format!("{pool}."),
    };
    (code, message)
}
