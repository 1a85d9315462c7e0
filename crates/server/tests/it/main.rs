mod aws;
mod identity;
