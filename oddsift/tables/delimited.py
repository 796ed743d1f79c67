from pathlib import Path
import pyarrow as pa
import pyarrow.csv as csv
from .inference import infer_table
from .table import Table


def read_delimited(path: Path, options: object) -> Table:
    names = csv.open_csv(path).schema.names
    types = dict.fromkeys(names, pa.string())
    return infer_table(csv.read_csv(path, convert_options=csv.ConvertOptions(column_types=types)))
