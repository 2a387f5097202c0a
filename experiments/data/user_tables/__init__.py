"""From a user's raw table to a data set."""
