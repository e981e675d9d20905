package store

import (
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
)

// column sends one field of each call as an array. The field reports false for NULL. If it is NULL
// throughout, so is the array, which unnest pads: most batches then carry half of the columns.
func column[T any](calls []*Call, field func(*Call) (T, bool)) pgtype.ArrayGetter {
	if !slices.ContainsFunc(calls, func(c *Call) bool { _, present := field(c); return present }) {
		return nil
	}
	return &array[T]{calls: calls, field: field}
}

// array lends pgx every element in the same cell, where a slice would cost an allocation for each.
type array[T any] struct {
	calls []*Call
	field func(*Call) (T, bool)
	cell  T
}

func (a *array[T]) Dimensions() []pgtype.ArrayDimension {
	return []pgtype.ArrayDimension{{Length: int32(len(a.calls)), LowerBound: 1}}
}

func (a *array[T]) IndexType() any { return &a.cell }

func (a *array[T]) Index(i int) any {
	var present bool
	if a.cell, present = a.field(a.calls[i]); !present {
		return nil
	}
	return &a.cell
}

type bytea []byte

func (b *bytea) BytesValue() ([]byte, error) { return *b, nil }

// These make cells of types that pgx encodes without reflection. An empty id, text or list is NULL, as are nil bytes.

func idCell(id uuid.UUID) (pgtype.UUID, bool) { return nullable(id), id != uuid.Nil }

func textCell(text string) (pgtype.Text, bool) {
	return pgtype.Text{String: text, Valid: true}, text != ""
}

func bytesCell(data []byte) (bytea, bool) { return data, data != nil }

func intCell(n int64) (pgtype.Int8, bool) { return pgtype.Int8{Int64: n, Valid: true}, true }

func boolCell(b bool) (pgtype.Bool, bool) { return pgtype.Bool{Bool: b, Valid: true}, true }

func timeCell(t time.Time) (pgtype.Timestamptz, bool) {
	return pgtype.Timestamptz{Time: t, Valid: true}, true
}

func durationCell(d time.Duration) (pgtype.Int8, bool) {
	return pgtype.Int8{Int64: d.Microseconds(), Valid: true}, d != 0
}

// listCell is an array's literal, so that lists of different lengths can travel in one array.
func listCell(ids []uuid.UUID) (pgtype.Text, bool) {
	if len(ids) == 0 {
		return pgtype.Text{}, false
	}
	return textCell("{" + strings.Join(uuid.UUIDs(ids).Strings(), ",") + "}")
}
