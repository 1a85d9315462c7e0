mod aws;
mod groups;
mod identity;
mod setup;
