mod aws;
mod identity;
mod setup;
