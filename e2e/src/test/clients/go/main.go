// Transfers money through a pool until its input ends, and fails at any error.
// Prints how many transfers it has made, and the milliseconds of the slowest.
// Arguments: port password database first-token per-second
package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"math/rand"
	"os"
	"strconv"
	"time"

	_ "github.com/go-sql-driver/mysql"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	a := os.Args
	db := must(sql.Open("mysql", fmt.Sprintf("app:%s@tcp(127.0.0.1:%s)/%s", a[2], a[1], a[3])))
	move := must(db.Prepare("UPDATE account SET balance = balance + ? WHERE id = ?"))
	first := must(strconv.Atoi(a[4]))
	ticker := time.NewTicker(time.Second / time.Duration(must(strconv.Atoi(a[5]))))
	input, stop := context.WithCancel(context.Background())
	go func() {
		must(io.ReadAll(os.Stdin))
		stop()
	}()
	count, longest := 0, time.Duration(0)
	for ; input.Err() == nil; count++ {
		<-ticker.C
		started := time.Now()
		payer, payee := 1+rand.Intn(500), 501+rand.Intn(500)
		tx := must(db.BeginTx(context.Background(), &sql.TxOptions{Isolation: sql.LevelReadCommitted}))
		must(tx.Stmt(move).Exec(-1, payer))
		must(tx.Stmt(move).Exec(1, payee))
		must(tx.Exec("INSERT INTO transfer VALUES (NULL, ?, ?, ?, 1)", first+count, payer, payee))
		must(0, tx.Commit())
		longest = max(longest, time.Since(started))
	}
	fmt.Println(count, longest.Milliseconds())
}
