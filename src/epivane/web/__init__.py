"""The app: a page in the browser, on top of the public functions."""
