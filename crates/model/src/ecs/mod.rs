//! Clusters, capacity providers, task definitions and services.
