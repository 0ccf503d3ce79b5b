"""Times flipfast against its baselines and memory bounds.

python benchmarks/run.py              regenerates every table in docs/performance.md, and the chart
python benchmarks/run.py TABLE ...    regenerates only the named tables, and the chart

With BENCH_TRIAL=1, large inputs have 1/100 of their size, and the tables are printed but not written.
"""

import os
import sys
from importlib import import_module

from cases import TABLES


def main(table_names):
    if not set(table_names) <= set(TABLES):
        sys.exit(f"{__doc__}\nThe tables are {', '.join(TABLES)}.")
    # Limit every library to one thread. They read these variables on import, so the imports follow.
    os.environ["OMP_NUM_THREADS"] = os.environ["POLARS_MAX_THREADS"] = "1"
    import chart
    import report
    from inputs import IS_TRIAL
    from timing import measure_case

    for name in table_names or TABLES:
        cases = import_module(f"cases.{name.replace('-', '_')}").iter_cases()
        table = report.format_table(list(map(measure_case, cases)))
        print(f"{name}\n{table}\n", flush=True)
        if not IS_TRIAL:
            report.write_block(name, table)
    if not IS_TRIAL:
        report.write_block("machine", report.describe_machine())
        chart.render_chart()


if __name__ == "__main__":
    main(sys.argv[1:])
