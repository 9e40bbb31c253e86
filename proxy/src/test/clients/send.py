"""Sends one statement with a 2 s read timeout.

Prints how that ended: ok, timeout, or the error's number.
"""

import sys

import pymysql

port, user, password, database, statement = sys.argv[1:6]
connection = pymysql.connect(
    host="127.0.0.1",
    port=int(port),
    user=user,
    password=password,
    database=database,
    read_timeout=2,
)
try:
    connection.cursor().execute(statement)
    print("ok")
except pymysql.MySQLError as error:
    print("timeout" if "timed out" in str(error) else error.args[0])
