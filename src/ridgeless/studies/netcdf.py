"""Writes datasets as netCDF-4, which is HDF5 with a dimension scale for each axis.

h5netcdf, which reads the files, takes several times as long to write a study's many small arrays.
"""

import h5py
import xarray as xr

# The format's own words for an axis that has no labels.
_UNLABELLED = "This is a netCDF dimension but not a netCDF variable."


def write_group(file: h5py.File, name: str, dataset: xr.Dataset) -> None:
    """Add a dataset of plain numbers to a file that was made with `track_order`."""
    group = file.create_group(name, track_order=True)
    group.attrs.update(dataset.attrs)
    stored = {}
    for key, variable in dataset.variables.items():
        stored[key] = group.create_dataset(key, data=variable.values, track_order=True)
        stored[key].attrs.update(variable.attrs)
    for dimension, size in dataset.sizes.items():
        if dimension in stored:
            stored[dimension].make_scale(dimension)
        else:
            stored[dimension] = group.create_dataset(dimension, (size,), ">f4", track_order=True)
            stored[dimension].make_scale(f"{_UNLABELLED}{size:10}")
    for key, variable in dataset.variables.items():
        if key not in dataset.dims:
            for axis, dimension in zip(stored[key].dims, variable.dims, strict=True):
                axis.attach_scale(stored[dimension])
