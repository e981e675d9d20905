package store

import (
	"errors"
	"io"
	"net"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrDatabase marks work that failed for want of Postgres. A write may have been committed all the same.
var ErrDatabase = errors.New("the database is unavailable")

func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return "     "
}

// Rejected reports whether Postgres will never accept the data that a statement carried.
func Rejected(err error) bool {
	class := sqlState(err)[:2]
	return class == "22" || class == "23" || class == "54"
}

// RowsAtFault reports whether a statement failed because of some of its rows, so that others may succeed without them.
func RowsAtFault(err error) bool {
	const lockTimeout, transactionRollback, raisedByTrigger = "55P03", "40", "P0"
	state := sqlState(err)
	return Rejected(err) || state == lockTimeout || state[:2] == transactionRollback || state[:2] == raisedByTrigger
}

// NeverSent reports whether a statement failed before it could reach Postgres.
func NeverSent(err error) bool {
	_, unconnected := errors.AsType[*pgconn.ConnectError](err)
	return unconnected
}

// Unreachable reports whether an error came from a lost connection or from a server that is going or gone.
func Unreachable(err error) bool {
	const connection, resources, operator = "08", "53", "57"
	_, network := errors.AsType[net.Error](err)
	class := sqlState(err)[:2]
	return network || NeverSent(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed) ||
		class == connection || class == resources || class == operator
}
