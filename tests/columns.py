"""A small table, and any source's typed columns before they become items."""

from parallel_mining.cluster.job import Job
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.data.readers.tables import read_table

PEOPLE = "Name,Age,Zip,Pet\nAda,30,007,cat\nBo,?,120,\nCy,2.5,120,?\n"


def columns_of(source, **options):
    return read_table(source, ReaderOptions(**options), Job.start()).to_arrow()
