"""Runs score.py, the manual's lines, on Spark's own copy of rows.json in several partitions."""

import json
import runpy
from pathlib import Path

from pyspark.sql import SparkSession

spark = (
    SparkSession.builder.master("local[2]")
    .config("spark.ui.enabled", "false")
    .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1")  # for a short life
    .config("spark.sql.execution.arrow.maxRecordsPerBatch", 300)
    .config("spark.sql.files.maxPartitionBytes", "8k")  # a file's second half is then empty
    .getOrCreate()
)
header, rows = json.loads(Path("rows.json").read_text())
rows = [[at, *(None if cell == "" else cell for cell in row)] for at, row in enumerate(rows)]
table = spark.createDataFrame(rows, ["id", *header]).selectExpr(
    "*",
    "timestamp_seconds(id) as seen",
    "cast(id / 8 as decimal(9, 3)) as paid",
    "array(id) as tags",
)
table.repartition(3).write.parquet("customers")

manual = runpy.run_path("score.py", run_name="__main__")

sizes = manual["rows"].rdd.glom().map(len).collect()
assert 0 in sizes and sum(size > 300 for size in sizes) == 3, sizes
spark.read.parquet("scored").write.partitionBy("coast").parquet("by_coast")
spark.stop()
