package replicas

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
)

func connect(t *testing.T, databaseURL string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(context.Background(), databaseURL+"&default_query_exec_mode=simple_protocol")
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

func execute(t *testing.T, databaseURL, statement string) {
	t.Helper()
	conn := connect(t, databaseURL)
	defer conn.Close(context.Background())
	if _, err := conn.Exec(context.Background(), statement); err != nil {
		t.Fatal(err)
	}
}

// count gives the number of rows in a table, for the states that no route shows.
func count(t *testing.T, databaseURL, table string) (rows int) {
	t.Helper()
	conn := connect(t, databaseURL)
	defer conn.Close(context.Background())
	if err := conn.QueryRow(context.Background(), "SELECT count(*) FROM "+table).Scan(&rows); err != nil {
		t.Fatal(err)
	}
	return rows
}
