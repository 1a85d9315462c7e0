mod aws;
mod clusters;
mod groups;
mod identity;
mod providers;
mod scaling;
mod setup;
mod workloads;
