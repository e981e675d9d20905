package stress

import (
	"flag"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
)

var (
	full      = flag.Bool("full", false, "run at full size, with the default limits, and judge memory and timings")
	ledgerDir = flag.String("ledger", "", "keep the large ledger in this directory for the next run; Growth/retention eats into it")
)

func TestMain(m *testing.M) { harness.Main(m) }

// sized picks the value for this run.
func sized[T any](small, large T) T {
	if *full {
		return large
	}
	return small
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
