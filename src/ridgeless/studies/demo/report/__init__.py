"""The demo's words, picture and page."""
