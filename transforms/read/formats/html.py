"""A page a file, or a page a row in any table."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from ...engine.arrays import TEXT, whole
from ..columns import fold
from ..pages import IN_UTF_8, PAGE_COLUMNS, Page, page_of, require_libraries
from ..reading import DETAIL, REASON, Reading, Rejected, Row
from ..unpacking import open_unpacked
from ..values import text_array

_PAGES_IN_A_TABLE = 20
"""Few, since a check or a preview waits for the first table. Later ones have ten times as many."""


def read_html(reading: Reading) -> Iterator[pa.Table]:
    if reading.start:
        return
    expect_pages(reading)
    options, name = reading.options, reading.file.name
    with open_unpacked(reading.file, reading.archive) as file:
        content = file.read(options.max_row_bytes + 1)
    if len(content) > options.max_row_bytes:
        yield from reading.tables([reading.too_large(name)])
        return
    named = None if options.encoding == "utf-8" else f"text/html; charset={options.encoding}"
    yield from page_tables(reading, [page_of(content, named, options, name)])


def expect_pages(reading: Reading) -> None:
    require_libraries()
    if len(reading.selection.texts) > 1:
        raise reading.refuse("holds web pages, which have one text each, and a pair needs two.")
    others = reading.selection.others
    reading.absent = {name for name, own in others.items() if fold(own) not in PAGE_COLUMNS}
    reading.present.update(reading.others)
    reading.available.update(dict.fromkeys(PAGE_COLUMNS, False))
    reading.has_names = True


def page_tables(reading: Reading, pages: Iterable[Page | Rejected]) -> Iterator[pa.Table]:
    fields = ["text", *(fold(reading.selection.others[name]) for name in reading.others)]
    rows: list[Row] = []
    found, wanted = 0, _PAGES_IN_A_TABLE
    for page in pages:
        rows.append(page if isinstance(page, Rejected) else [getattr(page, f) for f in fields])
        found += isinstance(page, Page)
        if found == wanted or len(rows) == 100 * _PAGES_IN_A_TABLE:
            yield from reading.tables(rows)
            rows, found, wanted = [], 0, 10 * _PAGES_IN_A_TABLE
    yield from reading.tables(rows)


def with_main_texts(reading: Reading, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """For `input.html_column`, which was read as the text."""
    require_libraries()
    for table in tables:
        for start in range(0, len(table), _PAGES_IN_A_TABLE):
            yield _extracted(reading, table.slice(start, _PAGES_IN_A_TABLE))


def _extracted(reading: Reading, table: pa.Table) -> pa.Table:
    name = table.column_names[0]
    columns = {n: whole(table[n]) for n in table.column_names}
    for mark in (REASON, DETAIL):
        columns.setdefault(mark, pa.nulls(len(table), TEXT))
    texts, reasons, details = (columns[n].to_pylist() for n in (name, REASON, DETAIL))
    for row, html in enumerate(texts):
        if html and not reasons[row]:
            if len(content := html.encode()) <= reading.options.max_row_bytes:
                page = page_of(content, IN_UTF_8, reading.options, html[:1000])
            else:
                page = reading.too_large(html)
            if isinstance(page, Rejected):
                texts[row], details[row], reasons[row] = page
            else:
                texts[row] = page.text
    changed = {name: texts, REASON: reasons, DETAIL: details}
    return pa.table(columns | {n: text_array(values) for n, values in changed.items()})
