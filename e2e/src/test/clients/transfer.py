"""Transfers money on one connection until its input ends, and fails at any error.

Prints how many transfers it has made, and the milliseconds of the slowest.
"""

import random
import select
import sys
import time

import pymysql

port, password, database, first_token, per_second = sys.argv[1:6]
connection = pymysql.connect(
    host="127.0.0.1", port=int(port), user="app", password=password, database=database
)
cursor = connection.cursor()
cursor.execute("SET @first = %s", (int(first_token),))
count = longest = 0
due = time.monotonic()
while not select.select([sys.stdin], [], [], max(0, due - time.monotonic()))[0]:
    started = time.monotonic()
    due = max(due + 1 / int(per_second), started - 0.1)
    payer, payee = random.randint(1, 500), random.randint(501, 1000)
    cursor.execute("UPDATE account SET balance = balance - 1 WHERE id = %s", (payer,))
    cursor.execute("UPDATE account SET balance = balance + 1 WHERE id = %s", (payee,))
    cursor.execute(
        "INSERT INTO transfer VALUES (NULL, @first + %s, %s, %s, 1)",
        (count, payer, payee),
    )
    connection.commit()
    count += 1
    longest = max(longest, time.monotonic() - started)
print(count, round(longest * 1000))
