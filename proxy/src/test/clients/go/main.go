// Sends one statement with a 2 s read timeout, and prints how that ended: ok, timeout, or the error's number.
// Arguments: port user password database statement form
package main

import (
	"database/sql"
	"errors"
	"fmt"
	"os"

	"github.com/go-sql-driver/mysql"
)

func send(db *sql.DB, statement, form string) error {
	switch form {
	case "query":
		rows, err := db.Query(statement)
		if err != nil {
			return err
		}
		return rows.Close()
	case "prepared":
		prepared, err := db.Prepare(statement)
		if err != nil {
			return err
		}
		_, err = prepared.Exec()
		return err
	default:
		_, err := db.Exec(statement)
		return err
	}
}

func main() {
	a := os.Args
	db, err := sql.Open("mysql", fmt.Sprintf("%s:%s@tcp(127.0.0.1:%s)/%s?readTimeout=2s", a[2], a[3], a[1], a[4]))
	if err != nil {
		panic(err)
	}
	var refusal *mysql.MySQLError
	switch err = send(db, a[5], a[6]); {
	case err == nil:
		fmt.Println("ok")
	case errors.As(err, &refusal):
		fmt.Println(refusal.Number)
	case errors.Is(err, mysql.ErrInvalidConn):
		fmt.Println("timeout")
	default:
		panic(err)
	}
}
