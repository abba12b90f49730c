"""The audit of a cross section, from the scores that its result keeps."""
