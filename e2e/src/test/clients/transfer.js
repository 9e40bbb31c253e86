// Transfers money on one connection until its input ends, and fails at any error.
// Prints how many transfers it has made, and the milliseconds of the slowest.
const mysql = require("mysql2/promise");
const { setTimeout: sleep } = require("node:timers/promises");

const [port, password, database, firstToken, perSecond] = process.argv.slice(2);
const input = process.stdin.resume();

async function main() {
  const connection = await mysql.createConnection({
    host: "127.0.0.1",
    port,
    user: "app",
    password,
    database,
    allowPublicKeyRetrieval: true,
  });
  await connection.query("SET @first = ?", [Number(firstToken)]);
  let [count, longest, due] = [0, 0, performance.now()];
  while (!input.readableEnded) {
    await sleep(Math.max(0, due - performance.now()));
    const started = performance.now();
    due = Math.max(due + 1000 / perSecond, started - 100);
    const [payer, payee] = [1, 501].map(
      (first) => first + Math.floor(Math.random() * 500),
    );
    await connection.beginTransaction();
    await connection.execute(
      "UPDATE account SET balance = balance - 1 WHERE id = ?",
      [payer],
    );
    await connection.execute(
      "UPDATE account SET balance = balance + 1 WHERE id = ?",
      [payee],
    );
    await connection.execute(
      "INSERT INTO transfer VALUES (NULL, @first + ?, ?, ?, 1)",
      [count, payer, payee],
    );
    await connection.commit();
    count++;
    longest = Math.max(longest, performance.now() - started);
  }
  console.log(count, Math.round(longest));
  await connection.end();
}

main();
