"""A small file costs little, whatever it unpacks to."""

import gzip
import json
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

from gnb.errors import BadTable
from gnb.tables import delimited, workbook
from gnb.tables.limits import BATCH_BYTES, BATCH_CELLS, MAX_COLUMNS, MAX_ROW_BYTES
from gnb.tables.options import ReadOptions
from gnb.tables.reading import open_table
from tests.support import GNB

MIB = 1 << 20
CSV = "x,y\n" + "1.5,a\n2.5,b\n" * 40
JSONL = '{"x": 1.5, "y": "a"}\n' * 81
LONG_ROW = "is past the limit of 8 MiB for one row"
LONG_GAP = "starts a run of empty rows"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's process limits")

# A process's peak starts at its parent's, so a small one stands between the tests and `gnb`.
MEASURE = """
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)
sys.exit(code)
"""


def refusal(file, most_mib=500):
    """Return the message with which a real `gnb train` refuses a file, in little memory."""
    train = [GNB, "train", file, "--target", "y", "--registry", file.parent / "models"]
    done = subprocess.run([sys.executable, "-c", MEASURE, *train], capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    assert int(done.stdout) < most_mib
    return done.stderr


def batches(file, **options):
    with open_table(file, ["y"], ReadOptions(**options)) as table:
        return [batch.columns for batch in table.batches()]


def column(file, position, **options):
    return [cell for each in batches(file, **options) for cell in each[position].to_pylist()]


def inflating(path, start, repeated):
    """Write a gzip file of `start`, then 2 GiB of `repeated`."""
    member = gzip.compress(repeated.encode() * (4 * MIB // len(repeated)))
    path.write_bytes(gzip.compress(start.encode()) + member * 512)
    return path


INFLATING = {
    "cell": ("csv", CSV + "1,", "a", f"line 82 {LONG_ROW}"),
    "header": ("csv", "x,y", "a", f"line 1 {LONG_ROW}"),
    "unclosed quote": ("csv", CSV + '1,"', "2,b\n", f"line 82 {LONG_ROW}"),
    "only separators": ("csv", "", ",", f"line 1 {LONG_ROW}"),
    "spaces": ("txt", CSV.replace(",", " ") + "1 ", "a", f"line 82 {LONG_ROW}"),
    "padding among spaces": ("txt", CSV.replace(",", " "), " ", f"line 82 {LONG_ROW}"),
    "JSON": ("jsonl", JSONL + '{"y": "', "a", f"line 82 {LONG_ROW}"),
    "only line ends": ("csv", "", "\n", f"line 1 {LONG_GAP}"),
    "line ends": ("csv", CSV, "\n", f"line 82 {LONG_GAP}"),
    "blank lines": ("csv", CSV, " \n", f"line 82 {LONG_GAP}"),
    "empty rows": ("csv", CSV, ",\n", f"line 82 {LONG_GAP}"),
    "long blank lines": ("jsonl", JSONL, " " * 9999 + "\n", f"line 82 {LONG_GAP}"),
    "line ends in JSON": ("jsonl", JSONL, "\n", f"line 82 {LONG_GAP}"),
    "prose": ("csv", CSV, "so it goes\n", "line 82 has 1 cells"),
    "workbook": ("xlsx", "PK\x03\x04", "a", "that a workbook of its size may take"),
}


@linux_only
@pytest.mark.parametrize(
    ("kind", "start", "repeated", "message"), INFLATING.values(), ids=INFLATING
)
def test_a_gzip_that_inflates_hugely_is_refused(tmp_path, kind, start, repeated, message):
    assert message in refusal(inflating(tmp_path / f"t.{kind}.gz", start, repeated))


@pytest.mark.parametrize("start", ["x,y\n", CSV])
def test_a_body_with_a_cell_of_20_mb_is_refused_with_its_line(start):
    line = start.count("\n") + 1
    with pytest.raises(BadTable, match=f"The body, line {line} {LONG_ROW}"):
        batches(f"{start}1,{'a' * 20_000_000}\n2,b\n".encode())


@pytest.mark.parametrize("rows_before", [0, 500])
@pytest.mark.parametrize("encoding", ["utf_8", "utf_16"])
def test_a_row_at_the_limit_is_read_and_no_other_is_lost(monkeypatch, rows_before, encoding):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 512)
    document = "é\n" * ((MAX_ROW_BYTES - 5) // 3)
    before = "".join(f"{at},a\n" for at in range(rows_before))
    body = f'x,y\n{before}7,"{document}"\n8,b\n'.encode(encoding)

    assert column(body, 0, encoding=encoding) == [*map(str, range(rows_before)), "7", "8"]


def test_the_widest_table_is_read_and_a_wider_row_is_refused():
    header = ",".join(["y", *(f"x{at}" for at in range(1, MAX_COLUMNS))])
    row = ",".join(["-1.2345678901234567e-100"] * MAX_COLUMNS)

    assert len(column(f"{header}\n{row}\n{row}\n".encode(), MAX_COLUMNS - 1)) == 2
    with pytest.raises(BadTable, match="1,000,001 columns"):
        batches(("x,y\n" + "1,a\n" * 20 + "1," * 1_000_000).encode())


@pytest.mark.parametrize(("empty", "count"), [(",\n", 1_048_576), (" \n", 150_000)])
def test_a_gap_within_the_limit_is_skipped(empty, count):
    assert len(column((CSV + empty * count + "3,a\n").encode(), 0)) == 81


def json_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_json_batches_are_bounded_in_cells_and_bytes(tmp_path):
    wide = [{f"x{at}": 1 for at in range(1000)}, *[{"x0": 1}] * 2000]
    long = [{"y": "a" * MIB}] * 40

    sizes = [len(each[0]) for each in batches(json_lines(tmp_path / "t.jsonl", wide))]
    assert sum(sizes) == 2001 and max(sizes) * 1000 <= BATCH_CELLS
    sizes = [len(each[0]) for each in batches(json_lines(tmp_path / "t.jsonl", long))]
    assert sum(sizes) == 40 and max(sizes) * MIB <= BATCH_BYTES


def test_json_keys_are_counted_as_they_come(tmp_path):
    with pytest.raises(BadTable, match="up to line 10001, has 10,001 columns"):
        batches(json_lines(tmp_path / "t.jsonl", ({f"x{at}": 1} for at in range(20_000))))


def test_nested_objects_keep_their_type_unless_their_keys_all_differ(tmp_path):
    rows = [{"same": {"a": [at]}, "own": [{f"k{at}": 1}]} for at in range(2000)]
    file = json_lines(tmp_path / "t.jsonl", rows)

    assert (column(file, 0)[7], column(file, 1)[7]) == ({"a": [7]}, '[{"k7":1}]')


def xlsx(path, **strays):
    """Write a sheet for each name, with a stray cell at any given place. `Data` has the table."""
    with xlsxwriter.Workbook(path) as book:
        for name, stray in strays.items():
            sheet = book.add_worksheet(name)
            rows = CSV.splitlines() if name == "Data" else ["Please cite us"]
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row.split(","))
            if stray:
                sheet.write(stray, "stray")
    return path


@linux_only
@pytest.mark.parametrize("stray", ["CQ1048576", "XFD1048576"])
def test_a_stray_cell_far_from_the_table_is_refused_with_its_sheet(tmp_path, stray):
    message = refusal(xlsx(tmp_path / "t.xlsx", Data=stray), most_mib=250)

    assert "t.xlsx, sheet 'Data' needs more than" in message and "stray cell" in message


@linux_only
def test_a_stray_cell_on_another_sheet_does_not_keep_the_table_from_being_read(tmp_path):
    after = xlsx(tmp_path / "after.xlsx", Data=None, Notes="CQ1048576")
    before = xlsx(tmp_path / "before.xlsx", Notes="CQ1048576", Data=None)

    assert column(after, 1) == column(before, 1, sheet="data") == ["a", "b"] * 40
    with pytest.raises(BadTable, match=r"sheet 'Notes' needs more.*--sheet"):
        batches(before)


def ods(path, rows, columns):
    office, table = (f"urn:oasis:names:tc:opendocument:xmlns:{x}:1.0" for x in ("office", "table"))
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{office}" xmlns:table="{table}">'
            f'<table:table table:name="Data"><table:table-row table:number-rows-repeated="{rows}">'
            f'<table:table-cell table:number-columns-repeated="{columns}" office:value="1.5" '
            'office:value-type="float"/></table:table-row></table:table></office:document-content>',
        )
    return path


@linux_only
def test_repeated_cells_are_read_unless_they_are_too_many(tmp_path):
    assert column(ods(tmp_path / "t.ods", 3, 2), 1) == ["1.5"] * 3
    assert "needs more than" in refusal(ods(tmp_path / "t.ods", 1_000_000, 90), most_mib=600)


@linux_only
def test_a_workbook_that_inflates_hugely_is_refused(tmp_path):
    with (
        zipfile.ZipFile(xlsx(tmp_path / "plain.xlsx", Data=None)) as plain,
        zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as file,
    ):
        for name in plain.namelist():
            start, *end = plain.read(name).split(b"<t>a", 1)
            with file.open(name, "w") as part:
                part.writelines([start, b"<t>", *[b"a" * MIB] * 30, *end] if end else [start])

    assert "needs more than" in refusal(tmp_path / "t.xlsx", most_mib=600)


@linux_only
def test_a_workbook_that_takes_too_long_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "CPU_SECONDS", 1)
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet().write_row(1_048_575, 0, [1] * 10_000)

    with pytest.raises(BadTable, match="or 1 s that a workbook"):
        batches(tmp_path / "t.xlsx")


def parquet(path, cells, **options):
    pyarrow.parquet.write_table(pa.table({"y": cells}), path, compression="zstd", **options)
    return path


@pytest.mark.parametrize(("store_schema", "nested"), [(True, False), (False, False), (False, True)])
def test_a_long_text_that_parquet_repeats_is_refused(tmp_path, store_schema, nested):
    cells = pa.DictionaryArray.from_arrays([0] * 2_000, ["a" * MIB])
    if nested:
        cells = pa.StructArray.from_arrays([cells], ["text"])
    file = parquet(tmp_path / "t.parquet", cells, store_schema=store_schema)

    with pytest.raises(BadTable, match="unpacks to more than"), open_table(file) as table:
        for batch in table.batches():
            assert batch.columns[0].nbytes < 100 * MIB


def test_parquet_that_declares_too_many_cells_is_refused_unread(tmp_path):
    cells = pa.chunked_array([pa.nulls(1 << 26)] * 8)
    file = parquet(tmp_path / "t.parquet", cells, max_rows_per_page=1 << 20)

    with pytest.raises(BadTable, match="unpacks to more than"), open_table(file):
        pass


def test_a_parquet_cell_of_20_mb_is_refused_with_its_row(tmp_path):
    file = parquet(tmp_path / "t.parquet", ["a", "b", "c" * 20_000_000], row_group_size=2)

    with pytest.raises(BadTable, match=f"row 3 {LONG_ROW}"):
        batches(file)


@pytest.mark.parametrize("fault", ["", "1,a,9\n"], ids=["left half way", "failed"])
def test_a_reader_is_stopped_before_python_is(tmp_path, fault):
    (tmp_path / "t.csv").write_text(CSV + fault + "1.5,a\n" * 2_000_000, "utf_16")
    script = """
import atexit, contextlib, pathlib, sys
atexit.register(lambda: print(len(arrow_csv._callbacks)))  # the first registered runs last
from gnb.tables import arrow_csv, reading
with contextlib.suppress(reading.BadTable), reading.open_table(pathlib.Path(sys.argv[1])) as table:
    batches = table.batches()
    next(batches)
"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "t.csv"], capture_output=True)

    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, b"0", b"")


@linux_only
@pytest.mark.parametrize("command", ["predict", "evaluate"])
def test_a_narrow_file_for_many_classes_is_scored_in_little_memory(registry, tmp_path, command):
    rows = [[at // 2 + at % 2 / 4, f"c{at // 2}"] for at in range(1_000)]
    registry.train("m", ["x", "y"], rows, "--method", "plain", "--categorical", "y")
    (file := tmp_path / "narrow.csv").write_text("x,y\n" + "1,c1\n" * 150_000)
    words = [GNB, command, "m", file, "--registry", registry.path]

    done = subprocess.run([sys.executable, "-c", MEASURE, *words], capture_output=True, text=True)

    assert done.returncode == 0 and int(done.stdout) < 500, done.stderr
