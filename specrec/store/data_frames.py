"""Data frames in HDF5, column by column, with text as categories."""

import h5py
import pandas as pd

from specrec.store.hdf5 import read_array, read_names, write_arrays, write_names


def write_data_frame(file: h5py.File, name: str, table: pd.DataFrame) -> None:
    group = file.create_group(name, track_order=True)
    for title, column in table.items():
        if pd.api.types.is_numeric_dtype(column):
            write_arrays(group, {str(title): column.to_numpy()}, leading="row")
        else:
            text, home = pd.Categorical(column), group.create_group(title)
            write_names(home, "categories", text.categories)
            write_arrays(home, {"codes": text.codes}, leading="row")


def read_data_frame(file: h5py.File, name: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            title: read_array(column)
            if isinstance(column, h5py.Dataset)
            else pd.Categorical.from_codes(column["codes"][()], read_names(column, "categories"))
            for title, column in file[name].items()
        }
    )
