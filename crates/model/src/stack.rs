//! The resources of a deployment that bear on capacity.
