package postgres

import (
	"context"
	"log/slog"
	"strings"
)

const recentLines = 12

// output passes a program's messages to the log, and keeps the last few to explain a failure.
type output struct {
	log     *slog.Logger
	partial string
	recent  []string
}

func (o *output) Write(data []byte) (int, error) {
	lines := strings.Split(o.partial+string(data), "\n")
	lines, o.partial = lines[:len(lines)-1], lines[len(lines)-1]
	for _, line := range lines {
		// A failed statement is reported to its client, and its message may quote a value.
		if line == "" || strings.HasPrefix(line, "ERROR:") {
			continue
		}
		level := slog.LevelDebug
		if strings.HasPrefix(line, "PANIC:") || strings.HasPrefix(line, "WARNING:") {
			level = slog.LevelWarn
		}
		o.log.Log(context.Background(), level, "postgres", "message", line)
		o.recent = append(o.recent[max(0, len(o.recent)+1-recentLines):], line)
	}
	return len(data), nil
}
