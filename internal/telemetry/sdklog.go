package telemetry

import (
	"context"
	"log/slog"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
)

// logSDKTo redirects the SDK's complaints, which it would print as plain text. It offers no way but a global one.
func logSDKTo(log *slog.Logger) {
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("tracing failed", "error", err) }))
	otel.SetLogger(logr.FromSlogHandler(messageOnly{log.Handler()}))
}

// messageOnly drops attributes: in them the SDK quotes a malformed OTEL_EXPORTER_OTLP_HEADERS, which holds credentials.
type messageOnly struct{ slog.Handler }

func (h messageOnly) Handle(ctx context.Context, record slog.Record) error {
	return h.Handler.Handle(ctx, slog.NewRecord(record.Time, record.Level, "tracing: "+record.Message, record.PC))
}
