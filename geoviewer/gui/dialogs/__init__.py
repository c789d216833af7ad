"""Questions to the user. None blocks: each is shown with `open()` and answers through a callback."""
