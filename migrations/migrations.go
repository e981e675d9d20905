// Package migrations holds the database schema, as goose migrations.
package migrations

import "embed"

// Files are the migrations. A released one is never edited.
//
//go:embed *.sql
var Files embed.FS
