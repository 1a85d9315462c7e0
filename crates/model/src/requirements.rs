//! Attribute-based instance type selection.
