"""The map: a viewport, cached tiles, the layers painted over them and the tools that act on them."""
