// Sends one statement with a 2 s timeout, and prints how that ended: ok, timeout, or the error's number.
const mysql = require("mysql2");

const [port, user, password, database, sql] = process.argv.slice(2);
const connection = mysql.createConnection({
  host: "127.0.0.1",
  port,
  user,
  password,
  database,
});
connection.query({ sql, timeout: 2000 }, (error) => {
  const timedOut = error?.code === "PROTOCOL_SEQUENCE_TIMEOUT";
  console.log(timedOut ? "timeout" : error ? String(error.errno) : "ok");
  process.exit();
});
