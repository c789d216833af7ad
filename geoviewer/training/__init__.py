"""Training the networks and measuring them."""
