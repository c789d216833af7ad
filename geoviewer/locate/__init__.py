"""The steps that place a photo, and the pipeline that joins them."""
