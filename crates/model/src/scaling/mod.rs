//! Scaling policies, alarms and schedules, for groups and for services.
