// Sends one statement with a 2 s timeout, and prints how that ended: ok, timeout, or the error's number.
// In the form "retry", it sends it again after each timeout.
const mysql = require("mysql2");

const [port, user, password, database, sql, form] = process.argv.slice(2);
const pool = mysql.createPool({
  host: "127.0.0.1",
  port,
  user,
  password,
  database,
});

function send() {
  pool.query({ sql, timeout: 2000 }, (error) => {
    const timedOut = error?.code === "PROTOCOL_SEQUENCE_TIMEOUT";
    if (timedOut && form === "retry") {
      send();
      return;
    }
    console.log(timedOut ? "timeout" : error ? String(error.errno) : "ok");
    process.exit();
  });
}

send();
