"""The three networks, their weights and the device that runs them."""
