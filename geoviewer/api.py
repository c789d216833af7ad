"""The few calls that a script needs."""
