"""Lead-lag effects: the covariance of one series with another moved in time."""
