"""Uses Sluice as a notebook would. It takes HOST:PORT and an API key, and needs an empty database named shop."""

import sys
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from urllib.parse import quote

import pandas
import sqlalchemy
import trino

address, key = sys.argv[1:]
engine = sqlalchemy.create_engine(f"trino://{quote(key, safe='')}@{address}/sluice/shop")


def same(got, want):
    assert got == want, f"got {got!r}, want {want!r}"


# A frame comes back as it was written.
orders = pandas.DataFrame({
    "id": [1, 2, 9007199254740993],
    "note": ["it's ?", "é\n\\", None],
    "total": [0.1 + 0.2, -1e300, None],
    "paid": [True, False, True],
    "day": [date(2026, 3, 4), date(1999, 12, 31), date(2026, 3, 4)],
    "placed": [datetime(2026, 3, 4, 5, 6, 7, 123456), datetime(1969, 12, 31, 23, 59, 59), None],
})
for if_exists in "fail", "replace":
    orders.to_sql("orders", engine, index=False, method="multi", if_exists=if_exists)
    pandas.testing.assert_frame_equal(pandas.read_sql("SELECT * FROM orders ORDER BY id", engine)[orders.columns], orders)

# SQLAlchemy finds the tables, and writes queries for them.
with engine.connect() as connection:
    connection.exec_driver_sql("CREATE VIEW paid AS SELECT id FROM orders WHERE paid")
    found = sqlalchemy.inspect(connection)
    same(found.get_schema_names(), ["information_schema", "shop"])
    same((found.get_table_names(), found.get_view_names()), (["orders"], ["paid"]))
    same(found.get_view_definition("paid"), "SELECT id FROM orders WHERE paid")
    same((found.has_table("orders"), found.has_table("returns")), (True, False))
    table = sqlalchemy.Table("orders", sqlalchemy.MetaData(), autoload_with=connection)
    same([str(table.c[name].type) for name in orders.columns], ["BIGINT", "VARCHAR", "DOUBLE", "BOOLEAN", "DATE", "TIMESTAMP"])
    by_day = sqlalchemy.select(table.c.day, sqlalchemy.func.count()).where(table.c.id.in_([1, 2])).group_by(table.c.day)
    same(connection.execute(by_day.order_by(table.c.day).offset(1).limit(1)).all(), [(date(2026, 3, 4), 1)])
same(len(pandas.read_sql_table("orders", engine)), 3)

many = "SELECT a * 1000 + b AS n, 'some padding' AS s FROM UNNEST(sequence(0, 49)) AS x(a), UNNEST(sequence(0, 999)) AS y(b)"
same(sorted(pandas.read_sql(many, engine).n), list(range(50_000)))

# Each kind of parameter comes back as itself, in both ways of preparing.
values = [
    None, True, -(2**63) + 1, 0.1, float("inf"), Decimal("12.50"), "é'?", b"\x00\xff", date(2026, 3, 4),
    datetime(2026, 3, 4, 5, 6, 7, 123456), datetime(2026, 3, 4, 5, 6, 7, tzinfo=timezone.utc), [1, None], {"k": [1.5]}, (1, "a"),
]
for legacy in True, False:
    cursor = trino.dbapi.connect(f"http://{address}", user=key, legacy_prepared_statements=legacy).cursor()
    same(cursor.execute("SELECT " + ", ".join("?" for _ in values), values).fetchall(), [values])
same(cursor.execute("SELECT INTERVAL '36' HOUR").fetchone(), [timedelta(hours=36)])
same([column.type for column in cursor.describe("SELECT id, note FROM shop.orders")], ["bigint", "varchar"])

try:
    cursor.execute("SELECT\n  idd FROM shop.orders")
except trino.exceptions.TrinoUserError as error:
    same(error.error_location, (2, 3))
else:
    sys.exit("a query with a mistake ran")

print("done")
