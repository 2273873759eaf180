"""CARMA: autoregressive moving averages in continuous time, fitted by the exact linear filter."""
