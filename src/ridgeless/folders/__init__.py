"""Output folders, in which a run never loses a file of the user's."""

from ridgeless.folders.locks import exclusive
from ridgeless.folders.output import output_folder, writers

__all__ = ["exclusive", "output_folder", "writers"]
