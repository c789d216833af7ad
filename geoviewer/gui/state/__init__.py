"""What the window shows and what it is doing, without any widgets."""
