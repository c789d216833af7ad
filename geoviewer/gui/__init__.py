"""The window. Only this package imports Qt, and only from its modules, so importing the package costs nothing."""
