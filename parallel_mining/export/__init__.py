"""Writing results to files and tables."""

from parallel_mining.export.outputs import check_output as check_output
